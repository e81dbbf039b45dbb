"""Histograms of one and two variables, and `bincount`."""

import math
from typing import Any

import numpy as np

from mulga._lib.axes import as_integer
from mulga._lib.bin_widths import estimated_width
from mulga._lib.dense import (
    common_dtype,
    dense,
    dense_vector,
    element_code,
    is_whole,
    kind_of,
    new_vector,
    real_array,
    scalar_of,
)
from mulga._lib.intrinsics import (
    allocate,
    call_runtime,
    cast,
    evaluate,
    length,
    refuse,
    type_of,
)
from mulga._lib.kinds import is_definite, is_scalar
from mulga._lib.loops import copy_as
from mulga._lib.nested import as_array
from mulga._lib.options import constant_flag, numpy_dtype
from mulga._lib.registry import implements
from mulga._lib.scalars import INT64_MAX
from mulga._lib.set_routines import marked
from mulga._lib.shapes import same_shape
from mulga.types import float64, int64, uint8, uint64


def _edge_dtype(*operands: Any) -> Any:
    """The float type in which NumPy works on arrays and scalars of these types."""
    samples = [np.zeros((), numpy_dtype(t)) for t in operands]
    weakened = [x.item() if is_scalar(t) and t._weak else x for x, t in zip(samples, operands)]
    return scalar_of(np.result_type(*weakened, 0.0))


def _extent(data: Any) -> Any:
    if length(data) == 0:
        return 0.0, 1.0
    extent = new_vector(2, float64)
    call_runtime("mulga_find_extent", None, element_code(data), data, length(data), extent)
    return extent[0], extent[1]


def _limits(data: Any, limits: Any) -> Any:
    """The outer edges, in the type in which the others are worked out."""
    if limits is None:
        low, high = _extent(data)
        dtype = evaluate(_edge_dtype, type_of(data))
    else:
        low, high = limits
        dtype = evaluate(_edge_dtype, type_of(low), type_of(high))
    if low > high:
        raise ValueError("max must be larger than min in the range parameter")
    if not (math.isfinite(low) and math.isfinite(high)):
        raise ValueError(f"the range [{low}, {high}] is not finite")
    margin = 0.5 if low == high else 0.0
    return cast(low - margin, dtype), cast(high + margin, dtype)


def _even_edges(low: Any, high: Any, bins: Any, dtype: Any) -> Any:
    count = as_integer(bins, "bins")
    if count < 1:
        raise ValueError("the number of bins must be positive")
    return np.linspace(low, high, min(count, INT64_MAX - 1) + 1, dtype=dtype)


def _given_edges(bins: Any) -> Any:
    edges = real_array(bins, "the edges of bins must be real")
    if edges.ndim != 1:
        raise ValueError("bins must have one dimension, when an array")
    for i in range(1, length(edges)):
        if edges[i - 1] > edges[i]:
            raise ValueError("bins must increase monotonically, when an array")
    return edges


def _is_count(bins: Any) -> Any:
    return evaluate(is_scalar, type_of(bins))


def _estimated_count(data: Any, rule: Any, limits: Any, low: Any, high: Any) -> Any:
    inside = data if limits is None else marked(data, (data >= low) & (data <= high))
    width = estimated_width(inside, rule)
    if width == 0:
        return 1
    return math.ceil((high - low) / (max(width, 1.0) if is_whole(data) else width))


def _edges(data: Any, bins: Any, limits: Any, weights: Any) -> Any:
    is_rule = type_of(bins)._kind == "str"
    if not is_rule and not _is_count(bins):
        return _given_edges(bins)
    if is_rule and weights is not None:
        raise TypeError("the number of bins cannot be estimated for weighted data")
    low, high = _limits(data, limits)
    count = _estimated_count(data, bins, limits, low, high) if is_rule else bins
    given = () if limits is None else (type_of(limits[0]), type_of(limits[1]))
    edges = _even_edges(low, high, count, evaluate(_edge_dtype, type_of(data), *given))
    for i in range(1, length(edges)):
        if not edges[i - 1] < edges[i]:
            raise ValueError("there are too many bins for the range to give each a width")
    return edges


def _read_data(a: Any, weights: Any) -> Any:
    array = real_array(a, "a histogram needs real data")
    data = dense_vector(array, uint8 if kind_of(array) == "b" else None)
    if weights is None:
        return data, None
    given = as_array(weights)
    if given.ndim != array.ndim or not same_shape(given.shape, array.shape):
        raise ValueError("weights must have the same shape as the data")
    return data, dense_vector(given)


def _totals_for(shape: Any, weights: Any) -> Any:
    """Zeros to add the weights to, and the runtime's arguments for both."""
    if weights is None:
        totals = allocate(shape, int64, "C", True)
        return totals, (0, 0, totals)
    totals = allocate(shape, int64 if is_whole(weights) else float64, "C", True)
    return totals, (element_code(weights), weights, totals)


