"""`np.random.randint` and `Generator.integers`."""

from typing import Any

import numpy as np

from mulga import types
from mulga._lib.generators import STRIP, method
from mulga._lib.intrinsics import (
    allocate,
    broadcast_shape,
    call_runtime,
    cast,
    evaluate,
    leading_zeros,
    length,
    select,
    truth,
    type_of,
)
from mulga._lib.kinds import is_integer
from mulga._lib.options import dtype_or
from mulga._lib.random_arguments import any_array, any_integers, sample_into, sample_shape
from mulga._lib.random_sources import STREAM, up_to
from mulga._lib.registry import implements
from mulga._lib.scalars import mark
from mulga._lib.shapes import flat
from mulga.errors import TypingError
from mulga.types import int64, uint64


@implements(np.random.randint)
def randint(low: Any, high: Any = None, size: Any = None, dtype: Any = None) -> Any:
    return _integers(None, low, high, size, dtype, False)


@method
def integers(
    rng: Any, low: Any, high: Any = None, size: Any = None, dtype: Any = None, endpoint: Any = False
) -> Any:
    return _integers(rng, low, high, size, dtype, truth(endpoint))


def _limits(dtype: Any) -> tuple[int, int, int]:
    """The number of bits, and the smallest and the largest value."""
    if not is_integer(dtype):
        raise TypingError(f"the dtype of random integers must be an integer or bool, not {dtype}")
    if isinstance(dtype, types.Boolean):
        return 1, 0, 1
    limits = np.iinfo(dtype.name)
    return limits.bits, limits.min, limits.max


def _integers(source: Any, low: Any, high: Any, size: Any, dtype: Any, endpoint: Any) -> Any:
    element = dtype_or(dtype, int64)
    if high is None:
        bounds = 0, any_integers(low, "low"), endpoint
    else:
        bounds = any_integers(low, "low"), any_integers(high, "high"), endpoint
    if size is None and not any_array(bounds):
        return mark(_one(source, element, *bounds), source is None and dtype is None)
    shape = broadcast_shape(*bounds) if size is None else sample_shape(size)
    samples = allocate(shape, element, "C", False)
    if samples.size == 0:
        return samples
    if any_array(bounds):
        _fill_between_arrays(source, samples, *bounds)
    else:
        _fill(source, flat(samples), cast(bounds[0], int64), _reach(element, *bounds))
    return samples


def _reach(dtype: Any, low: Any, high: Any, endpoint: Any) -> Any:
    """The distance from the first value to the last, as an int64 that may have wrapped."""
    _, smallest, largest = evaluate(_limits, dtype)
    last = cast(high, int64) - select(endpoint, 0, 1)
    if low < smallest:
        raise ValueError("low is out of bounds for the dtype")
    if high > 0 and cast(last, uint64) > cast(largest, uint64):
        raise ValueError("high is out of bounds for the dtype")
    if select(endpoint, low > high, low >= high):
        raise ValueError("there is no integer between low and high")
    return last - cast(low, int64)


def _one(source: Any, dtype: Any, low: Any, high: Any, endpoint: Any) -> Any:
    reach = _reach(dtype, low, high, endpoint)
    if evaluate(_limits, dtype)[0] >= 32:
        return cast(cast(low, int64) + up_to(source, reach), dtype)
    only = allocate((1,), dtype, "C", False)
    _fill(source, only, cast(low, int64), reach)
    return only[0]


def _fill(source: Any, elements: Any, first: Any, reach: Any) -> None:
    bits = evaluate(_limits, type_of(elements).dtype)[0]
    if source is None:
        pool = 1
        for i in range(length(elements)):
            offset, pool = _legacy_up_to(reach, bits, pool)
            elements[i] = cast(first + offset, elements.dtype)
        return
    # Narrow integers are cut from words, so the end of a strip would lose some bits.
    step = STRIP if bits >= 32 else length(elements)
    for start in range(0, length(elements), step):
        strip = elements[start : start + step]
        arguments = strip, length(strip), bits, first, reach
        call_runtime("mulga_generator_fill_integers", None, source, *arguments)


def _fill_between_arrays(source: Any, samples: Any, low: Any, high: Any, endpoint: Any) -> None:
    """Each element holds its reach, then its draw, then the result: all wrap in the same way."""
    dtype = type_of(samples).dtype
    bits = evaluate(_limits, dtype)[0]
    sample_into(samples, _reach, dtype, low, high, endpoint)
    elements = flat(samples)
    if source is None:
        pool = 1
        for i in range(length(elements)):
            reach = cast(elements[i], int64) & (1 << bits) - 1
            elements[i], pool = _legacy_up_to(reach, bits, pool)
    else:
        arguments = elements, length(elements), bits
        call_runtime("mulga_generator_replace_by_integers", None, source, *arguments)
    sample_into(samples, _wrapping_sum, samples, low)


def _wrapping_sum(a: Any, b: Any) -> Any:
    return cast(a, int64) + cast(b, int64)


def _legacy_up_to(last: Any, bits: int, pool: Any) -> Any:
    """A draw, and the new pool.

    NumPy cuts draws of under 32 bits from one word. `pool` has the word's unused bits, below a 1.
    """
    if bits >= 32:
        return up_to(None, last), pool
    if last == 0:
        return 0, pool
    mask = (1 << 64 - leading_zeros(last)) - 1
    value = last + 1
    while value > last:
        if pool == 1:
            pool = call_runtime("mulga_random_bits", int64, STREAM, 32) | 1 << 32
        value = pool & mask
        pool >>= bits
    return value, pool
