"""Weighted averages, covariances and correlation coefficients."""

from typing import Any

import numpy as np

from mulga._lib.axes import as_axes, copies_of, inserted, picked
from mulga._lib.dense import common_dtype, is_whole, kind_of, real_array, reshaped
from mulga._lib.intrinsics import (
    allocate,
    cast,
    divide,
    length,
    make_view,
    refuse,
    type_of,
)
from mulga._lib.kinds import is_definite
from mulga._lib.loops import copy_into
from mulga._lib.nested import as_array
from mulga._lib.options import constant_flag, dtype_or
from mulga._lib.registry import implements
from mulga._lib.shapes import same_shape, transposed
from mulga._lib.views import with_rank
from mulga.types import float64


def spread_weights(weights: Any, a: Any, axis: Any) -> Any:
    """A view of the weights with the shape of `a`. They have that shape, or the one of its axes."""
    if axis is None:
        if weights.ndim != a.ndim or not same_shape(weights.shape, a.shape):
            raise TypeError("axis must be given when the shapes of a and weights differ")
        return weights
    axes = as_axes(axis, a.ndim)
    if weights.ndim == a.ndim and same_shape(weights.shape, a.shape):
        return weights
    if weights.ndim != length(axes) or not same_shape(weights.shape, picked(a.shape, axes)):
        raise ValueError("the shape of weights must be that of a along the given axes")
    strides = inserted(copies_of(0, a.ndim - weights.ndim), axes, weights.strides)
    return make_view(weights, 0, a.shape, strides, type_of(weights).layout if a.ndim == 1 else "A")


def _like_result(result: Any, value: Any) -> Any:
    if type_of(result)._kind == "array":
        return np.full(result.shape, value, result.dtype)
    return cast(value, type_of(result))


@implements(np.average, each=is_definite)
def average(
    a: Any, axis: Any = None, weights: Any = None, returned: Any = False, *, keepdims: Any = False
) -> Any:
    array = as_array(a)
    gives_total = constant_flag(returned, "returned")
    if weights is None:
        mean = np.mean(array, axis=axis, keepdims=keepdims)
        return (mean, _like_result(mean, array.size / np.size(mean))) if gives_total else mean
    spread = spread_weights(as_array(weights), array, axis)
    dtype = common_dtype(array, spread, 0.0) if is_whole(array) else common_dtype(array, spread)
    total = np.sum(spread, axis=axis, dtype=dtype, keepdims=keepdims)
    if np.any(total == 0):
        raise ZeroDivisionError("the weights sum to zero, so they cannot be normalized")
    products = np.multiply(array, spread, dtype=dtype)
    mean = np.divide(np.sum(products, axis=axis, keepdims=keepdims), total)
    return (mean, total) if gives_total else mean


def _as_rows(a: Any, transposes: Any) -> Any:
    if a.ndim > 2:
        raise ValueError("the observations have more than 2 dimensions")
    if a.ndim == 2 and transposes:
        return transposed(a)
    return with_rank(a, 2)


def _variables(m: Any, y: Any, rowvar: Any, dtype: Any) -> Any:
    """A new array with a row for each variable."""
    rows = _as_rows(m, not rowvar)
    if y is None:
        result = allocate(rows.shape, dtype, "F" if type_of(rows).layout == "F" else "C", False)
        copy_into(result, rows)
        return result
    more = _as_rows(y, not rowvar and y.ndim == 2 and length(y) != 1)
    if length(rows) == 0:
        return allocate((0, rows.shape[1]), dtype, "C", False)
    if rows.shape[1] != more.shape[1]:
        raise ValueError("m and y must have the same number of observations")
    result = allocate((length(rows) + length(more), rows.shape[1]), dtype, "C", False)
    copy_into(result[: length(rows)], rows)
    copy_into(result[length(rows) :], more)
    return result


def _observation_weights(weights: Any, count: Any, are_counts: Any) -> Any:
    if weights is None:
        return None
    w = real_array(weights, "the weights of observations must be real").astype(float64)
    if are_counts and np.any(w != np.rint(w)):
        raise TypeError("fweights must be integers")
    if w.ndim != 1 or length(w) != count:
        raise RuntimeError("there must be one weight for each observation")
    if np.any(w < 0):
        raise ValueError("weights cannot be negative")
    return w


def _covariances(x: Any, ddof: Any, fweights: Any, aweights: Any) -> Any:
    """Centres the rows of `x` in place."""
    counts = _observation_weights(fweights, x.shape[1], True)
    trust = _observation_weights(aweights, x.shape[1], False)
    w = trust if counts is None else counts if trust is None else counts * trust
    x -= average(x, 1, w, keepdims=True)
    if w is None:
        freedom = cast(x.shape[1] - ddof, float64)
    else:
        freedom = np.sum(w) - (ddof if trust is None else ddof * np.sum(w * trust) / np.sum(w))
    weighted = x if w is None else x * w
    c = x @ transposed(np.conjugate(weighted) if kind_of(x) == "c" else weighted)
    c *= divide(1.0, max(freedom, 0.0))
    return c


def _read_ddof(ddof: Any, bias: Any) -> Any:
    if ddof is None:
        return 0 if bias else 1
    if ddof != int(ddof):
        raise ValueError("ddof must be an integer")
    return int(ddof)


@implements(np.cov, each=is_definite)
def cov(
    m: Any,
    y: Any = None,
    rowvar: Any = True,
    bias: Any = False,
    ddof: Any = None,
    fweights: Any = None,
    aweights: Any = None,
    *,
    dtype: Any = None,
) -> Any:
    first = as_array(m)
    second = None if y is None else as_array(y)
    element = dtype_or(dtype, common_dtype(first, first if y is None else second, 0.0))
    x = _variables(first, second, rowvar, element)
    if kind_of(x) != "f" and kind_of(x) != "c":
        refuse("the dtype of a covariance must be a float or complex type")
    c = _covariances(x, _read_ddof(ddof, bias), fweights, aweights)
    if y is None and first.ndim < 2:
        return reshaped(c, ())
    if length(c) == 1:
        raise ValueError("one variable's covariance is 0-d: pass its observations as a 1-d array")
    return c


@implements(np.corrcoef, each=is_definite)
def corrcoef(x: Any, y: Any = None, rowvar: Any = True, *, dtype: Any = None) -> Any:
    c = cov(x, y, rowvar, dtype=dtype)
    if c.ndim == 0:
        return np.divide(c[()], c[()])
    spreads = np.sqrt(np.diagonal(c).real)
    c[...] = c / spreads[:, None] / spreads
    # Rounding can leave a coefficient just outside its range.
    np.clip(c.real, -1, 1, out=c.real)
    if kind_of(c) == "c":
        np.clip(c.imag, -1, 1, out=c.imag)
    return c
