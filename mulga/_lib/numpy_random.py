"""`np.random`'s module-level functions, on compiled code's own generator."""

from typing import Any

import numpy as np

from mulga._lib import random_distributions  # noqa: F401 (it registers more)
from mulga._lib.intrinsics import call_runtime, cast, length, random
from mulga._lib.kinds import is_integer
from mulga._lib.random_arguments import repeat, sample
from mulga._lib.random_parameters import interval
from mulga._lib.registry import implements
from mulga.types import float64, int64

_STREAM = 1


@implements(np.random.seed, each=is_integer)
def seed_(seed: Any) -> None:
    if (seed < 0) | (seed > 0xFFFFFFFF):
        raise ValueError("Seed must be between 0 and 2**32 - 1")
    call_runtime("mulga_random_seed", None, _STREAM, cast(seed, int64))


def _unit() -> Any:
    return random(_STREAM)


@implements(np.random.random, np.random.random_sample, np.random.ranf, np.random.sample)
def random_sample(size: Any = None) -> Any:
    return repeat(_unit, float64, size)


@implements(np.random.rand, each=is_integer)
def rand(*shape: Any) -> Any:
    if length(shape) == 0:
        return random(_STREAM)
    return random_sample(shape)


def _stretched(start: Any, width: Any) -> Any:
    return start + width * random(_STREAM)


@implements(np.random.uniform)
def uniform(low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
    return sample(_stretched, float64, size, *interval(low, high))
