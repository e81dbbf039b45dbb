"""`array += value` and the other in-place operators."""

import operator
from typing import Any

import numpy as np

from mulga._lib.assignment import check_broadcast, may_overlap
from mulga._lib.intrinsics import length, select, type_of
from mulga._lib.kinds import is_array, is_scalar
from mulga._lib.loops import copy_as
from mulga._lib.registry import overload
from mulga._lib.shapes import transposed
from mulga._lib.ufuncs import resolve_loop
from mulga.errors import TypingError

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


def _register(function: Any, ufunc: Any) -> None:
    def update(a: Any, value: Any) -> Any:
        if type_of(value)._kind == "array":
            _update_by_array(ufunc, a, value)
        else:
            _apply(ufunc, a, value)
        return a

    @overload(function)
    def choose(a: Any, value: Any, /) -> Any:
        if not (is_array(a) and (is_array(value) or is_scalar(value))):
            return None
        result = resolve_loop(ufunc, (a.dtype, value.dtype if is_array(value) else value))[-1]
        if not np.can_cast(result.name, a.dtype.name, "same_kind"):
            raise TypingError(f"the result is {result}, which an array of {a.dtype} cannot hold")
        return update


def _update_by_array(ufunc: Any, a: Any, source: Any) -> None:
    if source.ndim > a.ndim:
        raise ValueError(f"an operand of shape {source.shape} does not fit the shape {a.shape}")
    check_broadcast(source.shape, a.shape)
    if source.ndim == 0:
        _apply(ufunc, a, source[()])
        return
    if may_overlap(a, source):
        source = copy_as(source, source.dtype, "C")
    _apply(ufunc, a, source)


def _apply(ufunc: Any, a: Any, value: Any) -> None:
    """`value` is a scalar, or an array that broadcasts to `a` and doesn't overlap it."""
    rank = value.ndim if type_of(value)._kind == "array" else 0
    if type_of(a).layout == "F" and rank in (0, a.ndim):
        _apply(ufunc, transposed(a), transposed(value) if rank > 0 else value)
    elif a.ndim > 1:
        for i in range(length(a)):
            _apply(ufunc, a[i], value[select(length(value) == 1, 0, i)] if rank == a.ndim else value)
    elif rank == 0:
        for i in range(length(a)):
            a[i] = ufunc(a[i], value)
    elif length(value) != length(a):
        _apply(ufunc, a, value[0])
    else:
        for i in range(length(a)):
            a[i] = ufunc(a[i], value[i])


for _function, _ufunc in _UFUNCS.items():
    _register(_function, _ufunc)
