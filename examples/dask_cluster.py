"""Counts primes on a local Dask cluster. It needs `pip install "dask[distributed]"`."""

import os

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster

from mulga import njit

LIMIT = 2_000_000
TASKS = 40


@njit
def is_prime(n):
    divisor = 2
    while divisor * divisor <= n:
        if n % divisor == 0:
            return False
        divisor += 1
    return n >= 2


# Without the GIL, a worker's threads can each run a task.
@njit(nogil=True)
def mark_primes(numbers):
    marks = np.empty(len(numbers), np.bool_)
    for i, n in enumerate(numbers):
        marks[i] = is_prime(n)
    return marks


def count_primes(start, stop):
    """Also says which worker ran it, and which copy of the compiled function it found there."""
    return mark_primes(np.arange(start, stop)).sum(), (os.getpid(), id(mark_primes))


def main() -> None:
    cluster = LocalCluster(n_workers=2, threads_per_worker=2, dashboard_address="127.0.0.1:0")
    with cluster, Client(cluster) as client:
        numbers = da.arange(LIMIT, chunks=LIMIT // TASKS)
        primes = numbers.map_blocks(mark_primes, meta=np.empty(0, bool)).sum().compute()
        print(f"As a Dask array: {primes:,} primes below {LIMIT:,}")

        edges = range(0, LIMIT + 1, LIMIT // TASKS)
        counts, copies = zip(*client.gather(client.map(count_primes, edges[:-1], edges[1:])))
        print(f"As futures: {sum(counts):,}, by {len(set(copies))} copies in {len(counts)} tasks")


if __name__ == "__main__":
    main()
