"""`dict`, with its methods, operators and views."""

import functools
import operator
from types import FunctionType
from typing import Any

from mulga import types
from mulga._lib.intrinsics import (
    field,
    find_key,
    length,
    make_struct,
    new_alike,
    new_container,
    put_default,
    put_key,
    table_size,
    type_of,
)
from mulga._lib.kinds import is_iterable
from mulga._lib.lists import matches
from mulga._lib.registry import implements, implements_method, overload, overload_method
from mulga._lib.tables import (
    entry_at,
    fill,
    is_dict,
    item_of,
    key_of,
    pop_last_entry,
    raise_key_error,
    register_equality,
    remove_entry,
    value_of,
    walk,
)
from mulga.errors import TypingError
from mulga.types import DictType, _LiteralDict

_DICT = DictType._untyped("dict")

# Making and filling


def make_dict(kind: Any, source: Any) -> Any:
    """A new dict of the form of a constant type, from another or from pairs."""
    if type_of(source)._kind == "dict":
        return fill(new_container(kind, source), source)
    result = new_container(kind)
    _update(result, source)
    return result


def _dict(source: Any = ()) -> Any:
    return make_dict(_DICT, source)


def _update(target: Any, source: Any = ()) -> None:
    is_mapping = type_of(source)._kind in ("dict", "literal dict")
    for key, value in source.items() if is_mapping else source:
        put_key(target, key, value)


# Typing a call again must find the same code, or the dicts that it makes would start afresh.
@functools.cache
def _taking_keywords(names: tuple[str, ...], positional: str, statements: str) -> FunctionType:
    """A library function for a call with these keywords. In its statements, `{}` is their dict."""
    stand_ins = [f"k{i}" for i in range(len(names))]
    display = "{" + ", ".join(f"{n!r}: {k}" for n, k in zip(names, stand_ins, strict=True)) + "}"
    parameters = ", ".join(filter(None, [positional and f"{positional}, /", "*", *stand_ins]))
    scope = dict(globals())
    exec(f"def function({parameters}): {statements.replace('{}', display)}", scope)
    function: FunctionType = scope["function"]
    code = function.__code__
    own_names = [f".{name}" for name in code.co_varnames]
    own_names[code.co_argcount : code.co_argcount + len(names)] = names
    function.__code__ = code.replace(co_varnames=tuple(own_names))
    return function


@overload(dict)
def choose_dict(source: Any = None, /, **named: Any) -> Any:
    if source is not None and not is_iterable(source):
        return None
    if named and source is None:
        return _taking_keywords(tuple(named), "", "return {}")
    if named:
        return _taking_keywords(tuple(named), "source", "return _merged(_dict(source), {})")
    return _dict


@overload_method(DictType, "update")
def choose_update(target: Any, source: Any = None, /, **named: Any) -> Any:
    if source is not None and not is_iterable(source):
        return None
    both = "_update(target, source); _update(target, {})"
    return _taking_keywords(tuple(named), "target, source=()", both) if named else _update


@implements(dict.fromkeys)
def fromkeys(iterable: Any, value: Any = None, /) -> Any:
    result = new_container(_DICT)
    for key in iterable:
        put_key(result, key, value)
    return result


@implements_method(DictType, "copy")
def copy(source: Any, /) -> Any:
    return fill(new_alike(source), source)


def _merged(target: Any, source: Any) -> Any:
    _update(target, source)
    return target


@implements(operator.or_, each=is_dict)
def or_(a: Any, b: Any, /) -> Any:
    return _merged(copy(a), b)


@overload(operator.ior)
def choose_or_in_place(target: Any, source: Any, /) -> Any:
    return _merged if is_dict(target) and is_iterable(source) else None


# Single keys


def _position_of(table: Any, key: Any) -> Any:
    position = find_key(table, key)
    if position < 0:
        raise_key_error(key)
    return position


def _get_item(table: Any, key: Any) -> Any:
    return value_of(entry_at(table, _position_of(table, key)))


def _set_item(table: Any, key: Any, value: Any) -> None:
    put_key(table, key, value)


def _delete_item(table: Any, key: Any) -> None:
    remove_entry(table, _position_of(table, key))


@overload(operator.getitem)
def choose_getitem(table: Any, key: Any, /) -> Any:
    if isinstance(table, _LiteralDict):
        return _get_literal_item
    return _get_item if is_dict(table) else None


@overload(operator.setitem)
def choose_setitem(table: Any, key: Any, value: Any, /) -> Any:
    _refuse_literal(table)
    return _set_item if is_dict(table) else None


@overload(operator.delitem)
def choose_delitem(table: Any, key: Any, /) -> Any:
    _refuse_literal(table)
    return _delete_item if is_dict(table) else None


@implements_method(DictType, "get")
def get(table: Any, key: Any, /, default: Any = None) -> Any:
    position = find_key(table, key)
    return default if position < 0 else value_of(entry_at(table, position))


@implements_method(DictType, "setdefault")
def setdefault(table: Any, key: Any, /, default: Any = None) -> Any:
    return value_of(entry_at(table, put_default(table, key, default)))


