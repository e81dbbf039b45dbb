"""Iterators of unknown length: see `make_cursor`. Also `enumerate` and `zip` over them."""

from typing import Any

from mulga import types
from mulga._lib.intrinsics import (
    evaluate,
    field,
    item_at,
    iterable,
    length,
    make_cursor,
    type_of,
)


def is_cursor(t: object) -> bool:
    return isinstance(t, types._Cursor)


def start_of(cursor: Any) -> Any:
    return field(cursor, 0)


def advance(cursor: Any, position: Any) -> Any:
    """Whether there is another item, and the position to `take` it from."""
    return field(cursor, 2)(field(cursor, 1), position)


def take(cursor: Any, position: Any) -> Any:
    """The item, and the position to `advance` from."""
    return field(cursor, 3)(field(cursor, 1), position)


def as_cursor(items: Any) -> Any:
    """A cursor over anything that can be iterated."""
    source = iterable(items)
    if evaluate(is_cursor, type_of(source)):
        return source
    return make_cursor("iterator", 0, source, _advance_in_sequence, _take_from_sequence)


def _advance_in_sequence(sequence: Any, position: Any) -> Any:
    return position < length(sequence), position


def _take_from_sequence(sequence: Any, position: Any) -> Any:
    return item_at(sequence, position), position + 1


def enumerate_cursor(cursor: Any, start: Any) -> Any:
    position = (start, start_of(cursor))
    return make_cursor("enumerate", position, cursor, _advance_counting, _take_counting)


def _advance_counting(cursor: Any, position: Any) -> Any:
    found, inner = advance(cursor, position[1])
    return found, (position[0], inner)


def _take_counting(cursor: Any, position: Any) -> Any:
    item, inner = take(cursor, position[1])
    return (position[0], item), (position[0] + 1, inner)


def zip_cursors(iterables: Any, strict: Any) -> Any:
    cursors = _as_cursors(iterables)
    return make_cursor("zip", _starts_of(cursors), (cursors, strict), _advance_zip, _take_zip)


def _as_cursors(iterables: Any) -> Any:
    if length(iterables) == 0:
        return ()
    return (as_cursor(iterables[0]),) + _as_cursors(iterables[1:])


def _starts_of(cursors: Any) -> Any:
    if length(cursors) == 0:
        return ()
    return (start_of(cursors[0]),) + _starts_of(cursors[1:])


def _advance_zip(state: Any, positions: Any) -> Any:
    return _advance_all(state[0], positions, state[1], 1)


def _take_zip(state: Any, positions: Any) -> Any:
    return _take_all(state[0], positions)


def _advance_all(cursors: Any, positions: Any, strict: Any, number: Any) -> Any:
    """`number` is that of the first of these among the arguments of `zip`."""
    if length(cursors) == 0:
        return True, ()
    found, first = advance(cursors[0], positions[0])
    if not found:
        if strict and number > 1:
            raise ValueError(evaluate(_mismatch, number, "shorter"))
        if strict:
            _require_ended(cursors[1:], positions[1:], 2)
        return False, positions
    found, rest = _advance_all(cursors[1:], positions[1:], strict, number + 1)
    return found, (first,) + rest


def _require_ended(cursors: Any, positions: Any, number: Any) -> None:
    if length(cursors) > 0:
        if advance(cursors[0], positions[0])[0]:
            raise ValueError(evaluate(_mismatch, number, "longer"))
        _require_ended(cursors[1:], positions[1:], number + 1)


def _mismatch(number: int, how: str) -> str:
    others = "argument 1" if number == 2 else f"arguments 1-{number - 1}"
    return f"zip() argument {number} is {how} than {others}"


def _take_all(cursors: Any, positions: Any) -> Any:
    if length(cursors) == 0:
        return (), ()
    item, first = take(cursors[0], positions[0])
    items, rest = _take_all(cursors[1:], positions[1:])
    return (item,) + items, (first,) + rest
