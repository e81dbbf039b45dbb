"""The distributions of `np.random` and of generators whose samples are vectors."""

from typing import Any

import numpy as np

from mulga._lib import generators
from mulga._lib import random_parameters as checked
from mulga._lib.generators import method
from mulga._lib.intrinsics import (
    allocate,
    broadcast_shape,
    divide,
    length,
    make_view,
    refuse,
    select,
    strictly,
)
from mulga._lib.kinds import is_array
from mulga._lib.random_arguments import (
    any_array,
    check,
    integer,
    real,
    reals,
    require,
    sample_shape,
)
from mulga._lib.random_sources import binomial, standard_gamma
from mulga._lib.registry import implements
from mulga._lib.scalars import two_sum
from mulga._lib.shapes import product
from mulga.types import float64, int64

#: If every `alpha` is below this, gamma variates could all be 0, and a generator breaks a stick.
_SMALL_ALPHA = 0.1
#: By how much rounding may lift a multinomial's probabilities above 1.
_EXCESS = 1e-12
_LARGEST_URN = 10**9 - 1


def _is_vector(t: Any) -> bool:
    return is_array(t) and t.ndim == 1


def _vector(values: Any, name: str) -> Any:
    require(values, _is_vector, name, "a 1-d array")
    return values


def _zeros(size: Any, width: Any, dtype: Any) -> Any:
    """The result, and a view that has a row for each sample."""
    shape = () if size is None else sample_shape(size)
    result = allocate((*shape, width), dtype, "C", True)
    return result, make_view(result, 0, (product(shape), width), (0, 0), "C")


# dirichlet


@implements(np.random.dirichlet)
def legacy_dirichlet(alpha: Any, size: Any = None) -> Any:
    shapes = _vector(checked.positive(alpha, "alpha"), "alpha")
    result, rows = _zeros(size, length(shapes), float64)
    strictly(_normalise_gammas, None, rows, shapes)
    return result


def _test_alpha(alpha: Any) -> None:
    if alpha < 0.0:
        raise ValueError("alpha < 0")


@method
def dirichlet(rng: Any, alpha: Any, size: Any = None) -> Any:
    shapes = _vector(reals(alpha, "alpha"), "alpha")
    check(_test_alpha, shapes)
    result, rows = _zeros(size, length(shapes), float64)
    if length(shapes) > 0 and np.max(shapes) < _SMALL_ALPHA:
        strictly(_break_sticks, rng, rows, shapes)
    else:
        strictly(_normalise_gammas, rng, rows, shapes)
    return result


def _normalise_gammas(source: Any, rows: Any, shapes: Any) -> None:
    for row in rows:
        total = 0.0
        for j in range(length(row)):
            row[j] = standard_gamma(source, shapes[j])
            total += row[j]
        scale = divide(1.0, total)
        for j in range(length(row)):
            row[j] *= scale


def _break_sticks(rng: Any, rows: Any, shapes: Any) -> None:
    tails = np.cumsum(shapes[::-1])[::-1]
    for i in range(length(rows) if tails[0] > 0.0 else 0):
        rest = 1.0
        for j in range(length(shapes) - 1):
            share = generators.draw(rng, "beta", float64, shapes[j], tails[j + 1])
            rows[i, j] = rest * share
            rest *= 1.0 - share
            if tails[j + 1] == 0.0:
                break
        rows[i, -1] = rest


# multinomial


@implements(np.random.multinomial)
def legacy_multinomial(n: Any, pvals: Any, size: Any = None) -> Any:
    trials = checked.count(integer(n, "n"), "n")
    return _multinomial(None, trials, _vector(checked.probability(pvals, "pvals"), "pvals"), size)


@method
def multinomial(rng: Any, n: Any, pvals: Any, size: Any = None) -> Any:
    chances = checked.probability(pvals, "pvals")
    require(chances, is_array, "pvals", "an array of rank 1 or more")
    if chances.shape[-1] == 0:
        raise ValueError("pvals must not be empty along its last axis")
    return _multinomial(rng, checked.count(n, "n"), chances, size)


def _multinomial(source: Any, trials: Any, chances: Any, size: Any) -> Any:
    strictly(_check_totals, chances)
    width = chances.shape[-1]
    batch = make_view(chances, 0, chances.shape[:-1], chances.strides[:-1], "A")
    shape = broadcast_shape(trials, batch) if size is None else sample_shape(size)
    result = allocate((*shape, width), int64, "C", True)
    spread = np.broadcast_to(trials, shape) if any_array((trials,)) else trials
    strictly(_deal_each, source, result, spread, np.broadcast_to(chances, result.shape))
    return result


def _check_totals(chances: Any) -> None:
    if chances.ndim > 1:
        for row in chances:
            _check_totals(row)
        return
    total = error = 0.0
    for chance in chances[:-1]:
        total, lost = two_sum(total, chance)
        error += lost
    if total + error > 1.0 + _EXCESS:
        raise ValueError("sum(pvals[:-1]) > 1.0")


