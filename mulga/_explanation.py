"""What `explain()` and `inspect_types()` show: the user's source, with notes under its lines."""

import html
import linecache
import sys
from collections.abc import Iterable, Iterator
from types import CodeType
from typing import IO

from mulga._diagnostics import Place, line_at, source_at

#: A topic, the text, the place that it is about, and the places that a fused pass computes for.
Remark = tuple[str, str, Place, list[Place]]

_COLORS = {
    "type": "#808080",
    "loop": "#1a7f37",
    "parallel": "#8250df",
    "fusion": "#0969da",
    "check": "#bc4c00",
    "allocation": "#cf222e",
}
_LONGEST_QUOTE = 40


class Listing:
    """One function's source and notes."""

    def __init__(self, code: CodeType, heading: str) -> None:
        self._code = code
        self._heading = heading
        #: By line, the topic and the text of each note, in order and without repeats.
        self._notes: dict[int, dict[tuple[str, str], None]] = {}

    def add_types(self, assignments: list[tuple[int, str, str]]) -> None:
        for offset, name, type_name in assignments:
            self.add(offset, "type", f"{name}: {type_name}")

    def add(self, offset: int, topic: str, text: str) -> None:
        self._notes.setdefault(line_at(self._code, offset), {})[topic, text] = None

    def rows(self) -> Iterator[tuple[str, str]]:
        """Each line of the listing, after its topic. The source's topic is empty."""
        yield "", self._heading
        yield "", "-" * len(self._heading)
        last = max(line for *_, line in self._code.co_lines() if line is not None)
        for number in range(self._code.co_firstlineno, last + 1):
            source = linecache.getline(self._code.co_filename, number).rstrip()
            indent = source[: len(source) - len(source.lstrip())]
            if source or number in self._notes:
                yield "", f"{number:5}  {source}"
            for topic, text in self._notes.get(number, ()):
                yield topic, f"       {indent}# {text}"


class Explanation:
    """The result of `explain()`. `str()` gives its text, and a notebook shows it as HTML."""

    def __init__(self, listings: Iterable[Listing]) -> None:
        self._rows = [row for listing in listings for row in (*listing.rows(), ("", ""))]

    def __str__(self) -> str:
        return "\n".join(text for _, text in self._rows)

    def __repr__(self) -> str:
        return "<explanation>"

    def _repr_html_(self) -> str:
        def marked(topic: str, text: str) -> str:
            escaped = html.escape(text)
            return f'<span style="color: {_COLORS[topic]}">{escaped}</span>' if topic else escaped

        return "<pre>" + "\n".join(marked(*row) for row in self._rows) + "</pre>"

    def _show(self, file: IO[str] | None) -> "Explanation":
        """Prints it, unless a notebook is about to render it."""
        shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
        if file is not None or not hasattr(shell, "kernel"):
            print(self, file=file)
        return self


def with_remarks(main: Listing, remarks: Iterable[Remark]) -> list[Listing]:
    """Adds the remarks to the listing, and to new ones for the functions that it calls."""
    listings = {main._code: main}
    for topic, text, (code, offset), parts in remarks:
        listing = listings.setdefault(code, Listing(code, f"{code.co_name}, as it is called there"))
        others = sorted({line_at(*part) for part in parts if part[0] is code})
        if len(others) > 1:
            text += f" (lines {', '.join(map(str, others))})"
        listing.add(offset, topic, _quoted(code, offset) + text)
    return list(listings.values())


def _quoted(code: CodeType, offset: int) -> str:
    """The expression that a remark is about, since a line may have several."""
    text = source_at(code, offset)
    if len(text) > _LONGEST_QUOTE:
        text = text[: _LONGEST_QUOTE - 3] + "..."
    return f"`{text}`: " if text else ""
