"""The functions of `math` on integers. A result that no int64 holds raises OverflowError."""

import math
from typing import Any

from mulga._lib.intrinsics import (
    cast,
    count_ones,
    length,
    libm,
    quotient,
    type_of,
    weaken,
)
from mulga._lib.kinds import is_integer, is_none
from mulga._lib.registry import implements, overload
from mulga._lib.scalars import INT64_MAX, magnitude, to_index
from mulga.types import float64, int64, uint64

_LARGEST_ROOT = 2**32 - 1


def common_divisor(a: Any, b: Any) -> Any:
    """The greatest common divisor of two uint64 values."""
    if a == 0 or b == 0:
        return a | b
    # Stein's algorithm: a shift and a subtraction take a fraction of the time of a division.
    twos = _trailing_zeros(a | b)
    a >>= _trailing_zeros(a)
    b >>= _trailing_zeros(b)
    while a != b:
        a, b = min(a, b), (max(a, b) - min(a, b)) >> _trailing_zeros(a - b)
    return a << twos


def _trailing_zeros(bits: Any) -> Any:
    """Of a uint64 that is not 0. LLVM knows this form, and the mask spares the shifts a test."""
    return cast(count_ones(~bits & (bits - cast(1, uint64))) & 63, uint64)


def _multiply(a: Any, b: Any) -> Any:
    """The product of two uint64 values, which must fit an int64."""
    if b != 0 and a > quotient(cast(INT64_MAX, uint64), b):
        raise OverflowError("the result does not fit a 64-bit integer")
    return a * b


@implements(math.gcd, each=is_integer)
def gcd(*integers: Any) -> Any:
    if length(integers) == 0:
        return 0
    divisor = _divisor_of_all(integers)
    if _has_uint64(integers):
        return weaken(divisor)
    if divisor > INT64_MAX:
        raise OverflowError("the result does not fit a 64-bit integer")
    return weaken(cast(divisor, int64))


def _divisor_of_all(integers: Any) -> Any:
    if length(integers) == 1:
        return magnitude(integers[0])
    return common_divisor(magnitude(integers[0]), _divisor_of_all(integers[1:]))


def _has_uint64(integers: Any) -> Any:
    return length(integers) > 0 and (type_of(integers[0]) == uint64 or _has_uint64(integers[1:]))


@implements(math.lcm, each=is_integer)
def lcm(*integers: Any) -> Any:
    for integer in integers:
        if integer == 0:
            return 0
    multiple = cast(1, uint64)
    for integer in integers:
        size = magnitude(integer)
        multiple = _multiply(multiple, quotient(size, common_divisor(multiple, size)))
    return weaken(cast(multiple, int64))


@implements(math.isqrt, each=is_integer)
def isqrt(n: Any, /) -> Any:
    if n < 0:
        raise ValueError("isqrt() argument must be nonnegative")
    # Rounding `n` to a float can make the root one too large, but never too small.
    root = min(cast(libm("sqrt", cast(n, float64)), int64), _LARGEST_ROOT)
    square = cast(root, uint64) * cast(root, uint64)
    return weaken(root - cast(square > cast(n, uint64), int64))


@implements(math.factorial, each=is_integer)
def factorial(n: Any, /) -> Any:
    if n < 0:
        raise ValueError("factorial() not defined for negative values")
    if n > 20:
        raise OverflowError("the result does not fit a 64-bit integer")
    product = 1
    for factor in range(2, cast(n, int64) + 1):
        product *= factor
    return product


def _check_counts(n: Any, k: Any) -> None:
    if n < 0:
        raise ValueError("n must be a non-negative integer")
    if k < 0:
        raise ValueError("k must be a non-negative integer")


@overload(math.perm)
def choose_perm(n: Any, k: Any = None, /) -> Any:
    return _perm if is_integer(n) and (is_none(k) or is_integer(k)) else None


def _perm(n: Any, k: Any = None) -> Any:
    if k is None:
        return factorial(n)
    _check_counts(n, k)
    if k > n:
        return 0
    product = cast(1, uint64)
    for i in range(k):
        product = _multiply(product, cast(n, uint64) - cast(i, uint64))
    return weaken(cast(product, int64))


@implements(math.comb, each=is_integer)
def comb(n: Any, k: Any, /) -> Any:
    _check_counts(n, k)
    if k > n:
        return 0
    total = to_index(n)
    chosen = to_index(k)
    count = cast(1, uint64)
    for i in range(min(chosen, total - chosen)):
        # Cancelling first keeps every step below the result.
        divisor = cast(i + 1, uint64)
        shared = common_divisor(count, divisor)
        factor = quotient(cast(total - i, uint64), quotient(divisor, shared))
        count = _multiply(quotient(count, shared), factor)
    return weaken(cast(count, int64))
