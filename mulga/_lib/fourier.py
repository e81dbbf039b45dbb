"""np.fft, over the loops of NumPy's own gufuncs."""

from typing import Any

import numpy as np
from numpy.fft import _pocketfft_umath  # type: ignore[attr-defined]

from mulga._lib.axes import as_integer, as_integers, each_axis, picked, replaced
from mulga._lib.intrinsics import (
    allocate,
    cast,
    evaluate,
    length,
    read_only,
    select,
    type_of,
)
from mulga._lib.kinds import is_definite, is_none
from mulga._lib.matrix_stacks import (
    common_dtype,
    complex_dtype,
    conjugated,
    delivered,
    moved_last,
    real_dtype,
)
from mulga._lib.nested import as_array
from mulga._lib.numpy_loops import loop_key, native, run_loop
from mulga._lib.registry import implements
from mulga.errors import TypingError
from mulga.types import StringLiteral, float32, float64

#: The power of the length that divides a forward transform, in halves.
_FORWARD_SCALINGS = {"backward": 0, "ortho": 1, "forward": 2}


def _fft_key(name: str, precision: Any) -> int:
    gufunc = getattr(_pocketfft_umath, name)
    code = np.dtype(precision.name).char
    return loop_key(gufunc, next(types for types in gufunc.types if types[1] == code))


def _precision(dtype: Any) -> Any:
    if dtype._kind not in "fc":
        return float64
    return float64 if real_dtype(dtype) == float64 else float32


def _forward_scaling(norm: Any) -> int | None:
    if is_none(norm):
        return 0
    if not isinstance(norm, StringLiteral):
        raise TypingError(f"norm must be None or a constant string, not {norm}")
    return _FORWARD_SCALINGS.get(norm.literal_value)


def _scaling(norm: Any, is_forward: Any) -> Any:
    """The power of the length that divides a transform, in halves. A constant."""
    halves = evaluate(_forward_scaling, type_of(norm))
    if halves is None:
        raise ValueError(f"norm must be 'backward', 'ortho' or 'forward', not '{norm}'")
    return halves if is_forward else 2 - halves


def _factor(points: Any, scaling: Any, precision: Any) -> Any:
    count = cast(points, precision)
    divisor = cast(1, precision) if scaling == 0 else np.sqrt(count) if scaling == 1 else count
    factor = allocate((), precision, "C", False)
    factor[()] = np.reciprocal(divisor)
    return read_only(factor)


def _transform(name: Any, a: Any, points: Any, axis: Any, scaling: Any) -> Any:
    """One of "fft", "ifft", "rfft" and "irfft" along a checked axis. The loop pads or crops."""
    if points < 1:
        raise ValueError(f"a Fourier transform needs at least one point, not {points}")
    own = common_dtype(a)
    real = evaluate(_precision, own)
    complex_ = evaluate(complex_dtype, real)
    if name == "rfft":
        if own._kind == "c":
            raise TypeError("a real Fourier transform cannot take complex values")
        even, odd = evaluate(_fft_key, "rfft_n_even", real), evaluate(_fft_key, "rfft_n_odd", real)
        key, count = select(points & 1 == 0, even, odd), (points >> 1) + 1
    else:
        key, count = evaluate(_fft_key, name, real), points
    order = "F" if type_of(a).layout == "F" else "C"
    dtype = real if name == "irfft" else complex_
    result = allocate(replaced(a.shape, axis, count), dtype, order, False)
    source = moved_last(native(a, real if name == "rfft" else complex_), (axis,))
    target = moved_last(result, (axis,))
    operands = (source, _factor(points, scaling, real), target)
    run_loop(key, target.shape[:-1], operands, (1, 0, 1), (source.shape[-1], count))
    return result


def _checked_axes(a: Any, axes: Any) -> Any:
    """These may repeat. NumPy's error for a bad one is an IndexError, as AxisError is."""
    return each_axis(as_integers(axes, "axis"), a.ndim)


