"""Reading elements by position or by mask: take, take_along_axis, compress, extract and choose."""

from typing import Any

import numpy as np

from mulga._lib.advanced_indexing import gather, selection_along
from mulga._lib.axes import as_axis, copies_of
from mulga._lib.broadcasting import element, map_arrays
from mulga._lib.copies import raveled
from mulga._lib.intrinsics import (
    allocate,
    broadcast_shape,
    cast,
    evaluate,
    length,
    make_slice,
    refuse,
    select,
    type_of,
)
from mulga._lib.kinds import is_array, is_definite, is_none
from mulga._lib.loops import copy_as
from mulga._lib.masks import flatnonzero
from mulga._lib.nested import as_array, holds_nothing
from mulga._lib.operands import as_operands
from mulga._lib.promotion import result_dtype
from mulga._lib.records import as_words, from_words
from mulga._lib.registry import implements, implements_method
from mulga._lib.shapes import same_shape
from mulga._lib.views import with_rank
from mulga.errors import TypingError
from mulga.types import Array, int64, uint64


def _read_mode(mode: Any) -> str:
    name = "raise" if is_none(mode) else getattr(mode, "literal_value", "")
    if name not in ("raise", "wrap", "clip"):
        raise TypingError(f"mode must be the constant 'raise', 'wrap' or 'clip', not {mode}")
    return name


def as_positions(indices: Any) -> Any:
    """An argument that lists positions, as an array of integers. Bools count as 0 and 1."""
    positions = as_array(indices)
    kind = type_of(positions).dtype._kind
    if kind == "i" or kind == "u":
        return positions
    if kind != "b" and not evaluate(holds_nothing, type_of(indices)):
        refuse("the indices must be integers: use .astype(int)")
    return copy_as(positions, int64, "C")


def _wrap(index: Any, size: Any) -> Any:
    i = cast(index, int64)
    if cast(i, uint64) < cast(size, uint64):
        return i
    # Dividing is slow, and most indices are within one turn.
    near = select(i < 0, i + size, i - size)
    if (cast(near, uint64) >= cast(size, uint64)) & (size > 0):
        return i % size
    return near


def _clip(index: Any, size: Any) -> Any:
    i = cast(index, int64)
    if cast(i, uint64) < cast(size, uint64):
        return i
    return select(i < 0, 0, size - 1)


def in_mode(positions: Any, size: Any, mode: Any) -> Any:
    """The positions, brought onto an axis of this size as a `mode` argument asks."""
    name = evaluate(_read_mode, type_of(mode))
    if name == "raise":
        return positions
    return map_arrays(_wrap if name == "wrap" else _clip, int64, None, positions, size)


def _delivered(result: Any, out: Any) -> Any:
    if out is None:
        return element(result)
    if type_of(out)._kind != "array":
        refuse("out must be an array")
    if out.ndim != result.ndim or not same_shape(out.shape, result.shape):
        raise ValueError(f"out has the shape {out.shape}, but the result has {result.shape}")
    out[...] = result
    return out


def _take_from(a: Any, positions: Any, axis: Any, candidate: Any) -> Any:
    """An index needs a constant axis, so this tries each."""
    if candidate < a.ndim - 1 and axis != candidate:
        return _take_from(a, positions, axis, candidate + 1)
    leading = copies_of(make_slice(None, None, None), candidate)
    if positions.ndim == 0:
        return copy_as(a[leading + (positions[()], ...)], a.dtype, "C")
    return a[leading + (positions,)]


@implements_method(Array, "take")
@implements(np.take, each=is_definite)
def take(a: Any, indices: Any, axis: Any = None, out: Any = None, mode: Any = "raise") -> Any:
    source = raveled(as_array(a)) if axis is None else with_rank(as_array(a), 1)
    along = 0 if axis is None else as_axis(axis, source.ndim)
    positions = in_mode(as_positions(indices), source.shape[along], mode)
    return _delivered(_take_from(source, positions, along, 0), out)


