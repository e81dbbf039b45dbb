"""The devices of this process, and each thread's choice among them."""

import contextlib
import ctypes
import functools
import operator
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, ParamSpec, Self, TypeVar

from mulga import _core
from mulga.cuda._attributes import ATTRIBUTES
from mulga.cuda._errors import CudaSupportError

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")

_OLDEST = (6, 0)


class MemoryInfo(NamedTuple):
    free: int
    total: int


class _Entered(threading.local):
    """The devices that the thread's `with` blocks will go back to."""

    def __init__(self) -> None:
        self.previous: list[_core.Device] = []


_entered = _Entered()


class Device:
    """A GPU, or the CPU in its place. In a `with` block, it is the thread's device.

    The driver's attributes are named as in `cuda.h`, for example `MULTIPROCESSOR_COUNT`.
    """

    def __init__(self, core: _core.Device) -> None:
        self._core = core
        self.id = core.ordinal
        self.name = core.name().encode()
        self.compute_capability: tuple[int, int] = (
            self.COMPUTE_CAPABILITY_MAJOR,
            self.COMPUTE_CAPABILITY_MINOR,
        )
        self.supports_float16 = True
        self._context = Context(self)

    def __repr__(self) -> str:
        return f"<CUDA device {self.id} {self.name.decode()!r}>"

    def __getattr__(self, name: str) -> int:
        value = self._core.attribute(ATTRIBUTES[name]) if name in ATTRIBUTES else -1
        if value < 0:
            raise AttributeError(f"the device has no attribute {name!r}")
        return value

    def __enter__(self) -> Self:
        previous = _core.current_device()
        self._core.select()
        _entered.previous.append(previous)
        return self

    def __exit__(self, *exception: object) -> None:
        _entered.previous.pop().select()

    @property
    def uuid(self) -> str | None:
        """As `nvidia-smi` prints it. None for the CPU."""
        from uuid import UUID

        raw = self._core.uuid()
        return f"GPU-{UUID(bytes=raw)}" if raw else None

    def get_primary_context(self) -> "Context":
        return self._context

    def reset(self) -> None:
        """Waits for the device, and gives back the memory of deleted arrays."""
        with self:
            self._core.synchronize()
            self._core.clean_up()


class _Deallocations:
    def __init__(self, core: _core.Device) -> None:
        self._core = core

    def clear(self) -> None:
        """Gives back the memory of deleted arrays now."""
        self._core.clean_up()


class Context:
    """A device's primary context."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.deallocations = _Deallocations(device._core)

    def __repr__(self) -> str:
        return f"<CUDA context of device {self.device.id}>"

    @property
    def handle(self) -> ctypes.c_void_p:
        """The `CUcontext`. Null on the CPU."""
        with self.device:
            return ctypes.c_void_p(self.device._core.select())

    def get_memory_info(self) -> MemoryInfo:
        """The device's free and total memory, in bytes."""
        with self.device:
            return MemoryInfo(*self.device._core.memory_info())

    def synchronize(self) -> None:
        with self.device:
            synchronize()

    def reset(self) -> None:
        self.device.reset()


class _DeviceList(Sequence[Device]):
    """Looks for the devices only when it is read."""

    def __getitem__(self, index: Any) -> Any:
        return _devices()[index]

    def __len__(self) -> int:
        return len(_devices())

    def __repr__(self) -> str:
        return ", ".join(map(repr, self))

    @property
    def current(self) -> Device:
        return get_current_device()

    @property
    def lst(self) -> list[Device]:
        return list(self)


gpus = _DeviceList()


@functools.cache
def _devices() -> tuple[Device, ...]:
    return tuple(map(Device, _core.platform()[0]))


@functools.cache
def is_gpu() -> bool:
    """As `is_available`, but raises if `MULGA_CUDA_DEVICE` cannot be obeyed."""
    return _core.platform()[1]


def require_gpu(what: str) -> None:
    if not is_gpu():
        reason = _core.platform()[2] or "MULGA_CUDA_DEVICE is cpu"
        raise CudaSupportError(f"{what} needs a GPU, but the device is the CPU, because {reason}")


def is_available() -> bool:
    """Whether kernels run on a real GPU."""
    try:
        return is_gpu()
    except CudaSupportError:
        return False


def cuda_error() -> str | None:
    """Why no GPU could be used, if one was looked for."""
    try:
        return _core.platform()[2] or None
    except CudaSupportError as error:
        return str(error)


def is_float16_supported() -> bool:
    return get_current_device().supports_float16


def list_devices() -> Sequence[Device]:
    """The GPUs, or the CPU alone where it stands in for them."""
    return gpus


def get_current_device() -> Device:
    """The calling thread's device."""
    return _devices()[_core.current_device().ordinal]


def select_device(device_id: int) -> Device:
    """Makes a device the calling thread's."""
    if not 0 <= operator.index(device_id) < len(gpus):
        raise IndexError(f"there is no device {device_id}: the last is {len(gpus) - 1}")
    device = _devices()[device_id]
    device._core.select()
    return device


def current_context(devnum: int | None = None) -> Context:
    """The context of the calling thread's device, which `devnum` selects first."""
    return (get_current_device() if devnum is None else select_device(devnum))._context


def require_context(fn: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """Decorates a function that calls a CUDA library, so that a context is current in it."""

    @functools.wraps(fn)
    def with_context(*args: _Parameters.args, **kwargs: _Parameters.kwargs) -> _Result:
        _core.current_device()
        return fn(*args, **kwargs)

    return with_context


def synchronize() -> None:
    """Waits until every launch and copy on the thread's device has ended."""
    _core.current_device().synchronize()


def close() -> None:
    """Waits for the thread's device, gives back deleted arrays' memory, and deselects it.

    Live arrays stay valid, as does whatever other libraries have on the device.
    """
    device = get_current_device()
    device.reset()
    device._core.deselect()


@contextlib.contextmanager
def defer_cleanup() -> Iterator[None]:
    """Keeps deleted arrays' memory during the block, since giving it back waits for the device."""
    device = _core.current_device()
    device.defer_cleanup(1)
    try:
        yield
    finally:
        device.defer_cleanup(-1)


def detect() -> bool:
    """Prints the GPUs, and returns whether any can be used."""
    if not is_available():
        print(f"Found 0 CUDA devices: {cuda_error() or 'MULGA_CUDA_DEVICE is cpu'}")
        return False
    print(f"Found {len(gpus)} CUDA devices")
    for device in gpus:
        verdict = "SUPPORTED" if device.compute_capability >= _OLDEST else "NOT SUPPORTED"
        print(f"id {device.id}  {device.name.decode()}  [{verdict}]")
        print("    Compute capability: {}.{}".format(*device.compute_capability))
        print(f"    Multiprocessors: {device.MULTIPROCESSOR_COUNT}")
        print(f"    UUID: {device.uuid}")
    return True
