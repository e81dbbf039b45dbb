"""Arrays with elements taken out or put in: delete, insert, resize and trim_zeros."""

from typing import Any

import numpy as np

from mulga._lib.axes import as_axes, as_axis, as_integers, counting, replaced, section
from mulga._lib.copies import raveled
from mulga._lib.intrinsics import allocate, evaluate, length, refuse, select, type_of
from mulga._lib.kinds import is_definite
from mulga._lib.loops import copy_into
from mulga._lib.nested import as_array
from mulga._lib.registry import implements
from mulga._lib.scalars import to_index
from mulga._lib.shapes import flat, product
from mulga._lib.views import with_rank
from mulga.errors import TypingError
from mulga.types import boolean, int64


def _source(arr: Any, axis: Any) -> Any:
    if axis is None:
        return raveled(as_array(arr)), 0
    a = as_array(arr)
    return a, as_axis(axis, a.ndim)


def _with_length(a: Any, axis: Any, count: Any) -> Any:
    layout = "F" if type_of(a).layout == "F" else "C"
    return allocate(replaced(a.shape, axis, count), a.dtype, layout, False)


def _is_position(obj: Any) -> Any:
    return type_of(obj)._kind == "i" or type_of(obj)._kind == "u"


def _as_positions(obj: Any, size: Any) -> Any:
    """An array of integers or bools."""
    if type_of(obj)._kind == "slice":
        start, stop, step = obj.indices(size)
        return np.arange(start, stop, step)
    if type_of(obj)._kind == "tuple" and length(obj) == 0:
        return allocate((0,), int64, "C", False)
    positions = as_array(obj)
    if type_of(positions).dtype._kind == "f" or type_of(positions).dtype._kind == "c":
        refuse("the positions must be integers, a slice or a mask")
    return positions


def _position(index: Any, size: Any, limit: Any) -> Any:
    """Counted from the front, and under the limit."""
    i = to_index(index)
    if (i < -size) | (i >= limit):
        raise IndexError(f"index {i} is out of bounds for an axis of size {size}")
    return select(i < 0, i + size, i)


@implements(np.delete, each=is_definite)
def delete(arr: Any, obj: Any, axis: Any = None) -> Any:
    a, along = _source(arr, axis)
    size = a.shape[along]
    if _is_position(obj):
        gap = _position(obj, size, size)
        result = _with_length(a, along, size - 1)
        for side in range(2):
            start, count = select(side, gap, 0), select(side, size - 1 - gap, gap)
            copy_into(section(result, along, start, count), section(a, along, start + side, count))
        return result
    dropped = _as_mask(_as_positions(obj, size), size)
    result = _with_length(a, along, size - np.count_nonzero(dropped))
    if a.ndim == 1:
        _keep_elements(result, a, dropped)
    else:
        _keep_runs(result, a, dropped, along)
    return result


def _keep_elements(target: Any, source: Any, dropped: Any) -> None:
    """Without a branch on the mask: a dropped element is overwritten by the next."""
    written = 0
    for i in range(length(source)):
        if written < length(target):
            target[written] = source[i]
        written += not dropped[i]


def _keep_runs(target: Any, source: Any, dropped: Any, axis: Any) -> None:
    written = start = 0
    for stop in range(length(dropped) + 1):
        if stop == length(dropped) or dropped[stop]:
            count = stop - start
            if count > 0:
                copy_into(
                    section(target, axis, written, count), section(source, axis, start, count)
                )
            written += count
            start = stop + 1


def _as_mask(positions: Any, size: Any) -> Any:
    if type_of(positions).dtype == boolean:
        if positions.ndim != 1 or length(positions) != size:
            raise ValueError(f"a mask must have one dimension, of the axis's length {size}")
        return positions
    mask = allocate((size,), boolean, "C", True)
    for index in raveled(positions):
        mask[_position(index, size, size)] = True
    return mask


def _copy_slab(target: Any, place: Any, source: Any, origin: Any, axis: Any) -> None:
    if target.ndim == 1:
        target[place] = source[origin]
    else:
        copy_into(section(target, axis, place, 1), section(source, axis, origin, 1))


