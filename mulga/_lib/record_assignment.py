"""Storing in structured arrays, their elements and their fields."""

import operator
from collections.abc import Iterator
from typing import Any

import numpy as np

from mulga import types
from mulga._lib.assignment import may_overlap
from mulga._lib.intrinsics import (
    allocate,
    call_runtime,
    evaluate,
    is_constant,
    length,
    make_view,
    read_only,
    refuse,
    reinterpret,
    type_of,
)
from mulga._lib.kinds import holds_text, is_array, is_definite
from mulga._lib.record_lists import array_from, is_list, unmarked
from mulga._lib.records import (
    as_memory,
    as_words,
    field_names,
    field_view,
    has_index_arrays,
    is_field_attribute,
    is_structured,
    word_index,
)
from mulga._lib.registry import overload_special
from mulga._lib.shapes import product
from mulga._lib.text_arrays import convert_elements, store_text, text_array
from mulga.errors import TypingError
from mulga.types import Integer, Record, StringLiteral, uint8

# Up to this many loads and stores are quicker than a call of memmove.
_MOST_WORDS = 16


@overload_special("record", operator.setitem)
def choose_setitem(x: Any, index: Any, value: Any, /) -> Any:
    if not is_definite(value):
        return None
    if is_structured(x) and isinstance(index, StringLiteral):
        return set_field
    if isinstance(x, Record) and isinstance(index, Integer):
        return _set_field_at
    if not is_array(x):
        return None
    if x.dtype._kind != "V" and holds_text(value) and not has_index_arrays(index):
        return _assign_view
    if x.dtype._kind != "V":
        raise TypingError(f"cannot store {value} in an array of {x.dtype}: pick one of its fields")
    # The compiler has applied any other index, and checked that the array can be written.
    return _scatter if has_index_arrays(index) else _assign_view


@overload_special("record", setattr)
def choose_setattr(x: Any, name: Any, value: Any, /) -> Any:
    is_field = isinstance(name, StringLiteral) and is_field_attribute(x, name.literal_value)
    return set_field if is_field else None


def set_field(x: Any, name: Any, value: Any) -> None:
    view = field_view(x, name)
    if type_of(view).dtype._kind != "V":
        value = unmarked(value)
    if view.ndim == 0:
        view[()] = value
    else:
        view[...] = value


def _set_field_at(record: Any, position: Any, value: Any) -> None:
    if not is_constant(position):
        refuse("a record's field can only be assigned by its name or by a constant position")
    set_field(record, evaluate(field_names, type_of(record))[position], value)


def _scatter(a: Any, index: Any, value: Any) -> None:
    # Reading first keeps the bytes between the fields, which may belong to another view.
    picked = a[index]
    picked[...] = value
    as_words(a)[word_index(index)] = as_words(picked)


def _assign_view(a: Any, index: Any, value: Any) -> None:
    if evaluate(is_list, type_of(value)):
        a[...] = array_from(value, a.dtype)
    elif type_of(value)._kind == "array" or type_of(value)._kind == "V":
        _assign_array(a, _stretched(as_memory(value), a.shape))
    elif type_of(value)._kind == "tuple" and evaluate(holds_text, type_of(a)):
        a[...] = text_array(value, a.dtype)
    elif a.ndim > 0:
        one = allocate((), a.dtype, "C", True)
        one[()] = value
        _copy_records(a, _stretched(one, a.shape))
    elif evaluate(holds_text, type_of(a)):
        store_text(a, value)
    elif not evaluate(is_structured, type_of(a)):
        refuse("a field of raw bytes or byte-swapped strings takes only one of the same dtype")
    else:
        _store_fields(a, evaluate(field_names, type_of(a)), value)


def _stretched(source: Any, shape: Any) -> Any:
    if source.ndim <= length(shape):
        return np.broadcast_to(source, shape)
    if length(source) != 1:
        raise ValueError(f"could not broadcast input array from shape {source.shape} into {shape}")
    return _stretched(source[0, ...], shape)


def _store_fields(record: Any, names: Any, value: Any) -> None:
    """A tuple has an item for each field, and any other value goes to all of them."""
    is_spread = type_of(value)._kind == "tuple"
    if is_spread and length(value) != length(names):
        raise ValueError(
            f"could not assign tuple of length {length(value)} to structure with "
            f"{length(names)} fields."
        )
    if length(names) > 0:
        set_field(record, names[0], value[0] if is_spread else value)
        _store_fields(record, names[1:], value[1:] if is_spread else value)


def _assign_array(target: Any, source: Any) -> None:
    """The two have one shape, and may overlap."""
    if type_of(source).dtype == type_of(target).dtype:
        if target.ndim > 0 and may_overlap(target, source):
            _copy_records(target, _detached(source))
        else:
            _copy_records(target, source)
        return
    if evaluate(_converts_text, type_of(target), type_of(source)):
        convert_elements(target, source.copy() if may_overlap(target, source) else source)
        return
    pairs = evaluate(_paired_fields, type_of(target), type_of(source))
    if may_overlap(target, source):
        _assign_fields(target, _detached(source), pairs)
    else:
        _assign_fields(target, source, pairs)


