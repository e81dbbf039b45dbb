"""Views that add, drop, reorder and reverse axes."""

from typing import Any

import numpy as np

from mulga._lib.axes import (
    as_axes,
    as_axis,
    as_integer,
    as_integers,
    copies_of,
    holds,
    inserted,
    picked,
    removed,
    swapped,
)
from mulga._lib.intrinsics import length, make_view, refuse, select, type_of
from mulga._lib.kinds import is_definite
from mulga._lib.nested import as_array
from mulga._lib.registry import implements, overload_attribute, overload_method
from mulga._lib.shapes import same_shape, transposed
from mulga.types import Array


def with_unit_axes(a: Any, axes: Any) -> Any:
    """A view with new axes of length 1, at these distinct positions of the result."""
    if length(axes) == 0:
        return a
    shape = inserted(a.shape, axes, copies_of(1, length(axes)))
    strides = inserted(a.strides, axes, copies_of(0, length(axes)))
    return make_view(a, 0, shape, strides, type_of(a).layout)


def with_rank(a: Any, ndim: Any) -> Any:
    """The array, with leading axes of length 1 if it has fewer than the constant `ndim`."""
    if a.ndim >= ndim:
        return a
    return with_rank(with_unit_axes(a, (0,)), ndim)


def with_depth(a: Any) -> Any:
    """The array with at least three axes, as a stack of images along the third."""
    if a.ndim >= 3:
        return a
    return with_unit_axes(with_rank(a, 2), (2,))


@implements(np.expand_dims, each=is_definite)
def expand_dims(a: Any, axis: Any) -> Any:
    source = as_array(a)
    return with_unit_axes(source, as_axes(axis, source.ndim + length(as_integers(axis, "axis"))))


@implements(np.squeeze, each=is_definite)
def squeeze(a: Any, axis: Any = None) -> Any:
    source = as_array(a)
    if source.ndim == 0 and type_of(axis)._kind != "tuple":
        # NumPy lets 0 and -1 pass here.
        as_axis(0 if axis is None else axis, 1)
        return source
    if axis is None:
        refuse("squeeze() needs an axis: without one, the result's rank depends on the shape")
    axes = as_axes(axis, source.ndim)
    if not same_shape(picked(source.shape, axes), copies_of(1, length(axes))):
        raise ValueError("cannot squeeze out an axis whose length is not 1")
    shape = removed(source.shape, axes)
    layout = type_of(a).layout if type_of(a)._kind == "array" else "C"
    if length(shape) == 0 or (length(shape) == 1 and layout == "F"):
        layout = "C"
    return make_view(source, 0, shape, removed(source.strides, axes), layout)


@overload_method(Array, "squeeze")
def choose_squeeze(a: Any, axis: Any = None) -> Any:
    return squeeze if is_definite(axis) else None


@implements(np.swapaxes, each=is_definite)
def swapaxes(a: Any, axis1: Any, axis2: Any) -> Any:
    source = as_array(a)
    first = as_axis(axis1, source.ndim)
    second = as_axis(axis2, source.ndim)
    shape = swapped(source.shape, first, second)
    return make_view(source, 0, shape, swapped(source.strides, first, second), "A")


@overload_method(Array, "swapaxes")
def choose_swapaxes(a: Any, axis1: Any, axis2: Any, /) -> Any:
    return swapaxes if is_definite(axis1) and is_definite(axis2) else None


@implements(np.moveaxis, each=is_definite)
def moveaxis(a: Any, source: Any, destination: Any) -> Any:
    array = as_array(a)
    old = as_axes(source, array.ndim)
    new = as_axes(destination, array.ndim)
    if length(old) != length(new):
        raise ValueError("source and destination must name the same number of axes")
    return make_view(array, 0, _moved(array.shape, old, new), _moved(array.strides, old, new), "A")


