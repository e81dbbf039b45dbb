"""The arguments of one launch: NumPy's are copied to the device and back, and others' are lent."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from mulga import _core
from mulga.cuda import _copies, _importing, _views
from mulga.cuda._arrays import DeviceArray, DeviceRecord, record_as_array
from mulga.cuda._device import is_gpu
from mulga.cuda._host_memory import MappedArray
from mulga.cuda._streams import order_streams
from mulga.cuda._views import Array, View
from mulga.cuda._warnings import note_host_copy

# That of the widest element.
_ALIGNMENT = 16


class InOut:
    """Marks a NumPy argument that is copied to the device, and back if the kernel may write it."""

    copies_in = True
    copies_out = True

    def __init__(self, value: Any) -> None:
        self.value = value


class In(InOut):
    """Marks a NumPy argument that is never copied back."""

    copies_out = False


class Out(InOut):
    """Marks a NumPy argument that is not copied to the device. The kernel must write all of it."""

    copies_in = False


class _Host:
    """An array on the host, and its place on the device."""

    placed: View

    def __init__(self, array: Array) -> None:
        _core.describe_value(array)  # refuses objects, and a masked array and its kin
        self.array = array
        self.copies_in = False
        self.copies_out = False
        self.is_in_place = False

    @property
    def takes_changes(self) -> bool:
        return self.copies_out and self.array.flags.writeable

    def upload_alone(self, stream: int) -> None:
        """It overlaps no other argument, and so can be made contiguous."""
        if self._serves_in_place():
            self.placed = self.array.view(View)
            self.is_in_place = True
            return
        self.placed = _views.allocate_like(self.array)
        if self.copies_in:
            _copies.upload(self.placed, self.array, stream)

    def _serves_in_place(self) -> bool:
        """The CPU device can use the array itself, if its copy would have the same type."""
        flags = self.array.flags
        return self.copies_out and flags.forc and flags.aligned and not is_gpu()


def _upload_together(hosts: list[_Host], stream: int) -> None:
    """Arrays that share elements keep their strides and offsets, so that they still do."""
    starts, ends = zip(*(byte_bounds(host.array) for host in hosts))
    start = min(starts) // _ALIGNMENT * _ALIGNMENT
    staged = np.empty(max(ends) - start, np.uint8)
    memory = _views.allocate_like(staged)
    for host in hosts:
        array, offset = host.array, _core.address_of(host.array) - start
        np.ndarray(array.shape, array.dtype, staged.data, offset, array.strides)[...] = array
        address = _core.address_of(memory) + offset
        host.placed = _core.array_at(
            View, address, array.dtype, array.shape, array.strides, memory, True
        )
    _copies.upload(memory, staged, stream)
    _core.current_device().synchronize_stream(stream)


@contextlib.contextmanager
def _undone_on_error(arrays: list[Array]) -> Iterator[None]:
    """A launch that fails leaves NumPy's arrays as they were, on either device."""
    originals = [array.copy(order="K") for array in arrays]
    try:
        yield
    except BaseException:
        for array, original in zip(arrays, originals):
            array[...] = original
        raise


class _Slot:
    """Stands for a host argument until all of them are known."""

    def __init__(self, host: _Host, is_record: bool) -> None:
        self.host = host
        self.is_record = is_record


