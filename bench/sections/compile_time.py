"""The time from decoration to the first result, less a warm call.

Each round starts three processes, so that nothing is remembered from the round before. They take
turns on each program: Numba compiles it, we compile it with an empty disk cache, and then a process
that has never seen it finds it in that cache.
"""

import contextlib
import math
import multiprocessing
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from statistics import geometric_mean
from typing import Any

import numpy as np

from bench.program import Program
from bench.programs import PROGRAMS
from bench.report import Report
from bench.settings import REFERENCE, Settings

COMPILE_TARGET = 5.0
CACHE_TARGET = 30.0
SMALL_SIZE = 8  # or the noise in the run time would drown a cache hit


def unrelated(x):
    out = np.empty(len(x), dtype=np.float32)
    for i in range(len(x)):
        out[i] = math.tanh(x[i])
    return out


def warm_up(engine: str, cache: str) -> None:
    """Pays the costs that a process pays once: imports, and starting LLVM."""
    os.environ["MULGA_CACHE_DIR"] = cache
    timed_compile(engine, Program(unrelated, lambda rng, n: (rng.random(n),), SMALL_SIZE))


def timed_compile(engine: str, program: Program) -> tuple[Callable[..., Any], float]:
    """The engine's function, and the seconds that it took to compile."""
    first, second = program.arguments(SMALL_SIZE), program.arguments(SMALL_SIZE)
    start = time.perf_counter()
    function = program.decorate(engine)
    function(*first)
    compiled = time.perf_counter()
    function(*second)
    return function, (compiled - start) - (time.perf_counter() - compiled)


def seconds_to_compile_named(engine: str, name: str) -> float:
    return timed_compile(engine, PROGRAMS[name])[1]


@contextlib.contextmanager
def warm_processes(subject: str) -> Iterator[list[tuple[str, Executor]]]:
    with tempfile.TemporaryDirectory() as cache, contextlib.ExitStack() as stack:
        processes: list[tuple[str, Executor]] = []
        for engine in (REFERENCE, subject, subject):
            process = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
            stack.enter_context(process).submit(warm_up, engine, cache).result()
            processes.append((engine, process))
        yield processes


def best_times(settings: Settings, report: Report) -> dict[str, np.ndarray]:
    """For each program that compiles: Numba's time, ours, and ours from the cache."""
    best = {program.name: np.full(3, np.inf) for program in settings.programs}
    for _ in settings.rounds(4):
        with warm_processes(settings.subject) as processes:
            for name in list(best):
                so_far = best.pop(name)  # a program that fails stays out
                with report.attempt(name):
                    times = [
                        process.submit(seconds_to_compile_named, engine, name).result()
                        for engine, process in processes
                    ]
                    best[name] = np.minimum(so_far, times)
    return best


def print_rows(report: Report, best: dict[str, np.ndarray], column: int, target: float) -> None:
    for name, times in best.items():
        report.row(name, times[0], times[column])
    means = [geometric_mean(times[i] for times in best.values()) for i in (0, column)]
    report.row("geometric mean", means[0], means[1], target)


def measure(settings: Settings, report: Report) -> None:
    report.table("Compile time", *settings.engines)
    best = best_times(settings, report)
    if best:
        print_rows(report, best, 1, COMPILE_TARGET)
        report.table("Cache hit against Numba's compile", *settings.engines)
        print_rows(report, best, 2, CACHE_TARGET)
