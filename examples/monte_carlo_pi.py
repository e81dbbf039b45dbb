"""Estimates pi from the share of random points in a square that fall inside a circle."""

import argparse
import math
import random

from common import Timings, positive

from mulga import njit, prange

PYTHON_SAMPLES = 1_000_000


def estimate_pi(samples: int) -> float:
    inside = 0
    for _ in prange(samples):  # plain `range`, unless compiled with parallel=True
        x = random.random()
        y = random.random()
        if x * x + y * y < 1.0:
            inside += 1
    return 4.0 * inside / samples


# The same as writing @njit or @njit(parallel=True) above the function.
estimate_pi_serial = njit(estimate_pi)
estimate_pi_parallel = njit(parallel=True)(estimate_pi)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=positive, default=20_000_000)
    samples = parser.parse_args().samples

    print(f"Monte Carlo pi, {samples:,} points")
    few = min(samples, PYTHON_SAMPLES)
    timings = Timings(lambda: estimate_pi(few), few / samples)
    serial = timings.serial(lambda: estimate_pi_serial(samples))
    parallel = timings.parallel(lambda: estimate_pi_parallel(samples))
    print(f"Estimates: {serial:.5f} and {parallel:.5f}; pi is {math.pi:.5f}")


if __name__ == "__main__":
    main()
