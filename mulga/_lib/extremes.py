"""min and max. As in Python, the earlier value wins a tie or a comparison with NaN."""

import operator
from typing import Any

from mulga import types
from mulga._lib.intrinsics import length, promote, select, type_of
from mulga._lib.kinds import (
    has_length,
    is_iterable,
    is_list,
    is_none,
    is_real,
    is_text,
    is_time,
    is_tuple,
)
from mulga._lib.registry import overload
from mulga.errors import TypingError


# The compiler recognises reductions by the exact form of these two.
def lesser(a: Any, b: Any) -> Any:
    a, b = promote(a, b)
    return select(b < a, b, a)


def greater(a: Any, b: Any) -> Any:
    a, b = promote(a, b)
    return select(b > a, b, a)


def _pick(beats: Any, a: Any, b: Any) -> Any:
    if type_of(a)._kind in ("tuple", "list", "str", "text", "bytes"):
        return b if beats(b, a) else a
    return lesser(a, b) if beats is operator.lt else greater(a, b)


def _fold(beats: Any, best: Any, rest: Any) -> Any:
    if length(rest) == 0:
        return best
    return _fold(beats, _pick(beats, best, rest[0]), rest[1:])


def _best(beats: Any, items: Any, key: Any) -> Any:
    """The winner among items that are not empty."""
    if key is not None:
        return _best_by_key(beats, items, key)
    if type_of(items)._kind == "tuple":
        return _fold(beats, items[0], items[1:])
    best = _first(items)
    for item in items:
        best = _pick(beats, best, item)
    return best


def _best_by_key(beats: Any, items: Any, key: Any) -> Any:
    best = _first(items)
    best_key = key(best)
    for position, item in enumerate(items):
        # The key may have effects, so it is called once for each item.
        if position > 0:
            item_key = key(item)
            if beats(item_key, best_key):
                best, best_key = item, item_key
    return best


def _first(items: Any) -> Any:
    for item in items:
        return item
    raise AssertionError("unreachable")


def _of_iterable(beats: Any, empty_message: str, has_default: bool) -> Any:
    def extreme(items: Any, *, key: Any = None, default: Any = None) -> Any:
        if length(items) != 0:
            return _best(beats, items, key)
        if has_default:
            return default
        raise ValueError(empty_message)

    return extreme


def _of_iterator(beats: Any, empty_message: str, has_default: bool) -> Any:
    """For items that can only be read once."""

    def extreme(items: Any, *, key: Any = None, default: Any = None) -> Any:
        is_empty = True
        for item in items:
            item_key = item if key is None else key(item)
            if is_empty:
                best, best_key, is_empty = item, item_key, False
            elif key is None:
                best = _pick(beats, best, item)
            elif beats(item_key, best_key):
                best, best_key = item, item_key
        if not is_empty:
            return best
        if has_default:
            return default
        raise ValueError(empty_message)

    return extreme


def _of_several(beats: Any) -> Any:
    def extreme(*items: Any, key: Any = None) -> Any:
        return _best(beats, items, key)

    return extreme


def _register(target: Any, beats: Any, of_two: Any) -> None:
    name = target.__name__

    @overload(target)
    def choose(first: Any, /, *rest: Any, key: Any = None, default: Any = None) -> Any:
        if not rest:
            has_rows = isinstance(first, types.Array) and first.ndim > 1
            if not is_iterable(first) or (has_rows and is_none(key)):
                return None
            make = _of_iterable if has_length(first) else _of_iterator
            return make(beats, f"{name}() iterable argument is empty", default is not None)
        if default is not None:
            raise TypingError(f"{name}() takes a default only with a single iterable")
        values = (first, *rest)
        scalars = all(map(is_real, values)) or all(map(is_time, values))
        if scalars and len(values) == 2 and key is None:
            return of_two
        sequences = any(all(map(test, values)) for test in (is_tuple, is_list, is_text))
        comparable = scalars or sequences or not is_none(key)
        return _of_several(beats) if comparable else None


_register(min, operator.lt, lesser)
_register(max, operator.gt, greater)
