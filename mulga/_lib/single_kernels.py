"""Ufunc kernels for float32 that work in float64, whose spare bits make a short polynomial enough.

They are several times faster than SLEEF's, which carry each number in two floats.
"""

from typing import Any

from mulga._lib.gpu_intrinsics import on_gpu
from mulga._lib.intrinsics import bitcast, cast, divide, libm, select, strictly
from mulga.types import float32, float64, int64

_LN2 = 0.6931471805599453
_LOG2_E = 1.4426950408889634
#: Adding it rounds to a whole number, and leaves that number's biased exponent in the low bits.
_ROUNDER = 1.5 * 2.0**52 + 1023
#: Beyond it, `exp` is 0 or infinite as a float32.
_LIMIT = 120.0


def _expm1(x: Any) -> Any:
    """Of a float64, to 1 part in 10**9."""
    x = select(x > _LIMIT, _LIMIT, select(x < -_LIMIT, -_LIMIT, x))
    rounded = x * _LOG2_E + _ROUNDER
    scale = bitcast(bitcast(rounded, int64) << 52, float64)
    r = x - (rounded - _ROUNDER) * _LN2
    square = r * r
    low = (1 / 2 + r * (1 / 6)) + square * (1 / 24 + r * (1 / 120))
    high = (1 / 720 + r * (1 / 5040)) + square * (1 / 40320)
    return scale * (r + square * (low + square * square * high)) + (scale - 1.0)


def _tanh_of_size(size: Any) -> Any:
    grown = _expm1(size + size)
    return divide(grown, grown + 2.0)


def _sinh_of_size(size: Any) -> Any:
    grown = _expm1(size)
    return 0.5 * (grown + divide(grown, grown + 1.0))


def _cosh_of_size(size: Any) -> Any:
    power = _expm1(size) + 1.0
    return 0.5 * (power + divide(1.0, power))


def _in_double(function: Any, x: Any) -> Any:
    return cast(strictly(function, cast(x, float64)), float32)


def _kernel(name: str, function: Any, takes_size: bool, keeps_sign: bool) -> Any:
    def kernel(x: Any) -> Any:
        if on_gpu():  # where float64 is slow
            return libm(name, x)
        result = _in_double(function, libm("fabs", x) if takes_size else x)
        return libm("copysign", result, x) if keeps_sign else result

    return kernel


KERNELS = {
    "expm1": _kernel("expm1", _expm1, takes_size=False, keeps_sign=True),
    "tanh": _kernel("tanh", _tanh_of_size, takes_size=True, keeps_sign=True),
    "sinh": _kernel("sinh", _sinh_of_size, takes_size=True, keeps_sign=True),
    "cosh": _kernel("cosh", _cosh_of_size, takes_size=True, keeps_sign=False),
}
