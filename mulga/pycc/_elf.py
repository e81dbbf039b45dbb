"""Makes an extension module from the template in src/aot, without a linker."""

import os
import struct
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from typing import NamedTuple

_PLACEHOLDER = b"PyInit_mulga_template_"
#: The length of the template's own name.
_LONGEST_NAME = 80

_SECTION = struct.Struct("<IIQQQQIIQQ")
_SYMBOL = struct.Struct("<IBBHQQ")
#: Where the file's header has the offset of the sections' headers, and then their number and the
#: index of the one with their names.
_SECTIONS_AT = 0x28
_SECTION_COUNT_AT = 0x3C
#: Where a section's header has its offset and its size.
_EXTENT_AT = 24


class _Section(NamedTuple):
    header: int
    offset: int
    size: int


def check_module_name(name: str) -> None:
    """Raises ValueError unless the template can be given this name."""
    if not (name.isidentifier() and name.isascii() and len(name) <= _LONGEST_NAME):
        raise ValueError(
            f"a module's name must be an ASCII identifier of at most {_LONGEST_NAME} characters, "
            f"not {name!r}"
        )


def write_module(path: Path, name: str, payload: bytes) -> None:
    """Writes a copy of the template that has this name and this payload."""
    template = Path(__file__).parent.parent / f"_template{EXTENSION_SUFFIXES[0]}"
    image = bytearray(template.read_bytes())
    sections = _sections(image)
    _rename_entry(image, sections, f"PyInit_{name}".encode())
    struct.pack_into(
        "<QQ", image, sections[b".mulga"].header + _EXTENT_AT, len(image), len(payload)
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    # A rename, because overwriting the file would crash any process that has imported it.
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    try:
        partial.write_bytes(image + payload)
        partial.chmod(0o755)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _sections(image: bytearray) -> dict[bytes, _Section]:
    (first,) = struct.unpack_from("<Q", image, _SECTIONS_AT)
    count, names_index = struct.unpack_from("<HH", image, _SECTION_COUNT_AT)
    names = _SECTION.unpack_from(image, first + names_index * _SECTION.size)[4]
    sections = {}
    for header in range(first, first + count * _SECTION.size, _SECTION.size):
        name, _, _, _, offset, size, *_ = _SECTION.unpack_from(image, header)
        sections[_string_at(image, names + name)] = _Section(header, offset, size)
    return sections


def _string_at(image: bytearray, start: int) -> bytes:
    return bytes(image[start : image.index(0, start)])


def _rename_entry(image: bytearray, sections: dict[bytes, _Section], symbol: bytes) -> None:
    symbols, strings = sections[b".dynsym"], sections[b".dynstr"]
    table = _SYMBOL.iter_unpack(bytes(image[symbols.offset : symbols.offset + symbols.size]))
    starts = [strings.offset + name for name, *_ in table]
    index = next(i for i, start in enumerate(starts) if image.startswith(_PLACEHOLDER, start))
    image[starts[index] : starts[index] + len(symbol) + 1] = symbol + b"\0"
    # It is the only exported symbol, so every bucket of the hash table may lead to it alone.
    hashes = sections[b".hash"].offset
    buckets, links = struct.unpack_from("<II", image, hashes)
    struct.pack_into(f"<{buckets + links}I", image, hashes + 8, *[index] * buckets, *[0] * links)
