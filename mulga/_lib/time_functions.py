"""Making, converting, choosing and storing datetime64 and timedelta64 values."""

import operator
from typing import Any

import numpy as np

from mulga import types
from mulga._lib.broadcasting import map_arrays
from mulga._lib.intrinsics import (
    allocate,
    cast,
    evaluate,
    is_constant,
    select,
    truth,
    type_of,
    weaken,
)
from mulga._lib.kinds import is_array, is_definite, is_integer, is_none, is_scalar, is_time
from mulga._lib.options import read_dtype
from mulga._lib.registry import overload, overload_method, overload_special
from mulga._lib.time_kernels import NAT
from mulga.errors import TypingError
from mulga.types import StringLiteral, int64


def _sample(t: Any, count: int = 0) -> Any:
    """A value of a time or number type, to ask NumPy what it would do with such a one."""
    if is_none(t):
        return None
    element = t.dtype if is_array(t) else t
    if not is_scalar(element):
        raise TypingError(f"expected a time or an integer, not {t}")
    value = np.array(count, "int64").view(element.name) if is_time(element) else count
    value = np.array(value, element._code)[()]
    return value.item() if element._weak else value


def _made_dtype(cls: Any, value: Any, unit: Any) -> Any:
    return cls(_sample(value), *unit).dtype


def _register_class(cls: Any) -> None:
    def make(*args: Any) -> Any:
        if is_constant(args):
            return evaluate(cls, *args)
        return cast(args[0], evaluate(_made_dtype, cls, type_of(args[0]), args[1:]))

    @overload(cls)
    @overload_special("time", cls)
    def choose(*args: Any) -> Any:
        has_axes = any(is_array(t) and t.ndim > 0 for t in args)
        return make if all(map(is_definite, args)) and not has_axes else None


_register_class(np.datetime64)
_register_class(np.timedelta64)


@overload_special("time", bool)
def choose_bool(x: Any, /) -> Any:
    return _is_nonzero


def _is_nonzero(x: Any) -> Any:
    return weaken(truth(x))


def _register_conversion(target: Any) -> None:
    def convert(x: Any) -> Any:
        count = cast(x, int64)
        if count == NAT:
            raise TypeError("NaT cannot be converted to a Python number")
        return target(count)

    @overload_special("time", target)
    def choose(x: Any, /) -> Any:
        # NumPy converts only the times for which Python's `datetime` module has no form.
        return convert if is_time(x) and isinstance(_sample(x).item(), int) else None


_register_conversion(int)
_register_conversion(float)


@overload_method(types._Time, "view")
@overload_special("time", "view")
def choose_scalar_view(x: Any, dtype: Any) -> Any:
    target = read_dtype(dtype, x)
    if is_array(x):
        return None
    if not all(is_time(t) or t in (int64, types.uint64) for t in (x, target)):
        raise TypingError(f"{x} cannot be viewed as {target}: use int64 and time types")

    def view(x: Any, dtype: Any) -> Any:
        return cast(cast(x, int64), target)

    return view


@overload_special("time", "astype")
def choose_astype_keeping_unit(a: Any, dtype: Any, order: Any = None, *, copy: Any = None) -> Any:
    """A time dtype without a unit stands for the unit that the value has."""
    own, target = a.dtype if is_array(a) else a, read_dtype(dtype, None)
    if not is_time(target) or target.unit or own == target:
        return None
    if own._kind == "M" or target._kind == "M":
        if own._kind != target._kind:
            raise TypingError(f"converting {own} to {target} needs a unit, as in '{target}[s]'")
    elif own._kind != "m":
        return None

    def astype(a: Any, dtype: Any, order: Any = None, *, copy: Any = True) -> Any:
        return a.astype(own, order, copy=copy) if type_of(a)._kind == "array" else a

    return astype


def _has_text(t: Any) -> bool:
    if isinstance(t, types.BaseTuple):
        return any(map(_has_text, t))
    return isinstance(t, StringLiteral)


@overload_special("time", np.array, np.asarray)
def choose_array(items: Any, /, dtype: Any = None) -> Any:
    return _parsed_array if _has_text(items) and not is_none(dtype) else None


def _parsed_array(items: Any, dtype: Any) -> Any:
    return evaluate(np.array, items, evaluate(_dtype_name, type_of(dtype))).copy()


def _dtype_name(dtype: Any) -> str:
    return str(read_dtype(dtype, None))


