"""Runs the CUDA tests and the GPU benchmark on a real GPU, with whichever Mulga is installed.

It compiles nothing, so a wheel, pytest and Pillow are enough.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def run(*arguments: object) -> int:
    # In the checkout, Python would import its mulga/ rather than the installed one.
    with tempfile.TemporaryDirectory() as elsewhere:
        return subprocess.run([sys.executable, *map(str, arguments)], cwd=elsewhere).returncode


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev gpu", description=__doc__)
    steps = parser.add_mutually_exclusive_group()
    steps.add_argument("--find", action="store_true", help="only look for a GPU")
    steps.add_argument("--no-tests", action="store_true", help="only the benchmark")
    steps.add_argument("--no-bench", action="store_true", help="only the tests")
    arguments = parser.parse_args()

    os.environ["MULGA_CUDA_DEVICE"] = "gpu"
    status = run(ROOT / "bench" / "gpu", "--find")
    if status != 0 or arguments.find:
        return status
    if not arguments.no_tests:
        status |= run("-m", "pytest", ROOT / "tests" / "cuda")
    if not arguments.no_bench:
        status |= run(ROOT / "bench" / "gpu")
    return status


if __name__ == "__main__":
    sys.exit(main())
