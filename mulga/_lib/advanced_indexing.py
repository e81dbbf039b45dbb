"""Indexing with arrays of integers or bools, to read and to write.

The basic parts of the index are applied first, as a view in which each array's axes are left whole.
A gather or a scatter is then one sweep over the result's shape, with that view as its table.
"""

import operator
from dataclasses import dataclass
from typing import Any

import numpy as np

from mulga import types
from mulga._lib.assignment import check_broadcast, without_extra_axes
from mulga._lib.axes import copies_of, picked, removed, replaced
from mulga._lib.broadcasting import element
from mulga._lib.in_order import visit
from mulga._lib.intrinsics import (
    allocate,
    broadcast_shape,
    cast,
    length,
    make_slice,
    make_view,
    read_only,
    select,
    sweep,
    type_of,
)
from mulga._lib.kinds import is_array, is_definite, is_none, is_scalar, is_time, is_tuple
from mulga._lib.masks import check_mask, nonzero, selected, store_selected
from mulga._lib.nested import as_array
from mulga._lib.numpy_loops import broadcast_strides
from mulga._lib.registry import overload
from mulga._lib.shapes import product
from mulga._lib.views import with_unit_axes
from mulga.errors import TypingError
from mulga.types import boolean, int64, uint64

_SEQUENCES = ("tuple", "range", "list")


@dataclass(frozen=True)
class _Plan:
    """What an index does, as far as its types tell."""

    #: For each part: "basic", "integers", "mask", or "flag" for a bool without axes.
    kinds: tuple[str, ...]
    #: For each part, the first axis that it takes of the array, and of the view.
    array_axes: tuple[int, ...]
    view_axes: tuple[int, ...]
    #: How many of the view's other axes come before the index arrays' in the result.
    leading: int
    has_ellipsis: bool


def _kind_of(part: Any) -> str | None:
    if isinstance(part, types.SliceType) or is_none(part):
        return "basic"
    if isinstance(part, types.Opaque):
        return "basic" if part._value is Ellipsis else None
    dtype = part.dtype if is_array(part) else part
    if dtype == boolean:
        return "mask" if getattr(part, "ndim", 0) > 0 else "flag"
    if is_array(part) and not isinstance(dtype, types.Integer):
        raise TypingError(
            f"an index array must hold integers or bools, not {dtype}: use .astype(int)"
        )
    return "integers" if isinstance(dtype, types.Integer) else None


def _axes_taken(part: Any, kind: str) -> int:
    if kind == "mask":
        return int(part.ndim)
    return int(kind == "integers" or isinstance(part, types.SliceType))


def _make_plan(a: types.Array, parts: tuple[Any, ...], kinds: tuple[str, ...]) -> _Plan:
    taken = [_axes_taken(part, kind) for part, kind in zip(parts, kinds)]
    ellipses = [i for i, part in enumerate(parts) if isinstance(part, types.Opaque)]
    if sum(taken) > a.ndim:
        raise TypingError(
            f"too many indices: {a} is {a.ndim}-dimensional, but is given {sum(taken)}"
        )
    if len(ellipses) > 1:
        raise TypingError("an index can only have a single ellipsis ('...')")
    for i in ellipses:
        taken[i] = a.ndim - sum(taken)
    made = [n + (is_none(p) or k == "flag") for n, p, k in zip(taken, parts, kinds)]
    view_axes = tuple(sum(made[:i]) for i in range(len(parts)))
    advanced = [i for i, kind in enumerate(kinds) if kind != "basic"]
    are_adjacent = advanced[-1] - advanced[0] == len(advanced) - 1
    return _Plan(
        kinds,
        tuple(sum(taken[:i]) for i in range(len(parts))),
        view_axes,
        view_axes[advanced[0]] if are_adjacent else 0,
        bool(ellipses),
    )


def _parts_of(index: Any) -> Any:
    return index if type_of(index)._kind == "tuple" else (index,)


def _with_arrays(parts: Any) -> Any:
    """The parts, with each sequence as an array."""
    if length(parts) == 0:
        return ()
    part = parts[0]
    if type_of(part)._kind in _SEQUENCES:
        is_empty = type_of(part)._kind == "tuple" and length(part) == 0
        part = allocate((0,), int64, "C", False) if is_empty else as_array(part)
    return (part,) + _with_arrays(parts[1:])


def _basic_index(parts: Any, kinds: Any) -> Any:
    if length(parts) == 0:
        return ()
    rest = _basic_index(parts[1:], kinds[1:])
    if kinds[0] == "basic":
        return parts[:1] + rest
    if kinds[0] == "flag":
        return (None,) + rest
    return (
        copies_of(make_slice(None, None, None), parts[0].ndim if kinds[0] == "mask" else 1) + rest
    )


