"""Reading structured arrays and their elements: fields, index arrays and comparisons."""

import operator
from typing import Any

import numpy as np

from mulga import types
from mulga._lib.copies import contiguous
from mulga._lib.intrinsics import allocate, evaluate, length, make_view, reinterpret, type_of
from mulga._lib.kinds import contains_text, holds_text, is_array, is_text, is_tuple
from mulga._lib.registry import Function, overload_method, overload_special
from mulga.errors import TypingError
from mulga.types import Integer, Record, StringLiteral, boolean


def element_of(t: Any) -> Any:
    """For choosers: the element type of an array, and any other type as it is."""
    return t.dtype if is_array(t) else t


def is_structured(t: Any) -> bool:
    """For choosers: whether it is a record, or an array of them."""
    return isinstance(element_of(t), Record)


def field_names(t: Any) -> tuple[str, ...]:
    return tuple(element_of(t).dtype.names)


def _describe_field(t: Any, name: str) -> tuple[Any, ...]:
    """The dtype, offset, shape and strides of a field."""
    record = element_of(t)
    if name not in record.dtype.fields:
        raise TypingError(f"no field of name '{name}': there are {', '.join(field_names(t))}")
    dtype, offset = record.dtype.fields[name][:2]
    shape: tuple[int, ...] = ()
    while dtype.subdtype is not None:
        dtype, shape = dtype.subdtype[0], shape + dtype.shape
    strides = [dtype.itemsize * int(np.prod(shape[axis + 1 :])) for axis in range(len(shape))]
    element = types._element(dtype)
    is_swapped = element._kind != "V" and not dtype.isnative
    return dtype.str if is_swapped else element, offset, shape, tuple(strides)


def as_memory(x: Any) -> Any:
    """A record as a 0-d array. An array stays as it is."""
    return x if type_of(x)._kind == "array" else reinterpret(x, type_of(x))


def field_view(x: Any, name: Any) -> Any:
    """A field of a record or of a structured array, as an array."""
    dtype, offset, shape, strides = evaluate(_describe_field, type_of(x), name)
    memory = reinterpret(x, dtype)
    layout = "C" if memory.ndim == 0 else "A"
    return make_view(memory, offset, memory.shape + shape, memory.strides + strides, layout)


def field(x: Any, name: Any) -> Any:
    """`x[name]`."""
    view = field_view(x, name)
    return view[()] if type_of(x)._kind != "array" and view.ndim == 0 else view


def is_field_attribute(t: Any, name: str) -> bool:
    """For choosers: whether the attribute is a field. NumPy's own attributes come first."""
    if not is_structured(t) or name not in element_of(t).dtype.fields:
        return False
    if is_array(t):
        return not hasattr(np.ndarray, name)
    if hasattr(np.void, name) and not callable(getattr(np.void, name)):
        raise TypingError(f"NumPy's own .{name} hides the field: write record['{name}']")
    return True


def field_attribute(t: Any, name: str) -> Function | None:
    """The function that reads an attribute, or None."""

    def read(x: Any) -> Any:
        return field(x, name)

    return read if is_field_attribute(t, name) else None


def _fields(record: Any, names: Any) -> Any:
    if length(names) == 0:
        return ()
    return (field(record, names[0]),) + _fields(record, names[1:])


def _as_tuple(record: Any) -> Any:
    return _fields(record, evaluate(field_names, type_of(record)))


def _field_at(record: Any, position: Any) -> Any:
    return _as_tuple(record)[position]


@overload_special("record", tuple)
def choose_tuple(record: Any, /) -> Any:
    return _as_tuple if isinstance(record, Record) else None


def has_index_arrays(index: Any) -> bool:
    """For choosers: whether the index picks elements that no view could."""
    parts = index if is_tuple(index) else (index,)
    return not all(
        isinstance(t, (Integer, types.SliceType, types.NoneType, types.Opaque)) for t in parts
    )


