"""The clocks of the `time` module. They are the interpreter's, so readings of both compare."""

import time
from typing import Any

from mulga._lib.intrinsics import call_runtime, weaken
from mulga._lib.registry import implements
from mulga.types import int64

_CLOCKS = {
    "time": time.CLOCK_REALTIME,
    "monotonic": time.CLOCK_MONOTONIC,
    "perf_counter": time.CLOCK_MONOTONIC,
    "process_time": time.CLOCK_PROCESS_CPUTIME_ID,
    "thread_time": time.CLOCK_THREAD_CPUTIME_ID,
}


def _register(name: str, clock: int) -> None:
    @implements(getattr(time, f"{name}_ns"))
    def nanoseconds() -> Any:
        return weaken(call_runtime("mulga_read_clock", int64, clock))

    @implements(getattr(time, name))
    def seconds() -> Any:
        return float(nanoseconds()) / 1e9


for _name, _clock in _CLOCKS.items():
    _register(_name, _clock)
