"""Runs one workload in this process: `measure.py LIBRARY CLOCK OUTPUT`."""

import pickle
import sys
import time
from pathlib import Path

from bench.libraries.workloads import WORKLOADS

# Warm runs go on for this long, and the best counts.
_WARM_SECONDS = 2.0
_LEAST_WARM_RUNS = 2


def main() -> None:
    library, clock_name, output = sys.argv[1:]
    workload = WORKLOADS[library]
    clock = time.process_time if clock_name == "cpu" else time.time
    results = workload()
    first = clock()

    warm: list[float] = []
    while len(warm) < _LEAST_WARM_RUNS or sum(warm) < _WARM_SECONDS:
        start = clock()
        workload()
        warm.append(clock() - start)

    compiler = "mulga" if "mulga" in sys.modules else "numba"
    record = {"results": results, "first": first, "warm": min(warm), "compiler": compiler}
    Path(output).write_bytes(pickle.dumps(record))


if __name__ == "__main__":
    main()
