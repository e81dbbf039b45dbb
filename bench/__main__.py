"""Measures Mulga beside the installed Numba. A ratio above 1 is in Mulga's favour.

The exit status is 1 if a program fails or the engines disagree. A missed target is only reported.
"""

import argparse
import os
import platform
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from bench.numpy_programs import NUMPY_PROGRAMS
from bench.program import Program
from bench.programs import PROGRAMS
from bench.report import Report
from bench.sections import (
    calls,
    compile_time,
    containers,
    cuda,
    growth,
    numpy_speed,
    parallel,
    ptx,
    run_time,
    start_up,
)
from bench.settings import Settings

SECTIONS = {
    "start": start_up,
    "compile": compile_time,
    "growth": growth,
    "calls": calls,
    "run": run_time,
    "parallel": parallel,
    "numpy": numpy_speed,
    "containers": containers,
    "cuda": cuda,
    "ptx": ptx,
}
LOOP_SECTIONS = ["compile", "run", "parallel"]
NAMES = [*PROGRAMS, *NUMPY_PROGRAMS]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench", description=__doc__, epilog="Programs: " + ", ".join(NAMES)
    )
    parser.add_argument("names", nargs="*", help="programs, or parts of their names (default: all)")
    parser.add_argument(
        "-s", "--section", action="append", choices=SECTIONS, help="only this one; may be repeated"
    )
    parser.add_argument("--quick", action="store_true", help="a quarter of the rounds")
    parser.add_argument(
        "--noise", action="store_true", help="put Numba on both sides, to see how far ratios stray"
    )
    parser.add_argument(
        "--no-numba", action="store_true", help="only the numpy section, against NumPy alone"
    )
    arguments = parser.parse_args()
    if arguments.no_numba and (arguments.noise or set(arguments.section or []) - {"numpy"}):
        parser.error("--no-numba goes only with the numpy section, and not with --noise")
    for part in arguments.names:
        if not any(part in name for name in NAMES):
            parser.error(f"no program matches {part!r}; there are {', '.join(NAMES)}")
    return arguments


def describe_machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    cpu = next((line.split(": ")[1] for line in lines if line.startswith("model name")), "x86-64")
    return (
        f"{cpu}, {len(os.sched_getaffinity(0))} cores, load {os.getloadavg()[0]:.1f}; "
        f"Python {platform.python_version()}, NumPy {version('numpy')}, Numba {version('numba')}"
    )


def matching(programs: dict[str, Program], parts: list[str]) -> list[Program]:
    return [p for p in programs.values() if any(part in p.name for part in parts)]


def chosen_sections(arguments: argparse.Namespace, settings: Settings) -> list[str]:
    if arguments.section:
        return arguments.section
    if arguments.no_numba:
        return ["numpy"]
    if not arguments.names:
        return list(SECTIONS)
    sections = LOOP_SECTIONS if settings.programs else []
    return [*sections, "numpy"] if settings.numpy_programs else sections


def main() -> int:
    arguments = parse_arguments()
    parts = arguments.names or [""]
    settings = Settings(
        programs=matching(PROGRAMS, parts),
        numpy_programs=matching(NUMPY_PROGRAMS, parts),
        with_numba=not arguments.no_numba,
        subject="numba" if arguments.noise else "mulga",
        effort=0.25 if arguments.quick else 1.0,
    )
    print(describe_machine())
    report = Report()
    with tempfile.TemporaryDirectory() as cache:
        os.environ["MULGA_CACHE_DIR"] = cache
        for name in chosen_sections(arguments, settings):
            SECTIONS[name].measure(settings, report)
    report.summary()
    return 1 if report.failed else 0


if __name__ == "__main__":
    sys.exit(main())
