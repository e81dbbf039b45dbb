"""Prepares arrays for the precompiled routines of sorting and statistics."""

from typing import Any

import numpy as np

from mulga import types
from mulga._lib.copies import contiguous
from mulga._lib.intrinsics import (
    allocate,
    evaluate,
    length,
    make_view,
    read_only,
    refuse,
    select,
    type_of,
)
from mulga._lib.loops import copy_as
from mulga._lib.nested import as_array
from mulga._lib.options import numpy_dtype
from mulga._lib.shapes import flat
from mulga.errors import TypingError

# As `Element` in src/runtime/elements.h.
_ELEMENTS = ("i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16", "M8")
_ALIASES = {"b1": "u1", "m8": "M8"}
_NO_MEMORY = -1
BAD_VALUE = -2


def element_code(a: Any) -> Any:
    """The runtime's number for the array's dtype. A constant."""
    return evaluate(_code_of, type_of(a))


def _code_of(t: Any) -> int:
    dtype = numpy_dtype(t)
    name = f"{dtype.kind}{dtype.itemsize}"
    if _ALIASES.get(name, name) not in _ELEMENTS:
        raise TypingError(f"compiled code cannot order elements of the type {t.dtype}")
    return _ELEMENTS.index(_ALIASES.get(name, name))


def scalar_of(dtype: Any) -> Any:
    """For choosers: the scalar type of a NumPy dtype."""
    return types._element(dtype)


def common_dtype(*arrays: Any) -> Any:
    return evaluate(_common_of, type_of(arrays))


def _common_of(arrays: Any) -> Any:
    dtypes = [numpy_dtype(t) for t in arrays]
    try:
        return scalar_of(np.result_type(*dtypes))
    except TypeError:
        raise TypingError(f"{' and '.join(map(str, dtypes))} have no common type") from None


def kind_of(a: Any) -> Any:
    """The letter of the array's kind of dtype. A constant."""
    return type_of(a).dtype._kind


def is_whole(a: Any) -> Any:
    return kind_of(a) == "b" or kind_of(a) == "i" or kind_of(a) == "u"


def real_array(value: Any, message: Any) -> Any:
    """`as_array`, refusing with the constant message whatever is not real numbers."""
    a = as_array(value)
    if not is_whole(a) and kind_of(a) != "f":
        refuse(message)
    return a


def dense(a: Any, dtype: Any = None) -> Any:
    """The array to be read, aligned, in the machine's byte order and C order, and of the dtype."""
    own = type_of(a)
    wanted = own.dtype if dtype is None else dtype
    if own.dtype != wanted or own._swapped or not own.aligned:
        return read_only(copy_as(a, wanted, "C"))
    return read_only(contiguous(a, "C"))


def dense_vector(value: Any, dtype: Any = None) -> Any:
    """The elements of anything array-like, as a dense 1-d array."""
    return flat(dense(as_array(value), dtype))


def reshaped(a: Any, shape: Any) -> Any:
    """A view of an array in C order, with a shape of the same size."""
    return make_view(a, 0, shape, shape, "C")


def new_vector(count: Any, dtype: Any) -> Any:
    return allocate((count,), dtype, "C", False)


def or_null(a: Any) -> Any:
    """An optional array as an argument of a runtime function."""
    return 0 if a is None else a


def around(shape: Any, axis: Any) -> Any:
    """The numbers of positions before and after the axis."""
    if length(shape) == 0:
        return 1, 1
    before, after = around(shape[1:], axis - 1)
    return before * select(axis > 0, shape[0], 1), after * select(axis < 0, shape[0], 1)


def check_memory(status: Any) -> None:
    if status == _NO_MEMORY:
        raise MemoryError("there is not enough working memory")
