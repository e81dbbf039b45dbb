"""`@` and the gufuncs for products of matrices and vectors.

A product with a matrix goes to the runtime, which computes a small one itself and hands any other
to the loop of `np.matmul`. That picks the BLAS routine, and reads transposed operands in place.
"""

import operator
from typing import Any

import numpy as np

from mulga import types
from mulga._lib.array_operators import is_operand
from mulga._lib.array_sums import loose_sum
from mulga._lib.assignment import may_overlap
from mulga._lib.axes import as_axis
from mulga._lib.intrinsics import (
    allocate,
    call_runtime,
    evaluate,
    is_constant,
    length,
    make_view,
    type_of,
)
from mulga._lib.kinds import is_array, is_definite
from mulga._lib.loops import copy_into
from mulga._lib.matrix_stacks import (
    as_result,
    check_output,
    common_dtype,
    conjugated,
    delivered,
    moved_last,
    stack_shape,
)
from mulga._lib.nested import as_array
from mulga._lib.numpy_loops import check_outcome, is_native, loop_key, native, run_loop
from mulga._lib.options import constant_flag, dtype_or, numpy_dtype
from mulga._lib.registry import implements, overload
from mulga._lib.views import with_unit_axes
from mulga.errors import TypingError


def _product_key(name: str, dtype: Any) -> int:
    code = numpy_dtype(dtype).char
    return loop_key(getattr(np, name), f"{code}{code}->{code}", True)


def _checked_dtype(own: Any, chosen: Any) -> Any:
    if not isinstance(chosen, types._Scalar):
        raise TypingError("the dtype of a product must be a number in the machine's byte order")
    if not np.can_cast(own.name, chosen.name, "same_kind"):
        raise TypingError(f"a product of {own} values cannot be computed in {chosen}")
    return chosen


def _product_dtype(a: Any, b: Any, dtype: Any) -> Any:
    own = common_dtype(a, b)
    return own if dtype is None else evaluate(_checked_dtype, own, dtype_or(dtype, own))


def check_depth(a: Any, a_length: Any, b: Any, b_length: Any) -> None:
    """Raises unless the axes that a product of two arrays sums over are equally long."""
    if a_length != b_length:
        raise ValueError(f"shapes {a.shape} and {b.shape} are not aligned for this product")


def sum_of_products(a: Any, b: Any, dtype: Any) -> Any:
    """The sums of `a * b` over the last axis, whose length they share. This fuses."""
    # Giving both the very same length tells the optimiser that neither is broadcast along it.
    other = make_view(b, 0, b.shape[:-1] + a.shape[-1:], b.strides, type_of(b).layout)
    axis = None if a.ndim == 1 and b.ndim == 1 else -1
    if dtype == types.boolean:
        return np.any(a & other, axis=axis)
    if dtype == types.float16:
        return np.sum(np.multiply(a, other, dtype=np.float32), axis=axis).astype(dtype)
    return loose_sum(np.multiply(a, other, dtype=dtype), axis)


def multiply_into(result: Any, a: Any, b: Any) -> None:
    """Multiplies stacks of matrices whose shapes fit. The native result overlaps neither."""
    dtype = type_of(result).dtype
    key = evaluate(_product_key, "matmul", dtype)
    operands = (native(a, dtype), native(b, dtype), result)
    sizes = (a.shape[-2], a.shape[-1], b.shape[-1])
    if result.ndim > 2:
        run_loop(key, result.shape[:-2], operands, (2, 2, 2), sizes)
    else:
        strides = operands[0].strides + operands[1].strides + result.strides
        arguments = operands + sizes + strides
        check_outcome(call_runtime("mulga_matmul", types.int64, key, *arguments))


def _multiply_cores(result: Any, a: Any, a_rank: Any, b: Any, b_rank: Any) -> None:
    if a_rank == 1:
        rows = with_unit_axes(result, (result.ndim - b_rank + 1,))
        _multiply_cores(rows, with_unit_axes(a, (a.ndim - 1,)), 2, b, b_rank)
    elif b_rank == 1:
        multiply_into(with_unit_axes(result, (result.ndim,)), a, with_unit_axes(b, (b.ndim,)))
    else:
        multiply_into(result, a, b)


