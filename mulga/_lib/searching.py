"""Positions in sorted arrays, and interpolation between them."""

from typing import Any

import numpy as np

from mulga._lib.broadcasting import element
from mulga._lib.dense import (
    BAD_VALUE,
    common_dtype,
    dense,
    dense_vector,
    element_code,
    is_whole,
    kind_of,
    new_vector,
    or_null,
    real_array,
)
from mulga._lib.intrinsics import (
    allocate,
    call_runtime,
    cast,
    evaluate,
    length,
    make_complex,
    refuse,
    select,
    strictly,
    type_of,
)
from mulga._lib.kinds import is_definite, is_real
from mulga._lib.nested import as_array
from mulga._lib.registry import implements, overload_method
from mulga._lib.sorting import argsort
from mulga.types import Array, complex128, float64, int64, uint64

# Fewer are counted, since those loads don't wait for each other. That takes a third off a chain of
# searches in 50 elements, each of which depends on the last.
_FEWEST_TO_QUARTER = 16


def _is_real_number(x: Any) -> Any:
    return evaluate(is_real, type_of(x))


def _is_before(a: Any, index: Any, key: Any, right: Any) -> Any:
    x = cast(a[cast(index, uint64)], type_of(key))
    if key != key:
        return right | (x == x)
    return select(right, x <= key, x < key)


def _bisect(a: Any, key: Any, right: Any) -> Any:
    """The search for one real key, inline as it is often in a hot loop.

    It does not branch on the data, and quarters the range so that three loads overlap.
    """
    position = 0
    remaining = length(a)
    while remaining >= _FEWEST_TO_QUARTER:
        step = remaining >> 2
        passed = cast(_is_before(a, position + step - 1, key, right), int64)
        passed += _is_before(a, position + 2 * step - 1, key, right)
        passed += _is_before(a, position + 3 * step - 1, key, right)
        position += passed * step
        remaining -= 3 * step
    passed = 0
    while remaining > 0:
        remaining -= 1
        passed += _is_before(a, position + remaining, key, right)
    return position + passed


def _read_sorter(sorter: Any, count: Any) -> Any:
    if sorter is None:
        return None
    indices = as_array(sorter)
    if indices.ndim != 1 or not is_whole(indices) or kind_of(indices) == "b":
        refuse("sorter must be a 1-d array of integers")
    if length(indices) != count:
        raise ValueError("sorter.size must equal a.size")
    return dense(indices, int64)


def _search(a: Any, v: Any, right: Any, sorter: Any) -> Any:
    if a.ndim != 1:
        raise ValueError("the array to be searched must have one dimension")
    if sorter is None and _is_real_number(v) and (is_whole(a) or kind_of(a) == "f"):
        return strictly(_bisect, a, cast(v, common_dtype(a, v)), right)
    given = as_array(v)
    dtype = common_dtype(a, given)
    keys = dense(given, dtype)
    positions = allocate(keys.shape, int64, "C", False)
    haystack = dense(a, dtype), length(a), or_null(_read_sorter(sorter, length(a)))
    needles = keys, keys.size, cast(right, int64)
    code = element_code(keys)
    status = call_runtime("mulga_search_sorted", int64, code, *haystack, *needles, positions)
    if status == BAD_VALUE:
        raise ValueError("an index in sorter is out of range")
    return element(positions)


@implements(np.searchsorted, each=is_definite)
def searchsorted(a: Any, v: Any, side: Any = "left", sorter: Any = None) -> Any:
    if side != "left" and side != "right":
        raise ValueError("side must be 'left' or 'right'")
    return _search(as_array(a), v, side == "right", sorter)


@overload_method(Array, "searchsorted")
def choose_searchsorted(a: Any, v: Any, side: Any = None, sorter: Any = None) -> Any:
    return searchsorted if is_definite(v) and is_definite(sorter) else None


@implements(np.digitize, each=is_definite)
def digitize(x: Any, bins: Any, right: Any = False) -> Any:
    edges = real_array(bins, "digitize() needs real bins")
    keys = x if _is_real_number(x) else real_array(x, "digitize() needs a real x")
    if edges.ndim != 1:
        raise ValueError("bins must have one dimension")
    direction = call_runtime("mulga_direction", int64, dense(edges, float64), length(edges))
    if direction == 0:
        raise ValueError("bins must be monotonically increasing or decreasing")
    if direction > 0:
        return _search(edges, keys, not right, None)
    return length(edges) - _search(edges[::-1], keys, not right, None)


def _one_period(xp: Any, fp: Any, period: Any) -> Any:
    """The points within one period, in order, and the nearest one beyond either end."""
    phases = xp % period
    order = argsort(phases)
    count = length(xp)
    xs = new_vector(count + 2, float64)
    ys = new_vector(count + 2, type_of(fp).dtype)
    for i in range(count):
        xs[i + 1] = phases[order[i]]
        ys[i + 1] = fp[order[i]]
    xs[0], ys[0] = xs[count] - period, ys[count]
    xs[count + 1], ys[count + 1] = xs[1] + period, ys[1]
    return dense(xs), dense(ys)


def _curve(xp: Any, part: Any, left: Any, right: Any) -> Any:
    """The runtime's arguments for the real or the imaginary part of a curve."""
    return xp, part, length(xp), part.strides[0] >> 3, left, right


def _interpolate(x: Any, xp: Any, fp: Any, left: Any, right: Any) -> Any:
    dtype = type_of(fp).dtype
    before = fp[0] if left is None else cast(left, dtype)
    after = fp[length(fp) - 1] if right is None else cast(right, dtype)
    real = _curve(xp, fp.real, before.real, after.real)
    imag = _curve(xp, fp.imag, before.imag, after.imag) if dtype == complex128 else None
    if _is_real_number(x):
        y = call_runtime("mulga_interpolate_one", float64, x, *real)
        if imag is None:
            return y
        return make_complex(y, call_runtime("mulga_interpolate_one", float64, x, *imag))
    result = allocate(x.shape, dtype, "C", False)
    call_runtime("mulga_interpolate", None, dense(x), x.size, *real, result.real)
    if imag is not None:
        call_runtime("mulga_interpolate", None, dense(x), x.size, *imag, result.imag)
    return element(result)


@implements(np.interp, each=is_definite)
def interp(
    x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None, period: Any = None
) -> Any:
    if _is_real_number(x):
        at = cast(x, float64)
    else:
        at = element(dense(real_array(x, "interp() needs a real x"), float64))
    points = real_array(xp, "interp() needs a real xp")
    values = as_array(fp)
    if points.ndim != 1 or values.ndim != 1:
        raise ValueError("xp and fp must have one dimension")
    if length(points) != length(values):
        raise ValueError("fp and xp are not of the same length")
    xs = dense_vector(points, float64)
    ys = dense_vector(values, complex128 if kind_of(values) == "c" else float64)
    if length(points) == 0:
        if type_of(at)._kind == "array" and at.size == 0:
            return allocate(at.shape, type_of(ys).dtype, "C", False)
        raise ValueError("the array of sample points is empty")
    if period is None:
        return _interpolate(at, xs, ys, left, right)
    if period == 0:
        raise ValueError("period must not be zero")
    span = abs(cast(period, float64))
    phases, heights = _one_period(xs, ys, span)
    return _interpolate(at % span, phases, heights, None, None)
