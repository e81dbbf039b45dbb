"""Arrays of dtype U and S. Their elements are read as strings and bytes.

What orders or compares many elements first replaces them by their *ranks* among the distinct ones,
and leaves the rest to the function for integers.
"""

import operator
from typing import Any

import numpy as np

from mulga import types
from mulga._lib.copies import contiguous
from mulga._lib.intrinsics import (
    address,
    allocate,
    broadcast_shape,
    call_text,
    evaluate,
    is_constant,
    length,
    make_text,
    read_only,
    refuse,
    type_of,
)
from mulga._lib.kinds import contains_text, holds_text, is_array, is_definite, is_string, is_text
from mulga._lib.options import read_dtype
from mulga._lib.record_lists import array_from, is_list
from mulga._lib.registry import overload_special
from mulga._lib.text_support import is_bytes
from mulga.errors import TypingError
from mulga.types import boolean, int64


def _is_unicode(t: Any) -> bool:
    """For a text, or an array of them."""
    return is_string(t) or isinstance(getattr(t, "dtype", None), types.UnicodeCharSeq)


def _width_of(a: Any) -> Any:
    return 4 if evaluate(_is_unicode, type_of(a)) else 1


def _viewed(a: Any, index: Any) -> Any:
    """An element without a copy, or a text as it is. It must not be kept."""
    if type_of(a)._kind != "array":
        return a
    element = read_only(a[index + (Ellipsis,)])
    if _width_of(a) == 4 and address(element) % 4 != 0:  # a field of a packed record
        return a[index]
    count = call_text("element_length", 0, element, a.itemsize, _width_of(a))
    return make_text("" if _width_of(a) == 4 else b"", element, count)


def _stretched(a: Any, shape: Any) -> Any:
    if type_of(a)._kind == "array":
        return np.broadcast_to(a, shape)
    return a.rstrip(b"\0" if is_bytes(a) else "\0")


# Storing


def store_text(element: Any, value: Any) -> None:
    """Stores a text, or a number as its digits, in a 0-d array. What doesn't fit is cut off."""
    if evaluate(is_text, type_of(value)):
        if is_bytes(value) != (_width_of(element) == 1):
            store_text(element, value.decode("ascii") if is_bytes(value) else value.encode("ascii"))
        else:
            call_text("store_element", None, element, element.itemsize, _width_of(element), value)
    elif value is None or type_of(value)._kind in ("b", "i", "u", "f", "c"):
        store_text(element, str(value))
    else:
        refuse("an element of a string array takes a string, bytes or a number")


def convert_elements(target: Any, source: Any) -> None:
    """Between arrays of one shape that don't overlap, of which one at least holds text."""
    for index in np.ndindex(target.shape):
        if not evaluate(holds_text, type_of(target)):
            target[index] = type_of(target).dtype(_viewed(source, index))
        elif evaluate(holds_text, type_of(source)):
            store_text(target[index + (Ellipsis,)], _viewed(source, index))
        else:
            store_text(target[index + (Ellipsis,)], source[index])


def _marked(items: Any) -> Any:
    """For strings, a tuple is an axis as a list is. See record_lists.py."""
    if type_of(items)._kind != "tuple" or evaluate(is_list, type_of(items)):
        return items
    return list, _each_marked(items)


def _each_marked(items: Any) -> Any:
    half = length(items) // 2
    if half > 0:
        return _each_marked(items[:half]) + _each_marked(items[half:])
    return () if length(items) == 0 else (_marked(items[0]),)


def text_array(items: Any, dtype: Any) -> Any:
    return array_from(_marked(items), dtype)


def _array_of_constants(items: Any, dtype: Any = None) -> Any:
    if not is_constant(items):
        refuse("the dtype would depend on the strings' lengths: give one, such as dtype='U20'")
    return evaluate(np.array, items).copy()


