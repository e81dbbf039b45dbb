"""dot, inner, vdot and tensordot: sums over axes that are matrix products once reshaped."""

from typing import Any

import numpy as np

from mulga._lib.axes import as_integer, as_integers, holds
from mulga._lib.broadcasting import element
from mulga._lib.copies import raveled
from mulga._lib.intrinsics import (
    allocate,
    is_constant,
    length,
    make_view,
    refuse,
    select,
    type_of,
)
from mulga._lib.kinds import is_definite
from mulga._lib.matmul import check_depth, conjugate_dots, matmul, multiply_into
from mulga._lib.matrix_stacks import (
    common_dtype,
    delivered,
    matrices_transposed,
    moved_first,
    moved_last,
)
from mulga._lib.nested import as_array
from mulga._lib.numpy_loops import is_native
from mulga._lib.registry import implements, overload_method
from mulga._lib.shapes import is_c_contiguous, product, same_shape
from mulga._lib.views import with_unit_axes
from mulga.types import Array


def _as_matrices(a: Any, stack_rank: Any, row_rank: Any) -> Any:
    """Merges the `row_rank` axes after the stack's into one, and the rest into another."""
    split = stack_rank + row_rank
    if row_rank == 0:
        return _as_matrices(with_unit_axes(a, (stack_rank,)), stack_rank, 1)
    if split == a.ndim:
        return _as_matrices(with_unit_axes(a, (split,)), stack_rank, row_rank)
    if a.ndim == stack_rank + 2:
        return a
    core = (product(a.shape[stack_rank:split]), product(a.shape[split:]))
    if type_of(a).layout == "C":
        return make_view(a, 0, a.shape[:stack_rank] + core, a.strides, "C")
    return a.reshape(a.shape[:stack_rank] + core)


def contract(a: Any, b: Any, stack_rank: Any, summed_rank: Any, dtype: Any) -> Any:
    """Sums the products over the last axes of `a` and those of `b` that follow the stack's.

    Both ranks are constants, and the operands' lengths agree along those axes. The result has the
    stack's axes, then the others of `a`, then the others of `b`.
    """
    kept = a.ndim - summed_rank
    result = allocate(a.shape[:kept] + b.shape[stack_rank + summed_rank :], dtype, "C", False)
    multiply_into(
        _as_matrices(result, stack_rank, kept - stack_rank),
        _as_matrices(a, stack_rank, kept - stack_rank),
        _as_matrices(b, stack_rank, summed_rank),
    )
    return result


def _scaled(a: Any, b: Any) -> Any:
    """The product with a scalar, which these functions treat as an array, and so as strong."""
    return np.multiply(a, b, dtype=common_dtype(a, b))


def _check_dot_output(out: Any, dtype: Any) -> None:
    if type_of(out)._kind != "array":
        refuse("out must be an array")
    if not is_native(out, dtype) or not is_c_contiguous(out):
        raise ValueError("the output of dot() must be C-contiguous, and have the result's dtype")


@implements(np.dot, each=is_definite)
def dot(a: Any, b: Any, out: Any = None) -> Any:
    x = as_array(a)
    y = as_array(b)
    dtype = common_dtype(x, y)
    if out is not None:
        _check_dot_output(out, dtype)
    if x.ndim == 0 or y.ndim == 0:
        return delivered(_scaled(x, y), out)
    if x.ndim <= 2 and y.ndim <= 2:
        return element(matmul(x, y, out))
    axis = 0 if y.ndim == 1 else y.ndim - 2
    check_depth(x, x.shape[-1], y, y.shape[axis])
    return delivered(contract(x, y if axis == 0 else moved_first(y, (axis,)), 0, 1, dtype), out)


@overload_method(Array, "dot")
def choose_dot(a: Any, b: Any, out: Any = None) -> Any:
    return dot if is_definite(b) and is_definite(out) else None


@implements(np.inner, each=is_definite)
def inner(a: Any, b: Any, /) -> Any:
    x = as_array(a)
    y = as_array(b)
    return dot(x, y if x.ndim == 0 or y.ndim < 2 else matrices_transposed(y))


@implements(np.vdot, each=is_definite)
def vdot(a: Any, b: Any, /) -> Any:
    x = raveled(as_array(a))
    y = raveled(as_array(b))
    return conjugate_dots(x, y, common_dtype(x, y))


def _listed_axes(axes: Any, ndim: Any) -> Any:
    if length(axes) == 0:
        return ()
    if ndim == 0 or (axes[0] < -ndim) | (axes[0] >= ndim):
        raise IndexError(f"axis {axes[0]} is out of range for an array of {ndim} dimensions")
    first = select(axes[0] < 0, axes[0] + ndim, axes[0])
    rest = _listed_axes(axes[1:], ndim)
    if holds(rest, first):
        raise ValueError("tensordot() cannot sum over an axis twice")
    return (first,) + rest


def _contract_adjacent(a: Any, b: Any, count: Any) -> Any:
    if not same_shape(a.shape[a.ndim - count :], b.shape[:count]):
        raise ValueError("the axes that tensordot() sums over differ in length")
    return contract(a, b, 0, count, common_dtype(a, b))


@implements(np.tensordot, each=is_definite)
def tensordot(a: Any, b: Any, axes: Any = 2) -> Any:
    x = as_array(a)
    y = as_array(b)
    if type_of(axes)._kind != "tuple":
        if not is_constant(axes):
            refuse("a number of axes must be a constant, as the result's rank depends on it")
        count = as_integer(axes, "axes")
        if count > x.ndim or count > y.ndim:
            raise IndexError("tensordot() cannot sum over more axes than an operand has")
        return _contract_adjacent(x, y, count if count > 0 else 0)
    if length(axes) != 2:
        raise ValueError("axes must be a number, or a pair that has the axes of each operand")
    first = as_integers(axes[0], "axes")
    second = as_integers(axes[1], "axes")
    if length(first) != length(second) or length(first) > x.ndim or length(second) > y.ndim:
        raise ValueError("the axes that tensordot() sums over do not pair up")
    left = moved_last(x, _listed_axes(first, x.ndim))
    return _contract_adjacent(left, moved_first(y, _listed_axes(second, y.ndim)), length(first))


@implements(np.linalg.tensordot, each=is_definite)
def linalg_tensordot(x1: Any, x2: Any, /, *, axes: Any = 2) -> Any:
    return tensordot(x1, x2, axes)
