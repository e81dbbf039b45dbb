"""The singular value decomposition, and the pseudo-inverse and rank that come from it."""

from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from mulga._lib.factorizations import eigh, eigvalsh
from mulga._lib.intrinsics import allocate, cast, evaluate, length, named, select, type_of
from mulga._lib.kinds import is_definite
from mulga._lib.lapack import as_matrices, dtypes_for, lapack_key
from mulga._lib.matmul import matmul
from mulga._lib.matrix_stacks import as_result, conjugated, matrices_transposed, real_dtype
from mulga._lib.named_results import SVDResult
from mulga._lib.nested import as_array
from mulga._lib.numpy_loops import native, run_loop
from mulga._lib.options import constant_flag
from mulga._lib.registry import implements
from mulga._lib.views import with_unit_axes
from mulga.types import float64, int64

_PINV_CUTOFF = 1e-15
#: Stands for an omitted `rtol`, as None has a meaning of its own.
_OMITTED = ()


def _new_values(a: Any) -> Any:
    return allocate(a.shape[:-2] + (min(a.shape[-2], a.shape[-1]),), float64, "C", False)


def try_singular_values(a: Any) -> Any:
    """The singular values, NaN where they did not converge, and whether that happened."""
    work, dtype = dtypes_for(a)
    values = _new_values(a)
    sizes = a.shape[-2:] + values.shape[-1:]
    failed = run_loop(
        lapack_key("svd", work), a.shape[:-2], (native(a, work), values), (2, 1), sizes
    )
    return as_result(values, evaluate(real_dtype, dtype)), failed


@implements(np.linalg.svdvals, each=is_definite)
def svdvals(x: Any, /) -> Any:
    values, failed = try_singular_values(as_matrices(x))
    if failed:
        raise LinAlgError("SVD did not converge")
    return values


def _decompose(a: Any, is_full: Any) -> Any:
    work, dtype = dtypes_for(a)
    stack = a.shape[:-2]
    rows, columns = a.shape[-2:]
    values = _new_values(a)
    count = values.shape[-1]
    u = allocate(stack + (rows, rows if is_full else count), work, "C", False)
    vh = allocate(stack + (columns if is_full else count, columns), work, "C", False)
    key = lapack_key("svd_f", work) if is_full else lapack_key("svd_s", work)
    if run_loop(key, stack, (native(a, work), u, values, vh), (2, 2, 1, 2), (rows, columns, count)):
        raise LinAlgError("SVD did not converge")
    return as_result(u, dtype), as_result(values, evaluate(real_dtype, dtype)), as_result(vh, dtype)


def _order_by_size(eigenvalues: Any, vectors: Any, values: Any, u: Any, vh: Any) -> None:
    """Turns a Hermitian eigensystem into an SVD. Without `vectors` it only fills `values`."""
    if values.ndim > 1:
        for i in range(length(values)):
            if vectors is None:
                _order_by_size(eigenvalues[i], None, values[i], None, None)
            else:
                _order_by_size(eigenvalues[i], vectors[i], values[i], u[i], vh[i])
        return
    # The eigenvalues ascend, so the largest that remains is at one end.
    low = 0
    high = length(values) - 1
    for place in range(length(values)):
        takes_low = abs(eigenvalues[low]) > abs(eigenvalues[high])
        source = select(takes_low, low, high)
        low += takes_low
        high -= not takes_low
        values[place] = abs(eigenvalues[source])
        if vectors is not None:
            sign = np.copysign(1, eigenvalues[source])
            for i in range(length(values)):
                u[i, place] = vectors[i, source]
                vh[place, i] = np.conjugate(vectors[i, source] * sign)


def _hermitian_values(a: Any) -> Any:
    eigenvalues = eigvalsh(a)
    values = np.empty_like(eigenvalues)
    _order_by_size(eigenvalues, None, values, None, None)
    return values


def _decompose_hermitian(a: Any) -> Any:
    eigenvalues, vectors = eigh(a)
    u, values, vh = np.empty_like(vectors), np.empty_like(eigenvalues), np.empty_like(vectors)
    _order_by_size(eigenvalues, vectors, values, u, vh)
    return u, values, vh


@implements(np.linalg.svd, each=is_definite)
def svd(a: Any, full_matrices: Any = True, compute_uv: Any = True, hermitian: Any = False) -> Any:
    matrices = as_matrices(a)
    if constant_flag(compute_uv, "compute_uv"):
        parts = _decompose_hermitian(matrices) if hermitian else _decompose(matrices, full_matrices)
        return named(SVDResult, parts)
    return _hermitian_values(matrices) if hermitian else svdvals(matrices)


def _epsilon(dtype: Any) -> float:
    return float(np.finfo(dtype.name).eps)


def _default_tolerance(a: Any, values: Any) -> Any:
    dtype = type_of(values).dtype
    return cast(max(a.shape[-2], a.shape[-1]) * evaluate(_epsilon, dtype), dtype)


def _per_matrix(tolerance: Any) -> Any:
    """A number or an array of one for each matrix, to compare with singular values."""
    array = as_array(tolerance)
    return with_unit_axes(array, (array.ndim,))


def _relative_cutoff(values: Any, tolerance: Any) -> Any:
    """The singular values descend, so the first is the largest. There may be none."""
    return values[..., :1] * _per_matrix(tolerance)


def _pinv_tolerance(a: Any, values: Any, rcond: Any, rtol: Any) -> Any:
    if type_of(rtol)._kind == "tuple" and length(rtol) == 0:
        return _PINV_CUTOFF if rcond is None else rcond
    if rcond is not None:
        raise ValueError("pinv() takes rcond or rtol, but not both")
    return _default_tolerance(a, values) if rtol is None else rtol


@implements(np.linalg.pinv, each=is_definite)
def pinv(a: Any, rcond: Any = None, hermitian: Any = False, *, rtol: Any = _OMITTED) -> Any:
    matrices = as_matrices(a)
    u, values, vh = svd(conjugated(matrices), False, True, hermitian)
    cutoff = _relative_cutoff(values, _pinv_tolerance(matrices, values, rcond, rtol))
    reciprocals = np.where(values > cutoff, np.reciprocal(values), 0)
    u *= with_unit_axes(reciprocals, (reciprocals.ndim - 1,))
    return matmul(matrices_transposed(vh), matrices_transposed(u))


@implements(np.linalg.matrix_rank, each=is_definite)
def matrix_rank(A: Any, tol: Any = None, hermitian: Any = False, *, rtol: Any = None) -> Any:
    if tol is not None and rtol is not None:
        raise ValueError("matrix_rank() takes tol or rtol, but not both")
    a = as_array(A)
    if a.ndim < 2:
        return cast(np.any(a), int64)
    values = svd(a, False, False, hermitian)
    if tol is not None:
        return np.count_nonzero(values > _per_matrix(tol), axis=-1)
    tolerance = _default_tolerance(a, values) if rtol is None else rtol
    return np.count_nonzero(values > _relative_cutoff(values, tolerance), axis=-1)