@overload_special("record", np.array, np.asarray)
def choose_array(items: Any, /, dtype: Any = None) -> Any:
    element = read_dtype(dtype, None)
    if is_array(items) or not is_definite(items):
        return None
    if element is None:
        return _array_of_constants if contains_text(items) else None

    def array(items: Any, dtype: Any) -> Any:
        return text_array(items, element)

    return array if holds_text(element) else None


# Operators


def _are_operands(a: Any, b: Any) -> bool:
    if not all(is_text(t) or holds_text(t) for t in (a, b)):
        return False
    if _is_unicode(a) != _is_unicode(b):
        raise TypingError(f"{a} and {b} mix strings and bytes: convert one with .astype()")
    return True


def _register_comparison(*targets: Any) -> None:
    op = targets[0]

    def compare(a: Any, b: Any) -> Any:
        result = allocate(broadcast_shape(a, b), boolean, "C", False)
        left, right = _stretched(a, result.shape), _stretched(b, result.shape)
        for index in np.ndindex(result.shape):
            result[index] = op(_viewed(left, index), _viewed(right, index))
        return result[()] if result.ndim == 0 else result

    @overload_special("record", *targets)
    def choose(a: Any, b: Any, /) -> Any:
        return compare if _are_operands(a, b) else None


_register_comparison(operator.eq, np.equal)
_register_comparison(operator.ne, np.not_equal)
_register_comparison(operator.lt, np.less)
_register_comparison(operator.le, np.less_equal)
_register_comparison(operator.gt, np.greater)
_register_comparison(operator.ge, np.greater_equal)


def _capacity(t: Any) -> int:
    """The most characters that an array's element or a constant has."""
    if holds_text(t):
        return int(t.dtype.count)
    if not isinstance(t, types.StringLiteral):
        raise TypingError(f"the dtype would depend on the length of a {t}: put it in an array")
    return max(len(t.literal_value), 1)


def _element_like(t: Any, count: int) -> Any:
    return types.UnicodeCharSeq(count) if _is_unicode(t) else types.CharSeq(count)


@overload_special("record", operator.add)
def choose_add(a: Any, b: Any, /) -> Any:
    if not _are_operands(a, b):
        return None
    element = _element_like(a, _capacity(a) + _capacity(b))

    def add(a: Any, b: Any) -> Any:
        result = allocate(broadcast_shape(a, b), element, "C", False)
        left, right = _stretched(a, result.shape), _stretched(b, result.shape)
        for index in np.ndindex(result.shape):
            store_text(result[index + (Ellipsis,)], _viewed(left, index) + _viewed(right, index))
        return result

    return add


@overload_special("record", np.where)
def choose_where(condition: Any, x: Any, y: Any, /) -> Any:
    if not is_array(condition) or not _are_operands(x, y):
        return None
    element = _element_like(x, max(_capacity(x), _capacity(y)))

    def where(condition: Any, x: Any, y: Any) -> Any:
        result = allocate(broadcast_shape(condition, x, y), element, "C", False)
        flags = np.broadcast_to(condition, result.shape)
        left, right = _stretched(x, result.shape), _stretched(y, result.shape)
        for index in np.ndindex(result.shape):
            chosen = _viewed(left, index) if flags[index] else _viewed(right, index)
            store_text(result[index + (Ellipsis,)], chosen)
        return result

    return where


@overload_special("record", operator.contains)
def choose_contains(a: Any, text: Any, /) -> Any:
    return _contains if is_array(a) and _are_operands(a, text) else None


def _contains(a: Any, text: Any) -> Any:
    return bool(np.any(a == text))


@overload_special("record", np.array_equal)
def choose_array_equal(a1: Any, a2: Any) -> Any:
    return _array_equal if is_array(a1) and is_array(a2) and _are_operands(a1, a2) else None


def _array_equal(a1: Any, a2: Any) -> Any:
    return a1.shape == a2.shape and bool(np.all(a1 == a2))


