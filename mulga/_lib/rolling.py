"""np.roll."""

from typing import Any

import numpy as np

from mulga._lib.axes import as_axis, as_integers, copies_of, replaced
from mulga._lib.copies import raveled
from mulga._lib.intrinsics import allocate, evaluate, length, make_view, select, sweep, type_of
from mulga._lib.kinds import is_definite, is_integer
from mulga._lib.loops import copy_into
from mulga._lib.nested import as_array
from mulga._lib.registry import implements
from mulga._lib.scalars import to_index
from mulga._lib.shapes import product


@implements(np.roll, each=is_definite)
def roll(a: Any, shift: Any, axis: Any = None) -> Any:
    source = as_array(a)
    shifts = as_integers(_as_signed(shift), "shift")
    if axis is None:
        rolled = _roll(raveled(source), shifts, (0,))
        return make_view(rolled, 0, source.shape, source.strides, "C")
    return _roll(source, shifts, as_integers(axis, "axis"))


def _as_signed(shift: Any) -> Any:
    """Shifts count modulo a length, so one that no int64 holds cannot be cut down to fit."""
    if type_of(shift)._kind == "tuple":
        return () if length(shift) == 0 else (_as_signed(shift[0]),) + _as_signed(shift[1:])
    if evaluate(is_integer, type_of(shift)):
        return to_index(shift)
    return shift


def _roll(a: Any, shifts: Any, axes: Any) -> Any:
    if length(shifts) != length(axes) and length(shifts) != 1 and length(axes) != 1:
        raise ValueError("shift and axis must have the same length, or one must be a scalar")
    count = length(shifts) if length(axes) == 1 else length(axes)
    moves = _moves(a.shape, _stretched(shifts, count), _stretched(axes, count))
    result = allocate(a.shape, a.dtype, "F" if type_of(a).layout == "F" else "C", False)
    if a.ndim == 0:
        copy_into(result, a)
    elif type_of(a).dtype._kind == "V":
        _copy_corners(result, a, moves)
    else:
        sweep(None, a.shape, (("write", result),), ("rolled", a, _backwards(moves, a.shape)))
    return result


def _stretched(values: Any, count: Any) -> Any:
    return copies_of(values[0], count) if length(values) == 1 else values


def _moves(shape: Any, shifts: Any, axes: Any) -> Any:
    """How far each axis is rolled, from 0 up to its length."""
    if length(axes) == 0:
        return copies_of(0, length(shape))
    moves = _moves(shape, shifts[1:], axes[1:])
    axis = as_axis(axes[0], length(shape))
    size = max(shape[axis], 1)
    total = moves[axis] + shifts[0] % size
    return replaced(moves, axis, select(total >= size, total - size, total))


def _backwards(moves: Any, shape: Any) -> Any:
    """What to add to a position of the result to get that of its element in the source."""
    if length(moves) == 0:
        return ()
    return (select(moves[0] == 0, 0, shape[0] - moves[0]),) + _backwards(moves[1:], shape[1:])


def _copy_corners(target: Any, source: Any, moves: Any) -> None:
    """For records. Each bit of a corner's number picks the part of an axis that wraps, or not."""
    for corner in range(1 << source.ndim):
        shape, places, origins = _corner(source.shape, moves, corner)
        if product(shape) != 0:
            copy_into(_box(target, places, shape), _box(source, origins, shape))


def _corner(shape: Any, moves: Any, corner: Any) -> Any:
    if length(shape) == 0:
        return (), (), ()
    counts, places, origins = _corner(shape[1:], moves[1:], corner >> 1)
    wraps = corner & 1 != 0
    kept = shape[0] - moves[0]
    return (
        (select(wraps, moves[0], kept),) + counts,
        (select(wraps, 0, moves[0]),) + places,
        (select(wraps, kept, 0),) + origins,
    )


def _box(a: Any, starts: Any, shape: Any) -> Any:
    return make_view(a, _offset(starts, a.strides), shape, a.strides, "A")


def _offset(index: Any, strides: Any) -> Any:
    return 0 if length(index) == 0 else index[0] * strides[0] + _offset(index[1:], strides[1:])
