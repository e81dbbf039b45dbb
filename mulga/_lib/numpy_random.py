"""`np.random`'s module-level functions, on compiled code's own generator."""

from typing import Any

import numpy as np

from mulga._lib.intrinsics import allocate, call_runtime, cast, length, random, weaken
from mulga._lib.kinds import is_integer, is_none, is_real
from mulga._lib.registry import implements, overload
from mulga._lib.scalars import is_finite
from mulga._lib.shapes import as_shape, flat, is_shape
from mulga.types import float64, int64

_STREAM = 1


@implements(np.random.seed, each=is_integer)
def seed_(seed: Any) -> None:
    if (seed < 0) | (seed > 0xFFFFFFFF):
        raise ValueError("Seed must be between 0 and 2**32 - 1")
    call_runtime("mulga_random_seed", None, _STREAM, cast(seed, int64))


@implements(
    np.random.random,
    np.random.random_sample,
    np.random.ranf,
    np.random.sample,
    each=lambda t: is_none(t) or is_shape(t),
)
def random_sample(size: Any = None) -> Any:
    if size is None:
        return random(_STREAM)
    samples = allocate(as_shape(size), float64, "C", False)
    elements = flat(samples)
    for i in range(length(elements)):
        elements[i] = random(_STREAM)
    return samples


@implements(np.random.rand, each=is_integer)
def rand(*shape: Any) -> Any:
    if length(shape) == 0:
        return random(_STREAM)
    return random_sample(shape)


@overload(np.random.uniform)
def choose_uniform(low: Any = float64, high: Any = float64, size: Any = None) -> Any:
    fits = is_real(low) and is_real(high) and (is_none(size) or is_shape(size))
    return _uniform if fits else None


def _uniform(low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
    start = cast(low, float64)
    width = cast(high, float64) - start
    if not is_finite(width):
        raise OverflowError("Range exceeds valid bounds")
    if size is None:
        return weaken(start + width * random(_STREAM))
    samples = random_sample(size)
    elements = flat(samples)
    for i in range(length(elements)):
        elements[i] = start + width * elements[i]
    return samples