@implements(np.rollaxis, each=is_definite)
def rollaxis(a: Any, axis: Any, start: Any = 0) -> Any:
    array = as_array(a)
    old = as_axis(axis, array.ndim)
    before = as_integer(start, "start")
    if (before < -array.ndim) | (before > array.ndim):
        raise np.exceptions.AxisError(before, array.ndim)
    before = select(before < 0, before + array.ndim, before)
    return moveaxis(array, old, select(old < before, before - 1, before))


@implements(np.matrix_transpose, each=is_definite)
def matrix_transpose(x: Any, /) -> Any:
    a = as_array(x)
    if a.ndim < 2:
        raise ValueError("a matrix transpose needs at least 2 dimensions")
    return transposed(a) if a.ndim == 2 else swapaxes(a, -1, -2)


@overload_attribute(Array, "mT")
def choose_matrix_transpose(a: Any) -> Any:
    return matrix_transpose


def _moved(values: Any, old: Any, new: Any) -> Any:
    return inserted(removed(values, old), new, picked(values, old))


def _flipped(a: Any, axes: Any, axis: Any = 0) -> Any:
    """Reverses those of the axes from `axis` on that are listed, or all for None."""
    if axis == a.ndim:
        return a
    flips = True if axes is None else holds(axes, axis)
    stride = a.strides[axis]
    offset = select(flips & (a.shape[axis] > 0), (a.shape[axis] - 1) * stride, 0)
    strides = a.strides[:axis] + (select(flips, -stride, stride),) + a.strides[axis + 1 :]
    return _flipped(make_view(a, offset, a.shape, strides, "A"), axes, axis + 1)


@implements(np.flip, each=is_definite)
def flip(m: Any, axis: Any = None) -> Any:
    a = as_array(m)
    result = _flipped(a, None if axis is None else as_axes(axis, a.ndim))
    return result[()] if a.ndim == 0 else result


@implements(np.flipud, each=is_definite)
def flipud(m: Any) -> Any:
    a = as_array(m)
    if a.ndim < 1:
        raise ValueError("flipud() needs at least 1 dimension")
    return a[::-1]


@implements(np.fliplr, each=is_definite)
def fliplr(m: Any) -> Any:
    a = as_array(m)
    if a.ndim < 2:
        raise ValueError("fliplr() needs at least 2 dimensions")
    return a[:, ::-1]


@implements(np.rot90, each=is_definite)
def rot90(m: Any, k: Any = 1, axes: Any = (0, 1)) -> Any:
    a = as_array(m)
    plane = as_integers(axes, "axes")
    if length(plane) != 2 or a.ndim < 2:
        raise ValueError("rot90() needs two axes")
    if min(plane[0], plane[1]) < -a.ndim or max(plane[0], plane[1]) >= a.ndim:
        raise ValueError(f"axes {plane} are out of range for an array of {a.ndim} dimensions")
    first, second = as_axes(plane, a.ndim)
    as_integer(k, "k")
    turns = k & 3
    # No axis is called -1 any more, so that one stands for none.
    mirrored = (select(turns >= 2, first, -1), select((turns == 1) | (turns == 2), second, -1))
    return swapaxes(_flipped(a, mirrored), first, select(turns & 1 == 1, second, first))


def each_at_least(arrays: Any, ndim: Any) -> Any:
    """The tuple of what `np.atleast_1d`, `2d` or `3d` makes of each."""
    if length(arrays) == 0:
        return ()
    a = as_array(arrays[0])
    return (with_depth(a) if ndim == 3 else with_rank(a, ndim),) + each_at_least(arrays[1:], ndim)


def _register_at_least(target: Any, ndim: int) -> None:
    @implements(target, each=is_definite)
    def at_least(*arys: Any) -> Any:
        results = each_at_least(arys, ndim)
        return results[0] if length(results) == 1 else results


_register_at_least(np.atleast_1d, 1)
_register_at_least(np.atleast_2d, 2)
_register_at_least(np.atleast_3d, 3)
