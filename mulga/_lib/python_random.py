"""The `random` module, on compiled code's own generator."""

import math
import random
from typing import Any

from mulga._lib import intrinsics
from mulga._lib.intrinsics import (
    call_runtime,
    cast,
    is_constant,
    leading_zeros,
    length,
    libm,
    weaken,
)
from mulga._lib.kinds import is_array, is_integer, is_list, is_real, is_sequence
from mulga._lib.random_arguments import integer, real, require
from mulga._lib.registry import implements
from mulga._lib.scalars import magnitude, to_index
from mulga.types import float64, int64, uint64

_STREAM = 0


@implements(random.random)
def random_() -> Any:
    return intrinsics.random(_STREAM)


@implements(random.seed, each=is_integer)
def seed(a: Any) -> None:
    call_runtime("mulga_random_seed", None, _STREAM, cast(magnitude(a), int64))


# Integers and sequences


def _up_to(last: Any) -> Any:
    """From 0 to `last` inclusive. Both are int64 values that are read as unsigned."""
    return call_runtime("mulga_random_python_up_to", int64, _STREAM, last, leading_zeros(last + 1))


def _index(x: Any, name: str) -> Any:
    return to_index(integer(x, name))


@implements(random.getrandbits)
def getrandbits(k: Any, /) -> Any:
    count = _index(k, "k")
    if count < 0:
        raise ValueError("the number of bits must not be negative")
    if count > 64:
        raise OverflowError("getrandbits() gives at most 64 bits in compiled code")
    bits = call_runtime("mulga_random_bits", int64, _STREAM, count)
    if is_constant(k) and k < 64:
        return weaken(bits)
    return cast(bits, uint64)


@implements(random.randint)
def randint(a: Any, b: Any) -> Any:
    first, last = _index(a, "a"), _index(b, "b")
    if last < first:
        raise ValueError(f"randint({first}, {last}) has an empty range")
    return weaken(first + _up_to(last - first))


@implements(random.randrange)
def randrange(start: Any, stop: Any = None, step: Any = 1) -> Any:
    stride = _index(step, "step")
    if stop is not None:
        return _from_range(_index(start, "start"), _index(stop, "stop"), stride)
    if stride != 1:
        raise TypeError("randrange() needs a stop to go with its step")
    return _from_range(0, _index(start, "start"), 1)


def _from_range(start: Any, stop: Any, step: Any) -> Any:
    if step == 0:
        raise ValueError("the step of randrange() must not be zero")
    if stop <= start if step > 0 else stop >= start:
        raise ValueError(f"randrange({start}, {stop}, {step}) has an empty range")
    reach = cast(stop - start - 1 if step > 0 else start - stop - 1, uint64)
    last = cast(intrinsics.quotient(reach, magnitude(step)), int64)
    return weaken(start + step * _up_to(last))


@implements(random.choice)
def choice(seq: Any) -> Any:
    require(seq, is_sequence, "seq", "a list, a tuple, a range or an array")
    if length(seq) == 0:
        raise IndexError("cannot choose from an empty sequence")
    return seq[_up_to(length(seq) - 1)]


def _is_vector(t: Any) -> bool:
    return is_list(t) or (is_array(t) and t.ndim == 1)


@implements(random.shuffle)
def shuffle(x: Any) -> None:
    require(x, _is_vector, "x", "a list or a 1-d array")
    for i in range(length(x) - 1, 0, -1):
        j = _up_to(i)
        x[i], x[j] = x[j], x[i]


# Distributions


@implements(random.uniform, each=is_real)
def uniform(a: Any, b: Any) -> Any:
    return a + (b - a) * intrinsics.random(_STREAM)


def _variate(name: str, *parameters: Any) -> Any:
    return weaken(call_runtime(name, float64, _STREAM, *parameters))


def _exponential() -> Any:
    return -libm("log", 1.0 - intrinsics.random(_STREAM))


@implements(random.gauss)
def gauss(mu: Any = 0.0, sigma: Any = 1.0) -> Any:
    return real(mu, "mu") + _variate("mulga_random_gauss") * real(sigma, "sigma")


@implements(random.normalvariate)
def normalvariate(mu: Any = 0.0, sigma: Any = 1.0) -> Any:
    return real(mu, "mu") + _variate("mulga_random_normal_variate") * real(sigma, "sigma")


@implements(random.lognormvariate)
def lognormvariate(mu: Any, sigma: Any) -> Any:
    return math.exp(normalvariate(mu, sigma))


@implements(random.expovariate)
def expovariate(lambd: Any = 1.0) -> Any:
    return _exponential() / real(lambd, "lambd")


@implements(random.triangular)
def triangular(low: Any = 0.0, high: Any = 1.0, mode: Any = None) -> Any:
    start, end = real(low, "low"), real(high, "high")
    u = intrinsics.random(_STREAM)
    peak = 0.5
    if mode is not None:
        if end - start == 0.0:
            return start
        peak = (real(mode, "mode") - start) / (end - start)
    if u > peak:
        return end + (start - end) * math.sqrt((1.0 - u) * (1.0 - peak))
    return start + (end - start) * math.sqrt(u * peak)


@implements(random.gammavariate)
def gammavariate(alpha: Any, beta: Any) -> Any:
    shape, scale = real(alpha, "alpha"), real(beta, "beta")
    if shape <= 0.0 or scale <= 0.0:
        raise ValueError("alpha and beta must be positive")
    return _variate("mulga_random_gamma_variate", shape) * scale


@implements(random.betavariate)
def betavariate(alpha: Any, beta: Any) -> Any:
    x = gammavariate(alpha, 1.0)
    return x / (x + gammavariate(real(beta, "beta"), 1.0)) if x != 0.0 else 0.0


@implements(random.paretovariate)
def paretovariate(alpha: Any) -> Any:
    return (1.0 - intrinsics.random(_STREAM)) ** (-1.0 / real(alpha, "alpha"))


@implements(random.weibullvariate)
def weibullvariate(alpha: Any, beta: Any) -> Any:
    return real(alpha, "alpha") * _exponential() ** (1.0 / real(beta, "beta"))


@implements(random.vonmisesvariate)
def vonmisesvariate(mu: Any, kappa: Any) -> Any:
    return _variate("mulga_random_von_mises_variate", real(mu, "mu"), real(kappa, "kappa"))
