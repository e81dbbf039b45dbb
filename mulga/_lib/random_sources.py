"""What `np.random` and `Generator` share. A *source* is a generator, or None for `np.random`."""

from typing import Any

from mulga._lib import generators
from mulga._lib.intrinsics import call_runtime, leading_zeros, random
from mulga.types import float64, int64

STREAM = 1


def unit(source: Any) -> Any:
    """A uniform float64 in [0, 1)."""
    return (
        random(STREAM) if source is None else generators.draw(source, "standard_uniform", float64)
    )


def up_to(source: Any, last: Any) -> Any:
    """From 0 to `last` inclusive. Both are int64 values that are read as unsigned."""
    if source is None:
        return call_runtime("mulga_random_numpy_up_to", int64, STREAM, last, leading_zeros(last))
    return generators.up_to(source, last)


def standard_gamma(source: Any, shape: Any) -> Any:
    if source is None:
        return call_runtime("mulga_random_gamma", float64, STREAM, shape, 1.0)
    return generators.draw(source, "standard_gamma", float64, shape)


def binomial(source: Any, trials: Any, chance: Any) -> Any:
    if source is not None:
        return generators.draw(source, "binomial", int64, chance, trials)
    return call_runtime("mulga_random_binomial", int64, STREAM, trials, chance)
