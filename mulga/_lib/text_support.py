"""What the modules on strings and bytes share."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

from mulga import types
from mulga._lib.intrinsics import call_text, evaluate, length, select, type_of
from mulga._lib.kinds import is_definite, is_integer, is_none, is_string, is_tuple
from mulga._lib.registry import Function, binding_problem, overload, overload_method
from mulga.errors import TypingError

_F = TypeVar("_F", bound=Function)

_CLASSES: dict[type, tuple[type[types.Type], ...]] = {
    str: (types.StringLiteral, types.UnicodeType),
    bytes: (types.Bytes,),
}
_INTEGERS = {"count", "maxsplit", "width", "tabsize", "keepends"}
_BOUNDS = {"start", "end"}
_AFFIXES = {"prefixes", "suffixes"}
_TEXTS = {"sub", "affix", "old", "new", "separator", "fillchar", "sep", "chars", *_AFFIXES}
# Longer results are made at run time, not kept in a type.
_LONGEST_FOLDED = 1000


def is_bytes(text: Any) -> Any:
    """For compiled code. A constant."""
    return type_of(text)._kind == "bytes"


def is_like(t: Any, text: Any) -> bool:
    """For choosers: whether an operation of the text takes `t` as another."""
    return is_string(t) if is_string(text) else t._kind in ("bytes", "buffer")


def like(value: Any, text: Any) -> Any:
    """An argument that `is_like` the text, or a byte's number, as a text."""
    if type_of(value)._kind == "buffer":
        return bytes(value)
    if evaluate(is_integer, type_of(value)):
        if (value < 0) | (value > 255):
            raise ValueError("byte must be in range(0, 256)")
        return call_text("from_code", text, value)
    return value


def folded(function: Function, *arguments: Any) -> Function | None:
    """For choosers: an implementation that gives a constant, if the arguments are constant."""
    if not all(is_none(t) or isinstance(t, types.StringLiteral) for t in arguments):
        return None
    try:
        result = function(*(getattr(t, "literal_value", None) for t in arguments))
    except (TypeError, ValueError):
        return None  # It is raised at run time, where it can be caught.
    if isinstance(result, list) or len(repr(result)) > _LONGEST_FOLDED:
        return None
    if isinstance(result, int) and result.bit_length() > 63:
        return None

    def constant(*arguments: Any) -> Any:
        return result

    return constant


def _fits(parameter: str, t: Any, receiver: Any) -> bool:
    if is_none(t):
        return parameter not in _INTEGERS | _TEXTS or parameter in ("sep", "chars")
    if parameter in _INTEGERS | _BOUNDS:
        return is_integer(t)
    if parameter in _AFFIXES and is_tuple(t):
        return all(is_like(item, receiver) for item in t)
    if parameter == "sub" and is_integer(t):
        return not is_string(receiver)
    return parameter not in _TEXTS or is_like(t, receiver)


def method(name: str, *owners: type) -> Callable[[_F], _F]:
    """Registers a method of str and bytes, or of the owners. Parameters' names say their types."""

    def register(implementation: _F) -> _F:
        parameters = implementation.__code__.co_varnames

        @functools.wraps(implementation)  # for the manual's list of parameters
        def choose(*args: Any, **kwargs: Any) -> Function | None:
            problem = binding_problem(implementation, len(args), kwargs)
            if problem is not None:
                raise TypingError(f"{name}() {problem}")
            given = dict(zip(parameters[1:], args[1:])) | kwargs
            if not all(map(is_definite, given.values())):
                return None
            for parameter, t in given.items():
                if not _fits(parameter, t, args[0]):
                    raise TypingError(f"{name}() cannot take {t} as its '{parameter}'")
            can_fold = not kwargs and isinstance(args[0], types.StringLiteral)
            return (can_fold and folded(getattr(str, name), *args)) or implementation

        for owner in owners or _CLASSES:
            register_chooser(owner, name, choose)
        return implementation

    return register


def register_chooser(owner: type, name: str, choose: Function) -> None:
    """For both `s.lower()` and `str.lower(s)`."""
    for cls in _CLASSES[owner]:
        overload_method(cls, name)(choose)

    @overload(getattr(owner, name))
    def choose_unbound(receiver: Any, /, *args: Any, **kwargs: Any) -> Any:
        return choose(receiver, *args, **kwargs) if isinstance(receiver, _CLASSES[owner]) else None


def _runs_of(members: str) -> tuple[tuple[int, int], ...]:
    """The first code point and the length of each run of consecutive ones."""
    runs: list[list[int]] = []
    for code in sorted(set(map(ord, members))):
        if runs and sum(runs[-1]) == code:
            runs[-1][1] += 1
        else:
            runs.append([code, 1])
    return tuple((first, count) for first, count in runs)


def _mask_of(members: str, first: int) -> int:
    """A bit for each of 64 code points, as a signed integer."""
    bits = sum(1 << (code - first) for code in set(map(ord, members)) if 0 <= code - first < 64)
    return bits - (bits >> 63 << 64)


def is_member(code: Any, members: Any) -> Any:
    """Whether the code point is in a constant ASCII string, without a branch."""
    runs = evaluate(_runs_of, members)
    if length(runs) <= 2:
        return _is_in_runs(code, runs)
    mask = select(code < 64, evaluate(_mask_of, members, 0), evaluate(_mask_of, members, 64))
    return (code < 128) & ((mask >> (code & 63)) & 1 != 0)


def _is_in_runs(code: Any, runs: Any) -> Any:
    if length(runs) == 0:
        return False
    first, count = runs[0]
    return ((code >= first) & (code < first + count)) | _is_in_runs(code, runs[1:])
