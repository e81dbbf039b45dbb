"""Measures Mulga on a GPU, beside numba-cuda and nvcc where they are installed.

Run it as `python bench/gpu`. The exit status is 1 if there is no GPU, or if an engine fails or
gives a wrong result. NUMBA_CUDA_PYTHON may name another Python, in which numba-cuda is installed.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

os.environ["MULGA_CUDA_DEVICE"] = "gpu"

from mulga import cuda
from mulga.errors import MulgaError

NUMBA_CUDA_PYTHON = os.environ.get("NUMBA_CUDA_PYTHON")
TABLES = {
    "kernel": ("Time on the GPU, microseconds", 1e6),
    "launch": ("One launch on the host, microseconds", 1e6),
    "compile": ("Compiling and loading, milliseconds", 1e3),
}


def find_gpu() -> str:
    try:
        device = cuda.get_current_device()
    except MulgaError as error:
        sys.exit(f"There is no GPU to run on: {error}")
    name = device.name if isinstance(device.name, str) else device.name.decode()
    return "{}, compute capability {}.{}".format(name, *device.compute_capability)


def installed_engines() -> list[str]:
    numba_cuda = NUMBA_CUDA_PYTHON or find_spec("numba_cuda")
    found = {"mulga": True, "numba-cuda": numba_cuda, "nvcc": shutil.which("nvcc")}
    for engine in found:
        if not found[engine]:
            print(f"{engine} is not installed, so it is left out.")
    return [engine for engine in found if found[engine]]


def measure(engine: str, size: str) -> dict[str, dict[str, float]] | None:
    """Each engine has a process of its own, which finds nothing in a cache."""
    python = NUMBA_CUDA_PYTHON if NUMBA_CUDA_PYTHON and engine == "numba-cuda" else sys.executable
    command = [python, Path(__file__).with_name("measure.py"), engine, size]
    with tempfile.TemporaryDirectory() as cache:
        environment = {**os.environ, "CUDA_CACHE_DISABLE": "1", "MULGA_CACHE_DIR": cache}
        result = subprocess.run(command, stdout=subprocess.PIPE, text=True, env=environment)
    if result.returncode != 0:
        print(f"{engine} FAILED.")
        return None
    return json.loads(result.stdout.splitlines()[-1])


def print_tables(results: dict[str, dict[str, dict[str, float]]]) -> None:
    for key, (title, scale) in TABLES.items():
        columns = {engine: tables[key] for engine, tables in results.items() if tables[key]}
        print(f"\n{title:<40}", *(f"{engine:>12}" for engine in columns))
        for name in next(iter(columns.values()), []):
            print(f"  {name:<38}", *(f"{times[name] * scale:>12.1f}" for times in columns.values()))


def main() -> int:
    parser = argparse.ArgumentParser(prog="python bench/gpu", description=__doc__)
    parser.add_argument("--find", action="store_true", help="only name the GPU")
    parser.add_argument("--tiny", action="store_true", help="sizes that the mock driver can run")
    parser.add_argument("--engine", action="append", choices=["mulga", "numba-cuda", "nvcc"])
    arguments = parser.parse_args()

    gpu = find_gpu()
    print(gpu, flush=True)
    is_mock = gpu.startswith("Mock GPU")
    if is_mock and not arguments.tiny:
        sys.exit("There is no GPU to run on: this is the mock driver, which runs only --tiny.")
    if arguments.find:
        return 0
    if is_mock:
        print("This is an interpreter on the CPU. Its times say nothing about a GPU.")
    size = "tiny" if arguments.tiny else "full"
    results = {engine: measure(engine, size) for engine in arguments.engine or installed_engines()}
    print_tables({engine: tables for engine, tables in results.items() if tables})
    return 0 if all(results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