@implements(np.insert, each=is_definite)
def insert(arr: Any, obj: Any, values: Any, axis: Any = None) -> Any:
    a, along = _source(arr, axis)
    size = a.shape[along]
    items = with_rank(np.asarray(values, a.dtype), a.ndim)
    if _is_position(obj) or (type_of(obj)._kind == "array" and obj.ndim == 0):
        index = obj if _is_position(obj) else _as_positions(obj, size)[()]
        return _insert_at(a, along, index, items if a.ndim == 1 else np.moveaxis(items, 0, along))
    positions = _as_positions(obj, size)
    if positions.ndim != 1:
        raise ValueError("the positions must be a scalar or have one dimension")
    if type_of(positions).dtype == boolean:
        positions = np.flatnonzero(positions)
    if length(positions) == 1:
        return _insert_at(a, along, positions[0], items)
    return _insert_among(a, along, positions, items)


def _insert_at(a: Any, axis: Any, index: Any, items: Any) -> Any:
    size = a.shape[axis]
    gap = _position(index, size, size + 1)
    added = items.shape[axis]
    result = _with_length(a, axis, size + added)
    section(result, axis, gap, added)[...] = items
    for side in range(2):
        start, count = select(side, gap, 0), select(side, size - gap, gap)
        copy_into(
            section(result, axis, start + side * added, count), section(a, axis, start, count)
        )
    return result


def _insert_among(a: Any, axis: Any, positions: Any, items: Any) -> Any:
    """A counting sort, which keeps the order of the items that go to one position."""
    size = a.shape[axis]
    slabs = np.broadcast_to(items, replaced(a.shape, axis, length(positions)))
    result = _with_length(a, axis, size + length(positions))
    places = allocate((size + 1,), int64, "C", True)
    for index in positions:
        places[_position(index, size, size + 1)] += 1
    written = 0
    for i in range(size + 1):
        places[i], written = written, written + places[i]
        if i < size:
            _copy_slab(result, written, a, i, axis)
            written += 1
    for i in range(length(positions)):
        gap = _position(positions[i], size, size + 1)
        _copy_slab(result, places[gap], slabs, i, axis)
        places[gap] += 1
    return result


@implements(np.resize, each=is_definite)
def resize(a: Any, new_shape: Any) -> Any:
    source = raveled(as_array(a))
    shape = as_integers(new_shape, "new_shape")
    if length(source) == 0:
        return allocate(shape, type_of(source).dtype, "C", True)
    result = allocate(shape, type_of(source).dtype, "C", False)
    target = flat(result)
    total = product(shape)
    done = min(length(source), total)
    copy_into(target[:done], source[:done])
    while done < total:
        count = min(done, total - done)
        copy_into(target[done : done + count], target[:count])
        done += count
    return result


def _read_sides(trim: Any) -> tuple[bool, bool]:
    letters = getattr(trim, "literal_value", "").lower()
    if letters not in ("f", "b", "fb", "bf"):
        raise TypingError(f"trim must be the constant 'f', 'b' or 'fb', not {trim}")
    return "f" in letters, "b" in letters


@implements(np.trim_zeros, each=is_definite)
def trim_zeros(filt: Any, trim: Any = "fb", axis: Any = None) -> Any:
    if type_of(filt)._kind == "list":
        items = np.array(filt)
        if items.ndim != 1:
            refuse("np.trim_zeros() takes no nested list: convert it with np.array()")
        return trim_zeros(items, trim, axis).tolist()
    if type_of(filt)._kind != "array":
        refuse("np.trim_zeros() takes an array: convert the argument with np.array()")
    front, back = evaluate(_read_sides, type_of(trim))
    result = filt
    for along in counting(filt.ndim) if axis is None else as_axes(axis, filt.ndim):
        size = filt.shape[along]
        start = _blank_slabs(filt, along, range(size))
        stop = size - _blank_slabs(filt, along, range(size - 1, -1, -1)) if back else size
        if start == size:
            start = stop = 0
        start = start if front else 0
        result = section(result, along, start, stop - start)
    return result


def _blank_slabs(a: Any, axis: Any, positions: Any) -> Any:
    """How many of the positions, from the first on, hold only zeros."""
    count = 0
    for i in positions:
        if a[i] != 0 if a.ndim == 1 else np.any(section(a, axis, i, 1)):
            break
        count += 1
    return count
