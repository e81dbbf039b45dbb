"""What `parallel=True` gains over our own serial code, and how it compares with Numba's."""

import importlib

from bench.report import Report
from bench.settings import REFERENCE, Settings
from bench.timing import race

SPEED_UP_TARGET = 1.8  # on two cores
NUMBA_TARGET = 0.9
# Idle workers spin before they sleep, and would take a core from the other engine's.
PAUSE = 0.02


def measure(settings: Settings, report: Report) -> None:
    programs = [program for program in settings.programs if program.parallel]
    if not programs:
        return
    threads = importlib.import_module(settings.subject).get_num_threads()
    report.table("prange against serial", "serial", f"{threads} threads")
    against_numba = []
    for program in programs:
        with report.attempt(program.name):
            functions = [
                program.decorate(REFERENCE, parallel=True),
                program.decorate(settings.subject),
                program.decorate(settings.subject, parallel=True),
            ]
            reference, serial, parallel = race(program, functions, settings.rounds(15), PAUSE)
            report.row(program.name, serial, parallel, SPEED_UP_TARGET if threads > 1 else None)
            against_numba.append((program.name, reference, parallel))

    report.table("prange against Numba's", *settings.engines)
    for name, reference, parallel in against_numba:
        report.row(name, reference, parallel, NUMBA_TARGET)
