"""np.nditer, which gives a 0-d view of each element of its broadcast operands."""

from typing import Any

import numpy as np

from mulga._lib.intrinsics import (
    allocate,
    broadcast_shape,
    length,
    make_grid,
    make_view,
    read_only,
    select,
    type_of,
)
from mulga._lib.kinds import is_definite, is_list, is_none, is_tuple
from mulga._lib.nested import as_arrays
from mulga._lib.options import read_order
from mulga._lib.registry import overload
from mulga._lib.shapes import flat, is_c_contiguous, product, same_shape, transposed
from mulga._lib.views import with_rank
from mulga.errors import TypingError
from mulga.types import int64

_ACCESS_FLAGS = ("readonly", "readwrite", "writeonly")


def _words(flags: Any, allowed: tuple[str, ...]) -> list[str]:
    if is_none(flags):
        return []
    words = [getattr(flag, "literal_value", flag) for flag in flags] if is_tuple(flags) else [flags]
    for word in words:
        if word not in allowed:
            raise TypingError(f"np.nditer() does not take the flag {word}: use one of {allowed}")
    return words


def _written_operands(op_flags: Any, count: int) -> tuple[bool, ...]:
    if is_none(op_flags):
        return (False,) * count
    is_nested = is_tuple(op_flags) and any(map(is_tuple, op_flags))
    words = [
        _words(flags, _ACCESS_FLAGS) for flags in (op_flags if is_nested else [op_flags] * count)
    ]
    if len(words) != count or any(len(own) != 1 for own in words):
        raise TypingError(f"op_flags must give each operand exactly one of {_ACCESS_FLAGS}")
    return tuple(own != ["readonly"] for own in words)


@overload(np.nditer)
def choose_nditer(op: Any, flags: Any = None, op_flags: Any = None, *, order: Any = None) -> Any:
    if is_list(op) or (is_tuple(op) and len(op) == 0):
        raise TypingError("np.nditer() needs a fixed number of operands: write them as (a, b)")
    may_be_empty = bool(_words(flags, ("zerosize_ok",)))
    written = _written_operands(op_flags, len(op) if is_tuple(op) else 1)
    letter = read_order(order, "K", "CFAK")

    def nditer(op: Any, flags: Any = None, op_flags: Any = None, *, order: Any = None) -> Any:
        operands = as_arrays(op if type_of(op)._kind == "tuple" else (op,))
        shape = broadcast_shape(*operands)
        if product(shape) == 0 and not may_be_empty:
            raise ValueError("Iteration of zero-sized operands is not enabled")
        views = _in_order(operands, _stretched(operands, shape, written), letter)
        return make_grid("nditer", _elements, views, views[0].shape, False)

    return nditer if is_definite(op) else None


def _each(function: Any, arrays: Any, *arguments: Any) -> Any:
    if length(arrays) == 0:
        return ()
    return (function(arrays[0], *arguments),) + _each(function, arrays[1:], *arguments)


def _element(a: Any, index: Any) -> Any:
    return a[index + (...,)]


def _elements(views: Any, index: Any) -> Any:
    return _element(views[0], index) if length(views) == 1 else _each(_element, views, index)


def _stretched(operands: Any, shape: Any, written: Any) -> Any:
    if length(operands) == 0:
        return ()
    a = with_rank(operands[0], length(shape))
    if written[0] and not type_of(a).mutable:
        raise ValueError("operand array with iterator write flag set is read-only")
    if written[0] and not same_shape(a.shape, shape):
        raise ValueError("output operand requires a reduction, but reduction is not enabled")
    view = make_view(a, 0, shape, _moving_strides(a.shape, a.strides), "A")
    rest = _stretched(operands[1:], shape, written[1:])
    return (view if written[0] else read_only(view),) + rest


def _moving_strides(shape: Any, strides: Any) -> Any:
    if length(shape) == 0:
        return ()
    return (select(shape[0] == 1, 0, strides[0]),) + _moving_strides(shape[1:], strides[1:])


def _in_order(operands: Any, views: Any, order: Any) -> Any:
    """Views whose C order is the order of the visit."""
    if order == "F" or (order == "A" and _are_fortran(operands)):
        return _each(transposed, views)
    if order != "K":
        return views
    if length(views) == 1 and type_of(operands[0]).layout != "A":
        view = views[0]
        return (flat(make_view(view, 0, view.shape, view.strides, "C")),)
    if _have_c_layout(operands):
        return views
    forward = _turned_forward(views, 0)
    return forward if views[0].ndim < 2 else _each(_permuted, forward, _memory_order(forward))


def _are_fortran(operands: Any) -> Any:
    if length(operands) == 0:
        return True
    return is_c_contiguous(transposed(operands[0])) & _are_fortran(operands[1:])


def _have_c_layout(operands: Any) -> Any:
    if length(operands) == 0:
        return True
    return type_of(operands[0]).layout == "C" and _have_c_layout(operands[1:])


def _stride(a: Any, axis: Any) -> Any:
    return a.strides[axis]


def _turned_forward(views: Any, axis: Any) -> Any:
    """Reverses each axis from this one on along which operands move backward, and none forward."""
    if axis == views[0].ndim:
        return views
    strides = _each(_stride, views, axis)
    turns = (min(strides) < 0) & (max(strides) <= 0)
    return _turned_forward(_each(_turned, views, axis, turns), axis + 1)


def _turned(a: Any, axis: Any, turns: Any) -> Any:
    stride = a.strides[axis]
    strides = a.strides[:axis] + (select(turns, -stride, stride),) + a.strides[axis + 1 :]
    return make_view(a, select(turns, (a.shape[axis] - 1) * stride, 0), a.shape, strides, "A")


def _memory_order(views: Any) -> Any:
    """The axes, outermost first. One moves inward only if no operand objects."""
    ndim = views[0].ndim
    axes = allocate((ndim,), int64, "C", False)
    for axis in range(ndim - 1, -1, -1):
        place = axis
        for i in range(axis + 1, ndim):
            votes = _each(_vote, views, axis, axes[i])
            if min(votes) < 0:
                break
            place = select(max(votes) > 0, i, place)
        for i in range(axis, place):
            axes[i] = axes[i + 1]
        axes[place] = axis
    return axes


def _vote(a: Any, axis: Any, other: Any) -> Any:
    """1 if `axis` belongs inside `other`, -1 if not, and 0 if the array stays still along one."""
    own, others = abs(a.strides[axis]), abs(a.strides[other])
    return select((own == 0) | (others == 0), 0, select(own < others, 1, -1))


def _permuted(a: Any, axes: Any) -> Any:
    return make_view(a, 0, _picked(a.shape, axes, 0), _picked(a.strides, axes, 0), "A")


def _picked(values: Any, axes: Any, position: Any) -> Any:
    if position == length(values):
        return ()
    return (values[axes[position]],) + _picked(values, axes, position + 1)
