"""Between strings and bytes, and arguments such as a `bytearray`."""

import codecs
import operator
from typing import Any

from mulga import types
from mulga._lib.intrinsics import (
    allocate,
    call_text,
    evaluate,
    length,
    make_cursor,
    make_text,
    make_view,
    maybe_unaligned,
    refuse,
    reinterpret,
    select,
    try_text,
    type_of,
    weaken,
)
from mulga._lib.kinds import is_array, is_integer, is_iterable, is_real, is_string
from mulga._lib.registry import implements, implements_method, overload
from mulga._lib.scalars import to_index
from mulga._lib.text_support import is_bytes, like, method
from mulga.errors import TypingError
from mulga.types import uint8

# All three in the order that src/runtime/text_characters.cpp has.
_CODECS = ("utf-8", "ascii", "iso8859-1")
_HANDLERS = ("strict", "ignore", "replace")
_REASONS = ("invalid start byte", "invalid continuation byte", "unexpected end of data")

# Encodings


def _read_options(encoding: Any, errors: Any) -> tuple[int, int]:
    if not isinstance(encoding, types.StringLiteral) or not isinstance(errors, types.StringLiteral):
        raise TypingError("encoding and errors must be constant strings")
    try:
        codec = codecs.lookup(encoding.literal_value).name
    except LookupError:
        codec = ""
    if codec not in _CODECS:
        raise TypingError(f"the encoding {encoding.literal_value!r} is not UTF-8, ASCII or Latin-1")
    if errors.literal_value not in _HANDLERS:
        raise TypingError(f"errors must be 'strict', 'ignore' or 'replace', not {errors}")
    return _CODECS.index(codec), _HANDLERS.index(errors.literal_value)


@method("encode", str)
def encode(text: Any, /, encoding: Any = "utf-8", errors: Any = "strict") -> Any:
    codec, handler = evaluate(_read_options, type_of(encoding), type_of(errors))
    is_made, result = try_text("encode", b"", text, codec, handler)
    if not is_made:
        start, end, _ = call_text("find_encoding_fault", (0, 0, 0), text, codec)
        name = ("utf-8", "ascii", "latin-1")[codec]
        limit = ("", "ordinal not in range(128)", "ordinal not in range(256)")[codec]
        raise UnicodeEncodeError(name, text, start, end, limit or "surrogates not allowed")
    return result


@implements_method(types._Buffer, "decode")
@method("decode", bytes)
def decode(data: Any, /, encoding: Any = "utf-8", errors: Any = "strict") -> Any:
    codec, handler = evaluate(_read_options, type_of(encoding), type_of(errors))
    is_made, result = try_text("decode", "", _viewed(data), codec, handler)
    if not is_made:
        start, end, why = call_text("find_decoding_fault", (0, 0, 0), _viewed(data), codec)
        reason = _REASONS[why] if codec == 0 else "ordinal not in range(128)"
        raise UnicodeDecodeError(_CODECS[codec], like(data, b""), start, end, reason)
    return result


@implements_method(types._Buffer, "hex")
@method("hex", bytes)
def hex_(data: Any, /, *options: Any) -> Any:
    digits = call_text("to_hex", "", _viewed(data))
    return digits if length(options) == 0 else _in_groups(digits, *options)


def _in_groups(digits: Any, separator: Any, bytes_per_group: Any = 1) -> Any:
    """Groups are counted from the end, or if their size is negative, from the start."""
    mark = separator.decode("latin-1") if is_bytes(separator) else separator
    if length(mark) != 1 or not mark.isascii():
        raise ValueError("sep must be one ASCII character")
    size = 2 * min(abs(bytes_per_group), length(digits))
    if size == 0:
        return digits
    first = -(-length(digits) % size) if bytes_per_group > 0 else 0
    return mark.join([digits[max(i, 0) : i + size] for i in range(first, length(digits), size)])


@implements(bytes.fromhex, each=is_string)
def fromhex(text: Any, /) -> Any:
    is_made, result = try_text("from_hex", b"", text)
    if not is_made:
        raise ValueError(decode(result))
    return result


# bytes()


@overload(bytes)
def choose_bytes(source: Any = None, encoding: Any = None, errors: Any = None) -> Any:
    if source is not None and is_string(source):
        if encoding is None:
            raise TypingError("bytes() needs an encoding for a string: write s.encode()")
        return _encoded
    if encoding is not None or errors is not None:
        return None
    if source is None or source._kind == "bytes":
        return _itself
    if source._kind == "buffer":
        return _copied
    if is_array(source):
        return _of_array
    if is_integer(source):
        return _zeros
    return _of_numbers if is_iterable(source) else None


