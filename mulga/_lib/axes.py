"""Axis arguments, and edits of a shape at an axis that may only be known at run time."""

from typing import Any

import numpy as np

from mulga._lib.intrinsics import evaluate, is_constant, length, make_view, refuse, select, type_of
from mulga._lib.shapes import as_shape


def as_integers(values: Any, name: Any) -> Any:
    """An argument that is an integer or a tuple of them, as a tuple of int64 values."""
    if type_of(values)._kind != "tuple":
        return (as_integer(values, name),)
    if length(values) == 0:
        return ()
    return (as_integer(values[0], name),) + as_integers(values[1:], name)


def as_integer(value: Any, name: Any) -> Any:
    """An integer argument as an int64. The constant `name` is the parameter's."""
    if type_of(value)._kind != "i" and type_of(value)._kind != "u":
        refuse(evaluate(_not_an_integer, name, type_of(value).name))
    return as_shape(value)[0]


def _not_an_integer(name: str, found: str) -> str:
    return f"{name} needs an integer here, not {found}"


def as_axis(axis: Any, ndim: Any) -> Any:
    """The axis, checked and counted from the front."""
    index = as_integer(axis, "axis")
    if ndim == 0 or (index < -ndim) | (index >= ndim):
        raise np.exceptions.AxisError(index, ndim)
    return select(index < 0, index + ndim, index)


def as_axes(axes: Any, ndim: Any) -> Any:
    """One axis or a tuple of distinct ones, as a tuple."""
    result = each_axis(as_integers(axes, "axis"), ndim)
    if length(result) > ndim or _has_repeats(result):
        raise ValueError("repeated axis")
    return result


def each_axis(axes: Any, ndim: Any) -> Any:
    if length(axes) == 0:
        return ()
    return (as_axis(axes[0], ndim),) + each_axis(axes[1:], ndim)


def _has_repeats(values: Any) -> Any:
    if length(values) < 2:
        return False
    return holds(values[1:], values[0]) | _has_repeats(values[1:])


def holds(values: Any, value: Any) -> Any:
    """`value in values`, without branches."""
    if length(values) == 0:
        return False
    return (values[0] == value) | holds(values[1:], value)


def copies_of(value: Any, count: Any) -> Any:
    """`(value,) * count`, for a constant count."""
    if count <= 0:
        return ()
    return (value,) + copies_of(value, count - 1)


def picked(values: Any, axes: Any) -> Any:
    if length(axes) == 0:
        return ()
    return (values[axes[0]],) + picked(values, axes[1:])


def replaced(values: Any, axis: Any, value: Any) -> Any:
    if length(values) == 0:
        return ()
    return (select(axis == 0, value, values[0]),) + replaced(values[1:], axis - 1, value)


def swapped(values: Any, first: Any, second: Any) -> Any:
    return replaced(replaced(values, first, values[second]), second, values[first])


def removed(values: Any, axes: Any) -> Any:
    """The values that are not at these distinct positions."""
    if length(axes) == 0:
        return values
    return removed(_remove(values, axes[0]), _close_gap(axes[1:], axes[0]))


def _remove(values: Any, axis: Any) -> Any:
    if length(values) == 1:
        return ()
    return (select(axis <= 0, values[1], values[0]),) + _remove(values[1:], axis - 1)


def inserted(values: Any, axes: Any, items: Any) -> Any:
    """The values with the items among them, at these distinct positions of the result."""
    if length(axes) == 0:
        return values
    return _insert(inserted(values, _close_gap(axes[1:], axes[0]), items[1:]), axes[0], items[0])


def _insert(values: Any, axis: Any, item: Any) -> Any:
    if length(values) == 0:
        return (item,)
    displaced = select(axis <= 0, values[0], item)
    return (select(axis <= 0, item, values[0]),) + _insert(values[1:], axis - 1, displaced)


def _close_gap(axes: Any, gap: Any) -> Any:
    """The positions as they are once the one at `gap` is gone."""
    if length(axes) == 0:
        return ()
    return (select(axes[0] > gap, axes[0] - 1, axes[0]),) + _close_gap(axes[1:], gap)


def section(a: Any, axis: Any, start: Any, count: Any) -> Any:
    """A view of `count` positions along an axis. They must exist."""
    offset = start * a.strides[axis]
    shape = replaced(a.shape, axis, count)
    layout = type_of(a).layout
    if a.ndim == 1 or (is_constant(axis) and axis == (0 if layout == "C" else a.ndim - 1)):
        return make_view(a, offset, shape, a.strides, layout)
    return make_view(a, offset, shape, a.strides, "A")


def counting(count: Any) -> Any:
    """`tuple(range(count))`, for a constant count."""
    if count <= 0:
        return ()
    return counting(count - 1) + (count - 1,)


def spread_along(vector: Any, axis: Any, ndim: Any) -> Any:
    """A view of a 1-d array that has `ndim` axes, all of length 1 but this one."""
    if ndim == 1:
        return vector
    shape = replaced(copies_of(1, ndim), axis, length(vector))
    strides = replaced(copies_of(0, ndim), axis, vector.strides[0])
    return make_view(vector, 0, shape, strides, "A" if type_of(vector).layout == "A" else "C")
