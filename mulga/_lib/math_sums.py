"""The functions of `math` that add or multiply many numbers."""

import math
from typing import Any

from mulga._lib.intrinsics import (
    allocate,
    cast,
    divide,
    evaluate,
    length,
    libm,
    select,
    strictly,
    type_of,
    weaken,
)
from mulga._lib.kinds import has_length, is_iterable, is_real, is_scalar, is_sequence, is_tuple
from mulga._lib.registry import implements, overload
from mulga._lib.scalars import INF, is_finite, to_floats, two_sum
from mulga.types import Array, float64, int64

# Partial sums share no bits, and the bits of a float64 have 2098 possible places.
_MAX_PARTIALS = 2098


def _holds_reals(t: Any) -> bool:
    """Whether it is iterable and, as far as its type shows, has only real items."""
    if isinstance(t, Array):
        return t.ndim == 1 and is_real(t.dtype)
    return all(map(is_real, t)) if is_tuple(t) else is_iterable(t)


@overload(math.prod)
def choose_prod(iterable: Any, /, *, start: Any = int64) -> Any:
    return _prod if is_iterable(iterable) and is_scalar(start) else None


def _prod(iterable: Any, *, start: Any = 1) -> Any:
    product = start
    for item in iterable:
        product = product * item
    return product


@implements(math.fsum, each=_holds_reals)
def fsum(seq: Any, /) -> Any:
    return strictly(_exact_sum, seq)


def _exact_sum(seq: Any) -> Any:
    """Shewchuk's summation, as in CPython: the partials hold the sum so far exactly."""
    most = length(seq) if evaluate(has_length, type_of(seq)) else _MAX_PARTIALS
    partials = allocate((min(most, _MAX_PARTIALS),), float64, "C", False)
    count = 0
    special = 0.0
    for item in seq:
        x = cast(item, float64)
        if is_finite(x):
            count = _add_to_partials(partials, count, x)
        else:
            special += x
    return weaken(_round_partials(partials, count) if special == 0 else special)


def _add_to_partials(partials: Any, count: Any, x: Any) -> Any:
    """Returns how many partials there are now. They grow in size."""
    kept = 0
    for i in range(count):
        x, error = two_sum(x, partials[i])
        partials[kept] = error
        kept += error != 0
    if not is_finite(x):
        raise OverflowError("intermediate overflow in fsum")
    if x == 0:
        return kept
    partials[kept] = x
    return kept + 1


def _round_partials(partials: Any, count: Any) -> Any:
    total = 0.0
    error = 0.0
    while count > 0 and error == 0:
        count -= 1
        total, error = two_sum(total, partials[count])
    # What looked like a tie is none if the next partial lies on the side of the error.
    if count > 0 and (error < 0) == (partials[count - 1] < 0):
        beyond = total + 2.0 * error
        return select(beyond - total == 2.0 * error, beyond, total)
    return total


def _choose_sumprod(p: Any, q: Any, /) -> Any:
    if not (is_sequence(p) and is_sequence(q)):
        return None
    # CPython keeps extra digits only for its own floats, not for NumPy's.
    items = [*p, *q] if is_tuple(p) and is_tuple(q) else []
    is_precise = float64 in items and all(is_real(item) and item._weak for item in items)

    def sumprod(p: Any, q: Any) -> Any:
        if length(p) != length(q):
            raise ValueError("Inputs are not the same length")
        return strictly(_precise_sumprod, p, q) if is_precise else _plain_sumprod(p, q)

    return sumprod


if hasattr(math, "sumprod"):  # Python 3.12
    overload(math.sumprod)(_choose_sumprod)


def _plain_sumprod(p: Any, q: Any) -> Any:
    total = 0
    for a, b in zip(p, q):
        total = total + a * b
    return total


def _precise_sumprod(p: Any, q: Any) -> Any:
    """Sums in three times the precision, by Ogita, Rump and Oishi's method."""
    high = low = tiny = 0.0
    for a, b in zip(p, q):
        x, y = cast(a, float64), cast(b, float64)
        high, carry = two_sum(high, x * y)
        low, first_error = two_sum(low, libm("fma", x, y, -(x * y)))
        low, second_error = two_sum(low, carry)
        tiny = tiny + first_error + second_error
    total, error = two_sum(low, high)
    return weaken(select(is_finite(high), tiny + error + total, high))


@implements(math.hypot, each=is_real)
def hypot(*coordinates: Any) -> Any:
    if length(coordinates) == 2:
        x, y = to_floats(coordinates[0], coordinates[1])
        return weaken(libm("hypot", x, y))
    return weaken(strictly(_norm, coordinates))


@implements(math.dist, each=lambda t: is_sequence(t) and _holds_reals(t))
def dist(p: Any, q: Any, /) -> Any:
    if length(p) != length(q):
        raise ValueError("both points must have the same number of dimensions")
    return weaken(strictly(_norm, zip(p, q)))


def _side(item: Any) -> Any:
    """The size of a coordinate, or the distance between a pair of them."""
    if type_of(item)._kind == "tuple":
        return libm("fabs", cast(item[0], float64) - cast(item[1], float64))
    return libm("fabs", cast(item, float64))


def _norm(items: Any) -> Any:
    """Sums the scaled squares in twice the precision, so that the root is within an ulp."""
    largest = 0.0
    for item in items:
        largest = max(largest, _side(item))
    if largest == INF:
        return INF
    scale = select(largest > 2.0**400, 2.0**-600, select(largest < 2.0**-400, 2.0**600, 1.0))
    total = 0.0
    error = 0.0
    for item in items:
        x = _side(item) * scale
        total, lost = two_sum(total, x * x)
        error += libm("fma", x, x, -(x * x)) + lost
    root = libm("sqrt", total)
    if root > 0:
        root += divide(libm("fma", -root, root, total) + error, 2.0 * root)
    return divide(root, scale)
