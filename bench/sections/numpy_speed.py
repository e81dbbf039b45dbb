"""Whole-array programs against NumPy and Numba: run time, compile time and peak memory.

Each program has a new process, so that no engine remembers another's library code and a crash costs
one row. Everything runs on one thread, and run times are processor time.
"""

import importlib
import math
import multiprocessing
import os
import tempfile
import time
import tracemalloc
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from statistics import geometric_mean
from typing import Any
from unittest import mock

from bench.numpy_programs import NUMPY_PROGRAMS
from bench.program import Program
from bench.report import Report, size_in_bytes
from bench.sections.compile_time import timed_compile, warm_up
from bench.settings import Settings
from bench.timing import race

NUMPY_TARGET = 0.9
NUMBA_TARGET = 2.5
STENCIL_TARGET = 10.0
COMPILE_TARGET = 15.0
MEMORY_TARGET = 1.0

# A BLAS reads these as it loads. Its choice of kernels is left to the environment.
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}

Pair = tuple[float, float]  # the reference's figure, then the subject's


@dataclass
class Figures:
    """One program's seconds and bytes: the subject's unless named, and NaN if not measured."""

    run: float
    compile: float
    numpy_run: float
    numba_run: float = math.nan
    numba_compile: float = math.nan
    bytes: float = math.nan
    numpy_bytes: float = math.nan


def numpy_peak_bytes(program: Program) -> int:
    arguments = program.arguments()
    tracemalloc.start()
    program.function(*arguments)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def mulga_peak_bytes(program: Program, function: Callable[..., Any]) -> float:
    core = importlib.import_module("mulga._core")
    arguments = program.arguments()
    core.reset_peak_bytes()
    function(*arguments)
    return core.peak_bytes()


def measure_program(name: str, engines: list[str], rounds: range, cache: str) -> Figures:
    """Runs in a process of its own. The last engine is the subject."""
    warnings.filterwarnings("ignore", message=".*is faster on contiguous arrays")
    program = NUMPY_PROGRAMS[name]
    functions, compile_times = [], []
    for engine in reversed(engines):  # so that a refusal doesn't wait for Numba's compile
        warm_up(engine, cache)
        function, seconds = timed_compile(engine, program.written_for(engine))
        functions.insert(0, function)
        compile_times.insert(0, seconds)

    times = race(program, [program.function, *functions], rounds, clock=time.process_time)
    figures = Figures(run=times[-1], compile=compile_times[-1], numpy_run=times[0])
    if len(engines) > 1:
        figures.numba_run, figures.numba_compile = times[1], compile_times[0]
    if engines[-1] == "mulga":
        figures.numpy_bytes = numpy_peak_bytes(program)
        figures.bytes = mulga_peak_bytes(program, functions[-1])
    return figures


def measure_in_new_process(name: str, settings: Settings) -> Figures:
    engines = list(settings.engines) if settings.with_numba else [settings.subject]
    with (
        tempfile.TemporaryDirectory() as cache,
        mock.patch.dict(os.environ, ONE_THREAD),
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process,
    ):
        return process.submit(measure_program, name, engines, settings.rounds(12), cache).result()


def print_mean(report: Report, name: str, pairs: list[Pair], target: float) -> None:
    if pairs:
        reference, subject = map(geometric_mean, zip(*pairs))
        report.row(f"{name} of {len(pairs)}", reference, subject, target)


def print_against_numba(settings: Settings, report: Report, results: dict[str, Figures]) -> None:
    report.table("NumPy programs: against Numba", *settings.engines)
    runs = {name: (figures.numba_run, figures.run) for name, figures in results.items()}
    for name, pair in runs.items():
        report.row(name + (" (rewrite)" if NUMPY_PROGRAMS[name].rewrite else ""), *pair)
    stencils = [pair for name, pair in runs.items() if NUMPY_PROGRAMS[name].stencil]
    print_mean(report, "geometric mean", list(runs.values()), NUMBA_TARGET)
    print_mean(report, "stencils: geometric mean", stencils, STENCIL_TARGET)


def print_compile_ratios(settings: Settings, report: Report, results: dict[str, Figures]) -> None:
    report.table("NumPy programs: compile time", *settings.engines)
    compiles = {name: (figures.numba_compile, figures.compile) for name, figures in results.items()}
    for name, pair in compiles.items():
        report.row(name, *pair)
    print_mean(report, "geometric mean", list(compiles.values()), COMPILE_TARGET)


def print_compile_times(report: Report, results: dict[str, Figures]) -> None:
    report.heading("NumPy programs: compile time")
    for name, figures in results.items():
        report.time(name, figures.compile)
    report.time("geometric mean", geometric_mean(f.compile for f in results.values()))


def print_memory(report: Report, results: dict[str, Figures]) -> None:
    report.table("NumPy programs: peak memory", "numpy", "mulga")
    for name, figures in results.items():
        report.row(name, figures.numpy_bytes, figures.bytes, MEMORY_TARGET, size_in_bytes)


def measure(settings: Settings, report: Report) -> None:
    report.table("NumPy programs: against NumPy", "numpy", settings.subject)
    results: dict[str, Figures] = {}
    for program in settings.numpy_programs:
        with report.attempt(program.name):
            figures = results[program.name] = measure_in_new_process(program.name, settings)
            report.row(program.name, figures.numpy_run, figures.run, NUMPY_TARGET)
    if not results:
        return
    worst = min(results.values(), key=lambda figures: figures.numpy_run / figures.run)
    report.row("minimum", worst.numpy_run, worst.run)

    if settings.with_numba:
        print_against_numba(settings, report, results)
    if settings.subject != "mulga":
        return  # Numba's second compile in a process reuses the first's work
    if settings.with_numba:
        print_compile_ratios(settings, report, results)
    else:
        print_compile_times(report, results)
    print_memory(report, results)
