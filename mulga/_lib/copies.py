"""Copies and conversions of whole arrays."""

from typing import Any

import numpy as np

from mulga._lib.intrinsics import is_constant, make_view, refuse, type_of
from mulga._lib.kinds import is_array
from mulga._lib.loops import copy_as
from mulga._lib.options import dtype_of, layout_like, read_dtype, read_order
from mulga._lib.registry import overload, overload_method
from mulga._lib.shapes import flat, is_c_contiguous, transposed
from mulga.types import Array, float64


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


def contiguous(a: Any, layout: Any) -> Any:
    """The array with the constant layout "C" or "F": a view if it has that layout, or a copy."""
    if type_of(a).layout == layout:
        return a
    if is_c_contiguous(a if layout == "C" else transposed(a)):
        return make_view(a, 0, a.shape, a.strides, layout)
    return copy_as(a, a.dtype, layout)


@overload(np.asarray)
def choose_asarray(a: Any, dtype: Any = None, order: Any = None) -> Any:
    if not is_array(a):
        return None
    element = read_dtype(dtype, dtype_of(a))
    converts = element != dtype_of(a)
    layout = layout_like(a, order, "K")
    any_layout = read_order(order, "K", "CFAK") in "AK"

    def asarray(a: Any, dtype: Any = None, order: Any = None) -> Any:
        if converts:
            return copy_as(a, element, layout)
        return a if any_layout else contiguous(a, layout)

    return asarray


def _register_contiguous(target: Any, layout: str) -> None:
    @overload(target)
    def choose(a: Any, dtype: Any = None) -> Any:
        if not is_array(a):
            return None
        element = read_dtype(dtype, dtype_of(a))
        converts = element != dtype_of(a)

        def convert(a: Any, dtype: Any = None) -> Any:
            source = flat(a) if a.ndim == 0 else a
            return copy_as(source, element, layout) if converts else contiguous(source, layout)

        return convert


_register_contiguous(np.ascontiguousarray, "C")
_register_contiguous(np.asfortranarray, "F")
