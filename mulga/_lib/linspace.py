"""np.linspace."""

from typing import Any

import numpy as np

from mulga._lib.axes import as_axis, as_integer, copies_of
from mulga._lib.broadcasting import element, element_types
from mulga._lib.intrinsics import (
    allocate,
    broadcast_shape,
    cast,
    divide,
    evaluate,
    is_constant,
    libm,
    select,
    sweep,
    type_of,
)
from mulga._lib.kinds import is_definite, is_scalar
from mulga._lib.operands import as_operand
from mulga._lib.options import check_placement, constant_flag, dtype_or
from mulga._lib.registry import implements
from mulga._lib.scalars import NAN
from mulga.errors import TypingError
from mulga.types import float64


def _working_dtype(start: Any, stop: Any) -> str:
    """The floating-point type that NumPy computes in."""
    ends = element_types(start, stop)
    if not all(map(is_scalar, ends)):
        raise TypingError(f"np.linspace() takes numbers or arrays, not {start} and {stop}")
    samples = [np.zeros((), t.name).item() if t._weak else t.name for t in ends]
    common = np.result_type(*samples)
    return common.name if common.kind in "fc" else "float64"


def _ratio(x: Any, count: Any) -> Any:
    if type_of(x) == float64:
        return divide(x, cast(count, float64))
    return np.divide(x, cast(count, x.dtype))


def _sample(i: Any, first: Any, span: Any, step: Any, last: Any, plan: Any) -> Any:
    """`plan` has the number of steps, whether one is 0, the position of `last`, and the dtype."""
    steps, has_zero_step, end, dtype = plan
    work = type_of(first)
    if has_zero_step:
        # The step may have underflowed where its multiples don't.
        offset = cast(_ratio(cast(i, work), steps) * span, work)
    else:
        offset = cast(cast(i, work) * step, work)
    return _stored(select(i == end, last, cast(offset + first, work)), dtype)


def _in_type(x: Any, work: Any) -> Any:
    return np.asarray(x, work) if type_of(x)._kind == "array" else cast(x, work)


def _undefined_like(step: Any) -> Any:
    return np.full_like(step, NAN) if type_of(step)._kind == "array" else cast(NAN, type_of(step))


def _stored(value: Any, dtype: Any) -> Any:
    """The value as an element of the result. Integers are rounded down."""
    if dtype._kind == "i" or dtype._kind == "u":
        if type_of(value)._kind == "c":
            raise TypeError("np.linspace() cannot round complex numbers to an integer dtype")
        return cast(libm("floor", cast(value, float64)), dtype)
    return cast(value, dtype)


@implements(np.linspace, each=is_definite)
def linspace(
    start: Any,
    stop: Any,
    num: Any = 50,
    endpoint: Any = True,
    retstep: Any = False,
    dtype: Any = None,
    axis: Any = 0,
    *,
    device: Any = None,
) -> Any:
    evaluate(check_placement, type_of(device), None)
    ends = element(as_operand(start)), element(as_operand(stop))
    work = evaluate(_working_dtype, type_of(ends[0]), type_of(ends[1]))
    count = as_integer(num, "num")
    if count < 0:
        raise ValueError(f"the number of samples must not be negative, but is {count}")
    first, last = _in_type(ends[0], work), _in_type(ends[1], work)
    span = _in_type(last - first, work)
    steps = count - 1 if endpoint else count
    step = _ratio(span, max(steps, 1))
    result = allocate((count,) + broadcast_shape(span), dtype_or(dtype, work), "C", False)
    along = as_axis(axis, result.ndim)
    has_zero_step = step == 0 if result.ndim == 1 else np.any(step == 0)
    end = count - 1 if endpoint and count > 1 else -1
    plan = (max(steps, 1), has_zero_step, end, type_of(result).dtype)
    position = ("position", 0, (1,) + copies_of(0, result.ndim - 1))
    sweep(_sample, result.shape, (("write", result),), position, first, span, step, last, plan)
    stays = result.ndim == 1 or (is_constant(along) and along == 0)
    samples = result if stays else np.moveaxis(result, 0, along)
    if constant_flag(retstep, "retstep"):
        return samples, step if steps > 0 else _undefined_like(step)
    return samples
