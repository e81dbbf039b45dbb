"""Makes arrays of array-likes: scalars, ranges, arrays, and nested tuples and lists of them."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from mulga._lib.intrinsics import allocate, evaluate, length, type_of
from mulga._lib.kinds import is_array, is_list, is_scalar, is_tuple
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


def holds_nothing(t: Any) -> bool:
    """For choosers: whether the type is that of sequences with no number at any depth."""
    return not list(_leaves(t))


def _leaves(t: Any) -> Iterator[Any]:
    if is_tuple(t):
        for item in t:
            yield from _leaves(item)
    elif is_list(t):
        yield from _leaves(t.dtype)
    elif t._kind != "undefined":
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
    raise TypingError(f"{problem}: give numbers, ranges, arrays, or tuples or lists of them")


def _is_sequence(value: Any) -> Any:
    return type_of(value)._kind in ("tuple", "list", "range")


def _least_shape(t: Any) -> tuple[int, ...]:
    """The shape of a value of this type, with 0 where the type does not tell."""
    if is_list(t):
        return (0, *_least_shape(t.dtype))
    if is_tuple(t):
        return (len(t), *(_least_shape(t[0]) if len(t) > 0 else ()))
    return (0,) * (1 if t._kind == "range" else t.ndim if is_array(t) else 0)


def _shape_of(value: Any) -> Any:
    """Going by the first items. The others are checked as they are stored."""
    if type_of(value)._kind == "array":
        return value.shape
    if not _is_sequence(value):
        return ()
    if type_of(value)._kind == "range":
        return (length(value),)
    if length(value) == 0:
        return evaluate(_least_shape, type_of(value))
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
    elif type_of(value)._kind == "list":
        for i in range(length(value)):
            item = value[i]
            _store(target[i, ...], item)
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
