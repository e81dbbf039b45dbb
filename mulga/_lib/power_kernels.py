"""`np.power` with one exponent for all elements, which often needs no call of `pow`.

NumPy has shortcuts for -1, 0.5 and 2, whose results these repeat. For the other constants a *pair*
holds the rounded power and what rounding lost, so that the result is as accurate as `pow`'s.
"""

from typing import Any

from mulga._lib.intrinsics import cast, divide, is_constant, libm, select, strictly, type_of
from mulga._lib.scalars import INF, is_finite
from mulga.types import float64

#: A reciprocal's argument is scaled by this if it is beyond `_LARGE`, or below its reciprocal.
_SCALE = 2.0**300
_LARGE = 1e100


def _square_pair(x: Any) -> Any:
    square = x * x
    return square, libm("fma", x, x, -square)


def _times(pair: Any, x: Any) -> Any:
    product = pair[0] * x
    return product, libm("fma", pair[1], x, libm("fma", pair[0], x, -product))


def _cube_pair(x: Any) -> Any:
    return _times(_square_pair(x), x)


def _fourth_pair(x: Any) -> Any:
    square, lost = _square_pair(x)
    fourth, more = _square_pair(square)
    return fourth, libm("fma", square + square, lost, more)


def _three_halves_pair(x: Any) -> Any:
    size = select(x == -INF, INF, x + 0.0)  # `pow` takes no notice of the sign of these or of 0
    root = libm("sqrt", size)
    product, lost = size * root, libm("fma", -root, root, size)
    return product, libm("fma", 0.5 * lost, root, libm("fma", size, root, -product))


def _corrected(value: Any, correction: Any) -> Any:
    """A correction means nothing beside an infinity or a zero."""
    return select(is_finite(correction) & (value != 0.0), value + correction, value)


def _inverse(pair: Any) -> Any:
    guess = divide(1.0, pair[0])
    return _corrected(guess, guess * (libm("fma", -guess, pair[0], 1.0) - guess * pair[1]))


def _inverse_power(pair_of: Any, x: Any, gain: float) -> Any:
    """`gain` is `_SCALE` to the power that the pair stands for."""
    is_large, is_small = abs(x) > _LARGE, abs(x) < 1.0 / _LARGE
    scaled = x * select(is_large, 1.0 / _SCALE, select(is_small, _SCALE, 1.0))
    return _inverse(pair_of(scaled)) * select(is_large, 1.0 / gain, select(is_small, gain, 1.0))


def _inverse_root(x: Any) -> Any:
    size = select(x == -INF, INF, x + 0.0)
    guess = divide(1.0, libm("sqrt", size))
    root, lost = size * guess, libm("fma", size, guess, -(size * guess))
    return _corrected(guess, 0.5 * guess * (libm("fma", -root, guess, 1.0) - lost * guess))


def _in_pairs(x: Any, y: Any) -> Any:
    if y == 3:
        return _corrected(*_cube_pair(x))
    if y == 4:
        return _corrected(*_fourth_pair(x))
    if y == 1.5:
        return _corrected(*_three_halves_pair(x))
    if y == -0.5:
        return _inverse_root(x)
    if y == -1.5:
        return _inverse_power(_three_halves_pair, x, 2.0**450)
    return _inverse_power(_square_pair, x, 2.0**600)


def real_power(power: Any) -> Any:
    """The kernel for floats, given the general one."""

    def kernel(x: Any, y: Any) -> Any:
        if y == 2:
            return x * x
        if y == 0.5:
            return libm("sqrt", x)
        if not is_constant(y):
            return power(x, y)
        if y == 1:
            return x
        if y == -1:
            return divide(cast(1, type_of(x)), x)
        if (y == 3) | (y == 4) | (y == 1.5) | (y == -0.5) | (y == -1.5) | (y == -2):
            return cast(strictly(_in_pairs, cast(x, float64), y), type_of(x))
        return power(x, y)

    return kernel


def multiplied_power(power: Any) -> Any:
    """The kernel for integers and complex numbers, given the general one."""

    def kernel(x: Any, y: Any) -> Any:
        if is_constant(y) and y == 2:
            return x * x
        if is_constant(y) and y == 3:
            return x * (x * x)
        return power(x, y)

    return kernel
