"""The parameters of NumPy's distributions, checked as `np.random` and `Generator` check them.

Each function takes a scalar or an array, and gives a parameter as random_arguments.py defines it.
"""

from typing import Any

from mulga._lib.intrinsics import bitcast
from mulga._lib.random_arguments import check, integers, reals
from mulga._lib.scalars import INT64_MAX, is_finite
from mulga.types import int64

#: Ten standard deviations short of overflow.
LARGEST_POISSON_MEAN = INT64_MAX - 10 * INT64_MAX**0.5


def _checked(test: Any, x: Any, name: str) -> Any:
    value = reals(x, name)
    check(test, value, name)
    return value


def _test_not_negative(x: Any, name: str) -> None:
    if bitcast(x, int64) < 0 and x <= 0.0:
        raise ValueError(f"{name} < 0")


def not_negative(x: Any, name: str) -> Any:
    """As in NumPy, NaN passes and -0.0 does not."""
    return _checked(_test_not_negative, x, name)


def _test_positive(x: Any, name: str) -> None:
    if x <= 0.0:
        raise ValueError(f"{name} <= 0")


def positive(x: Any, name: str) -> Any:
    return _checked(_test_positive, x, name)


def _test_probability(x: Any, name: str) -> None:
    if not 0.0 <= x <= 1.0:  # NaN would keep a sampler from ending
        raise ValueError(f"{name} must be from 0 to 1, not {x}")


def probability(x: Any, name: str) -> Any:
    return _checked(_test_probability, x, name)


def _test_uncertain(x: Any, name: str) -> None:
    if not 0.0 <= x < 1.0:
        raise ValueError(f"{name} must be at least 0 and less than 1, not {x}")


def uncertain(x: Any, name: str) -> Any:
    """A probability other than 1."""
    return _checked(_test_uncertain, x, name)


def _test_poisson_mean(x: Any, name: str) -> None:
    if not 0.0 <= x <= LARGEST_POISSON_MEAN:
        raise ValueError(f"{name} must be from 0 to about 9.2e18, not {x}")


def poisson_mean(x: Any, name: str) -> Any:
    return _checked(_test_poisson_mean, x, name)


def _test_above_one(x: Any, name: str) -> None:
    if not x > 1.0:
        raise ValueError(f"{name} must be greater than 1, not {x}")


def above_one(x: Any, name: str) -> Any:
    return _checked(_test_above_one, x, name)


def _test_count(x: Any, name: str) -> None:
    if x < 0:
        raise ValueError(f"{name} < 0")


def count(x: Any, name: str) -> Any:
    value = integers(x, name)
    check(_test_count, value, name)
    return value


def _test_width(width: Any) -> None:
    if not is_finite(width):
        raise OverflowError("Range exceeds valid bounds")


def interval(low: Any, high: Any) -> Any:
    """The start and the width of a uniform distribution."""
    start = reals(low, "low")
    width = reals(high, "high") - start
    check(_test_width, width)
    return start, width


def _test_triangle(left: Any, mode: Any, right: Any) -> None:
    if left > mode or mode > right or left == right:
        raise ValueError("triangular() needs left <= mode <= right, and left < right")


def triangle(left: Any, mode: Any, right: Any) -> Any:
    corners = reals(left, "left"), reals(mode, "mode"), reals(right, "right")
    check(_test_triangle, *corners)
    return corners


def _test_urn(good: Any, bad: Any, taken: Any, least: int, largest: int) -> None:
    if good > largest or bad > largest or good > INT64_MAX - bad:
        raise ValueError("ngood or nbad is too large")
    if not least <= taken <= good + bad:
        raise ValueError(f"nsample must be from {least} to ngood + nbad")


def urn(ngood: Any, nbad: Any, nsample: Any, least: int, largest: int) -> Any:
    """A hypergeometric distribution's. `least` bounds the sample, and `largest` the other two."""
    counts = count(ngood, "ngood"), count(nbad, "nbad"), integers(nsample, "nsample")
    check(_test_urn, *counts, least, largest)
    return counts
