"""The window functions, and the Bessel function that Kaiser's is made of."""

import math
from typing import Any

import numpy as np

from mulga._lib.broadcasting import map_arrays
from mulga._lib.intrinsics import cast, divide, length, libm, select, type_of
from mulga._lib.kinds import is_definite, is_real
from mulga._lib.nested import as_array
from mulga._lib.registry import implements
from mulga.types import float64

# Either series is accurate to the last digit on its side of this, with these numbers of terms.
_SERIES_LIMIT = 20.0
_POWER_TERMS = tuple(1 / math.factorial(k) ** 2 for k in range(36))
_ASYMPTOTIC_TERMS = tuple(math.comb(2 * k, k) ** 2 * math.factorial(k) / 32**k for k in range(24))


def _horner(terms: Any, x: Any) -> Any:
    total = 0.0
    for k in range(length(terms) - 1, -1, -1):
        total = total * x + terms[k]
    return total


def _bessel(value: Any) -> Any:
    x = abs(cast(value, float64))
    if x <= _SERIES_LIMIT:
        return _horner(_POWER_TERMS, x * x / 4)
    series = _horner(_ASYMPTOTIC_TERMS, divide(1.0, x))
    return divide(libm("exp", x) * series, libm("sqrt", math.tau * x))


@implements(np.i0, each=is_definite)
def i0(x: Any) -> Any:
    a = as_array(x)
    if type_of(a).dtype._kind == "c":
        raise TypeError("np.i0() does not take complex numbers")
    return map_arrays(_bessel, type_of(a).dtype if a.dtype.kind == "f" else float64, None, a)


def _window(shape: Any, size: Any, *parameters: Any) -> Any:
    """Samples a function of the position, which runs from -1 to 1."""
    points = cast(size, float64)
    offsets = np.arange(1 - points, select(points < 1, 1 - points, points), 2.0)
    result = map_arrays(shape, float64, offsets, offsets, points - 1, *parameters)
    if points == 1:
        result[0] = 1.0
    return result


def _cosine(offset: Any, span: Any) -> Any:
    return libm("cos", divide(math.pi * offset, span))


def _hann(offset: Any, span: Any) -> Any:
    return 0.5 + 0.5 * _cosine(offset, span)


def _hamming(offset: Any, span: Any) -> Any:
    return 0.54 + 0.46 * _cosine(offset, span)


def _blackman(offset: Any, span: Any) -> Any:
    return 0.42 + 0.5 * _cosine(offset, span) + 0.08 * _cosine(2 * offset, span)


def _bartlett(offset: Any, span: Any) -> Any:
    return 1 - divide(abs(offset), span)


def _kaiser(offset: Any, span: Any, beta: Any, peak: Any) -> Any:
    position = divide(offset, span)
    return divide(_bessel(beta * libm("sqrt", 1 - position * position)), peak)


def _register(target: Any, shape: Any) -> None:
    @implements(target, each=is_real)
    def window(M: Any) -> Any:
        return _window(shape, M)


_register(np.hanning, _hann)
_register(np.hamming, _hamming)
_register(np.blackman, _blackman)
_register(np.bartlett, _bartlett)


@implements(np.kaiser, each=is_real)
def kaiser(M: Any, beta: Any) -> Any:
    if M != int(M):
        raise ValueError("the length of a Kaiser window must be a whole number")
    return _window(_kaiser, M, cast(beta, float64), _bessel(beta))
