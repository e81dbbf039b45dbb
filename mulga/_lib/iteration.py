"""range, len, enumerate, zip and reversed."""

from typing import Any

from mulga import types
from mulga._lib.cursors import as_cursor, enumerate_cursor, zip_cursors
from mulga._lib.intrinsics import (
    length,
    make_enumerate,
    make_range,
    make_reversed,
    make_zip,
    weaken,
)
from mulga._lib.kinds import has_length, is_integer, is_iterable, is_sequence, is_text
from mulga._lib.registry import implements, overload
from mulga._lib.scalars import to_index
from mulga.errors import TypingError


def range_implementation(bounds: tuple[types.Type, ...], parallel: bool) -> Any:
    """The implementation of `range` or `prange` for these arguments."""
    if not 1 <= len(bounds) <= 3:
        raise TypingError(f"a range takes 1 to 3 arguments, not {len(bounds)}")
    for bound in bounds:
        if not is_integer(bound):
            raise TypingError(f"a range takes integers, not {bound}: int(x) and // give integers")

    def up_to(stop: Any) -> Any:
        return make_range(0, to_index(stop), 1, parallel)

    def between(start: Any, stop: Any) -> Any:
        return make_range(to_index(start), to_index(stop), 1, parallel)

    def stepped(start: Any, stop: Any, step: Any) -> Any:
        if step == 0:
            raise ValueError("range() arg 3 must not be zero")
        return make_range(to_index(start), to_index(stop), to_index(step), parallel)

    return (up_to, between, stepped)[len(bounds) - 1]


@overload(range)
def choose_range(*bounds: types.Type) -> Any:
    return range_implementation(bounds, parallel=False)


@implements(len, each=lambda t: is_sequence(t) or is_text(t))
def len_(obj: Any, /) -> Any:
    return weaken(length(obj))


@overload(enumerate)
def choose_enumerate(iterable: Any, start: Any = types.int64) -> Any:
    if not is_iterable(iterable) or not is_integer(start):
        return None
    return _enumerate if has_length(iterable) else _enumerate_lazily


def _enumerate_lazily(iterable: Any, start: Any = 0) -> Any:
    return enumerate_cursor(as_cursor(iterable), weaken(to_index(start)))


def _enumerate(iterable: Any, start: Any = 0) -> Any:
    return make_enumerate(iterable, weaken(to_index(start)))


@overload(zip)
def choose_zip(*iterables: Any, strict: Any = None) -> Any:
    if not iterables or not all(map(is_iterable, iterables)):
        return None
    if strict is not None and not is_integer(strict):
        return None
    return _zip if all(map(has_length, iterables)) else _zip_lazily


def _zip_lazily(*iterables: Any, strict: Any = False) -> Any:
    return zip_cursors(iterables, strict)


def _zip(*iterables: Any, strict: Any = False) -> Any:
    # Python finds this out only when the shortest runs out, which would keep the loop from vectors.
    if strict and not _equally_long(iterables):
        raise ValueError("zip() arguments have different lengths")
    return make_zip(*iterables)


def _equally_long(iterables: Any) -> Any:
    if length(iterables) == 1:
        return True
    return (length(iterables[0]) == length(iterables[1])) & _equally_long(iterables[1:])


@implements(reversed, each=lambda t: is_sequence(t) or is_text(t))
def reversed_(sequence: Any, /) -> Any:
    return make_reversed(sequence)
