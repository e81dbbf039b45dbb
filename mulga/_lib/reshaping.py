"""reshape, ravel, flatten and transpose."""

from typing import Any

import numpy as np

from mulga._lib.copies import contiguous
from mulga._lib.intrinsics import evaluate, length, make_view, quotient, remainder, select, type_of
from mulga._lib.kinds import is_array, is_definite, is_none
from mulga._lib.loops import copy_as
from mulga._lib.nested import as_array
from mulga._lib.options import constant_flag, read_order
from mulga._lib.orders import in_memory_order, is_fortran
from mulga._lib.registry import overload, overload_method
from mulga._lib.shapes import as_shape, flat, is_shape, product, transposed
from mulga.types import Array, Integer


def _is_spread_shape(parts: tuple[Any, ...]) -> bool:
    """Whether a method's arguments are one shape, or the integers of one."""
    if len(parts) == 1:
        return is_shape(parts[0])
    return len(parts) > 1 and all(isinstance(part, Integer) for part in parts)


@overload_method(Array, "reshape")
def choose_reshape_method(a: Any, *shape: Any, order: Any = None, copy: Any = None) -> Any:
    return _reshape_spread if _is_spread_shape(shape) else None


def _reshape_spread(a: Any, *shape: Any, order: Any = None, copy: Any = None) -> Any:
    return _reshape(a, shape[0] if length(shape) == 1 else shape, order, copy=copy)


@overload(np.reshape)
def choose_reshape(a: Any, shape: Any, order: Any = None, *, copy: Any = None) -> Any:
    return _reshape if is_definite(a) and is_shape(shape) else None


@overload(setattr)
def choose_set_shape(a: Any, name: Any, shape: Any, /) -> Any:
    is_shape_of_array = is_array(a) and getattr(name, "literal_value", "") == "shape"
    return _with_shape if is_shape_of_array and is_shape(shape) else None


def _with_shape(a: Any, name: Any, requested: Any) -> Any:
    """The compiler assigns the result to the array's variable."""
    shape = _complete(as_shape(requested), product(a.shape))
    if type_of(a).layout == "C" or a.ndim < 2 or length(shape) == 0:
        return _reshape_in_c_order(a, shape, None)
    if product(shape) == 0:
        return make_view(a, 0, shape, _c_strides(shape, a.itemsize), "A")
    if not _can_view(a, shape):
        raise AttributeError("Incompatible shape for in-place modification. Use `.reshape()`.")
    return make_view(a, 0, shape, _view_strides(a, shape), "A")


def _reshape(a: Any, shape: Any, order: Any = None, *, copy: Any = None) -> Any:
    source = as_array(a)
    layout = evaluate(read_order, type_of(order), "C", "CFA")
    lengths = _complete(as_shape(shape), product(source.shape))
    if layout == "F" or (layout == "A" and is_fortran(source)):
        return transposed(_reshape_in_c_order(transposed(source), lengths[::-1], copy))
    return _reshape_in_c_order(source, lengths, copy)


def _complete(shape: Any, size: Any) -> Any:
    """The shape with its negative length worked out, once it is known to hold `size` elements."""
    known = 1
    unknowns = 0
    # The integer product could wrap around to the right size.
    estimate = 1.0
    for count in shape:
        known *= select(count < 0, 1, count)
        estimate *= max(count, 1)
        unknowns += count < 0
    if unknowns > 1:
        raise ValueError("can only specify one unknown dimension")
    missing = quotient(size, select(known > 0, known, 1)) if unknowns == 1 else 1
    if (known * missing != size) | ((unknowns == 1) & (known == 0)) | (estimate >= 2.0**63):
        raise ValueError(f"cannot reshape array of size {size} into shape {shape}")
    return _replace_negative(shape, missing)


def _replace_negative(shape: Any, count: Any) -> Any:
    if length(shape) == 0:
        return ()
    return (select(shape[0] < 0, count, shape[0]),) + _replace_negative(shape[1:], count)


