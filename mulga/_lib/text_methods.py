"""The methods of strings and bytes that search, cut, join and pad."""

from typing import Any

from mulga._lib.intrinsics import (
    as_text,
    call_text,
    code_at,
    evaluate,
    length,
    list_append,
    new_list,
    refuse,
    select,
    subtext,
    type_of,
    weaken,
)
from mulga._lib.kinds import is_string, is_tuple
from mulga._lib.scalars import INT64_MAX, to_index
from mulga._lib.sequences import clamp_bound
from mulga._lib.text_basics import equal
from mulga._lib.text_support import is_bytes, is_member, like, method

# Searching


def _window(text: Any, start: Any, end: Any) -> Any:
    """The positions to search between. The first may lie beyond the last."""
    size = length(text)
    first = 0 if start is None else clamp_bound(start, size, 0, size + 1)
    last = size if end is None else clamp_bound(end, size, 0, size)
    return weaken(first), weaken(last)


def _search(how: Any, text: Any, sub: Any, start: Any, end: Any) -> Any:
    part = like(sub, text)
    first, last = _window(text, start, end)
    if last < first:
        return -1
    position = call_text(how, 0, subtext(text, first, last), part)
    return select(position < 0, -1, position + first)


def _found(position: Any) -> Any:
    if position < 0:
        raise ValueError("substring not found")
    return position


@method("find")
def find(text: Any, sub: Any, start: Any = None, end: Any = None, /) -> Any:
    return _search("find", text, sub, start, end)


@method("rfind")
def rfind(text: Any, sub: Any, start: Any = None, end: Any = None, /) -> Any:
    return _search("find_last", text, sub, start, end)


@method("index")
def index(text: Any, sub: Any, start: Any = None, end: Any = None, /) -> Any:
    return _found(find(text, sub, start, end))


@method("rindex")
def rindex(text: Any, sub: Any, start: Any = None, end: Any = None, /) -> Any:
    return _found(rfind(text, sub, start, end))


@method("count")
def count_(text: Any, sub: Any, start: Any = None, end: Any = None, /) -> Any:
    part = like(sub, text)
    first, last = _window(text, start, end)
    return 0 if last < first else call_text("count", 0, subtext(text, first, last), part)


def _has_affix(text: Any, affixes: Any, first: Any, last: Any, is_suffix: Any) -> Any:
    if type_of(affixes)._kind == "tuple":
        for affix in affixes:
            if _has_affix(text, affix, first, last, is_suffix):
                return True
        return False
    part = like(affixes, text)
    if last - first < length(part):
        return False
    position = last - length(part) if is_suffix else first
    return equal(subtext(text, position, position + length(part)), part)


@method("startswith")
def startswith(text: Any, prefixes: Any, start: Any = None, end: Any = None, /) -> Any:
    first, last = _window(text, start, end)
    return _has_affix(text, prefixes, first, last, False)


@method("endswith")
def endswith(text: Any, suffixes: Any, start: Any = None, end: Any = None, /) -> Any:
    first, last = _window(text, start, end)
    return _has_affix(text, suffixes, first, last, True)


@method("replace")
def replace(text: Any, old: Any, new: Any, /, count: Any = -1) -> Any:
    return call_text("replace", text, text, like(old, text), like(new, text), count)


# Cutting


@method("removeprefix")
def removeprefix(text: Any, affix: Any, /) -> Any:
    part = like(affix, text)
    return subtext(text, select(startswith(text, part), length(part), 0), length(text))


@method("removesuffix")
def removesuffix(text: Any, affix: Any, /) -> Any:
    part = like(affix, text)
    return subtext(text, 0, length(text) - select(endswith(text, part), length(part), 0))


def _count_stripped(text: Any, chars: Any, is_from_end: Any) -> Any:
    if chars is None:
        return call_text("count_spaces", 0, text, is_from_end, is_bytes(text))
    return call_text("count_members", 0, text, is_from_end, like(chars, text))


@method("lstrip")
def lstrip(text: Any, chars: Any = None, /) -> Any:
    return subtext(text, _count_stripped(text, chars, False), length(text))


@method("rstrip")
def rstrip(text: Any, chars: Any = None, /) -> Any:
    return subtext(text, 0, length(text) - _count_stripped(text, chars, True))


@method("strip")
def strip(text: Any, chars: Any = None, /) -> Any:
    return rstrip(lstrip(text, chars), chars)


