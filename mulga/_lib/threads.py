"""prange and the functions that manage the thread pool."""

from typing import Any

from mulga import _threads, types
from mulga._lib.intrinsics import (
    call_runtime,
    cast,
    field,
    load_cell,
    make_struct,
    new_cell,
    store_cell,
    thread_id,
    weaken,
)
from mulga._lib.iteration import range_implementation
from mulga._lib.kinds import is_integer
from mulga._lib.registry import implements, implements_method, overload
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


class _ChunkSizeContext(types._Struct):
    """The size to set, and a cell for the one to restore."""

    @property
    def name(self) -> str:
        return "parallel_chunksize"


_ONE_SIZE = types.Tuple([int64])


@implements(_threads.parallel_chunksize, each=is_integer)
def parallel_chunksize(n: Any) -> Any:
    return make_struct(_ChunkSizeContext, cast(n, int64), new_cell(_ONE_SIZE))


@implements_method(_ChunkSizeContext, "__enter__")
def _enter(context: Any) -> None:
    store_cell(field(context, 1), _ONE_SIZE, 0, set_parallel_chunksize(field(context, 0)))


@implements_method(_ChunkSizeContext, "__exit__")
def _exit(context: Any, *exception: Any) -> None:
    set_parallel_chunksize(load_cell(field(context, 1), _ONE_SIZE, 0))


@implements(_threads.get_thread_id)
def get_thread_id() -> Any:
    return weaken(thread_id())