def _reshape_in_c_order(a: Any, shape: Any, copy: Any) -> Any:
    if copy is not None and constant_flag(copy, "copy"):
        return make_view(copy_as(a, a.dtype, "C"), 0, shape, _c_strides(shape, a.itemsize), "C")
    if type_of(a).layout == "C" or a.ndim == 0 or length(shape) == 0:
        return make_view(a, 0, shape, _c_strides(shape, a.itemsize), "C")
    if a.ndim == 1:
        return make_view(a, 0, shape, _c_strides(shape, a.strides[0]), "A")
    if product(shape) != 0 and _can_view(a, shape):
        return make_view(a, 0, shape, _view_strides(a, shape), "A")
    if copy is not None and product(shape) != 0:
        raise ValueError("cannot reshape the array without a copy, which copy=False forbids")
    return make_view(copy_as(a, a.dtype, "C"), 0, shape, _c_strides(shape, a.itemsize), "A")


def _c_strides(shape: Any, step: Any) -> Any:
    if length(shape) == 0:
        return ()
    return _c_strides(shape[:-1], step * shape[-1]) + (step,)


def _can_view(a: Any, shape: Any) -> Any:
    """Whether each jump in the array's memory falls between two axes of the new shape."""
    inner = 1
    expected = 0
    for axis in range(a.ndim - 1, -1, -1):
        if a.shape[axis] != 1:
            if a.strides[axis] != expected and not _has_inner_size(shape, inner):
                return False
            inner *= a.shape[axis]
            expected = a.shape[axis] * a.strides[axis]
    return True


def _has_inner_size(shape: Any, size: Any) -> Any:
    """Whether some number of the last axes hold exactly `size` elements."""
    if length(shape) == 0:
        return size == 1
    return (product(shape) == size) | _has_inner_size(shape[1:], size)


def _view_strides(a: Any, shape: Any) -> Any:
    if length(shape) == 0:
        return ()
    return (_byte_offset(a.shape, a.strides, product(shape[1:])),) + _view_strides(a, shape[1:])


def _byte_offset(shape: Any, strides: Any, position: Any) -> Any:
    """Where the element lies that has this position in C order."""
    if length(shape) == 1:
        return position * strides[0]
    outer = _byte_offset(shape[:-1], strides[:-1], quotient(position, shape[-1]))
    return outer + remainder(position, shape[-1]) * strides[-1]


def _in_order(a: Any, order: Any) -> Any:
    """A view whose C order is this constant order of the array."""
    if order == "C" or a.ndim < 2:
        return a
    if order == "F":
        return transposed(a)
    if type_of(a).layout != "A":
        return flat(a)
    if order == "K":
        return in_memory_order(a)
    return transposed(a) if is_fortran(a) else a


@overload(np.ravel)
@overload_method(Array, "ravel")
def choose_ravel(a: Any, order: Any = None) -> Any:
    letter = read_order(order, "C", "CFAK")

    def ravel(a: Any, order: Any = None) -> Any:
        return flat(contiguous(_in_order(as_array(a), letter), "C"))

    return ravel if is_definite(a) else None


@overload_method(Array, "flatten")
def choose_flatten(a: Any, order: Any = None) -> Any:
    letter = read_order(order, "C", "CFAK")

    def flatten(a: Any, order: Any = None) -> Any:
        return flat(copy_as(_in_order(a, letter), a.dtype, "C"))

    return flatten


@overload(np.transpose)
def choose_transpose(a: Any, axes: Any = None) -> Any:
    return _transpose if is_definite(a) and (is_none(axes) or is_shape(axes)) else None


@overload_method(Array, "transpose")
def choose_transpose_method(a: Any, *axes: Any) -> Any:
    if not axes or (len(axes) == 1 and (is_none(axes[0]) or is_shape(axes[0]))):
        return _transpose
    return _transpose_spread if _is_spread_shape(axes) else None


def _transpose_spread(a: Any, *axes: Any) -> Any:
    return _transpose(a, axes)


def _transpose(a: Any, axes: Any = None) -> Any:
    a = as_array(a)
    if axes is None:
        return transposed(a)
    order = as_shape(axes)
    if length(order) != a.ndim:
        raise ValueError("axes don't match array")
    seen = 0
    for axis in order:
        if (axis < -a.ndim) | (axis >= a.ndim):
            raise np.exceptions.AxisError(axis, a.ndim)
        bit = 1 << select(axis < 0, axis + a.ndim, axis)
        if seen & bit != 0:
            raise ValueError("repeated axis in transpose")
        seen |= bit
    return make_view(a, 0, _permute(a.shape, order), _permute(a.strides, order), "A")


def _permute(values: Any, axes: Any) -> Any:
    if length(axes) == 0:
        return ()
    axis = select(axes[0] < 0, axes[0] + length(values), axes[0])
    return (values[axis],) + _permute(values, axes[1:])
