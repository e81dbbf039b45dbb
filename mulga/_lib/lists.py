"""`list`, and the methods and operators of lists. The compiler itself indexes them by integers."""

import operator
from typing import Any

from mulga import types
from mulga._lib import intrinsics
from mulga._lib.intrinsics import (
    call_runtime,
    evaluate,
    is_constant,
    length,
    list_append,
    new_alike,
    new_list,
    select,
    truth,
    type_of,
    weaken,
)
from mulga._lib.kinds import is_integer, is_iterable, is_list, is_scalar, is_tuple
from mulga._lib.registry import implements, overload, overload_method
from mulga._lib.scalars import INT64_MAX, to_index
from mulga._lib.sequences import clamp_bound
from mulga.types import int64

# Growing


def reserve(items: Any, count: Any) -> None:
    """Makes room for `count` more items."""
    if call_runtime("mulga_list_reserve", int64, items, count) == 0:
        raise MemoryError("no memory for a longer list")


@implements(list, each=is_iterable)
def list_(iterable: Any = (), /) -> Any:
    items = new_list(iterable)
    _extend(items, iterable)
    return items


def _extend(items: Any, source: Any) -> None:
    iterable = intrinsics.iterable(source)
    if type_of(iterable)._kind != "cursor":
        reserve(items, length(iterable))
    if type_of(iterable)._kind == "list":
        # By position, as it may be the list that grows.
        for i in range(length(iterable)):
            list_append(items, iterable[i])
    else:
        for item in iterable:
            list_append(items, item)


def _copy(source: Any) -> Any:
    items = new_alike(source)
    _extend(items, source)
    return items


def _append(items: Any, item: Any) -> None:
    list_append(items, item)


def _insert(items: Any, index: Any, item: Any) -> None:
    position = clamp_bound(index, length(items), 0, length(items))
    list_append(items, item)
    call_runtime("mulga_list_move_tail", None, items, position, 1)


@overload_method(types.List, "copy")
def choose_copy(items: Any, /) -> Any:
    return _copy


@overload_method(types.List, "append")
def choose_append(items: Any, item: Any, /) -> Any:
    return _append


@overload_method(types.List, "extend")
def choose_extend(items: Any, iterable: Any, /) -> Any:
    return _extend if is_iterable(iterable) else None


@overload_method(types.List, "insert")
def choose_insert(items: Any, index: Any, item: Any, /) -> Any:
    return _insert if is_integer(index) else None


# Shrinking


def _drop(items: Any, start: Any, count: Any) -> None:
    call_runtime("mulga_list_remove", None, items, start, 1, count)


def _position(items: Any, index: Any, message: Any) -> Any:
    size = length(items)
    if (index < -size) | (index >= size):
        raise IndexError(message)
    return to_index(index) + select(index < 0, size, 0)


def _pop(items: Any, index: Any = -1) -> Any:
    if length(items) == 0:
        raise IndexError("pop from empty list")
    position = _position(items, index, "pop index out of range")
    item = items[position]
    if is_constant(index) and index == -1 and evaluate(_is_plain_data, type_of(item)):
        call_runtime("mulga_list_shorten", None, items)
    else:
        _drop(items, position, 1)
    return item


def _is_plain_data(t: Any) -> bool:
    return all(map(_is_plain_data, t)) if is_tuple(t) else is_scalar(t) and t._kind != "V"


def _remove(items: Any, value: Any) -> None:
    position = _find(items, value, 0, length(items))
    if position < 0:
        raise ValueError("list.remove(x): x not in list")
    _drop(items, position, 1)


def _clear(items: Any) -> None:
    _drop(items, 0, length(items))


def _reverse(items: Any) -> None:
    call_runtime("mulga_list_reverse", None, items)


@overload_method(types.List, "pop")
def choose_pop(items: Any, index: Any = int64, /) -> Any:
    return _pop if is_integer(index) else None


@overload_method(types.List, "remove")
def choose_remove(items: Any, value: Any, /) -> Any:
    return _remove


@overload_method(types.List, "clear")
def choose_clear(items: Any, /) -> Any:
    return _clear


@overload_method(types.List, "reverse")
def choose_reverse(items: Any, /) -> Any:
    return _reverse


# Searching and comparing


def matches(a: Any, b: Any) -> Any:
    """Python tests for identity first, which shows for an array."""
    if type_of(a)._kind == "array" and a is b:
        return True
    return weaken(truth(a == b))


def _find(items: Any, value: Any, start: Any, stop: Any) -> Any:
    for i in range(start, stop):
        if matches(items[i], value):
            return i
    return -1


def _index(items: Any, value: Any, start: Any = 0, stop: Any = INT64_MAX) -> Any:
    size = length(items)
    position = _find(
        items, value, clamp_bound(start, size, 0, size), clamp_bound(stop, size, 0, size)
    )
    if position < 0:
        raise ValueError("list.index(x): x not in list")
    return position


def _count(items: Any, value: Any) -> Any:
    count = 0
    for i in range(length(items)):
        count += matches(items[i], value)
    return count


def _contains(items: Any, value: Any) -> Any:
    return _find(items, value, 0, length(items)) >= 0


