"""np.arange."""

import operator
from typing import Any

import numpy as np

from mulga._lib.intrinsics import allocate, cast, length, libm, make_range, select, sweep, type_of
from mulga._lib.kinds import is_integer, is_none, is_real
from mulga._lib.options import check_placement, read_dtype
from mulga._lib.registry import overload
from mulga._lib.scalars import mark, position_as_float, to_index
from mulga.errors import TypingError
from mulga.types import boolean, complex64, complex128, float16, float32, float64, int64, uint64

_OPERATORS = (operator.add, operator.sub, operator.truediv)
_UFUNCS = (np.add, np.subtract, np.divide)


@overload(np.arange)
def choose_arange(
    start: Any = None,
    stop: Any = None,
    step: Any = None,
    dtype: Any = None,
    *,
    device: Any = None,
    like: Any = None,
) -> Any:
    check_placement(device, like)
    bounds = [bound for bound in (start, stop, step) if not is_none(bound)]
    if (is_none(start) and is_none(stop)) or not all(is_real(t) or t == complex128 for t in bounds):
        return None
    is_complex = complex128 in bounds
    integers = all(map(is_integer, bounds))
    inexact = complex128 if is_complex else float64
    element = read_dtype(dtype, int64 if integers and uint64 not in bounds else inexact)
    if is_complex and element not in (complex64, complex128):
        raise TypingError("np.arange() with complex bounds needs a complex dtype")
    if element == boolean:
        raise TypingError("np.arange() cannot make a bool array")
    # Beside a narrow float, NumPy rounds a Python number where our operators would widen the float.
    arithmetic = _UFUNCS if float32 in bounds or float16 in bounds else _OPERATORS

    def between(start: Any, stop: Any, step: Any) -> Any:
        if step == 0:
            raise ZeroDivisionError("division by zero")
        if integers:
            count = length(make_range(to_index(start), to_index(stop), to_index(step), False))
            return _progression(count, start, to_index(start) + to_index(step), element)
        if is_complex:
            steps = (stop - start) / step
            count = min(_count(0, steps.real), _count(0, steps.imag))  # NumPy's rule
            return _progression(count, start, start + step, element)
        add, subtract, divide = arithmetic
        span = mark(subtract(stop, start), type_of(stop)._weak and type_of(start)._weak)
        count = _count(span, divide(span, step))
        return _progression(count, start, add(start, step), element)

    def arange(
        start: Any = None,
        stop: Any = None,
        step: Any = None,
        dtype: Any = None,
        *,
        device: Any = None,
        like: Any = None,
    ) -> Any:
        stride = 1 if step is None else step
        if stop is None:
            return between(0, start, stride)
        return between(0 if start is None else start, stop, stride)

    return arange


def _count(span: Any, steps: Any) -> Any:
    count = libm("ceil", cast(steps, float64))
    if count != count:
        raise ValueError("arange: cannot compute length")
    if libm("fabs", count) >= 9223372036854775808.0:
        raise ValueError("Maximum allowed size exceeded")
    if count == 0 and span != 0:
        # The division underflowed, or the steps lead away from the end.
        return cast(libm("copysign", 1.0, count) > 0, int64)
    return max(cast(count, int64), 0)


def _progression(count: Any, start: Any, following: Any, dtype: Any) -> Any:
    """As in NumPy, the step is the difference of the first two elements once they are stored."""
    result = allocate((count,), dtype, "C", False)
    element = type_of(result).dtype
    first = cast(start, element)
    second = cast(following, element)
    kernel = _integer_term if element._kind == "i" or element._kind == "u" else _float_term
    sweep(kernel, result.shape, (("write", result),), ("position", 0, (1,)), first, second)
    return result


def _integer_term(i: Any, first: Any, second: Any) -> Any:
    return first + i * (second - first)


def _float_term(i: Any, first: Any, second: Any) -> Any:
    origin = first if type_of(first) != float16 else cast(first, float32)
    term = origin + cast(position_as_float(i), type_of(origin)) * (
        cast(second, type_of(origin)) - origin
    )
    return select(i > 1, cast(term, type_of(first)), select(i == 0, first, second))
