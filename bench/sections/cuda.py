"""CUDA kernels on the CPU device, against the best `prange` loops that Numba has for each job.

Both sides run on the same number of threads, and write into arrays that exist already.
"""

import importlib
import os
import time
from collections.abc import Callable

import numpy as np

from bench.kernels import KERNEL_JOBS, KernelJob
from bench.report import Report
from bench.sections.parallel import PAUSE
from bench.settings import REFERENCE, Settings


def best_times(calls: list[Callable[[], object]], rounds: range) -> list[float]:
    times = [np.inf] * len(calls)
    for _ in rounds:
        for index, call in enumerate(calls):
            time.sleep(PAUSE)
            start = time.perf_counter()
            call()
            times[index] = min(times[index], time.perf_counter() - start)
    return times


def race(job: KernelJob, rounds: range) -> list[float]:
    """The times of Numba's loops and of the kernel. Raises unless they agree."""
    cuda = importlib.import_module("mulga.cuda")
    loops = importlib.import_module(REFERENCE).njit(parallel=True)(job.loops)
    arrays = job.arrays()
    on_device = [cuda.to_device(array) for array in arrays]
    kernel = cuda.jit(job.kernel)[job.blocks(arrays[-1].shape), job.threads]

    def launch() -> None:
        kernel(*on_device)
        cuda.synchronize()

    loops(*arrays)
    launch()
    np.testing.assert_array_equal(on_device[-1].copy_to_host(), arrays[-1])
    return best_times([lambda: loops(*arrays), launch], rounds)


def measure(settings: Settings, report: Report) -> None:
    if settings.subject == REFERENCE:
        return
    os.environ["MULGA_CUDA_DEVICE"] = "cpu"
    report.table("CUDA kernels on the CPU", "numba prange", settings.subject)
    for job in KERNEL_JOBS:
        with report.attempt(job.name):
            reference, subject = race(job, settings.rounds(20))
            report.row(job.name, reference, subject, job.target)
