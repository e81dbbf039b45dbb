"""`explain()`, and the names that profilers see."""

import io
import math
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from mulga import njit, prange
from mulga.errors import ParallelWarning


def notes_under(function, fragment):
    """The notes that `explain` puts under the source line that has the fragment."""
    lines = str(function.explain(file=io.StringIO())).splitlines()
    start = next(i for i, line in enumerate(lines) if fragment in line and "#" not in line)
    notes = []
    for line in lines[start + 1 :]:
        if not line.lstrip().startswith("#"):
            break
        notes.append(line)
    return "\n".join(notes)


def add_up(values):
    s = 0.0
    for value in values:
        s += value
    return s


def test_loops_and_checks():
    @njit
    def loops(a, b, picks):
        for i in range(len(a)):
            b[i] = math.sqrt(a[i]) / b[i]
        for j in range(1, len(picks)):
            picks[j] = picks[j - 1] * 3 + picks[j]
        for k in picks:
            b[0] = a[k]
        return add_up(a)

    loops(np.ones(4), np.ones(4), np.zeros(4, int))
    assert "i: int64" in notes_under(loops, "for i")
    assert re.search(r"(?<!not )vectorised, \d+ at a time", notes_under(loops, "for i"))
    assert "ZeroDivisionError is out of the fast loop" in notes_under(loops, "math.sqrt")
    assert "not vectorised: an iteration may read" in notes_under(loops, "for j")
    assert "checks for IndexError, because it depends on the data" in notes_under(loops, "a[k]")
    assert "added in order" in notes_under(loops, "for value")


def test_fusion_and_allocations():
    @njit
    def arrays(a, b):
        product = a * b
        shifted = product + 1
        return shifted[0] + shifted[-1]

    arrays(np.ones(4), np.ones(4))
    assert "allocates" not in notes_under(arrays, "a * b")
    notes = notes_under(arrays, "product + 1")
    assert "2 operations are fused into one pass (lines" in notes
    assert "stored, because its elements are used one by one" in notes
    assert "allocates" in notes


def test_parallel_diagnostics(capsys):
    @njit(parallel=True)
    def both(a):
        for i in prange(len(a)):
            a[i] += 1
        last = 0.0
        for j in prange(len(a)):
            last = a[j] - last
        return last

    with pytest.warns(ParallelWarning):
        both(np.ones(4))
    both.parallel_diagnostics(level=4)
    shown = capsys.readouterr().out
    assert "runs on threads" in shown
    assert "runs on one thread: " in shown
    assert "vectorised" not in shown


def test_it_prints_and_its_html_is_escaped(capsys):
    @njit
    def compare(a, b):
        return a < b  # <script>alert(1)</script>

    with pytest.raises(ValueError, match="call it first"):
        compare.explain()
    compare(1, 2)
    page = compare.explain()._repr_html_()
    assert "return a < b" in capsys.readouterr().out
    assert "a &lt; b" in page
    assert "<script>" not in page


SPIN = """
import os
from mulga import njit
print(njit(lambda n: n)(os.getpid()), flush=True)
@njit
def spin_up(n):
    return n + 1
spin_up(1)
"""


def run_with_symbols(*command):
    environment = {**os.environ, "MULGA_SYMBOLS": "1"}
    command = [*command, sys.executable, "-c", SPIN]
    shown = subprocess.run(command, env=environment, capture_output=True, text=True).stdout
    pid = next(line for line in shown.splitlines() if line.isdigit())
    path = Path(f"/tmp/perf-{pid}.map")
    names = [line.split(maxsplit=2)[2] for line in path.read_text().splitlines()]
    path.unlink()
    return shown, names


def test_perf_is_given_the_names():
    assert run_with_symbols()[1] == ["<lambda>", "spin_up"]


def can_debug():
    command = ["gdb", "-batch", "-nx", "-ex", "run", "true"]
    return (
        shutil.which("gdb")
        and b"exited normally" in subprocess.run(command, capture_output=True).stdout
    )


def test_gdb_can_break_on_a_name():
    if not can_debug():
        pytest.skip("needs gdb, and leave to trace a process")
    commands = ["set breakpoint pending on", "break spin_up", "run"]
    options = [part for command in commands for part in ("-ex", command)]
    shown, _ = run_with_symbols("gdb", "-batch", "-nx", "-readnever", *options, "--args")
    assert " in spin_up ()" in shown
