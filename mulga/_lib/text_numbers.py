"""Reading numbers from strings and bytes."""

from typing import Any

from mulga._lib.intrinsics import call_text
from mulga._lib.text_support import folded, is_bytes

# As src/runtime/text_parsing.cpp has them.
_READ, _INVALID, _TOO_LARGE, _NO_MEMORY = range(4)


def choose_parser(convert: Any, text: Any) -> Any:
    """The implementation of `int`, `float` or `complex` for a string or bytes."""
    return folded(convert, text) or {int: _int, float: _float}.get(convert)


def _int(text: Any, base: Any = 10) -> Any:
    if (base != 0) & ((base < 2) | (base > 36)):
        raise ValueError("int() base must be >= 2 and <= 36, or 0")
    outcome, value = call_text("parse_integer", (0, 0), text, is_bytes(text), base)
    if outcome == _READ:
        return value
    if outcome == _INVALID:
        raise ValueError(f"invalid literal for int() with base {base}: {text!r}")
    if outcome == _TOO_LARGE:
        raise OverflowError(f"the int {text!r} does not fit in 64 bits")
    raise MemoryError("no memory to read a number")


def _float(text: Any) -> Any:
    outcome, value = call_text("parse_float", (0, 0.0), text, is_bytes(text))
    if outcome == _READ:
        return value
    if outcome == _NO_MEMORY:
        raise MemoryError("no memory to read a number")
    raise ValueError(f"could not convert string to float: {text!r}")
