"""Solving linear systems, inverses and determinants."""

from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from mulga._lib.axes import as_axes, as_integer
from mulga._lib.intrinsics import (
    allocate,
    evaluate,
    is_constant,
    length,
    make_view,
    named,
    read_only,
    refuse,
    select,
)
from mulga._lib.kinds import is_definite
from mulga._lib.lapack import as_square_matrices, dtypes_for, lapack_key
from mulga._lib.matmul import check_depth
from mulga._lib.matrix_stacks import as_result, moved_last, real_dtype, stack_shape
from mulga._lib.named_results import SlogdetResult
from mulga._lib.nested import as_array
from mulga._lib.numpy_loops import native, run_loop
from mulga._lib.registry import implements
from mulga._lib.shapes import product
from mulga._lib.views import with_unit_axes
from mulga.types import float64, int32

_EPSILON = float(np.finfo(np.float64).eps)


@implements(np.linalg.solve, each=is_definite)
def solve(a: Any, b: Any) -> Any:
    matrices = as_square_matrices(a)
    sides = as_array(b)
    if sides.ndim == 0:
        raise ValueError("the right side of solve() needs at least one dimension")
    work, dtype = dtypes_for(matrices, sides)
    columns = with_unit_axes(sides, (1,)) if sides.ndim == 1 else sides
    check_depth(matrices, matrices.shape[-1], sides, columns.shape[-2])
    shape = stack_shape(matrices, 2, columns, 2)
    x = allocate(shape + columns.shape[-2:], work, "C", False)
    operands = (native(matrices, work), native(columns, work), x)
    if run_loop(lapack_key("solve", work), shape, operands, (2, 2, 2), columns.shape[-2:]):
        raise LinAlgError("Singular matrix")
    if sides.ndim == 1:
        return as_result(make_view(x, 0, x.shape[:-1], x.strides[:-1], "C"), dtype)
    return as_result(x, dtype)


def try_inverting(a: Any) -> Any:
    """The inverses in double precision, NaN where there is none, and whether any is missing."""
    work, _ = dtypes_for(a)
    inverse = allocate(a.shape, work, "C", False)
    operands = (native(a, work), inverse)
    return inverse, run_loop(lapack_key("inv", work), a.shape[:-2], operands, (2, 2), a.shape[-1:])


@implements(np.linalg.inv, each=is_definite)
def inv(a: Any) -> Any:
    matrices = as_square_matrices(a)
    inverse, is_singular = try_inverting(matrices)
    if is_singular:
        raise LinAlgError("Singular matrix")
    return as_result(inverse, dtypes_for(matrices)[1])


@implements(np.linalg.det, each=is_definite)
def det(a: Any) -> Any:
    matrices = as_square_matrices(a)
    work, dtype = dtypes_for(matrices)
    result = allocate(matrices.shape[:-2], work, "C", False)
    operands = (native(matrices, work), result)
    run_loop(lapack_key("det", work), result.shape, operands, (2, 0), matrices.shape[-1:])
    return as_result(result, dtype)


@implements(np.linalg.slogdet, each=is_definite)
def slogdet(a: Any) -> Any:
    matrices = as_square_matrices(a)
    work, dtype = dtypes_for(matrices)
    sign = allocate(matrices.shape[:-2], work, "C", False)
    logarithm = allocate(sign.shape, float64, "C", False)
    operands = (native(matrices, work), sign, logarithm)
    run_loop(lapack_key("slogdet", work), sign.shape, operands, (2, 0, 0), matrices.shape[-1:])
    parts = as_result(sign, dtype), as_result(logarithm, evaluate(real_dtype, dtype))
    return named(SlogdetResult, parts)


def _least_squares(a: Any, b: Any, cutoff: Any, work: Any) -> Any:
    rows, columns = a.shape
    # LAPACK needs a right side, even to find only the rank and the singular values.
    sides = native(b if b.shape[1] > 0 else allocate((rows, 1), b.dtype, "C", True), work)
    x = allocate((columns, sides.shape[1]), work, "C", False)
    residuals = allocate(sides.shape[1:], float64, "C", False)
    rank = allocate((), int32, "C", False)
    values = allocate((min(rows, columns),), float64, "C", False)
    limit = read_only(np.full((), cutoff, float64))
    operands = (native(a, work), sides, limit, x, residuals, rank, values)
    sizes = (rows, columns, sides.shape[1], length(values))
    if run_loop(lapack_key("lstsq", work), (), operands, (2, 2, 0, 2, 1, 0, 1), sizes):
        raise LinAlgError("SVD did not converge in Linear Least Squares")
    if rows == 0:
        x[...] = 0
    count = select((rank[()] == columns) & (rows > columns), b.shape[1], 0)
    return x, residuals[:count], rank[()], values


@implements(np.linalg.lstsq, each=is_definite)
def lstsq(a: Any, b: Any, rcond: Any = None) -> Any:
    matrix = as_array(a)
    sides = as_array(b)
    if matrix.ndim != 2 or sides.ndim < 1 or sides.ndim > 2:
        raise LinAlgError("lstsq() takes a matrix, and a vector or a matrix")
    if length(matrix) != length(sides):
        raise LinAlgError("Incompatible dimensions")
    work, dtype = dtypes_for(matrix, sides)
    real = evaluate(real_dtype, dtype)
    cutoff = _EPSILON * max(matrix.shape[0], matrix.shape[1]) if rcond is None else rcond
    columns = with_unit_axes(sides, (1,)) if sides.ndim == 1 else sides
    x, residuals, rank, values = _least_squares(matrix, columns, cutoff, work)
    solution = make_view(x, 0, x.shape[:1] + sides.shape[1:], sides.strides, "C")
    return as_result(solution, dtype), as_result(residuals, real), rank, as_result(values, real)


@implements(np.linalg.tensorinv, each=is_definite)
def tensorinv(a: Any, ind: Any = 2) -> Any:
    tensor = as_array(a)
    if not is_constant(ind):
        refuse("ind must be a constant")
    split = as_integer(ind, "ind")
    if split <= 0:
        raise ValueError("ind must be positive")
    inverse = inv(tensor.reshape(product(tensor.shape[split:]), -1))
    return inverse.reshape(tensor.shape[split:] + tensor.shape[:split])


@implements(np.linalg.tensorsolve, each=is_definite)
def tensorsolve(a: Any, b: Any, axes: Any = None) -> Any:
    given = as_array(a)
    tensor = given if axes is None else moved_last(given, as_axes(axes, given.ndim))
    sides = as_array(b)
    shape = tensor.shape[sides.ndim - tensor.ndim :]
    order = product(shape)
    if product(tensor.shape) != order * order:
        raise LinAlgError("tensorsolve() needs as many equations as unknowns")
    return solve(tensor.reshape(order, order), sides.ravel()).reshape(shape)