def _counting(first: Any, count: Any) -> Any:
    return () if count == 0 else (first,) + _counting(first + 1, count - 1)


def _index_arrays(a: Any, parts: Any, plan: Any, i: Any = 0) -> Any:
    """The integers and arrays of them from part `i` on, and their axes in the view and in `a`."""
    if i == length(parts):
        return (), (), ()
    kind, view_axis, axis = plan.kinds[i], plan.view_axes[i], plan.array_axes[i]
    own: Any = ()
    if kind == "mask":
        check_mask(parts[i], a.shape[axis:], axis)
        own = nonzero(parts[i])
    elif kind == "flag":
        own = (allocate((cast(element(parts[i]), int64),), int64, "C", True),)
    elif kind == "integers":
        own = (element(parts[i]),)
        if type_of(own[0])._kind != "array":
            _position(own[0], a.shape[axis], axis)
    indices, view_axes, axes = _index_arrays(a, parts, plan, i + 1)
    count = length(own)
    return own + indices, _counting(view_axis, count) + view_axes, _counting(axis, count) + axes


def _position(index: Any, size: Any, axis: Any) -> Any:
    position = _wrapped(index, size)
    if cast(position, uint64) >= cast(size, uint64):
        raise IndexError(f"index {index} is out of bounds for axis {axis} with size {size}")
    return position


def _wrapped(index: Any, size: Any) -> Any:
    i = cast(index, int64)
    return select(i < 0, i + size, i)


def _common_shape(indices: Any) -> Any:
    if length(indices) == 0:
        return ()
    rest = _common_shape(indices[1:])
    if type_of(indices[0])._kind == "array" and not _broadcast_together(indices[0].shape, rest):
        raise IndexError(
            f"shape mismatch: indexing arrays of shapes {indices[0].shape} and {rest} "
            "could not be broadcast together"
        )
    return broadcast_shape(*indices)


def _broadcast_together(a: Any, b: Any) -> Any:
    if length(a) == 0 or length(b) == 0:
        return True
    return ((a[-1] == b[-1]) | (a[-1] == 1) | (b[-1] == 1)) & _broadcast_together(a[:-1], b[:-1])


def _with_trailing_axes(indices: Any, count: Any) -> Any:
    if length(indices) == 0:
        return ()
    index = indices[0]
    if type_of(index)._kind == "array":
        index = with_unit_axes(index, _counting(index.ndim, count))
    return (index,) + _with_trailing_axes(indices[1:], count)


def _select(a: Any, parts: Any, plan: Any) -> Any:
    """A *selection*: the view; the result's shape; the indices with, for each, its axis's size,
    stride and number; and the inputs of a sweep that give a byte offset and the indices."""
    view = a[_basic_index(parts, plan.kinds) + (() if plan.has_ellipsis else (...,))]
    indices, view_axes, axes = _index_arrays(a, parts, plan)
    common = _common_shape(indices)
    rest, strides = removed(view.shape, view_axes), removed(view.strides, view_axes)
    leading = plan.leading
    shape = rest[:leading] + common + rest[leading:]
    steps = strides[:leading] + copies_of(0, length(common)) + strides[leading:]
    inputs = (("position", 0, steps),) + _with_trailing_axes(indices, length(rest) - leading)
    targets = (picked(view.shape, view_axes), picked(view.strides, view_axes), axes)
    return view, shape, indices, targets, inputs


def selection_along(a: Any, index: Any, axis: Any) -> Any:
    """The selection in which an array of the same rank gives the position along one axis."""
    others = replaced(a.shape, axis, 1)
    if not _broadcast_together(others, index.shape):
        raise IndexError(f"indices of shape {index.shape} do not fit an array of {a.shape}")
    shape = broadcast_shape(make_view(a, 0, others, a.strides, "A"), index)
    position = ("position", 0, broadcast_strides(others, a.strides, a.ndim))
    return a, shape, (index,), ((a.shape[axis],), (a.strides[axis],), (axis,)), (position, index)


def _offset(indices: Any, targets: Any, checks: Any) -> Any:
    if length(indices) == 0:
        return 0
    sizes, strides, axes = targets
    index = indices[0]
    position = _position(index, sizes[0], axes[0]) if checks else _wrapped(index, sizes[0])
    return position * strides[0] + _offset(indices[1:], (sizes[1:], strides[1:], axes[1:]), checks)


def _load(view: Any, targets: Any, offset: Any, *indices: Any) -> Any:
    return make_view(view, offset + _offset(indices, targets, True), (), (), "C")[()]


def _store(view: Any, targets: Any, value: Any, offset: Any, *indices: Any) -> None:
    make_view(view, offset + _offset(indices, targets, False), (), (), "C")[()] = value


def _twice(index: Any) -> Any:
    return cast(index, int64), cast(index, int64)


