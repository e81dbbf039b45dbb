"""`np.random.choice` and `Generator.choice`."""

from typing import Any

import numpy as np

from mulga import types
from mulga._lib.axes import as_axis, as_integer
from mulga._lib.generators import method
from mulga._lib.intrinsics import (
    allocate,
    leading_zeros,
    length,
    select,
    strictly,
    type_of,
)
from mulga._lib.kinds import is_array, is_integer, is_real, is_sequence, is_tuple
from mulga._lib.random_arguments import real, repeat, require, sample_shape
from mulga._lib.random_shuffles import shuffled_range
from mulga._lib.random_sources import unit, up_to
from mulga._lib.registry import implements
from mulga._lib.scalars import to_index, two_sum
from mulga._lib.shapes import flat, product
from mulga.types import float64, int64

#: A generator shuffles the whole population only if that is larger than this, and the sample is
#: more than one of the two shares of it. The numbers are NumPy's: they decide the stream.
_SMALL_POPULATION = 10_000
_SHARE_IF_SHUFFLED = 50
_SHARE_IF_NOT_SHUFFLED = 20


def _is_population(t: Any) -> bool:
    return is_integer(t) or is_sequence(t)


def _is_vector(t: Any) -> bool:
    return bool(t.ndim == 1)


def _is_weights(t: Any) -> bool:
    if is_tuple(t):
        return len(t) > 0 and all(map(is_real, t))
    return is_array(t) and t.ndim == 1 and is_real(t.dtype)


@implements(np.random.choice)
def legacy_choice(a: Any, size: Any = None, replace: Any = True, p: Any = None) -> Any:
    require(a, _is_population, "a", "an integer or a 1-d array")
    if type_of(a)._kind in ("b", "i", "u"):
        return strictly(_choose_indices, None, to_index(a), size, replace, p, True)
    items = np.asarray(a)
    require(items, _is_vector, "a", "an integer or a 1-d array")
    return _taken(items, strictly(_choose_indices, None, length(items), size, replace, p, True), 0)


@method
def choice(
    rng: Any,
    a: Any,
    size: Any = None,
    replace: Any = True,
    p: Any = None,
    axis: Any = 0,
    shuffle: Any = True,
) -> Any:
    require(a, _is_population, "a", "an integer or a sequence")
    if type_of(a)._kind in ("b", "i", "u"):
        return strictly(_choose_indices, rng, to_index(a), size, replace, p, shuffle)
    items = np.asarray(a)
    if not -items.ndim <= as_integer(axis, "axis") < items.ndim:
        raise IndexError(f"axis {axis} is out of range")
    indices = strictly(_choose_indices, rng, items.shape[axis], size, replace, p, shuffle)
    return _taken(items, indices, axis)


def _taken(items: Any, indices: Any, axis: Any) -> Any:
    if items.ndim == 1:
        return items[indices]
    position = as_axis(axis, items.ndim)
    rows = np.moveaxis(items, position, 0)[indices]
    if type_of(indices)._kind != "array":
        return rows.copy()
    moved = np.moveaxis(rows, _counting(0, indices.ndim), _counting(position, indices.ndim))
    return np.asarray(moved, order="C")


def _counting(first: Any, count: Any) -> Any:
    return () if count == 0 else (first,) + _counting(first + 1, count - 1)


def _choose_indices(source: Any, count: Any, size: Any, replace: Any, p: Any, shuffle: Any) -> Any:
    wanted = 1 if size is None else product(sample_shape(size))
    if count <= 0 and wanted != 0:
        raise ValueError("cannot take samples from an empty population")
    if replace:
        if p is None and source is not None and size is not None:
            return source.integers(0, count, size)
        if p is None:
            return repeat(up_to, int64, size, source, count - 1)
        return repeat(_weighted_index, int64, size, source, _cumulative(_weights(p, count)))
    if wanted > count:
        raise ValueError("cannot take more samples than the population has when replace=False")
    indices = allocate((1,) if size is None else sample_shape(size), int64, "C", False)
    _pick_distinct(source, flat(indices), count, p, shuffle)
    return int(indices[0]) if size is None else indices


