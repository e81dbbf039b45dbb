"""What an array tells about itself: sizes, parts, its only element and its truth."""

import operator
from typing import Any

import numpy as np

from mulga._lib.axes import as_axes, picked
from mulga._lib.intrinsics import allocate, make_view, truth, type_of, weaken
from mulga._lib.kinds import is_array, is_none, is_scalar
from mulga._lib.operands import as_operand, needs_array
from mulga._lib.orders import is_fortran
from mulga._lib.registry import implements, overload, overload_attribute, overload_method
from mulga._lib.shapes import is_shape, product, transposed
from mulga.types import Array, Integer


def _has_shape(t: Any) -> bool:
    return is_array(t) or is_scalar(t) or needs_array(t)


@implements(np.shape, each=_has_shape)
def shape(a: Any) -> Any:
    value = as_operand(a)
    return value.shape if type_of(value)._kind == "array" else ()


@implements(np.ndim, each=_has_shape)
def ndim(a: Any) -> Any:
    return len(shape(a))


@overload(np.size)
def choose_np_size(a: Any, axis: Any = None) -> Any:
    return _size if _has_shape(a) and (is_none(axis) or is_shape(axis)) else None


def _size(a: Any, axis: Any = None) -> Any:
    if axis is None:
        return weaken(product(shape(a)))
    lengths = shape(a)
    return weaken(product(picked(lengths, as_axes(axis, len(lengths)))))


@implements(np.isfortran, each=is_array)
def isfortran(a: Any) -> Any:
    return weaken(is_fortran(a))


def _size_of_array(a: Any) -> Any:
    return weaken(product(a.shape))


@overload_attribute(Array, "size")
def choose_size(a: Array) -> Any:
    return _size_of_array


@overload_attribute(Array, "nbytes")
def choose_nbytes(a: Array) -> Any:
    return _nbytes


def _nbytes(a: Any) -> Any:
    return weaken(product(a.shape) * a.itemsize)


@overload_attribute(Array, "T")
def choose_transposed(a: Array) -> Any:
    return transposed


# The compiler itself makes the views of a complex array's parts.
@overload_attribute(Array, "real")
def choose_real(a: Array) -> Any:
    return _real


def _real(a: Any) -> Any:
    return a


@overload_attribute(Array, "imag")
def choose_imag(a: Array) -> Any:
    return _imag


def _imag(a: Any) -> Any:
    return allocate(a.shape, a.dtype, "C", True)


def _first(a: Any) -> Any:
    return make_view(a, 0, (), (), "C")[()]


@overload_method(Array, "item")
def choose_item(a: Array, *index: Any) -> Any:
    if not index:
        return _only_item
    if len(index) == 1 and isinstance(index[0], Integer):
        return _item_at
    is_spread = all(isinstance(part, Integer) for part in index)
    return _indexed_item if is_spread or (len(index) == 1 and is_shape(index[0])) else None


def _indexed_item(a: Any, *parts: Any) -> Any:
    index = parts[0] if len(parts) == 1 else parts
    if len(index) <= 1:
        return a.item(*index)
    if len(index) != a.ndim:
        raise ValueError("incorrect number of indices for array")
    for axis in range(a.ndim):
        if (index[axis] < -a.shape[axis]) | (index[axis] >= a.shape[axis]):
            raise IndexError(f"index {index[axis]} is out of bounds for axis {axis}")
    return a[index].item()


def _only_item(a: Any) -> Any:
    if product(a.shape) != 1:
        raise ValueError("can only convert an array of size 1 to a Python scalar")
    return _first(a).item()


def _item_at(a: Any, position: Any) -> Any:
    count = product(a.shape)
    if (position < -count) | (position >= count):
        raise IndexError(f"index {position} is out of bounds for size {count}")
    return _element_at(a, int(position) % count).item()


def _element_at(a: Any, position: Any) -> Any:
    if a.ndim == 0:
        return a[()]
    inner = product(a.shape[1:])
    return _element_at(a[position // inner, ...], position % inner)


@implements(operator.truth, each=is_array)
def array_truth(a: Any, /) -> Any:
    if product(a.shape) == 0:
        raise ValueError("The truth value of an empty array is ambiguous. Use array.size > 0")
    if product(a.shape) > 1:
        raise ValueError(
            "The truth value of an array with more than one element is ambiguous. "
            "Use a.any() or a.all()"
        )
    return weaken(truth(_first(a)))
