"""Writing elements by position or by mask: put, put_along_axis, putmask and place."""

from typing import Any

import numpy as np

from mulga._lib.advanced_indexing import scatter, selection_along
from mulga._lib.axes import as_axis
from mulga._lib.copies import contiguous, raveled
from mulga._lib.intrinsics import (
    allocate,
    cast,
    count_true,
    evaluate,
    length,
    read_only,
    refuse,
    remainder,
    select,
    sweep,
    type_of,
)
from mulga._lib.kinds import is_definite, is_scalar
from mulga._lib.masks import as_mask, flat_steps
from mulga._lib.nested import as_array
from mulga._lib.options import check_cast
from mulga._lib.records import as_words
from mulga._lib.registry import implements, implements_method
from mulga._lib.shapes import flat, is_c_contiguous
from mulga._lib.taking import as_positions, check_along_axis, in_mode, take_along_axis
from mulga.types import Array, int64


def _check_target(a: Any) -> None:
    if type_of(a)._kind != "array":
        refuse("this function needs an array to write to")
    if not type_of(a).mutable:
        a[...] = a  # raises, or refuses a global


def _store_flat(a: Any, positions: Any, values: Any) -> None:
    """Stores at positions that count through the whole array in C order."""
    if a.ndim == 1:
        a[positions] = values
        return
    elements = contiguous(a, "C")
    flat(elements)[positions] = values
    if not is_c_contiguous(a):
        a[...] = elements


def _as_values(values: Any, a: Any) -> Any:
    return read_only(raveled(np.asarray(values, type_of(a).dtype)))


def _cyclic(values: Any, i: Any) -> Any:
    count = length(values)
    return values[i if i < count else remainder(i, count)]


def _holds_records(a: Any) -> Any:
    """A sweep cannot move those, but an index can."""
    return type_of(a).dtype._kind == "V"


def _repeated(values: Any, count: Any) -> Any:
    if _holds_records(values):
        return values[np.arange(count) % length(values)]
    result = allocate((count,), values.dtype, "C", False)
    sweep(_cyclic, (count,), (("write", result),), ("table", values), ("position", 0, (1,)))
    return result


@implements(np.put, each=is_definite)
def put(a: Any, ind: Any, v: Any, mode: Any = "raise") -> None:
    _check_target(a)
    positions = in_mode(raveled(as_positions(ind)), a.size, mode)
    if (a.size == 0) & (length(positions) > 0):
        raise IndexError("cannot replace elements of an empty array")
    if evaluate(is_scalar, type_of(v)):
        _store_flat(a, positions, v)
        return
    values = _as_values(v, a)
    if length(values) > 0:
        _store_flat(a, positions, _repeated(values, length(positions)))


@implements_method(Array, "put")
def put_method(a: Any, indices: Any, values: Any, mode: Any = "raise") -> None:
    put(a, indices, values, mode)


@implements(np.put_along_axis, each=is_definite)
def put_along_axis(arr: Any, indices: Any, values: Any, axis: Any) -> None:
    _check_target(arr)
    items = values if evaluate(is_scalar, type_of(values)) else as_array(values)
    if axis is None:
        check_along_axis(raveled(arr), indices)
        _store_flat(arr, indices, items)
    elif _holds_records(arr):
        picked = take_along_axis(arr, indices, axis)
        picked[...] = items
        along = as_axis(axis, arr.ndim)
        scatter(as_words(picked), *selection_along(as_words(arr), indices[..., None], along))
    else:
        along = as_axis(axis, arr.ndim)
        check_along_axis(arr, indices)
        scatter(items, *selection_along(arr, indices, along))


def _mask_for(a: Any, mask: Any, values: Any) -> Any:
    """Checks the arguments, and gives the mask the array's shape."""
    _check_target(a)
    if type_of(values)._kind == "array":
        check_cast(values, a, "safe")
    marks = as_mask(as_array(mask))
    if marks.size != a.size:
        raise ValueError("the mask and the array must have the same size")
    return marks if marks.ndim == a.ndim == 1 else marks.reshape(a.shape)


@implements(np.putmask, each=is_definite)
def putmask(a: Any, /, mask: Any, values: Any) -> None:
    marks = _mask_for(a, mask, values)
    if evaluate(is_scalar, type_of(values)):
        a[marks] = values
        return
    items = _as_values(values, a)
    if length(items) == 0:
        return
    if _holds_records(a):
        a[marks] = items[np.flatnonzero(marks) % length(items)]
    else:
        inputs = ("table", items), ("position", 0, flat_steps(a.shape)), ("mask", marks)
        sweep(_cyclic, a.shape, (("write", a),), *inputs)


def _next_value(position: Any, values: Any) -> Any:
    return select(position + 1 == length(values), 0, position + 1), values[position]


@implements(np.place, each=is_definite)
def place(arr: Any, mask: Any, vals: Any) -> None:
    marks = _mask_for(arr, mask, vals)
    if evaluate(is_scalar, type_of(vals)):
        arr[marks] = vals
        return
    items = _as_values(vals, arr)
    if length(items) == 0:
        if count_true(marks) > 0:
            raise ValueError("cannot insert from an empty array")
    elif _holds_records(arr):
        arr[marks] = _repeated(items, count_true(marks))
    else:
        outputs = ("update", cast(0, int64)), ("write", arr)
        sweep(_next_value, arr.shape, outputs, ("table", items), ("mask", marks))
