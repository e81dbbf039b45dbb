"""The elementary functions of a complex128, for `cmath` and NumPy. None raises.

The inverse functions follow Kahan's "Branch Cuts for Complex Elementary Functions", as CPython's
do. Infinities and NaNs give the values of C's Annex G.
"""

import math
import sys
from typing import Any

from mulga._lib.intrinsics import divide, libm, make_complex, select
from mulga._lib.scalars import INF, NAN, is_finite, is_inf, is_nan
from mulga._lib.versions import COMPLEX_FOLLOWS_C

_TINY = sys.float_info.min
_LARGE = sys.float_info.max / 4.0
_LOG_LARGE = math.log(_LARGE)
_SQRT_LARGE = math.sqrt(_LARGE)
_SQRT_TINY = math.sqrt(_TINY)
_LN2 = math.log(2.0)
_LN10 = math.log(10.0)
_E = math.e
_HALF_PI = math.pi / 2.0


def isfinite(z: Any) -> Any:
    return is_finite(z.real) & is_finite(z.imag)


def isinf(z: Any) -> Any:
    return is_inf(z.real) | is_inf(z.imag)


def isnan(z: Any) -> Any:
    return is_nan(z.real) | is_nan(z.imag)


def _is_large(z: Any) -> Any:
    return (abs(z.real) > _LARGE) | (abs(z.imag) > _LARGE)


def _with_sign(size: Any, sign: Any) -> Any:
    """`copysign`, but a NaN counts as positive."""
    return libm("copysign", size, select(sign != sign, 1.0, sign))


def _log_of_double(z: Any) -> Any:
    """`log(abs(2 * z))` for a large or non-finite `z`."""
    return libm("log", libm("hypot", z.real * 0.5, z.imag * 0.5)) + 2.0 * _LN2


def _times_i(z: Any) -> Any:
    return make_complex(-z.imag, z.real)


def _over_i(z: Any) -> Any:
    return make_complex(z.imag, -z.real)


def sqrt(z: Any) -> Any:
    x, y = z.real, z.imag
    if is_inf(y):
        return make_complex(INF, y)
    if x == 0 and y == 0:
        return make_complex(0.0, y)
    if abs(x) < _TINY and abs(y) < _TINY:
        # The hypotenuse would be subnormal, and lose digits.
        scaled = abs(x) * 2.0**53
        major = libm("sqrt", scaled + libm("hypot", scaled, y * 2.0**53)) * 2.0**-27
    else:
        scaled = abs(x) * 0.125
        major = 2.0 * libm("sqrt", scaled + libm("hypot", scaled, y * 0.125))
    minor = divide(abs(y), 2.0 * major)
    if x >= 0:
        return make_complex(major, _with_sign(minor, y))
    return make_complex(minor, _with_sign(major, y))


def log(z: Any) -> Any:
    return make_complex(_log_of_size(z), libm("atan2", z.imag, z.real))


def _log_of_size(z: Any) -> Any:
    x, y = abs(z.real), abs(z.imag)
    if _is_large(z):
        return libm("log", libm("hypot", x * 0.5, y * 0.5)) + _LN2
    if x < _TINY and y < _TINY:
        return libm("log", libm("hypot", x * 2.0**53, y * 2.0**53)) - 53 * _LN2
    size = libm("hypot", x, y)
    if 0.71 <= size <= 1.73:
        major, minor = max(x, y), min(x, y)
        return libm("log1p", (major - 1.0) * (major + 1.0) + minor * minor) * 0.5
    return libm("log", size)


def log10(z: Any) -> Any:
    natural = log(z)
    return make_complex(divide(natural.real, _LN10), divide(natural.imag, _LN10))


def exp(z: Any) -> Any:
    x, y = z.real, z.imag
    if is_inf(x) and not is_finite(y):
        return make_complex(INF, NAN) if x > 0 else make_complex(0.0, 0.0)
    if y == 0 and not is_finite(x):
        return make_complex(libm("exp", x), y)
    # One factor of e comes last, since the product may be finite where exp(x) is not.
    large = x > _LOG_LARGE
    size = libm("exp", select(large, x - 1.0, x))
    last = select(large, _E, 1.0)
    imag = select(y == 0, y, size * libm("sin", y) * last)
    return make_complex(size * libm("cos", y) * last, imag)


def _hyperbolic_parts(x: Any) -> Any:
    """cosh(x) and sinh(x), each short of the factor that comes third."""
    large = abs(x) > _LOG_LARGE
    reduced = select(large, x - libm("copysign", 1.0, x), x)
    return libm("cosh", reduced), libm("sinh", reduced), select(large, _E, 1.0)


def cosh(z: Any) -> Any:
    x, y = z.real, z.imag
    if not is_finite(y):
        return make_complex(select(is_inf(x), INF, NAN), select(x == 0, 0.0, NAN))
    even, odd, last = _hyperbolic_parts(x)
    zero = select(x != x, 0.0, y * libm("copysign", 1.0, x))
    imag = select(y == 0, zero, libm("sin", y) * odd * last)
    return make_complex(libm("cos", y) * even * last, imag)