def _encoded(source: Any, encoding: Any, errors: Any = "strict") -> Any:
    return encode(source, encoding, errors)


def _itself(source: Any = b"") -> Any:
    return source


def _viewed(data: Any) -> Any:
    """Bytes that share the memory of a buffer or a dense 1-d array, and so must not be kept."""
    if type_of(data)._kind == "bytes":
        return data
    memory = reinterpret(data, uint8)
    size = data.itemsize if type_of(data)._kind == "array" else 1
    return make_text(b"", memory, length(memory) * size)


@implements_method(types._Buffer, "tobytes")
def _copied(source: Any) -> Any:
    return call_text("copy", b"", _viewed(source))


@implements_method(types.Array, "tobytes")
def _of_array(source: Any) -> Any:
    return _viewed(source.flatten())


def _zeros(source: Any) -> Any:
    if source < 0:
        raise ValueError("negative count")
    return b"\0" * source


def _of_numbers(source: Any) -> Any:
    numbers = list(source)
    memory = allocate((length(numbers),), uint8, "C", False)
    for i in range(length(numbers)):
        number = operator.index(numbers[i])
        if (number < 0) | (number > 255):
            raise ValueError("bytes must be in range(0, 256)")
        memory[i] = number
    return _viewed(memory)


# Buffers


def _is_buffer(t: Any) -> bool:
    return isinstance(t, types._Buffer)


def _items_of(buffer: Any) -> Any:
    if type_of(buffer).ndim != 1:
        refuse("this memoryview is not one row of numbers: read it with np.frombuffer")
    items = maybe_unaligned(reinterpret(buffer, type_of(buffer).dtype))
    return make_view(items, 0, (length(items) // items.itemsize,), (), "C")


def _as_python(number: Any) -> Any:
    if type_of(number)._kind == "b":
        return weaken(number)
    return float(number) if type_of(number)._kind == "f" else int(number)


@implements(len, each=_is_buffer)
def _count_items(buffer: Any, /) -> Any:
    return length(_items_of(buffer))


@implements(operator.truth, each=_is_buffer)
def _has_items(buffer: Any, /) -> Any:
    return length(_items_of(buffer)) != 0


def _position(items: Any, index: Any) -> Any:
    if (index < -length(items)) | (index >= length(items)):
        raise IndexError("index out of range")
    return to_index(index) + select(index < 0, length(items), 0)


@overload(operator.getitem)
def choose_getitem(buffer: Any, index: Any, /) -> Any:
    if _is_buffer(buffer) and isinstance(index, types.SliceType):
        raise TypingError(f"a {buffer} cannot be sliced: slice bytes(x) or np.frombuffer(x, dtype)")
    return _get_item if _is_buffer(buffer) and is_integer(index) else None


def _get_item(buffer: Any, index: Any) -> Any:
    items = _items_of(buffer)
    return _as_python(items[_position(items, index)])


@overload(operator.setitem)
def choose_setitem(buffer: Any, index: Any, value: Any, /) -> Any:
    if not _is_buffer(buffer) or not is_integer(index):
        return None
    fits = is_integer(value) if isinstance(buffer.dtype, types.Integer) else is_real(value)
    return _set_item if fits else None


def _set_item(buffer: Any, index: Any, value: Any) -> None:
    if not type_of(buffer).mutable:
        raise TypeError("cannot modify read-only memory")
    items, element = _items_of(buffer), type_of(buffer).dtype
    position = _position(items, index)
    if element._kind in "iu" and ((value < element.minval) | (value > element.maxval)):
        if type_of(buffer).name == "array.array":
            raise OverflowError("the value does not fit in an item of the array")
        raise ValueError("the value does not fit in an item of the buffer")
    items[position] = value


@implements(iter, each=_is_buffer)
def _iterate(buffer: Any, /) -> Any:
    return make_cursor("iterator", 0, _items_of(buffer), _advance, _take)


def _advance(items: Any, position: Any) -> Any:
    return position < length(items), position


def _take(items: Any, position: Any) -> Any:
    return _as_python(items[position]), position + 1


@overload(operator.contains)
def choose_contains(buffer: Any, value: Any, /) -> Any:
    if _is_buffer(buffer) and buffer.name == "bytearray":
        return _holds_part
    return _holds_number if _is_buffer(buffer) and is_real(value) else None


def _holds_part(buffer: Any, value: Any) -> Any:
    return value in _viewed(buffer)


def _holds_number(buffer: Any, value: Any) -> Any:
    for number in buffer:
        if number == value:
            return True
    return False
