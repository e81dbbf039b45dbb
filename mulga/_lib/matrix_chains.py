"""Products of many matrices: matrix_power and multi_dot."""

from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from mulga._lib.axes import as_integer
from mulga._lib.contractions import dot
from mulga._lib.intrinsics import (
    allocate,
    is_constant,
    length,
    make_view,
    read_only,
    refuse,
    select,
    type_of,
)
from mulga._lib.kinds import is_definite
from mulga._lib.lapack import as_square_matrices
from mulga._lib.loops import copy_as
from mulga._lib.matmul import matmul
from mulga._lib.matrix_stacks import common_dtype
from mulga._lib.nested import as_arrays
from mulga._lib.numpy_loops import native
from mulga._lib.registry import implements
from mulga._lib.views import with_unit_axes


def _identities(a: Any) -> Any:
    result = allocate(a.shape, type_of(a).dtype, "C", True)
    strides = result.strides[:-2] + (result.strides[-2] + result.strides[-1],)
    make_view(result, 0, result.shape[:-1], strides, "A").fill(1)
    return result


def _power(base: Any, exponent: Any) -> Any:
    """By repeated squaring. The exponent is a uint64 above 0."""
    while exponent & 1 == 0:
        base = matmul(base, base)
        exponent >>= 1
    result = base
    while exponent > 1:
        base = matmul(base, base)
        exponent >>= 1
        if exponent & 1 == 1:
            result = matmul(result, base)
    return result


@implements(np.linalg.matrix_power, each=is_definite)
def matrix_power(a: Any, n: Any) -> Any:
    matrices = as_square_matrices(a)
    dtype = common_dtype(matrices)
    exponent = as_integer(n, "n")
    if exponent == 0:
        return _identities(matrices)
    if exponent > 0:
        return _power(copy_as(matrices, dtype, "C"), np.uint64(n))
    if not is_constant(exponent) and (dtype._kind not in ("f", "c") or matrices.itemsize == 2):
        raise ValueError("a negative power of an integer matrix needs a constant exponent")
    return _power(np.linalg.inv(matrices), np.uint64(-exponent))


def _as_factor(a: Any) -> Any:
    """A view of a matrix, of a type that does not depend on its layout."""
    return read_only(make_view(a, 0, a.shape, a.strides, "A"))


def _as_factors(arrays: Any, dtype: Any) -> Any:
    if length(arrays) == 0:
        return ()
    if arrays[0].ndim != 2:
        raise LinAlgError("multi_dot() takes matrices, and vectors only at the ends")
    return (_as_factor(native(arrays[0], dtype)),) + _as_factors(arrays[1:], dtype)


def _fold(factors: Any, start: Any, stop: Any, from_left: Any) -> Any:
    """The product of `factors[start:stop]`, taken from one end."""
    result = factors[select(from_left, start, stop - 1)]
    for i in range(1, stop - start):
        left = result if from_left else factors[stop - 1 - i]
        right = factors[start + i] if from_left else result
        result = _as_factor(matmul(left, right))
    return result


def _halves(factors: Any) -> Any:
    """Two matrices with the product of all, such that every step has the shortest dimension.

    That order never costs more than twice the best one, and unlike it needs no recursion.
    """
    count = length(factors)
    narrowest = count
    width = factors[-1].shape[1]
    for i in range(count):
        if length(factors[i]) <= width:
            narrowest, width = i, length(factors[i])
    split = select(narrowest == 0, count - 1, select(narrowest == count, 1, narrowest))
    return _fold(factors, 0, split, narrowest == 0), _fold(factors, split, count, narrowest < count)


def _halves_of_three(a: Any, b: Any, c: Any) -> Any:
    rows, columns = float(a.shape[0]), float(c.shape[1])
    if rows * b.shape[1] * (b.shape[0] + columns) < b.shape[0] * columns * (rows + b.shape[1]):
        return _as_factor(matmul(a, b)), c
    return a, _as_factor(matmul(b, c))


@implements(np.linalg.multi_dot, each=is_definite)
def multi_dot(arrays: Any, *, out: Any = None) -> Any:
    if type_of(arrays)._kind != "tuple":
        refuse("multi_dot() takes its arrays in a tuple or a list display")
    if length(arrays) < 2:
        raise ValueError("multi_dot() needs at least two arrays")
    if length(arrays) == 2:
        return dot(arrays[0], arrays[1], out)
    given = as_arrays(arrays)
    first = with_unit_axes(given[0], (0,)) if given[0].ndim == 1 else given[0]
    last = with_unit_axes(given[-1], (1,)) if given[-1].ndim == 1 else given[-1]
    factors = _as_factors((first,) + given[1:-1] + (last,), common_dtype(*given))
    left, right = _halves_of_three(*factors) if length(factors) == 3 else _halves(factors)
    result = dot(left, right, out)
    if given[0].ndim == 1:
        return result[0, 0] if given[-1].ndim == 1 else result[0]
    return result.ravel() if given[-1].ndim == 1 else result
