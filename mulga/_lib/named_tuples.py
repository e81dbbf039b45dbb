"""Making named tuples, and their own methods. In all else, one is a tuple."""

from typing import Any

from mulga import types
from mulga._lib.class_members import bound, class_named_by, class_of, constant
from mulga._lib.intrinsics import item_at, length, make_struct, named, pick
from mulga._lib.kinds import is_sequence
from mulga._lib.overloads import Call, Function
from mulga.errors import TypingError
from mulga.types import _LiteralDict


def constructor(cls: Any, call: Call) -> Function:
    maker = next(base for base in cls.__mro__ if "__new__" in vars(base))
    if "_make" not in vars(maker) or cls.__init__ is not object.__init__:
        raise TypingError(
            f"{cls.__name__} has a constructor of its own, which compiled code cannot run: "
            f"use {cls.__name__}._make(), which skips it"
        )
    fields: tuple[str, ...] = cls._fields
    if len(call.args) > len(fields):
        raise TypingError(f"{cls.__name__}() takes {len(fields)} fields, not {len(call.args)}")
    given = (*fields[: len(call.args)], *call.keywords)
    _check_keywords(cls, call.keywords, f"{cls.__name__}()")
    for name in call.keywords:
        if given.count(name) > 1:
            raise TypingError(f"{cls.__name__}() got multiple values for the field '{name}'")
    known = dict(zip(reversed(fields), reversed(cls.__new__.__defaults__ or ())))
    omitted = [name for name in fields if name not in given]
    for name in omitted:
        if name not in known:
            raise TypingError(f"{cls.__name__}() is missing the field '{name}'")
    defaults = tuple(known[name] for name in omitted)
    order = tuple(map((*given, *omitted).index, fields))

    def construct(*values: Any) -> Any:
        return named(cls, pick(values + defaults, order))

    return construct


def _check_keywords(cls: Any, keywords: tuple[str, ...], caller: str) -> None:
    for name in keywords:
        if name not in cls._fields:
            known = ", ".join(cls._fields)
            raise TypingError(f"{caller} got the unknown field '{name}': the fields are {known}")


def function(target: object, call: Call) -> Function | None:
    if target is tuple and len(call.types) == 1 and class_of(call.types[0]):
        return lambda items: items[:]
    return None


def attribute(owner: types.Type, name: str) -> Function | None:
    cls = class_of(owner)
    if cls and name == "_fields":
        return constant(cls._fields)
    return bound(name) if name == "_make" or (cls and name in ("_replace", "_asdict")) else None


def method(name: str, call: Call) -> Function | None:
    cls = class_of(call.types[0]) or class_named_by(call.types[0])
    if name == "_replace":
        return _replace(cls, call)
    if name == "_asdict" and len(call.types) == 1:
        fields = cls._fields
        return lambda items: make_struct(_LiteralDict, fields, items[:])
    return _make(cls, call) if name == "_make" and len(call.types) == 2 else None


def _replace(cls: Any, call: Call) -> Function:
    if len(call.args) > 1:
        raise TypingError("_replace() takes the new values by keyword")
    _check_keywords(cls, call.keywords, "_replace()")
    order = tuple(map((*call.keywords, *cls._fields).index, cls._fields))

    def replace(original: Any, *values: Any) -> Any:
        return named(cls, pick(values + original[:], order))

    return replace


def _make(cls: Any, call: Call) -> Function | None:
    count = len(cls._fields)

    def make(receiver: Any, items: Any) -> Any:
        if length(items) != count:
            raise TypeError(f"Expected {count} arguments, got {length(items)}")
        return named(cls, _items_between(items, 0, count))

    return make if is_sequence(call.types[1]) else None


def _items_between(items: Any, start: Any, stop: Any) -> Any:
    if stop - start <= 1:
        return (item_at(items, start),) if start < stop else ()
    middle = (start + stop) // 2
    return _items_between(items, start, middle) + _items_between(items, middle, stop)
