"""Shows the user's source in errors."""

import itertools
import linecache
import unicodedata
from collections.abc import Callable
from types import CodeType
from typing import Any

from mulga.errors import TypingError

_DEFAULT_HINT = "check the types involved, or compute it outside the compiled function"
_MOST_CALLERS = 3
_LONGEST_LINE = 1000  # the name of a runaway type takes megabytes

Place = tuple[CodeType, int]


def typing_error(
    message: str,
    hint: str,
    specialization: str,
    places: list[Place],
    function: Callable[..., Any] | None,
) -> TypingError:
    """`places` are the fault and then the calls that led there. Without any, it is `function`'s."""
    lines = [message]
    if places:
        lines += _show(*places[0], specialization)
        for code, offset in places[1 : 1 + _MOST_CALLERS]:
            line = line_at(code, offset)
            lines.append(f'  called from "{code.co_filename}", line {line}, in {code.co_name}')
    elif function is not None:
        code = function.__code__
        lines.append(f'  File "{code.co_filename}", line {code.co_firstlineno}, in {code.co_name}')
    if hint or places:
        lines.append(f"  hint: {hint or _DEFAULT_HINT}")
    return TypingError("\n".join(map(_shortened, lines)))


def _shortened(text: str) -> str:
    lines = text.split("\n")
    return "\n".join(s if len(s) <= _LONGEST_LINE else s[:_LONGEST_LINE] + "..." for s in lines)


def source_at(code: CodeType, offset: int) -> str:
    """The text of an instruction's expression, if it is on one line that can be read."""
    number, last_number, start, end = _position(code, offset)
    if number is None or number != last_number or start is None:
        return ""
    return linecache.getline(code.co_filename, number).encode()[start:end].decode(errors="replace")


def _position(code: CodeType, offset: int) -> tuple[int | None, ...]:
    return next(itertools.islice(code.co_positions(), offset // 2, None), (None,) * 4)


def line_at(code: CodeType, offset: int) -> int:
    return _position(code, offset)[0] or code.co_firstlineno


def _show(code: CodeType, offset: int, specialization: str) -> list[str]:
    """The file and line, then if the source can be read, that line and a caret under the fault."""
    number = line_at(code, offset)
    lines = [f'  File "{code.co_filename}", line {number}, in {specialization or code.co_name}']
    linecache.checkcache(code.co_filename)
    source = linecache.getline(code.co_filename, number).rstrip()
    if not source:
        return lines
    lines.append(f"    {source.lstrip()}")
    _, last_number, start, end = _position(code, offset)
    if start is not None and end is not None:
        # Columns count UTF-8 bytes.
        encoded = source.encode()
        before = encoded[:start].decode(errors="replace").lstrip()
        marked = encoded[start : end if last_number == number else None].decode(errors="replace")
        lines.append(f"    {' ' * _width(before)}^{'~' * (_width(marked) - 1)}")
    return lines


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)
