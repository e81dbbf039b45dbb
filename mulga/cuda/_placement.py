"""The arrays of one call of a function with `target="cuda"`: where they go, and how they return."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from mulga import _core
from mulga.cuda import _copies, _importing
from mulga.cuda._arrays import DeviceArray, DeviceRecord, record_as_array, to_device
from mulga.cuda._streams import handle_of, order_streams
from mulga.cuda._views import DEVICE, MANAGED, Array, View

# `cuda::Direction`.
_TO_DEVICE, _TO_HOST, _WITHIN_DEVICE = range(3)
# A copy keeps its address modulo this, and with it its alignment.
_ALIGNMENT = 16
_ATTACH_GLOBAL = 1
# Past this effort, two arrays are taken to overlap.
_OVERLAP_EFFORT = 1000


class _Argument:
    """An array or a record among the arguments."""

    def __init__(self, original: Any, given: Any, position: int, lent: DeviceArray | None) -> None:
        self.original = original
        self.position = position
        #: The device array, if it is one.
        self.lent = lent
        self.array: Array = record_as_array(given)
        #: What the compiled code gets, and that as an array if it is a copy.
        self.placed = given
        self.copy: Any = None
        self.low, self.high = byte_bounds(self.array)

    def move(self, shift: int, memory: object) -> None:
        array = self.array
        kind = np.recarray if isinstance(array, np.recarray) else View
        address = _core.address_of(array) + shift
        self.copy = _core.array_at(
            kind, address, array.dtype, array.shape, array.strides, memory, array.flags.writeable
        )
        self.placed = self.copy[()] if isinstance(self.placed, np.void) else self.copy

    def view_like(self, result: Array) -> Any:
        """The part of the argument that `result` is of what the code got."""
        start = _core.address_of(self.array if self.copy is None else self.copy)
        address = _core.address_of(self.array) + _core.address_of(result) - start
        if self.lent is None:
            return _array_like(type(result), result, address, self.array)
        return self.lent._with(_array_like(View, result, address, self.array))


class Placement:
    """`given` are the values to compile for.

    For an operator, results stay on the device, and the host may not touch a device array.
    """

    def __init__(self, values: tuple[Any, ...], is_for_operator: bool = False) -> None:
        self.is_for_operator = is_for_operator
        self._arguments: list[_Argument] = []
        self._lists: list[Any] = []
        self._others: list[Any] = []
        self._written: list[_Argument] = []
        self._fetched: dict[int, Array] = {}
        self.given = tuple(
            _map_leaves(lambda leaf, at=position: self._take(leaf, at), value)  # type: ignore[misc]
            for position, value in enumerate(values)
        )

    def _take(self, value: Any, position: int) -> Any:
        if isinstance(value, (int, float, complex, str, type)):
            return value
        if isinstance(value, (list, bytes, bytearray, memoryview)):
            (self._lists if isinstance(value, list) else self._others).append(value)
            return value
        if isinstance(value, (np.ndarray, np.void)):
            _core.describe_value(value)  # refuses objects, and a masked array and its kin
            lent, given = None, value
        elif isinstance(value, DeviceRecord):
            lent, given = value._array, value._array._memory[()]
        elif _importing.is_cuda_array(value):
            lent = value if isinstance(value, DeviceArray) else _importing.as_cuda_array(value)
            given = lent._memory
        else:
            return value
        self._arguments.append(_Argument(value, given, position, lent))
        return given

    def are_apart(self) -> bool:
        pairs = itertools.combinations((argument.array for argument in self._arguments), 2)
        return not any(_may_overlap(*pair) for pair in pairs)

    def _unmovable(self) -> Iterator[tuple[int, int]]:
        """The bounds of the memory that stays on the host, whoever uses it."""
        for value in _leaves_of_lists([self._lists, self._others]):
            if isinstance(value, (bytes, bytearray, memoryview)):
                yield byte_bounds(np.asarray(memoryview(value)))
            elif isinstance(value, (np.ndarray, np.void)):
                yield byte_bounds(record_as_array(value))

    def _streams(self) -> set[int]:
        return {handle_of(a.lent.stream) for a in self._arguments if a.lent is not None} - {0}

    def place(self, uses: Sequence[tuple[bool, bool, bool]]) -> tuple[Any, ...]:
        """Copies the arrays that are on the wrong side for the code that uses them."""
        for stream in self._streams():
            order_streams(stream, 0)
        for group in _groups(self._arguments):
            on_device, on_host, _ = map(any, zip(*(uses[member.position] for member in group)))
            if on_device if group[0].lent is None else on_host:
                self._move(group, MANAGED if on_host else DEVICE)
                self._written += [member for member in group if uses[member.position][2]]
        remaining = iter(self._arguments)

        def replace(leaf: Any) -> Any:
            return next(remaining).placed if isinstance(leaf, (np.ndarray, np.void)) else leaf

        return tuple(_map_leaves(replace, value) for value in self.given)

    def _move(self, group: list[_Argument], kind: int) -> None:
        """Strides and offsets stay as they are, so types do, and so does any overlap."""
        low, high = group[0].low, max(member.high for member in group)
        is_lent = group[0].lent is not None
        if is_lent and self.is_for_operator:
            raise TypeError("this operation cannot run on the device: call copy_to_host() first")
        if any(start < high and low < end for start, end in self._unmovable()):
            raise ValueError(
                "an array argument overlaps a buffer or an item of a list, which stay on the host"
            )
        device = _core.current_device()
        flags = _ATTACH_GLOBAL if kind == MANAGED else 0
        memory = device.allocate(kind, high - low + low % _ALIGNMENT, flags)
        start = memory.address + low % _ALIGNMENT
        device.copy(_WITHIN_DEVICE if is_lent else _TO_DEVICE, start, low, high - low, 0)
        if kind == MANAGED:
            device.synchronize_stream(0)
        for member in group:
            member.move(start - low, memory)

    def write_back(self) -> None:
        for member in self._written:
            if member.array.flags.writeable:
                copy: Any = _copies.download if member.lent is None else _copies.copy_within
                copy(member.array, member.copy.view(View), 0)
        for stream in self._streams():
            order_streams(0, stream)
        for items in self._lists:
            self.bring_back(items)

    def bring_back(self, value: Any) -> Any:
        """A result as the caller may use it. Until then, its arrays may point to the device."""
        if isinstance(value, list):
            if value and not isinstance(value[0], (int, float, complex)):
                value[:] = map(self.bring_back, value)
            return value
        if isinstance(value, tuple):
            return _rebuild(value, map(self.bring_back, value))
        if not isinstance(value, (np.ndarray, np.void)):
            return value
        for member in self._arguments:
            if value is member.placed:
                return member.original
        array = self._array_for_caller(record_as_array(value), _bases(value))
        return array[()] if isinstance(value, np.void) else array

    def _array_for_caller(self, array: Array, bases: list[object]) -> Any:
        for base, member in itertools.product(bases, self._arguments):
            if base is member.placed and (member.copy is not None or member.lent is not None):
                return member.view_like(array)
        owner = bases[-1] if bases else None
        span = _core.device_span(owner)
        if self.is_for_operator:
            if span is None and _core.platform()[1]:
                return to_device(array)
            return DeviceArray(
                _array_like(View, array, _core.address_of(array), array if owner is None else owner)
            )
        if span is None:
            return array
        start, size = span
        # All of the buffer, so that results that share it still do.
        if start not in self._fetched:
            host = self._fetched[start] = np.empty(size, np.uint8)
            if size:
                _core.current_device().copy(_TO_HOST, _core.address_of(host), start, size, 0)
        host = self._fetched[start]
        address = _core.address_of(host) + _core.address_of(array) - start
        return _array_like(np.ndarray, array, address, host)


def _array_like(kind: Any, model: Array, address: int, owner: object) -> Any:
    return _core.array_at(
        kind, address, model.dtype, model.shape, model.strides, owner, model.flags.writeable
    )


def _bases(value: Any) -> list[object]:
    found: list[object] = []
    while isinstance(value, (np.ndarray, np.void)) and (value := value.base) is not None:
        found.append(value)
    return found


def _rebuild(model: tuple[Any, ...], items: Iterator[Any]) -> tuple[Any, ...]:
    return tuple.__new__(type(model), items)


def _map_leaves(function: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, tuple):
        return _rebuild(value, (_map_leaves(function, item) for item in value))
    return function(value)


def _leaves_of_lists(value: Any) -> Iterator[Any]:
    if not isinstance(value, (list, tuple)):
        yield value
    elif isinstance(value, tuple) or (value and not isinstance(value[0], (int, float, complex))):
        for item in value:
            yield from _leaves_of_lists(item)


def _may_overlap(first: Array, second: Array) -> bool:
    return bool(np.may_share_memory(first, second, max_work=_OVERLAP_EFFORT))


def _groups(arguments: list[_Argument]) -> Iterator[list[_Argument]]:
    """Those whose bytes interleave, on the same side. An empty array needs no place."""
    for is_lent in (False, True):
        side = [a for a in arguments if a.array.size and (a.lent is not None) == is_lent]
        group: list[_Argument] = []
        for argument in sorted(side, key=lambda a: a.low):
            if group and argument.low >= max(member.high for member in group):
                yield group
                group = []
            group.append(argument)
        if group:
            yield group
