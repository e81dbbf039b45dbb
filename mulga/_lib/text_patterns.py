"""`pattern % values` and `pattern.format(...)`. The pattern is read while typing."""

import re
import string
from collections.abc import Iterator
from types import FunctionType
from typing import Any

from mulga import types
from mulga._lib.intrinsics import evaluate, is_constant, known_text, length, refuse, type_of
from mulga._lib.kinds import is_integer, is_real, is_string
from mulga._lib.registry import Function
from mulga._lib.text_formatting import format_integer, joined
from mulga._lib.text_support import is_bytes, register_chooser
from mulga.errors import TypingError

_NOT_CONSTANT = "the pattern must be a constant: write it here, or use an f-string"

# A pattern becomes a tuple of *steps*. Each is a constant string, or the parts of a field.


def _render(field: Any, steps: Any, values: Any) -> Any:
    """A string for each step."""
    half = length(steps) // 2
    if half > 0:
        return _render(field, steps[:half], values) + _render(field, steps[half:], values)
    if length(steps) == 0:
        return ()
    return steps if type_of(steps[0])._kind == "str" else (field(steps[0], values),)


# The % operator

_PERCENT = re.compile(r"%(?:\(([^()]*)\))?([-+ #0]*)(\*|[0-9]*)(?:\.(\*|[0-9]*))?[hlL]?(.?)", re.S)


def _read_percent(pattern: str, values: Any, of_bytes: bool) -> tuple[Any, ...]:
    """The steps, and the message of the TypeError or the ValueError that the operator raises."""
    steps: list[Any] = []
    used = done = 0
    is_keyed = False

    def source(written: str | None) -> Any:
        """A number, or the position of the value that gives it as a tuple."""
        nonlocal used
        if written != "*":
            return None if written is None else int(written or 0)
        used += 1
        return (used - 1,)

    for match in _PERCENT.finditer(pattern):
        steps.append(pattern[done : match.start()])
        done = match.end()
        key, flags, width, precision, kind = match.groups()
        if match[0] == "%%":
            steps.append("%")
            continue
        if not kind or kind not in "diuoxXeEfFgGcrsa" + ("b" if of_bytes else ""):
            return (), "", f"unsupported format character {kind!r}" if kind else "incomplete format"
        is_keyed |= key is not None
        sizes = source(width), source(precision)
        steps.append((kind, flags, *sizes, source("*") if key is None else key, of_bytes))
    count = len(values) if isinstance(values, types.BaseTuple) else 1
    if used > count:
        return (), "not enough arguments for format string", ""
    if used < count and not is_keyed:
        return (), "not all arguments converted during string formatting", ""
    return tuple(step for step in (*steps, pattern[done:]) if step), "", ""


def percent(pattern: Any, values: Any) -> Any:
    if known_text(pattern) is None:
        refuse(_NOT_CONSTANT)
    steps, type_error, value_error = evaluate(
        _read_percent, known_text(pattern), type_of(values), is_bytes(pattern)
    )
    if type_error:
        raise TypeError(type_error)
    if value_error:
        raise ValueError(value_error)
    items = values if type_of(values)._kind == "tuple" else (values,)
    text = joined(_render(_percent_field, steps, items))
    return text.encode("latin-1") if is_bytes(pattern) else text


def _number_from(source: Any, values: Any) -> Any:
    if type_of(source)._kind != "tuple":
        return source
    if not evaluate(is_integer, type_of(values[source[0]])):
        raise TypeError("* wants int")
    return int(values[source[0]])


def _percent_field(step: Any, values: Any) -> Any:
    kind, flags, width_source, precision_source, source, of_bytes = step
    width, precision = _number_from(width_source, values), _number_from(precision_source, values)
    if type_of(source)._kind == "tuple":
        value = values[source[0]]
    else:
        value = values[0][source.encode("latin-1") if of_bytes else source]
    is_left = "-" in flags or width < 0
    if kind in "crsab":
        text = _percent_text(kind, value, of_bytes)
        if precision is not None and kind != "c":
            text = text[: max(precision, 0)]
        if is_constant(width) and width == 0:
            return text
        return text.ljust(abs(width)) if is_left else text.rjust(width)
    padding = "0" if "0" in flags and not is_left else ""
    sign = "+" if "+" in flags else " " if " " in flags else ""
    spec = ("<" if is_left else "") + sign + ("#" if "#" in flags else "") + padding
    spec += "" if width == 0 else str(abs(width))
    return _percent_number(kind, value, spec, precision)


def _percent_text(kind: Any, value: Any, of_bytes: Any) -> Any:
    """Bytes are put together as Latin-1."""
    if kind == "c":
        if evaluate(is_integer, type_of(value)):
            if (value < 0) | (value > (255 if of_bytes else 0x10FFFF)):
                raise OverflowError("%c arg not in range")
            return chr(value)
        if len(value) != 1:
            raise TypeError("%c requires an int or a single character")
        return _percent_text("s", value, of_bytes)
    if kind in "ra":
        return ascii(value) if of_bytes or kind == "a" else repr(value)
    return value.decode("latin-1") if of_bytes else str(value)


