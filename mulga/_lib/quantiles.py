"""Medians, quantiles and percentiles."""

from typing import Any

import numpy as np

from mulga._lib.axes import as_axes, copies_of, inserted, picked, removed
from mulga._lib.dense import (
    BAD_VALUE,
    around,
    check_memory,
    dense,
    element_code,
    is_whole,
    kind_of,
    or_null,
    real_array,
    scalar_of,
)
from mulga._lib.intrinsics import (
    allocate,
    call_runtime,
    cast,
    divide,
    evaluate,
    length,
    make_view,
    read_only,
    refuse,
    strictly,
    type_of,
)
from mulga._lib.kinds import is_definite, is_scalar
from mulga._lib.loops import copy_as, copy_into
from mulga._lib.nested import as_array
from mulga._lib.numpy_loops import is_native
from mulga._lib.options import constant_flag, numpy_dtype
from mulga._lib.registry import implements
from mulga._lib.shapes import flat, is_c_contiguous, product, same_shape, transposed
from mulga._lib.weighting import spread_weights
from mulga.errors import TypingError
from mulga.types import complex128, float32, float64, int64

# As `QuantileMethod` and the options in src/runtime/quantiles.h.
_METHODS = (
    "inverted_cdf", "closest_observation", "lower", "higher", "nearest", "averaged_inverted_cdf",
    "interpolated_inverted_cdf", "hazen", "weibull", "linear", "median_unbiased",
    "normal_unbiased", "midpoint",
)  # fmt: skip
_LAST_THAT_PICKS = _METHODS.index("nearest")
_MEDIAN = len(_METHODS)
_SKIPS_NAN = 1
_SINGLE_PRECISION = 2
_OWNS_DATA = 4


def _as_lanes(a: Any, axes: Any, any_order: Any) -> Any:
    """A view, and its lengths before, along and after the axes, which are one or all."""
    if axes is None:
        is_reversed = any_order and type_of(a).layout == "F"
        return transposed(a) if is_reversed else a, (1, a.size, 1)
    if length(axes) == 1:
        outer, inner = around(a.shape, axes[0])
        return a, (outer, a.shape[axes[0]], inner)
    kept, reduced = removed(a.shape, axes), picked(a.shape, axes)
    strides = removed(a.strides, axes) + picked(a.strides, axes)
    return make_view(a, 0, kept + reduced, strides, "A"), (product(kept), product(reduced), 1)


def _select(a: Any, request: Any, options: Any, result: Any) -> Any:
    """Calls the runtime, which works in our copy if we had to make one, and else in its own."""
    code = element_code(a)
    if is_native(a, type_of(a).dtype) and is_c_contiguous(a):
        return call_runtime("mulga_quantiles", int64, code, read_only(a), *request, options, result)
    copy = copy_as(a, type_of(a).dtype, "C")
    return call_runtime(
        "mulga_quantiles", int64, code, copy, *request, options | _OWNS_DATA, result
    )


def _result_shape(a: Any, axes: Any, keepdims: Any) -> Any:
    keeps = constant_flag(keepdims, "keepdims")
    if axes is None:
        return copies_of(1, a.ndim if keeps else 0)
    kept = removed(a.shape, axes)
    return inserted(kept, axes, copies_of(1, length(axes))) if keeps else kept


def _quantiles(
    a: Any, axis: Any, keepdims: Any, weights: Any, fractions: Any, method: Any, options: Any
) -> Any:
    """An array of elements if the method picks them, and otherwise of the widest floats."""
    axes = None if axis is None else as_axes(axis, a.ndim)
    data, lanes = _as_lanes(a, axes, weights is None)
    shares = None if weights is None else dense(_as_lanes(weights, axes, False)[0], float64)
    widest = complex128 if kind_of(a) == "c" else float64
    dtype = type_of(a).dtype if method <= _LAST_THAT_PICKS or kind_of(a) == "m" else widest
    if method <= _LAST_THAT_PICKS and lanes[1] == 0:
        raise IndexError("an empty selection has no quantiles")
    shape = _result_shape(a, axes, keepdims)
    result = allocate(shape if fractions is None else fractions.shape + shape, dtype, "C", False)
    wanted = (0, 0) if fractions is None else (read_only(fractions), fractions.size)
    status = _select(data, (or_null(shares), *lanes, *wanted, method), options, result)
    check_memory(status)
    if weights is not None and status == BAD_VALUE:
        raise ValueError("the weights include NaN or inf, or are all zero")
    return result


