"""NumPy arrays whose memory the driver knows: pinned, mapped and managed."""

import contextlib
import ctypes
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import DTypeLike

from mulga import _core
from mulga.cuda import _exporting, _views
from mulga.cuda._arrays import DeviceArray, layout, order_of
from mulga.cuda._streams import StreamLike, handle_of
from mulga.cuda._views import Array, Shape, View

# The driver's flags.
_PORTABLE, _WRITE_COMBINED = 1, 4
_ATTACH_GLOBAL, _ATTACH_HOST = 1, 2


class _Mapping:
    """The base of arrays that kernels can reach, at `shift` bytes from their host address."""

    def __init__(self, owner: object, shift: int, stream: StreamLike) -> None:
        self.owner = owner
        self.shift = shift
        self.stream = stream
        self.is_open = True


class MappedArray(np.ndarray[Any, np.dtype[Any]]):
    """A NumPy array that kernels use in place. Synchronise before the host touches it again.

    Its views are mapped too. Its copies, and the results of arithmetic, are ordinary host memory.
    """

    def _mapping(self) -> _Mapping | None:
        base: object = self
        while isinstance(base, np.ndarray):
            base = base.base
        return base if isinstance(base, _Mapping) and base.is_open else None

    def _on_device(self) -> View | None:
        mapping = self._mapping()
        if mapping is None:
            return None
        address = _core.address_of(self) + mapping.shift
        is_writable = self.flags.writeable
        return _core.array_at(
            View, address, self.dtype, self.shape, self.strides, mapping, is_writable
        )

    def _as_device_array(self) -> DeviceArray:
        mapping, memory = self._mapping(), self._on_device()
        if mapping is None or memory is None:
            raise AttributeError("this array is not mapped to the device")
        return DeviceArray(memory, mapping.stream)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        array = self._as_device_array()
        return _exporting.array_interface(array._memory, handle_of(array.stream))

    @property
    def device_ctypes_pointer(self) -> ctypes.c_void_p:
        return self._as_device_array().device_ctypes_pointer

    def copy_to_host(self, ary: Array | None = None, stream: StreamLike = 0) -> Array:
        return self._as_device_array().copy_to_host(ary, stream)

    def copy_to_device(self, ary: Array, stream: StreamLike = 0) -> None:
        self._as_device_array().copy_to_device(ary, stream)


def _allocate(kind: int, flags: int, stream: StreamLike, *written: Any) -> Any:
    shape, dtype, strides = layout(*written)
    allocation, address = _views.allocate_bytes(kind, shape, strides, dtype.itemsize, flags)
    if kind == _views.PINNED:
        return _core.array_at(np.ndarray, address, dtype, shape, strides, allocation, True)
    start = allocation.address
    shift = _core.current_device().mapped_address(start) - start if kind == _views.MAPPED else 0
    mapping = _Mapping(allocation, shift, stream)
    return _core.array_at(MappedArray, address, dtype, shape, strides, mapping, True)


def pinned_array(
    shape: Shape, dtype: DTypeLike = np.float64, strides: Shape | None = None, order: str = "C"
) -> Array:
    """A NumPy array in page-locked memory, which copies reach faster, and without waiting."""
    array: Array = _allocate(_views.PINNED, 0, 0, shape, dtype, strides, order)
    return array


def mapped_array(
    shape: Shape,
    dtype: DTypeLike = np.float64,
    strides: Shape | None = None,
    order: str = "C",
    stream: StreamLike = 0,
    portable: bool = False,
    wc: bool = False,
) -> MappedArray:
    """A NumPy array in page-locked memory, which kernels read and write across the bus."""
    flags = (_PORTABLE if portable else 0) | (_WRITE_COMBINED if wc else 0)
    array: MappedArray = _allocate(_views.MAPPED, flags, stream, shape, dtype, strides, order)
    return array


def managed_array(
    shape: Shape,
    dtype: DTypeLike = np.float64,
    strides: Shape | None = None,
    order: str = "C",
    stream: StreamLike = 0,
    attach_global: bool = True,
) -> MappedArray:
    """A NumPy array whose pages the driver moves to whichever side touches them."""
    flags = _ATTACH_GLOBAL if attach_global else _ATTACH_HOST
    array: MappedArray = _allocate(_views.MANAGED, flags, stream, shape, dtype, strides, order)
    return array


def pinned_array_like(ary: Any) -> Array:
    """As `pinned_array`, with another array's shape, dtype and order."""
    return pinned_array(ary.shape, ary.dtype, order=order_of(ary))


def mapped_array_like(
    ary: Any, stream: StreamLike = 0, portable: bool = False, wc: bool = False
) -> MappedArray:
    """As `mapped_array`, with another array's shape, dtype and order."""
    return mapped_array(ary.shape, ary.dtype, None, order_of(ary), stream, portable, wc)


@contextlib.contextmanager
def _pinning(array: Array, *, is_mapped: bool) -> Iterator[int]:
    """Gives how far the device's addresses are from the host's, if the memory is mapped."""
    if not isinstance(array, np.ndarray):
        raise TypeError(f"expected a NumPy array, not {type(array).__name__}")
    _views.checked_dtype(array.dtype)
    if not array.size:
        yield 0
        return
    start, end = byte_bounds(array)
    device = _core.current_device()
    device.pin(start, end - start, is_mapped)
    try:
        yield device.mapped_address(start) - start if is_mapped else 0
    finally:
        device.unpin(start)


@contextlib.contextmanager
def pinned(*arylist: Array) -> Iterator[None]:
    """Page-locks NumPy arrays for the length of a `with` block."""
    with contextlib.ExitStack() as stack:
        for array in arylist:
            stack.enter_context(_pinning(array, is_mapped=False))
        yield


@contextlib.contextmanager
def mapped(*arylist: Array, stream: StreamLike = 0) -> Iterator[Any]:
    """Lets kernels use NumPy arrays in place during a `with` block, through what it gives.

    That is a mapped array, or a list of them. After the block they are plain host arrays.
    """
    with contextlib.ExitStack() as stack:
        views = []
        for array in arylist:
            mapping = _Mapping(array, stack.enter_context(_pinning(array, is_mapped=True)), stream)
            stack.callback(setattr, mapping, "is_open", False)
            address, is_writable = _core.address_of(array), array.flags.writeable
            views.append(
                _core.array_at(
                    MappedArray,
                    address,
                    array.dtype,
                    array.shape,
                    array.strides,
                    mapping,
                    is_writable,
                )
            )
        yield views[0] if len(views) == 1 else views
