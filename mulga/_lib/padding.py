"""np.pad."""

from typing import Any

import numpy as np

from mulga._lib.axes import section
from mulga._lib.intrinsics import allocate, cast, evaluate, length, make_view, refuse, type_of
from mulga._lib.kinds import is_definite
from mulga._lib.loops import copy_elements, copy_into, fill
from mulga._lib.nested import as_array
from mulga._lib.registry import implements
from mulga._lib.views import with_rank
from mulga.errors import TypingError
from mulga.types import int64

_MODES = ("constant", "edge", "wrap", "reflect", "symmetric")


def _read_mode(mode: Any) -> str:
    name = getattr(mode, "literal_value", None)
    if name not in _MODES:
        raise TypingError(f"mode must be one of the constants {_MODES}, not {mode}")
    return str(name)


@implements(np.pad, each=is_definite)
def pad(array: Any, pad_width: Any, mode: Any = "constant", *, constant_values: Any = None) -> Any:
    a = as_array(array)
    name = evaluate(_read_mode, type_of(mode))
    if name != "constant" and constant_values is not None:
        raise ValueError("constant_values needs the mode 'constant'")
    widths = _as_pairs(pad_width, a.ndim)
    if type_of(widths).dtype._kind != "i":
        refuse("pad_width must hold signed integers")
    layout = "F" if type_of(a).layout == "F" else "C"
    result = allocate(_padded_shape(a.shape, widths, 0), a.dtype, layout, False)
    offset = _inner_offset(result.strides, widths)
    copy_into(make_view(result, offset, a.shape, result.strides, "A"), a)
    if a.ndim > 0:
        _fill_borders(result, a.shape, widths, name, constant_values)
    return result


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


def _fill_borders(result: Any, shape: Any, widths: Any, mode: Any, constants: Any) -> None:
    """Each axis is padded across all the others, so the last one decides the corners."""
    if mode == "constant":
        values = _as_pairs(0 if constants is None else constants, result.ndim)
    for axis in range(result.ndim):
        before = cast(widths[axis, 0], int64)
        size = shape[axis]
        for side in range(2):
            start = side * (before + size)
            count = cast(widths[axis, side], int64)
            if mode == "constant":
                fill(section(result, axis, start, count), values[axis, side])
            elif count > 0:
                if size == 0:
                    raise ValueError(f"cannot extend the empty axis {axis} from its own elements")
                _extend(result, axis, range(start, start + count), before, size, mode)


def _extend(a: Any, axis: Any, positions: Any, before: Any, size: Any, mode: Any) -> None:
    for i in positions:
        origin = before + _origin(i - before, size, mode)
        copy_elements(section(a, axis, i, 1), section(a, axis, origin, 1), False)


def _origin(i: Any, size: Any, mode: Any) -> Any:
    """The position, from 0 up to `size`, whose element belongs at a position outside those."""
    if mode == "edge":
        return min(max(i, 0), size - 1)
    if mode == "wrap":
        return i % size
    period = 2 * size if mode == "symmetric" else max(2 * size - 2, 1)
    phase = i % period
    return min(phase, period - phase - (mode == "symmetric"))
