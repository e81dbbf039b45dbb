"""Starts a workload or a test suite on one compiler, from an empty cache."""

import hashlib
import importlib.metadata
import inspect
import os
import pickle
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from bench.libraries.workloads import WORKLOADS

_ROOT = Path(__file__).parents[2]
_RECORDS = _ROOT / "build" / "libraries"
_LAUNCHERS = {"numba": [sys.executable], "mulga": [sys.executable, "-m", "mulga", "run"]}
# These time numbagg, need tools for that, or provoke a known crash of Numba's cache.
_WANTED_TESTS = "not benchmark and not cache_segfault"


def _run(compiler: str, arguments: list[str], threads: int, folder: str) -> int:
    limits = ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")
    environment = {name: text for name, text in os.environ.items() if not name.startswith("MULGA_")}
    environment |= dict.fromkeys(limits, str(threads)) | {"NUMBA_CACHE_DIR": f"{folder}/cache"}
    folders = filter(None, [str(_ROOT), environment.get("PYTHONPATH")])
    environment["PYTHONPATH"] = os.pathsep.join(folders)
    return subprocess.run(_LAUNCHERS[compiler] + arguments, env=environment, cwd=folder).returncode


def run_workload(compiler: str, library: str, threads: int) -> dict[str, Any] | None:
    """The results, and the seconds to the first of them and for a warm run. None if it fails."""
    # Processor time is steadier, but with several threads it would count their spinning.
    clock = "cpu" if threads == 1 else "wall"
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "record")
        start = 0.0 if clock == "cpu" else time.time()
        arguments = ["-m", "bench.libraries.measure", library, clock, str(output)]
        if _run(compiler, arguments, threads, folder) != 0:
            return None
        record: dict[str, Any] = pickle.loads(output.read_bytes())
    if record["compiler"] != compiler:
        raise RuntimeError(f"{library} ran on {record['compiler']}, not on {compiler}")
    return record | {"first": record["first"] - start}


def run_shipped_tests(compiler: str, threads: int) -> dict[str, str] | None:
    """The outcome of each of numbagg's tests. None if pytest does not get to the end."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.xml")
        arguments = ["-m", "pytest", "--pyargs", "numbagg", "-q", "--tb=line", "--disable-warnings"]
        arguments += ["-p", "no:cacheprovider", "--hypothesis-seed=0", f"--junitxml={report}"]
        arguments += ["-k", _WANTED_TESTS]
        if _run(compiler, arguments, threads, folder) not in (0, 1):
            return None
        cases = ElementTree.parse(report).iter("testcase")
        return {f"{case.get('classname')}::{case.get('name')}": _outcome(case) for case in cases}


def _outcome(case: ElementTree.Element) -> str:
    found = (kind for kind in ("failure", "error", "skipped") if case.find(kind) is not None)
    return next(found, "passed")


def recorded(name: str, library: str, threads: int, is_fresh: bool, run: Callable[[], Any]) -> Any:
    """Numba's runs take minutes, so each is kept until something that it depends on changes."""
    versions = [importlib.metadata.version(package) for package in ("numba", "numpy", library)]
    source = inspect.getsource(WORKLOADS[library])
    key = repr((versions, sys.version, platform.node(), threads, source))
    path = _RECORDS / f"{name}-{hashlib.sha256(key.encode()).hexdigest()[:16]}.pickle"
    if path.exists() and not is_fresh:
        return pickle.loads(path.read_bytes())
    record = run()
    if record is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(record))
    return record
