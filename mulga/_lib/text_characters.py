"""The methods of strings and bytes that test or change each character."""

from typing import Any

from mulga import types
from mulga._lib.intrinsics import (
    as_text,
    call_runtime,
    call_text,
    code_at,
    evaluate,
    length,
    type_of,
    weaken,
)
from mulga._lib.kinds import is_integer, is_string
from mulga._lib.registry import overload
from mulga._lib.text_support import is_bytes, is_member, like, method
from mulga.types import int64

# Both in the order that src/runtime/text_characters.cpp has.
_TESTS = (
    "isalnum isalpha isdecimal isdigit isnumeric isspace islower isupper istitle isprintable "
    "isascii"
)
_CASES = "lower upper casefold swapcase capitalize title"


def _owners_of(name: str) -> tuple[type, ...]:
    return (str, bytes) if hasattr(bytes, name) else (str,)


def _ascii_members(name: str, of_bytes: bool) -> str:
    def passes(character: str) -> Any:
        return getattr(character.encode() if of_bytes else character, name)()

    return "".join(filter(passes, map(chr, range(128))))


def _register_test(name: str, number: int) -> None:
    @method(name, *_owners_of(name))
    def test(text: Any, /) -> Any:
        if length(text) == 1 and code_at(text, 0) < 128:
            return is_member(code_at(text, 0), evaluate(_ascii_members, name, is_bytes(text)))
        answer = call_runtime("mulga_text_test", int64, as_text(text), number, int(is_bytes(text)))
        return weaken(answer != 0)


def _register_case(name: str, number: int) -> None:
    @method(name, *_owners_of(name))
    def change_case(text: Any, /) -> Any:
        return call_text("host_change_case", text, text, number, is_bytes(text))


for _number, _name in enumerate(_TESTS.split()):
    _register_test(_name, _number)
for _number, _name in enumerate(_CASES.split()):
    _register_case(_name, _number)


@method("isidentifier", str)
def isidentifier(text: Any, /) -> Any:
    return call_text("host_is_identifier", 0, text) != 0


# Translating


@method("translate", str)
def translate(text: Any, table: Any, /) -> Any:
    result = ""
    for character in text:
        code = ord(character)
        if _has_entry(table, code):
            result += _replacement(table[code])
        else:
            result += character
    return result


def _is_positional(table: Any) -> bool:
    return not isinstance(table, types._Struct)


def _has_entry(table: Any, code: Any) -> Any:
    return code < len(table) if evaluate(_is_positional, type_of(table)) else code in table


def _content(t: Any) -> Any:
    return t.type if isinstance(t, types.Optional) else t


def _replacement(entry: Any) -> Any:
    if entry is None:
        return ""
    return chr(entry) if evaluate(is_integer, evaluate(_content, type_of(entry))) else entry


@overload(str.maketrans)
def choose_maketrans(x: Any, y: Any, z: Any = None, /) -> Any:
    return _make_table if all(is_string(t) for t in (x, y, z) if t is not None) else None


def _make_table(x: Any, y: Any, z: Any = None) -> Any:
    if length(x) != length(y):
        raise ValueError("the first two maketrans arguments must have equal length")
    table: Any = {}
    for i in range(length(x)):
        table[code_at(x, i)] = code_at(y, i)
    if z is not None:
        for i in range(length(z)):
            table[code_at(z, i)] = None
    return table


@method("translate", bytes)
def translate_bytes(text: Any, table: Any, /, delete: Any = b"") -> Any:
    if table is not None and len(table) != 256:
        raise ValueError("translation table must be 256 characters long")
    deleted = like(delete, text)
    return bytes([b if table is None else table[b] for b in text if b not in deleted])


@overload(bytes.maketrans)
def choose_bytes_maketrans(source: Any, target: Any, /) -> Any:
    return _make_bytes_table if source._kind == target._kind == "bytes" else None


def _make_bytes_table(source: Any, target: Any) -> Any:
    if length(source) != length(target):
        raise ValueError("maketrans arguments must have same length")
    table = list(range(256))
    for i in range(length(source)):
        table[source[i]] = target[i]
    return bytes(table)
