"""Integer division of an array by one number, which multiplies by that number's reciprocal.

No processor has a vector instruction for the division. With `m = (2**bits - 1) // d`, the high half
of `n * m` is `n // d` or one less, for every unsigned `n`.
"""

from typing import Any

import numpy as np

from mulga._lib.intrinsics import cast, is_constant, quotient, select, type_of
from mulga._lib.scalars import magnitude
from mulga.types import uint32, uint64

_LOW_HALF = 2**32 - 1


def _unsigned(x: Any, like: Any) -> Any:
    """Narrow arithmetic widens, so each step is cast back, to keep the vectors' lanes narrow."""
    return cast(x, uint64) if type_of(like).bitwidth == 64 else cast(x, uint32)


def with_reciprocal(operands: Any) -> Any:
    """A dividend and a divisor, and then the third operand that the kernels here take."""
    dividend, divisor = operands
    size = max(magnitude(divisor), cast(1, uint64))
    most = cast(_unsigned(-1, divisor), uint64)
    return dividend, divisor, _unsigned(quotient(most, size), divisor)


def _high_product(a: Any, b: Any) -> Any:
    if type_of(a) == uint32:
        return cast((a * b) >> 32, uint32)
    a_low, a_high, b_low, b_high = a & _LOW_HALF, a >> 32, b & _LOW_HALF, b >> 32
    first = a_high * b_low + ((a_low * b_low) >> 32)
    second = a_low * b_high + (first & _LOW_HALF)
    return a_high * b_high + (first >> 32) + (second >> 32)


def _floor_divide(a: Any, b: Any, reciprocal: Any) -> Any:
    if is_constant(b) and b > 0 and (type_of(a).bitwidth < 64 or b & (b - 1) == 0):
        return a // b  # which LLVM does as well, or better
    # `a // b` is `-a // -b`. For a negative `a` it is `~(~a // b)`, and `~a` is not negative.
    flip = _unsigned(select(b < 0, -1, 0), a)
    sign = _unsigned(select(select(b < 0, a > 0, a < 0), -1, 0), a)
    dividend = _unsigned(((_unsigned(a, a) ^ flip) - flip) ^ sign, a)
    divisor = _unsigned(magnitude(b), a)
    guess = _high_product(dividend, reciprocal)
    is_short = _unsigned(dividend - guess * divisor, a) >= divisor
    result = cast((guess + _unsigned(is_short, a)) ^ sign, type_of(a))
    return select(b == 0, cast(0, type_of(a)), result)


def _remainder(a: Any, b: Any, reciprocal: Any) -> Any:
    if is_constant(b) and b > 0 and b & (b - 1) == 0:
        return a % b
    rest = cast(a - _floor_divide(a, b, reciprocal) * b, type_of(a))
    return select(b == 0, cast(0, type_of(a)), rest)


def _divmod(a: Any, b: Any, reciprocal: Any) -> Any:
    return _floor_divide(a, b, reciprocal), _remainder(a, b, reciprocal)


KERNELS = {np.floor_divide: _floor_divide, np.remainder: _remainder, np.divmod: _divmod}