def _is_number(t: Any, must_be_integer: bool) -> bool:
    t = t.type if isinstance(t, types.Optional) else t
    return is_integer(t) if must_be_integer else is_real(t)


def _percent_number(kind: Any, value: Any, spec: Any, precision: Any) -> Any:
    if not evaluate(_is_number, type_of(value), kind in "oxX"):
        raise TypeError(
            f"%{kind} format: {'an integer' if kind in 'oxX' else 'a number'} is required"
        )
    if kind in "eEfFgG":
        places = "" if precision is None else "." + str(max(precision, 0))
        return format(float(value), spec + places + kind)
    least_digits = 0 if precision is None else precision
    return format_integer(int(value), spec + ("d" if kind in "iu" else kind), least_digits)


# str.format

_ACCESS = re.compile(r"\.([^.\[]+)|\[([^\]]+)\]")


class _FieldReader:
    """Turns a pattern into steps. Raises ValueError, IndexError or KeyError as Python would."""

    def __init__(self, count: int, keywords: tuple[str, ...] | None) -> None:
        """Without keywords, names are the keys of the only value."""
        self._count = count
        self._keywords = keywords
        self._numbered: bool | None = None
        self._next = 0

    def read(self, pattern: str, depth: int = 0) -> tuple[Any, ...]:
        return tuple(step for step in self._steps(pattern, depth) if step)

    def _steps(self, pattern: str, depth: int) -> Iterator[Any]:
        for literal, name, spec, conversion in string.Formatter().parse(pattern):
            yield literal
            if name is None:
                continue
            if depth > 1:
                raise ValueError("Max string recursion exceeded")
            if conversion not in (None, "r", "s", "a"):
                raise ValueError(f"Unknown conversion specifier {conversion}")
            first = re.split(r"[.\[]", name)[0]
            path = self._path_to(first) + self._accesses(name[len(first) :])
            yield path, conversion or "", self.read(spec or "", depth + 1)

    def _path_to(self, name: str) -> tuple[Any, ...]:
        if name and not name.isdecimal():
            if self._keywords is None:
                return 0, name
            if name not in self._keywords:
                raise KeyError(name)
            return (self._count + self._keywords.index(name),)
        if self._numbered not in (None, bool(name)):
            raise ValueError("cannot mix automatic field numbering and manual field specification")
        self._numbered = bool(name)
        position = int(name) if name else self._next
        self._next += 1
        if position >= self._count:
            raise IndexError(f"Replacement index {position} out of range for positional args tuple")
        return (position,)

    def _accesses(self, rest: str) -> tuple[Any, ...]:
        """A key for each subscript, and a function for each attribute."""
        if _ACCESS.sub("", rest):
            raise ValueError(f"invalid field name in format string: {rest!r}")
        return tuple(
            _attribute_reader(name) if name else int(key) if key.isdecimal() else key
            for name, key in _ACCESS.findall(rest)
        )


def _attribute_reader(name: str) -> Function:
    def read(value: Any) -> Any:
        return value.name

    return FunctionType(read.__code__.replace(co_names=(name,)), globals())


def _follow(value: Any, path: Any) -> Any:
    if length(path) == 0:
        return value
    is_attribute = type_of(path[0])._kind == "object"
    return _follow(path[0](value) if is_attribute else value[path[0]], path[1:])


def _format_field(step: Any, values: Any) -> Any:
    path, conversion, spec = step
    value = _follow(values, path)
    if conversion != "":
        convert = str if conversion == "s" else repr if conversion == "r" else ascii
        return format(convert(value), _fill(spec, values))
    return format(value, _fill(spec, values))


def _fill(steps: Any, values: Any) -> Any:
    return joined(_render(_format_field, steps, values))


def _filler(pattern: Any, count: int, keywords: tuple[str, ...] | None) -> Function:
    """A function of the tuple of all values."""
    if not isinstance(pattern, types.StringLiteral):
        raise TypingError(_NOT_CONSTANT)
    try:
        steps = _FieldReader(count, keywords).read(pattern.literal_value)
    except (ValueError, LookupError) as error:
        error_class, message = type(error), error.args[0]

        def fail(values: Any) -> Any:
            raise error_class(message)

        return fail

    def fill(values: Any) -> Any:
        return _fill(steps, values)

    return fill


def _taking_keywords(fill: Function, keywords: tuple[str, ...]) -> Function:
    """An implementation that has a parameter for each keyword."""
    # Only numbers go into the source. The user's names are put in the finished code object.
    names = "".join(f"k{i}, " for i in range(len(keywords)))
    source = f"lambda pattern, /, *values, {names}: fill(values + ({names}))"
    function: Function = eval(source, {"__name__": __name__, "fill": fill})
    function.__code__ = function.__code__.replace(co_varnames=(".pattern", *keywords, ".values"))
    return function


def choose_format(pattern: Any, /, *args: Any, **kwargs: Any) -> Any:
    return _taking_keywords(_filler(pattern, len(args), tuple(kwargs)), tuple(kwargs))


def choose_format_map(pattern: Any, mapping: Any, /) -> Any:
    return _taking_keywords(_filler(pattern, 0, None), ()) if is_string(pattern) else None


register_chooser(str, "format", choose_format)
register_chooser(str, "format_map", choose_format_map)