def check_along_axis(a: Any, indices: Any) -> None:
    """Raises unless the indices suit `take_along_axis` or `put_along_axis`."""
    if type_of(indices)._kind != "array":
        refuse("the indices must be an array")
    if type_of(indices).dtype._kind not in ("i", "u"):
        raise IndexError("the indices must be an array of integers")
    if indices.ndim != a.ndim:
        raise ValueError("the indices must have as many axes as the array, or one if axis is None")


@implements(np.take_along_axis, each=is_definite)
def take_along_axis(arr: Any, indices: Any, axis: Any = -1) -> Any:
    if type_of(arr)._kind != "array":
        refuse("np.take_along_axis() takes an array: convert the argument with np.array()")
    source = raveled(arr) if axis is None else arr
    along = 0 if axis is None else as_axis(axis, source.ndim)
    check_along_axis(source, indices)
    if type_of(arr).dtype._kind == "V":
        words = gather(*selection_along(as_words(source), indices[..., None], along))
        return from_words(words, arr.dtype)
    return gather(*selection_along(source, indices, along))


@implements(np.compress, each=is_definite)
def compress(condition: Any, a: Any, axis: Any = None, out: Any = None) -> Any:
    marks = as_array(condition)
    if marks.ndim != 1:
        raise ValueError("the condition must have one dimension")
    return take(a, flatnonzero(marks), axis, out)


@implements_method(Array, "compress")
def compress_method(a: Any, condition: Any, axis: Any = None, out: Any = None) -> Any:
    return compress(condition, a, axis, out)


@implements(np.extract, each=is_definite)
def extract(condition: Any, arr: Any) -> Any:
    return take(arr, flatnonzero(condition))


def _common_dtype(choices: Any) -> Any:
    return result_dtype(*choices)


def _are_scalars(choices: Any) -> bool:
    return not any(map(is_array, choices))


def _pick(dtype: Any, index: Any, *choices: Any) -> Any:
    return _pick_from(choices, 0, index, dtype)


def _pick_from(choices: Any, first: Any, index: Any, dtype: Any) -> Any:
    half = length(choices) // 2
    if half == 0:
        return cast(choices[0], dtype)
    earlier = _pick_from(choices[:half], first, index, dtype)
    later = _pick_from(choices[half:], first + half, index, dtype)
    return select(index < first + half, earlier, later)


def _choose_from_stack(positions: Any, stack: Any) -> Any:
    shape = broadcast_shape(positions, stack[0, ...])
    extra = copies_of(None, length(shape) + 1 - stack.ndim)
    aligned = stack[(make_slice(None, None, None),) + extra]
    chosen = gather(*selection_along(aligned, with_rank(positions, aligned.ndim), 0))[0, ...]
    return np.asarray(chosen, type_of(stack).dtype)


def _choose_from_tuple(positions: Any, choices: Any) -> Any:
    dtype = evaluate(_common_dtype, type_of(choices))
    if evaluate(_are_scalars, type_of(choices)):
        return _choose_from_stack(positions, np.array(choices, dtype))
    result = allocate(broadcast_shape(positions, *choices), dtype, "C", False)
    return map_arrays(_pick, dtype, result, dtype, positions, *choices)


@implements_method(Array, "choose")
@implements(np.choose, each=is_definite)
def choose(a: Any, choices: Any, out: Any = None, mode: Any = "raise") -> Any:
    count = len(choices)
    if count == 0:
        raise ValueError("there must be at least one choice")
    positions = in_mode(as_positions(a), count, mode)
    is_checked = evaluate(_read_mode, type_of(mode)) == "raise"
    if is_checked and np.any((positions < 0) | (positions >= count)):
        raise ValueError("invalid entry in choice array")
    if type_of(choices)._kind == "tuple":
        return _delivered(_choose_from_tuple(positions, as_operands(choices)), out)
    return _delivered(_choose_from_stack(positions, as_array(choices)), out)