def _counts(data: Any, edges: Any, weights: Any) -> Any:
    if weights is not None and kind_of(weights) == "c":
        real = _counts(data, edges, dense(weights.real))
        result = copy_as(real, type_of(weights).dtype, "C")
        result.imag[:] = _counts(data, edges, dense(weights.imag))
        return result
    # Integers are compared as such, since float64 would merge large ones.
    kind = common_dtype(data, edges)._kind
    keys = dense(edges, int64 if kind == "i" else uint64 if kind == "u" else float64)
    totals, tally = _totals_for((max(length(edges) - 1, 0),), weights)
    if length(edges) > 1:
        source = element_code(data), data, length(data)
        call_runtime("mulga_histogram", None, *source, element_code(keys), keys, keys.size, *tally)
    return totals if weights is None else totals.astype(type_of(weights).dtype, copy=False)


@implements(np.histogram_bin_edges, each=is_definite)
def histogram_bin_edges(a: Any, bins: Any = 10, range: Any = None, weights: Any = None) -> Any:
    data, shares = _read_data(a, weights)
    return _edges(data, bins, range, shares)


@implements(np.histogram, each=is_definite)
def histogram(
    a: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None
) -> Any:
    data, shares = _read_data(a, weights)
    edges = _edges(data, bins, range, shares)
    counts = _counts(data, edges, shares)
    if density is not None and constant_flag(density, "density"):
        return counts / (edges[1:] - edges[:-1]).astype(float64) / np.sum(counts), edges
    return counts, edges


def _axis_edges(data: Any, bins: Any, limits: Any) -> Any:
    if _is_count(bins):
        low, high = _limits(data, limits)
        return _even_edges(low, high, bins, None)
    edges = _given_edges(bins)
    if length(edges) < 2:
        raise ValueError("each variable needs at least two edges")
    return edges


def _both_edges(x: Any, y: Any, bins: Any, limits: Any) -> Any:
    x_limits, y_limits = (None, None) if limits is None else limits
    x_bins, y_bins = _bins_of_each(bins)
    return _axis_edges(x, x_bins, x_limits), _axis_edges(y, y_bins, y_limits)


def _bins_of_each(bins: Any) -> Any:
    if _is_count(bins):
        return bins, bins
    if type_of(bins)._kind == "tuple" and length(bins) == 2:
        return bins
    edges = as_array(bins)
    if edges.ndim == 2 and length(edges) == 2:
        return edges[0], edges[1]
    if edges.size == 2:
        raise ValueError("two numbers mean two counts of bins: pass them as a tuple")
    return edges, edges


@implements(np.histogram2d, each=is_definite)
def histogram2d(
    x: Any, y: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None
) -> Any:
    first = real_array(x, "a histogram needs real data")
    second = real_array(y, "a histogram needs real data")
    if first.ndim != 1 or second.ndim != 1 or length(first) != length(second):
        raise ValueError("x and y must have one dimension and the same length")
    xs, ys = dense(first, common_dtype(first, second)), dense(second, common_dtype(first, second))
    x_edges, y_edges = _both_edges(xs, ys, bins, range)
    shape = length(x_edges) - 1, length(y_edges) - 1
    totals, tally = _totals_for(shape, _float_weights(weights, length(xs)))
    source = element_code(xs), xs, ys, length(xs)
    grid = dense(x_edges, float64), length(x_edges), dense(y_edges, float64), length(y_edges)
    call_runtime("mulga_histogram2d", None, *source, *grid, *tally)
    counts = totals.astype(float64, copy=False)
    if density is not None and density:
        heights, widths = x_edges[1:] - x_edges[:-1], y_edges[1:] - y_edges[:-1]
        counts = counts / heights[:, None] / widths / np.sum(counts)
    return counts, x_edges, y_edges


def _float_weights(weights: Any, count: Any) -> Any:
    if weights is None:
        return None
    given = real_array(weights, "weights must be real")
    if given.ndim != 1 or length(given) != count:
        raise ValueError("there must be one weight for each element")
    return dense(given, None if kind_of(given) == "f" else float64)


@implements(np.bincount, each=is_definite)
def bincount(x: Any, /, weights: Any = None, minlength: Any = 0) -> Any:
    given = as_array(x)
    if not is_whole(given):
        refuse("bincount() needs integers")
    if given.ndim != 1:
        raise ValueError("bincount() needs an array of one dimension")
    if as_integer(minlength, "minlength") < 0:
        raise ValueError("minlength must not be negative")
    source = element_code(given), dense(given), length(given)
    greatest = call_runtime("mulga_greatest_bin", int64, *source)
    if greatest < 0:
        raise ValueError("bincount() takes no negative elements")
    needed = min(greatest, INT64_MAX - 1) + 1 if length(given) > 0 else 0
    count = max(needed, as_integer(minlength, "minlength"))
    totals, tally = _totals_for((count,), _float_weights(weights, length(given)))
    call_runtime("mulga_count_bins", None, *source, *tally)
    return totals
