"""Differences and sums of neighbours along an axis: diff, ediff1d, gradient, trapezoid, unwrap."""

import math
from typing import Any

import numpy as np

from mulga._lib.axes import (
    as_axes,
    as_axis,
    as_integer,
    copies_of,
    counting,
    replaced,
    section,
    spread_along,
)
from mulga._lib.broadcasting import element, map_arrays
from mulga._lib.copies import raveled
from mulga._lib.intrinsics import evaluate, is_constant, length, refuse, type_of
from mulga._lib.kinds import is_definite
from mulga._lib.nested import as_array
from mulga._lib.options import check_cast
from mulga._lib.registry import implements
from mulga.types import float64

# Each order that is written out doubles the reads of the fused loop.
_MAX_UNROLLED_ORDER = 2


def _neighbours(a: Any, axis: Any) -> Any:
    """The views without the first position along the axis, and without the last."""
    count = max(a.shape[axis] - 1, 0)
    return section(a, axis, a.shape[axis] - count, count), section(a, axis, 0, count)


def _difference(a: Any, axis: Any) -> Any:
    later, earlier = _neighbours(a, axis)
    return later != earlier if type_of(a).dtype._kind == "b" else later - earlier


def _border(values: Any, a: Any, axis: Any) -> Any:
    """What `prepend` or `append` adds, in a tuple."""
    if values is None:
        return ()
    border = as_array(values)
    return (np.broadcast_to(border, replaced(a.shape, axis, 1)) if border.ndim == 0 else border,)


@implements(np.diff, each=is_definite)
def diff(a: Any, n: Any = 1, axis: Any = -1, prepend: Any = None, append: Any = None) -> Any:
    source = as_array(a)
    order = as_integer(n, "n")
    if order == 0:
        return source
    if order < 0:
        raise ValueError(f"the order must not be negative, but is {order}")
    if source.ndim == 0:
        raise ValueError("np.diff() needs an array of at least one dimension")
    along = as_axis(axis, source.ndim)
    if prepend is not None or append is not None:
        parts = _border(prepend, source, along) + (source,) + _border(append, source, along)
        source = np.concatenate(parts, along)
    result = _difference(source, along)
    if is_constant(order) and order <= _MAX_UNROLLED_ORDER:
        return result if order == 1 else _difference(result, along)
    for _ in range(min(order - 1, result.shape[along])):
        result = _difference(result, along)
    return result


def _end(values: Any, a: Any) -> Any:
    if values is None:
        return ()
    end = raveled(as_array(values))
    check_cast(end, a, "same_kind")
    return (end,)


@implements(np.ediff1d, each=is_definite)
def ediff1d(ary: Any, to_end: Any = None, to_begin: Any = None) -> Any:
    a = raveled(as_array(ary))
    steps = a[1:] - a[:-1]
    if to_end is None and to_begin is None:
        return steps
    return np.concatenate(
        _end(to_begin, a) + (steps,) + _end(to_end, a),
        dtype=a.dtype if type_of(steps).dtype == type_of(a).dtype else steps.dtype,
    )


@implements(np.trapezoid, each=is_definite)
def trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: Any = -1) -> Any:
    values = as_array(y)
    if values.ndim == 0 or (axis < -values.ndim) | (axis >= values.ndim):
        raise IndexError(f"axis {axis} is out of bounds for {values.ndim} dimensions")
    along = as_axis(axis, values.ndim)
    later, earlier = _neighbours(values, along)
    widths = dx if x is None else _widths(as_array(x), axis, values.ndim)
    return np.sum(widths * (later + earlier) / 2.0, axis)


def _widths(x: Any, axis: Any, ndim: Any) -> Any:
    if x.ndim == 1:
        return spread_along(diff(x), as_axis(axis, ndim), ndim)
    return diff(x, 1, axis)


@implements(np.gradient, each=is_definite)
def gradient(f: Any, *varargs: Any, axis: Any = None, edge_order: Any = 1) -> Any:
    values = _inexact(as_array(f))
    axes = counting(values.ndim) if axis is None else as_axes(axis, values.ndim)
    spacings = _spacings(varargs, length(axes))
    if not 1 <= as_integer(edge_order, "edge_order") <= 2:
        raise ValueError("edge_order must be 1 or 2")
    results = _derivatives(values, axes, spacings, edge_order)
    return results[0] if length(results) == 1 else results


def _inexact(a: Any) -> Any:
    kind = type_of(a).dtype._kind
    return a.astype(float64) if kind == "i" or kind == "u" else a


def _spacings(given: Any, count: Any) -> Any:
    if length(given) == count:
        return given
    if length(given) == 0:
        return copies_of(1.0, count)
    if length(given) > 1 or np.ndim(given[0]) > 0:
        raise TypeError("np.gradient() takes one spacing, or one for each axis")
    return copies_of(given[0], count)