def sinh(z: Any) -> Any:
    x, y = z.real, z.imag
    if not is_finite(y):
        return make_complex(select(is_inf(x) | (x == 0), abs(x), NAN), NAN)
    even, odd, last = _hyperbolic_parts(x)
    imag = select(y == 0, y, libm("sin", y) * even * last)
    return make_complex(libm("cos", y) * odd * last, imag)


def tanh(z: Any) -> Any:
    x, y = z.real, z.imag
    if is_inf(x) and not is_finite(y):
        return make_complex(libm("copysign", 1.0, x), 0.0)
    if x != x and y == 0:
        return z
    if COMPLEX_FOLLOWS_C and x == 0 and not is_finite(y):
        return make_complex(x, NAN)
    if abs(x) > _LOG_LARGE and is_finite(y):
        imag = 4.0 * libm("sin", y) * libm("cos", y) * libm("exp", -2.0 * abs(x))
        return make_complex(libm("copysign", 1.0, x), imag)
    tanh_x = libm("tanh", x)
    tan_y = libm("tan", y)
    sech_x = divide(1.0, libm("cosh", x))
    product = tanh_x * tan_y
    scale = 1.0 + product * product
    real = divide(tanh_x * (1.0 + tan_y * tan_y), scale)
    return make_complex(real, divide(tan_y, scale) * sech_x * sech_x)


def cos(z: Any) -> Any:
    return cosh(_times_i(z))


def sin(z: Any) -> Any:
    return _over_i(sinh(_times_i(z)))


def tan(z: Any) -> Any:
    return _over_i(tanh(_times_i(z)))


def acos(z: Any) -> Any:
    x, y = z.real, z.imag
    if _is_large(z) or isnan(z):
        real = select(x == 0, _HALF_PI, libm("atan2", abs(y), x))
        return make_complex(real, _with_sign(_log_of_double(z), -y))
    below = sqrt(make_complex(1.0 - x, -y))
    above = sqrt(make_complex(1.0 + x, y))
    imag = libm("asinh", above.real * below.imag - above.imag * below.real)
    return make_complex(2.0 * libm("atan2", below.real, above.real), imag)


def acosh(z: Any) -> Any:
    x, y = z.real, z.imag
    if _is_large(z) or isnan(z):
        angle = select(COMPLEX_FOLLOWS_C & (x == 0) & (y != y), _HALF_PI, libm("atan2", y, x))
        return make_complex(_log_of_double(z), angle)
    below = sqrt(make_complex(x - 1.0, y))
    above = sqrt(make_complex(x + 1.0, y))
    real = libm("asinh", below.real * above.real + below.imag * above.imag)
    return make_complex(real, 2.0 * libm("atan2", below.imag, above.real))


def asinh(z: Any) -> Any:
    x, y = z.real, z.imag
    if _is_large(z) or isnan(z):
        imag = select(y == 0, y, libm("atan2", y, abs(x)))
        return make_complex(_with_sign(_log_of_double(z), x), imag)
    above = sqrt(make_complex(1.0 + y, -x))
    below = sqrt(make_complex(1.0 - y, x))
    real = libm("asinh", above.real * below.imag - below.real * above.imag)
    return make_complex(real, libm("atan2", y, above.real * below.real - above.imag * below.imag))


def asin(z: Any) -> Any:
    return _over_i(asinh(_times_i(z)))


def atanh(z: Any) -> Any:
    x, y = z.real, z.imag
    if isinf(z):
        imag = select(y != y, NAN, libm("copysign", _HALF_PI, y))
        return make_complex(_with_sign(0.0, x), imag)
    if isnan(z):
        return make_complex(select(x == 0, x, NAN), NAN)
    sign = select(x < 0, -1.0, 1.0)
    result = _atanh_of_right_half(sign * x, sign * y)
    return make_complex(sign * result.real, sign * result.imag)


def _atanh_of_right_half(x: Any, y: Any) -> Any:
    height = abs(y)
    if x > _SQRT_LARGE or height > _SQRT_LARGE:
        size = libm("hypot", x * 0.5, y * 0.5)
        return make_complex(divide(divide(x * 0.25, size), size), libm("copysign", _HALF_PI, y))
    if x == 1.0 and height < _SQRT_TINY:
        if height == 0:
            return make_complex(INF, y)
        ratio = divide(libm("sqrt", height), libm("sqrt", libm("hypot", height, 2.0)))
        imag = libm("copysign", libm("atan2", 2.0, -height) * 0.5, y)
        return make_complex(-libm("log", ratio), imag)
    real = libm("log1p", divide(4.0 * x, (1.0 - x) * (1.0 - x) + y * y)) * 0.25
    return make_complex(real, -libm("atan2", -2.0 * y, (1.0 - x) * (1.0 + x) - y * y) * 0.5)


def atan(z: Any) -> Any:
    return _over_i(atanh(_times_i(z)))
