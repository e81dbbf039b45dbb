"""Lends device memory to other libraries. The CPU device's is never passed off as a GPU's."""

from typing import Any

from mulga import _core
from mulga.cuda import _copies
from mulga.cuda._device import is_gpu
from mulga.cuda._streams import LEGACY, order_streams
from mulga.cuda._views import View

# `DLDeviceType`.
DLPACK_CPU, DLPACK_CUDA = 1, 2
_NO_ORDERING = -1


def address(memory: View) -> int:
    return _core.address_of(memory) if memory.size else 0


def array_interface(memory: View, stream: int) -> dict[str, Any]:
    if not is_gpu():
        raise AttributeError(
            "an array on the CPU device has no __cuda_array_interface__: use DLPack, or copy it"
        )
    interface = {
        "version": 3,
        "shape": memory.shape,
        "typestr": memory.dtype.str,
        "data": (address(memory), not memory.flags.writeable),
        "strides": None if memory.flags.c_contiguous else memory.strides,
        # Never None: a kernel may still be writing, and the legacy stream follows all of ours.
        "stream": stream or LEGACY,
    }
    if memory.dtype.names is not None:
        interface["descr"] = memory.dtype.descr
    return interface


def dlpack_device(ordinal: int) -> tuple[int, int]:
    return (DLPACK_CUDA, ordinal) if is_gpu() else (DLPACK_CPU, 0)


def dlpack(
    memory: View,
    ordinal: int,
    own_stream: int,
    *,
    stream: int | None = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> object:
    """The keywords are those of `__dlpack__`. NumPy makes the capsule, and we name its device."""
    device = dlpack_device(ordinal)
    options: dict[str, Any] = {} if max_version is None else {"max_version": max_version}
    if dl_device is not None and tuple(dl_device) != device:
        if tuple(dl_device) != (DLPACK_CPU, 0) or copy is False:
            raise BufferError(f"the array is on device {device}, and cannot go to {dl_device}")
        return _copies.fetch(memory, own_stream).__dlpack__(**options)
    _check_stream(stream)
    if copy:
        memory = _copies.duplicate(memory, own_stream)
    capsule = memory.__dlpack__(**options)
    _core.swap_dlpack_device(capsule, *device)
    if is_gpu() and stream != _NO_ORDERING:
        # A kernel on any of our streams may be writing, and the legacy one follows them all.
        for pending in {LEGACY, own_stream or LEGACY}:
            order_streams(pending, stream or LEGACY)
    return capsule


def _check_stream(stream: object) -> None:
    if stream is None:
        return
    if not isinstance(stream, int):
        raise TypeError(f"stream must be an integer or None, not {stream!r}")
    if stream == 0 or stream < _NO_ORDERING:
        raise ValueError(f"stream cannot be {stream}: the legacy default stream is 1")
