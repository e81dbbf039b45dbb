"""The operators that take more than a few instructions.

The compiler calls these by name, with operands that it has converted and checked, and gives the
result its weak mark.
"""

from typing import Any

from mulga._lib.intrinsics import (
    cast,
    divide,
    fits_double,
    leading_zeros,
    libm,
    quotient,
    remainder,
    select,
    type_of,
)
from mulga._lib.scalars import magnitude, negate_if, power_of_two
from mulga.types import float64, uint64

# A float64 has 53 bits. Rounding needs two more, and the quotient's first bit may be 0.
_QUOTIENT_BITS = 56
# The compiler multiplies out constant exponents up to the same limit.
_LARGEST_MULTIPLIED_POWER = 16


def float_mod(a: Any, b: Any) -> Any:
    """`a % b` for two floats of one type: the result has the sign of `b`."""
    _, rest, is_right = _estimate_divmod(a, b)
    if not is_right:
        rest = libm("fmod", a, b)
        rest = select((rest != 0) & ((rest < 0) != (b < 0)), rest + b, rest)
    return libm("copysign", rest, b)


def float_floordiv(a: Any, b: Any) -> Any:
    """`a // b` for two floats of one type, consistent with `float_mod`."""
    whole, _, is_right = _estimate_divmod(a, b)
    # Beyond this, CPython's own rounding errors show in the quotient.
    limit = cast(2.0**50 if type_of(a) == float64 else 2.0**21, type_of(a))
    if is_right & (libm("fabs", whole) < limit):
        return whole
    return _floordiv_by_fmod(a, b)


def _estimate_divmod(a: Any, b: Any) -> Any:
    """The quotient and remainder without the slow `fmod`, and whether they are right.

    They are if the remainder, which is rounded only once, lies between 0 and `b`.
    """
    whole = libm("floor", divide(a, b))
    rest = libm("fma", -whole, b, a)
    size = select(b < 0, -rest, rest)
    return whole, rest, (size >= 0) & (size < libm("fabs", b))


def _floordiv_by_fmod(a: Any, b: Any) -> Any:
    if b == 0:
        return divide(a, b)
    one = cast(1, type_of(a))
    rest = libm("fmod", a, b)
    ratio = divide(a - rest, b)
    if rest != 0 and (rest < 0) != (b < 0):
        ratio -= one
    if ratio == 0:
        return libm("copysign", ratio, divide(a, b))
    # The ratio is an integer but for the division's rounding error.
    whole = libm("floor", ratio)
    return select(ratio - whole > 0.5, whole + one, whole)


def int_power(base: Any, exponent: Any) -> Any:
    """`base ** exponent`, by squaring, for a 64-bit base and a non-negative exponent."""
    result = cast(1, type_of(base))
    while exponent != 0:
        result = select(exponent & 1 != 0, result * base, result)
        base = base * base
        exponent = exponent >> 1
    return result


def float_int_power(base: Any, exponent: Any) -> Any:
    """`base ** exponent` for a float and an int64 that is only known at run time."""
    if not -_LARGEST_MULTIPLIED_POWER <= exponent <= _LARGEST_MULTIPLIED_POWER:
        # The conversion could lose an odd exponent's last bit, and with it the sign.
        size = libm("pow", libm("fabs", cast(base, float64)), cast(exponent, float64))
        return select(exponent & 1 != 0, libm("copysign", size, cast(base, float64)), size)
    power = int_power(cast(base, float64), select(exponent < 0, -exponent, exponent))
    return divide(1.0, power) if exponent < 0 else power


def int_true_divide(a: Any, b: Any) -> Any:
    """The correctly rounded `a / b` of two 64-bit integers. `b` is not 0."""
    if fits_double(a) and fits_double(b):
        return divide(cast(a, float64), cast(b, float64))
    ratio = _divide_magnitudes(magnitude(a), magnitude(b))
    return select((a < 0) != (b < 0), -ratio, ratio)


def _divide_magnitudes(dividend: Any, divisor: Any) -> Any:
    """Binary long division, so that the conversion to float64 is the only rounding."""
    dividend_shift = leading_zeros(dividend)
    divisor_shift = leading_zeros(divisor)
    rest = dividend << cast(dividend_shift, uint64)
    divisor = divisor << cast(divisor_shift, uint64)
    bits = cast(0, uint64)
    carry = False
    count = 0
    while count < _QUOTIENT_BITS:
        fits = carry | (rest >= divisor)
        bits = (bits << 1) | cast(fits, uint64)
        rest = select(fits, rest - divisor, rest)
        carry = rest >> 63 != 0
        rest = rest << 1
        count += 1
    # A remainder breaks what would look like a tie.
    bits = bits | cast(carry | (rest != 0), uint64)
    return cast(bits, float64) * power_of_two(divisor_shift - dividend_shift + 1 - _QUOTIENT_BITS)


def mixed_floordiv(a: Any, b: Any) -> Any:
    """The low 64 bits of `a // b`, as a uint64, for an int64 and a uint64. `b` is not 0."""
    dividend = magnitude(a)
    divisor = magnitude(b)
    negative = (a < 0) != (b < 0)
    rounds_away = negative & (remainder(dividend, divisor) != 0)
    return negate_if(negative, quotient(dividend, divisor) + cast(rounds_away, uint64))


def mixed_mod(a: Any, b: Any) -> Any:
    """The low 64 bits of `a % b`, as a uint64, for an int64 and a uint64. `b` is not 0."""
    divisor = magnitude(b)
    rest = remainder(magnitude(a), divisor)
    rest = select(((a < 0) != (b < 0)) & (rest != 0), divisor - rest, rest)
    return negate_if(b < 0, rest)


def compare_int_float(op: Any, i: Any, x: Any) -> Any:
    """The exact `op(i, x)` for a 64-bit integer and a float64."""
    if fits_double(i):
        return op(cast(i, float64), x)
    # Rounding keeps order, so it can only mislead by making the two equal.
    rounded = cast(i, float64)
    if rounded != x:
        return op(rounded, x)
    if x >= (18446744073709551616.0 if type_of(i) == uint64 else 9223372036854775808.0):
        return op(0, 1)
    return op(i, cast(x, type_of(i)))