@overload_method(DictType, "pop")
def choose_pop(table: Any, key: Any, /, default: Any = None) -> Any:
    return _pop if default is None else _pop_or_default


def _take_value(table: Any, position: Any) -> Any:
    value = value_of(entry_at(table, position))
    remove_entry(table, position)
    return value


def _pop(table: Any, key: Any) -> Any:
    return _take_value(table, _position_of(table, key))


def _pop_or_default(table: Any, key: Any, default: Any) -> Any:
    position = find_key(table, key)
    return default if position < 0 else _take_value(table, position)


@implements_method(DictType, "popitem")
def popitem(table: Any, /) -> Any:
    return item_of(pop_last_entry(table, "popitem(): dictionary is empty"))


def _has_item(table: Any, key: Any, value: Any) -> Any:
    position = find_key(table, key)
    return position >= 0 and matches(value_of(entry_at(table, position)), value)


def _equal(a: Any, b: Any) -> Any:
    if len(a) != len(b):
        return False
    if type_of(b)._kind == "dict":
        for key, value in a.items():
            if not _has_item(b, key, value):
                return False
        return True
    for key, value in b.items():
        if key not in a or not matches(a[key], value):
            return False
    return True


register_equality(lambda t: isinstance(t, (DictType, _LiteralDict)), _equal)


# Views. sets.py has their operators.


class View(types._Struct):
    """Its one field is the dict."""

    _kind = "view"
    _method: str
    _part: Any

    @property
    def name(self) -> str:
        return f"dict_{self._method}"

    @classmethod
    def _box(cls, *fields: Any) -> Any:
        return getattr(fields[0], cls._method)()


class Keys(View):
    _method, _part = "keys", staticmethod(key_of)


class Values(View):
    _method, _part = "values", staticmethod(value_of)


class Items(View):
    _method, _part = "items", staticmethod(item_of)


def _is_view(t: object) -> bool:
    return isinstance(t, View)


def _register_view(cls: type[View]) -> None:
    implements_method(DictType, cls._method)(lambda table, /: make_struct(cls, table))


for _cls in (Keys, Values, Items):
    _register_view(_cls)


@implements(iter, each=_is_view)
def iter_(view: Any, /) -> Any:
    return walk(field(view, 0), type_of(view)._part, 1)


@implements(reversed, each=_is_view)
def reversed_(view: Any, /) -> Any:
    return walk(field(view, 0), type_of(view)._part, -1)


@overload(len)
def choose_len(obj: Any, /) -> Any:
    if isinstance(obj, _LiteralDict):
        return lambda literal: length(field(literal, 0))
    return (lambda view: table_size(field(view, 0))) if _is_view(obj) else None


@overload(operator.truth)
def choose_truth(obj: Any, /) -> Any:
    return (lambda obj: len(obj) != 0) if isinstance(obj, (View, _LiteralDict)) else None


@overload(operator.contains)
def choose_contains(obj: Any, item: Any, /) -> Any:
    if isinstance(obj, (Keys, _LiteralDict)):
        return lambda obj, key: key in field(obj, 0)
    if isinstance(obj, Items) and isinstance(item, types.BaseTuple) and len(item) == 2:
        return lambda view, pair: _has_item(field(view, 0), *pair)
    return _search if _is_view(obj) else None


def _search(view: Any, wanted: Any) -> Any:
    for item in view:
        if matches(item, wanted):
            return True
    return False


# Dicts whose values differ in type


def _refuse_literal(table: Any, /, *arguments: Any, **named: Any) -> None:
    if isinstance(table, _LiteralDict):
        raise TypingError(
            "a dict whose values have different types cannot change: give them all one type"
        )


for _name in ("clear", "pop", "popitem", "setdefault", "update"):
    overload_method(_LiteralDict, _name)(_refuse_literal)


@implements_method(types.BaseTuple, "_as_literal_dict")
def as_literal_dict(keys: Any, values: Any, /) -> Any:
    return make_struct(_LiteralDict, keys, values)


# These loops are unrolled. For a constant key one iteration remains, so the value keeps its type.
def _get_literal_item(literal: Any, wanted: Any) -> Any:
    for key, value in zip(field(literal, 0), field(literal, 1)):
        if key == wanted:
            return value
    raise KeyError(wanted)


@implements_method(_LiteralDict, "get")
def get_from_literal(literal: Any, wanted: Any, /, default: Any = None) -> Any:
    for key, value in zip(field(literal, 0), field(literal, 1)):
        if key == wanted:
            return value
    return default


def _pairs(keys: Any, values: Any) -> Any:
    if length(keys) == 0:
        return ()
    return ((keys[0], values[0]),) + _pairs(keys[1:], values[1:])


implements_method(_LiteralDict, "copy")(lambda literal, /: literal)
implements_method(_LiteralDict, "keys")(lambda literal, /: field(literal, 0))
implements_method(_LiteralDict, "values")(lambda literal, /: field(literal, 1))
implements_method(_LiteralDict, "items")(lambda d, /: _pairs(field(d, 0), field(d, 1)))
implements(iter, each=lambda t: isinstance(t, _LiteralDict))(lambda literal, /: field(literal, 0))
