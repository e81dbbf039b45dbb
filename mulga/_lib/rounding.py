"""round, divmod and pow."""

from typing import Any

import numpy as np

from mulga._lib.arithmetic import int_power
from mulga._lib.intrinsics import (
    call_runtime,
    cast,
    divide,
    evaluate,
    is_constant,
    libm,
    quotient,
    remainder,
    select,
    strictly,
    type_of,
    weaken,
)
from mulga._lib.kinds import is_integer, is_none, is_real, is_scalar
from mulga._lib.registry import implements, overload
from mulga._lib.scalars import (
    float_to_int,
    is_finite,
    is_inf,
    like,
    magnitude,
    mark,
    negate_if,
    to_float,
    to_index,
    widen,
)
from mulga.types import float64, uint64

# 10**19 is the largest power of ten in a uint64.
_MAX_PLACES = 19
# 10**22 is the largest that a float64 holds exactly.
_MAX_EXACT_PLACES = 22


@overload(round)
def choose_round(number: Any, ndigits: Any = None) -> Any:
    if not is_real(number):
        return None
    if is_none(ndigits):
        return _round_to_int
    if not is_integer(ndigits):
        return None
    if is_integer(number):
        return round_integer
    # A strong float64 may be a declared argument, and so a Python float. These can only be NumPy's.
    return _round_float if number == float64 or number._weak else _round_as_numpy


def _round_as_numpy(number: Any, ndigits: Any) -> Any:
    return np.round(number, ndigits)


def _round_to_int(number: Any, ndigits: Any = None) -> Any:
    if type_of(number)._kind == "f":
        return float_to_int(libm("rint", to_float(number)))
    return weaken(widen(number))


def _round_float(number: Any, ndigits: Any) -> Any:
    x = cast(number, float64)
    if is_constant(ndigits) and 0 <= ndigits <= _MAX_EXACT_PLACES:
        return like(strictly(_round_by_scaling, x, evaluate(_power_of_ten, ndigits)), number)
    rounded = call_runtime("mulga_round_decimal", float64, x, to_index(ndigits))
    if is_inf(rounded) & is_finite(x):
        raise OverflowError("rounded value too large to represent")
    return like(rounded, number)


def _power_of_ten(exponent: int) -> float:
    return float(10 ** int(exponent))


def _round_by_scaling(x: Any, power: Any) -> Any:
    """CPython's result without a branch, for a power of ten that a float64 holds exactly."""
    scaled = x * power
    whole = libm("rint", scaled)
    # The product's rounding can only mislead by landing on a tie.
    error = libm("fma", x, power, -scaled)
    false_tie = (libm("fabs", whole - scaled) == 0.5) & (error != 0)
    whole = select(false_tie, scaled + libm("copysign", 0.5, error), whole)
    # From 2**53 on, the last place kept is finer than the gap between floats.
    return select(libm("fabs", scaled) < 2.0**53, libm("copysign", divide(whole, power), x), x)


def round_integer(number: Any, ndigits: Any) -> Any:
    """Rounds to a multiple of a power of ten, and a tie to the even multiple."""
    size = magnitude(number)
    if ndigits < -_MAX_PLACES:
        size = cast(0, uint64)
    elif ndigits < 0:
        unit = int_power(cast(10, uint64), magnitude(ndigits))
        count = quotient(size, unit)
        rest = remainder(size, unit)
        half = unit >> 1
        up = (rest > half) | ((rest == half) & (count & 1 != 0))
        size = (count + cast(up, uint64)) * unit
    rounded = cast(negate_if(number < 0, size), type_of(widen(number)))
    return mark(rounded, type_of(number)._weak)


@implements(divmod, each=is_real)
def divmod_(a: Any, b: Any, /) -> Any:
    return a // b, a % b


@overload(pow)
def choose_pow(base: Any, exp: Any, mod: Any = None) -> Any:
    if is_none(mod):
        return _pow if is_scalar(base) and is_scalar(exp) else None
    return _modular_pow if all(map(is_integer, (base, exp, mod))) else None


def _pow(base: Any, exp: Any, mod: Any = None) -> Any:
    return base**exp


def _modular_pow(base: Any, exp: Any, mod: Any) -> Any:
    if mod == 0:
        raise ValueError("pow() 3rd argument cannot be 0")
    modulus = magnitude(mod)
    factor = _negate_mod(base < 0, remainder(magnitude(base), modulus), modulus)
    if exp < 0:
        factor = _inverse_mod(factor, modulus)
    result = remainder(cast(1, uint64), modulus)
    bits = magnitude(exp)
    while bits != 0:
        if bits & 1 != 0:
            result = _multiply_mod(result, factor, modulus)
        factor = _multiply_mod(factor, factor, modulus)
        bits = bits >> 1
    # The result has the sign of `mod`.
    result = select((mod < 0) & (result != 0), result - modulus, result)
    return weaken(cast(result, type_of(widen(mod))))


def _negate_mod(condition: Any, a: Any, modulus: Any) -> Any:
    return select(condition & (a != 0), modulus - a, a)


def _add_mod(a: Any, b: Any, modulus: Any) -> Any:
    room = modulus - b
    return select(a >= room, a - room, a + b)


def _multiply_mod(a: Any, b: Any, modulus: Any) -> Any:
    if (a | b) >> 32 == 0:
        return remainder(a * b, modulus)
    # The product needs more than 64 bits: double and add.
    product = cast(0, uint64)
    while b != 0:
        product = select(b & 1 != 0, _add_mod(product, a, modulus), product)
        a = _add_mod(a, a, modulus)
        b = b >> 1
    return product


def _inverse_mod(a: Any, modulus: Any) -> Any:
    """Extended Euclid on the coefficients' magnitudes, whose signs alternate."""
    b = modulus
    coefficient = cast(1, uint64)
    following = cast(0, uint64)
    negative = False
    while b != 0:
        coefficient, following = following, coefficient + quotient(a, b) * following
        a, b = b, remainder(a, b)
        negative = not negative
    if a != 1:
        raise ValueError("base is not invertible for the given modulus")
    return _negate_mod(negative, remainder(coefficient, modulus), modulus)
