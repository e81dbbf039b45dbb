"""What dicts and sets have in common: their size, their keys, and loops over their entries."""

import operator
from typing import Any

from mulga import types
from mulga._lib.intrinsics import (
    call_runtime,
    copy_entries,
    evaluate,
    field,
    find_key,
    item_at,
    length,
    make_cursor,
    put_key,
    table_size,
    type_of,
)
from mulga._lib.kinds import is_real
from mulga._lib.registry import implements, overload, overload_method

_MOST_WORDS_IN_AN_ERROR = 32


def is_table(t: object) -> bool:
    return isinstance(t, types._Table)


def is_dict(t: object) -> bool:
    return isinstance(t, types.DictType)


def is_set(t: object) -> bool:
    """Whether it is a set of any form, or a frozenset."""
    return isinstance(t, types.Set)


def is_changeable(t: Any) -> bool:
    return is_table(t) and t._form != "frozenset"


# Entries


def key_of(entry: Any) -> Any:
    return entry[1]


def value_of(entry: Any) -> Any:
    return entry[2]


def item_of(entry: Any) -> Any:
    return entry[1:]


def entry_at(table: Any, position: Any) -> Any:
    return item_at(field(table, 0), position)


def remove_entry(table: Any, position: Any) -> None:
    call_runtime("mulga_table_remove", None, field(table, 0), position)


def _count_words(t: Any) -> int:
    """No fewer than a key of this type takes."""
    if isinstance(t, types.BaseTuple):
        return sum(map(_count_words, t))
    if isinstance(t, types.Optional):
        return 1 + _count_words(t.type)
    return 1 if is_real(t) else 4


def raise_key_error(key: Any) -> None:
    if evaluate(_count_words, type_of(key)) > _MOST_WORDS_IN_AN_ERROR:
        raise KeyError("a key that is too large to show")
    raise KeyError(key)


def pop_last_entry(table: Any, message: Any) -> Any:
    if table_size(table) == 0:
        raise KeyError(message)
    last = length(field(table, 0)) - 1
    entry = entry_at(table, last)
    remove_entry(table, last)
    return entry


def fill(target: Any, source: Any) -> Any:
    """Copies a table's entries into a new one, and returns that."""
    if not copy_entries(target, source):
        for item in walk(source, item_of, 1):
            put_key(target, *item)
    return target


# Loops


def walk(table: Any, part: Any, step: Any) -> Any:
    """A cursor over `part(entry)`, forward or for a constant `step` of -1 backward."""
    size = table_size(table)
    start = 0 if step > 0 else length(field(table, 0)) - 1
    name = "dict iterator" if type_of(table)._kind == "dict" else "set iterator"
    advance = _advance if step > 0 else _retreat
    take = _take_next if step > 0 else _take_previous
    return make_cursor(name, (start, size), (table, size, part), advance, take)


def _advance(state: Any, position: Any) -> Any:
    return _find_entry(state, position, 1)


def _retreat(state: Any, position: Any) -> Any:
    return _find_entry(state, position, -1)


def _take_next(state: Any, position: Any) -> Any:
    return _take(state, position, 1)


def _take_previous(state: Any, position: Any) -> Any:
    return _take(state, position, -1)


def _is_inside(table: Any, index: Any) -> Any:
    return (index >= 0) & (index < length(field(table, 0)))


def _find_entry(state: Any, position: Any, step: Any) -> Any:
    table, size, _ = state
    if type_of(table)._is_untyped:
        return False, position
    if table_size(table) != size:
        if type_of(table)._kind == "dict":
            raise RuntimeError("dictionary changed size during iteration")
        raise RuntimeError("Set changed size during iteration")
    index, remaining = position
    while _is_inside(table, index):
        if entry_at(table, index)[0] != 0:
            return True, (index, remaining)
        index += step
    return False, position


def _take(state: Any, position: Any, step: Any) -> Any:
    table, _, part = state
    index, remaining = position
    # Under `zip`, other code may have run since the entry was found.
    if remaining == 0 or not _is_inside(table, index) or entry_at(table, index)[0] == 0:
        raise RuntimeError("keys changed during iteration")
    return part(entry_at(table, index)), (index + step, remaining - 1)


@implements(iter, each=is_table)
def iter_(table: Any, /) -> Any:
    return walk(table, key_of, 1)


@implements(reversed, each=is_dict)
def reversed_(table: Any, /) -> Any:
    return walk(table, key_of, -1)


# The rest


@implements(len, each=is_table)
def len_(table: Any, /) -> Any:
    return table_size(table)


@implements(operator.truth, each=is_table)
def truth_(table: Any, /) -> Any:
    return table_size(table) != 0


@overload(operator.contains)
def choose_contains(table: Any, key: Any, /) -> Any:
    return _contains if is_table(table) else None


def _contains(table: Any, key: Any) -> Any:
    return find_key(table, key) >= 0


@overload_method(types._Table, "clear")
def choose_clear(table: Any, /) -> Any:
    return _clear if is_changeable(table) else None


def _clear(table: Any) -> None:
    call_runtime("mulga_table_clear", None, field(table, 0))


def register_equality(accepts: Any, equal: Any) -> None:
    """Has `==` and `!=` compare two values that pass `accepts`, or one with a number or a list."""

    def not_equal(a: Any, b: Any) -> Any:
        return not equal(a, b)

    def register(op: Any, compare: Any) -> None:
        answer = op is operator.ne

        @overload(op)
        def choose(a: Any, b: Any, /) -> Any:
            if accepts(a) == accepts(b):
                return compare if accepts(a) else None
            other = b if accepts(a) else a
            kinds = (types.NoneType, types.BaseTuple, types.List, types.StringLiteral, types._Table)
            return (lambda a, b: answer) if other._weak or isinstance(other, kinds) else None

    register(operator.eq, equal)
    register(operator.ne, not_equal)
