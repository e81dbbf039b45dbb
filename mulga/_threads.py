"""Parallel loops, as the interpreter sees them. Compiled code has its own versions of these."""

from collections.abc import Iterator
from operator import index
from typing import Any

import numpy as np

from mulga import _core


def prange(*bounds: int) -> range:
    """Like `range`, but under `parallel=True` the iterations may run on several threads."""
    return range(*bounds)


def pndindex(*shape: Any) -> Iterator[tuple[int, ...]]:
    """Like `np.ndindex`, but under `parallel=True` the first axis is split among threads."""
    return np.ndindex(*shape)


def get_num_threads() -> int:
    """The number of threads that this thread's parallel loops use."""
    return _core.get_num_threads()


def set_num_threads(n: int) -> None:
    """Set the number of threads that this thread's parallel loops use."""
    limit = _core.thread_limit()
    if not 1 <= index(n) <= limit:
        raise ValueError(f"The number of threads must be between 1 and {limit}")
    _core.set_num_threads(index(n))


def get_parallel_chunksize() -> int:
    """The iterations in each chunk of this thread's `prange` loops, or 0 if Mulga chooses."""
    return _core.get_chunk_size()


def set_parallel_chunksize(n: int) -> int:
    """Sets the iterations in each chunk of this thread's `prange` loops. Returns the old number.

    A loop never has more than 256 chunks, so those of a long one are larger.
    """
    if not 0 <= index(n) < 2**63:
        raise ValueError(f"the chunk size must be a non-negative int64, not {n}")
    return _core.set_chunk_size(index(n))


class parallel_chunksize:
    """Sets the chunk size for the length of a `with` block."""

    def __init__(self, n: int) -> None:
        self._size = n

    def __enter__(self) -> None:
        self._outer_size = set_parallel_chunksize(self._size)

    def __exit__(self, *exception: object) -> None:
        set_parallel_chunksize(self._outer_size)


def threading_layer() -> str:
    """The name of the thread pool. There is only Mulga's own."""
    return "mulga"


def get_thread_id() -> int:
    """The running thread's number in a parallel loop, from 0. Outside of one it is 0."""
    return 0
