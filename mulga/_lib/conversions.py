"""int, float, complex, bool, abs and operator.index."""

import operator
from typing import Any

from mulga._lib.intrinsics import cast, libm, make_complex, select, truth, type_of, weaken
from mulga._lib.kinds import is_integer, is_scalar, is_text
from mulga._lib.registry import implements, overload
from mulga._lib.scalars import float_to_int, like, mark, to_float, widen
from mulga.types import Array, complex128, float64, int64, unicode_type


def _from_string_or_array(convert: Any, x: Any) -> Any:
    """The implementation of `convert` for a string or a 0-d array."""

    def unwrap(x: Any) -> Any:
        return convert(x[()])

    if is_text(x):
        from mulga._lib.text_numbers import choose_parser

        return choose_parser(convert, x)
    return unwrap if isinstance(x, Array) and x.ndim == 0 else None


@overload(int)
def choose_int(x: Any = int64, /, base: Any = None) -> Any:
    if base is not None:
        return _from_string_or_array(int, unicode_type) if is_text(x) and is_integer(base) else None
    if x._kind == "f":
        return _int_of_float
    return _int_of_integer if is_integer(x) else _from_string_or_array(int, x)


def _int_of_float(x: Any) -> Any:
    return float_to_int(to_float(x))


@implements(operator.index, each=is_integer)
def _int_of_integer(x: Any = 0, /) -> Any:
    return weaken(widen(x))


@overload(float)
def choose_float(x: Any = float64, /) -> Any:
    return _float if x._kind == "f" or is_integer(x) else _from_string_or_array(float, x)


def _float(x: Any = 0.0) -> Any:
    return weaken(cast(x, float64))


@overload(complex)
def choose_complex(real: Any = float64, imag: Any = None) -> Any:
    if imag is None:
        return _complex_of_one if is_scalar(real) else _from_string_or_array(complex, real)
    return _complex_of_two if is_scalar(real) and is_scalar(imag) else None


def _complex_of_one(real: Any = 0.0) -> Any:
    return weaken(cast(real, complex128))


def _complex_of_two(real: Any = 0.0, imag: Any = 0.0) -> Any:
    # Adding the zero part of a real argument would lose the sign of a zero.
    x = cast(real.real, float64)
    y = cast(imag.real, float64)
    if type_of(imag)._kind == "c":
        x -= imag.imag
    if type_of(real)._kind == "c":
        y += real.imag
    return weaken(make_complex(x, y))


@implements(bool)
def bool_(x: Any = False, /) -> Any:
    return weaken(truth(x))


@overload(abs, operator.abs)
def choose_abs(x: Any, /) -> Any:
    if isinstance(x, Array) and x.ndim == 0:
        return _abs_of_element
    return _ABS_BY_KIND.get(x._kind)


def _abs_of_element(x: Any) -> Any:
    return abs(x[()])


def _abs_of_signed(x: Any) -> Any:
    wide = cast(x, int64)
    return mark(select(wide < 0, -wide, wide), type_of(x)._weak)


def _abs_of_unsigned(x: Any) -> Any:
    return x


def _abs_of_float(x: Any) -> Any:
    return like(libm("fabs", to_float(x)), x)


def _abs_of_complex(x: Any) -> Any:
    return libm("hypot", x.real, x.imag)


_ABS_BY_KIND = {
    "b": _abs_of_signed,
    "i": _abs_of_signed,
    "u": _abs_of_unsigned,
    "f": _abs_of_float,
    "c": _abs_of_complex,
}
