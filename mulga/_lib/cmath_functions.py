"""`cmath`. As for `math`, a domain error or an overflow gives nan or inf."""

import cmath
from typing import Any

from mulga._lib import complex_functions
from mulga._lib.complex_operators import ratio, ratio_as_in_c
from mulga._lib.intrinsics import cast, libm, make_complex, select, strictly, type_of, weaken
from mulga._lib.kinds import is_real, is_scalar
from mulga._lib.registry import implements, overload
from mulga._lib.scalars import INF, NAN, is_finite, is_inf
from mulga._lib.versions import COMPLEX_FOLLOWS_C
from mulga.types import complex64, complex128, float64

_ELEMENTARY = (
    "sqrt", "exp", "log10", "sin", "cos", "tan", "sinh", "cosh", "tanh", "asin", "acos", "atan",
    "asinh", "acosh", "atanh",
)  # fmt: skip


def _elementary(kernel: Any) -> Any:
    def function(z: Any, /) -> Any:
        result = strictly(kernel, cast(z, complex128))
        if type_of(z) == complex64:
            return weaken(cast(result, complex64))
        return weaken(result)

    return function


def _predicate(kernel: Any) -> Any:
    def function(z: Any, /) -> Any:
        return weaken(kernel(cast(z, complex128)))

    return function


for _names, _make in ((_ELEMENTARY, _elementary), (("isfinite", "isinf", "isnan"), _predicate)):
    for _name in _names:
        implements(getattr(cmath, _name), each=is_scalar)(_make(getattr(complex_functions, _name)))


@overload(cmath.log)
def choose_log(z: Any, base: Any = None, /) -> Any:
    if not is_scalar(z):
        return None
    if base is None:
        return _elementary(complex_functions.log)
    return _log_to_base if is_scalar(base) else None


def _log_to_base(z: Any, base: Any) -> Any:
    numerator = complex_functions.log(cast(z, complex128))
    divide = ratio_as_in_c if COMPLEX_FOLLOWS_C else ratio
    return weaken(divide(numerator, complex_functions.log(cast(base, complex128))))


@implements(cmath.phase, each=is_scalar)
def phase(z: Any, /) -> Any:
    return weaken(libm("atan2", cast(z.imag, float64), cast(z.real, float64)))


@implements(cmath.polar, each=is_scalar)
def polar(z: Any, /) -> Any:
    return weaken(abs(cast(z, complex128))), phase(z)


@implements(cmath.rect, each=is_real)
def rect(r: Any, phi: Any, /) -> Any:
    radius = cast(r, float64)
    angle = cast(phi, float64)
    if not is_finite(angle) and (radius == 0 or is_inf(radius)):
        return make_complex(0.0, 0.0) if radius == 0 else make_complex(INF, NAN)
    zero = select(radius != radius, 0.0, angle * libm("copysign", 1.0, radius))
    imag = select(angle == 0, zero, radius * libm("sin", angle))
    return weaken(make_complex(radius * libm("cos", angle), imag))


@overload(cmath.isclose)
def choose_isclose(a: Any, b: Any, *, rel_tol: Any = float64, abs_tol: Any = float64) -> Any:
    fits = is_scalar(a) and is_scalar(b) and is_real(rel_tol) and is_real(abs_tol)
    return _isclose if fits else None


def _isclose(a: Any, b: Any, *, rel_tol: Any = 1e-09, abs_tol: Any = 0.0) -> Any:
    if (rel_tol < 0) | (abs_tol < 0):
        raise ValueError("tolerances must be non-negative")
    x = cast(a, complex128)
    y = cast(b, complex128)
    if complex_functions.isinf(x) or complex_functions.isinf(y):
        return weaken(x == y)
    gap = abs(x - y)
    return weaken((gap <= rel_tol * abs(x)) | (gap <= rel_tol * abs(y)) | (gap <= abs_tol))
