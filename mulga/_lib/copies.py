"""Copies and conversions of whole arrays."""

from typing import Any

import numpy as np

from mulga._lib.axes import as_integer
from mulga._lib.intrinsics import is_constant, length, make_view, refuse, type_of
from mulga._lib.kinds import is_array, is_definite
from mulga._lib.loops import copy_as
from mulga._lib.nested import as_array, new_array
from mulga._lib.options import constant_flag, dtype_of, layout_like, read_dtype, read_order
from mulga._lib.registry import overload, overload_method
from mulga._lib.shapes import flat, is_c_contiguous, transposed
from mulga._lib.views import with_rank
from mulga.types import Array, StringLiteral, float64

_MAX_RANK = 64


def _copier(a: Array, layout: str) -> Any:
    element = dtype_of(a)

    def copy(a: Any, order: Any = None) -> Any:
        return copy_as(a, element, layout)

    return copy


@overload(np.copy)
def choose_copy(a: Any, order: Any = None) -> Any:
    return _copier(a, layout_like(a, order, "K")) if is_array(a) else None


@overload_method(Array, "copy")
def choose_copy_method(a: Any, order: Any = None) -> Any:
    return _copier(a, layout_like(a, order, "C"))


@overload_method(Array, "astype")
def choose_astype(a: Any, dtype: Any, order: Any = None, *, copy: Any = None) -> Any:
    element = read_dtype(dtype, float64)
    layout = layout_like(a, order, "K")
    letter = read_order(order, "K", "CFAK")
    suits = element == dtype_of(a) and letter in ("K", a.layout)

    def astype(a: Any, dtype: Any, order: Any = None, *, copy: Any = True) -> Any:
        if not is_constant(copy):
            refuse("astype() needs a constant for copy")
        if suits and not copy:
            return a
        return copy_as(a, element, layout)

    return astype


def _has_layout(a: Any, layout: Any) -> Any:
    return is_c_contiguous(a if layout == "C" else transposed(a))


def contiguous(a: Any, layout: Any) -> Any:
    """The array with the constant layout "C" or "F": a view if it has that layout, or a copy."""
    if type_of(a).layout == layout:
        return a
    if _has_layout(a, layout):
        return make_view(a, 0, a.shape, a.strides, layout)
    return copy_as(a, a.dtype, layout)


def raveled(a: Any) -> Any:
    """The elements in C order as a 1-d array, to be read."""
    return a if a.ndim == 1 else flat(contiguous(a, "C"))


def each_raveled(values: Any) -> Any:
    if length(values) == 0:
        return ()
    return (raveled(as_array(values[0])),) + each_raveled(values[1:])


def _converter(a: Any, dtype: Any, order: Any) -> Any:
    """The function that makes an array of a value. Its `copy` is a constant bool or None."""
    letter = read_order(order, "K", "CFAK")
    element = read_dtype(dtype, dtype_of(a) if is_array(a) else None)
    converts = not is_array(a) or element != dtype_of(a)
    layout = layout_like(a, order, "K")

    def convert(a: Any, copy: Any) -> Any:
        must_copy = copy is not None and constant_flag(copy, "copy")
        if copy is not None and not must_copy:
            if converts or not (letter == "A" or letter == "K" or _has_layout(a, layout)):
                raise ValueError("cannot make the array without a copy, which copy=False forbids")
        if type_of(a)._kind != "array":
            return new_array(a, element, layout)
        if converts or must_copy:
            return copy_as(a, element, layout)
        return a if letter == "A" or letter == "K" else contiguous(a, layout)

    return convert


@overload(np.asarray)
def choose_asarray(a: Any, dtype: Any = None, order: Any = None, *, copy: Any = None) -> Any:
    convert = _converter(a, dtype, order)

    def asarray(a: Any, dtype: Any = None, order: Any = None, *, copy: Any = None) -> Any:
        return convert(a, copy)

    return asarray if is_definite(a) else None


@overload(np.array)
def choose_array(
    object: Any, dtype: Any = None, *, copy: Any = None, order: Any = None, ndmin: Any = None
) -> Any:
    convert = _converter(object, dtype, order)

    def array(
        object: Any, dtype: Any = None, *, copy: Any = True, order: Any = None, ndmin: Any = 0
    ) -> Any:
        if not is_constant(ndmin) or ndmin > _MAX_RANK:
            refuse("ndmin must be a constant of at most 64, as it decides the result's rank")
        return with_rank(convert(object, copy), as_integer(ndmin, "ndmin"))

    return array if is_definite(object) else None


def _register_contiguous(target: Any, layout: str) -> None:
    @overload(target)
    def choose(a: Any, dtype: Any = None) -> Any:
        convert = _converter(a, dtype, StringLiteral(layout))

        def as_contiguous(a: Any, dtype: Any = None) -> Any:
            return with_rank(convert(a, None), 1)

        return as_contiguous if is_definite(a) else None


_register_contiguous(np.ascontiguousarray, "C")
_register_contiguous(np.asfortranarray, "F")
