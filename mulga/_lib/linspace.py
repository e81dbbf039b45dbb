"""np.linspace."""

from typing import Any

import numpy as np

from mulga._lib.axes import as_axis, as_integer
from mulga._lib.intrinsics import allocate, cast, divide, evaluate, libm, select, sweep, type_of
from mulga._lib.kinds import is_definite, is_scalar
from mulga._lib.options import constant_flag, dtype_or
from mulga._lib.registry import implements
from mulga._lib.scalars import NAN
from mulga.errors import TypingError
from mulga.types import float64


def _working_dtype(start: Any, stop: Any) -> str:
    """The floating-point type that NumPy computes in."""
    if not (is_scalar(start) and is_scalar(stop)):
        raise TypingError(f"np.linspace() takes numbers for start and stop, not {start} and {stop}")
    samples = [np.zeros((), t.name).item() if t._weak else t.name for t in (start, stop)]
    common = np.result_type(*samples)
    return common.name if common.kind in "fc" else "float64"


def _ratio(x: Any, count: Any) -> Any:
    if type_of(x) == float64:
        return divide(x, cast(count, float64))
    return np.divide(x, cast(count, type_of(x)))


def _sample(i: Any, first: Any, span: Any, steps: Any, step: Any, last: Any, element: Any) -> Any:
    """`last` is the position of the sample that is given, and its value."""
    work = type_of(first)
    if step != 0:
        offset = cast(cast(i, work) * step, work)
    else:
        # The step may have underflowed where its multiples don't.
        offset = cast(_ratio(cast(i, work), steps) * span, work)
    return _stored(select(i == last[0], last[1], cast(offset + first, work)), element)


def _stored(value: Any, element: Any) -> Any:
    """The value as an element of the result. Integers are rounded down."""
    if element._kind == "i" or element._kind == "u":
        if type_of(value)._kind == "c":
            raise TypeError("np.linspace() cannot round complex numbers to an integer dtype")
        return cast(libm("floor", cast(value, float64)), element)
    return cast(value, element)


@implements(np.linspace, each=is_definite)
def linspace(
    start: Any,
    stop: Any,
    num: Any = 50,
    endpoint: Any = True,
    retstep: Any = False,
    dtype: Any = None,
    axis: Any = 0,
) -> Any:
    work = evaluate(_working_dtype, type_of(start), type_of(stop))
    count = as_integer(num, "num")
    if count < 0:
        raise ValueError(f"the number of samples must not be negative, but is {count}")
    as_axis(axis, 1)
    result = allocate((count,), dtype_or(dtype, work), "C", False)
    first = cast(start, work)
    span = cast(cast(stop, work) - first, work)
    steps = count - 1 if endpoint else count
    step = _ratio(span, max(steps, 1))
    last = (count - 1 if endpoint and count > 1 else -1, cast(stop, work))
    samples = (first, span, max(steps, 1), step, last, type_of(result).dtype)
    sweep(_sample, result.shape, (("write", result),), ("position", 0, (1,)), *samples)
    if constant_flag(retstep, "retstep"):
        return result, step if steps > 0 else cast(NAN, work)
    return result
