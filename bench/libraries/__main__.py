"""`./dev libraries`: compares results and times, and fails if a result differs."""

import argparse
import statistics
import sys
from collections import Counter
from typing import Any

import numpy as np

from bench.libraries.runs import recorded, run_shipped_tests, run_workload
from bench.libraries.workloads import WORKLOADS

_TESTS = "numbagg-tests"
_FIRST_TARGET = 5.0
_WARM_TARGET = 0.9


def _parse_arguments() -> argparse.Namespace:
    parts = [*WORKLOADS, _TESTS]
    parser = argparse.ArgumentParser(prog="./dev libraries", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; by default all")
    parser.add_argument(
        "--threads", type=int, default=1, help="with more than 1, times are by the wall clock"
    )
    parser.add_argument("--fresh", action="store_true", help="run Numba again, though recorded")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {unknown.pop()!r}")
    options.parts = options.parts or parts
    return options


def _is_same(expected: Any, actual: Any) -> bool:
    expected, actual = np.asarray(expected), np.asarray(actual)
    if (expected.shape, expected.dtype) != (actual.shape, actual.dtype):
        return False
    if expected.dtype.kind not in "fc":
        return np.array_equal(expected, actual)
    # The libraries use fastmath, so the last digits depend on the compiler.
    tolerance = 1e-5 if np.finfo(expected.dtype).bits == 32 else 1e-9
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    return np.allclose(actual, expected, rtol=tolerance, atol=tolerance * scale, equal_nan=True)


def _compare_workload(library: str, options: argparse.Namespace) -> tuple[float, float] | None:
    """Prints a row. Returns how many times sooner Mulga's first result and a warm one come."""
    threads = options.threads
    numba = recorded(
        library, library, threads, options.fresh, lambda: run_workload("numba", library, threads)
    )
    mulga = run_workload("mulga", library, threads)
    if numba is None or mulga is None:
        print(f"{library:10} FAILED on {'Numba' if numba is None else 'Mulga'}", flush=True)
        return None
    results = numba["results"].items()
    wrong = [name for name, result in results if not _is_same(result, mulga["results"][name])]
    first, warm = numba["first"] / mulga["first"], numba["warm"] / mulga["warm"]
    print(
        f"{library:10} first result {numba['first']:6.2f} s, {mulga['first']:5.2f} s: {first:4.1f}x"
        f"   warm {numba['warm']:7.4f} s, {mulga['warm']:7.4f} s: {warm:5.2f}x   "
        + (f"DIFFERS in {', '.join(wrong)}" if wrong else "same results"),
        flush=True,
    )
    return None if wrong else (first, warm)


def _compare_workloads(libraries: list[str], options: argparse.Namespace) -> bool:
    print("Numba's time, then Mulga's. A first result includes the imports.", flush=True)
    ratios = [_compare_workload(library, options) for library in libraries]
    if None in ratios:
        return False
    firsts, warms = zip(*ratios)
    print(f"First result: {statistics.geometric_mean(firsts):.1f}x (target {_FIRST_TARGET}x)")
    print(f"Slowest warm run: {min(warms):.2f}x (target {_WARM_TARGET}x)", flush=True)
    return True


def _compare_tests(options: argparse.Namespace) -> bool:
    threads = options.threads
    numba = recorded(
        _TESTS, "numbagg", threads, options.fresh, lambda: run_shipped_tests("numba", threads)
    )
    mulga = run_shipped_tests("mulga", threads)
    for compiler, outcomes in (("Numba", numba), ("Mulga", mulga)):
        summary = dict(Counter(outcomes.values())) if outcomes else "did not finish"
        print(f"numbagg's tests on {compiler}: {summary}")
    if not numba or not mulga:
        return False
    worse = [name for name, outcome in numba.items() if mulga.get(name) not in (outcome, "passed")]
    for name in worse:
        print(f"  {name}: {numba[name]} on Numba, {mulga.get(name, 'missing')} on Mulga")
    return not worse


def main() -> int:
    options = _parse_arguments()
    libraries = [part for part in options.parts if part != _TESTS]
    verdicts = [_compare_workloads(libraries, options)] if libraries else []
    if _TESTS in options.parts:
        verdicts.append(_compare_tests(options))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