def _check_indices(indices: Any, sizes: Any, axes: Any, is_rare: Any) -> None:
    """A check that `is_rare` is left as a plain loop, which compiles sooner."""
    if length(indices) == 0:
        return
    index = indices[0]
    if type_of(index)._kind == "array" and is_rare:
        visit(_position, index.shape, (index, sizes[0], axes[0]))
    elif type_of(index)._kind == "array" and product(index.shape) > 0:
        zero = cast(0, int64)
        least, most = sweep(_twice, index.shape, (("minimum", zero), ("maximum", zero)), index)
        _position(select(least < -sizes[0], least, most), sizes[0], axes[0])
    _check_indices(indices[1:], sizes[1:], axes[1:], is_rare)


def gather(view: Any, shape: Any, indices: Any, targets: Any, inputs: Any) -> Any:
    """A new array of the elements that a selection names."""
    if view.ndim > length(indices) and product(shape) == 0 < product(broadcast_shape(*indices)):
        _check_indices(indices, targets[0], targets[2], True)
    result = allocate(shape, view.dtype, "C", False)
    sweep(_load, shape, (("write", result),), ("table", read_only(view)), targets, *inputs)
    return result


def scatter(value: Any, view: Any, shape: Any, indices: Any, targets: Any, inputs: Any) -> None:
    """Stores a scalar or an array in the elements that a selection names."""
    if type_of(value)._kind == "array":
        check_broadcast(value.shape, shape)
        value = without_extra_axes(value, length(shape))
    # As in NumPy, nothing is stored unless all indices are right.
    if length(indices) == 1 or product(broadcast_shape(*indices)) > 0:
        _check_indices(indices, targets[0], targets[2], False)
    sweep(_store, shape, (), ("table", view), targets, value, *inputs)


def _read_index(a: Any, index: Any) -> tuple[Any, ...] | None:
    """For choosers: the parts' kinds, or "sequence" if some must become arrays, or None."""
    parts = tuple(index) if is_tuple(index) else (index,)
    if not (is_array(a) and all(map(is_definite, parts))):
        return None
    if any(part._kind in _SEQUENCES for part in parts):
        return ("sequence",)
    kinds = tuple(map(_kind_of, parts))
    is_advanced = any(is_array(part) and part.ndim > 0 for part in parts) or "flag" in kinds
    return kinds if is_advanced and None not in kinds else None


def _get_by_sequences(a: Any, index: Any) -> Any:
    return a[_with_arrays(_parts_of(index))]


def _get_by_mask(a: Any, index: Any) -> Any:
    return selected(a, _parts_of(index)[0])


@overload(operator.getitem)
def choose_getitem(a: Any, index: Any, /) -> Any:
    kinds = _read_index(a, index)
    if kinds is None or kinds == ("sequence",):
        return _get_by_sequences if kinds else None
    parts = tuple(index) if is_tuple(index) else (index,)
    plan = _make_plan(a, parts, kinds)

    def getitem(a: Any, index: Any) -> Any:
        return gather(*_select(a, _parts_of(index), plan))

    return _get_by_mask if kinds == ("mask",) and parts[0].ndim == a.ndim else getitem


def _set_by_sequences(a: Any, index: Any, value: Any) -> None:
    a[_with_arrays(_parts_of(index))] = value


def _set_from_sequence(a: Any, index: Any, value: Any) -> None:
    a[index] = np.array(value, a.dtype)


def _set_by_mask(a: Any, index: Any, value: Any) -> None:
    store_selected(a, _parts_of(index)[0], value)


def _fill_by_leading_mask(a: Any, index: Any, value: Any) -> None:
    mask = _parts_of(index)[0]
    check_mask(mask, a.shape, 0)
    rows = with_unit_axes(mask, _counting(mask.ndim, a.ndim - mask.ndim))
    sweep(None, a.shape, (("write", a),), value, ("mask", rows))


@overload(operator.setitem)
def choose_setitem(a: Any, index: Any, value: Any, /) -> Any:
    kinds = _read_index(a, index) if is_definite(value) else None
    if kinds is None or kinds == ("sequence",):
        return _set_by_sequences if kinds else None
    parts = tuple(index) if is_tuple(index) else (index,)
    plan = _make_plan(a, parts, kinds)

    def setitem(a: Any, index: Any, value: Any) -> None:
        if not type_of(a).mutable:
            a[...] = 0  # raises, or refuses a global
        scatter(value, *_select(a, _parts_of(index), plan))

    if value._kind in _SEQUENCES:
        return _set_from_sequence
    if not (is_array(value) or is_scalar(value) or is_time(value)):
        return None
    if kinds == ("mask",) and parts[0].ndim == a.ndim:
        return _set_by_mask
    return _fill_by_leading_mask if kinds == ("mask",) and not is_array(value) else setitem
