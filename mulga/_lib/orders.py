"""The orders "K" and "A", which depend on strides that are only known at run time."""

from typing import Any

from mulga._lib.intrinsics import allocate, is_constant, length, make_view, select
from mulga._lib.shapes import is_c_contiguous, transposed
from mulga.types import int64


def is_fortran(a: Any) -> Any:
    """Whether the order "A" means "F" for this array."""
    return is_c_contiguous(transposed(a)) & (not is_c_contiguous(a))


def allocate_like(shape: Any, dtype: Any, layout: Any, zeroed: Any, a: Any) -> Any:
    """A new array. The constant layouts "K" and "A" refer to the array `a`."""
    if layout == "C" or layout == "F":
        return allocate(shape, dtype, layout, zeroed)
    # Rows that are known to be dense, as in a slice of a C array, stay so: loops then vectorise.
    has_dense_rows = is_constant(a.strides[-1]) and a.strides[-1] == a.itemsize
    memory = allocate(shape, dtype, "C", zeroed)
    if has_dense_rows and a.ndim == 2:
        return memory
    direction = select(is_fortran(a), 1, -1)
    ranks = _counting(shape, direction)
    if layout == "K" and not (is_c_contiguous(a) | is_fortran(a)):
        ranks = _sizes(a.strides)
    if has_dense_rows and layout == "K":
        outer = _dense_strides(shape[:-1], ranks[:-1], shape[-1] * memory.itemsize, 0)
        return make_view(memory, 0, shape, outer + (memory.itemsize,), "A")
    return make_view(memory, 0, shape, _dense_strides(shape, ranks, memory.itemsize, 0), "A")


def _counting(shape: Any, step: Any) -> Any:
    if length(shape) == 0:
        return ()
    return _counting(shape[:-1], step) + (length(shape) * step,)


def _sizes(strides: Any) -> Any:
    if length(strides) == 0:
        return ()
    return (abs(strides[0]),) + _sizes(strides[1:])


def _dense_strides(shape: Any, ranks: Any, itemsize: Any, axis: Any) -> Any:
    """The strides from `axis` on. The axis of lower rank is the inner one, or else the later."""
    if axis == length(shape):
        return ()
    stride = itemsize
    for other in range(length(shape)):
        is_inner = (ranks[other] < ranks[axis]) | ((ranks[other] == ranks[axis]) & (other > axis))
        stride *= select(is_inner, shape[other], 1)
    return (stride,) + _dense_strides(shape, ranks, itemsize, axis + 1)


def in_memory_order(a: Any) -> Any:
    """A view whose axes are in the order in which NumPy's iterator nests them."""
    axes = allocate((a.ndim,), int64, "C", False)
    for axis in range(a.ndim - 1, -1, -1):
        place = _place_among(a, axes, axis)
        for i in range(axis, place):
            axes[i] = axes[i + 1]
        axes[place] = axis
    return make_view(a, 0, _take(a.shape, axes, 0), _take(a.strides, axes, 0), "A")


def _place_among(a: Any, axes: Any, axis: Any) -> Any:
    """Where `axis` belongs among the sorted later axes. One that does not move has no say."""
    own = _step(a, axis)
    place = axis
    for i in range(axis + 1, a.ndim):
        other = _step(a, axes[i])
        if own != 0 and other != 0:
            if other <= own:
                break
            place = i
    return place


def _step(a: Any, axis: Any) -> Any:
    return select(a.shape[axis] == 1, 0, abs(a.strides[axis]))


def _take(values: Any, axes: Any, position: Any) -> Any:
    if position == length(values):
        return ()
    return (values[axes[position]],) + _take(values, axes, position + 1)
