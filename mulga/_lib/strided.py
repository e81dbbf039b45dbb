"""Views whose elements may share memory with each other: broadcasts and sliding windows."""

from typing import Any

import numpy as np
from numpy.lib import stride_tricks

from mulga._lib.axes import as_integers, each_axis, replaced
from mulga._lib.intrinsics import (
    length,
    make_view,
    maybe_unaligned,
    read_only,
    refuse,
    select,
)
from mulga._lib.kinds import is_definite
from mulga._lib.nested import as_array
from mulga._lib.options import constant_flag
from mulga._lib.registry import implements
from mulga._lib.views import with_rank


def _checked_view(a: Any, shape: Any, strides: Any, writeable: Any) -> Any:
    if length(shape) > 0:
        if min(shape) < 0:
            raise ValueError("negative dimensions are not allowed")
        if _rough_size(shape) * a.itemsize >= 2.0**63:
            raise ValueError("the array is too big")
    view = make_view(a, 0, shape, strides, "A")
    return view if constant_flag(writeable, "writeable") else read_only(view)


def _rough_size(shape: Any) -> Any:
    """A float, since the product of integers could wrap around."""
    if length(shape) == 0:
        return 1.0
    return max(shape[0], 1) * _rough_size(shape[1:])


@implements(np.broadcast_to, each=is_definite)
def broadcast_to(array: Any, shape: Any) -> Any:
    source = as_array(array)
    target = as_integers(shape, "shape")
    if source.ndim > length(target):
        raise ValueError(f"cannot broadcast shape {source.shape} to {target}")
    a = with_rank(source, length(target))
    if not _stretches(a.shape, target):
        raise ValueError(f"cannot broadcast shape {source.shape} to {target}")
    return _checked_view(a, target, _stretched_strides(a.shape, a.strides), False)


def _stretches(shape: Any, target: Any) -> Any:
    if length(shape) == 0:
        return True
    return ((shape[0] == 1) | (shape[0] == target[0])) & _stretches(shape[1:], target[1:])


def _stretched_strides(shape: Any, strides: Any) -> Any:
    if length(shape) == 0:
        return ()
    return (select(shape[0] == 1, 0, strides[0]),) + _stretched_strides(shape[1:], strides[1:])


@implements(stride_tricks.as_strided, each=is_definite)
def as_strided(x: Any, shape: Any = None, strides: Any = None, *, writeable: Any = True) -> Any:
    a = as_array(x)
    if strides is None and shape is not None:
        refuse("as_strided() needs strides when it is given a shape")
    lengths = a.shape if shape is None else as_integers(shape, "shape")
    steps = a.strides if strides is None else as_integers(strides, "strides")
    if length(lengths) != length(steps):
        raise ValueError("shape and strides must have the same length")
    view = _checked_view(a, lengths, steps, writeable)
    return view if strides is None else maybe_unaligned(view)


@implements(stride_tricks.sliding_window_view, each=is_definite)
def sliding_window_view(
    x: Any, window_shape: Any, axis: Any = None, *, writeable: Any = False
) -> Any:
    a = as_array(x)
    windows = as_integers(window_shape, "window_shape")
    axes = _first_axes(a.ndim) if axis is None else each_axis(as_integers(axis, "axis"), a.ndim)
    if length(axes) != length(windows):
        raise ValueError("window_shape must have one length for each axis")
    shape, strides = _slide(a.shape, a.strides, windows, axes)
    return _checked_view(a, shape, strides, writeable)


def _first_axes(count: Any) -> Any:
    if count == 0:
        return ()
    return _first_axes(count - 1) + (count - 1,)


def _slide(shape: Any, strides: Any, windows: Any, axes: Any) -> Any:
    """Each window shortens its axis, and adds one at the end."""
    if length(axes) == 0:
        return shape, strides
    axis = axes[0]
    if (windows[0] < 0) | (windows[0] > shape[axis]):
        raise ValueError(f"a window of {windows[0]} does not fit an axis of length {shape[axis]}")
    longer = replaced(shape, axis, shape[axis] - windows[0] + 1) + (windows[0],)
    return _slide(longer, strides + (strides[axis],), windows[1:], axes[1:])