@overload_special("record", operator.getitem)
def choose_getitem(x: Any, index: Any, /) -> Any:
    if is_structured(x) and isinstance(index, StringLiteral):
        return field
    if is_array(x) and contains_text(index) and not isinstance(index, types.BaseTuple):
        raise TypingError(f"a field's name must be a constant, and {x} must have fields")
    if is_structured(x) and is_tuple(index) and any(isinstance(t, StringLiteral) for t in index):
        raise TypingError("only one field can be selected at a time")
    if isinstance(x, Record) and isinstance(index, Integer):
        return _field_at
    if is_array(x) and x.dtype._kind == "V" and has_index_arrays(index):
        is_plain_mask = is_array(index) and index.dtype == boolean and index.ndim == x.ndim == 1
        return _compress if is_plain_mask else _gather
    return None


def _word_for(size: int) -> Any:
    return next(types._scalar(f"uint{8 * width}") for width in (8, 4, 2, 1) if size % width == 0)


def as_words(a: Any) -> Any:
    """A view of the elements' bytes as unsigned integers, along one more axis."""
    words = reinterpret(a, evaluate(_word_for, a.itemsize))
    shape = a.shape + (a.itemsize // words.itemsize,)
    layout = "C" if type_of(a).layout == "C" else "A"
    return make_view(words, 0, shape, a.strides + (words.itemsize,), layout)


def word_index(index: Any) -> Any:
    """The index that selects from `as_words(a)` what this one does from `a`."""
    return (index if type_of(index)._kind == "tuple" else (index,)) + (slice(None),)


def from_words(words: Any, dtype: Any) -> Any:
    dense = contiguous(words, "C")
    return make_view(reinterpret(dense, dtype), 0, dense.shape[:-1], (), "C")


def _compress(a: Any, mask: Any) -> Any:
    if length(mask) != length(a):
        raise IndexError(
            "boolean index did not match indexed array along axis 0; size of axis is "
            f"{length(a)} but size of corresponding boolean axis is {length(mask)}"
        )
    result = allocate((np.count_nonzero(mask),), a.dtype, "C", False)
    count = 0
    for i in range(length(a)):
        # Another thread may change the mask.
        if mask[i] and count < length(result):
            result[count] = a[i]
            count += 1
    return result


def _gather(a: Any, index: Any) -> Any:
    return from_words(as_words(a)[word_index(index)], a.dtype)


@overload_special("record", len)
def choose_len(record: Any, /) -> Any:
    return _field_count if isinstance(record, Record) else None


def _field_count(record: Any) -> Any:
    return length(evaluate(field_names, type_of(record)))


@overload_method(Record, "copy")
def choose_copy(record: Any) -> Any:
    return _copy


def _copy(record: Any) -> Any:
    return as_memory(record).copy()[()]


def _are_equal(x: Any, y: Any) -> Any:
    return _have_equal_fields(x, y, evaluate(field_names, type_of(x)))


def _have_equal_fields(x: Any, y: Any, names: Any) -> Any:
    same = field_view(x, names[0]) == field_view(y, names[0])
    same = _all_along_last(same, length(evaluate(_describe_field, type_of(x), names[0])[2]))
    return same if length(names) == 1 else same & _have_equal_fields(x, y, names[1:])


def _all_along_last(flags: Any, count: Any) -> Any:
    return flags if count == 0 else _all_along_last(np.all(flags, -1), count - 1)


def _have_equal_bytes(x: Any, y: Any) -> Any:
    return np.all(as_words(as_memory(x)) == as_words(as_memory(y)), -1)


def _differ(x: Any, y: Any) -> Any:
    return np.logical_not(x == y)


def _are_comparable(x: Any, y: Any) -> bool:
    """Raises for the elements that the general comparison would misread."""
    if (is_tuple(x) and is_tuple(y)) or x._kind == "optional" or y._kind == "optional":
        return False
    if all(is_text(t) or holds_text(t) for t in (x, y)):
        return False
    if element_of(x) != element_of(y) or (is_structured(x) and not field_names(x)):
        raise TypingError(f"{x} and {y} cannot be compared: they need one dtype")
    return True


@overload_special("record", operator.eq)
def choose_equal(x: Any, y: Any, /) -> Any:
    if not _are_comparable(x, y):
        return None
    return _are_equal if is_structured(x) else _have_equal_bytes


@overload_special("record", operator.ne)
def choose_not_equal(x: Any, y: Any, /) -> Any:
    return _differ if _are_comparable(x, y) else None
