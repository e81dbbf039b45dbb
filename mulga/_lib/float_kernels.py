"""The ufunc kernels for float32 and float64. None raises."""

import math
from typing import Any

from mulga._lib.arithmetic import float_floordiv, float_mod
from mulga._lib.intrinsics import cast, divide, libm, select, strictly, type_of
from mulga._lib.real_kernels import REAL_KERNELS
from mulga._lib.scalars import INF, NAN, is_finite, is_inf, is_nan

_PI = math.pi
_LN2 = math.log(2.0)
_LOG2_E = math.log2(math.e)

_UNARY = (
    "sqrt", "cbrt", "fabs", "floor", "ceil", "trunc", "rint", "exp", "exp2", "expm1", "log", "log2",
    "log10", "log1p", "sin", "cos", "tan", "sinh", "cosh", "tanh",
)  # fmt: skip
_INVERTED = ("sin", "cos", "tan", "sinh", "cosh", "tanh")


def _unary(name: str) -> Any:
    def kernel(x: Any) -> Any:
        return libm(name, x)

    return kernel


def _binary(name: str) -> Any:
    def kernel(a: Any, b: Any) -> Any:
        return libm(name, a, b)

    return kernel


def _divide(a: Any, b: Any) -> Any:
    return divide(a, b)


def _reciprocal(x: Any) -> Any:
    return divide(cast(1, type_of(x)), x)


def _floor_divide(a: Any, b: Any) -> Any:
    return strictly(float_floordiv, a, b)


def _remainder(a: Any, b: Any) -> Any:
    return strictly(float_mod, a, b)


def _divmod(a: Any, b: Any) -> Any:
    return _floor_divide(a, b), _remainder(a, b)


def _minimum(a: Any, b: Any) -> Any:
    return select((a < b) | (a != a), a, b)


def _maximum(a: Any, b: Any) -> Any:
    return select((a > b) | (a != a), a, b)


def _fmin(a: Any, b: Any) -> Any:
    return select((a < b) | (b != b), a, b)


def _fmax(a: Any, b: Any) -> Any:
    return select((a > b) | (b != b), a, b)


def _degrees(x: Any) -> Any:
    return x * divide(cast(180, type_of(x)), cast(_PI, type_of(x)))


def _radians(x: Any) -> Any:
    return x * divide(cast(_PI, type_of(x)), cast(180, type_of(x)))


def _signbit(x: Any) -> Any:
    return libm("copysign", cast(1, type_of(x)), x) < 0


def _heaviside(x: Any, at_zero: Any) -> Any:
    return select(x != x, x, select(x == 0, at_zero, cast(x > 0, type_of(x))))


def _spacing(x: Any) -> Any:
    away = cast(select(x < 0, -INF, INF), type_of(x))
    return select(is_inf(x), cast(NAN, type_of(x)), libm("nextafter", x, away) - x)


def _logaddexp(a: Any, b: Any) -> Any:
    if a == b:  # Equal infinities have no difference.
        return a + cast(_LN2, type_of(a))
    return _maximum(a, b) + libm("log1p", libm("exp", -libm("fabs", a - b)))


def _logaddexp2(a: Any, b: Any) -> Any:
    if a == b:
        return a + cast(1, type_of(a))
    excess = libm("log1p", libm("exp2", -libm("fabs", a - b)))
    return _maximum(a, b) + cast(_LOG2_E, type_of(a)) * excess


KERNELS: dict[str, Any] = {
    **REAL_KERNELS,
    **{name: _unary(name) for name in _UNARY},
    **{"arc" + name: _unary("a" + name) for name in _INVERTED},
    **{name: _binary(name) for name in ("copysign", "fmod", "hypot", "nextafter")},
    "absolute": _unary("fabs"),
    "arctan2": _binary("atan2"),
    "power": _binary("pow"),
    "float_power": _binary("pow"),
    "divide": _divide,
    "reciprocal": _reciprocal,
    "floor_divide": _floor_divide,
    "remainder": _remainder,
    "divmod": _divmod,
    "minimum": _minimum,
    "maximum": _maximum,
    "fmin": _fmin,
    "fmax": _fmax,
    "degrees": _degrees,
    "rad2deg": _degrees,
    "radians": _radians,
    "deg2rad": _radians,
    "isnan": is_nan,
    "isinf": is_inf,
    "isfinite": is_finite,
    "signbit": _signbit,
    "heaviside": _heaviside,
    "spacing": _spacing,
    "logaddexp": _logaddexp,
    "logaddexp2": _logaddexp2,
    "frexp": math.frexp,
    "ldexp": math.ldexp,
    "modf": math.modf,
}