def _converts_text(target: Any, source: Any) -> bool:
    arrays = (target, source)
    return any(map(holds_text, arrays)) and all(
        holds_text(a) or a.dtype._kind != "V" for a in arrays
    )


def _detached(source: Any) -> Any:
    if type_of(source).dtype._kind != "V":
        return source.copy()
    copy = allocate(source.shape, source.dtype, "C", False)
    _copy_records(copy, source)
    return copy


def _paired_fields(target: Any, source: Any) -> tuple[tuple[str, str | None], ...]:
    """Fields go by position. An array without any goes to each of them."""
    if not is_structured(target):
        raise TypingError(f"cannot convert {source.dtype} to the string dtype {target.dtype}")
    names = field_names(target)
    if not is_structured(source):
        return tuple((name, None) for name in names)
    if len(names) != len(field_names(source)):
        raise TypingError(f"{source.dtype} and {target.dtype} differ in their number of fields")
    pairs = tuple(zip(names, field_names(source)))
    for own, other in pairs:
        if source.dtype.dtype[other].shape not in ((), target.dtype.dtype[own].shape):
            raise TypingError(f"the fields '{other}' and '{own}' differ in shape")
    return pairs


def _assign_fields(target: Any, source: Any, pairs: Any) -> None:
    if length(pairs) > 0:
        own, other = pairs[0]
        into = field_view(target, own)
        values = source if other is None else field_view(source, other)
        into[...] = values[(Ellipsis,) + (None,) * (into.ndim - values.ndim)]
        _assign_fields(target, source, pairs[1:])


def _used_bytes(dtype: Any, offset: int) -> Iterator[tuple[int, int]]:
    if dtype.names is None:
        yield offset, offset + dtype.itemsize
        return
    for name in dtype.names:
        part, start = dtype.fields[name][:2]
        yield from _used_bytes(part, offset + start)


def _spans(a: Any) -> tuple[tuple[int, int], ...]:
    """The offset and size of each run of fields. The gaps may belong to another view."""
    runs: list[list[int]] = []
    for start, end in sorted(_used_bytes(a.dtype._code, 0)):
        if runs and start <= runs[-1][1]:
            runs[-1][1] = max(runs[-1][1], end)
        else:
            runs.append([start, end])
    return tuple((start, end - start) for start, end in runs)


def _words(a: Any) -> tuple[tuple[int, Any], ...] | None:
    """The offsets and types of integers that cover the fields, or None if that takes too many."""
    words: list[tuple[int, Any]] = []
    for start, size in _spans(a):
        offset = start
        while offset < start + size and len(words) <= _MOST_WORDS:
            width = next(width for width in (8, 4, 2, 1) if offset + width <= start + size)
            words.append((offset, types._scalar(f"uint{8 * width}")))
            offset += width
    return tuple(words) if len(words) <= _MOST_WORDS else None


def _copy_records(target: Any, source: Any) -> None:
    """Between arrays of one shape and dtype that don't overlap."""
    if target.ndim == 0:
        _copy_record(target, source)
    elif _is_one_run(target, source):
        _copy_bytes(target, source, 0, product(target.shape) * target.itemsize)
    else:
        _copy_each(target, source)


def _is_one_run(target: Any, source: Any) -> Any:
    if type_of(target).layout == "A" or evaluate(_spans, type_of(target)) != (
        (0, target.itemsize),
    ):
        return False
    return target.strides == source.strides


def _copy_each(target: Any, source: Any) -> None:
    if target.ndim == 0:
        _copy_record(target, source)
    else:
        for i in range(length(target)):
            _copy_each(target[i, ...], source[i, ...])


def _copy_record(target: Any, source: Any) -> None:
    words = evaluate(_words, type_of(target))
    if words is None:
        for offset, size in evaluate(_spans, type_of(target)):
            _copy_bytes(target, source, offset, size)
    else:
        _copy_words(target, source, words)


def _copy_words(target: Any, source: Any, words: Any) -> None:
    # Every load comes ahead of every store, as the two records may overlap.
    if length(words) > 0:
        value = _word(source, *words[0])[()]
        _copy_words(target, source, words[1:])
        _word(target, *words[0])[()] = value


def _word(a: Any, offset: Any, dtype: Any) -> Any:
    return make_view(reinterpret(a, dtype), offset, (), (), "C")


def _copy_bytes(target: Any, source: Any, offset: Any, size: Any) -> None:
    origin = read_only(_word(source, offset, uint8))
    call_runtime("mulga_copy_bytes", None, _word(target, offset, uint8), origin, size)
