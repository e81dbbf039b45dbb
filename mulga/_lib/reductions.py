"""sum, any and all."""

import sys
from typing import Any

from mulga._lib.intrinsics import libm, select
from mulga._lib.kinds import is_iterable, is_real, is_tuple
from mulga._lib.registry import implements, overload
from mulga._lib.scalars import is_finite
from mulga.types import float64


@overload(sum)
def choose_sum(iterable: Any, /, start: Any = None) -> Any:
    if sys.version_info >= (3, 12) and _are_python_floats(iterable, start):
        return _compensated_sum
    return _sum if is_iterable(iterable) else None


def _are_python_floats(iterable: Any, start: Any) -> bool:
    if not is_tuple(iterable) or len(iterable) == 0:
        return False
    if start is not None and not (is_real(start) and start._weak):
        return False
    return all(item == float64 and item._weak for item in iterable)


def _sum(iterable: Any, start: Any = 0) -> Any:
    total = start
    for item in iterable:
        total = total + item
    return total


def _compensated_sum(iterable: Any, start: Any = 0) -> Any:
    """Neumaier's summation, which CPython has used for its own floats since 3.12."""
    total = float(start)
    error = 0.0
    for item in iterable:
        rounded = total + item
        error += select(
            libm("fabs", total) >= libm("fabs", item),
            (total - rounded) + item,
            (item - rounded) + total,
        )
        total = rounded
    return select((error != 0) & is_finite(error), total + error, total)


@implements(any, each=is_iterable)
def any_(iterable: Any, /) -> Any:
    for item in iterable:
        if item:
            return True
    return False


@implements(all, each=is_iterable)
def all_(iterable: Any, /) -> Any:
    for item in iterable:
        if not item:
            return False
    return True
