"""`array.view` and `np.frombuffer`: the same memory, read as another dtype."""

from typing import Any

import numpy as np

from mulga import types
from mulga._lib.axes import as_integer
from mulga._lib.intrinsics import length, make_view, maybe_unaligned, reinterpret, type_of
from mulga._lib.kinds import is_array, is_definite, is_none
from mulga._lib.options import dtype_of, read_dtype
from mulga._lib.registry import overload, overload_method
from mulga._lib.shapes import is_c_contiguous, product
from mulga.errors import TypingError
from mulga.types import float64, uint8


def _is_array_class(t: Any) -> bool:
    return isinstance(t, types.Opaque) and t._value in (np.ndarray, np.recarray)


@overload_method(types.Array, "view")
def choose_view(a: Any, dtype: Any = None, type: Any = None) -> Any:
    if not (is_none(type) or _is_array_class(type)):
        raise TypingError(f"the type of a view must be np.ndarray or np.recarray, not {type}")
    if dtype is None or _is_array_class(dtype):
        element = dtype_of(a)
    else:
        element = read_dtype(dtype, float64)

    def view(a: Any, dtype: Any = None, type: Any = None) -> Any:
        return _resized(reinterpret(a, element), a)

    return view


def _resized(view: Any, a: Any) -> Any:
    """The view, with as many items along the last axis as fit in those of `a`."""
    size = view.itemsize
    if size == a.itemsize:
        return view
    if a.ndim == 0:
        raise ValueError(
            "Changing the dtype of a 0d array is only supported if the itemsize is unchanged"
        )
    if (a.strides[-1] != a.itemsize) & (a.shape[-1] != 1) & (product(a.shape) != 0):
        raise ValueError(
            "To change to a dtype of a different size, the last axis must be contiguous"
        )
    if size == 0 or (size < a.itemsize and a.itemsize % size != 0):
        raise ValueError("When changing to a smaller dtype, its size must divide the original's")
    row = a.shape[-1] * a.itemsize
    if row % size != 0:
        raise ValueError(
            "When changing to a larger dtype, its size must divide that of the last axis in bytes"
        )
    layout = "C" if type_of(a).layout == "C" else "A"
    return make_view(view, 0, a.shape[:-1] + (row // size,), a.strides[:-1] + (size,), layout)


@overload(np.frombuffer)
def choose_frombuffer(buffer: Any, dtype: Any = None, count: Any = None, offset: Any = None) -> Any:
    if not (is_array(buffer) or buffer._kind in ("buffer", "bytes")):
        return None
    element = read_dtype(dtype, float64)

    def frombuffer(buffer: Any, dtype: Any = None, count: Any = -1, offset: Any = 0) -> Any:
        memory = _bytes_of(buffer)
        return _items_in(memory, element, as_integer(count, "count"), as_integer(offset, "offset"))

    return frombuffer if is_definite(count) and is_definite(offset) else None


def _bytes_of(buffer: Any) -> Any:
    memory = reinterpret(buffer, uint8)
    if type_of(buffer)._kind != "array":
        return memory
    if not is_c_contiguous(buffer):
        raise ValueError("ndarray is not C-contiguous")
    return make_view(memory, 0, (product(buffer.shape) * buffer.itemsize,), (), "C")


def _items_in(memory: Any, element: Any, count: Any, offset: Any) -> Any:
    items = maybe_unaligned(reinterpret(memory, element))
    size = items.itemsize
    if size == 0:
        raise ValueError("itemsize cannot be zero in type")
    if (offset < 0) | (offset > length(memory)):
        raise ValueError(
            f"offset must be non-negative and no greater than buffer length ({length(memory)})"
        )
    room = length(memory) - offset
    if count < 0:
        if room % size != 0:
            raise ValueError("buffer size must be a multiple of element size")
        count = room // size
    elif count > room // size:
        raise ValueError("buffer is smaller than requested size")
    return make_view(items, offset, (count,), (), "C")