def _default_points(name: Any, count: Any) -> Any:
    return 2 * (count - 1) if name == "irfft" else count


def _along_axis(name: Any, a: Any, n: Any, axis: Any, scaling: Any) -> Any:
    (index,) = _checked_axes(a, as_integer(axis, "axis"))
    points = _default_points(name, a.shape[index]) if n is None else as_integer(n, "n")
    return _transform(name, a, points, index, scaling)


def _register_one_axis(name: str) -> None:
    is_forward = not name.startswith("i")

    @implements(getattr(np.fft, name), each=is_definite)
    def transform(a: Any, n: Any = None, axis: Any = -1, norm: Any = None, out: Any = None) -> Any:
        return delivered(_along_axis(name, as_array(a), n, axis, _scaling(norm, is_forward)), out)


@implements(np.fft.hfft, each=is_definite)
def hfft(a: Any, n: Any = None, axis: Any = -1, norm: Any = None, out: Any = None) -> Any:
    signal = conjugated(as_array(a))
    return delivered(_along_axis("irfft", signal, n, axis, _scaling(norm, True)), out)


@implements(np.fft.ihfft, each=is_definite)
def ihfft(a: Any, n: Any = None, axis: Any = -1, norm: Any = None, out: Any = None) -> Any:
    result = _along_axis("rfft", as_array(a), n, axis, _scaling(norm, False))
    return delivered(np.conjugate(result, out=result), out)


def _last_axes(count: Any) -> Any:
    return () if count == 0 else (-count,) + _last_axes(count - 1)


def _given_points(requested: Any, own: Any) -> Any:
    if length(own) == 0:
        return ()
    first = select(requested[0] == -1, own[0], requested[0])
    return (first,) + _given_points(requested[1:], own[1:])


def _plan(name: Any, a: Any, s: Any, axes: Any) -> Any:
    """The axes to transform, and the number of points along each."""
    if axes is None:
        return _plan(name, a, s, _last_axes(a.ndim if s is None else length(as_integers(s, "s"))))
    indices = _checked_axes(a, axes)
    own = picked(a.shape, indices)
    if s is None:
        return indices, (own[:-1] + (_default_points(name, own[-1]),) if length(own) > 0 else ())
    requested = as_integers(s, "s")
    if length(requested) != length(indices):
        raise ValueError("s and axes must have the same length")
    return indices, _given_points(requested, own)


def _each_transform(name: Any, a: Any, points: Any, axes: Any, scaling: Any) -> Any:
    if length(axes) == 0:
        return a
    done = _transform(name, a, points[0], axes[0], scaling)
    return _each_transform(name, done, points[1:], axes[1:], scaling)


def _along_axes(name: Any, a: Any, s: Any, axes: Any, scaling: Any) -> Any:
    indices, points = _plan(name, a, s, axes)
    if name == "fft" or name == "ifft":
        return _each_transform(name, a, points[::-1], indices[::-1], scaling)
    if length(indices) == 0:
        raise IndexError("a real Fourier transform needs an axis")
    if name == "rfft":
        halved = _transform(name, a, points[-1], indices[-1], scaling)
        return _each_transform("fft", halved, points[:-1][::-1], indices[:-1][::-1], scaling)
    spectrum = _each_transform("ifft", a, points[:-1], indices[:-1], scaling)
    return _transform(name, spectrum, points[-1], indices[-1], scaling)


def _register_many_axes(name: str, suffix: str, default: Any) -> None:
    is_forward = not name.startswith("i")

    @implements(getattr(np.fft, name + suffix), each=is_definite)
    def transform(
        a: Any, s: Any = None, axes: Any = default, norm: Any = None, out: Any = None
    ) -> Any:
        return delivered(_along_axes(name, as_array(a), s, axes, _scaling(norm, is_forward)), out)


for _name in ("fft", "ifft", "rfft", "irfft"):
    _register_one_axis(_name)
    _register_many_axes(_name, "2", (-2, -1))
    _register_many_axes(_name, "n", None)
