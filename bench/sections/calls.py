"""What it costs to call a compiled function that does next to nothing."""

import importlib
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np

from bench.program import Arguments
from bench.report import Report
from bench.settings import Settings
from bench.timing import check_agreement

TARGET = 3.0
UNROLLING = 20  # makes the timing loop's own cost negligible
LOOPS = 2000


def scalar(x):
    return x + 1.0


def two_arrays(a, b):
    return a[0] + b[0]


def new_array(n):
    return np.zeros(n)


CASES = [
    ("a scalar", scalar, (1.5,)),
    ("two arrays", two_arrays, (np.ones(4), np.ones(4))),
    ("returning an array", new_array, (4,)),
]


def seconds_per_call(function: Callable[..., Any], arguments: Arguments) -> float:
    # Spelled out, since `f(*arguments)` takes another path through the interpreter.
    names = ", ".join(f"a{i}" for i in range(len(arguments)))
    timer = timeit.Timer(
        f"f({names});" * UNROLLING, f"f, {names} = case", globals={"case": (function, *arguments)}
    )
    return timer.timeit(LOOPS) / (LOOPS * UNROLLING)


def measure(settings: Settings, report: Report) -> None:
    report.table("Call overhead", *settings.engines)
    for name, plain, arguments in CASES:
        with report.attempt(name):
            functions = [importlib.import_module(engine).njit(plain) for engine in settings.engines]
            for function in functions:
                check_agreement([plain(*arguments)], [function(*arguments)], tolerance=0.0)
            rounds = [
                [seconds_per_call(function, arguments) for function in functions]
                for _ in settings.rounds(25)
            ]
            reference, subject = np.min(rounds, axis=0)
            report.row(name, reference, subject, TARGET)