def _separator(given: Any, text: Any) -> Any:
    separator = like(given, text)
    if length(separator) == 0:
        raise ValueError("empty separator")
    return separator


def _around(text: Any, start: Any, end: Any) -> Any:
    return subtext(text, 0, start), subtext(text, start, end), subtext(text, end, length(text))


@method("partition")
def partition(text: Any, separator: Any, /) -> Any:
    part = _separator(separator, text)
    position = call_text("find", 0, text, part)
    start = select(position < 0, length(text), position)
    return _around(text, start, select(position < 0, start, start + length(part)))


@method("rpartition")
def rpartition(text: Any, separator: Any, /) -> Any:
    part = _separator(separator, text)
    position = call_text("find_last", 0, text, part)
    start = select(position < 0, 0, position)
    return _around(text, start, select(position < 0, 0, start + length(part)))


def _parts(how: Any, text: Any, rule: Any, option: Any) -> Any:
    parts = new_list((text,))
    if type_of(parts).dtype._kind == "optional":
        # A later use has put None in the list, which the runtime cannot fill.
        for part in _parts(how, text, rule, option):
            list_append(parts, part)
    elif call_text(how, 0, parts, text, rule, option) == 0:
        raise MemoryError("no memory for a longer list")
    return parts


@method("split")
def split(text: Any, /, sep: Any = None, maxsplit: Any = -1) -> Any:
    if sep is None:
        return _parts("split_words", text, is_bytes(text), maxsplit)
    return _parts("split", text, _separator(sep, text), maxsplit)


@method("rsplit")
def rsplit(text: Any, /, sep: Any = None, maxsplit: Any = -1) -> Any:
    if sep is None:
        return _parts("split_words_from_end", text, is_bytes(text), maxsplit)
    return _parts("split_from_end", text, _separator(sep, text), maxsplit)


@method("splitlines")
def splitlines(text: Any, /, keepends: Any = False) -> Any:
    return _parts("split_lines", text, is_bytes(text), keepends)


# Joining and padding


def _joining_problem(separator: Any, items: Any) -> str | None:
    for item in items if is_tuple(items) else (items.dtype,):
        is_text = is_string(item) if is_string(separator) else item._kind == "bytes"
        if not is_text and item._kind != "undefined":
            wanted = "strings" if is_string(separator) else "bytes"
            return f"join() takes {wanted}, not {item}: convert each item first"
    return None


@method("join")
def join(separator: Any, iterable: Any, /) -> Any:
    is_bundle = type_of(iterable)._kind == "tuple"
    items = iterable if is_bundle or type_of(iterable)._kind == "list" else list(iterable)
    problem = evaluate(_joining_problem, type_of(separator), type_of(items))
    if problem is not None:
        refuse(problem)
    if is_bundle:
        return call_text("join_parts", separator, separator, items, length(items))
    return call_text("join_list", separator, separator, items)


def _margin(text: Any, width: Any) -> Any:
    return select(width > length(text), to_index(min(width, INT64_MAX)) - length(text), 0)


def _pad(text: Any, before: Any, after: Any, fillchar: Any) -> Any:
    fill = like(fillchar, text)
    if length(fill) != 1:
        raise TypeError("The fill character must be exactly one character long")
    return call_text("pad", text, text, before, after, code_at(fill, 0))


@method("ljust")
def ljust(text: Any, width: Any, fillchar: Any = " ", /) -> Any:
    return _pad(text, 0, _margin(text, width), fillchar)


@method("rjust")
def rjust(text: Any, width: Any, fillchar: Any = " ", /) -> Any:
    return _pad(text, _margin(text, width), 0, fillchar)


@method("center")
def center(text: Any, width: Any, fillchar: Any = " ", /) -> Any:
    margin = _margin(text, width)
    before = margin // 2 + (margin & (margin + length(text)) & 1)
    return _pad(text, before, margin - before, fillchar)


@method("zfill")
def zfill(text: Any, width: Any, /) -> Any:
    whole = as_text(text)
    signs = 1 if length(whole) > 0 and is_member(code_at(whole, 0), "+-") else 0
    return whole[:signs] + _pad(whole[signs:], _margin(whole, width), 0, "0")


@method("expandtabs")
def expandtabs(text: Any, /, tabsize: Any = 8) -> Any:
    return call_text("expand_tabs", text, text, tabsize)
