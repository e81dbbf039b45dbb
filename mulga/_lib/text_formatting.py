"""`str`, `repr`, `ascii`, `format`, `hex`, `oct` and `bin`. F-strings call the first four."""

from typing import Any

import numpy as np

from mulga._lib.intrinsics import (
    call_text,
    cast,
    evaluate,
    is_constant,
    length,
    libm,
    try_text,
    type_of,
)
from mulga._lib.kinds import is_definite, is_integer, is_scalar, is_string, is_text
from mulga._lib.registry import implements, overload
from mulga._lib.text_support import folded, is_bytes
from mulga.errors import TypingError
from mulga.types import float64, int64

_CONSTANT_KINDS = ("none", "object", "dtype")


def _is_number(t: Any) -> bool:
    return is_scalar(t) and t._kind in "biufc"


def joined(parts: Any) -> Any:
    """A tuple of strings as one."""
    if is_constant(parts):
        return evaluate(_join_constants, parts)
    return parts[0] if length(parts) == 1 else call_text("join_parts", "", "", parts, length(parts))


def _join_constants(parts: tuple[str, ...]) -> str:
    return "".join(parts)


# str and repr


@overload(str)
def choose_str(object: Any = None, encoding: Any = None, errors: Any = None) -> Any:
    if encoding is not None or errors is not None:
        return _decoded if object is not None and object._kind in ("bytes", "buffer") else None
    if object is None or is_string(object):
        return _itself
    if object._kind in _CONSTANT_KINDS:
        return _str_of_constant
    if _is_typed_container(object):
        return _REPR_BY_KIND[object._kind]
    return None if choose_repr(object) is None else _str_by_repr


def _is_typed_container(t: Any) -> bool:
    return getattr(t, "_form", "") in ("List", "Dict", "Set")


def _decoded(object: Any, encoding: Any = "utf-8", errors: Any = "strict") -> Any:
    return object.decode(encoding, errors)


def _itself(object: Any = "") -> Any:
    return object


def _str_of_constant(object: Any) -> Any:
    return evaluate(str, object)


def _str_by_repr(object: Any) -> Any:
    return repr(object)


@overload(repr)
def choose_repr(x: Any, /) -> Any:
    if x._kind in ("array", "V", "m", "M"):
        raise TypingError(
            f"{x} cannot be turned into a string in compiled code: "
            "print or raise the f-string where it is written"
        )
    if _is_typed_container(x):
        return _repr_of_typed
    if is_text(x):
        return folded(repr, x) or _repr_of_text
    return _repr_of_constant if x._kind in _CONSTANT_KINDS else _REPR_BY_KIND.get(x._kind)


def _repr_of_text(text: Any) -> Any:
    return call_text("represent", "", text, is_bytes(text))


def _repr_of_constant(x: Any) -> Any:
    return evaluate(repr, x)


def _repr_of_bool(x: Any) -> Any:
    return "True" if x else "False"


def _repr_of_integer(x: Any) -> Any:
    if is_constant(x):
        return evaluate(str, x)
    return call_text("show_integer", "", cast(x, int64), type_of(x)._kind == "u")


def _positional_limit(t: Any) -> float:
    """From here on, `str` uses an exponent. For narrow floats, that depends on NumPy's version."""
    for limit in (1e3, 1e6):
        if t != float64 and limit <= np.finfo(t._code).max and "e" in str(t(limit)):
            return limit
    return 1e16


def _digits(x: Any, ends_with_zero: Any) -> Any:
    limit = evaluate(_positional_limit, type_of(x))
    return call_text("show_float", "", x, type_of(x).bitwidth, limit, ends_with_zero)


def _repr_of_float(x: Any) -> Any:
    return _digits(x, True)


def _repr_of_complex(x: Any) -> Any:
    imaginary = _digits(x.imag, False)
    if x.real == 0 and libm("copysign", 1.0, cast(x.real, float64)) > 0:
        return imaginary + "j"
    sign = "" if imaginary.startswith("-") else "+"
    return joined(("(", _digits(x.real, False), sign, imaginary, "j)"))


def _repr_of_tuple(items: Any) -> Any:
    name, labels = evaluate(_labels_of, type_of(items))
    ending = ",)" if length(items) == 1 and name == "" else ")"
    return joined((name + "(",) + _labelled(items, labels) + (ending,))


