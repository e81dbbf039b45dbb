"""The functions of `np.random` that pick integers or elements."""

from typing import Any

import numpy as np

from mulga import types
from mulga._lib.intrinsics import (
    allocate,
    call_runtime,
    cast,
    leading_zeros,
    length,
    random,
    strictly,
    type_of,
)
from mulga._lib.kinds import is_array, is_integer, is_none, is_real, is_tuple
from mulga._lib.options import read_dtype
from mulga._lib.random_arguments import integer, real, repeat, require, sample_shape
from mulga._lib.registry import implements, overload
from mulga._lib.scalars import mark, to_index, two_sum
from mulga._lib.shapes import flat, product
from mulga.errors import TypingError
from mulga.types import float64, int64, uint64

_STREAM = 1


def _up_to(last: Any) -> Any:
    """From 0 to `last` inclusive. Both are int64 values that are read as unsigned."""
    return call_runtime("mulga_random_numpy_up_to", int64, _STREAM, last, leading_zeros(last))


# randint


@overload(np.random.randint)
def choose_randint(low: Any, high: Any = None, size: Any = None, dtype: Any = None) -> Any:
    element = read_dtype(dtype, int64)
    if not is_integer(element):
        raise TypingError(f"the dtype of randint() must be an integer or bool type, not {element}")
    if isinstance(element, types.Boolean):
        bits, smallest, largest = 1, 0, 1
    else:
        limits = np.iinfo(element.name)
        bits, smallest, largest = limits.bits, limits.min, limits.max
    weak = is_none(dtype)

    def randint(low: Any, high: Any = None, size: Any = None, dtype: Any = None) -> Any:
        if size is None:
            first, reach = _bounds(low, high, smallest, largest)
            offset = _up_to(reach) if bits >= 32 else _narrow_up_to(reach, bits, 1)[0]
            return mark(cast(first + offset, element), weak)
        samples = allocate(sample_shape(size), element, "C", False)
        if samples.size != 0:
            first, reach = _bounds(low, high, smallest, largest)
            _fill(flat(samples), first, reach, bits)
        return samples

    return randint


def _bounds(low: Any, high: Any, smallest: int, largest: int) -> Any:
    """The first value and the distance to the last, as int64 values that may have wrapped."""
    if high is None:
        return _bounds(0, integer(low, "low"), smallest, largest)
    start, stop = integer(low, "low"), integer(high, "high")
    last = cast(stop, int64) - 1
    if start < smallest:
        raise ValueError("low is out of bounds for the dtype")
    if stop > 0 and cast(last, uint64) > cast(largest, uint64):
        raise ValueError("high is out of bounds for the dtype")
    if start >= stop:
        raise ValueError("low >= high")
    return cast(start, int64), last - cast(start, int64)


def _fill(elements: Any, first: Any, reach: Any, bits: int) -> None:
    pool = 1
    for i in range(length(elements)):
        if bits >= 32:
            offset = _up_to(reach)
        else:
            offset, pool = _narrow_up_to(reach, bits, pool)
        elements[i] = cast(first + offset, elements.dtype)


def _narrow_up_to(last: Any, bits: int, pool: Any) -> Any:
    """A draw for a dtype of under 32 bits, and the new pool.

    NumPy cuts several such draws from one word. `pool` has the word's unused bits, below a 1.
    """
    if last == 0:
        return 0, pool
    mask = (1 << 64 - leading_zeros(last)) - 1
    value = last + 1
    while value > last:
        if pool == 1:
            pool = call_runtime("mulga_random_bits", int64, _STREAM, 32) | 1 << 32
        value = pool & mask
        pool >>= bits
    return value, pool


# shuffle and permutation


def _has_rows(t: Any) -> bool:
    return is_array(t) and t.ndim > 0


