"""`array[index] = value` where the index selects a view, `array.fill` and `np.copyto`."""

import operator
from typing import Any

import numpy as np

from mulga import types
from mulga._lib.intrinsics import address, evaluate, length, refuse, select, sweep, type_of
from mulga._lib.kinds import is_array, is_definite, is_none, is_scalar
from mulga._lib.loops import copy_into, fill
from mulga._lib.nested import as_array
from mulga._lib.options import check_cast
from mulga._lib.reduce_axes import read_where
from mulga._lib.registry import implements, overload, overload_method
from mulga._lib.shapes import broadcasts_to
from mulga.errors import TypingError


def is_assignable(t: Any) -> bool:
    """For choosers: whether `assign` takes such a value."""
    return is_array(t) or _nested_shape(t) is not None


def _nested_shape(t: Any) -> tuple[int, ...] | None:
    """The shape of a scalar or of evenly nested tuples of scalars."""
    if not isinstance(t, types.BaseTuple):
        return () if is_scalar(t) else None
    shapes = {_nested_shape(item) for item in t} or {()}
    inner = shapes.pop()
    return None if shapes or inner is None else (len(t), *inner)


def _is_basic_index(t: Any) -> bool:
    if isinstance(t, types.Opaque):
        return t._value is Ellipsis
    return isinstance(t, (types.Integer, types.SliceType)) or is_none(t)


@overload(operator.setitem)
def choose_setitem(a: Any, index: Any, value: Any, /) -> Any:
    parts = index if isinstance(index, types.BaseTuple) else (index,)
    if not (is_array(a) and all(map(_is_basic_index, parts)) and is_assignable(value)):
        return None
    if is_array(value) and value.dtype._kind == "c" and a.dtype._kind not in "bc":
        raise TypingError(f"cannot store {value.dtype} in an array of {a.dtype}: take its .real")
    return _setitem


def _setitem(a: Any, index: Any, value: Any) -> None:
    view = a[index]
    if type_of(view)._kind == "array":
        assign(view, value)
    elif type_of(value)._kind == "array" and value.ndim == 0:
        a[index] = value[()]
    else:
        refuse("a single element of an array cannot be set to a sequence")


@overload_method(types.Array, "fill")
def choose_fill(a: Any, value: Any) -> Any:
    return _fill if is_scalar(value) else None


def _fill(a: Any, value: Any) -> None:
    # The compiler checks here that the array can be written.
    a[...] = value


@implements(np.copyto, each=is_definite)
def copyto(dst: Any, src: Any, casting: Any = "same_kind", where: Any = True) -> None:
    if type_of(dst)._kind != "array":
        refuse("np.copyto() needs an array to write to")
    source = src if evaluate(is_scalar, type_of(src)) else as_array(src)
    check_cast(source, dst, casting)
    mask = read_where(dst, where)
    if mask is None:
        dst[...] = source
        return
    if type_of(source)._kind == "array":
        check_broadcast(source.shape, dst.shape)
        source = without_extra_axes(source, dst.ndim)
    sweep(None, dst.shape, (("write", dst),), source, ("mask", mask))


def assign(target: Any, value: Any) -> None:
    """`target[...] = value`."""
    if type_of(value)._kind == "array":
        check_broadcast(value.shape, target.shape)
        copy_into(target, without_extra_axes(value, target.ndim))
    elif type_of(value)._kind == "tuple":
        shape = _shape_of_items(value)
        if length(shape) > target.ndim:
            raise ValueError("setting an array element with a sequence")
        check_broadcast(shape, target.shape)
        _assign_items(target, value)
    else:
        fill(target, value)


def check_broadcast(source: Any, target: Any) -> None:
    """Raises unless the first shape broadcasts to the second."""
    if not broadcasts_to(source, target):
        raise ValueError(f"could not broadcast input array from shape {source} into shape {target}")


def without_extra_axes(source: Any, ndim: Any) -> Any:
    """Drops the leading axes, which have length 1, that an assigned array has beyond `ndim`."""
    return without_extra_axes(source[0, ...], ndim) if source.ndim > ndim else source


def may_overlap(a: Any, b: Any) -> Any:
    """Whether the ranges of memory that two arrays span have a byte in common."""
    a_start, a_end = _extent(address(a), address(a) + a.itemsize, a.shape, a.strides)
    b_start, b_end = _extent(address(b), address(b) + b.itemsize, b.shape, b.strides)
    return (a_start < b_end) & (b_start < a_end)


def _extent(start: Any, end: Any, shape: Any, strides: Any) -> Any:
    """The addresses from `start` to `end`, stretched along each axis."""
    if length(shape) == 0:
        return start, end
    reach = (shape[0] - 1) * strides[0]
    backwards = select(reach < 0, reach, 0)
    return _extent(start + backwards, end + reach - backwards, shape[1:], strides[1:])


def _shape_of_items(items: Any) -> Any:
    if type_of(items)._kind != "tuple":
        return ()
    if length(items) == 0:
        return (0,)
    return (length(items),) + _shape_of_items(items[0])


def _assign_items(target: Any, items: Any) -> None:
    if type_of(items)._kind != "tuple":
        fill(target, items)
    elif length(_shape_of_items(items)) < target.ndim:
        for i in range(length(target)):
            _assign_items(target[i], items)
    elif length(items) == 1:
        _assign_items(target, items[0])
    else:
        _assign_from(target, items, 0)


def _assign_from(target: Any, items: Any, position: Any) -> None:
    if position < length(items):
        _assign_items(target[position, ...], items[position])
        _assign_from(target, items, position + 1)
