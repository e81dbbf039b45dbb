"""The Cholesky and QR factorisations, eigenvalues, and the roots of polynomials."""

from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from mulga._lib.intrinsics import allocate, evaluate, length, named, read_only, select, type_of
from mulga._lib.kinds import is_definite
from mulga._lib.lapack import as_matrices, as_square_matrices, dtypes_for, lapack_key
from mulga._lib.loops import copy_as
from mulga._lib.matrix_stacks import as_result, complex_dtype, matrices_transposed, real_dtype
from mulga._lib.named_results import EighResult, EigResult, QRResult
from mulga._lib.nested import as_array
from mulga._lib.numpy_loops import native, run_loop
from mulga._lib.registry import implements
from mulga._lib.views import with_rank
from mulga.errors import TypingError
from mulga.types import StringLiteral, complex128, float64


def constant_text(argument: Any, name: str) -> str:
    """For `evaluate`: the value of a parameter that takes a string."""
    if not isinstance(argument, StringLiteral):
        raise TypingError(f"{name} must be a constant string, not {argument}")
    return argument.literal_value


@implements(np.linalg.cholesky, each=is_definite)
def cholesky(a: Any, /, *, upper: Any = False) -> Any:
    matrices = as_square_matrices(a)
    work, dtype = dtypes_for(matrices)
    key = lapack_key("cholesky_up", work) if upper else lapack_key("cholesky_lo", work)
    factor = allocate(matrices.shape, work, "C", False)
    operands = (native(matrices, work), factor)
    if run_loop(key, matrices.shape[:-2], operands, (2, 2), matrices.shape[-1:]):
        raise LinAlgError("Matrix is not positive definite")
    return as_result(factor, dtype)


def _reflect(a: Any, work: Any) -> Any:
    """LAPACK's form of QR: R with the Householder vectors below it, and their scales."""
    packed = copy_as(a, work, "C")
    scales = allocate(a.shape[:-2] + (min(a.shape[-2], a.shape[-1]),), work, "C", False)
    sizes = a.shape[-2:] + scales.shape[-1:]
    if run_loop(lapack_key("qr_r_raw", work), a.shape[:-2], (packed, scales), (2, 1), sizes):
        raise LinAlgError("Incorrect argument found while performing QR factorization")
    return packed, scales


def _orthogonal_factor(packed: Any, scales: Any, width: Any) -> Any:
    work = type_of(packed).dtype
    q = allocate(packed.shape[:-1] + (width,), work, "C", False)
    is_thin = width == scales.shape[-1]
    key = select(is_thin, lapack_key("qr_reduced", work), lapack_key("qr_complete", work))
    operands = (read_only(packed), read_only(scales), q)
    if run_loop(key, q.shape[:-2], operands, (2, 1, 2), packed.shape[-2:] + scales.shape[-1:]):
        raise LinAlgError("Incorrect argument found while performing QR factorization")
    return q


@implements(np.linalg.qr, each=is_definite)
def qr(a: Any, mode: Any = "reduced") -> Any:
    form = evaluate(constant_text, type_of(mode), "mode")
    if form != "reduced" and form != "complete" and form != "r" and form != "raw":
        raise ValueError(f"mode must be 'reduced', 'complete', 'r' or 'raw', not '{form}'")
    matrices = as_matrices(a)
    work, dtype = dtypes_for(matrices)
    packed, scales = _reflect(matrices, work)
    if form == "raw":
        return as_result(matrices_transposed(packed), dtype), as_result(scales, dtype)
    width = packed.shape[-2] if form == "complete" else scales.shape[-1]
    r = as_result(np.triu(packed[..., :width, :]), dtype)
    if form == "r":
        return r
    return named(QRResult, (as_result(_orthogonal_factor(packed, scales, width), dtype), r))


