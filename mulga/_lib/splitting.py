"""np.split and its kin, which give lists of views."""

from typing import Any

import numpy as np

from mulga._lib.axes import as_axis, as_integer, removed, section
from mulga._lib.intrinsics import (
    cast,
    is_constant,
    length,
    list_append,
    make_view,
    new_list,
    quotient,
    refuse,
    remainder,
    type_of,
)
from mulga._lib.kinds import is_definite
from mulga._lib.lists import reserve
from mulga._lib.nested import as_array
from mulga._lib.registry import implements
from mulga._lib.sequences import clamp_bound
from mulga.types import int64


def _split(a: Any, cuts: Any, axis: Any, must_divide: Any) -> Any:
    if a.ndim == 0 or (axis < -a.ndim) | (axis >= a.ndim):
        raise IndexError(f"axis {axis} is out of bounds for an array of {a.ndim} dimensions")
    along = as_axis(axis, a.ndim)
    positions = as_array(cuts) if _is_sequence(cuts) else cuts
    if type_of(positions)._kind == "array" and positions.ndim > 0:
        return _split_at(a, positions, along)
    count = cuts[()] if type_of(cuts)._kind == "array" else cuts
    return _split_into(a, as_integer(count, "the number of sections"), along, must_divide)


def _is_sequence(cuts: Any) -> Any:
    return type_of(cuts)._kind == "tuple" or type_of(cuts)._kind == "range"


def _split_at(a: Any, positions: Any, axis: Any) -> Any:
    if positions.ndim > 1:
        refuse("the positions to split at must be one-dimensional")
    if positions.dtype.kind not in "biu" and length(positions) > 0:
        raise TypeError("slice indices must be integers")
    size = a.shape[axis]
    parts = new_list()
    start = 0
    for position in positions:
        whole = position if positions.dtype.kind == "u" else cast(position, int64)
        stop = cast(clamp_bound(whole, size, 0, size), int64)
        list_append(parts, section(a, axis, start, max(stop - start, 0)))
        start = stop
    list_append(parts, section(a, axis, start, size - start))
    return parts


def _split_into(a: Any, count: Any, axis: Any, must_divide: Any) -> Any:
    size = a.shape[axis]
    if must_divide and count == 0:
        raise ZeroDivisionError("integer modulo by zero")
    if count <= 0:
        raise ValueError("number sections must be larger than 0.")
    least, extra = quotient(size, count), remainder(size, count)
    if must_divide and extra != 0:
        raise ValueError("array split does not result in an equal division")
    parts = new_list()
    reserve(parts, count)
    for i in range(count):
        list_append(parts, section(a, axis, i * least + min(i, extra), least + (i < extra)))
    return parts


@implements(np.array_split, each=is_definite)
def array_split(ary: Any, indices_or_sections: Any, axis: Any = 0) -> Any:
    return _split(as_array(ary), indices_or_sections, as_integer(axis, "axis"), False)


@implements(np.split, each=is_definite)
def split(ary: Any, indices_or_sections: Any, axis: Any = 0) -> Any:
    return _split(as_array(ary), indices_or_sections, as_integer(axis, "axis"), True)


def _register_along(target: Any, axis: int, least_rank: int) -> None:
    message = f"{target.__name__} only works on arrays of {least_rank} or more dimensions"

    @implements(target, each=is_definite)
    def split_along(ary: Any, indices_or_sections: Any) -> Any:
        a = as_array(ary)
        if a.ndim < least_rank:
            raise ValueError(message)
        return _split(a, indices_or_sections, 0 if a.ndim == 1 else axis, True)


_register_along(np.vsplit, axis=0, least_rank=2)
_register_along(np.hsplit, axis=1, least_rank=1)
_register_along(np.dsplit, axis=2, least_rank=3)


def _unstack(x: Any, /, *, axis: Any = 0) -> Any:
    a = as_array(x)
    if a.ndim == 0:
        raise ValueError("Input array must be at least 1-d.")
    along = as_axis(axis, a.ndim)
    if a.ndim == 1 or (is_constant(along) and along == 0):
        return list(a)
    shape, strides = removed(a.shape, (along,)), removed(a.strides, (along,))
    parts = new_list()
    for i in range(a.shape[along]):
        list_append(parts, make_view(a, i * a.strides[along], shape, strides, "A"))
    return parts


# It came with NumPy 2.1.
if hasattr(np, "unstack"):
    implements(np.unstack, each=is_definite)(_unstack)
