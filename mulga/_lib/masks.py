"""Reading and writing the elements that a bool array selects, and finding their positions."""

from typing import Any

import numpy as np

from mulga._lib.axes import copies_of, replaced
from mulga._lib.broadcasting import map_arrays
from mulga._lib.intrinsics import (
    allocate,
    call_runtime,
    count_true,
    length,
    read_only,
    sweep,
    truth,
    type_of,
)
from mulga._lib.kinds import is_definite
from mulga._lib.nested import as_array
from mulga._lib.registry import implements, implements_method
from mulga._lib.views import with_rank
from mulga.types import Array, boolean, int64


def check_mask(mask: Any, shape: Any, first_axis: Any) -> None:
    """Raises unless the mask has the lengths that the shape begins with."""
    _check_lengths(mask.shape, shape, first_axis)


def _check_lengths(own: Any, shape: Any, axis: Any) -> None:
    if length(own) == 0:
        return
    if own[0] != shape[0]:
        raise IndexError(
            f"boolean index did not match indexed array along axis {axis}; "
            f"size of axis is {shape[0]} but size of corresponding boolean axis is {own[0]}"
        )
    _check_lengths(own[1:], shape[1:], axis + 1)


def selected(a: Any, mask: Any) -> Any:
    """`a[mask]` for a mask of the array's rank."""
    check_mask(mask, a.shape, 0)
    result = allocate((count_true(mask),), a.dtype, "C", False)
    sweep(None, mask.shape, (("packed", result),), a, ("mask", mask))
    return result


def store_selected(a: Any, mask: Any, value: Any) -> None:
    """`a[mask] = value` for a mask of the array's rank, and a scalar or an array."""
    check_mask(mask, a.shape, 0)
    if type_of(value)._kind != "array" or value.ndim == 0:
        sweep(None, mask.shape, (("write", a),), value, ("mask", mask))
        return
    if value.ndim > 1:
        raise TypeError("what a mask selects can only be set from a 0 or 1-dimensional input")
    count = count_true(mask)
    if (length(value) != count) & (length(value) != 1):
        raise ValueError(
            f"cannot assign {length(value)} input values to the {count} output values "
            "where the mask is true"
        )
    sweep(None, mask.shape, (("write", a),), ("packed", value), ("mask", mask))


def as_mask(a: Any) -> Any:
    return a if type_of(a).dtype == boolean else map_arrays(truth, boolean, None, a)


def _each(*positions: Any) -> Any:
    return positions[0] if length(positions) == 1 else positions


def _axis_positions(ndim: Any, count: Any) -> Any:
    """The inputs of a sweep that give the position along each of the first `count` axes."""
    if count == 0:
        return ()
    steps = replaced(copies_of(0, ndim), count - 1, 1)
    return _axis_positions(ndim, count - 1) + (("position", 0, steps),)


def _packed(arrays: Any) -> Any:
    return () if length(arrays) == 0 else (("packed", arrays[0]),) + _packed(arrays[1:])


def _store_positions(mask: Any, targets: Any) -> None:
    positions = _axis_positions(mask.ndim, mask.ndim)
    sweep(_each, mask.shape, _packed(targets), ("mask", mask), *positions)


def _new_arrays(count: Any, size: Any) -> Any:
    return (
        () if count == 0 else (allocate((size,), int64, "C", False),) + _new_arrays(count - 1, size)
    )


def _columns(table: Any, count: Any) -> Any:
    return () if count == 0 else _columns(table, count - 1) + (table[:, count - 1],)


@implements_method(Array, "nonzero")
@implements(np.nonzero, each=is_definite)
def nonzero(a: Any) -> Any:
    mask = as_mask(as_array(a))
    if mask.ndim == 0:
        raise ValueError("nonzero() needs an array with at least one axis")
    if mask.ndim == 1:
        return (flatnonzero(mask),)
    indices = _new_arrays(mask.ndim, count_true(mask))
    _store_positions(mask, indices)
    return indices


@implements(np.where, each=is_definite)
def where(condition: Any, /) -> Any:
    return nonzero(condition)


@implements(np.flatnonzero, each=is_definite)
def flatnonzero(a: Any) -> Any:
    mask = as_mask(with_rank(as_array(a), 1))
    if type_of(mask).layout == "C":
        marks = read_only(mask), mask.size
        result = allocate((call_runtime("mulga_count_marked", int64, *marks),), int64, "C", False)
        call_runtime("mulga_find_marked", None, *marks, result, length(result))
        return result
    result = allocate((count_true(mask),), int64, "C", False)
    position = ("position", 0, flat_steps(mask.shape))
    sweep(None, mask.shape, (("packed", result),), position, ("mask", mask))
    return result


def flat_steps(shape: Any) -> Any:
    """What a step along each axis adds to a position in C order."""
    if length(shape) <= 1:
        return copies_of(1, length(shape))
    rest = flat_steps(shape[1:])
    return (rest[0] * shape[1],) + rest


@implements(np.argwhere, each=is_definite)
def argwhere(a: Any) -> Any:
    mask = as_mask(as_array(a))
    result = allocate((count_true(mask), mask.ndim), int64, "C", False)
    if mask.ndim > 0:
        _store_positions(mask, _columns(result, mask.ndim))
    return result
