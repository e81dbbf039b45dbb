"""Python 3.14's products and quotients of complex numbers.

Where the plain formula gives NaN for both parts, they recover the infinity or the zero that was
meant, as in C's Annex G.
"""

from typing import Any

from mulga._lib.complex_functions import isfinite, isinf
from mulga._lib.intrinsics import cast, libm, make_complex, select
from mulga._lib.scalars import INF, is_finite, is_inf
from mulga.types import float64


def is_lost(z: Any) -> Any:
    return (z.real != z.real) & (z.imag != z.imag)


def _direction(z: Any) -> Any:
    """1 for an infinite part and 0 for another, each with its sign."""
    real = libm("copysign", cast(is_inf(z.real), float64), z.real)
    return real, libm("copysign", cast(is_inf(z.imag), float64), z.imag)


def _factor(z: Any) -> Any:
    if isinf(z):
        return _direction(z)
    return select(z.real != z.real, 0.0, z.real), select(z.imag != z.imag, 0.0, z.imag)


def recover_product(lost: Any, z: Any, w: Any) -> Any:
    a, b = _factor(z)
    c, d = _factor(w)
    overflows = is_inf(a * c) | is_inf(b * d) | is_inf(a * d) | is_inf(b * c)
    if isinf(z) | isinf(w) | overflows:
        return make_complex(INF * (a * c - b * d), INF * (a * d + b * c))
    return lost


def recover_quotient(lost: Any, z: Any, w: Any) -> Any:
    if isinf(z) & isfinite(w):
        x, y = _direction(z)
        return make_complex(INF * (x * w.real + y * w.imag), INF * (y * w.real - x * w.imag))
    if isinf(w) & isfinite(z):
        x, y = _direction(w)
        return make_complex(0.0 * (z.real * x + z.imag * y), 0.0 * (z.imag * x - z.real * y))
    return lost


def recover_real_quotient(lost: Any, a: Any, w: Any) -> Any:
    if isinf(w) & is_finite(a):
        x, y = _direction(w)
        return make_complex(0.0 * (a * x), 0.0 * (-a * y))
    return lost
