"""NumPy's elementwise functions that are not ufuncs."""

import math
from typing import Any

import numpy as np

from mulga._lib.broadcasting import check_out, element, element_types, has_axes, map_arrays
from mulga._lib.intrinsics import cast, make_complex, select, truth, type_of
from mulga._lib.kinds import is_array, is_definite, is_integer, is_none, is_real, is_scalar
from mulga._lib.operands import as_operand, as_operands, needs_array
from mulga._lib.registry import implements, overload, overload_method
from mulga._lib.ufuncs import convert, resolve_loop, scalar_type
from mulga.errors import TypingError
from mulga.types import Array, Type, boolean, float64, int64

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
    if needs_array(condition, x, y):
        return _where_in_sequences
    on_arrays = has_axes(condition, x, y)
    condition, x, y = element_types(condition, x, y)
    if not all(map(is_scalar, (condition, x, y))):
        return None
    common = _common_type(x, y)

    def where(condition: Any, x: Any, y: Any) -> Any:
        return select(truth(condition), convert(element(x), common), convert(element(y), common))

    def where_in_arrays(condition: Any, x: Any, y: Any) -> Any:
        return map_arrays(where, common, None, condition, x, y)

    return where_in_arrays if on_arrays else where


def _where_in_sequences(condition: Any, x: Any, y: Any) -> Any:
    return np.where(*as_operands((condition, x, y)))


@overload(np.clip)
def choose_clip(a: Any, a_min: Any, a_max: Any, out: Any = None) -> Any:
    if needs_array(a, a_min, a_max):
        return _clip_sequences
    on_arrays = has_axes(a, a_min, a_max) or not is_none(out)
    a, a_min, a_max = element_types(a, a_min, a_max)
    bounds = [bound for bound in (a_min, a_max) if not is_none(bound)]
    if not (all(map(is_real, (a, *bounds))) and is_definite(out)):
        return None
    # NumPy makes an array of `a` first, so it counts as strong.
    common = _common_type(scalar_type(a.name), *bounds)
    check_out(out, common)

    def clip(a: Any, a_min: Any, a_max: Any, out: Any = None) -> Any:
        result = cast(element(a), common)
        if a_min is not None:
            result = np.maximum(result, _bound(element(a_min), common, True))
        if a_max is not None:
            result = np.minimum(result, _bound(element(a_max), common, False))
        return result

    def clip_arrays(a: Any, a_min: Any, a_max: Any, out: Any = None) -> Any:
        return map_arrays(clip, common, out, a, a_min, a_max)

    return clip_arrays if on_arrays else clip


@overload(np.clip)
def choose_clip_by_name(a: Any, *, min: Any = None, max: Any = None, out: Any = None) -> Any:
    return _clip_method


def _clip_sequences(a: Any, a_min: Any, a_max: Any, out: Any = None) -> Any:
    return np.clip(as_operand(a), as_operand(a_min), as_operand(a_max), out)


@overload_method(Array, "clip")
def choose_clip_method(a: Any, min: Any = None, max: Any = None, out: Any = None) -> Any:
    return _clip_method


def _clip_method(a: Any, min: Any = None, max: Any = None, out: Any = None) -> Any:
    return np.clip(a, min, max, out)


def _bound(bound: Any, common: Any, lower: Any) -> Any:
    """A Python int that lies beyond the integer type on its own side clips nothing."""
    if type_of(bound)._weak and type_of(bound)._kind == "i" and common._kind != "f":
        if lower:
            return max(bound, common.minval)
        if common.bitwidth < 64:
            return min(bound, common.maxval)
    return bound