@implements(np.random.shuffle)
def shuffle(x: Any) -> None:
    require(x, _has_rows, "x", "an array of rank 1 or more")
    if x.size != 0:
        for i in range(length(x) - 1, 0, -1):
            j = _up_to(i)
            _swap(x, i, x, j)


def _swap(a: Any, i: Any, b: Any, j: Any) -> None:
    if a.ndim == 1:
        a[i], b[j] = b[j], a[i]
    else:
        for k in range(a.shape[1]):
            _swap(a[i], k, b[j], k)


def _shuffled_range(count: Any) -> Any:
    indices = allocate((count,), int64, "C", False)
    for i in range(count):
        indices[i] = i
    shuffle(indices)
    return indices


def _is_count_or_has_rows(t: Any) -> bool:
    return is_integer(t) or _has_rows(t)


@implements(np.random.permutation)
def permutation(x: Any) -> Any:
    require(x, _is_count_or_has_rows, "x", "an integer or an array of rank 1 or more")
    if not isinstance(x, np.ndarray):
        return _shuffled_range(max(to_index(x), 0))
    shuffled = x.copy()
    if x.size == 0:
        _shuffled_range(length(x))  # NumPy draws for rows that are empty, too
    shuffle(shuffled)
    return shuffled


# choice


def _is_population(t: Any) -> bool:
    return is_integer(t) or (is_array(t) and t.ndim == 1)


def _is_weights(t: Any) -> bool:
    if is_tuple(t):
        return len(t) > 0 and all(map(is_real, t))
    return is_array(t) and t.ndim == 1 and is_real(t.dtype)


@implements(np.random.choice)
def choice(a: Any, size: Any = None, replace: Any = True, p: Any = None) -> Any:
    require(a, _is_population, "a", "an integer or a 1-d array")
    if not isinstance(a, np.ndarray):
        return strictly(_choose_indices, to_index(a), size, replace, p)
    indices = strictly(_choose_indices, length(a), size, replace, p)
    if size is None:
        return a[indices]
    samples = allocate(indices.shape, a.dtype, "C", False)
    elements, positions = flat(samples), flat(indices)
    for i in range(length(elements)):
        elements[i] = a[positions[i]]
    return samples


def _choose_indices(count: Any, size: Any, replace: Any, p: Any) -> Any:
    wanted = 1 if size is None else product(sample_shape(size))
    if count <= 0 and wanted != 0:
        raise ValueError("cannot take samples from an empty population")
    if replace:
        if p is None:
            return repeat(_up_to, int64, size, count - 1)
        return repeat(_weighted_index, int64, size, _cumulative(_weights(p, count)))
    if wanted > count:
        raise ValueError("cannot take more samples than the population has when replace=False")
    if p is None:
        order = _shuffled_range(count)
    else:
        order = _weighted_order(_weights(p, count), wanted)
    if size is None:
        return int(order[0])
    indices = allocate(sample_shape(size), int64, "C", False)
    elements = flat(indices)
    for i in range(wanted):
        elements[i] = order[i]
    return indices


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


def _weighted_index(sums: Any) -> Any:
    """The first index whose cumulative probability exceeds a uniform draw."""
    u = random(_STREAM)
    low, high = 0, length(sums) - 1
    while low < high:
        middle = (low + high) >> 1
        if sums[middle] > u:
            high = middle
        else:
            low = middle + 1
    return low


def _weighted_order(weights: Any, wanted: Any) -> Any:
    """Distinct indices. Each round draws as many as are missing, and drops the repeats."""
    possible = 0
    for weight in weights:
        possible += weight > 0.0
    if possible < wanted:
        raise ValueError("p has fewer non-zero entries than the number of samples")
    order = allocate((wanted,), int64, "C", False)
    found = 0
    for _ in range(wanted):
        if found == wanted:
            break
        sums = _cumulative(weights)
        for _ in range(wanted - found):
            index = _weighted_index(sums)
            if weights[index] != 0.0:
                weights[index] = 0.0
                order[found] = index
                found += 1
    return order
