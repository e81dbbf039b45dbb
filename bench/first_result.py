"""A script: prints the seconds from importing the named engine to its first result."""

import importlib
import sys
import time

import numpy as np


def total(values):
    result = 0.0
    for i in range(len(values)):
        result += values[i]
    return result


if __name__ == "__main__":
    values = np.arange(100.0)
    start = time.perf_counter()
    result = importlib.import_module(sys.argv[1]).njit(total)(values)
    seconds = time.perf_counter() - start
    assert result == total(values)
    print(seconds)
