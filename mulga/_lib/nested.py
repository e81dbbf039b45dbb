"""Makes arrays of array-like values: scalars, ranges, arrays and nested tuples of them."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from mulga._lib.intrinsics import allocate, evaluate, length, type_of
from mulga._lib.kinds import is_array, is_scalar, is_tuple
from mulga._lib.loops import copy_into
from mulga._lib.options import dtype_or, numpy_dtype
from mulga._lib.shapes import same_shape
from mulga.errors import TypingError


def as_array(value: Any) -> Any:
    """An array as it is, or anything else as a new one."""
    if type_of(value)._kind == "array":
        return value
    return new_array(value, None, "C")


def as_arrays(values: Any) -> Any:
    if length(values) == 0:
        return ()
    return (as_array(values[0]),) + as_arrays(values[1:])


def new_array(items: Any, dtype: Any, layout: Any) -> Any:
    """`dtype` is a user's argument, and `layout` the constant "C" or "F"."""
    element = dtype_or(dtype, evaluate(_common_dtype, type_of(items)))
    result = allocate(_shape_of(items), element, layout, False)
    _store(result, items)
    return result


def _leaves(t: Any) -> Iterator[Any]:
    if is_tuple(t):
        for item in t:
            yield from _leaves(item)
    else:
        yield t


def _common_dtype(t: Any) -> Any:
    dtypes = [_leaf_dtype(leaf) for leaf in _leaves(t)] or [np.dtype("float64")]
    return functools.reduce(np.promote_types, dtypes)


def _leaf_dtype(t: Any) -> Any:
    if t._kind == "range":
        return np.dtype("int64")
    if is_array(t) or is_scalar(t):
        return numpy_dtype(t)
    problem = f"cannot make an array from {t}"
    raise TypingError(f"{problem}: give numbers, ranges, arrays, or nested tuples of them")


def _is_sequence(value: Any) -> Any:
    return type_of(value)._kind == "tuple" or type_of(value)._kind == "range"


def _shape_of(value: Any) -> Any:
    """Going by the first items. The others are checked as they are stored."""
    if type_of(value)._kind == "array":
        return value.shape
    if not _is_sequence(value):
        return ()
    if type_of(value)._kind == "range" or length(value) == 0:
        return (length(value),)
    return (length(value),) + _shape_of(value[0])


def _store(target: Any, value: Any) -> None:
    shape = _shape_of(value)
    if length(shape) != target.ndim or not same_shape(shape, target.shape):
        raise ValueError("setting an array element with a sequence: the shape is inhomogeneous")
    if type_of(value)._kind == "array":
        copy_into(target, value)
    elif not _is_sequence(value):
        target[()] = value
    elif type_of(value)._kind == "range":
        for i in range(length(value)):
            target[i] = value.start + i * value.step
    elif length(value) > 0:
        _store_items(target, value, 0)


def _store_items(target: Any, items: Any, start: Any) -> None:
    # Halving keeps the recursion shallow for a long display.
    half = length(items) // 2
    if half == 0:
        _store(target[start, ...], items[0])
    else:
        _store_items(target, items[:half], start)
        _store_items(target, items[half:], start + half)
