"""min and max. As in Python, the earlier value wins a tie or a comparison with NaN."""

from typing import Any

from mulga import types
from mulga._lib.intrinsics import length, promote, select, type_of
from mulga._lib.kinds import is_iterable, is_real, is_tuple
from mulga._lib.registry import overload


# The compiler recognises reductions by the exact form of these two.
def lesser(a: Any, b: Any) -> Any:
    a, b = promote(a, b)
    return select(b < a, b, a)


def greater(a: Any, b: Any) -> Any:
    a, b = promote(a, b)
    return select(b > a, b, a)


def _lesser_item(a: Any, b: Any) -> Any:
    if type_of(a)._kind == "tuple":
        return b if b < a else a
    return lesser(a, b)


def _greater_item(a: Any, b: Any) -> Any:
    if type_of(a)._kind == "tuple":
        return b if b > a else a
    return greater(a, b)


def _fold(pick: Any, best: Any, rest: Any) -> Any:
    if length(rest) == 0:
        return best
    return _fold(pick, pick(best, rest[0]), rest[1:])


def _of_iterable(pick: Any, empty_message: str, iterable: types.Type) -> Any:
    def of_tuple(items: Any) -> Any:
        if length(items) == 0:
            raise ValueError(empty_message)
        return _fold(pick, items[0], items[1:])

    def of_array(items: Any) -> Any:
        if length(items) == 0:
            raise ValueError(empty_message)
        best = items[0]
        for i in range(1, length(items)):
            best = pick(best, items[i])
        return best

    def of_iterator(items: Any) -> Any:
        empty = True
        for item in items:
            if empty:
                best = item
                empty = False
            best = pick(best, item)
        if empty:
            raise ValueError(empty_message)
        return best

    if isinstance(iterable, types.Array):
        return of_array if iterable.ndim == 1 else None
    if is_tuple(iterable):
        return of_tuple
    return of_iterator if is_iterable(iterable) else None


def _choose(name: str, pick_scalar: Any, pick_item: Any, values: tuple[Any, ...]) -> Any:
    if len(values) == 1:
        return _of_iterable(pick_item, f"{name}() iterable argument is empty", values[0])
    scalars = all(map(is_real, values))
    if scalars and len(values) == 2:
        return pick_scalar
    pick = pick_scalar if scalars else pick_item

    def of_several(first: Any, *rest: Any) -> Any:
        return _fold(pick, first, rest)

    return of_several if scalars or all(map(is_tuple, values)) else None


@overload(min)
def choose_min(first: Any, /, *rest: Any) -> Any:
    return _choose("min", lesser, _lesser_item, (first, *rest))


@overload(max)
def choose_max(first: Any, /, *rest: Any) -> Any:
    return _choose("max", greater, _greater_item, (first, *rest))
