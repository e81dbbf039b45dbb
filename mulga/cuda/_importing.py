"""Uses other libraries' arrays without a copy, through DLPack or `__cuda_array_interface__`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mulga import _core
from mulga.cuda import _views
from mulga.cuda._arrays import DeviceArray
from mulga.cuda._device import is_gpu, require_gpu
from mulga.cuda._exporting import DLPACK_CPU, DLPACK_CUDA
from mulga.cuda._host_memory import MappedArray
from mulga.cuda._streams import LEGACY, Stream, StreamLike, handle_of
from mulga.cuda._views import View

_DLPACK_MANAGED = 13


class _Taken:
    """Hands NumPy a capsule that we have already asked for."""

    def __init__(self, capsule: object) -> None:
        self._capsule = capsule

    def __dlpack__(self, **requests: object) -> object:
        return self._capsule


def has_dlpack_on_gpu(obj: Any) -> bool:
    if not hasattr(obj, "__dlpack__") or not hasattr(obj, "__dlpack_device__"):
        return False
    return obj.__dlpack_device__()[0] in (DLPACK_CUDA, _DLPACK_MANAGED)


def is_cuda_array(obj: object) -> bool:
    """Whether a kernel can use the object's memory without a copy."""
    if isinstance(obj, MappedArray):
        return obj._on_device() is not None
    return (
        isinstance(obj, DeviceArray)
        or has_dlpack_on_gpu(obj)
        or hasattr(obj, "__cuda_array_interface__")
    )


def as_cuda_array(obj: Any, sync: bool = True) -> DeviceArray:
    """A device array over another library's memory, which it keeps alive.

    Unless `sync` is false, it first waits for the stream that the producer names.
    """
    if isinstance(obj, DeviceArray):
        return obj.bind(obj.stream)
    if isinstance(obj, MappedArray) and (memory := obj._on_device()) is not None:
        return DeviceArray(memory)
    if (interface := getattr(obj, "__cuda_array_interface__", None)) is not None:
        return from_cuda_array_interface(interface, obj, sync)
    if has_dlpack_on_gpu(obj):
        return from_dlpack(obj)
    raise TypeError(f"a {type(obj).__name__} does not implement the CUDA array interface")


def from_cuda_array_interface(
    desc: Mapping[str, Any], owner: object = None, sync: bool = True
) -> DeviceArray:
    """A device array over the memory that `desc` describes. It keeps `owner` alive."""
    memory, handle = read_interface(desc, owner)
    if handle is None:
        return DeviceArray(memory)
    stream = Stream(handle)
    if sync:
        stream.synchronize()
    return DeviceArray(memory, stream)


def from_dlpack(obj: Any, stream: StreamLike = 0) -> DeviceArray:
    """A device array over another library's memory, which is ready for work on `stream`."""
    return DeviceArray(read_dlpack(obj, handle_of(stream)), stream)


def read_interface(desc: Mapping[str, Any], owner: object) -> tuple[View, int | None]:
    """The memory, and the stream that has work on it."""
    require_gpu("another library's GPU array")
    if desc.get("mask") is not None:
        raise NotImplementedError("masked arrays are not supported")
    if desc.get("stream") == 0:
        raise ValueError("the stream of a CUDA array interface cannot be 0")
    dtype = np.dtype(desc["typestr"])
    if dtype.kind == "V" and "descr" in desc:
        dtype = np.lib.format.descr_to_dtype(desc["descr"])
    dtype, shape = _views.checked_dtype(dtype), _views.checked_shape(desc["shape"])
    strides = desc.get("strides") or _views.dense_strides(shape, dtype.itemsize)
    address, is_read_only = desc["data"]
    if not address and 0 not in shape:
        raise ValueError("the CUDA array interface has a null pointer")
    memory = _core.array_at(View, address or 0, dtype, shape, strides, (owner,), not is_read_only)
    return memory, desc.get("stream")


def read_dlpack(obj: Any, stream: int) -> View:
    kind, ordinal = obj.__dlpack_device__()
    if kind in (DLPACK_CUDA, _DLPACK_MANAGED):
        require_gpu("another library's GPU array")
        current = _core.current_device().ordinal
        if kind == DLPACK_CUDA and ordinal != current:
            raise BufferError(f"the array is on GPU {ordinal}, but this thread uses GPU {current}")
    elif is_gpu() or kind != DLPACK_CPU:
        raise BufferError("the array is not in this device's memory: use cuda.to_device")
    view: View = _take_capsule(
        View, _ask_for_capsule(obj, (stream or LEGACY) if is_gpu() else None)
    )
    return view


def read_host_dlpack(obj: Any) -> Any:
    """As `np.from_dlpack`, whose result is always read-only in older versions."""
    if obj.__dlpack_device__()[0] != DLPACK_CPU:
        return np.from_dlpack(obj)
    return _take_capsule(np.ndarray, _ask_for_capsule(obj, None))


def _take_capsule(cls: type, capsule: object) -> Any:
    # NumPy reads the layout and takes ownership, but only of what it believes is on the host.
    *device, is_read_only = _core.swap_dlpack_device(capsule, DLPACK_CPU, 0)
    try:
        model = np.from_dlpack(_Taken(capsule))  # type: ignore[arg-type]
    finally:
        _core.swap_dlpack_device(capsule, *device)
    return _core.array_at(
        cls,
        _core.address_of(model),
        model.dtype,
        model.shape,
        model.strides,
        (model,),
        not is_read_only,
    )


def _ask_for_capsule(obj: Any, stream: int | None) -> object:
    if np.lib.NumpyVersion(np.__version__) >= "2.1.0":
        try:
            return obj.__dlpack__(stream=stream, max_version=(1, 0))
        except TypeError:
            pass  # a producer from before version 1
    return obj.__dlpack__(stream=stream)