@overload_special("time", operator.setitem)
def choose_setitem(a: Any, index: Any, value: Any, /) -> Any:
    """Parses a constant string, and refuses a scalar that NumPy would not store."""
    if not (is_array(a) and is_time(a.dtype)):
        return None
    if is_scalar(value) and not (is_integer(value) or value._kind == a.dtype._kind):
        raise TypingError(f"cannot store {value} in an array of {a.dtype}: use .astype()")
    return _store_text if _has_text(value) else None


def _store_text(a: Any, index: Any, value: Any) -> None:
    a[index] = evaluate(np.array, value, type_of(a).dtype.name)[()]


def _common_type(*operands: Any) -> Any:
    try:
        return types._element(np.result_type(*map(_sample, operands)))
    except (TypeError, OverflowError):
        raise TypingError(f"{' and '.join(map(str, operands))} have no common dtype") from None


def _nonzero(condition: Any) -> Any:
    return np.nonzero(condition)


@overload_special("time", np.where)
def choose_where(condition: Any, x: Any = None, y: Any = None, /) -> Any:
    if x is None:
        return _nonzero
    operands = (condition, x, y)
    if not all(is_scalar(t) or is_array(t) for t in operands):
        return None
    common = _common_type(x, y)
    has_axes = any(is_array(t) and t.ndim > 0 for t in operands)

    def pick(condition: Any, x: Any, y: Any) -> Any:
        return select(truth(condition), cast(x, common), cast(y, common))

    def where(condition: Any, x: Any, y: Any) -> Any:
        return map_arrays(pick, common, None, condition, x, y)

    return where if has_axes else pick


@overload_special("time", np.clip)
def choose_clip(a: Any, a_min: Any, a_max: Any, out: Any = None) -> Any:
    return _clip if all(map(is_definite, (a, a_min, a_max, out))) else None


@overload_special("time", "clip")
def choose_clip_method(a: Any, min: Any = None, max: Any = None, out: Any = None) -> Any:
    return _clip_method


def _clip_method(a: Any, min: Any = None, max: Any = None, out: Any = None) -> Any:
    return np.clip(a, min, max, out)


def _clip(a: Any, a_min: Any, a_max: Any, out: Any = None) -> Any:
    if a_max is None:
        return np.maximum(a, a if a_min is None else a_min, out=out)
    return np.minimum(a if a_min is None else np.maximum(a, a_min), a_max, out=out)


def _range_dtypes(start: Any, stop: Any, step: Any, dtype: Any) -> tuple[Any, Any]:
    """The types of the items of `np.arange` and of its step."""
    wanted = None if is_none(dtype) else _dtype_name(dtype)
    items = np.arange(_sample(start), _sample(stop), _sample(step, 1), dtype=wanted).dtype
    if items.kind not in "mM" or not items.isnative:
        raise TypingError(f"np.arange() cannot make {items} from times")
    element: Any = types._element(items)
    return element, types.NPTimedelta(element.unit)


def _parsed(bound: Any, dtype: Any) -> Any:
    if type_of(bound)._kind != "str":
        return bound
    return evaluate(np.array, bound, evaluate(_dtype_name, type_of(dtype)))[()]


@overload_special("time", np.arange)
def choose_arange(start: Any, stop: Any = None, step: Any = None, dtype: Any = None) -> Any:
    return _arange if all(map(is_definite, (start, stop, step))) else None


def _arange(start: Any, stop: Any = None, step: Any = None, dtype: Any = None) -> Any:
    if stop is None:
        return _arange(0, start, step, dtype)
    first, last = _parsed(start, dtype), _parsed(stop, dtype)
    element, span = evaluate(
        _range_dtypes, type_of(first), type_of(last), type_of(step), type_of(dtype)
    )
    first = cast(first, element)
    # Beside a date, a stop that is no date is a distance.
    is_relative = element._kind == "M" and type_of(last)._kind != "M"
    last = first + cast(last, span) if is_relative else cast(last, element)
    stride = 1 if step is None else cast(cast(step, span), int64)
    return _progression(cast(first, int64), cast(last, int64), stride, element)


def _progression(first: Any, last: Any, step: Any, element: Any) -> Any:
    if (first == NAT) | (last == NAT) | (step == NAT):
        raise ValueError("arange: cannot use NaT (not-a-time) datetime values")
    if step == 0:
        raise ValueError("arange: step cannot be zero")
    count = len(range(first, last, step))
    result = allocate((count,), element, "C", False)
    for i in range(count):
        result[i] = first + i * step
    return result
