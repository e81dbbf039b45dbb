"""iter, next, map, filter and reduce, and how a loop reads a generator."""

import functools
import operator
from typing import Any

from mulga import types
from mulga._lib.cursors import zip_cursors
from mulga._lib.intrinsics import blank_item, close_generator, generated_tuple, make_cursor, resume
from mulga._lib.kinds import is_iterable, is_iterator, is_none
from mulga._lib.lists import matches
from mulga._lib.registry import implements, overload, overload_method
from mulga._lib.scalars import INT64_MAX
from mulga.errors import TypingError

# The compiler calls these two.


def generate(items: Any) -> Any:
    """An iterator with state."""
    for item in items:  # noqa: UP028
        yield item


def cursor_of(generator: Any) -> Any:
    """Its position is the item that has been fetched."""
    return make_cursor("generator", blank_item(generator), generator, _fetch, _take)


def _fetch(generator: Any, position: Any) -> Any:
    return resume(generator)


def _take(generator: Any, position: Any) -> Any:
    return position, blank_item(generator)


# iter and next


@overload(iter)
def choose_iter(source: Any, sentinel: Any = None, /) -> Any:
    if sentinel is not None:
        return _call_until
    # The compiler gives the result its state.
    has_own = isinstance(source, (types._Struct, types._Buffer))
    return _itself if is_iterable(source) and not has_own else None


def _itself(items: Any) -> Any:
    return items


def _call_until(function: Any, sentinel: Any) -> Any:
    # A `while` loop in the library would not be polled.
    for _ in range(INT64_MAX):
        item = function()
        if item == sentinel:
            return
        yield item


@overload(next)
def choose_next(iterator: Any, default: Any = None, /) -> Any:
    if is_iterator(iterator):
        return _next if default is None else _next_or
    if is_iterable(iterator) and not isinstance(iterator, types._Struct):
        raise TypingError(f"{iterator} is not an iterator: pass it through iter() first")
    return None


def _next(iterator: Any) -> Any:
    for item in iterator:
        return item
    raise StopIteration


def _next_or(iterator: Any, default: Any) -> Any:
    for item in iterator:
        return item
    return default


@overload_method(types._Other, "__next__")
def choose_next_method(iterator: Any, /) -> Any:
    return _next if is_iterator(iterator) else None


@overload_method(types.Generator, "close")
def choose_close(generator: Any, /) -> Any:
    return _close


def _close(generator: Any) -> None:
    close_generator(generator)


@overload_method(types.Generator, "send")
def choose_send(generator: Any, value: Any, /) -> Any:
    if not is_none(value):
        raise TypingError("a compiled generator can only be sent None: share a list or an array")
    return _send


def _send(generator: Any, value: Any) -> Any:
    return _next(generator)


@implements(tuple, each=lambda t: isinstance(t, types.Generator))
def tuple_(generator: Any, /) -> Any:
    return generated_tuple(generator)


@overload(operator.contains)
def choose_contains(iterator: Any, value: Any, /) -> Any:
    return _contains if is_iterator(iterator) else None


def _contains(iterator: Any, value: Any) -> Any:
    for item in iterator:
        if matches(item, value):
            return True
    return False


# map, filter and reduce


@overload(map)
def choose_map(function: Any, first: Any, /, *rest: Any, strict: Any = None) -> Any:
    if not all(map(is_iterable, (first, *rest))):
        return None
    if strict is not None:
        return _map_strictly
    return _map_several if rest else _map


def _map(function: Any, items: Any) -> Any:
    for item in items:
        yield function(item)


def _map_several(function: Any, *iterables: Any) -> Any:
    for items in zip(*iterables):
        yield function(*items)


def _map_strictly(function: Any, *iterables: Any, strict: Any) -> Any:
    for items in zip_cursors(iterables, strict):
        yield function(*items)


@overload(filter)
def choose_filter(function: Any, items: Any, /) -> Any:
    return _filter if is_iterable(items) else None


def _filter(function: Any, items: Any) -> Any:
    for item in items:
        if item if function is None else function(item):
            yield item


@overload(functools.reduce)
def choose_reduce(function: Any, items: Any, /, initial: Any = None) -> Any:
    if not is_iterable(items):
        return None
    return _reduce if initial is None else _reduce_from


def _reduce_from(function: Any, items: Any, initial: Any) -> Any:
    total = initial
    for item in items:
        total = function(total, item)
    return total


def _reduce(function: Any, items: Any) -> Any:
    is_empty = True
    for item in items:
        if is_empty:
            total = item
            is_empty = False
        else:
            total = function(total, item)
    if is_empty:
        raise TypeError("reduce() of empty iterable with no initial value")
    return total
