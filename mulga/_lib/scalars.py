"""Small compiled functions on scalars that the rest of the library shares."""

import operator
from typing import Any

from mulga._lib.intrinsics import bitcast, cast, libm, select, strictly, type_of, weaken
from mulga.types import float32, float64, int64, uint64

INF = float("inf")
NAN = float("nan")
INT64_MAX = 2**63 - 1


def mark(x: Any, weak: Any) -> Any:
    """`x`, weakened if the constant `weak` is true."""
    if weak:
        return weaken(x)
    return x


def like(x: Any, model: Any) -> Any:
    """`x` with the type and the weak mark of `model`."""
    return mark(cast(x, type_of(model)), type_of(model)._weak)


def widen(i: Any) -> Any:
    """An integer or bool as the 64-bit type that holds all its values."""
    if type_of(i) == uint64:
        return cast(i, uint64)
    return cast(i, int64)


def to_index(i: Any) -> Any:
    """An integer or bool as an int64 of the same value."""
    if type_of(i) == uint64:
        if i > INT64_MAX:
            raise OverflowError("integer is too large for a signed 64-bit index")
    return cast(i, int64)


def to_float(x: Any) -> Any:
    """A real scalar as the float that `math` computes in."""
    if type_of(x) == float32:
        return x
    return cast(x, float64)


def to_floats(x: Any, y: Any) -> Any:
    """Two real scalars as floats of one type."""
    if type_of(x) == float32 and type_of(y) == float32:
        return x, y
    return cast(x, float64), cast(y, float64)


def float_to_int(x: Any) -> Any:
    """Python's `int` of a float32 or float64."""
    return strictly(_checked_truncation, x)


def _checked_truncation(x: Any) -> Any:
    limit = cast(9223372036854775808.0, type_of(x))
    # One comparison lets the usual value through.
    if not libm("fabs", x) < limit:
        if x != x:
            raise ValueError("cannot convert float NaN to integer")
        if x != -limit:
            raise OverflowError("cannot convert an infinite or too large float to a 64-bit integer")
    return weaken(cast(x, int64))


def negate_if(condition: Any, bits: Any) -> Any:
    """A uint64 or its two's complement."""
    return select(condition, cast(0, uint64) - bits, bits)


def magnitude(i: Any) -> Any:
    """An integer's absolute value as a uint64, which holds that of the most negative too."""
    return negate_if(i < 0, cast(i, uint64))


def power_of_two(exponent: Any) -> Any:
    """`2.0 ** exponent` for an int64 from -1022 to 1023."""
    return bitcast((exponent + 1023) << 52, float64)


def two_sum(a: Any, b: Any) -> Any:
    """The rounded sum of two floats of one type, and exactly what the rounding lost."""
    total = a + b
    return total, select(libm("fabs", a) >= libm("fabs", b), (a - total) + b, (b - total) + a)


# These three are strict, since `fastmath` would let the compiler answer them without looking.
def is_nan(x: Any) -> Any:
    return strictly(operator.ne, x, x)


def is_inf(x: Any) -> Any:
    return strictly(_compare_with_inf, operator.eq, x)


def is_finite(x: Any) -> Any:
    return strictly(_compare_with_inf, operator.lt, x)


def _compare_with_inf(op: Any, x: Any) -> Any:
    return op(libm("fabs", x), cast(INF, type_of(x)))


def position_as_float(i: Any) -> Any:
    """An int64 from 0 to 2**52 as a float64, in a way that vectorises before AVX-512."""
    return bitcast(i | 0x4330000000000000, float64) - 4503599627370496.0
