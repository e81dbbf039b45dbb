"""The operators on complex numbers, by CPython's algorithms."""

import operator
from typing import Any

from mulga._lib.complex_recovery import (
    is_lost,
    recover_product,
    recover_quotient,
    recover_real_quotient,
)
from mulga._lib.intrinsics import (
    cast,
    checks_division,
    divide,
    is_constant,
    libm,
    make_complex,
    type_of,
)
from mulga._lib.kinds import is_scalar
from mulga._lib.registry import implements, overload
from mulga._lib.scalars import NAN, mark
from mulga._lib.versions import COMPLEX_FOLLOWS_C
from mulga.types import Complex, Type, complex64, complex128, float32, int64

# CPython multiplies for whole exponents up to this size, and uses polar form beyond.
MAX_MULTIPLIED_EXPONENT = 100


def add(a: Any, b: Any) -> Any:
    if type_of(a)._kind == "f":
        return make_complex(a + b.real, b.imag)
    if type_of(b)._kind == "f":
        return make_complex(a.real + b, a.imag)
    return make_complex(a.real + b.real, a.imag + b.imag)


def subtract(a: Any, b: Any) -> Any:
    if type_of(a)._kind == "f":
        return make_complex(a - b.real, -b.imag)
    return make_complex(a.real - b.real, a.imag - b.imag)


def multiply(a: Any, b: Any) -> Any:
    if type_of(a)._kind == "f":
        return make_complex(a * b.real, a * b.imag)
    if type_of(b)._kind == "f":
        return make_complex(a.real * b, a.imag * b)
    return make_complex(a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real)


def ratio(a: Any, b: Any) -> Any:
    """`a / b` by Smith's method, which avoids needless overflow. Never raises."""
    if libm("fabs", b.real) >= libm("fabs", b.imag):
        if b.real == 0:
            zero = libm("fabs", b.real)
            return make_complex(divide(a.real, zero), divide(a.imag, zero))
        slope = divide(b.imag, b.real)
        scale = b.real + b.imag * slope
        real = a.real + a.imag * slope
        imag = a.imag - a.real * slope
    else:
        slope = divide(b.real, b.imag)
        scale = b.real * slope + b.imag
        real = a.real * slope + a.imag
        imag = a.imag * slope - a.real
    return make_complex(divide(real, scale), divide(imag, scale))


def real_ratio(a: Any, b: Any) -> Any:
    """`ratio` for a real `a`, without the terms of its imaginary zero."""
    if libm("fabs", b.real) >= libm("fabs", b.imag):
        slope = divide(b.imag, b.real)
        scale = b.real + b.imag * slope
        return make_complex(divide(a, scale), divide(-a * slope, scale))
    slope = divide(b.real, b.imag)
    scale = b.real * slope + b.imag
    return make_complex(divide(a * slope, scale), divide(-a, scale))


def _multiply_as_in_c(a: Any, b: Any) -> Any:
    product = multiply(a, b)
    if type_of(a)._kind == type_of(b)._kind and is_lost(product):
        return recover_product(product, a, b)
    return product


def ratio_as_in_c(a: Any, b: Any) -> Any:
    if type_of(b)._kind == "f":
        return make_complex(divide(a.real, b), divide(a.imag, b))
    if type_of(a)._kind == "c":
        result = ratio(a, b)
        return recover_quotient(result, a, b) if is_lost(result) else result
    result = real_ratio(a, b)
    return recover_real_quotient(result, a, b) if is_lost(result) else result


def _checked_division(kernel: Any) -> Any:
    def true_divide(a: Any, b: Any) -> Any:
        if checks_division() and is_zero(b):
            raise ZeroDivisionError("complex division by zero")
        return kernel(a, b)

    return true_divide


def is_zero(z: Any) -> Any:
    return (z.real == 0) & (z.imag == 0)


def is_whole(z: Any) -> Any:
    return (z.imag == 0) & (z.real == libm("floor", z.real))