def _pick_distinct(source: Any, picks: Any, count: Any, p: Any, shuffle: Any) -> None:
    wanted = length(picks)
    share = select(shuffle, _SHARE_IF_SHUFFLED, _SHARE_IF_NOT_SHUFFLED)
    if p is not None:
        _pick_by_weight(source, picks, _weights(p, count))
    elif source is None:
        picks[:] = shuffled_range(None, count)[:wanted]
    elif count > _SMALL_POPULATION and wanted > count // share:
        everything = np.arange(count)
        _shuffle_tail(source, everything, max(count - wanted, 1))
        picks[:] = everything[count - wanted :]
    else:
        _pick_as_floyd(source, picks, count)
        if shuffle:
            _shuffle_tail(source, picks, 1)


def _shuffle_tail(rng: Any, items: Any, first: Any) -> None:
    for i in range(length(items) - 1, first - 1, -1):
        j = up_to(rng, i)
        items[i], items[j] = items[j], items[i]


def _pick_as_floyd(rng: Any, picks: Any, count: Any) -> None:
    """Each draw has one more candidate than the last, which it takes in place of a repeat."""
    wanted = length(picks)
    seen = allocate((1 << 64 - leading_zeros(wanted + wanted // 5),), int64, "C", True)
    for i in range(wanted):
        newest = count - wanted + i
        picks[i] = up_to(rng, newest)
        if not _add_to_set(seen, picks[i]):
            picks[i] = newest
            _add_to_set(seen, newest)


def _add_to_set(table: Any, index: Any) -> Any:
    """Whether it is new. The table holds each index plus 1, and its length is a power of two."""
    mask = length(table) - 1
    place = index & mask
    while table[place] != 0 and table[place] != index + 1:
        place = (place + 1) & mask
    is_new = table[place] == 0
    table[place] = index + 1
    return is_new


def _weights(p: Any, count: Any) -> Any:
    """A checked float64 copy of the probabilities."""
    require(p, _is_weights, "p", "a 1-d array or a tuple of real numbers")
    if length(p) != count:
        raise ValueError("a and p must have the same size")
    weights = allocate((count,), float64, "C", False)
    total = error = 0.0
    i = 0
    for weight in p:
        weights[i] = real(weight, "p")
        if not weights[i] >= 0.0:
            raise ValueError("probabilities must not be negative or NaN")
        total, lost = two_sum(total, weights[i])
        error += lost
        i += 1
    if not abs(total + error - 1.0) <= _tolerance(p):
        raise ValueError("probabilities do not sum to 1")
    return weights


def _tolerance(p: Any) -> Any:
    """The square root of the probabilities' machine epsilon."""
    if isinstance(p, np.ndarray) and type_of(p).dtype == types.float32:
        return 2.0**-11.5
    if isinstance(p, np.ndarray) and type_of(p).dtype == types.float16:
        return 2.0**-5
    return 2.0**-26


def _cumulative(weights: Any) -> Any:
    sums = allocate(weights.shape, float64, "C", False)
    total = 0.0
    for i in range(length(sums)):
        total += weights[i]
        sums[i] = total
    for i in range(length(sums)):
        sums[i] /= total
    return sums


def _weighted_index(source: Any, sums: Any) -> Any:
    """The first index whose cumulative probability exceeds a uniform draw."""
    u = unit(source)
    low, high = 0, length(sums) - 1
    while low < high:
        middle = (low + high) >> 1
        if sums[middle] > u:
            high = middle
        else:
            low = middle + 1
    return low


def _pick_by_weight(source: Any, picks: Any, weights: Any) -> None:
    """Distinct indices. Each round draws as many as are missing, and drops the repeats."""
    wanted = length(picks)
    possible = 0
    for weight in weights:
        possible += weight > 0.0
    if possible < wanted:
        raise ValueError("p has fewer non-zero entries than the number of samples")
    found = 0
    for _ in range(wanted):
        if found == wanted:
            break
        sums = _cumulative(weights)
        for _ in range(wanted - found):
            index = _weighted_index(source, sums)
            if weights[index] != 0.0:
                weights[index] = 0.0
                picks[found] = index
                found += 1
