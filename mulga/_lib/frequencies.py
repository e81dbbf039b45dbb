"""The frequencies of a Fourier transform's terms, and the shifts that put 0 in the middle."""

from typing import Any

import numpy as np

from mulga._lib.axes import as_integer, as_integers, each_axis
from mulga._lib.intrinsics import length, select
from mulga._lib.kinds import is_definite
from mulga._lib.nested import as_array
from mulga._lib.registry import implements


@implements(np.fft.fftfreq, each=is_definite)
def fftfreq(n: Any, d: Any = 1.0) -> Any:
    count = as_integer(n, "n")
    step = 1.0 / (count * d)
    cycles = np.empty(count, np.int64)
    for i in range(count):
        cycles[i] = select(2 * i < count, i, i - count)
    return cycles * step


@implements(np.fft.rfftfreq, each=is_definite)
def rfftfreq(n: Any, d: Any = 1.0) -> Any:
    count = as_integer(n, "n")
    return np.arange(count // 2 + 1) * (1.0 / (count * d))


def _all_axes(count: Any) -> Any:
    return () if count == 0 else _all_axes(count - 1) + (count - 1,)


def _half_turns(shape: Any, axes: Any, direction: Any) -> Any:
    if length(axes) == 0:
        return ()
    return (direction * (shape[axes[0]] // 2),) + _half_turns(shape, axes[1:], direction)


def _shifted(a: Any, axes: Any, direction: Any) -> Any:
    indices = _all_axes(a.ndim) if axes is None else each_axis(as_integers(axes, "axes"), a.ndim)
    return np.roll(a, _half_turns(a.shape, indices, direction), indices)


@implements(np.fft.fftshift, each=is_definite)
def fftshift(x: Any, axes: Any = None) -> Any:
    return _shifted(as_array(x), axes, 1)


@implements(np.fft.ifftshift, each=is_definite)
def ifftshift(x: Any, axes: Any = None) -> Any:
    return _shifted(as_array(x), axes, -1)
