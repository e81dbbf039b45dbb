"""`measure.py ENGINE tiny|full` checks and times one engine, and prints its seconds as JSON."""

import importlib
import json
import sys
import time
from collections.abc import Callable
from functools import partial
from types import ModuleType

import numpy as np
from jobs import Job, make_jobs
from kernels import define
from nvcc_kernel import NvccKernel


def seconds_on_gpu(cuda: ModuleType, launch: Callable[[], None], count: int) -> float:
    start, end = cuda.event(), cuda.event()
    launch()  # keeps the GPU busy while the first timed launch is prepared
    start.record()
    for _ in range(count):
        launch()
    end.record()
    end.synchronize()
    return start.elapsed_time(end) / 1000 / count


def seconds_on_host(cuda: ModuleType, launch: Callable[[], None], count: int) -> float:
    cuda.synchronize()
    start = time.perf_counter()
    for _ in range(count):
        launch()
    return (time.perf_counter() - start) / count


def prepare(cuda: ModuleType, engine: str, name: str, job: Job):
    """Compiles a kernel and launches it once. Gives the launch, its output, and the seconds."""
    arrays = [cuda.to_device(array) for array in (*job.inputs, np.zeros_like(job.expected))]
    cuda.synchronize()
    start = time.perf_counter()
    if engine == "nvcc":
        kernel = NvccKernel(name, cuda.get_current_device().compute_capability)
    else:
        kernel = cuda.jit(define(cuda)[name])
    launch = partial(kernel[job.blocks, job.threads], *arrays, np.int32(job.n))
    launch()
    return launch, arrays[-1], time.perf_counter() - start


def measure(engine: str, tiny: bool) -> dict[str, dict[str, float]]:
    cuda = importlib.import_module("numba.cuda" if engine == "numba-cuda" else "mulga.cuda")
    rounds, launches = (range(1), 1) if tiny else (range(7), 20)
    jobs = make_jobs(tiny)
    tables: dict[str, dict[str, float]] = {"kernel": {}, "launch": {}, "compile": {}}
    empty, _, seconds = prepare(cuda, engine, "nothing", make_jobs(tiny=True)[0])
    tables["compile"]["an empty kernel, a process's first"] = seconds
    for job in jobs:
        launch, output, tables["compile"][job.name] = prepare(cuda, engine, job.name, job)
        job.check(output.copy_to_host())
        tables["kernel"][job.name] = min(seconds_on_gpu(cuda, launch, launches) for _ in rounds)
    if engine != "nvcc":  # whose launches here go through ctypes
        best = min(seconds_on_host(cuda, empty, 10 * launches) for _ in rounds)
        tables["launch"]["three arrays and a number"] = best
    return tables


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1], tiny=sys.argv[2] == "tiny")))
