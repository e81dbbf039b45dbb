"""The functions of `math` that take floats apart or measure them."""

import math
from typing import Any

from mulga._lib.intrinsics import bitcast, cast, libm, select, strictly, type_of, weaken
from mulga._lib.kinds import is_integer, is_real
from mulga._lib.registry import implements, overload
from mulga._lib.scalars import INF, is_finite, is_inf, power_of_two, to_float
from mulga.types import float64, int64

_SMALLEST_NORMAL = 2.0**-1022
# Scaling any finite float64 by 2 to this power overflows, and by its inverse gives 0.
_SATURATING_EXPONENT = 2200
_FRACTION_BITS = 2**52 - 1


@implements(math.frexp, each=is_real)
def frexp(x: Any, /) -> Any:
    value = cast(x, float64)
    subnormal = libm("fabs", value) < _SMALLEST_NORMAL
    bits = bitcast(select(subnormal, value * 2.0**64, value), int64)
    exponent = ((bits >> 52) & 0x7FF) - select(subnormal, 1022 + 64, 1022)
    fraction = libm("copysign", bitcast((bits & _FRACTION_BITS) | (1022 << 52), float64), value)
    ordinary = (value != 0) & is_finite(value)
    fraction = cast(select(ordinary, fraction, value), type_of(to_float(x)))
    return weaken(fraction), weaken(select(ordinary, exponent, 0))


@overload(math.ldexp)
def choose_ldexp(x: Any, i: Any, /) -> Any:
    return ldexp if is_real(x) and is_integer(i) else None


def ldexp(x: Any, i: Any) -> Any:
    fraction, exponent = frexp(cast(x, float64))
    shift = select(i < -_SATURATING_EXPONENT, -_SATURATING_EXPONENT, cast(i, int64))
    shift = select(i > _SATURATING_EXPONENT, _SATURATING_EXPONENT, shift)
    # The first factor is exact, so a subnormal result is rounded once.
    total = min(max(exponent + shift, -2000), 2000)
    half = total >> 1
    scaled = strictly(_scale_twice, fraction, half, total - half)
    return weaken(cast(scaled, type_of(to_float(x))))


def _scale_twice(x: Any, first: Any, second: Any) -> Any:
    return x * power_of_two(first) * power_of_two(second)


@implements(math.modf, each=is_real)
def modf(x: Any, /) -> Any:
    value = to_float(x)
    whole = libm("trunc", value)
    fraction = select(is_inf(value), cast(0, type_of(value)), value - whole)
    return weaken(libm("copysign", fraction, value)), weaken(whole)


@implements(math.ulp, each=is_real)
def ulp(x: Any, /) -> Any:
    size = libm("fabs", cast(x, float64))
    if not is_finite(size):
        return weaken(size)
    above = libm("nextafter", size, INF)
    if above == INF:
        return weaken(size - libm("nextafter", size, 0.0))
    return weaken(above - size)


@implements(math.isclose, each=is_real)
def isclose(a: Any, b: Any, *, rel_tol: Any = 1e-09, abs_tol: Any = 0.0) -> Any:
    if (rel_tol < 0) | (abs_tol < 0):
        raise ValueError("tolerances must be non-negative")
    x = cast(a, float64)
    y = cast(b, float64)
    gap = libm("fabs", x - y)
    near = (gap <= libm("fabs", rel_tol * x)) | (gap <= libm("fabs", rel_tol * y))
    return weaken((x == y) | (is_finite(x) & is_finite(y) & (near | (gap <= abs_tol))))
