"""Counts what the mock driver is asked to do."""

import contextlib
import ctypes
import os

_CALLS = {
    "launches": ["cuLaunchKernel"],
    "uploads": ["cuMemcpyHtoD_v2", "cuMemcpyHtoDAsync_v2"],
    "downloads": ["cuMemcpyDtoH_v2", "cuMemcpyDtoHAsync_v2"],
    "waits": ["cuStreamSynchronize", "cuCtxSynchronize"],
    "allocations": ["cuMemAlloc_v2"],
    "managed": ["cuMemAllocManaged"],
    "modules": ["cuModuleLoadDataEx"],
}


def _totals():
    count = ctypes.CDLL(os.environ["NUMBA_CUDA_DRIVER"]).cuMockCallCount
    return {kind: sum(count(name.encode()) for name in names) for kind, names in _CALLS.items()}


@contextlib.contextmanager
def counting():
    """Gives a dict, which holds the number of calls of each kind once the block has ended."""
    counts, before = {}, _totals()
    yield counts
    counts.update({kind: total - before[kind] for kind, total in _totals().items()})
