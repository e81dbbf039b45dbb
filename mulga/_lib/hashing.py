"""`hash` of numbers, None, tuples and frozensets, which gives CPython's values."""

import sys
from typing import Any

from mulga import types
from mulga._lib.intrinsics import bitcast, cast, length, remainder, select, weaken
from mulga._lib.kinds import is_integer, is_none, is_tuple
from mulga._lib.registry import overload
from mulga._lib.scalars import is_nan, magnitude
from mulga.errors import TypingError
from mulga.types import float64, int64, uint64

#: A number's hash is its value modulo this prime, 2**61 - 1.
_MODULUS = sys.hash_info.modulus
_MODULUS_BITS = _MODULUS.bit_length()
_OF_INFINITY = sys.hash_info.inf
_IMAGINARY_FACTOR = sys.hash_info.imag
_OF_NONE = hash(None)

# A tuple's hash is a round of xxHash for each item.
_XX_1 = 11400714785074694791
_XX_2 = 14029467366897019727
_XX_5 = 2870177450012600261


@overload(hash)
def choose_hash(x: Any, /) -> Any:
    if is_integer(x):
        return _of_integer
    if isinstance(x, (types.Float, types.Complex)):
        return _of_float if isinstance(x, types.Float) else _of_complex
    if is_tuple(x):
        return _of_tuple
    if is_none(x):
        return lambda x: _OF_NONE
    if isinstance(x, types._Table) and x._form == "frozenset":
        return _of_frozenset
    if isinstance(x, (types.List, types.Array, types._Table)):
        raise TypingError(f"{x} is unhashable: use a tuple")
    return None


def _finish(bits: Any, substitute: Any = -2) -> Any:
    """CPython keeps -1 for errors."""
    value = cast(bits, int64)
    return weaken(select(value == -1, substitute, value))


def _signed(residue: Any, is_negative: Any) -> Any:
    return _finish(select(is_negative, -cast(residue, int64), cast(residue, int64)))


def _of_integer(i: Any) -> Any:
    return _signed(remainder(magnitude(i), cast(_MODULUS, uint64)), i < 0)


def _of_float(number: Any) -> Any:
    x = cast(number, float64)
    bits = bitcast(x, int64)
    exponent, fraction = (bits >> 52) & 0x7FF, bits & (2**52 - 1)
    if exponent == 0x7FF:
        return weaken(0) if is_nan(x) else _signed(_OF_INFINITY, bits < 0)
    mantissa = cast(fraction | select(exponent == 0, 0, 2**52), uint64)
    # Modulo the prime, multiplying by a power of two rotates the bits.
    shift = (max(exponent, 1) - 1075) % _MODULUS_BITS
    rotated = ((mantissa << shift) & _MODULUS) | (mantissa >> (_MODULUS_BITS - shift))
    return _signed(rotated, bits < 0)


def _of_complex(z: Any) -> Any:
    return _finish(_of_float(z.real) + _IMAGINARY_FACTOR * _of_float(z.imag))


def _of_tuple(items: Any) -> Any:
    state = cast(_XX_5, uint64)
    for item in items:
        state += cast(hash(item), uint64) * _XX_2
        state = ((state << 31) | (state >> 33)) * _XX_1
    return _finish(state + (length(items) ^ _XX_5 ^ 3527539), 1546275796)


def _of_frozenset(items: Any) -> Any:
    state = cast((len(items) + 1) * 1927868237, uint64)
    for item in items:
        bits = cast(hash(item), uint64)
        state ^= (bits ^ 89869747 ^ (bits << 16)) * 3644798167
    state ^= (state >> 11) ^ (state >> 25)
    return _finish(state * 69069 + 907133923, 590923713)
