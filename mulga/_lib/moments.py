"""Means, variances and standard deviations along axes."""

from typing import Any

import numpy as np

from mulga._lib.axes import as_axes, removed
from mulga._lib.broadcasting import element
from mulga._lib.intrinsics import cast, divide, evaluate, libm, refuse, select, type_of
from mulga._lib.kinds import is_definite, is_real
from mulga._lib.nested import as_array
from mulga._lib.reduce_axes import (
    collapsed,
    count_along,
    deliver,
    map_totals,
    read_axes,
    read_where,
    reduce_axes,
)
from mulga._lib.reduction_support import chosen_dtype, computed, converted, reduction, unless_nan
from mulga._lib.registry import implements
from mulga._lib.scalars import NAN
from mulga.types import complex64, float32, float64, int64


def _mean_dtype(own: Any) -> Any:
    return own if own._kind in "fc" else float64


def _spread_dtype(own: Any) -> Any:
    return own if own._kind == "f" else float32 if own == complex64 else float64


def _if_inexact(a: Any, out: Any) -> Any:
    """Integers are averaged in float64, whatever `out` holds."""
    return out if type_of(a).dtype._kind in ("f", "c") else None


def _read_axes(a: Any, axis: Any, skips_nan: Any) -> Any:
    """Only the forms that skip NaN let a 0-d float array have an axis, as sums do."""
    if axis is None or (skips_nan and type_of(a).dtype._kind in ("f", "c")):
        return read_axes(a, axis)
    return as_axes(axis, a.ndim)


def _is_counted(x: Any, skips_nan: Any) -> Any:
    return x == x if skips_nan else True


def _counts(a: Any, axes: Any, skips_nan: Any, mask: Any) -> Any:
    if skips_nan or mask is not None:
        return reduce_axes(np.add, _is_counted, cast(0, int64), a, axes, skips_nan, mask)
    return count_along(a, axes)


def _ratio(total: Any, count: Any) -> Any:
    divisor = cast(count, float64)
    if type_of(total)._kind == "c":
        return np.divide(total, divisor)
    return divide(cast(total, float64), divisor)


def _means(a: Any, axes: Any, dtype: Any, counts: Any, skips_nan: Any, mask: Any) -> Any:
    kernel = unless_nan if skips_nan else converted
    start = cast(0, evaluate(computed, dtype))
    sums = reduce_axes(np.add, kernel, start, a, axes, cast(0, dtype), mask)
    return map_totals(_ratio, sums, counts, dtype)


def _mean_of(skips_nan: bool) -> Any:
    def mean(
        a: Any,
        axis: Any = None,
        dtype: Any = None,
        out: Any = None,
        keepdims: Any = False,
        *,
        where: Any = True,
    ) -> Any:
        array = as_array(a)
        axes = _read_axes(array, axis, skips_nan)
        result = chosen_dtype(array, dtype, _mean_dtype, _if_inexact(array, out))
        if skips_nan and result._kind not in ("f", "c"):
            refuse("dtype must be a float or complex type here")
        mask = read_where(array, where)
        counts = _counts(array, axes, skips_nan, mask)
        means = _means(array, axes, evaluate(computed, result), counts, skips_nan, mask)
        return deliver(means, result, axes, keepdims, out)

    return mean


def _squared_distance(x: Any, mean: Any) -> Any:
    distance = cast(x, type_of(mean)) - mean
    if type_of(mean)._kind == "c":
        return distance.real * distance.real + distance.imag * distance.imag
    return distance * distance


def _squared_distance_unless_nan(x: Any, mean: Any) -> Any:
    square = _squared_distance(x, mean)
    return select(x != x, cast(0, type_of(square)), square)


def _given_means(mean: Any, a: Any, axes: Any, dtype: Any) -> Any:
    """A `mean` argument, which has the shape that `keepdims` gives, as totals."""
    means = np.broadcast_to(mean, collapsed(a.shape, axes)).astype(dtype, "C")
    return element(means.reshape(removed(a.shape, axes)))


def _working_dtype(own: Any, result: Any) -> Any:
    """In which the mean and the distances from it are computed."""
    return (
        computed(result)
        if own._kind == "f" and result.bitwidth > own.bitwidth
        else computed(_mean_dtype(own))
    )


def _freedom(count: Any, ddof: Any) -> Any:
    return np.maximum(cast(count, float64) - ddof, 0.0)


def _freedom_or_nan(count: Any, ddof: Any) -> Any:
    return select(count > ddof, cast(count, float64) - ddof, NAN)


def _root_of_ratio(total: Any, count: Any) -> Any:
    return libm("sqrt", _ratio(total, count))


def _spread_of(finish: Any, skips_nan: bool) -> Any:
    def spread(
        a: Any,
        axis: Any = None,
        dtype: Any = None,
        out: Any = None,
        ddof: Any = 0,
        keepdims: Any = False,
        *,
        where: Any = True,
        mean: Any = None,
        correction: Any = None,
    ) -> Any:
        array = as_array(a)
        own = type_of(array).dtype
        axes = _read_axes(array, axis, skips_nan)
        result = chosen_dtype(array, dtype, _spread_dtype, _if_inexact(array, out))
        if result._kind != "f" or (dtype is not None and own._kind == "c"):
            refuse("dtype must be a float type here, and the array real")
        if correction is not None and ddof != 0:
            raise ValueError("ddof and correction can't be provided simultaneously")
        lost = ddof if correction is None else correction
        if not evaluate(is_real, type_of(lost)):
            refuse("ddof must be a real number")
        skips = skips_nan and own._kind in ("f", "c")
        work = evaluate(_working_dtype, own, result)
        mask = read_where(array, where)
        counts = _counts(array, axes, skips, mask)
        if mean is None:
            means = _means(array, axes, work, counts, skips, mask)
        else:
            means = _given_means(mean, array, axes, work)
        kernel = _squared_distance_unless_nan if skips else _squared_distance
        squares = reduce_axes(np.add, kernel, cast(0, work).real, array, axes, means, mask)
        rule = _freedom_or_nan if skips else _freedom
        divisors = map_totals(rule, counts, cast(lost, float64), float64)
        return deliver(map_totals(finish, squares, divisors, result), result, axes, keepdims, out)

    return spread


reduction(np.mean)(_mean_of(False))
reduction(np.var)(_spread_of(_ratio, False))
reduction(np.std)(_spread_of(_root_of_ratio, False))
implements(np.nanmean, each=is_definite)(_mean_of(True))
implements(np.nanvar, each=is_definite)(_spread_of(_ratio, True))
implements(np.nanstd, each=is_definite)(_spread_of(_root_of_ratio, True))
