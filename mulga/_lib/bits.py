"""np.packbits and np.unpackbits."""

from typing import Any

import numpy as np

from mulga._lib.axes import as_axis, as_integer, replaced
from mulga._lib.copies import contiguous, raveled
from mulga._lib.intrinsics import allocate, evaluate, length, select, type_of
from mulga._lib.kinds import is_definite
from mulga._lib.nested import as_array
from mulga._lib.registry import implements
from mulga._lib.shapes import flat, product
from mulga._lib.views import with_rank
from mulga.errors import TypingError
from mulga.types import uint8

_ONES = 0x0101010101010101
_LOW_BITS = 0x7F7F7F7F7F7F7F7F


def _first_shift(bitorder: Any) -> int:
    """The place in a byte of its first bit. Bit `k` is at this place xor `k`."""
    name = getattr(bitorder, "literal_value", None)
    if name not in ("big", "little"):
        raise TypingError(f"bitorder must be the constant 'big' or 'little', not {bitorder}")
    return 7 if name == "big" else 0


def _source(a: Any, axis: Any) -> Any:
    """A C-ordered array, the axis, and the number of elements in a step along it."""
    source = contiguous(raveled(a) if axis is None else with_rank(a, 1), "C")
    along = 0 if axis is None else as_axis(axis, source.ndim)
    inner = 1
    for later in range(1, source.ndim):
        inner *= select(later > along, source.shape[later], 1)
    return source, along, inner


@implements(np.packbits, each=is_definite)
def packbits(a: Any, /, axis: Any = None, bitorder: Any = "big") -> Any:
    source, along, inner = _source(as_array(a), axis)
    if source.dtype.kind == "f" or source.dtype.kind == "c":
        raise TypeError("np.packbits() takes integers or bools")
    first = evaluate(_first_shift, type_of(bitorder))
    size = source.shape[along]
    count = (size + 7) >> 3
    result = allocate(replaced(source.shape, along, count), uint8, "C", False)
    bits, packed = flat(source), flat(result)
    for outer in range(length(bits) // max(size * inner, 1)):
        for j in range(inner):
            start = outer * size * inner + j
            done = 0
            if source.itemsize == 1 and inner == 1:
                done = size >> 3
                _pack_words(packed[outer * count :], _words(bits, start, done), first)
            for i in range(done, size >> 3):
                byte = _byte(bits, start + 8 * i * inner, inner, 8, first)
                packed[(outer * count + i) * inner + j] = byte
            if size & 7 != 0:
                byte = _byte(bits, start + (size & ~7) * inner, inner, size & 7, first)
                packed[(outer * count + count - 1) * inner + j] = byte
    return result


def _words(bits: Any, start: Any, count: Any) -> Any:
    """Groups of eight one-byte elements, each read as one little-endian integer."""
    return bits[start : start + 8 * count].view(np.uint64)


def _nonzero_bytes(word: Any) -> Any:
    """Each byte becomes 1 unless it is 0."""
    return ((((word & _LOW_BITS) + _LOW_BITS) | word) >> 7) & _ONES


def _pack_words(packed: Any, words: Any, first: Any) -> None:
    # Shifted copies of the eight bits meet in the top byte.
    step = 7 if first == 0 else 9
    for i in range(length(words)):
        word = _nonzero_bytes(words[i]) << (7 - first)
        word |= word << step
        word |= word << 2 * step
        packed[i] = (word | word << 4 * step) >> 56


def _unpack_words(words: Any, packed: Any, first: Any) -> None:
    table = evaluate(_spread_bytes, first)
    for i in range(length(words)):
        words[i] = table[packed[i]]


def _spread_bytes(first: int) -> Any:
    bits = np.unpackbits(np.arange(256, dtype=np.uint8), bitorder="big" if first else "little")
    return bits.view(np.uint64)


def _byte(bits: Any, start: Any, step: Any, count: Any, first: Any) -> Any:
    byte = 0
    for k in range(count):
        byte |= (bits[start + k * step] != 0) << (first ^ k)
    return byte


@implements(np.unpackbits, each=is_definite)
def unpackbits(a: Any, /, axis: Any = None, count: Any = None, bitorder: Any = "big") -> Any:
    source, along, inner = _source(as_array(a), axis)
    if type_of(source).dtype != uint8:
        raise TypeError("np.unpackbits() takes an array of uint8")
    first = evaluate(_first_shift, type_of(bitorder))
    size = source.shape[along]
    kept = 8 * size if count is None else as_integer(count, "count")
    if kept < -8 * size:
        raise ValueError("count trims more bits than there are")
    kept += select(kept < 0, 8 * size, 0)
    result = allocate(replaced(source.shape, along, kept), uint8, "C", count is not None)
    packed, bits = flat(source), flat(result)
    for outer in range(product(source.shape) // max(size * inner, 1)):
        done = min(kept >> 3, size) if inner == 1 else 0
        _unpack_words(_words(bits, outer * kept, done), packed[outer * size :], first)
        for i in range(8 * done, min(kept, 8 * size)):
            for j in range(inner):
                byte = packed[(outer * size + (i >> 3)) * inner + j]
                bits[(outer * kept + i) * inner + j] = (byte >> (first ^ (i & 7))) & 1
    return result
