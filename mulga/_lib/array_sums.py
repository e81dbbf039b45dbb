"""Sums, products, counts and truth tests along axes."""

from typing import Any

import numpy as np

from mulga._lib.intrinsics import cast, evaluate, length, refuse, sweep, truth, type_of
from mulga._lib.kinds import is_definite, is_scalar
from mulga._lib.nested import as_array
from mulga._lib.reduce_axes import deliver, read_axes, read_where, reduce_axes
from mulga._lib.reduction_support import (
    chosen_dtype,
    computed,
    converted,
    reduction,
    sum_dtype,
    unless_nan,
)
from mulga._lib.registry import implements
from mulga._lib.ufuncs import convert
from mulga.types import boolean, float32, float64, int64


def read_initial(initial: Any, dtype: Any) -> Any:
    if not evaluate(is_scalar, type_of(initial)):
        refuse("initial must be a number")
    if type_of(initial)._kind == "c" and dtype._kind != "c":
        refuse("initial must be real, as the result is")
    if type_of(initial)._kind == "f" and dtype._kind in ("i", "u"):
        return convert(int(initial), dtype)
    return convert(initial, dtype)


def _register_arithmetic(register: Any, step: Any, kernel: Any) -> None:
    identity = step.identity

    def implementation(
        a: Any,
        axis: Any = None,
        dtype: Any = None,
        out: Any = None,
        keepdims: Any = False,
        initial: Any = identity,
        where: Any = True,
    ) -> Any:
        array = as_array(a)
        axes = read_axes(array, axis)
        result = chosen_dtype(array, dtype, sum_dtype, out)
        start = cast(read_initial(initial, result), evaluate(computed, result))
        mask = read_where(array, where)
        totals = reduce_axes(step, kernel, start, array, axes, cast(identity, result), mask)
        return deliver(totals, result, axes, keepdims, out)

    register(implementation)


_register_arithmetic(reduction(np.sum), np.add, converted)
_register_arithmetic(reduction(np.prod), np.multiply, converted)
_register_arithmetic(implements(np.nansum, each=is_definite), np.add, unless_nan)
_register_arithmetic(implements(np.nanprod, each=is_definite), np.multiply, unless_nan)


def loose_sum(terms: Any, axis: Any) -> Any:
    """`np.sum` in the array's own dtype. One real sum is only as accurate as BLAS would make it."""
    products = np.asarray(terms)
    dtype = type_of(products).dtype
    axes = read_axes(products, axis)
    if length(axes) < products.ndim or (dtype != float32 and dtype != float64):
        return np.sum(products, axis=axis, dtype=dtype)
    return sweep(None, products.shape, (("add_loosely", cast(0, dtype)),), products)[0]


def _is_true(x: Any, operand: Any) -> Any:
    return truth(x)


def _register_test(target: Any, step: Any, start: bool) -> None:
    @reduction(target)
    def test(
        a: Any, axis: Any = None, out: Any = None, keepdims: Any = False, *, where: Any = True
    ) -> Any:
        array = as_array(a)
        axes = read_axes(array, axis)
        mask = read_where(array, where)
        totals = reduce_axes(step, _is_true, cast(start, boolean), array, axes, 0, mask)
        return deliver(totals, boolean, axes, keepdims, out)


_register_test(np.any, np.logical_or, False)
_register_test(np.all, np.logical_and, True)


@implements(np.count_nonzero, each=is_definite)
def count_nonzero(a: Any, axis: Any = None, *, keepdims: Any = False) -> Any:
    array = as_array(a)
    axes = read_axes(array, axis)
    totals = reduce_axes(np.add, _is_true, cast(0, int64), array, axes)
    return deliver(totals, int64, axes, keepdims, None)
