"""The ufunc kernels for complex numbers, which NumPy orders by real and then imaginary part."""

import math
from typing import Any

from mulga._lib import complex_functions
from mulga._lib.complex_functions import isnan
from mulga._lib.complex_operators import (
    MAX_MULTIPLIED_EXPONENT,
    is_whole,
    is_zero,
    real_ratio,
    whole_power,
)
from mulga._lib.intrinsics import cast, divide, libm, make_complex, select, strictly, type_of
from mulga._lib.real_kernels import GENERAL_KERNELS
from mulga._lib.scalars import INF, NAN, is_inf
from mulga.types import complex128, float64, int64

_LN2 = math.log(2.0)
_LOG2_E = math.log2(math.e)
#: Parts beyond `_LARGE`, or below its reciprocal, are scaled before they are squared.
_LARGE = 2.0**400
_SCALE = 2.0**600
_INVERTIBLE = ("sin", "cos", "tan", "sinh", "cosh", "tanh")


def _in_double(function: Any) -> Any:
    def kernel(z: Any) -> Any:
        return strictly(function, cast(z, complex128))

    return kernel


def _absolute(z: Any) -> Any:
    return strictly(_magnitude, z)


def _magnitude(z: Any) -> Any:
    """`hypot` to within an ulp, with no call and no branch, so that it vectorises."""
    x, y = abs(cast(z.real, float64)), abs(cast(z.imag, float64))
    if type_of(z) == complex128:
        is_large, is_small = x + y > _LARGE, x + y < 1.0 / _LARGE
        scale = select(is_large, 1.0 / _SCALE, select(is_small, _SCALE, 1.0))
        a, b = select(x > y, x, y) * scale, select(x > y, y, x) * scale
        size = libm("sqrt", libm("fma", a, a, b * b))
        size *= select(is_large, _SCALE, select(is_small, 1.0 / _SCALE, 1.0))
    else:
        size = libm("sqrt", x * x + y * y)
    return select((x == INF) | (y == INF), INF, size)


def _exp2(z: Any) -> Any:
    return complex_functions.exp(make_complex(z.real * _LN2, z.imag * _LN2))


def _expm1(z: Any) -> Any:
    half_sine = libm("sin", z.imag * 0.5)
    real = libm("expm1", z.real) * libm("cos", z.imag) - 2.0 * half_sine * half_sine
    return make_complex(real, libm("exp", z.real) * libm("sin", z.imag))


def _log2(z: Any) -> Any:
    natural = complex_functions.log(z)
    return make_complex(natural.real * _LOG2_E, natural.imag * _LOG2_E)


def _log1p(z: Any) -> Any:
    return complex_functions.log(make_complex(z.real + 1.0, z.imag))


def _sign(z: Any) -> Any:
    if is_inf(z.real) and is_inf(z.imag):
        return make_complex(NAN, NAN)
    if is_inf(z.real):
        return make_complex(libm("copysign", 1.0, z.real), 0.0)
    if is_inf(z.imag):
        return make_complex(0.0, libm("copysign", 1.0, z.imag))
    if is_zero(z):
        return make_complex(0.0, 0.0)
    return make_complex(divide(z.real, abs(z)), divide(z.imag, abs(z)))


def _divide(a: Any, b: Any) -> Any:
    """Smith's method as NumPy has it: it multiplies by a reciprocal where CPython divides."""
    one = cast(1, type_of(b.real))
    if is_zero(b):
        return make_complex(divide(a.real, abs(b.real)), divide(a.imag, abs(b.real)))
    if abs(b.real) >= abs(b.imag):
        slope = divide(b.imag, b.real)
        scale = divide(one, b.real + b.imag * slope)
        return make_complex((a.real + a.imag * slope) * scale, (a.imag - a.real * slope) * scale)
    slope = divide(b.real, b.imag)
    scale = divide(one, b.imag + b.real * slope)
    return make_complex((a.real * slope + a.imag) * scale, (a.imag * slope - a.real) * scale)


def _reciprocal(z: Any) -> Any:
    return real_ratio(cast(1, type_of(z.real)), z)


def _power(a: Any, b: Any) -> Any:
    if is_zero(a) and not is_zero(b):
        return cast(make_complex(0.0, 0.0) if b.real > 0 else make_complex(NAN, NAN), type_of(a))
    if is_whole(b) & (abs(b.real) < MAX_MULTIPLIED_EXPONENT):
        return whole_power(a, cast(b.real, int64), False)
    exponent = cast(b, complex128) * complex_functions.log(cast(a, complex128))
    return cast(complex_functions.exp(exponent), type_of(a))


def _conjugate(z: Any) -> Any:
    return make_complex(z.real, -z.imag)


def _rint(z: Any) -> Any:
    return make_complex(libm("rint", z.real), libm("rint", z.imag))


def _less(a: Any, b: Any) -> Any:
    ordered = (a.imag == a.imag) & (b.imag == b.imag)
    return ((a.real < b.real) & ordered) | ((a.real == b.real) & (a.imag < b.imag))


def _less_equal(a: Any, b: Any) -> Any:
    return _less(a, b) | (a == b)


def _greater(a: Any, b: Any) -> Any:
    return _less(b, a)


def _greater_equal(a: Any, b: Any) -> Any:
    return _less_equal(b, a)


def _minimum(a: Any, b: Any) -> Any:
    return a if isnan(a) | _less_equal(a, b) else b


def _maximum(a: Any, b: Any) -> Any:
    return a if isnan(a) | _less_equal(b, a) else b


def _fmin(a: Any, b: Any) -> Any:
    return a if isnan(b) | _less_equal(a, b) else b


def _fmax(a: Any, b: Any) -> Any:
    return a if isnan(b) | _less_equal(b, a) else b


KERNELS: dict[str, Any] = {
    **GENERAL_KERNELS,
    **{
        name: _in_double(getattr(complex_functions, name))
        for name in ("sqrt", "exp", "log", "log10", *_INVERTIBLE)
    },
    **{"arc" + name: _in_double(getattr(complex_functions, "a" + name)) for name in _INVERTIBLE},
    "exp2": _in_double(_exp2),
    "expm1": _in_double(_expm1),
    "log2": _in_double(_log2),
    "log1p": _in_double(_log1p),
    "sign": _in_double(_sign),
    "absolute": _absolute,
    "divide": _divide,
    "reciprocal": _reciprocal,
    "power": _power,
    "float_power": _power,
    "conjugate": _conjugate,
    "rint": _rint,
    "isnan": isnan,
    "isinf": complex_functions.isinf,
    "isfinite": complex_functions.isfinite,
    "less": _less,
    "less_equal": _less_equal,
    "greater": _greater,
    "greater_equal": _greater_equal,
    "minimum": _minimum,
    "maximum": _maximum,
    "fmin": _fmin,
    "fmax": _fmax,
}
