"""The `np.poly*` functions, whose coefficients start with the highest power."""

from typing import Any

import numpy as np

from mulga._lib.axes import as_integer
from mulga._lib.broadcasting import element
from mulga._lib.intrinsics import allocate, length, refuse, type_of
from mulga._lib.kinds import is_definite
from mulga._lib.nested import as_array
from mulga._lib.operands import as_operand
from mulga._lib.options import constant_flag
from mulga._lib.registry import implements
from mulga._lib.views import with_rank


def as_vector(values: Any) -> Any:
    vector = with_rank(as_array(values), 1)
    if vector.ndim != 1:
        raise ValueError("the coefficients must have one dimension")
    return vector


def _as_sequence(p: Any) -> Any:
    coefficients = as_array(p)
    if coefficients.ndim == 0:
        raise TypeError("the coefficients must be a sequence")
    return coefficients


def horner(coefficients: Any, x: Any, start: Any) -> Any:
    """Multiplies `start`, which has the result's type, by `x` and adds each coefficient in turn."""
    total = start
    for i in range(length(coefficients)):
        if type_of(total)._kind == "array":
            total[...] = total * x + coefficients[i]
        else:
            total = np.add(np.multiply(total, x), coefficients[i])
    return total


@implements(np.polyval, each=is_definite)
def polyval(p: Any, x: Any) -> Any:
    coefficients = _as_sequence(p)
    points = element(as_operand(x))
    dtype = np.result_type(coefficients, points.dtype)
    shape = np.broadcast_shapes(coefficients.shape[1:], np.shape(points))
    return horner(
        coefficients, points, dtype.type(0) if length(shape) == 0 else np.zeros(shape, dtype)
    )


def _order(m: Any) -> Any:
    order = as_integer(m, "m")
    if order < 0:
        raise ValueError("the order must not be negative")
    return order


@implements(np.polyder, each=is_definite)
def polyder(p: Any, m: Any = 1) -> Any:
    vector = as_vector(_as_sequence(p))
    result = vector.astype(np.result_type(vector, np.int64))
    for _ in range(min(_order(m), length(vector))):
        result = result[:-1] * np.arange(length(result) - 1, 0, -1)
    return result


@implements(np.polyint, each=is_definite)
def polyint(p: Any, m: Any = 1, k: Any = None) -> Any:
    vector = as_vector(_as_sequence(p))
    order = _order(m)
    constants = as_vector(0.0 if k is None else k)
    if length(constants) != 1 and length(constants) < order:
        raise ValueError("k must be a scalar, or hold a constant for each integration")
    size = length(vector)
    result = np.empty(size + order, np.result_type(vector, constants, np.float64))
    result[:size] = vector
    for step in range(order):
        result[: size + step] /= np.arange(size + step, 0, -1)
        result[size + step] = constants[min(step, length(constants) - 1)]
    return result


def _widened(a: Any, size: Any) -> Any:
    result = allocate((size,), a.dtype, "C", True)
    result[size - length(a) :] = a
    return result


def _aligned(a1: Any, a2: Any) -> Any:
    a, b = as_vector(a1), as_vector(a2)
    size = max(length(a), length(b))
    return _widened(a, size), _widened(b, size)


@implements(np.polyadd, each=is_definite)
def polyadd(a1: Any, a2: Any) -> Any:
    return np.add(*_aligned(a1, a2))


@implements(np.polysub, each=is_definite)
def polysub(a1: Any, a2: Any) -> Any:
    return np.subtract(*_aligned(a1, a2))


def _without_leading_zeros(values: Any) -> Any:
    trimmed = np.trim_zeros(as_vector(values), "f")
    return _widened(trimmed, max(length(trimmed), 1))


@implements(np.polymul, each=is_definite)
def polymul(a1: Any, a2: Any) -> Any:
    return np.convolve(_without_leading_zeros(a1), _without_leading_zeros(a2))


@implements(np.polydiv, each=is_definite)
def polydiv(u: Any, v: Any) -> Any:
    dividend, divisor = as_vector(u) + 0.0, as_vector(v) + 0.0
    if length(dividend) == 0 or length(divisor) == 0:
        raise IndexError("a polynomial needs at least one coefficient")
    rest = dividend.astype(np.result_type(dividend, divisor))
    steps = length(dividend) - length(divisor) + 1
    result = np.zeros(max(steps, 1), rest.dtype)
    scale = np.divide(1.0, divisor[0])
    for i in range(steps):
        result[i] = np.multiply(scale, rest[i])
        rest[i : i + length(divisor)] -= result[i] * divisor
    start = 0
    while start < length(rest) - 1 and np.isclose(rest[start], 0, 1e-14):
        start += 1
    return result, rest[start:]


@implements(np.vander, each=is_definite)
def vander(x: Any, N: Any = None, increasing: Any = False) -> Any:
    points = as_array(x)
    if points.ndim != 1:
        raise ValueError("x must have one dimension")
    count = length(points) if N is None else as_integer(N, "N")
    result = allocate((length(points), count), np.promote_types(points.dtype, np.int64), "C", False)
    for i in range(length(points)):
        power = result.dtype.type(1)
        for j in range(count):
            result[i, j if increasing else count - 1 - j] = power
            power = np.multiply(power, points[i]) if j > 0 else result.dtype.type(points[i])
    return result


def _check_samples(x: Any, y: Any, weights: Any, degree: Any) -> None:
    if degree < 0:
        raise ValueError("the degree must not be negative")
    if x.ndim != 1 or length(x) == 0 or y.ndim == 0 or y.ndim > 2 or length(x) != length(y):
        raise TypeError("x must be a vector that is not empty, and y a vector or matrix as long")
    if weights is not None and (weights.ndim != 1 or length(weights) != length(x)):
        raise TypeError("w must be a vector as long as x")


@implements(np.polyfit, each=is_definite)
def polyfit(
    x: Any, y: Any, deg: Any, rcond: Any = None, full: Any = False, w: Any = None, cov: Any = False
) -> Any:
    points, values = as_array(x) + 0.0, as_array(y) + 0.0
    weights = None if w is None else as_array(w) + 0.0
    _check_samples(as_array(points), as_array(values), weights, int(deg))
    cutoff = length(points) * np.finfo(points.dtype).eps if rcond is None else rcond
    design = vander(points, int(deg) + 1)
    if weights is not None:
        design *= weights[:, None]
        values *= weights if values.ndim == 1 else weights[:, None]
    # Columns of one size keep the problem well conditioned.
    scale = np.sqrt(np.sum(design * design, 0))
    design /= scale
    solution, residuals, rank, singular_values = np.linalg.lstsq(design, values, cutoff)
    coefficients = solution / (scale if solution.ndim == 1 else scale[:, None])
    if constant_flag(full, "full"):
        return coefficients, residuals, rank, singular_values, cutoff
    if type_of(cov)._kind != "str" and not constant_flag(cov, "cov"):
        return coefficients
    return coefficients, _covariance(design, scale, residuals, values.ndim, cov)


def _covariance(design: Any, scale: Any, residuals: Any, ndim: Any, cov: Any) -> Any:
    base = np.linalg.inv(design.T @ design) / (scale[:, None] * scale)
    shaped = base if ndim == 1 else base[:, :, None]
    if type_of(cov)._kind == "str":
        if cov != "unscaled":
            refuse("cov must be a constant bool or 'unscaled'")
        return shaped
    freedom = design.shape[0] - design.shape[1]
    if freedom <= 0:
        raise ValueError("scaling the covariance needs more points than coefficients")
    return shaped * (residuals / freedom)
