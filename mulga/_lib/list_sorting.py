"""`sorted` and `list.sort`."""

from typing import Any

from mulga import types
from mulga._lib.intrinsics import (
    allocate,
    call_runtime,
    call_text,
    length,
    list_append,
    new_list,
    read_only,
    type_of,
)
from mulga._lib.kinds import is_integer, is_iterable
from mulga._lib.registry import overload, overload_method
from mulga.types import float64, int64


@overload(sorted)
def choose_sorted(iterable: Any, /, *, key: Any = None, reverse: Any = int64) -> Any:
    return _sorted if is_iterable(iterable) and is_integer(reverse) else None


@overload_method(types.List, "sort")
def choose_sort(items: Any, /, *, key: Any = None, reverse: Any = int64) -> Any:
    return _sort if is_integer(reverse) else None


def _sorted(iterable: Any, *, key: Any = None, reverse: Any = False) -> Any:
    items = list(iterable)
    _sort(items, key=key, reverse=reverse)
    return items


def _sort(items: Any, *, key: Any = None, reverse: Any = False) -> None:
    keys = items if key is None else _keys_of(items, key)
    # Turning the list around before and after keeps equal items in their order.
    if reverse:
        items.reverse()
        if key is not None:
            keys.reverse()
    if key is not None or not _sort_in_runtime(items):
        if call_runtime("mulga_list_permute", int64, items, read_only(_order_of(keys))) == 0:
            raise MemoryError("no memory to sort the list")
    if reverse:
        items.reverse()


def _sort_in_runtime(items: Any) -> Any:
    """Returns whether the runtime's quicker sort has done it."""
    item = type_of(items).dtype
    if item._kind in ("text", "bytes"):
        return call_text("sort", 0, items) != 0
    if item == int64:
        call_runtime("mulga_list_sort", int64, items, 0)
        return True
    return item == float64 and call_runtime("mulga_list_sort", int64, items, 1) != 0


def _keys_of(items: Any, key: Any) -> Any:
    count = length(items)
    keys = new_list()
    for i in range(count):
        list_append(keys, key(items[i]))
        if length(items) != count:
            raise ValueError("list modified during sort")
    return keys


def _order_of(keys: Any) -> Any:
    """The positions that sort the keys stably, by merging ever longer runs."""
    count = length(keys)
    order = allocate((count,), int64, "C", False)
    spare = allocate((count,), int64, "C", False)
    for i in range(count):
        order[i] = i
    width = 1
    while width < count:
        for start in range(0, count, 2 * width):
            middle = min(start + width, count)
            _merge(keys, order, spare, start, middle, min(middle + width, count))
        order, spare = spare, order
        width *= 2
    return order


def _merge(keys: Any, source: Any, target: Any, start: Any, middle: Any, end: Any) -> None:
    left, right = start, middle
    for i in range(start, end):
        if left == middle or (right < end and keys[source[right]] < keys[source[left]]):
            target[i] = source[right]
            right += 1
        else:
            target[i] = source[left]
            left += 1