def _find_eigensystem(name: Any, a: Any, work: Any, values_dtype: Any, vectors_dtype: Any) -> Any:
    """The eigenvalues, and then the eigenvectors unless their dtype is None, in a tuple."""
    values = allocate(a.shape[:-1], values_dtype, "C", False)
    vectors = () if vectors_dtype is None else (allocate(a.shape, vectors_dtype, "C", False),)
    operands = (native(a, work), values) + vectors
    if run_loop(lapack_key(name, work), a.shape[:-2], operands, (2, 1, 2), a.shape[-1:]):
        raise LinAlgError("Eigenvalues did not converge")
    return (values,) + vectors


def _as_finite_matrices(value: Any) -> Any:
    a = as_square_matrices(value)
    if not np.all(np.isfinite(a)):
        raise LinAlgError("Array must not contain infs or NaNs")
    return a


@implements(np.linalg.eigvals, each=is_definite)
def eigvals(a: Any) -> Any:
    matrices = _as_finite_matrices(a)
    work, dtype = dtypes_for(matrices)
    (values,) = _find_eigensystem("eigvals", matrices, work, complex128, None)
    return as_result(values, evaluate(complex_dtype, dtype))


@implements(np.linalg.eig, each=is_definite)
def eig(a: Any) -> Any:
    matrices = _as_finite_matrices(a)
    work, dtype = dtypes_for(matrices)
    values, vectors = _find_eigensystem("eig", matrices, work, complex128, complex128)
    result = evaluate(complex_dtype, dtype)
    return named(EigResult, (as_result(values, result), as_result(vectors, result)))


def _hermitian_name(stem: str, triangle: Any) -> str | None:
    suffix = {"L": "_lo", "U": "_up"}.get(constant_text(triangle, "UPLO").upper())
    return suffix and stem + suffix


def _name_for_triangle(stem: Any, triangle: Any) -> Any:
    name = evaluate(_hermitian_name, stem, type_of(triangle))
    if name is None:
        raise ValueError("UPLO must be 'L' or 'U'")
    return name


@implements(np.linalg.eigvalsh, each=is_definite)
def eigvalsh(a: Any, UPLO: Any = "L") -> Any:
    name = _name_for_triangle("eigvalsh", UPLO)
    matrices = as_square_matrices(a)
    work, dtype = dtypes_for(matrices)
    (values,) = _find_eigensystem(name, matrices, work, float64, None)
    return as_result(values, evaluate(real_dtype, dtype))


@implements(np.linalg.eigh, each=is_definite)
def eigh(a: Any, UPLO: Any = "L") -> Any:
    name = _name_for_triangle("eigh", UPLO)
    matrices = as_square_matrices(a)
    work, dtype = dtypes_for(matrices)
    values, vectors = _find_eigensystem(name, matrices, work, float64, work)
    parts = as_result(values, evaluate(real_dtype, dtype)), as_result(vectors, dtype)
    return named(EighResult, parts)


def _nonzero_span(p: Any) -> Any:
    """The positions of the first and the last coefficient that is not 0, or else of the end."""
    first = last = length(p) - 1
    for i in range(length(p) - 1, -1, -1):
        if p[i] != 0:
            last = select(p[first] != 0, last, i)
            first = i
    return first, last


@implements(np.roots, each=is_definite)
def roots(p: Any) -> Any:
    coefficients = with_rank(as_array(p), 1)
    if coefficients.ndim != 1:
        raise ValueError("the coefficients must be an array of one dimension")
    _, dtype = dtypes_for(coefficients)
    first, last = _nonzero_span(coefficients)
    degree = last - first
    companion = allocate((degree, degree), dtype, "C", True)
    for i in range(degree):
        companion[0, i] = -np.divide(coefficients[first + 1 + i], coefficients[first], dtype=dtype)
        if i > 0:
            companion[i, i - 1] = 1
    # Each trailing zero is a root at 0.
    count = length(coefficients) - 1 - first
    result = allocate((count,), dtype, "C", True)
    values = eigvals(companion)
    for i in range(degree):
        result[i] = values[i] if dtype._kind == "c" else _real_root(values[i])
    return result


def _real_root(root: Any) -> Any:
    """NumPy's dtype would depend on the value here, which ours cannot."""
    if root.imag != 0:
        raise ValueError("this polynomial has complex roots: call np.roots(p + 0j) to get them")
    return root.real
