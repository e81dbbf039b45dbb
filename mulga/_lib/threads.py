"""prange and the functions that manage the thread pool."""

from typing import Any

from mulga import _threads
from mulga._lib.intrinsics import call_runtime, cast, thread_id, weaken
from mulga._lib.iteration import range_implementation
from mulga._lib.kinds import is_integer
from mulga._lib.registry import implements, overload
from mulga.types import Type, int64


@overload(_threads.prange)
def choose_prange(*bounds: Type) -> Any:
    return range_implementation(bounds, parallel=True)


@implements(_threads.get_num_threads)
def get_num_threads() -> Any:
    return weaken(call_runtime("mulga_get_num_threads", int64))


@implements(_threads.set_num_threads, each=is_integer)
def set_num_threads(n: Any) -> None:
    if call_runtime("mulga_set_num_threads", int64, cast(n, int64)) == 0:
        raise ValueError(f"the number of threads must be from 1 to the pool's size, not {n}")


@implements(_threads.get_parallel_chunksize)
def get_parallel_chunksize() -> Any:
    return weaken(call_runtime("mulga_get_chunk_size", int64))


@implements(_threads.set_parallel_chunksize, each=is_integer)
def set_parallel_chunksize(n: Any) -> Any:
    if cast(n, int64) < 0:
        raise ValueError(f"the chunk size must be a non-negative int64, not {n}")
    return weaken(call_runtime("mulga_set_chunk_size", int64, cast(n, int64)))


@implements(_threads.get_thread_id)
def get_thread_id() -> Any:
    return weaken(thread_id())
