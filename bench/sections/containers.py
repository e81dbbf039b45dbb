"""Programs on lists, dicts, sets and strings, against Numba and CPython, in processor time."""

import time
from statistics import geometric_mean

from bench.container_programs import CONTAINER_PROGRAMS
from bench.report import Report
from bench.settings import Settings
from bench.timing import race

NUMBA_TARGET = 2.0
CPYTHON_TARGET = 1.0


def measure(settings: Settings, report: Report) -> None:
    report.table("Containers: against Numba", *settings.engines)
    times: dict[str, list[float]] = {}
    for program in CONTAINER_PROGRAMS:
        with report.attempt(program.name):
            functions = [program.function, *map(program.decorate, settings.engines)]
            best = race(program, functions, settings.rounds(8), clock=time.process_time)
            times[program.name] = best
            report.row(program.name, best[1], best[2])
    if not times:
        return
    _, reference, subject = map(geometric_mean, zip(*times.values()))
    report.row(f"geometric mean of {len(times)}", reference, subject, NUMBA_TARGET)

    report.table("Containers: against CPython", "cpython", settings.subject)
    for name, (interpreted, _, compiled) in times.items():
        report.row(name, interpreted, compiled, CPYTHON_TARGET)