@overload(np.round, np.around)
@overload_method(Array, "round")
def choose_round(a: Any, decimals: Any = int64, out: Any = None) -> Any:
    if needs_array(a):
        return _round_sequence
    (dtype,) = element_types(a)
    if not (is_scalar(dtype) and dtype != boolean and is_integer(decimals) and is_definite(out)):
        return None
    if is_array(out) and out.dtype != dtype and out.dtype._kind == dtype._kind == "f":
        return _round_into
    if not is_none(out) and not (is_array(out) and out.dtype == dtype):
        raise TypingError(f"out must be an array of {dtype} for np.round(), not {out}")

    def round_array(a: Any, decimals: Any = 0, out: Any = None) -> Any:
        return map_arrays(_round, dtype, out, a, decimals)

    return round_array if has_axes(a) or not is_none(out) else _round


def _round_sequence(a: Any, decimals: Any = 0, out: Any = None) -> Any:
    return np.round(as_operand(a), decimals, out)


def _round_into(a: Any, decimals: Any = 0, out: Any = None) -> Any:
    """NumPy scales in the argument's precision, and goes on in that of `out`."""
    if decimals == 0:
        return np.rint(a, out)
    power = _power_of_ten(decimals)
    if decimals > 0:
        return np.divide(np.rint(np.multiply(a, power, out), out), power, out)
    return np.multiply(np.rint(np.divide(a, power, out), out), power, out)


def _power_of_ten(decimals: Any) -> Any:
    power = 1.0
    for _ in range(min(abs(decimals), _MAX_DECIMALS)):
        power *= 10.0
    return power


def _round(a: Any, decimals: Any = 0, out: Any = None) -> Any:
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
    power = _power_of_ten(decimals)
    if decimals > 0:
        return np.divide(np.rint(np.multiply(x, power)), power)
    return np.multiply(np.rint(np.divide(x, power)), power)


@implements(np.real, each=lambda t: is_scalar(t) or is_array(t) or needs_array(t))
def real(val: Any) -> Any:
    return as_operand(val).real


@implements(np.imag, each=lambda t: is_scalar(t) or is_array(t) or needs_array(t))
def imag(val: Any) -> Any:
    return as_operand(val).imag


@overload_method(Array, "conj")
@overload_method(Array, "conjugate")
def choose_conjugate(a: Any) -> Any:
    return _conjugate


def _conjugate(a: Any) -> Any:
    return np.conjugate(a) if type_of(a).dtype._kind == "c" else a


@overload(np.angle)
def choose_angle(z: Any, deg: Any = boolean) -> Any:
    if needs_array(z):
        return _angle_of_sequence
    (dtype,) = element_types(z)
    if not (is_scalar(dtype) and is_integer(deg)):
        return None
    if not has_axes(z):
        return _angle
    part = getattr(dtype, "underlying_float", dtype)
    result = resolve_loop(np.arctan2, (part, int64 if part == boolean else part))[-1]

    def angles(z: Any, deg: Any = False) -> Any:
        return map_arrays(_angle, result, None, z, deg)

    return angles


def _angle_of_sequence(z: Any, deg: Any = False) -> Any:
    return np.angle(as_operand(z), deg)


def _angle(z: Any, deg: Any = False) -> Any:
    z = element(z)
    value = cast(z, type_of(z))
    radians = np.arctan2(value.imag if type_of(z)._kind == "c" else 0, value.real)
    return select(truth(deg), np.multiply(radians, _DEGREES_PER_RADIAN), radians)


@overload(np.sinc)
def choose_sinc(x: Any) -> Any:
    if needs_array(x):
        return _sinc_of_sequence
    (dtype,) = element_types(x)
    if not is_scalar(dtype):
        return None
    result = dtype if dtype._kind in "fc" else float64

    def sinc_of_array(x: Any) -> Any:
        return map_arrays(_sinc, result, None, x)

    return sinc_of_array if has_axes(x) else _sinc


def _sinc_of_sequence(x: Any) -> Any:
    return np.sinc(as_operand(x))


def _sinc(x: Any) -> Any:
    angle = np.multiply(_PI, x)
    return select(angle == 0, cast(1, type_of(angle)), np.divide(np.sin(angle), angle))
