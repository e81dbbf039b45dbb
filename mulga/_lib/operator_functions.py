"""The functions of `operator` that no symbol stands for."""

import functools
import operator
from typing import Any

from mulga import types
from mulga._lib.intrinsics import attribute, evaluate, is_constant, length, refuse, type_of
from mulga._lib.kinds import is_integer, is_iterable, is_list, is_sequence, is_tuple
from mulga._lib.lists import matches
from mulga._lib.registry import Function, implements, overload
from mulga.errors import TypingError


def _can_concatenate(t: object) -> bool:
    return is_list(t) or is_tuple(t) or getattr(t, "_kind", "") in ("str", "text", "bytes")


@implements(operator.concat, each=_can_concatenate)
def concat(a: Any, b: Any, /) -> Any:
    return a + b


@implements(operator.iconcat, each=_can_concatenate)
def iconcat(a: Any, b: Any, /) -> Any:
    a += b
    return a


@overload(operator.countOf)
def choose_count(items: Any, value: Any, /) -> Any:
    return _count if is_iterable(items) else None


def _count(items: Any, value: Any) -> Any:
    count = 0
    for item in items:
        count += matches(item, value)
    return count


@overload(operator.indexOf)
def choose_index(items: Any, value: Any, /) -> Any:
    return _index if is_iterable(items) else None


def _index(items: Any, value: Any) -> Any:
    for position, item in enumerate(items):
        if matches(item, value):
            return position
    raise ValueError("sequence.index(x): x not in sequence")


@overload(operator.length_hint)
def choose_length_hint(obj: Any, default: Any = None, /) -> Any:
    has_len = is_sequence(obj) or isinstance(obj, types._Struct) or _can_concatenate(obj)
    return _length_hint if has_len else None


def _length_hint(obj: Any, default: Any = 0) -> Any:
    return len(obj)


@implements(operator.call)
def call(function: Any, /, *arguments: Any) -> Any:
    return function(*arguments)


def _is_none(a: Any, /) -> Any:
    return a is None


def _is_not_none(a: Any, /) -> Any:
    return a is not None


if hasattr(operator, "is_none"):  # Python 3.14
    implements(operator.is_none)(_is_none)
    implements(vars(operator)["is_not_none"])(_is_not_none)


# Getters


def _items_of(obj: Any, keys: Any) -> Any:
    if length(keys) == 0:
        return ()
    return (operator.getitem(obj, keys[0]),) + _items_of(obj, keys[1:])


def _attribute_at(obj: Any, path: Any) -> Any:
    return obj if length(path) == 0 else _attribute_at(attribute(obj, path[0]), path[1:])


def _path_of(name: str) -> tuple[str, ...]:
    return tuple(name.split("."))


def _attributes_of(obj: Any, names: Any) -> Any:
    if length(names) == 0:
        return ()
    return (_attribute_at(obj, evaluate(_path_of, names[0])),) + _attributes_of(obj, names[1:])


def _get(fetch: Any, obj: Any, keys: Any) -> Any:
    values = fetch(obj, keys)
    return values[0] if length(keys) == 1 else values


@functools.cache
def _constant_getter(make: Any, keys: tuple[Any, ...]) -> Any:
    """One object for these keys, since its identity is its type."""
    return make(*keys)


def _are_integers(keys: Any) -> bool:
    return all(is_integer(key) and key != types.boolean for key in keys)


@implements(operator.itemgetter)
def itemgetter(first: Any, /, *rest: Any) -> Any:
    keys = (first,) + rest
    # A position in a tuple must stay a constant, in any function that the getter is passed to.
    if evaluate(_are_integers, type_of(keys)) and is_constant(keys):
        return evaluate(_constant_getter, operator.itemgetter, keys)
    return lambda obj: _get(_items_of, obj, keys)


@implements(operator.attrgetter, each=lambda t: isinstance(t, types.StringLiteral))
def attrgetter(first: Any, /, *rest: Any) -> Any:
    return evaluate(_constant_getter, operator.attrgetter, (first,) + rest)


@implements(operator.methodcaller)
def methodcaller(name: Any, /, *arguments: Any) -> Any:
    if not is_constant(name):
        refuse("methodcaller() needs a name that is known when compiling")
    return lambda obj: attribute(obj, name)(*arguments)


def implement_getter(getter: Any) -> tuple[Function, Function]:
    """The model and the chooser for calls of a getter that the interpreter has made."""
    make, keys = getter.__reduce__()
    if make is not type(getter):
        raise TypingError("a methodcaller with keywords cannot be compiled: use a lambda")
    fetch = _items_of if make is operator.itemgetter else _attributes_of

    def get(obj: Any, /) -> Any:
        return _get(fetch, obj, keys)

    def call_method(obj: Any, /) -> Any:
        return attribute(obj, keys[0])(*keys[1:])

    implementation = call_method if make is operator.methodcaller else get
    return implementation, lambda obj: implementation
