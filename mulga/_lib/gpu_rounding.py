"""Arithmetic and conversions in libdevice's four roundings, for the CPU device.

A rounding is "n" for nearest, "z" for toward zero, "d" for down or "u" for up. Each function takes
it and the result's type first.
"""

from typing import Any

from mulga._lib.intrinsics import cast, divide, libm, select, type_of
from mulga._lib.scalars import INF, is_finite, is_nan
from mulga.types import float64


def _adjust(way: Any, nearest: Any, is_above: Any, is_below: Any) -> Any:
    """Rounds a number, given the nearest float and on which side of that it lies."""
    if way == "n":
        return nearest
    if is_above and (way == "u" or (way == "z" and nearest < 0)):
        return libm("nextafter", nearest, cast(INF, nearest.dtype))
    if is_below and (way == "d" or (way == "z" and nearest > 0)):
        return libm("nextafter", nearest, cast(-INF, nearest.dtype))
    return nearest


def to_float(way: Any, dtype: Any, x: Any) -> Any:
    """Of an integer or a float64."""
    nearest = cast(x, dtype)
    wide = cast(nearest, float64)
    if type_of(x)._kind == "f":
        return _adjust(way, nearest, x > wide, x < wide)
    back = to_integer("z", type_of(x), wide)
    return _adjust(way, nearest, x > back, (x < back) | (wide >= _limit(type_of(x))))


def _limit(dtype: Any) -> Any:
    """The least float that is too large for the integer type."""
    return 2.0 ** (dtype.bitwidth - (1 if dtype.signed else 0))


def to_integer(way: Any, dtype: Any, x: Any) -> Any:
    """Saturates, and turns NaN into what a GPU does."""
    name = "rint" if way == "n" else "trunc" if way == "z" else "floor" if way == "d" else "ceil"
    whole = libm(name, cast(x, float64))
    top = cast(1 << (dtype.bitwidth - 1), dtype)
    least = top if dtype.signed else cast(0, dtype)
    if is_nan(x):
        return top if x.itemsize == 8 or dtype.bitwidth == 64 else cast(0, dtype)
    if whole >= _limit(dtype):
        return cast(~least, dtype)
    return least if whole <= cast(least, float64) else cast(whole, dtype)


def add(way: Any, dtype: Any, x: Any, y: Any) -> Any:
    total = x + y
    if not is_finite(total):
        overflows = is_finite(x) & is_finite(y)
        return _adjust(way, total, overflows & (total < 0), overflows & (total > 0))
    if way == "d" and total == 0:
        return -(-x - y)
    is_ordered = libm("fabs", x) >= libm("fabs", y)
    error = select(is_ordered, y - (total - x), x - (total - y))
    return _adjust(way, total, error > 0, error < 0)


def subtract(way: Any, dtype: Any, x: Any, y: Any) -> Any:
    return add(way, dtype, x, -y)


# In float64, these results of float32 operands are exact, or too far from any float32 to mislead.
# So they serve float32 in each rounding, but float64 only to the nearest.


def multiply(way: Any, dtype: Any, x: Any, y: Any) -> Any:
    return to_float(way, dtype, cast(x, float64) * cast(y, float64))


def quotient(way: Any, dtype: Any, x: Any, y: Any) -> Any:
    return to_float(way, dtype, divide(cast(x, float64), cast(y, float64)))


def reciprocal(way: Any, dtype: Any, x: Any) -> Any:
    return quotient(way, dtype, 1.0, x)


def root(way: Any, dtype: Any, x: Any) -> Any:
    return to_float(way, dtype, libm("sqrt", cast(x, float64)))
