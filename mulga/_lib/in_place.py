"""`array += value` and the other in-place operators."""

import operator
from typing import Any

import numpy as np

from mulga._lib.array_operators import as_operand, is_operand
from mulga._lib.broadcasting import check_out, element_types, map_arrays
from mulga._lib.kinds import is_array, is_scalar
from mulga._lib.registry import overload
from mulga._lib.ufuncs import converted, element_function, resolve_loop

_UFUNCS = {
    operator.iadd: np.add,
    operator.isub: np.subtract,
    operator.imul: np.multiply,
    operator.itruediv: np.divide,
    operator.ifloordiv: np.floor_divide,
    operator.imod: np.remainder,
    operator.ipow: np.power,
    operator.iand: np.bitwise_and,
    operator.ior: np.bitwise_or,
    operator.ixor: np.bitwise_xor,
    operator.ilshift: np.left_shift,
    operator.irshift: np.right_shift,
}


def _update(ufunc: Any, a: Any, value: Any) -> Any:
    loop = resolve_loop(ufunc, element_types(a, value))
    check_out(a, loop[-1])
    function = element_function(ufunc, (a, value), loop)

    def update(a: Any, value: Any) -> Any:
        return map_arrays(function, None, a, a, *converted((value,), loop[1:]))

    return update


def _register(function: Any, ufunc: Any) -> None:
    def update_by_sequence(a: Any, value: Any) -> Any:
        return function(a, as_operand(value))

    @overload(function)
    def choose(a: Any, value: Any, /) -> Any:
        if not (is_array(a) and is_operand(value)):
            return None
        return (
            _update(ufunc, a, value) if is_array(value) or is_scalar(value) else update_by_sequence
        )


for _function, _ufunc in _UFUNCS.items():
    _register(_function, _ufunc)
