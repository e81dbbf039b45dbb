"""NumPy's elementwise functions that are not ufuncs, on scalars."""

import math
from typing import Any

import numpy as np

from mulga._lib.intrinsics import cast, make_complex, select, truth, type_of
from mulga._lib.kinds import is_array, is_integer, is_none, is_real, is_scalar
from mulga._lib.registry import implements, overload
from mulga._lib.ufuncs import convert, element, scalar_operands, scalar_type
from mulga.types import Type, boolean, float64, int64

_PI = math.pi
_DEGREES_PER_RADIAN = 180.0 / math.pi
_PYTHON_ZEROS = {"b": False, "i": 0, "u": 0, "f": 0.0, "c": 0j}
# Every larger power of ten is infinite as a float64.
_MAX_DECIMALS = 309


def _common_type(*operands: Type) -> Type:
    given: list[Any] = [_PYTHON_ZEROS[t._kind] if t._weak else t.name for t in operands]
    return scalar_type(np.result_type(*given))


@overload(np.where)
def choose_where(condition: Any, x: Any, y: Any, /) -> Any:
    condition, x, y = scalar_operands("where", condition, x, y)
    if not all(map(is_scalar, (condition, x, y))):
        return None
    common = _common_type(x, y)

    def where(condition: Any, x: Any, y: Any) -> Any:
        return select(truth(condition), convert(element(x), common), convert(element(y), common))

    return where


@overload(np.clip)
def choose_clip(a: Any, a_min: Any, a_max: Any) -> Any:
    a, a_min, a_max = scalar_operands("clip", a, a_min, a_max)
    bounds = [bound for bound in (a_min, a_max) if not is_none(bound)]
    if not all(map(is_real, (a, *bounds))):
        return None
    # NumPy makes an array of `a` first, so it counts as strong.
    common = _common_type(scalar_type(a.name), *bounds)

    def clip(a: Any, a_min: Any, a_max: Any) -> Any:
        result = cast(a, common)
        if a_min is not None:
            result = np.maximum(result, _bound(element(a_min), common, True))
        if a_max is not None:
            result = np.minimum(result, _bound(element(a_max), common, False))
        return result

    return clip


def _bound(bound: Any, common: Any, lower: Any) -> Any:
    """A Python int that lies beyond the integer type on its own side clips nothing."""
    if type_of(bound)._weak and type_of(bound) == int64 and common._kind != "f":
        if lower:
            return max(bound, common.minval)
        if common.bitwidth < 64:
            return min(bound, common.maxval)
    return bound


@overload(np.round, np.around)
def choose_round(a: Any, decimals: Any = int64) -> Any:
    (a,) = scalar_operands("round", a)
    return _round if is_scalar(a) and a != boolean and is_integer(decimals) else None


def _round(a: Any, decimals: Any = 0) -> Any:
    a = element(a)
    if type_of(a)._kind == "c":
        return make_complex(_round_float(a.real, decimals), _round_float(a.imag, decimals))
    if type_of(a)._kind == "f":
        return _round_float(a, decimals)
    if decimals >= 0:
        return cast(a, type_of(a))
    return cast(_round_float(cast(a, float64), decimals), type_of(a))


def _round_float(x: Any, decimals: Any) -> Any:
    """Scales, rounds and scales back as NumPy does, which is not always the nearest decimal."""
    if decimals == 0:
        return np.rint(x)
    power = 1.0
    for _ in range(min(abs(decimals), _MAX_DECIMALS)):
        power *= 10.0
    if decimals > 0:
        return np.divide(np.rint(np.multiply(x, power)), power)
    return np.multiply(np.rint(np.divide(x, power)), power)


@implements(np.real, each=lambda t: is_scalar(t) or is_array(t))
def real(val: Any) -> Any:
    return val.real


@implements(np.imag, each=lambda t: is_scalar(t) or is_array(t))
def imag(val: Any) -> Any:
    return val.imag


@overload(np.angle)
def choose_angle(z: Any, deg: Any = boolean) -> Any:
    (z,) = scalar_operands("angle", z)
    return _angle if is_scalar(z) and is_integer(deg) else None


def _angle(z: Any, deg: Any = False) -> Any:
    z = element(z)
    value = cast(z, type_of(z))
    radians = np.arctan2(value.imag if type_of(z)._kind == "c" else 0, value.real)
    return select(truth(deg), np.multiply(radians, _DEGREES_PER_RADIAN), radians)


@overload(np.sinc)
def choose_sinc(x: Any) -> Any:
    (x,) = scalar_operands("sinc", x)
    return _sinc if is_scalar(x) else None


def _sinc(x: Any) -> Any:
    angle = np.multiply(_PI, x)
    return select(angle == 0, cast(1, type_of(angle)), np.divide(np.sin(angle), angle))
