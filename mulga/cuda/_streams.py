"""Streams and events. On the CPU, work is over when the call that starts it returns."""

import atexit
import contextlib
import ctypes
import operator
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NoReturn, Self

from mulga import _core
from mulga.cuda._errors import CudaAPIError, CudaDriverError

if TYPE_CHECKING:
    import asyncio

LEGACY = 1
_PER_THREAD = 2
_INVALID_HANDLE = 400

#: A stream, 0 or None for the default one, or another library's stream with `__cuda_stream__`.
StreamLike = Any

# The streams whose callbacks have yet to run, by callback.
_awaited: dict[object, "Stream"] = {}


class Stream:
    """A queue of launches and copies, which run in order while the host goes on."""

    def __init__(self, handle: int, owner: _core.Device | None = None) -> None:
        self._handle = handle
        self._owner = owner

    def __del__(self) -> None:
        if self._owner is not None:
            self._owner.destroy_stream(self._handle)

    def __repr__(self) -> str:
        if self._owner is None and self._handle <= _PER_THREAD:
            kind = ("Default", "Legacy default", "Per-thread default")[self._handle]
            return f"<{kind} CUDA stream>"
        return f"<{'External ' if self.external else ''}CUDA stream {self._handle}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a stream cannot be copied or pickled")

    def __int__(self) -> int:
        return self._handle or LEGACY

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self._handle

    @property
    def handle(self) -> ctypes.c_void_p:
        """The `CUstream`."""
        return ctypes.c_void_p(self._handle)

    @property
    def external(self) -> bool:
        return self._owner is None and self._handle > _PER_THREAD

    def synchronize(self) -> None:
        """Waits for the stream's work."""
        _core.current_device().synchronize_stream(self._handle)

    def query(self) -> bool:
        """Whether the stream's work has ended."""
        return _core.current_device().is_stream_done(self._handle)

    @contextlib.contextmanager
    def auto_synchronize(self) -> Iterator[Self]:
        """Waits for the stream at the end of the block."""
        yield self
        self.synchronize()

    def add_callback(self, callback: Callable[[Self, int, Any], object], arg: Any = None) -> None:
        """Has `callback(stream, 0, arg)` called, on any thread, after the stream's work so far.

        The callback must not use the GPU. Later work on the stream waits for it.
        """
        if not callable(callback):
            raise TypeError(f"the callback must be callable, not {callback!r}")

        def run() -> None:
            try:
                callback(self, 0, arg)
            finally:
                del _awaited[run]

        _awaited[run] = self
        try:
            _core.current_device().add_callback(self._handle, run)
        except Exception:
            del _awaited[run]
            raise

    def async_done(self) -> "asyncio.Future[Self]":
        """An awaitable that gives this stream once its work so far has ended."""
        import asyncio

        loop = asyncio.get_running_loop()
        future: asyncio.Future[Self] = loop.create_future()

        def finish() -> None:
            if not future.done():
                future.set_result(self)

        self.add_callback(lambda *_: loop.call_soon_threadsafe(finish))
        return future


class Event:
    """A point in a stream's work, to wait for or to time."""

    _owner: _core.Device | None = None

    def __init__(self, timing: bool) -> None:
        device = _core.current_device()
        self._handle = device.create_event(timing)
        self._owner = device
        self._is_timed = timing
        self._is_recorded = False

    def __del__(self) -> None:
        if self._owner is not None:
            self._owner.destroy_event(self._handle)

    def __reduce__(self) -> NoReturn:
        raise TypeError("an event cannot be copied or pickled")

    def record(self, stream: StreamLike = 0) -> None:
        """Puts the event after the stream's work so far."""
        _core.current_device().record_event(self._handle, handle_of(stream))
        self._is_recorded = True

    def wait(self, stream: StreamLike = 0) -> None:
        """Makes the stream's later work wait for the event."""
        _core.current_device().wait_for_event(handle_of(stream), self._handle)

    def query(self) -> bool:
        """Whether the work before the event has ended."""
        return _core.current_device().is_event_done(self._handle)

    def synchronize(self) -> None:
        """Waits for the work before the event."""
        _core.current_device().synchronize_event(self._handle)

    def elapsed_time(self, evtend: "Event") -> float:
        """The milliseconds from this event to a later one. Both must have happened."""
        if not all(end._is_timed and end._is_recorded for end in (self, evtend)):
            raise CudaAPIError(_INVALID_HANDLE, "both events must be recorded, and have timing")
        return _core.current_device().milliseconds_between(self._handle, evtend._handle)


def handle_of(stream: StreamLike) -> int:
    """The driver's handle of anything that may be given as a stream."""
    if isinstance(stream, Stream):
        return stream._handle
    if stream is None or (isinstance(stream, int) and stream == 0):
        return 0
    protocol = getattr(stream, "__cuda_stream__", None)
    if protocol is None:
        raise TypeError(
            f"expected a stream or 0, not {stream!r}: wrap a raw handle in cuda.external_stream"
        )
    return int((protocol() if callable(protocol) else protocol)[1])


def order_streams(first: int, then: int) -> None:
    """Makes later work on one stream wait for another's work so far. The host doesn't wait."""
    if (first or LEGACY) != (then or LEGACY):
        marker = Event(timing=False)
        marker.record(Stream(first))
        marker.wait(Stream(then))


def stream() -> Stream:
    """Makes a stream on the thread's device."""
    device = _core.current_device()
    return Stream(device.create_stream(), device)


def default_stream() -> Stream:
    """The stream that 0 stands for, which is the legacy one."""
    return Stream(0)


def legacy_default_stream() -> Stream:
    """The stream that waits for the others, and that they wait for."""
    return Stream(LEGACY)


def per_thread_default_stream() -> Stream:
    """The calling thread's own stream."""
    return Stream(_PER_THREAD)


def external_stream(ptr: int) -> Stream:
    """Wraps a `CUstream` that another library owns."""
    if operator.index(ptr) < 0:
        raise ValueError(f"a stream's handle cannot be {ptr}")
    return Stream(operator.index(ptr))


def event(timing: bool = True) -> Event:
    """Makes an event on the thread's device."""
    return Event(bool(timing))


def event_elapsed_time(evtstart: Event, evtend: Event) -> float:
    """The milliseconds between two events that have happened."""
    return evtstart.elapsed_time(evtend)


@atexit.register
def _finish_callbacks() -> None:
    """The driver must not call into an interpreter that has gone."""
    for waiting in list(_awaited.values()):
        with contextlib.suppress(CudaDriverError):
            waiting.synchronize()
