"""The NumPy arguments of one launch, copied to the device and back."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import NDArray

from mulga import _core
from mulga.cuda._arrays import DeviceArray, to_device

# That of the widest element.
_ALIGNMENT = 16


class _Single:
    """An array that overlaps no other argument, and so can be made contiguous."""

    def __init__(self, host: NDArray[Any]) -> None:
        self._device = to_device(host)

    def on_device(self, host: NDArray[Any]) -> NDArray[Any]:
        return self._device._memory

    def copy_back(self, host: NDArray[Any]) -> None:
        self._device.copy_to_host(host)


class _Overlapping:
    """Arrays that share elements. They keep their strides and offsets, so that they still do."""

    def __init__(self, hosts: list[NDArray[Any]]) -> None:
        starts, ends = zip(*map(byte_bounds, hosts))
        self._start = min(starts) // _ALIGNMENT * _ALIGNMENT
        staged = np.empty(max(ends) - self._start, np.uint8)
        for host in hosts:
            _core.describe_value(host)  # refuses objects, and a masked array and its kin
            self._view(staged, host)[...] = host
        self._device = to_device(staged)

    def on_device(self, host: NDArray[Any]) -> NDArray[Any]:
        return self._view(self._device._memory, host)

    def copy_back(self, host: NDArray[Any]) -> None:
        host[...] = self._view(self._device.copy_to_host(), host)

    def _view(self, memory: NDArray[Any], host: NDArray[Any]) -> NDArray[Any]:
        offset = host.ctypes.data - self._start
        return np.ndarray(host.shape, host.dtype, memory.data, offset, host.strides)


class HostCopies:
    """Copies each NumPy array among the arguments to the device, once."""

    def __init__(self, args: tuple[object, ...]) -> None:
        hosts = {id(item): item for item in _flatten(args) if isinstance(item, np.ndarray)}
        self._placed: dict[int, NDArray[Any]] = {}
        self._origins: dict[int, tuple[NDArray[Any], _Single | _Overlapping]] = {}
        for group in _group_by_overlap(list(hosts.values())):
            copy = _Single(group[0]) if len(group) == 1 else _Overlapping(group)
            for host in group:
                placed = self._placed[id(host)] = copy.on_device(host)
                if not host.flags.writeable:
                    placed.flags.writeable = False
                self._origins[id(placed)] = host, copy

    def place(self, value: Any) -> Any:
        """The argument as the kernel takes it."""
        if isinstance(value, tuple):
            return tuple(map(self.place, value))
        if isinstance(value, DeviceArray):
            return value._memory
        return self._placed.get(id(value), value)

    def copy_back(self, written: tuple[Any, ...]) -> None:
        """Updates the NumPy arrays behind these placed arguments."""
        changed = set(map(id, _flatten(written)))
        for key, (host, copy) in self._origins.items():
            if key in changed and host.flags.writeable:
                copy.copy_back(host)


def _group_by_overlap(arrays: list[NDArray[Any]]) -> list[list[NDArray[Any]]]:
    groups: list[list[NDArray[Any]]] = []
    for array in arrays:
        joined, apart = [array], []
        for group in groups:
            if any(np.shares_memory(array, other) for other in group):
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
