"""Norms and condition numbers, as whole-array expressions that fuse."""

from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from mulga._lib.array_sums import loose_sum
from mulga._lib.axes import as_axes, as_axis, as_integers, copies_of
from mulga._lib.intrinsics import cast, evaluate, length, refuse, type_of
from mulga._lib.kinds import is_definite, is_real
from mulga._lib.lapack import as_matrices, as_square_matrices
from mulga._lib.linear_systems import try_inverting
from mulga._lib.matrix_stacks import common_dtype, moved_last, real_dtype
from mulga._lib.nested import as_array
from mulga._lib.options import constant_flag
from mulga._lib.registry import implements
from mulga._lib.singular_values import svdvals, try_singular_values
from mulga._lib.views import with_unit_axes
from mulga.types import float64

_INFINITY = float("inf")


def _norm_dtype(x: Any) -> Any:
    own = common_dtype(x)
    return evaluate(real_dtype, own) if own._kind == "f" or own._kind == "c" else float64


def _magnitudes(x: Any) -> Any:
    if type_of(x).dtype._kind == "c":
        return np.absolute(x)
    return np.absolute(x, dtype=_norm_dtype(x))


def _euclidean(x: Any, axes: Any) -> Any:
    if type_of(x).dtype._kind == "c":
        return np.sqrt(loose_sum(np.square(x.real) + np.square(x.imag), axes))
    return np.sqrt(loose_sum(np.square(x, dtype=_norm_dtype(x)), axes))


def _is_named(order: Any) -> Any:
    """Whether an `ord` that is not None is a string, and not a number. A constant."""
    if type_of(order)._kind != "str" and not evaluate(is_real, type_of(order)):
        refuse("ord must be None, a real number or a constant string")
    return type_of(order)._kind == "str"


def _vector_norm(x: Any, order: Any, axes: Any) -> Any:
    if order is not None and _is_named(order):
        raise ValueError(f"'{order}' is not a norm of vectors")
    dtype = _norm_dtype(x)
    if order is None or order == 2:
        return _euclidean(x, axes)
    if order == 1:
        return np.sum(_magnitudes(x), axis=axes)
    if order == _INFINITY:
        return np.max(_magnitudes(x), axis=axes, initial=0)
    if order == -_INFINITY:
        return np.min(_magnitudes(x), axis=axes)
    if order == 0:
        return np.sum(x != 0, axis=axes, dtype=dtype)
    power = cast(order, dtype)
    return np.power(np.sum(np.power(_magnitudes(x), power), axis=axes), np.reciprocal(power))


def _matrix_norm(x: Any, order: Any) -> Any:
    """Over the last two axes."""
    if order is None:
        return _euclidean(x, (-2, -1))
    if not _is_named(order):
        return _extreme(svdvals(x), order) if order == 2 or order == -2 else _sum_norm(x, order)
    if order == "fro" or order == "f":
        return _euclidean(x, (-2, -1))
    if order == "nuc":
        return np.sum(svdvals(x), axis=-1)
    raise ValueError(f"'{order}' is not a norm of matrices")


def _sum_norm(x: Any, order: Any) -> Any:
    """The largest or smallest sum of magnitudes in a column or a row."""
    if order == 1 or order == -1:
        return _extreme(np.sum(_magnitudes(x), axis=-2), order)
    if order == _INFINITY or order == -_INFINITY:
        return _extreme(np.sum(_magnitudes(x), axis=-1), order)
    raise ValueError(f"{order} is not the order of a norm of matrices")


def _extreme(values: Any, order: Any) -> Any:
    return np.max(values, axis=-1, initial=0) if order > 0 else np.min(values, axis=-1)


def _kept(result: Any, x: Any, axes: Any, keepdims: Any) -> Any:
    """Puts back the reduced axes of `x`, which for None are all, if `keepdims` says so."""
    if not constant_flag(keepdims, "keepdims") or x.ndim == 0:
        return result
    if axes is None:
        return np.full(copies_of(1, x.ndim), result)
    return with_unit_axes(as_array(result), as_axes(axes, x.ndim))


@implements(np.linalg.norm, each=is_definite)
def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: Any = False) -> Any:
    a = as_array(x)
    if axis is None and (ord is None or a.ndim == 1):
        return _kept(_vector_norm(a, ord, None), a, None, keepdims)
    if axis is None and a.ndim == 2:
        return _kept(_matrix_norm(a, ord), a, None, keepdims)
    if axis is None or length(as_integers(axis, "axis")) not in (1, 2):
        raise ValueError("a norm is taken over one axis or two")
    axes = as_axes(axis, a.ndim)
    if length(axes) == 1:
        return _kept(_vector_norm(a, ord, axes), a, axes, keepdims)
    if ord is None:
        return _kept(_euclidean(a, axes), a, axes, keepdims)
    return _kept(_matrix_norm(moved_last(a, axes), ord), a, axes, keepdims)


@implements(np.linalg.vector_norm, each=is_definite)
def vector_norm(x: Any, /, *, axis: Any = None, keepdims: Any = False, ord: Any = 2) -> Any:
    a = as_array(x)
    axes = None if axis is None else as_axes(axis, a.ndim)
    return _kept(_vector_norm(a, ord, axes), a, axes, keepdims)


@implements(np.linalg.matrix_norm, each=is_definite)
def matrix_norm(x: Any, /, *, keepdims: Any = False, ord: Any = "fro") -> Any:
    a = as_array(x)
    axes = (as_axis(-2, a.ndim), as_axis(-1, a.ndim))
    return _kept(_matrix_norm(a, ord), a, axes, keepdims)


def _condition(a: Any, order: Any) -> Any:
    if order is None or (not _is_named(order) and (order == 2 or order == -2)):
        values, _ = try_singular_values(a)
        if order is not None and order < 0:
            return np.divide(values[..., -1], values[..., 0])
        return np.divide(values[..., 0], values[..., -1])
    inverse, _ = try_inverting(as_square_matrices(a))
    product = np.multiply(_lenient_norm(a, order), _lenient_norm(inverse, order))
    return product.astype(_norm_dtype(a))


def _lenient_norm(a: Any, order: Any) -> Any:
    """Gives NaN for a matrix with NaN in it, where the nuclear norm would raise."""
    if not _is_named(order):
        return _sum_norm(a, order)
    if order == "nuc":
        return np.sum(try_singular_values(a)[0], axis=-1)
    return _matrix_norm(a, order)


@implements(np.linalg.cond, each=is_definite)
def cond(x: Any, p: Any = None) -> Any:
    a = as_matrices(x)
    if (a.shape[-2] == 0) | (a.shape[-1] == 0):
        raise LinAlgError("cond is not defined on empty arrays")
    ratio = _condition(a, p)
    # A singular matrix gives NaN on the way, but only NaN in the matrix should do so in the end.
    is_singular = np.isnan(ratio) & np.logical_not(np.any(np.isnan(a), axis=(-2, -1)))
    return np.where(is_singular, cast(_INFINITY, _norm_dtype(a)), ratio)
