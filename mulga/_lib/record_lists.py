"""Structured arrays from lists. As in NumPy, a list is an axis and a tuple is one record.

Other functions get a list display as a tuple. Here it comes *marked*: as the pair of the class
`list` and that tuple.
"""

from typing import Any

import numpy as np

from mulga._lib.intrinsics import allocate, evaluate, length, type_of
from mulga._lib.kinds import is_array, is_definite, is_tuple
from mulga._lib.options import read_dtype
from mulga._lib.registry import overload_special
from mulga._lib.shapes import same_shape
from mulga.errors import TypingError
from mulga.types import Record


def _is_marked(t: Any) -> bool:
    return is_tuple(t) and len(t) == 2 and getattr(t[0], "_value", None) is list


def is_list(t: Any) -> bool:
    """For choosers: whether it is a list, or a marked display."""
    return _is_marked(t) or t._kind == "list"


def unmarked(value: Any) -> Any:
    """The value with tuples for its displays, as an array of numbers takes it."""
    return _each_unmarked(value[1]) if evaluate(_is_marked, type_of(value)) else value


def _each_unmarked(items: Any) -> Any:
    if length(items) == 0:
        return ()
    return (unmarked(items[0]),) + _each_unmarked(items[1:])


@overload_special("record", np.array, np.asarray)
def choose_array(
    items: Any, /, dtype: Any = None, order: Any = None, *, copy: Any = None, ndmin: Any = None
) -> Any:
    record = read_dtype(dtype, None)
    if not isinstance(record, Record) or is_array(items) or not is_definite(items):
        return None
    if (copy, order, ndmin) != (None, None, None):
        raise TypingError("making records from a list takes no copy, order or ndmin argument")

    def array(items: Any, dtype: Any) -> Any:
        return array_from(items, record)

    return array


@overload_special("record", np.insert)
def refuse_inserted_items(arr: Any, obj: Any, values: Any, axis: Any = None) -> None:
    _refuse_unmarked(values)


@overload_special("record", np.asanyarray, np.ascontiguousarray, np.asfortranarray, np.require)
def refuse_converted_items(
    a: Any, dtype: Any = None, order: Any = None, *, copy: Any = None, requirements: Any = None
) -> None:
    if isinstance(read_dtype(dtype, None), Record):
        _refuse_unmarked(a)


def _refuse_unmarked(items: Any) -> None:
    if is_tuple(items) or is_list(items):
        raise TypingError("make an array of the records first, with np.array(items, dtype)")


def array_from(items: Any, dtype: Any) -> Any:
    result = allocate(_shape_of(items), dtype, "C", True)
    _store(result, items)
    return result


def _shape_of(items: Any) -> Any:
    """Going by the first items. The others are checked as they are stored."""
    if evaluate(_is_marked, type_of(items)):
        count = length(items[1])
        return (0,) if count == 0 else (count,) + _shape_of(items[1][0])
    if type_of(items)._kind == "list":
        if not evaluate(_has_axes, type_of(items).dtype):
            return (len(items),)
        if len(items) == 0:
            raise ValueError("an empty list of sequences does not tell the shape of an array")
        return (len(items),) + _shape_of(items[0])
    return items.shape if type_of(items)._kind == "array" else ()


def _has_axes(t: Any) -> bool:
    return is_list(t) or is_array(t)


def _store(target: Any, items: Any) -> None:
    shape = _shape_of(items)
    if length(shape) != target.ndim or not same_shape(shape, target.shape):
        raise ValueError("setting an array element with a sequence: the shape is inhomogeneous")
    if evaluate(_is_marked, type_of(items)):
        _store_each(target, items[1], 0)
    elif type_of(items)._kind == "list":
        for i in range(length(target)):
            _store(target[i, ...], items[i])
    else:
        target[...] = items


def _store_each(target: Any, items: Any, start: Any) -> None:
    # Halving keeps the recursion shallow for a long display.
    half = length(items) // 2
    if half > 0:
        _store_each(target, items[:half], start)
        _store_each(target, items[half:], start + half)
    elif length(items) == 1:
        _store(target[start, ...], items[0])