def _deal_each(source: Any, counts: Any, trials: Any, chances: Any) -> None:
    if counts.ndim > 1:
        for i in range(length(counts)):
            _deal_each(source, counts[i], trials[i] if any_array((trials,)) else trials, chances[i])
        return
    left, rest = trials, 1.0
    for j in range(length(counts) - 1):
        share = divide(chances[j], rest)
        counts[j] = binomial(source, left, select(0.0 <= share <= 1.0, share, 1.0))
        left -= counts[j]
        rest -= chances[j]
        if left == 0:
            return
    if length(counts) > 0:
        counts[-1] = left


# multivariate_hypergeometric


@method
def multivariate_hypergeometric(
    rng: Any, colors: Any, nsample: Any, size: Any = None, method: Any = "marginals"
) -> Any:
    counts = _vector(checked.count(colors, "colors"), "colors")
    taken = checked.count(integer(nsample, "nsample"), "nsample")
    total = 0
    for count in counts:
        total += count
        if total < 0 or (method == "marginals" and total > _LARGEST_URN):
            raise ValueError("the sum of colors is too large for the method")
    if taken > total:
        raise ValueError("nsample > sum(colors)")
    result, rows = _zeros(size, length(counts), int64)
    # Taking most of the items is leaving a few.
    is_most = taken > total // 2
    few = select(is_most, total - taken, taken)
    if method == "marginals":
        _take_by_color(rng, rows, counts, total, few)
    elif method != "count":
        refuse("method must be the constant 'marginals' or 'count'")
    elif taken > 0:
        _take_by_item(rng, rows, np.repeat(np.arange(length(counts)), counts), few)
    if is_most:
        np.subtract(counts, rows, rows)
    return result


def _take_by_color(rng: Any, rows: Any, counts: Any, total: Any, taken: Any) -> None:
    for row in rows:
        left, others = taken, total
        for j in range(length(row)):
            if left == 0:
                break
            others -= counts[j]
            if j == length(row) - 1:
                row[j] = left
            else:
                row[j] = generators.draw(rng, "hypergeometric", int64, counts[j], others, left)
            left -= row[j]


def _take_by_item(rng: Any, rows: Any, items: Any, taken: Any) -> None:
    for row in rows:
        for i in range(taken):
            j = i + generators.draw(rng, "interval", int64, length(items) - i - 1)
            items[i], items[j] = items[j], items[i]
            row[items[i]] += 1


# multivariate_normal


@implements(np.random.multivariate_normal)
def legacy_multivariate_normal(
    mean: Any, cov: Any, size: Any = None, check_valid: Any = "warn", tol: Any = 1e-8
) -> Any:
    centre, spread, shape = _normal_arguments(mean, cov, size, check_valid)
    deviates = np.random.standard_normal(shape)
    _, values, axes = np.linalg.svd(spread)
    if check_valid == "raise":
        _check_rebuilds(spread, values, axes, tol)
    return _correlated(deviates, np.sqrt(values)[:, None] * axes, centre)


@method
def multivariate_normal(
    rng: Any,
    mean: Any,
    cov: Any,
    size: Any = None,
    check_valid: Any = "warn",
    tol: Any = 1e-8,
    *,
    method: Any = "svd",
) -> Any:
    centre, spread, shape = _normal_arguments(mean, cov, size, check_valid)
    deviates = rng.standard_normal(shape)
    if method == "cholesky":
        return _correlated(deviates, np.linalg.cholesky(spread).T, centre)
    if method == "svd":
        vectors, values, axes = np.linalg.svd(spread)
        if check_valid == "raise":
            _check_rebuilds(spread, values, axes, tol)
    elif method == "eigh":
        values, vectors = np.linalg.eigh(spread)
        if check_valid == "raise":
            _check_covariance(not np.any(values < -real(tol, "tol")))
    else:
        refuse("method must be the constant 'svd', 'eigh' or 'cholesky'")
    return _correlated(deviates, (vectors * np.sqrt(np.abs(values))).T, centre)


def _normal_arguments(mean: Any, cov: Any, size: Any, check_valid: Any) -> Any:
    """The mean, the covariance and the shape of the result."""
    if check_valid not in ("warn", "raise", "ignore"):
        refuse("check_valid must be the constant 'warn', 'raise' or 'ignore'")
    centre, spread = _vector(reals(mean, "mean"), "mean"), reals(cov, "cov")
    require(spread, _is_matrix, "cov", "a 2-d array")
    if spread.shape != centre.shape * 2:
        raise ValueError("cov must be square, and as long as mean")
    return centre, spread, (() if size is None else sample_shape(size)) + centre.shape


def _is_matrix(t: Any) -> bool:
    return is_array(t) and t.ndim == 2


def _check_rebuilds(spread: Any, values: Any, axes: Any, tol: Any) -> None:
    _check_covariance(np.all(np.isclose((axes.T * values) @ axes, spread, tol, tol)))


def _check_covariance(is_valid: Any) -> None:
    if not is_valid:
        raise ValueError("the covariance is not symmetric positive-semidefinite")


def _correlated(deviates: Any, factor: Any, centre: Any) -> Any:
    result = deviates.reshape(-1, length(centre)) @ factor
    result += centre
    return result.reshape(deviates.shape)
