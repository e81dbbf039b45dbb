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


def get_thread_id() -> int:
    """The running thread's number in a parallel loop, from 0. Outside of one it is 0."""
    return 0
