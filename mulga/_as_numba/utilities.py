"""Functions that compiled code imports from the depths of Numba. Each is plain Python here."""

from typing import Any

import numpy as np

from mulga import types
from mulga.errors import TypingError
from mulga.extending import overload


def cross2d(a: Any, b: Any) -> Any:
    """The cross product of vectors in a plane, which lie along the last axis."""
    u, v = np.asarray(a), np.asarray(b)
    if u.shape[-1] != 2 or v.shape[-1] != 2:
        raise ValueError("cross2d() takes vectors of 2 elements: use np.cross for those of 3")
    return np.asarray(u[..., 0] * v[..., 1] - u[..., 1] * v[..., 0])


def to_fixed_tuple(array: Any, length: int) -> Any:
    """The first elements of an array, as a tuple. The length must be a constant."""
    return tuple(array[i] for i in range(length))


@overload(to_fixed_tuple, prefer_literal=True)
def _choose_fixed_tuple(array: Any, length: Any) -> Any:
    if not isinstance(length, types.IntegerLiteral):
        raise TypingError("the length of a tuple must be a constant")
    if length.literal_value <= 0:
        return lambda array, length: ()
    last = length.literal_value - 1
    return lambda array, length: to_fixed_tuple(array, last) + (array[last],)


def tuple_setitem(tup: Any, idx: int, val: Any) -> Any:
    """A copy of a tuple of one type, with one item replaced."""
    if not -len(tup) <= idx < len(tup):
        raise IndexError("tuple assignment index out of range")
    return _replaced(tup, idx % len(tup), val)


def _replaced(items: Any, position: int, value: Any) -> Any:
    if len(items) == 0:
        return ()
    first = _like(items[0], value) if position == 0 else items[0]
    return (first,) + _replaced(items[1:], position - 1, value)


def _like(model: Any, value: Any) -> Any:
    """In compiled code, a number is converted to the model's type."""
    return value


@overload(_like)
def _choose_like(model: Any, value: Any) -> Any:
    kind = model
    if isinstance(kind, types.Number):
        return lambda model, value: kind(value)
    return lambda model, value: value


def leading_zeros(x: Any) -> Any:
    """How many zeros come before an integer's highest set bit."""
    rest = x
    for shift in (1, 2, 4, 8, 16, 32):
        rest |= rest >> shift
    return _count_zeros(rest, x)


def trailing_zeros(x: Any) -> Any:
    """How many zeros come after an integer's lowest set bit."""
    return _count_zeros(x | -x, x)


def _count_zeros(bits: Any, x: Any) -> Any:
    """Among as many of the lowest bits as `x` has."""
    raise TypeError("leading_zeros() and trailing_zeros() only work in compiled code")


@overload(_count_zeros)
def _choose_count_zeros(bits: Any, x: Any) -> Any:
    if not isinstance(x, types.Integer):
        raise TypingError(f"only an integer has bits to count, not {x}")
    kind, mask = x, np.uint64(2**x.bitwidth - 1)
    return lambda bits, x: kind((~np.uint64(bits) & mask).bit_count())