def multiply_stacks(a: Any, a_rank: Any, b: Any, b_rank: Any, dtype: Any, out: Any) -> Any:
    """The products of two stacks, each of vectors (rank 1) or of matrices (rank 2)."""
    if a.ndim < a_rank or b.ndim < b_rank:
        raise ValueError("an operand of this product does not have enough dimensions")
    check_depth(a, a.shape[-1], b, b.shape[-b_rank])
    if a_rank == 1 and b_rank == 1 and dtype._kind != "c":
        return delivered(sum_of_products(a, b, dtype), out)
    core = a.shape[-a_rank:-1] + b.shape[b.ndim - b_rank + 1 :]
    shape = stack_shape(a, a_rank, b, b_rank) + core
    if out is not None:
        check_output(out, shape, dtype)
        if is_native(out, dtype) and not (may_overlap(out, a) | may_overlap(out, b)):
            _multiply_cores(out, a, a_rank, b, b_rank)
            return out
    result = allocate(shape, dtype, "C", False)
    _multiply_cores(result, a, a_rank, b, b_rank)
    return delivered(as_result(result, dtype), out)


def _core_rank(a: Any) -> Any:
    return 2 if a.ndim > 1 else 1


def _only_output(out: Any) -> Any:
    """A ufunc also takes its output in a tuple."""
    return out[0] if type_of(out)._kind == "tuple" and length(out) == 1 else out


@implements(np.matmul, each=is_definite)
def matmul(x1: Any, x2: Any, /, out: Any = None, *, dtype: Any = None) -> Any:
    a = as_array(x1)
    b = as_array(x2)
    element = _product_dtype(a, b, dtype)
    return multiply_stacks(a, _core_rank(a), b, _core_rank(b), element, _only_output(out))


@implements(np.linalg.matmul, each=is_definite)
def product_of(x1: Any, x2: Any, /) -> Any:
    return matmul(x1, x2)


@overload(operator.matmul)
def choose_matmul(a: Any, b: Any, /) -> Any:
    return product_of if (is_array(a) or is_array(b)) and is_operand(a) and is_operand(b) else None


@overload(operator.imatmul)
def choose_imatmul(a: Any, b: Any, /) -> Any:
    return _multiply_in_place if is_array(a) and is_operand(b) else choose_matmul(a, b)


def _multiply_in_place(a: Any, value: Any) -> Any:
    b = as_array(value)
    if b.ndim < 2:
        raise ValueError("the right side of `@=` needs at least two dimensions")
    result = matmul(a, b)
    check_output(a, result.shape, type_of(result).dtype)
    copy_into(a, result)
    return a


def conjugate_dots(a: Any, b: Any, dtype: Any) -> Any:
    """The dot products of two stacks of vectors, of which the first is conjugated."""
    check_depth(a, a.shape[-1], b, b.shape[-1])
    if dtype._kind != "c":
        return sum_of_products(a, b, dtype)
    result = allocate(stack_shape(a, 1, b, 1), dtype, "C", False)
    operands = (native(a, dtype), native(b, dtype), result)
    key = evaluate(_product_key, "vecdot", dtype)
    run_loop(key, result.shape, operands, (1, 1, 0), a.shape[-1:])
    return as_result(result, dtype)


def _vectors_along(a: Any, axis: Any) -> Any:
    if a.ndim == 0:
        raise ValueError("an operand of vecdot() does not have enough dimensions")
    index = as_axis(axis, a.ndim)
    return a if is_constant(index) and index == a.ndim - 1 else moved_last(a, (index,))


@implements(np.vecdot, each=is_definite)
def vecdot(
    x1: Any,
    x2: Any,
    /,
    out: Any = None,
    *,
    axis: Any = -1,
    keepdims: Any = False,
    dtype: Any = None,
) -> Any:
    a = _vectors_along(as_array(x1), axis)
    b = _vectors_along(as_array(x2), axis)
    dots = conjugate_dots(a, b, _product_dtype(a, b, dtype))
    if constant_flag(keepdims, "keepdims"):
        return delivered(np.expand_dims(dots, axis), _only_output(out))
    return delivered(dots, _only_output(out))


@implements(np.linalg.vecdot, each=is_definite)
def linalg_vecdot(x1: Any, x2: Any, /, *, axis: Any = -1) -> Any:
    return vecdot(x1, x2, axis=axis)


def matvec(x1: Any, x2: Any, /, out: Any = None, *, dtype: Any = None) -> Any:
    a = as_array(x1)
    b = as_array(x2)
    return multiply_stacks(a, 2, b, 1, _product_dtype(a, b, dtype), _only_output(out))


def vecmat(x1: Any, x2: Any, /, out: Any = None, *, dtype: Any = None) -> Any:
    a = as_array(x1)
    b = as_array(x2)
    if a.ndim == 0:
        raise ValueError("an operand of vecmat() does not have enough dimensions")
    return multiply_stacks(conjugated(a), 1, b, 2, _product_dtype(a, b, dtype), _only_output(out))


# These two came with NumPy 2.2.
for _implementation in (matvec, vecmat):
    if hasattr(np, _implementation.__name__):
        implements(getattr(np, _implementation.__name__), each=is_definite)(_implementation)