class Arguments:
    """Puts each argument on the device, once, for work on a stream. `placed` is the result."""

    def __init__(self, args: tuple[object, ...], stream: int) -> None:
        self._stream = stream
        self._hosts: dict[int, _Host] = {}
        self._origins: dict[int, _Host] = {}
        self._lenders: set[int] = set()
        found = self._find(args, InOut)
        for group in _group_by_overlap(list(self._hosts.values())):
            if len(group) == 1:
                group[0].upload_alone(stream)
            else:
                _upload_together(group, stream)
        self.placed: tuple[Any, ...] = self._fill(found)

    def launch(self, dispatcher: _core.Dispatcher, shape: _core.LaunchShape) -> None:
        written = _core.written_arguments(dispatcher, self.placed)
        self.run(lambda: _core.launch_placed(dispatcher, shape, self.placed), written)

    def run(self, start: Callable[[], None], written: Sequence[object]) -> None:
        """`start` launches a kernel, which may write to the placed arguments in `written`."""
        if self._hosts:
            note_host_copy()
        origins = {self._origins.get(id(item)) for item in _flatten(tuple(written))}
        changed = [host for host in self._hosts.values() if host in origins and host.takes_changes]
        with _undone_on_error([host.array for host in changed if host.is_in_place]):
            start()
        # A lender may use or reuse its memory as soon as its own stream allows.
        for lender in self._lenders:
            order_streams(self._stream, lender)
        for host in changed:
            if not host.is_in_place:
                _copies.download(host.array, host.placed, self._stream)
        if self._hosts and self._stream:
            _core.current_device().synchronize_stream(self._stream)

    def _find(self, value: Any, mark: "InOut | type[InOut]") -> Any:
        if isinstance(value, tuple):
            return tuple.__new__(type(value), (self._find(item, mark) for item in value))
        if isinstance(value, InOut):
            return self._find(value.value, value)
        if (memory := self._borrow(value)) is not None:
            return memory
        array = _host_array(value)
        if array is None:
            return value
        host = self._hosts.setdefault(id(value), _Host(array))
        host.copies_in |= mark.copies_in
        host.copies_out |= mark.copies_out
        return _Slot(host, isinstance(value, np.void))

    def _borrow(self, value: Any) -> Any:
        """What is on the device already, or None."""
        if isinstance(value, DeviceArray):
            return value._memory
        if isinstance(value, DeviceRecord):
            return value._array._memory[()]
        if isinstance(value, (np.ndarray, np.generic, int, float, type)):
            return value._on_device() if isinstance(value, MappedArray) else None
        if _importing.has_dlpack_on_gpu(value):
            return _importing.read_dlpack(value, self._stream)
        if (interface := getattr(value, "__cuda_array_interface__", None)) is None:
            return None
        memory, lender = _importing.read_interface(interface, value)
        if lender is not None and lender not in self._lenders:
            self._lenders.add(lender)
            order_streams(lender, self._stream)
        return memory

    def _fill(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple.__new__(type(value), map(self._fill, value))
        if not isinstance(value, _Slot):
            return value
        placed = value.host.placed
        if not value.host.array.flags.writeable:
            placed.flags.writeable = False
        argument = placed[()] if value.is_record else placed
        self._origins[id(argument)] = value.host
        return argument


def launch_with_copies(
    dispatcher: _core.Dispatcher, shape: _core.LaunchShape, args: tuple[object, ...]
) -> None:
    """The extension calls this unless each argument is a device array or a number."""
    Arguments(args, shape.stream).launch(dispatcher, shape)


def _host_array(value: Any) -> Any:
    """A NumPy array over the value's memory, or None if it has none."""
    if isinstance(value, (np.ndarray, np.void)):
        return record_as_array(value)
    if isinstance(value, (bytes, bytearray, memoryview)):
        return np.frombuffer(value, np.uint8)
    if hasattr(type(value), "__dlpack__"):
        return _importing.read_host_dlpack(value)
    return None


def _group_by_overlap(hosts: list[_Host]) -> list[list[_Host]]:
    groups: list[list[_Host]] = []
    for host in hosts:
        joined, apart = [host], []
        for group in groups:
            if any(np.shares_memory(host.array, other.array) for other in group):
                joined += group
            else:
                apart.append(group)
        groups = [*apart, joined]
    return groups


def _flatten(value: object) -> Iterator[object]:
    if isinstance(value, tuple):
        for item in value:
            yield from _flatten(item)
    else:
        yield value