def _labels_of(t: Any) -> tuple[str, tuple[str, ...]]:
    """The name of the tuple's class if it has fields, and what comes before each item."""
    cls = getattr(t, "instance_class", None)
    labels = [f"{field}=" for field in cls._fields] if cls else [""] * len(t)
    separated = tuple((", " if i > 0 else "") + label for i, label in enumerate(labels))
    return cls.__name__ if cls else "", separated


def _labelled(items: Any, labels: Any) -> Any:
    # Halving keeps the recursion shallow for a long tuple.
    half = length(items) // 2
    if half > 0:
        return _labelled(items[:half], labels[:half]) + _labelled(items[half:], labels[half:])
    return () if length(items) == 0 else (labels[0], repr(items[0]))


def _repr_of_list(items: Any) -> Any:
    text = "["
    for item in items:
        text += repr(item) if length(text) == 1 else ", " + repr(item)
    return text + "]"


def _repr_of_dict(table: Any) -> Any:
    return "{" + ", ".join([repr(key) + ": " + repr(value) for key, value in table.items()]) + "}"


def _repr_of_set(items: Any) -> Any:
    form = type_of(items)._form
    if len(items) == 0 and form != "Set":
        return form + "()"
    text = "{" + ", ".join([repr(item) for item in items]) + "}"
    return "frozenset(" + text + ")" if form == "frozenset" else text


def _repr_of_typed(container: Any) -> Any:
    return joined((type_of(container).name + "(", str(container), ")"))


def _repr_of_range(numbers: Any) -> Any:
    step = "" if numbers.step == 1 else ", " + repr(numbers.step)
    return joined(("range(", repr(numbers.start), ", ", repr(numbers.stop), step, ")"))


def _repr_of_slice(part: Any) -> Any:
    return "slice" + repr((part.start, part.stop, part.step))


_REPR_BY_KIND = {
    "b": _repr_of_bool,
    "i": _repr_of_integer,
    "u": _repr_of_integer,
    "f": _repr_of_float,
    "c": _repr_of_complex,
    "tuple": _repr_of_tuple,
    "list": _repr_of_list,
    "dict": _repr_of_dict,
    "set": _repr_of_set,
    "range": _repr_of_range,
    "slice": _repr_of_slice,
}


@implements(ascii)
def ascii_(x: Any, /) -> Any:
    return call_text("escape", "", repr(x))


# Format specifications


@overload(format)
def choose_format(value: Any, spec: Any = None, /) -> Any:
    if not is_definite(value) or (spec is not None and not is_string(spec)):
        return None
    if spec is None or getattr(spec, "literal_value", None) == "":
        return _format_plainly
    if is_string(value):
        return folded(format, value, spec) or _format_string
    return _format_number if _is_number(value) else _format_other


def _format_plainly(value: Any, spec: Any = "") -> Any:
    # NumPy formats a narrow float as the Python number that it equals.
    if type_of(value)._kind == "f":
        return str(float(value))
    return str(complex(value) if type_of(value)._kind == "c" else value)


def _checked(attempt: Any) -> Any:
    is_made, text = attempt
    if not is_made:
        raise ValueError(text)
    return text


def _format_string(text: Any, spec: Any) -> Any:
    return _checked(try_text("format_text", "", text, spec))


def format_integer(number: Any, spec: Any, least_digits: Any) -> Any:
    bits, is_unsigned = cast(number, int64), type_of(number)._kind == "u"
    is_made, text = try_text("format_integer", "", bits, is_unsigned, spec, least_digits)
    if not is_made and text.startswith("%c"):
        raise OverflowError(text)
    return _checked((is_made, text))


def _format_number(number: Any, spec: Any) -> Any:
    kind = type_of(number)._kind
    if kind == "f":
        return _checked(try_text("format_float", "", number, spec))
    if kind == "c":
        return _checked(try_text("format_complex", "", number.real, number.imag, spec))
    if kind == "b" and length(spec) == 0:
        return str(number)
    return format_integer(number, spec, 0)


def _format_other(value: Any, spec: Any) -> Any:
    text = str(value)
    if length(spec) != 0:
        raise TypeError("unsupported format string passed to __format__")
    return text


def _register_base(target: Any, spec: str) -> None:
    @implements(target, each=is_integer)
    def in_base(number: Any, /) -> Any:
        return format_integer(number, spec, 0)


_register_base(hex, "#x")
_register_base(oct, "#o")
_register_base(bin, "#b")
