"""np.pad.

The borders are filled axis by axis, each across the whole of the others, so the last axis decides
the corners. The border before an axis is the border after it in the reversed view.
"""

from typing import Any

import numpy as np

from mulga._lib.axes import replaced, section, spread_along
from mulga._lib.intrinsics import (
    allocate,
    cast,
    evaluate,
    length,
    make_view,
    refuse,
    select,
    type_of,
)
from mulga._lib.kinds import is_definite
from mulga._lib.loops import copy_into, fill
from mulga._lib.nested import as_array
from mulga._lib.registry import implements
from mulga._lib.shapes import product
from mulga._lib.views import with_rank
from mulga.errors import TypingError
from mulga.types import float64, int64

_STATISTICS = {"maximum": np.max, "minimum": np.min, "mean": np.mean, "median": np.median}
#: The keyword that each mode takes.
_OPTIONS = {
    "constant": "constant_values",
    "linear_ramp": "end_values",
    **dict.fromkeys(("reflect", "symmetric"), "reflect_type"),
    **dict.fromkeys(_STATISTICS, "stat_length"),
    **dict.fromkeys(("edge", "wrap", "empty"), ""),
}


def _option_of(mode: Any) -> str:
    name = getattr(mode, "literal_value", "")
    if name not in _OPTIONS:
        raise TypingError(f"mode must be one of the constants {tuple(_OPTIONS)}, not {mode}")
    return _OPTIONS[name]


def _statistic(mode: str) -> Any:
    return _STATISTICS[mode]


def _is_odd(reflect_type: Any) -> bool:
    name = getattr(reflect_type, "literal_value", None)
    if reflect_type._kind != "none" and name not in ("even", "odd"):
        raise TypingError(f"reflect_type must be the constant 'even' or 'odd', not {reflect_type}")
    return name == "odd"


@implements(np.pad, each=is_definite)
def pad(
    array: Any,
    pad_width: Any,
    mode: Any = "constant",
    *,
    stat_length: Any = None,
    constant_values: Any = None,
    end_values: Any = None,
    reflect_type: Any = None,
) -> Any:
    a = as_array(array)
    keyword = evaluate(_option_of, type_of(mode))
    option = _checked(keyword, "stat_length", stat_length, None)
    option = _checked(keyword, "constant_values", constant_values, option)
    option = _checked(keyword, "end_values", end_values, option)
    option = _checked(keyword, "reflect_type", reflect_type, option)
    widths = _as_pairs(pad_width, a.ndim)
    if type_of(widths).dtype._kind != "i":
        refuse("pad_width must hold signed integers")
    layout = "F" if type_of(a).layout == "F" else "C"
    result = allocate(_padded_shape(a.shape, widths, 0), a.dtype, layout, False)
    offset = _inner_offset(result.strides, widths)
    copy_into(make_view(result, offset, a.shape, result.strides, "A"), a)
    if a.ndim > 0 and mode != "empty":
        _fill_borders(result, a.shape, widths, mode, option)
    return result


def _checked(allowed: Any, keyword: Any, value: Any, otherwise: Any) -> Any:
    if value is None:
        return otherwise
    if keyword != allowed:
        raise ValueError(f"this mode does not take {keyword}")
    return value


def _as_pairs(values: Any, ndim: Any) -> Any:
    """A view with a row for each axis: the value before it, and the value after."""
    a = with_rank(as_array(values), 2)
    if a.ndim > 2 or (a.shape[0] != 1 and a.shape[0] != ndim) or not 1 <= a.shape[1] <= 2:
        raise ValueError(f"cannot broadcast shape {a.shape} to a pair for each of {ndim} axes")
    strides = (a.strides[0] * (a.shape[0] != 1), a.strides[1] * (a.shape[1] != 1))
    return make_view(a, 0, (ndim, 2), strides, "A")