@overload_method(types.List, "index")
def choose_index(items: Any, value: Any, start: Any = int64, stop: Any = int64, /) -> Any:
    return _index if is_integer(start) and is_integer(stop) else None


@overload_method(types.List, "count")
def choose_count(items: Any, value: Any, /) -> Any:
    return _count


@overload(operator.contains)
def choose_contains(items: Any, value: Any, /) -> Any:
    return _contains if is_list(items) else None


def _first_difference(a: Any, b: Any) -> Any:
    """-1 if one list starts with all of the other."""
    for i in range(min(length(a), length(b))):
        if not matches(a[i], b[i]):
            return i
    return -1


def _register_equality(op: Any, if_equal: bool) -> None:
    def of_lists(a: Any, b: Any) -> Any:
        return (length(a) == length(b) and _first_difference(a, b) < 0) == if_equal

    def of_others(a: Any, b: Any) -> Any:
        return not if_equal

    @overload(op)
    def choose(a: Any, b: Any, /) -> Any:
        if not is_list(a) and not is_list(b):
            return None
        other = b if is_list(a) else a
        if is_tuple(other) or (is_scalar(other) and other._weak):
            return of_others
        return of_lists if is_list(other) else None


def _register_ordering(op: Any) -> None:
    @implements(op, each=is_list)
    def compare(a: Any, b: Any, /) -> Any:
        position = _first_difference(a, b)
        return op(length(a), length(b)) if position < 0 else op(a[position], b[position])


_register_equality(operator.eq, True)
_register_equality(operator.ne, False)
for _op in (operator.lt, operator.le, operator.gt, operator.ge):
    _register_ordering(_op)


# Joining and repeating


@implements(operator.add, each=is_list)
def add(a: Any, b: Any, /) -> Any:
    items = new_alike(a)
    reserve(items, length(a) + length(b))
    _extend(items, a)
    _extend(items, b)
    return items


def _add_in_place(items: Any, iterable: Any) -> Any:
    _extend(items, iterable)
    return items


def _append_copies(items: Any, source: Any, times: Any) -> None:
    count = length(source)
    if count == 0 or times <= 0:
        return
    reserve(items, INT64_MAX if times > INT64_MAX // count else to_index(times) * count)
    for _ in range(times):
        for i in range(count):
            list_append(items, source[i])


def _repeat(source: Any, times: Any) -> Any:
    items = new_alike(source)
    _append_copies(items, source, times)
    return items


def _repeat_reflected(times: Any, source: Any) -> Any:
    return _repeat(source, times)


def _repeat_in_place(items: Any, times: Any) -> Any:
    if times <= 0:
        _clear(items)
    else:
        _append_copies(items, items, to_index(times) - 1)
    return items


@overload(operator.iadd)
def choose_add_in_place(items: Any, iterable: Any, /) -> Any:
    return _add_in_place if is_list(items) and is_iterable(iterable) else None


@overload(operator.mul)
def choose_repeat(a: Any, b: Any, /) -> Any:
    if is_list(a) and is_integer(b):
        return _repeat
    return _repeat_reflected if is_integer(a) and is_list(b) else None


@overload(operator.imul)
def choose_repeat_in_place(items: Any, times: Any, /) -> Any:
    return _repeat_in_place if is_list(items) and is_integer(times) else None


# Slices


def _get_slice(source: Any, part: Any) -> Any:
    positions = range(*part.indices(length(source)))
    items = new_alike(source)
    reserve(items, length(positions))
    for i in positions:
        list_append(items, source[i])
    return items


def _set_slice(items: Any, part: Any, iterable: Any) -> None:
    positions = range(*part.indices(length(items)))
    # A copy, as the iterable may read the list.
    values = list_(iterable)
    if positions.step == 1:
        _extend(items, values)
        call_runtime("mulga_list_move_tail", None, items, positions.start, length(values))
        _drop(items, positions.start + length(values), length(positions))
        return
    if length(values) != length(positions):
        raise ValueError(
            f"attempt to assign sequence of size {length(values)} "
            f"to extended slice of size {length(positions)}"
        )
    for i, position in enumerate(positions):
        items[position] = values[i]


def _delete_slice(items: Any, part: Any) -> None:
    positions = range(*part.indices(length(items)))
    count = length(positions)
    if count > 0:
        lowest = min(positions[0], positions[-1])
        call_runtime("mulga_list_remove", None, items, lowest, abs(positions.step), count)


def _delete_item(items: Any, index: Any) -> None:
    _drop(items, _position(items, index, "list assignment index out of range"), 1)


def _is_slice_of_list(items: Any, part: Any) -> bool:
    return is_list(items) and isinstance(part, types.SliceType)


@overload(operator.getitem)
def choose_getitem(items: Any, part: Any, /) -> Any:
    return _get_slice if _is_slice_of_list(items, part) else None


@overload(operator.setitem)
def choose_setitem(items: Any, part: Any, iterable: Any, /) -> Any:
    return _set_slice if _is_slice_of_list(items, part) and is_iterable(iterable) else None


@overload(operator.delitem)
def choose_delitem(items: Any, index: Any, /) -> Any:
    if _is_slice_of_list(items, index):
        return _delete_slice
    return _delete_item if is_list(items) and is_integer(index) else None