def _derivatives(f: Any, axes: Any, spacings: Any, edge_order: Any) -> Any:
    if length(axes) == 0:
        return ()
    axis = axes[0]
    if np.ndim(spacings[0]) > 1:
        raise ValueError("a spacing must be a scalar or a 1-d array of coordinates")
    if f.shape[axis] <= edge_order:
        raise ValueError("np.gradient() needs at least edge_order + 1 elements along each axis")
    result = np.empty(f.shape, type_of(f).dtype, "F" if type_of(f).layout == "F" else "C")
    if np.ndim(spacings[0]) == 0:
        _even_derivative(result, f, axis, element(spacings[0]), edge_order)
    else:
        _uneven_derivative(result, f, axis, _inexact(as_array(spacings[0])), edge_order)
    return (result,) + _derivatives(f, axes[1:], spacings[1:], edge_order)


def _even_derivative(out: Any, f: Any, axis: Any, step: Any, edge_order: Any) -> None:
    inner = f.shape[axis] - 2
    ends = section(f, axis, 0, inner), section(f, axis, 2, inner)
    map_arrays(_slope, out.dtype, section(out, axis, 1, inner), *ends, 2.0 * step)
    for side in range(2):
        _edge(out, f, axis, side, step, step, edge_order)


def _slope(before: Any, after: Any, distance: Any) -> Any:
    return np.divide(np.subtract(after, before), distance)


def _weighted(a: Any, b: Any, c: Any, x: Any, y: Any, z: Any) -> Any:
    return np.multiply(a, x) + np.multiply(b, y) + np.multiply(c, z)


def _uneven_derivative(out: Any, f: Any, axis: Any, x: Any, edge_order: Any) -> None:
    if length(x) != f.shape[axis]:
        raise ValueError("the coordinates must be as many as the elements along their axis")
    inner = length(x) - 2
    weights = np.empty((3, inner), x.dtype)
    is_even = True
    for i in range(inner):
        left, right = x[i + 1] - x[i], x[i + 2] - x[i + 1]
        is_even &= left == right
        weights[0, i] = np.divide(-right, left * (left + right))
        weights[1, i] = np.divide(right - left, left * right)
        weights[2, i] = np.divide(left, right * (left + right))
    target = section(out, axis, 1, inner)
    before, centre, after = (
        section(f, axis, 0, inner),
        section(f, axis, 1, inner),
        section(f, axis, 2, inner),
    )
    if is_even:
        # The centre's weight is 0, which would still spread a NaN.
        map_arrays(_slope, out.dtype, target, before, after, np.multiply(2.0, x[1] - x[0]))
    else:
        a, b, c = weights[0], weights[1], weights[2]
        spread = (
            spread_along(a, axis, f.ndim),
            spread_along(b, axis, f.ndim),
            spread_along(c, axis, f.ndim),
        )
        map_arrays(_weighted, out.dtype, target, *spread, before, centre, after)
    for side in range(2):
        near = side * inner
        far = min(max(near + 1 - 2 * side, 0), inner)
        _edge(out, f, axis, side, x[near + 1] - x[near], x[far + 1] - x[far], edge_order)


def _edge(out: Any, f: Any, axis: Any, side: Any, near: Any, far: Any, order: Any) -> None:
    """The one-sided derivative at the start (side 0) or the end, from the two nearest spacings."""
    inward = 1 - 2 * side
    position = side * (f.shape[axis] - 1)
    target = section(out, axis, position, 1)
    first = section(f, axis, position, 1)
    second = section(f, axis, position + inward, 1)
    if order == 1:
        map_arrays(_slope, out.dtype, target, first, second, inward * near)
        return
    third = section(f, axis, position + 2 * inward, 1)
    span = near + far
    a = np.divide(-inward * (near + span), near * span)
    b = np.divide(inward * span, near * far)
    c = np.divide(-inward * near, far * span)
    map_arrays(_weighted, out.dtype, target, a, b, c, first, second, third)


def _unwrapped_dtype(p: Any, period: Any) -> Any:
    sample = np.zeros((), period.name)
    return np.result_type(p.dtype.name, sample.item() if period._weak else sample)


@implements(np.unwrap, each=is_definite)
def unwrap(p: Any, discont: Any = None, axis: Any = -1, *, period: Any = 2 * math.pi) -> Any:
    phases = as_array(p)
    if type_of(period)._kind == "array":
        refuse("the period of np.unwrap() must be a number")
    steps = diff(phases, 1, axis)
    dtype = evaluate(_unwrapped_dtype, type_of(phases), type_of(period))
    high = period / 2 if dtype.kind == "f" else period // 2
    wrapped = (steps + high) % period - high
    if dtype.kind == "f" or period % 2 == 0:
        # Half a turn keeps its direction.
        wrapped = np.where((wrapped == -high) & (steps > 0), high, wrapped)
    smallest = period / 2 if discont is None else discont
    jumps = np.where(np.abs(steps) < smallest, 0, wrapped - steps)
    along = as_axis(axis, phases.ndim)
    result = phases.astype(dtype)
    _neighbours(result, along)[0][...] = _neighbours(phases, along)[0] + np.cumsum(jumps, along)
    return result
