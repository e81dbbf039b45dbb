"""The kernels of NumPy's ufuncs on times. A time comes as its int64 count, in the loop's unit.

A float result that stands for a time is cast afterwards, which makes NaT of NaN and overflow.
"""

import operator
from typing import Any

from mulga._lib.intrinsics import cast, divide, libm, quotient, select, type_of
from mulga._lib.scalars import NAN
from mulga.types import float64

NAT = -(2**63)


def _either_is_nat(x: Any, y: Any) -> Any:
    return (x == NAT) | (y == NAT)


def _checked(result: Any, overflows: Any, is_nat: Any) -> Any:
    if (overflows | (result == NAT)) & ~is_nat:
        raise OverflowError("overflow in datetime64 or timedelta64 arithmetic")
    return select(is_nat, NAT, result)


def add(x: Any, y: Any) -> Any:
    total = x + y
    # One test lets the usual counts through: those within 2**61 of zero.
    if ((x + 2**61) | (y + 2**61)) >> 62 == 0:
        return total
    return _checked(total, ((x ^ total) & (y ^ total)) < 0, _either_is_nat(x, y))


def _subtract(x: Any, y: Any) -> Any:
    # NaT is its own negative.
    return add(x, -y)


def _as_float(count: Any) -> Any:
    return cast(count, float64)


def _times_integer(count: Any, factor: Any) -> Any:
    product = count * factor
    estimate = _as_float(count) * _as_float(factor)
    if (libm("fabs", estimate) < 2.0**62) & (count != NAT):
        return product
    # A product that has wrapped is at least 2**64 from the true one.
    overflows = libm("fabs", estimate - _as_float(product)) > 2.0**63
    return _checked(product, overflows, count == NAT)


# Under `fastmath` a NaN could not stand for NaT.
_OUT_OF_RANGE = 2.0**64


def _multiply(count: Any, factor: Any) -> Any:
    if type_of(factor) == float64:
        return select(count == NAT, _OUT_OF_RANGE, _as_float(count) * factor)
    return _times_integer(count, factor)


def _multiply_reflected(factor: Any, count: Any) -> Any:
    return _multiply(count, factor)


def _divide(count: Any, divisor: Any) -> Any:
    if type_of(divisor) == float64:
        return select(count == NAT, _OUT_OF_RANGE, divide(_as_float(count), divisor))
    is_nat = (count == NAT) | (divisor == 0)
    whole = quotient(select(is_nat, 0, count), select(divisor == 0, 1, divisor))
    return select(is_nat, NAT, whole)


def _ratio(x: Any, y: Any) -> Any:
    return select(_either_is_nat(x, y), NAN, divide(_as_float(x), _as_float(y)))


def _divmod(x: Any, y: Any) -> Any:
    is_nat = _either_is_nat(x, y) | (y == 0)
    divisor = select(y == 0, 1, y)
    whole = x // divisor
    return select(is_nat, 0, whole), select(is_nat, NAT, x - whole * divisor)


def _floor_ratio(x: Any, y: Any) -> Any:
    return _divmod(x, y)[0]


def _remainder(x: Any, y: Any) -> Any:
    return _divmod(x, y)[1]


def _comparison(compare: Any) -> Any:
    def kernel(x: Any, y: Any) -> Any:
        return compare(x, y) & ~_either_is_nat(x, y)

    return kernel


def _not_equal(x: Any, y: Any) -> Any:
    return (x != y) | (x == NAT)


# NaT is the least count, and stays so when the others are negated.
def _least(x: Any, y: Any) -> Any:
    return select(x < y, x, y)


def _greatest_or_nat(x: Any, y: Any) -> Any:
    return -_least(-x, -y)


def _greatest(x: Any, y: Any) -> Any:
    return select(x > y, x, y)


def _least_unless_nat(x: Any, y: Any) -> Any:
    return -_greatest(-x, -y)


def _is_nat(x: Any) -> Any:
    return x == NAT


def _is_finite(x: Any) -> Any:
    return x != NAT


def _is_inf(x: Any) -> Any:
    return False


def _sign(x: Any) -> Any:
    return select(x > 0, 1, select(x < 0, -1, 0))


def _sign_or_nan(x: Any) -> Any:
    return select(x == NAT, NAN, _as_float(_sign(x)))


#: By the ufunc's name, or by that and the kinds of the loop's types. Those are tried first.
KERNELS: dict[str, Any] = {
    "add": add,
    "subtract": _subtract,
    "multiply": _multiply,
    "multiply imm": _multiply_reflected,
    "multiply fmm": _multiply_reflected,
    "divide": _divide,
    "divide mmf": _ratio,
    "floor_divide": _divide,
    "floor_divide mmi": _floor_ratio,
    "remainder": _remainder,
    "divmod": _divmod,
    "equal": _comparison(operator.eq),
    "not_equal": _not_equal,
    "less": _comparison(operator.lt),
    "less_equal": _comparison(operator.le),
    "greater": _comparison(operator.gt),
    "greater_equal": _comparison(operator.ge),
    "minimum": _least,
    "maximum": _greatest_or_nat,
    "fmin": _least_unless_nat,
    "fmax": _greatest,
    "negative": operator.neg,
    "positive": operator.pos,
    "absolute": abs,
    "sign": _sign,
    "sign mf": _sign_or_nan,
    "isnat": _is_nat,
    "isnan": _is_nat,
    "isfinite": _is_finite,
    "isinf": _is_inf,
}
