"""Barriers and fences."""

from typing import Any

from mulga._lib.gpu_intrinsics import as_int32, barrier, fence
from mulga._lib.intrinsics import truth

_BLOCK, _COUNT, _AND, _OR, _GRID = range(5)
_BLOCK_FENCE, _DEVICE_FENCE, _SYSTEM_FENCE, _SLEEP = range(4)


def syncthreads() -> None:
    """Waits until all the block's threads have come here, or have returned."""
    barrier(_BLOCK, True)


def syncthreads_count(predicate: Any) -> Any:
    """`syncthreads`, giving the number of threads whose predicate is true."""
    return barrier(_COUNT, truth(predicate))


def syncthreads_and(predicate: Any) -> Any:
    """`syncthreads`, giving 1 if every thread's predicate is true, else 0."""
    return barrier(_AND, truth(predicate))


def syncthreads_or(predicate: Any) -> Any:
    """`syncthreads`, giving 1 if any thread's predicate is true, else 0."""
    return barrier(_OR, truth(predicate))


def threadfence_block() -> None:
    """The block sees this thread's earlier writes before its later ones."""
    fence(_BLOCK_FENCE)


def threadfence() -> None:
    """The device sees this thread's earlier writes before its later ones."""
    fence(_DEVICE_FENCE)


def threadfence_system() -> None:
    """The host and all devices see this thread's earlier writes before its later ones."""
    fence(_SYSTEM_FENCE)


def nanosleep(ns: Any) -> None:
    """Lets other threads run for about that many nanoseconds."""
    fence(_SLEEP, as_int32(ns, "nanosleep() takes an integer"))


class GridGroup:
    """All the threads of a launch."""

    @staticmethod
    def sync() -> Any:
        """Waits until all of them have come here."""
        return barrier(_GRID, True)


_THIS_GRID = GridGroup()


class cg:
    """Cooperative groups."""

    @staticmethod
    def this_grid() -> Any:
        """The group of all the launch's threads."""
        return _THIS_GRID

    GridGroup = GridGroup