def _padded_shape(shape: Any, widths: Any, axis: Any) -> Any:
    if axis == length(shape):
        return ()
    before = cast(widths[axis, 0], int64)
    after = cast(widths[axis, 1], int64)
    if (before < 0) | (after < 0) | (before + after < 0):
        raise ValueError("pad_width is negative or too large")
    # A sum that wraps around here is negative, which `allocate` refuses.
    return (before + after + shape[axis],) + _padded_shape(shape, widths, axis + 1)


def _inner_offset(strides: Any, widths: Any) -> Any:
    if length(strides) == 0:
        return 0
    return strides[-1] * widths[length(strides) - 1, 0] + _inner_offset(strides[:-1], widths)


def _fill_borders(result: Any, shape: Any, widths: Any, mode: Any, option: Any) -> None:
    keyword = evaluate(_option_of, type_of(mode))
    if keyword != "reflect_type":
        values = _as_pairs(0 if option is None else option, result.ndim)
    for axis in range(result.ndim):
        size = shape[axis]
        for side in range(2):
            count = cast(widths[axis, side], int64)
            if mode == "constant":
                start = side * (result.shape[axis] - count)
                fill(section(result, axis, start, count), values[axis, side])
                continue
            if size == 0 and count > 0:
                raise ValueError(f"cannot extend the empty axis {axis} from its own elements")
            if product(result.shape) == 0 or size == 0:
                continue
            end = result.shape[axis] - count
            last = result.shape[axis] - 1
            line = _run(result, axis, select(side, 0, last), 2 * side - 1, last + 1)
            if mode == "linear_ramp":
                _ramp(line, axis, end, values[axis, side])
            elif keyword == "stat_length":
                extent = size if option is None else _stat_length(values[axis, side], size)
                _summarize(line, axis, end, extent, evaluate(_statistic, mode))
            else:
                _extend(line, axis, end, size, mode, evaluate(_is_odd, type_of(option)))


def _run(a: Any, axis: Any, start: Any, step: Any, count: Any) -> Any:
    """A view of `count` positions along the axis, `step` apart."""
    strides = replaced(a.strides, axis, step * a.strides[axis])
    return make_view(a, start * a.strides[axis], replaced(a.shape, axis, count), strides, "A")


def _extend(a: Any, axis: Any, end: Any, size: Any, mode: Any, odd: Any) -> None:
    """Continues the `size` positions before `end` up to the axis's end, a period at a time."""
    # A single element has no mirror image, and is repeated.
    repeats = mode == "edge" or size == 1
    period = select(repeats, a.shape[axis], size - (mode == "reflect"))
    step = select(repeats, 0, 1 if mode == "wrap" else -1)
    back = select(repeats, 1, size if mode == "wrap" else 1 + (mode == "reflect"))
    for start in range(end, a.shape[axis], period):
        count = min(period, a.shape[axis] - start)
        source = _run(a, axis, start - back, step, count)
        if odd and not repeats:
            section(a, axis, start, count)[...] = 2 * section(a, axis, start - 1, 1) - source
        else:
            copy_into(section(a, axis, start, count), source)


def _is_integral(a: Any) -> Any:
    return a.dtype.kind == "i" or a.dtype.kind == "u"


def _ramp(a: Any, axis: Any, end: Any, outermost: Any) -> None:
    count = a.shape[axis] - end
    work = np.result_type(a, outermost, np.float64)
    step = (section(a, axis, end - 1, 1).astype(work) - outermost) / max(count, 1)
    ramp = spread_along(np.arange(count - 1, -1, -1), axis, a.ndim) * step + outermost
    section(a, axis, end, count)[...] = np.floor(ramp) if _is_integral(a) else ramp


def _stat_length(given: Any, size: Any) -> Any:
    extent = cast(np.rint(cast(given, float64)), int64)
    if extent < 0:
        raise ValueError("stat_length must not be negative")
    return min(extent, size)


def _summarize(a: Any, axis: Any, end: Any, extent: Any, statistic: Any) -> None:
    value = statistic(section(a, axis, end - extent, extent), axis, keepdims=True)
    rounds = _is_integral(a) and not _is_integral(value)
    section(a, axis, end, a.shape[axis] - end)[...] = np.rint(value) if rounds else value
