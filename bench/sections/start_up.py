"""Import and first result in a new process, with NumPy loaded and the disk cache empty."""

import os
import subprocess
import sys
import tempfile

import numpy as np

from bench import first_result
from bench.report import Report
from bench.settings import Settings

TARGET = 6.0


def seconds_to_first_result(engine: str) -> float:
    with tempfile.TemporaryDirectory() as cache:
        # Let the checkout cache its bytecode, as pip did for Numba.
        environment = {**os.environ, "MULGA_CACHE_DIR": cache, "PYTHONDONTWRITEBYTECODE": ""}
        output = subprocess.check_output(
            [sys.executable, "-P", first_result.__file__, engine], env=environment
        )
    return float(output)


def measure(settings: Settings, report: Report) -> None:
    name = "import and first result"
    report.table("Start-up", *settings.engines)
    with report.attempt(name):
        rounds = [
            [seconds_to_first_result(engine) for engine in settings.engines]
            for _ in settings.rounds(7)
        ]
        reference, subject = np.min(rounds, axis=0)
        report.row(name, reference, subject, TARGET)
