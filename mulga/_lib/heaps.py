"""`heapq` and `bisect`. They make CPython's comparisons, and so leave items in CPython's order."""

import bisect
import heapq
from typing import Any

from mulga import types
from mulga._lib.cursors import as_cursor
from mulga._lib.intrinsics import length, list_append, select, truth, weaken
from mulga._lib.kinds import (
    is_integer,
    is_iterable,
    is_list,
    is_none,
    is_real,
    is_sequence,
    is_tuple,
)
from mulga._lib.registry import overload
from mulga._lib.scalars import to_index

# Comparing


def _is_before(a: Any, b: Any) -> Any:
    return truth(a < b)


def _is_tuple_before(a: Any, b: Any) -> Any:
    """For tuples of numbers. Which child is the lesser cannot be predicted, so it has no branch."""
    if length(a) == 1:
        return a[0] < b[0]
    return (a[0] < b[0]) | ((a[0] == b[0]) & _is_tuple_before(a[1:], b[1:]))


def _holds_only_numbers(t: Any) -> bool:
    return is_real(t) or (is_tuple(t) and len(t) > 0 and all(map(is_real, t)))


def _ordering(item: Any, is_max: bool) -> Any:
    """Gives `precedes(heap, a, b)`, which says whether `a` belongs nearer to the top."""
    is_plain = _holds_only_numbers(item)
    less = _is_tuple_before if is_plain and is_tuple(item) else _is_before

    def precedes(heap: Any, a: Any, b: Any) -> Any:
        size = length(heap)
        answer = less(b, a) if is_max else less(a, b)
        if not is_plain and length(heap) != size:
            raise RuntimeError("list changed size during iteration")
        return answer

    return precedes


# Heaps


def _sift_up(heap: Any, precedes: Any, top: Any, position: Any, item: Any) -> None:
    """Puts the item at the position or above it, moving down the parents that it precedes."""
    while position > top:
        above = (position - 1) >> 1
        parent = heap[above]
        if not precedes(heap, item, parent):
            break
        heap[position] = parent
        position = above
    heap[position] = item


def _sift_down(heap: Any, precedes: Any, top: Any, item: Any) -> None:
    """Replaces the item at `top`. The gap goes all the way down, and the item climbs from there."""
    size = length(heap)
    position = top
    child = 2 * position + 1
    while child + 1 < size:
        child += select(precedes(heap, heap[child], heap[child + 1]), 0, 1)
        heap[position] = heap[child]
        position = child
        child = 2 * position + 1
    if child < size:
        heap[position] = heap[child]
        position = child
    _sift_up(heap, precedes, top, position, item)


def _push(heap: Any, precedes: Any, item: Any) -> None:
    list_append(heap, item)
    last = length(heap) - 1
    _sift_up(heap, precedes, 0, last, heap[last])


def _pop(heap: Any, precedes: Any) -> Any:
    if length(heap) == 0:
        raise IndexError("index out of range")
    first = heap[0]
    last = heap.pop()
    if length(heap) > 0:
        _sift_down(heap, precedes, 0, last)
    return first


def _replace(heap: Any, precedes: Any, item: Any) -> Any:
    if length(heap) == 0:
        raise IndexError("index out of range")
    first = heap[0]
    heap[0] = item
    _sift_down(heap, precedes, 0, heap[0])
    return first


def _push_pop(heap: Any, precedes: Any, item: Any) -> Any:
    if length(heap) == 0 or not truth(precedes(heap, heap[0], item)):
        return item
    return _replace(heap, precedes, item)


