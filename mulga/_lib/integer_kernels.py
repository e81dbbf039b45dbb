"""The ufunc kernels for integers and bools. Division by zero gives 0."""

import operator
from typing import Any

from mulga._lib.arithmetic import int_power
from mulga._lib.intrinsics import cast, count_ones, quotient, remainder, select, type_of
from mulga._lib.math_integers import common_divisor
from mulga._lib.real_kernels import REAL_KERNELS, identity
from mulga._lib.scalars import magnitude, negate_if, widen
from mulga.types import int64, uint64


def _floor_divide(a: Any, b: Any) -> Any:
    return cast(0 if b == 0 else a // b, type_of(a))


def _remainder(a: Any, b: Any) -> Any:
    return cast(0 if b == 0 else a % b, type_of(a))


def _divmod(a: Any, b: Any) -> Any:
    return _floor_divide(a, b), _remainder(a, b)


def _fmod(a: Any, b: Any) -> Any:
    if b == 0:
        return cast(0, uint64)
    return negate_if(a < 0, remainder(magnitude(a), magnitude(b)))


def _reciprocal(x: Any) -> Any:
    return select(magnitude(x) == 1, x, cast(0, type_of(x)))


def _power(a: Any, b: Any) -> Any:
    if b < 0:
        raise ValueError("Integers to negative integer powers are not allowed.")
    return int_power(widen(a), widen(b))


def _shift_count(count: Any) -> Any:
    """NumPy shifts every bit out for a negative count, as for a large one."""
    return select((count < 0) | (count > 64), 64, cast(count, int64))


def _left_shift(a: Any, b: Any) -> Any:
    return a << _shift_count(b)


def _right_shift(a: Any, b: Any) -> Any:
    return a >> _shift_count(b)


def _gcd(a: Any, b: Any) -> Any:
    return common_divisor(magnitude(a), magnitude(b))


def _lcm(a: Any, b: Any) -> Any:
    divisor = _gcd(a, b)
    if divisor == 0:
        return divisor
    return quotient(magnitude(a), divisor) * magnitude(b)


def _bitwise_count(x: Any) -> Any:
    return count_ones(magnitude(x))


def _never(x: Any) -> Any:
    return False


def _always(x: Any) -> Any:
    return True


KERNELS: dict[str, Any] = {
    **REAL_KERNELS,
    **dict.fromkeys(("floor", "ceil", "trunc"), identity),
    "absolute": abs,
    "minimum": min,
    "maximum": max,
    "fmin": min,
    "fmax": max,
    "floor_divide": _floor_divide,
    "remainder": _remainder,
    "divmod": _divmod,
    "fmod": _fmod,
    "reciprocal": _reciprocal,
    "power": _power,
    "gcd": _gcd,
    "lcm": _lcm,
    "bitwise_and": operator.and_,
    "bitwise_or": operator.or_,
    "bitwise_xor": operator.xor,
    "invert": operator.invert,
    "left_shift": _left_shift,
    "right_shift": _right_shift,
    "bitwise_count": _bitwise_count,
    "isnan": _never,
    "isinf": _never,
    "isfinite": _always,
}
