"""`set` and `frozenset`, with their methods and operators, which a dict's keys and items share."""

import operator
from typing import Any

from mulga._lib.dicts import Items, Keys
from mulga._lib.intrinsics import (
    find_key,
    length,
    new_alike,
    new_container,
    put_key,
    type_of,
)
from mulga._lib.kinds import is_iterable
from mulga._lib.registry import implements, overload, overload_method
from mulga._lib.tables import (
    fill,
    is_changeable,
    is_set,
    key_of,
    pop_last_entry,
    raise_key_error,
    register_equality,
    remove_entry,
)
from mulga.errors import TypingError
from mulga.types import Set

_SET = Set._untyped("set")
_FROZENSET = Set._untyped("frozenset")


def _is_set_like(t: object) -> bool:
    return is_set(t) or isinstance(t, (Keys, Items))


# Making


def make_set(kind: Any, iterable: Any) -> Any:
    """A new set of the form of a constant type."""
    if type_of(iterable)._kind == "set":
        return fill(new_container(kind, iterable), iterable)
    return _add_all(new_container(kind), iterable)


@implements(set, each=is_iterable)
def set_(iterable: Any = (), /) -> Any:
    return make_set(_SET, iterable)


@implements(frozenset, each=is_iterable)
def frozenset_(iterable: Any = (), /) -> Any:
    return make_set(_FROZENSET, iterable)


def _as_set(iterable: Any) -> Any:
    return iterable if type_of(iterable)._kind == "set" else set_(iterable)


def _empty_like(items: Any) -> Any:
    return new_alike(items) if type_of(items)._kind == "set" else new_container(_SET)


def _copy(items: Any) -> Any:
    return fill(new_alike(items), items) if type_of(items)._kind == "set" else set_(items)


# Single items


def _add(items: Any, item: Any) -> None:
    put_key(items, item)


def _discard(items: Any, item: Any) -> None:
    position = find_key(items, item)
    if position >= 0:
        remove_entry(items, position)


def _remove(items: Any, item: Any) -> None:
    position = find_key(items, item)
    if position < 0:
        raise_key_error(item)
    remove_entry(items, position)


def _pop(items: Any) -> Any:
    return key_of(pop_last_entry(items, "pop from an empty set"))


# Changing a set by another collection. Each returns the set.


def _add_all(items: Any, iterable: Any) -> Any:
    for item in iterable:
        put_key(items, item)
    return items


def _discard_all(items: Any, iterable: Any) -> Any:
    if type_of(iterable)._kind == "set" and iterable is items:
        items.clear()
    for item in iterable:
        _discard(items, item)
    return items


def _keep_common(items: Any, iterable: Any) -> Any:
    return _discard_all(items, _difference(items, iterable))


def _toggle_all(items: Any, iterable: Any) -> Any:
    for item in set_(iterable):
        position = find_key(items, item)
        if position >= 0:
            remove_entry(items, position)
        else:
            put_key(items, item)
    return items


# Making a set of two collections


def _union(items: Any, iterable: Any) -> Any:
    return _add_all(_copy(items), iterable)


def _select(result: Any, candidates: Any, others: Any, is_wanted: Any) -> Any:
    for item in candidates:
        if (item in others) == is_wanted:
            put_key(result, item)
    return result


def _intersection(items: Any, iterable: Any) -> Any:
    result = _empty_like(items)
    if type_of(items)._kind == "set" and type_of(items) == type_of(iterable):
        # One loop, over the smaller.
        few, many = (items, iterable) if len(items) < len(iterable) else (iterable, items)
        return _select(result, few, many, True)
    return _select(result, items, _as_set(iterable), True)


def _difference(items: Any, iterable: Any) -> Any:
    return _select(_empty_like(items), items, _as_set(iterable), False)


def _symmetric_difference(items: Any, iterable: Any) -> Any:
    return _toggle_all(_copy(items), iterable)


# Comparing


def _has_all(items: Any, iterable: Any) -> Any:
    for item in iterable:
        if item not in items:
            return False
    return True


def _is_subset(items: Any, iterable: Any) -> Any:
    return _has_all(_as_set(iterable), items)


def _is_disjoint(items: Any, iterable: Any) -> Any:
    for item in iterable:
        if item in items:
            return False
    return True


def _register_ordering(op: Any, left_is_smaller: bool) -> None:
    @implements(op, each=_is_set_like)
    def compare(a: Any, b: Any, /) -> Any:
        return op(len(a), len(b)) and (_has_all(b, a) if left_is_smaller else _has_all(a, b))


for _op in (operator.lt, operator.le, operator.gt, operator.ge):
    _register_ordering(_op, _op in (operator.lt, operator.le))

register_equality(_is_set_like, lambda a, b: len(a) == len(b) and _has_all(a, b))


# The tables of methods and operators


def _register_method(name: str, implementation: Any, arity: int | None, changes: bool) -> None:
    """An `arity` of None stands for any number of iterables."""

    @overload_method(Set, name)
    def choose(items: Any, /, *arguments: Any) -> Any:
        if changes and not is_changeable(items):
            raise TypingError(f"a frozenset has no method '{name}': copy it with set(x)")
        fits = all(map(is_iterable, arguments)) if arity is None else len(arguments) == arity
        return implementation if fits else None


def _fold(combine: Any, items: Any, iterables: Any) -> Any:
    if length(iterables) == 0:
        return items
    return _fold(combine, combine(items, iterables[0]), iterables[1:])


def _register_operation(name: str, op: Any, combine: Any, in_place_op: Any, change: Any) -> None:
    def make(items: Any, *iterables: Any) -> Any:
        return _copy(items) if length(iterables) == 0 else _fold(combine, items, iterables)

    def update(items: Any, *iterables: Any) -> None:
        _fold(change, items, iterables)

    arity = 1 if op is operator.xor else None
    _register_method(name, make, arity, changes=False)
    _register_method("update" if name == "union" else f"{name}_update", update, arity, changes=True)

    @overload(op)
    def choose(a: Any, b: Any, /) -> Any:
        has_view = isinstance(a, (Keys, Items)) or isinstance(b, (Keys, Items))
        fits = (is_iterable(a) and is_iterable(b)) if has_view else (is_set(a) and is_set(b))
        return combine if fits else None

    @overload(in_place_op)
    def choose_in_place(a: Any, b: Any, /) -> Any:
        return change if is_set(a) and is_changeable(a) and is_set(b) else None


_register_operation("union", operator.or_, _union, operator.ior, _add_all)
_register_operation("intersection", operator.and_, _intersection, operator.iand, _keep_common)
_register_operation("difference", operator.sub, _difference, operator.isub, _discard_all)
_register_operation(
    "symmetric_difference", operator.xor, _symmetric_difference, operator.ixor, _toggle_all
)

_register_method("add", _add, 1, changes=True)
_register_method("discard", _discard, 1, changes=True)
_register_method("remove", _remove, 1, changes=True)
_register_method("pop", _pop, 0, changes=True)
_register_method("copy", _copy, 0, changes=False)
_register_method("issubset", _is_subset, 1, changes=False)
_register_method("issuperset", _has_all, 1, changes=False)

for _cls in (Set, Keys, Items):
    overload_method(_cls, "isdisjoint")(lambda items, iterable, /: _is_disjoint)