def _heapify(heap: Any, precedes: Any) -> None:
    for top in range(length(heap) // 2 - 1, -1, -1):
        _sift_down(heap, precedes, top, heap[top])


def _register(target: Any, operation: Any, takes_item: bool, is_max: bool) -> None:
    def choose_with_item(heap: Any, item: Any, /) -> Any:
        if not is_list(heap):
            return None
        is_alike = is_tuple(item) and is_tuple(heap.dtype) and len(item) == len(heap.dtype)
        precedes = _ordering(heap.dtype if is_alike or not is_tuple(heap.dtype) else None, is_max)
        return lambda heap, item: operation(heap, precedes, item)

    def choose(heap: Any, /) -> Any:
        if not is_list(heap):
            return None
        precedes = _ordering(heap.dtype, is_max)
        return lambda heap: operation(heap, precedes)

    overload(target)(choose_with_item if takes_item else choose)


for _name, _operation, _takes_item in (
    ("heappush", _push, True),
    ("heappop", _pop, False),
    ("heapreplace", _replace, True),
    ("heappushpop", _push_pop, True),
    ("heapify", _heapify, False),
):
    _register(getattr(heapq, _name), _operation, _takes_item, is_max=False)
    if hasattr(heapq, f"{_name}_max"):  # from Python 3.14 on
        _register(getattr(heapq, f"{_name}_max"), _operation, _takes_item, is_max=True)


# Selecting and merging


def _register_selection(target: Any, is_largest: bool) -> None:
    def select_items(n: Any, iterable: Any, key: Any = None) -> Any:
        items = sorted(iterable, key=key, reverse=is_largest)
        del items[max(n, 0) :]
        return items

    @overload(target)
    def choose(n: Any, iterable: Any, key: Any = None) -> Any:
        return select_items if is_integer(n) and is_iterable(iterable) else None


_register_selection(heapq.nsmallest, is_largest=False)
_register_selection(heapq.nlargest, is_largest=True)


@overload(heapq.merge)
def choose_merge(*iterables: Any, key: Any = None, reverse: Any = types.boolean) -> Any:
    return _merge if all(map(is_iterable, iterables)) and is_integer(reverse) else None


def _merge(*iterables: Any, key: Any = None, reverse: Any = False) -> Any:
    return as_cursor(_merge_all(iterables, key, reverse))


def _merge_all(iterables: Any, key: Any, reverse: Any) -> Any:
    if length(iterables) == 0:
        return list(iterables)
    first = list(iterables[0])
    if length(iterables) == 1:
        return first
    rest = _merge_all(iterables[1:], key, reverse)
    merged = first[:0]
    i = j = 0
    for _ in range(length(first) + length(rest)):
        if i == length(first) or (j < length(rest) and _overtakes(rest[j], first[i], key, reverse)):
            list_append(merged, rest[j])
            j += 1
        else:
            list_append(merged, first[i])
            i += 1
    return merged


def _overtakes(later: Any, earlier: Any, key: Any, reverse: Any) -> Any:
    a, b = _key_of(later, key), _key_of(earlier, key)
    return truth(b < a) if reverse else truth(a < b)


def _key_of(item: Any, key: Any) -> Any:
    return item if key is None else key(item)


# Bisecting


def _bisect(items: Any, x: Any, lo: Any, hi: Any, key: Any, is_right: Any) -> Any:
    low = to_index(lo)
    if low < 0:
        raise ValueError("lo must be non-negative")
    high = len(items) if hi is None or hi == -1 else to_index(hi)
    while low < high:
        middle = low + ((high - low) >> 1)
        if middle >= len(items):
            raise IndexError("index out of range")
        probe = _key_of(items[middle], key)
        goes_right = not x < probe if is_right else truth(probe < x)
        low = select(goes_right, middle + 1, low)
        high = select(goes_right, high, middle)
    return weaken(low)


def _register_bisection(search: Any, insert: Any, is_right: bool) -> None:
    def find(a: Any, x: Any, lo: Any = 0, hi: Any = None, *, key: Any = None) -> Any:
        return _bisect(a, x, lo, hi, key, is_right)

    def find_and_insert(a: Any, x: Any, lo: Any = 0, hi: Any = None, *, key: Any = None) -> None:
        a.insert(_bisect(a, _key_of(x, key), lo, hi, key, is_right), x)

    def register(target: Any, implementation: Any, accepts: Any) -> None:
        @overload(target)
        def choose(
            a: Any, x: Any, lo: Any = types.int64, hi: Any = None, *, key: Any = None
        ) -> Any:
            has_bounds = is_integer(lo) and (is_none(hi) or is_integer(hi))
            return implementation if accepts(a) and has_bounds else None

    register(search, find, is_sequence)
    register(insert, find_and_insert, is_list)


_register_bisection(bisect.bisect_left, bisect.insort_left, is_right=False)
_register_bisection(bisect.bisect_right, bisect.insort_right, is_right=True)
