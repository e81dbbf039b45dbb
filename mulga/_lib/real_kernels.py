"""The ufunc kernels that are the same for integers and floats."""

import operator
from typing import Any

from mulga._lib.intrinsics import cast, select, truth, type_of


def identity(x: Any) -> Any:
    return x


def _square(x: Any) -> Any:
    return x * x


def _sign(x: Any) -> Any:
    sign = cast(cast(x > 0, "int8") - cast(x < 0, "int8"), type_of(x))
    return select(x != x, x, sign)


def _logical_and(a: Any, b: Any) -> Any:
    return truth(a) & truth(b)


def _logical_or(a: Any, b: Any) -> Any:
    return truth(a) | truth(b)


def _logical_xor(a: Any, b: Any) -> Any:
    return truth(a) != truth(b)


def _logical_not(x: Any) -> Any:
    return not x


#: These suit complex numbers too.
GENERAL_KERNELS: dict[str, Any] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "negative": operator.neg,
    "positive": identity,
    "square": _square,
    "equal": operator.eq,
    "not_equal": operator.ne,
    "logical_and": _logical_and,
    "logical_or": _logical_or,
    "logical_xor": _logical_xor,
    "logical_not": _logical_not,
}

REAL_KERNELS: dict[str, Any] = {
    **GENERAL_KERNELS,
    "conjugate": identity,
    "sign": _sign,
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
}