def whole_power(a: Any, exponent: Any, as_in_c: Any) -> Any:
    one = cast(1, type_of(a))
    times = _multiply_as_in_c if as_in_c else multiply
    if is_constant(exponent) and exponent == 2:
        return times(one, times(a, a))
    result = one
    bits = abs(exponent)
    while bits != 0:
        if bits & 1 != 0:
            result = times(result, a)
        a = times(a, a)
        bits >>= 1
    if exponent >= 0:
        return result
    return ratio_as_in_c(one, result) if as_in_c else ratio(one, result)


def _polar_power(a: Any, b: Any, as_in_c: Any) -> Any:
    if is_zero(a):
        return make_complex(0.0, 0.0) if b.real > 0 else make_complex(NAN, NAN)
    radius = libm("hypot", a.real, a.imag)
    angle = libm("atan2", a.imag, a.real)
    size = libm("pow", radius, b.real)
    phase = angle * b.real
    if b.imag != 0:
        decay = angle * b.imag
        size = size * libm("exp", -decay) if as_in_c else divide(size, libm("exp", decay))
        phase += b.imag * libm("log", radius)
    return make_complex(size * libm("cos", phase), size * libm("sin", phase))


def _checked_power(as_in_c: bool) -> Any:
    def power(a: Any, b: Any) -> Any:
        if checks_division() and is_zero(a) & ((b.imag != 0) | (b.real < 0)):
            raise ZeroDivisionError("zero to a negative or complex power")
        if is_whole(b) & (libm("fabs", b.real) <= MAX_MULTIPLIED_EXPONENT):
            return whole_power(a, cast(b.real, int64), as_in_c)
        return cast(_polar_power(cast(a, complex128), cast(b, complex128), as_in_c), type_of(a))

    return power


def _has_complex(a: Type, b: Type) -> bool:
    return is_scalar(a) and is_scalar(b) and "c" in (a._kind, b._kind)


def _result_type(op: Any, a: Type, b: Type) -> Complex:
    # As `float32 ** 2` is float32, an integer exponent does not widen its base.
    if op is operator.pow and a == complex64 and b._kind in ("i", "u"):
        return complex64
    return complex64 if {a, b} <= {float32, complex64} else complex128


def _register_arithmetic(op: Any, plain: Any, as_in_c: Any) -> None:
    @overload(op)
    def choose(a: Type, b: Type, /) -> Any:
        if not _has_complex(a, b):
            return None
        result = _result_type(op, a, b)
        weak = a._weak and b._weak
        kernel = as_in_c if COMPLEX_FOLLOWS_C and weak else plain
        keeps_real = COMPLEX_FOLLOWS_C and weak and op is not operator.pow
        left = result.underlying_float if keeps_real and a._kind != "c" else result
        right = result.underlying_float if keeps_real and b._kind != "c" else result

        def apply(a: Any, b: Any) -> Any:
            return mark(kernel(cast(a, left), cast(b, right)), weak)

        return apply


_register_arithmetic(operator.add, add, add)
_register_arithmetic(operator.sub, subtract, subtract)
_register_arithmetic(operator.mul, multiply, _multiply_as_in_c)
_register_arithmetic(operator.truediv, _checked_division(ratio), _checked_division(ratio_as_in_c))
_register_arithmetic(operator.pow, _checked_power(False), _checked_power(True))


@implements(operator.neg, each=lambda t: t._kind == "c")
def negative(z: Any, /) -> Any:
    return make_complex(-z.real, -z.imag)


@implements(operator.pos, each=lambda t: t._kind == "c")
def positive(z: Any, /) -> Any:
    return z


@overload(operator.eq)
def choose_equal(a: Type, b: Type, /) -> Any:
    return equal if _has_complex(a, b) else None


def equal(a: Any, b: Any) -> Any:
    return (a.real == b.real) & (a.imag == b.imag)


@overload(operator.ne)
def choose_not_equal(a: Type, b: Type, /) -> Any:
    return not_equal if _has_complex(a, b) else None


def not_equal(a: Any, b: Any) -> Any:
    return (a.real != b.real) | (a.imag != b.imag)
