"""Views whose elements may share memory with each other: broadcasts and sliding windows."""

from typing import Any

import numpy as np
from numpy.lib import stride_tricks

from mulga._lib.axes import as_integers, counting, each_axis, replaced
from mulga._lib.intrinsics import (
    length,
    make_view,
    maybe_unaligned,
    read_only,
    refuse,
    select,
    weaken,
)
from mulga._lib.kinds import is_definite
from mulga._lib.nested import as_array, as_arrays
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
def broadcast_to(array: Any, shape: Any, subok: Any = False) -> Any:
    source = as_array(array)
    target = as_integers(shape, "shape")
    if source.ndim > length(target):
        raise ValueError(f"cannot broadcast shape {source.shape} to {target}")
    a = with_rank(source, length(target))
    if not _stretches(a.shape, target):
        raise ValueError(f"cannot broadcast shape {source.shape} to {target}")
    return _checked_view(a, target, _stretched_strides(a.shape, a.strides), False)


def stretched(a: Any, shape: Any) -> Any:
    """A view of an array that is known to broadcast to the shape."""
    full = with_rank(a, length(shape))
    return make_view(full, 0, shape, _stretched_strides(full.shape, full.strides), "A")


@implements(np.broadcast_shapes, each=is_definite)
def broadcast_shapes(*args: Any) -> Any:
    if length(args) == 0:
        return ()
    own = as_integers(args[0], "a shape")
    if length(own) > 0 and min(own) < 0:
        raise ValueError("negative dimensions are not allowed")
    return _common_shape(own, broadcast_shapes(*args[1:]))


def _common_shape(a: Any, b: Any) -> Any:
    if length(a) == 0 and length(b) == 0:
        return ()
    first = 1 if length(a) == 0 else a[-1]
    second = 1 if length(b) == 0 else b[-1]
    if (first != second) & (first != 1) & (second != 1):
        raise ValueError(f"axes of lengths {first} and {second} do not broadcast together")
    return _common_shape(a[:-1], b[:-1]) + (weaken(select(first == 1, second, first)),)


@implements(np.broadcast_arrays, each=is_definite)
def broadcast_arrays(*args: Any, subok: Any = False) -> Any:
    arrays = as_arrays(args)
    return _each_stretched(arrays, broadcast_shapes(*_shapes(arrays)))


def _shapes(arrays: Any) -> Any:
    return () if length(arrays) == 0 else (arrays[0].shape,) + _shapes(arrays[1:])


def _each_stretched(arrays: Any, shape: Any) -> Any:
    if length(arrays) == 0:
        return ()
    return (stretched(arrays[0], shape),) + _each_stretched(arrays[1:], shape)


def _stretches(shape: Any, target: Any) -> Any:
    if length(shape) == 0:
        return True
    return ((shape[0] == 1) | (shape[0] == target[0])) & _stretches(shape[1:], target[1:])


def _stretched_strides(shape: Any, strides: Any) -> Any:
    if length(shape) == 0:
        return ()
    return (select(shape[0] == 1, 0, strides[0]),) + _stretched_strides(shape[1:], strides[1:])


@implements(stride_tricks.as_strided, each=is_definite)
def as_strided(
    x: Any, shape: Any = None, strides: Any = None, subok: Any = False, writeable: Any = True
) -> Any:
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
    x: Any, window_shape: Any, axis: Any = None, *, subok: Any = False, writeable: Any = False
) -> Any:
    a = as_array(x)
    windows = as_integers(window_shape, "window_shape")
    axes = counting(a.ndim) if axis is None else each_axis(as_integers(axis, "axis"), a.ndim)
    if length(axes) != length(windows):
        raise ValueError("window_shape must have one length for each axis")
    shape, strides = _slide(a.shape, a.strides, windows, axes)
    return _checked_view(a, shape, strides, writeable)


def _slide(shape: Any, strides: Any, windows: Any, axes: Any) -> Any:
    """Each window shortens its axis, and adds one at the end."""
    if length(axes) == 0:
        return shape, strides
    axis = axes[0]
    if (windows[0] < 0) | (windows[0] > shape[axis]):
        raise ValueError(f"a window of {windows[0]} does not fit an axis of length {shape[axis]}")
    longer = replaced(shape, axis, shape[axis] - windows[0] + 1) + (windows[0],)
    return _slide(longer, strides + (strides[axis],), windows[1:], axes[1:])
