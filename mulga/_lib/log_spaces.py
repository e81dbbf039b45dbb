"""np.logspace and np.geomspace."""

from typing import Any

import numpy as np

from mulga._lib.axes import as_axis, as_integer
from mulga._lib.broadcasting import element
from mulga._lib.intrinsics import weaken
from mulga._lib.kinds import is_definite
from mulga._lib.nested import as_array
from mulga._lib.operands import as_operand
from mulga._lib.registry import implements
from mulga._lib.views import with_rank


def _operand(x: Any) -> Any:
    return element(as_operand(x))


def _samples(start: Any, stop: Any, num: Any, endpoint: Any, ndim: Any) -> Any:
    """`np.linspace` along a new first axis, before the `ndim` that the bounds broadcast to."""
    if ndim == 0:
        return np.linspace(start, stop, num, endpoint)
    count = as_integer(num, "num")
    if count < 0:
        raise ValueError(f"the number of samples must not be negative, but is {count}")
    span = with_rank(as_array(np.subtract(stop, np.multiply(start, 1.0))), ndim)
    step = span / weaken(max(count - 1 if endpoint else count, 1))
    positions = np.arange(count).astype(span.dtype).reshape((count,) + (1,) * ndim)
    result = positions * step + start
    if endpoint and count > 1:
        result[count - 1] = stop
    return result


def _finished(samples: Any, dtype: Any, axis: Any) -> Any:
    result = samples if dtype is None else samples.astype(dtype, copy=False)
    along = as_axis(axis, result.ndim)
    return result if result.ndim == 1 else np.moveaxis(result, 0, along)


@implements(np.logspace, each=is_definite)
def logspace(
    start: Any,
    stop: Any,
    num: Any = 50,
    endpoint: Any = True,
    base: Any = 10.0,
    dtype: Any = None,
    axis: Any = 0,
) -> Any:
    first, last, radix = _operand(start), _operand(stop), _operand(base)
    ndim = max(np.ndim(first), np.ndim(last), np.ndim(radix))
    return _finished(np.power(radix, _samples(first, last, num, endpoint, ndim)), dtype, axis)


@implements(np.geomspace, each=is_definite)
def geomspace(
    start: Any, stop: Any, num: Any = 50, endpoint: Any = True, dtype: Any = None, axis: Any = 0
) -> Any:
    work = np.result_type(_operand(start), _operand(stop), np.float64 if dtype is None else dtype)
    work = np.result_type(work, np.float64)
    first = element(np.asarray(start, work))
    last = element(np.asarray(stop, work))
    if np.any(first == 0) or np.any(last == 0):
        raise ValueError("a geometric sequence cannot include zero")
    # Turned so that it starts on the positive real axis, the sequence has logarithms.
    turn = np.sign(first)
    low = np.divide(first, turn)
    high = np.divide(last, turn)
    ndim = np.ndim(high)
    result = np.power(10.0, _samples(np.log10(low), np.log10(high), num, endpoint, ndim))
    if num > 0:
        result[0] = low
    if num > 1 and endpoint:
        result[num - 1] = high
    return _finished(result * turn, dtype, axis)