def _deliver(result: Any, dtype: Any, out: Any) -> Any:
    if out is None:
        if result.ndim == 0:
            return cast(result[()], dtype)
        return result if type_of(result).dtype == dtype else copy_as(result, dtype, "C")
    if type_of(out)._kind != "array" or type_of(out).dtype != dtype:
        refuse("out must be an array of the result's dtype")
    if out.ndim != result.ndim or not same_shape(out.shape, result.shape):
        raise ValueError(f"a result of shape {result.shape} does not fit out, of shape {out.shape}")
    copy_into(out, result)
    return out


def _register_median(target: Any, options: int) -> None:
    @implements(target, each=is_definite)
    def median(
        a: Any,
        axis: Any = None,
        out: Any = None,
        overwrite_input: Any = False,
        keepdims: Any = False,
    ) -> Any:
        """`overwrite_input` only permits a change of the input."""
        array = as_array(a)
        if kind_of(array) == "M":
            refuse("a median needs numbers or durations, as dates cannot be added")
        result = _quantiles(array, axis, keepdims, None, None, _MEDIAN, options)
        return _deliver(result, float64 if is_whole(array) else type_of(array).dtype, out)


def _method_number(method: Any, q: Any, scale: int) -> int:
    name = getattr(method, "literal_value", None)
    if name not in _METHODS:
        raise TypingError(f"method must be one of the constants {_METHODS}, not {method}")
    # The integers 0 and 1 ask for the ends, between which there is nothing to interpolate.
    picks_ends = name == "linear" and scale == 1 and numpy_dtype(q).kind in "biu"
    return _METHODS.index("lower" if picks_ends else name)


def _result_dtype(target: Any, a: Any, q: Any, fractions: Any, method: Any) -> Any:
    """Asks NumPy, whose rules for this differ between versions."""
    sample: Any = np.zeros((1,) * fractions.ndim, numpy_dtype(fractions))
    if is_scalar(q):
        sample = sample.item() if q._weak else sample[()]
    try:
        result = target(np.zeros(2, numpy_dtype(a)), sample, method=method.literal_value)
    except TypeError:
        raise TypingError(f"NumPy does not define np.{target.__name__}() of {a.dtype}") from None
    return scalar_of(result.dtype)


def _fractions(q: Any, scale: Any) -> Any:
    """The quantiles asked for, checked, as float64 values between 0 and 1."""
    if q.ndim > 2:
        raise ValueError("q has too many dimensions")
    precision = float32 if type_of(q).dtype == float32 else float64
    fractions = copy_as(q, float64, "C")
    values = flat(fractions)
    for i in range(length(values)):
        values[i] = divide(cast(values[i], precision), cast(scale, precision))
        if not 0 <= values[i] <= 1:
            raise ValueError(f"q must be in the range [0, {scale}]")
    return fractions


def _read_weights(weights: Any, a: Any, axis: Any, method: Any) -> Any:
    if weights is None:
        return None
    if method != "inverted_cdf":
        raise ValueError("only the method 'inverted_cdf' takes weights")
    given = real_array(weights, "weights must be real")
    spread = spread_weights(given, a, axis)
    if np.any(given < 0):
        raise ValueError("weights cannot be negative")
    return spread


def _register_quantile(target: Any, scale: int, options: int) -> None:
    @implements(target, each=is_definite)
    def quantile(
        a: Any,
        q: Any,
        axis: Any = None,
        out: Any = None,
        overwrite_input: Any = False,
        method: Any = "linear",
        keepdims: Any = False,
        *,
        weights: Any = None,
    ) -> Any:
        """`overwrite_input` only permits a change of the input."""
        array = real_array(a, "quantiles need real numbers")
        given = real_array(q, "q must be real")
        number = evaluate(_method_number, type_of(method), type_of(given), scale)
        argument_types = type_of(array), type_of(q), type_of(given), type_of(method)
        dtype = evaluate(_result_dtype, target, *argument_types)
        fractions = strictly(_fractions, given, scale)
        spread = _read_weights(weights, array, axis, method)
        flags = options | (_SINGLE_PRECISION if type_of(given).dtype == float32 else 0)
        result = _quantiles(array, axis, keepdims, spread, fractions, number, flags)
        if options != _SKIPS_NAN and array.size == 0 and result.size != 0:
            raise IndexError("an empty selection has no quantiles")
        return _deliver(result, dtype, out)


_register_median(np.median, 0)
_register_median(np.nanmedian, _SKIPS_NAN)
_register_quantile(np.quantile, 1, 0)
_register_quantile(np.percentile, 100, 0)
_register_quantile(np.nanquantile, 1, _SKIPS_NAN)
_register_quantile(np.nanpercentile, 100, _SKIPS_NAN)
