"""The functions of `math` that come down to one instruction or one call of the C library."""

import math
from typing import Any

from mulga._lib.intrinsics import cast, libm, type_of, weaken
from mulga._lib.kinds import is_real
from mulga._lib.registry import implements, overload
from mulga._lib.scalars import float_to_int, is_finite, is_inf, is_nan, to_float, to_floats, widen
from mulga.types import float64

_UNARY = (
    "sqrt", "fabs", "exp", "exp2", "expm1", "log2", "log10", "log1p", "sin", "cos", "tan", "asin",
    "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "cbrt", "erf", "erfc",
    "lgamma",
)  # fmt: skip
_BINARY = ("atan2", "copysign", "fmod", "nextafter", "pow", "remainder")

_DEGREES_PER_RADIAN = 180.0 / math.pi
_RADIANS_PER_DEGREE = math.pi / 180.0


def _unary(name: str) -> Any:
    def function(x: Any, /) -> Any:
        return weaken(libm(name, to_float(x)))

    return function


def _binary(name: str) -> Any:
    def function(x: Any, y: Any, /) -> Any:
        x, y = to_floats(x, y)
        return weaken(libm(name, x, y))

    return function


def _to_integer(name: str) -> Any:
    def function(x: Any, /) -> Any:
        if type_of(x)._kind == "f":
            return float_to_int(libm(name, to_float(x)))
        return weaken(widen(x))

    return function


for _names, _make in (
    (_UNARY, _unary),
    (_BINARY, _binary),
    (("floor", "ceil", "trunc"), _to_integer),
):
    for _name in _names:
        implements(getattr(math, _name), each=is_real)(_make(_name))
implements(math.gamma, each=is_real)(_unary("tgamma"))


@overload(math.log)
def choose_log(x: Any, base: Any = None, /) -> Any:
    if not is_real(x):
        return None
    if base is None:
        return _unary("log")
    return _log_to_base if is_real(base) else None


def _log_to_base(x: Any, base: Any) -> Any:
    x, base = to_floats(x, base)
    return weaken(libm("log", x) / libm("log", base))


def _fma(x: Any, y: Any, z: Any, /) -> Any:
    return weaken(libm("fma", cast(x, float64), cast(y, float64), cast(z, float64)))


if hasattr(math, "fma"):  # Python 3.13
    implements(math.fma, each=is_real)(_fma)


@implements(math.degrees, each=is_real)
def degrees(x: Any, /) -> Any:
    value = to_float(x)
    return weaken(value * cast(_DEGREES_PER_RADIAN, type_of(value)))


@implements(math.radians, each=is_real)
def radians(x: Any, /) -> Any:
    value = to_float(x)
    return weaken(value * cast(_RADIANS_PER_DEGREE, type_of(value)))


@implements(math.isnan, each=is_real)
def isnan(x: Any, /) -> Any:
    return weaken(is_nan(x))


@implements(math.isinf, each=is_real)
def isinf(x: Any, /) -> Any:
    return weaken(is_inf(to_float(x)))


@implements(math.isfinite, each=is_real)
def isfinite(x: Any, /) -> Any:
    return weaken(is_finite(to_float(x)))
