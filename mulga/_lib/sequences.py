"""Comparing, searching and indexing tuples and ranges; slices; `in` for arrays."""

import operator
from typing import Any

import numpy as np

from mulga import types
from mulga._lib.intrinsics import (
    cast,
    length,
    make_range,
    make_slice,
    remainder,
    select,
    truth,
    weaken,
)
from mulga._lib.kinds import is_array, is_integer, is_none, is_real, is_scalar, is_tuple
from mulga._lib.registry import implements, overload, overload_method
from mulga._lib.scalars import INT64_MAX, magnitude, to_index
from mulga.types import int64, uint64


@implements(tuple, each=is_tuple)
def tuple_(items: Any = (), /) -> Any:
    return items


# Comparisons


@overload(operator.eq)
def choose_equal(a: Any, b: Any, /) -> Any:
    if is_tuple(a) and is_tuple(b):
        return _tuples_equal
    if is_array(a) or is_array(b):
        return None
    if is_none(a) or is_none(b):
        return _identical
    # A number, a string and a tuple are never equal to one another.
    kinds = {"number" if is_scalar(t) else t._kind for t in (a, b)}
    return _never if kinds in ({"number", "str"}, {"tuple", "str"}) else None


@overload(operator.ne)
def choose_not_equal(a: Any, b: Any, /) -> Any:
    equal = choose_equal(a, b)

    def not_equal(a: Any, b: Any) -> Any:
        return not equal(a, b)

    return None if equal is None else not_equal


def _identical(a: Any, b: Any) -> Any:
    return a is None and b is None


def _never(a: Any, b: Any) -> Any:
    return False


def _tuples_equal(a: Any, b: Any) -> Any:
    if length(a) != length(b):
        return False
    if length(a) == 0:
        return True
    return weaken(truth(a[0] == b[0])) and _tuples_equal(a[1:], b[1:])


def _compare_tuples(op: Any, a: Any, b: Any) -> Any:
    if length(a) == 0 or length(b) == 0:
        return op(length(a), length(b))
    if a[0] != b[0]:
        return op(a[0], b[0])
    return _compare_tuples(op, a[1:], b[1:])


def _register_ordering(op: Any) -> None:
    @implements(op, each=is_tuple)
    def compare(a: Any, b: Any, /) -> Any:
        return _compare_tuples(op, a, b)


for _op in (operator.lt, operator.le, operator.gt, operator.ge):
    _register_ordering(_op)


# Searching


@overload(operator.contains)
def choose_contains(container: Any, value: Any, /) -> Any:
    if is_tuple(container):
        return _tuple_contains
    if is_array(container) and is_scalar(value):
        return _array_contains
    if isinstance(container, types.RangeType) and is_real(value):
        return _range_contains
    if isinstance(container, types.RangeType) and isinstance(value, types.Complex):
        return _range_contains_complex
    return None


def _tuple_contains(items: Any, value: Any) -> Any:
    for item in items:
        if item == value:
            return True
    return False


def _array_contains(a: Any, value: Any) -> Any:
    if a.ndim == 0:
        return weaken(np.equal(a[()], value))
    for i in range(length(a)):
        if _array_contains(a[i, ...], value):
            return True
    return False


def _range_contains_complex(numbers: Any, value: Any) -> Any:
    return value.imag == 0 and _range_contains(numbers, value.real)


def _range_contains(numbers: Any, value: Any) -> Any:
    if numbers.step > 0:
        inside = numbers.start <= value < numbers.stop
    else:
        inside = numbers.stop < value <= numbers.start
    if not inside or cast(value, int64) != value:
        return False
    ahead = cast(cast(value, int64) - numbers.start, uint64)
    distance = select(numbers.step > 0, ahead, cast(0, uint64) - ahead)
    return weaken(remainder(distance, magnitude(numbers.step)) == 0)


@overload_method(types.BaseTuple, "count")
def choose_count(items: Any, value: Any, /) -> Any:
    return _count


def _count(items: Any, value: Any) -> Any:
    count = 0
    for item in items:
        if item == value:
            count += 1
    return count


@overload_method(types.BaseTuple, "index")
def choose_index(items: Any, value: Any, start: Any = int64, stop: Any = int64, /) -> Any:
    return _index if is_integer(start) and is_integer(stop) else None


def _index(items: Any, value: Any, start: Any = 0, stop: Any = INT64_MAX) -> Any:
    first = clamp_bound(start, length(items), 0, length(items))
    end = clamp_bound(stop, length(items), 0, length(items))
    position = 0
    for item in items:
        if first <= position < end and item == value:
            return position
        position += 1
    raise ValueError("tuple.index(x): x not in tuple")


# Slices


@overload(slice)
def choose_slice(first: Any, stop: Any = None, step: Any = None, /) -> Any:
    if not all(is_none(part) or is_integer(part) for part in (first, stop, step)):
        return None
    return _slice_up_to if stop is None else _slice


def _slice_up_to(stop: Any) -> Any:
    return make_slice(None, stop, None)


def _slice(start: Any, stop: Any, step: Any = None) -> Any:
    return make_slice(start, stop, step)


@overload_method(types.SliceType, "indices")
def choose_indices(part: Any, count: Any, /) -> Any:
    return _indices if is_integer(count) else None


def _indices(part: Any, count: Any) -> Any:
    size = to_index(count)
    step = 1 if part.step is None else to_index(part.step)
    if size < 0:
        raise ValueError("length should not be negative")
    if step == 0:
        raise ValueError("slice step cannot be zero")
    lowest = select(step < 0, -1, 0)
    highest = size + lowest
    start = select(step < 0, highest, lowest)
    stop = select(step < 0, lowest, highest)
    if part.start is not None:
        start = clamp_bound(part.start, size, lowest, highest)
    if part.stop is not None:
        stop = clamp_bound(part.stop, size, lowest, highest)
    return weaken(start), weaken(stop), weaken(step)


def clamp_bound(bound: Any, size: Any, lowest: Any, highest: Any) -> Any:
    """A slice's bound as a position, counted from the end if it is negative."""
    index = cast(bound, int64)
    if bound < 0:
        return select(index + size < lowest, lowest, index + size)
    return select(bound > highest, highest, index)


# Indexing ranges


@overload(operator.getitem)
def choose_getitem(numbers: Any, index: Any, /) -> Any:
    if not isinstance(numbers, types.RangeType):
        return None
    if isinstance(index, types.SliceType):
        return _range_slice
    return _range_item if is_integer(index) else None


def _range_item(numbers: Any, index: Any) -> Any:
    size = length(numbers)
    if (index < -size) | (index >= size):
        raise IndexError("range object index out of range")
    position = cast(index, int64) + select(index < 0, size, 0)
    return weaken(numbers.start + position * numbers.step)


def _range_slice(numbers: Any, part: Any) -> Any:
    start, stop, step = _indices(part, length(numbers))
    return make_range(
        numbers.start + start * numbers.step,
        numbers.start + stop * numbers.step,
        step * numbers.step,
        False,
    )
