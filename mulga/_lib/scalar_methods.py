"""The methods of bools and numbers."""

from typing import Any

from mulga._lib.intrinsics import (
    bitcast,
    cast,
    count_ones,
    leading_zeros,
    libm,
    make_complex,
    weaken,
)
from mulga._lib.kinds import is_integer, is_real
from mulga._lib.options import read_dtype
from mulga._lib.registry import overload_method
from mulga._lib.scalars import is_finite, magnitude, to_float
from mulga.errors import TypingError
from mulga.types import Boolean, Float, Integer, _Scalar, complex128, float64, int64, uint64


@overload_method(_Scalar, "conjugate")
def choose_conjugate(x: Any) -> Any:
    if isinstance(x, Boolean) and x._weak:
        return _as_int
    return _same if is_real(x) else _conjugate


def _as_int(x: Any) -> Any:
    return int(x)


def _same(x: Any) -> Any:
    return x


def _conjugate(z: Any) -> Any:
    return make_complex(z.real, -z.imag)


@overload_method(Boolean, "bit_length")
@overload_method(Integer, "bit_length")
def choose_bit_length(i: Any) -> Any:
    return _bit_length


def _bit_length(i: Any) -> Any:
    return weaken(64 - leading_zeros(magnitude(i)))


@overload_method(Boolean, "bit_count")
@overload_method(Integer, "bit_count")
def choose_bit_count(i: Any) -> Any:
    return _bit_count


def _bit_count(i: Any) -> Any:
    return weaken(count_ones(magnitude(i)))


@overload_method(Boolean, "is_integer")
@overload_method(Integer, "is_integer")
@overload_method(Float, "is_integer")
def choose_is_integer(x: Any) -> Any:
    return _always if is_integer(x) else _is_whole


def _always(x: Any) -> Any:
    return True


def _is_whole(x: Any) -> Any:
    value = to_float(x)
    return weaken(is_finite(value) & (libm("floor", value) == value))


@overload_method(_Scalar, "item")
def choose_item(x: Any) -> Any:
    wide = {"b": x, "f": float64, "c": complex128}.get(x._kind, uint64 if x == uint64 else int64)

    def item(x: Any) -> Any:
        return weaken(cast(x, wide))

    return item


@overload_method(Integer, "view")
@overload_method(Float, "view")
def choose_view(x: Any, dtype: Any) -> Any:
    target = read_dtype(dtype, x)
    if not isinstance(target, (Integer, Float)) or target.bitwidth != x.bitwidth:
        raise TypingError(f"{x} can only be viewed as an integer or a float of the same size")

    def view(x: Any, dtype: Any) -> Any:
        return bitcast(x, target)

    return view


@overload_method(_Scalar, "astype")
def choose_astype(x: Any, dtype: Any) -> Any:
    target = read_dtype(dtype, float64)

    def astype(x: Any, dtype: Any) -> Any:
        return cast(x, target)

    return astype
