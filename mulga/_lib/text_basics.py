"""The operators of strings and bytes, and `hash`, `ord` and `chr`.

The compiler itself indexes them by integers, and by slices without a step.
"""

import operator
from typing import Any

from mulga import types
from mulga._lib.intrinsics import (
    as_text,
    call_runtime,
    call_text,
    code_at,
    evaluate,
    is_constant,
    known_text,
    length,
    subtext,
    weaken,
)
from mulga._lib.kinds import is_integer, is_list, is_scalar, is_string, is_text, is_tuple
from mulga._lib.registry import implements, overload
from mulga._lib.text_support import folded, is_bytes, is_like, is_member, like
from mulga.types import int64

# Up to this length, a constant is compared without a call.
_LONGEST_INLINE = 8


def _are_alike(a: Any, b: Any) -> bool:
    return (is_text(a) and is_like(b, a)) or (is_text(b) and is_like(a, b))


# Comparing


def equal(a: Any, b: Any) -> Any:
    if evaluate(_is_short, known_text(b)):
        return _equals_constant(as_text(a), known_text(b))
    if evaluate(_is_short, known_text(a)):
        return _equals_constant(as_text(b), known_text(a))
    if length(a) != length(b):
        return False
    if _is_character(a) or _is_character(b):
        return code_at(a, 0) == code_at(b, 0)
    return weaken(call_runtime("mulga_text_equal", int64, as_text(a), as_text(b)) != 0)


def _is_short(constant: str | None) -> bool:
    return constant is not None and len(constant) <= _LONGEST_INLINE


def _is_character(text: Any) -> Any:
    """Whether it is known to be one while typing, as `s[i]` is."""
    return is_constant(length(text)) and length(text) == 1


def _equals_constant(text: Any, constant: Any) -> Any:
    return length(text) == length(constant) and _matches_from(text, constant, 0)


def _matches_from(text: Any, constant: Any, position: Any) -> Any:
    if position == length(constant):
        return True
    matches = code_at(text, position) == ord(constant[position])
    return matches & _matches_from(text, constant, position + 1)


def _equal(a: Any, b: Any) -> Any:
    return equal(like(a, b), like(b, a))


def _not_equal(a: Any, b: Any) -> Any:
    return not _equal(a, b)


def _are_unrelated(a: Any, b: Any) -> bool:
    def is_data(t: Any) -> bool:
        is_number = is_scalar(t) and t._kind in "biufc"
        return is_number or is_text(t) or is_tuple(t) or is_list(t) or t._kind == "range"

    return (is_text(a) or is_text(b)) and is_data(a) and is_data(b)


def _register_equality(op: Any, compare: Any, if_unrelated: bool) -> None:
    def of_unrelated(a: Any, b: Any) -> Any:
        return if_unrelated

    @overload(op)
    def choose(a: Any, b: Any, /) -> Any:
        if _are_alike(a, b):
            return compare
        return of_unrelated if _are_unrelated(a, b) else None


def _register_ordering(op: Any) -> None:
    def compare(a: Any, b: Any) -> Any:
        left, right = as_text(like(a, b)), as_text(like(b, a))
        # Only a test that is likely to pass is worth its code.
        if (_is_character(left) or _is_character(right)) and length(left) == length(right):
            return op(code_at(left, 0), code_at(right, 0))
        return weaken(op(call_runtime("mulga_text_compare", int64, left, right), 0))

    @overload(op)
    def choose(a: Any, b: Any, /) -> Any:
        return compare if _are_alike(a, b) else None


_register_equality(operator.eq, _equal, False)
_register_equality(operator.ne, _not_equal, True)
for _op in (operator.lt, operator.le, operator.gt, operator.ge):
    _register_ordering(_op)


@overload(operator.contains)
def choose_contains(text: Any, part: Any, /) -> Any:
    if text._kind == "bytes" and is_integer(part):
        return _contains_byte
    return _contains if is_text(text) and is_like(part, text) else None


def _is_ascii(constant: str | None) -> bool:
    return constant is not None and constant.isascii()


def _contains(text: Any, part: Any) -> Any:
    wanted = like(part, text)
    if evaluate(_is_ascii, known_text(text)) and length(wanted) == 1:
        return is_member(code_at(wanted, 0), known_text(text))
    return call_text("find", 0, text, wanted) >= 0


def _contains_byte(text: Any, byte: Any) -> Any:
    if evaluate(_is_ascii, known_text(text)) and 0 <= byte < 256:
        return weaken(is_member(int(byte), known_text(text)))
    return _contains(text, byte)


# Joining, repeating and indexing


@overload(operator.add)
def choose_add(a: Any, b: Any, /) -> Any:
    return _add if is_text(a) and is_like(b, a) else None


def _add(a: Any, b: Any) -> Any:
    return call_text("add", a, a, like(b, a))


@overload(operator.mul)
def choose_repeat(a: Any, b: Any, /) -> Any:
    if is_text(a) and is_integer(b):
        return _repeat
    return _repeat_reflected if is_integer(a) and is_text(b) else None


def _repeat(text: Any, times: Any) -> Any:
    return call_text("repeat", text, text, times)


def _repeat_reflected(times: Any, text: Any) -> Any:
    return _repeat(text, times)


@overload(operator.mod)
def choose_percent(pattern: Any, values: Any, /) -> Any:
    if not is_text(pattern):
        return None
    from mulga._lib.text_patterns import percent

    return percent


@overload(operator.getitem)
def choose_getitem(text: Any, index: Any, /) -> Any:
    if is_text(text) and isinstance(index, types.SliceType):
        return _slice
    return _constant_item if is_text(text) and is_integer(index) else None


def _constant_item(text: Any, index: Any) -> Any:
    if (index < -length(text)) | (index >= length(text)):
        raise IndexError("string index out of range")
    return evaluate(operator.getitem, text, index)


def _slice(text: Any, part: Any) -> Any:
    start, stop, step = part.indices(length(text))
    if is_constant(text) and is_constant(part):
        return evaluate(operator.getitem, text, part)
    count = length(range(start, stop, step))
    if step == 1:
        return subtext(text, start, start + count)
    return call_text("pick", text, text, start, step, count)


# Numbers for texts


@implements(hash, each=is_text)
def hash_(text: Any, /) -> Any:
    return call_text("hash", 0, text if is_bytes(text) else call_text("narrow", text, text))


@overload(ord)
def choose_ord(character: Any, /) -> Any:
    if not is_text(character):
        return None
    return (is_string(character) and folded(ord, character)) or _ord


def _ord(character: Any) -> Any:
    if length(character) != 1:
        raise TypeError(
            f"ord() expected a character, but string of length {length(character)} found"
        )
    return code_at(character, 0)


@implements(chr, each=is_integer)
def chr_(code: Any, /) -> Any:
    if (code < 0) | (code > 0x10FFFF):
        raise ValueError("chr() arg not in range(0x110000)")
    if is_constant(code):
        return evaluate(chr, code)
    return subtext(call_text("from_code", "", code), 0, 1)
