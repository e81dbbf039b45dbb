"""The operators on arrays, each of which is a ufunc."""

import operator
from typing import Any

import numpy as np

from mulga._lib.intrinsics import is_constant, type_of
from mulga._lib.kinds import is_array, is_scalar, is_sequence
from mulga._lib.registry import overload


def _power(a: Any, b: Any) -> Any:
    """NumPy's operator has other ufuncs for three Python numbers, which shows for two kinds."""
    if type_of(a)._kind == "array" and type_of(b)._weak and is_constant(b):
        base, exponent = type_of(a).dtype._kind, type_of(b)._kind
        if base in ("b", "c") and exponent == "i" and b == 2:
            return np.square(a)
        if base == "c" and exponent == "i" and b == -1:
            return np.reciprocal(a)
        if base == "c" and exponent == "f" and b == 0.5:
            return np.sqrt(a)
    return np.power(a, b)


_UNARY = {
    operator.neg: np.negative,
    operator.pos: np.positive,
    operator.invert: np.invert,
    operator.abs: np.absolute,
    abs: np.absolute,
}
_BINARY: dict[Any, Any] = {
    operator.add: np.add,
    operator.sub: np.subtract,
    operator.mul: np.multiply,
    operator.truediv: np.divide,
    operator.floordiv: np.floor_divide,
    operator.mod: np.remainder,
    operator.pow: _power,
    operator.and_: np.bitwise_and,
    operator.or_: np.bitwise_or,
    operator.xor: np.bitwise_xor,
    operator.lshift: np.left_shift,
    operator.rshift: np.right_shift,
    operator.eq: np.equal,
    operator.ne: np.not_equal,
    operator.lt: np.less,
    operator.le: np.less_equal,
    operator.gt: np.greater,
    operator.ge: np.greater_equal,
    divmod: np.divmod,
    pow: _power,
}


def is_operand(t: Any) -> bool:
    """For choosers: whether it can stand beside an array in an operator."""
    return is_scalar(t) or is_array(t) or is_sequence(t)


def as_operand(x: Any) -> Any:
    """A tuple or a range becomes an array. A number stays one, so that it stays weak."""
    return np.asarray(x) if type_of(x)._kind == "tuple" or type_of(x)._kind == "range" else x


def _register_unary(function: Any, ufunc: Any) -> None:
    def apply(a: Any) -> Any:
        return ufunc(a)

    @overload(function)
    def choose(a: Any, /) -> Any:
        return apply if is_array(a) and a.ndim > 0 else None


def _register_binary(function: Any, ufunc: Any) -> None:
    def apply(a: Any, b: Any) -> Any:
        return ufunc(as_operand(a), as_operand(b))

    @overload(function)
    def choose(a: Any, b: Any, /) -> Any:
        return apply if (is_array(a) or is_array(b)) and is_operand(a) and is_operand(b) else None


for _function, _ufunc in _UNARY.items():
    _register_unary(_function, _ufunc)
for _function, _ufunc in _BINARY.items():
    _register_binary(_function, _ufunc)