def _register_on_items(target: Any) -> None:
    def on_items(a: Any) -> Any:
        return target(list(a))

    @overload_special("record", "tolist" if target is list else target)
    def choose(a: Any, /) -> Any:
        return on_items if holds_text(a) and a.ndim == 1 else None


for _target in (list, sorted, min, max):
    _register_on_items(_target)


# Ordering


def _ranked(a: Any) -> Any:
    """The distinct elements in order, and an array like `a` of positions among them."""
    flat = read_only(contiguous(a, "C").reshape(-1))
    ranks = allocate(a.shape, int64, "C", False)
    samples = allocate(flat.shape, int64, "C", False)
    count = call_text(
        "rank_elements", 0, flat, length(flat), a.itemsize, _width_of(a), ranks, samples
    )
    if count < 0:
        raise MemoryError("no memory to sort the strings")
    return flat[samples[:count]], ranks


def _ranked_together(a: Any, b: Any) -> Any:
    """The ranks of two arrays' elements among those of both."""
    size = a.size
    dtype = a.dtype if a.itemsize >= b.itemsize else b.dtype
    both = allocate((size + b.size,), dtype, "C", False)
    both[:size] = a.ravel()
    both[size:] = b.ravel()
    ranks = _ranked(both)[1]
    return ranks[:size].reshape(a.shape), ranks[size:].reshape(b.shape)


def _sort(a: Any, axis: Any = -1, kind: Any = None, *, stable: Any = None) -> Any:
    distinct, ranks = _ranked(a)
    return distinct[np.sort(ranks, axis, kind, stable=stable)]


def _sort_in_place(a: Any, axis: Any = -1, kind: Any = None, *, stable: Any = None) -> None:
    a[...] = _sort(a, axis, kind, stable=stable)


def _argsort(a: Any, axis: Any = -1, kind: Any = "stable", *, stable: Any = None) -> Any:
    return np.argsort(_ranked(a)[1], axis, kind if stable is None else None, stable=stable)


def _unique(
    ar: Any, return_index: Any = False, return_inverse: Any = False, return_counts: Any = False
) -> Any:
    distinct, ranks = _ranked(ar)
    found = np.unique(ranks, return_index, return_inverse, return_counts)
    return (distinct,) + found[1:] if type_of(found)._kind == "tuple" else distinct


def _searchsorted(a: Any, v: Any, side: Any = "left") -> Any:
    if type_of(v)._kind == "array":
        own, wanted = _ranked_together(a, v)
        return np.searchsorted(own, wanted, side)
    if side not in ("left", "right"):
        raise ValueError("search side must be 'left' or 'right'")
    text = _stretched(v, ())
    low, high = 0, length(a)
    while low < high:
        middle = (low + high) // 2
        element = _viewed(a, (middle,))
        if element < text if side == "left" else element <= text:
            low = middle + 1
        else:
            high = middle
    return np.int64(low)


def _isin(element: Any, test_elements: Any, assume_unique: Any = False, invert: Any = False) -> Any:
    own, wanted = _ranked_together(element, test_elements)
    return np.isin(own, wanted, invert=invert)


def _register_ordering(implementation: Any, *targets: Any, arrays: int = 1) -> None:
    names = implementation.__code__.co_varnames

    @overload_special("record", *targets, model=implementation)
    def choose(*args: Any, **kwargs: Any) -> Any:
        given = dict(zip(names, args)) | kwargs
        if not all(holds_text(given[name]) for name in names[:arrays]):
            return None
        is_binary = implementation in (_searchsorted, _isin)
        fits = not is_binary or _are_operands(given[names[0]], given[names[1]])
        return implementation if fits else None


_register_ordering(_sort, np.sort)
_register_ordering(_sort_in_place, "sort")
_register_ordering(_argsort, np.argsort, "argsort")
_register_ordering(_unique, np.unique)
_register_ordering(_searchsorted, np.searchsorted, "searchsorted")
_register_ordering(_isin, np.isin, arrays=2)
