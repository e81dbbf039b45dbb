"""Sums a vector in a CUDA kernel: first in each thread, then in each block, then atomically."""

import argparse

import numpy as np
from common import positive, timed_launch

from mulga import cuda, float64

THREADS = 256
ITEMS_PER_THREAD = 16


@cuda.jit
def add_up(values: np.ndarray, total: np.ndarray) -> None:
    partial = cuda.shared.array(THREADS, float64)
    t = cuda.threadIdx.x
    first = cuda.blockIdx.x * THREADS * ITEMS_PER_THREAD + t
    own = 0.0
    for item in range(ITEMS_PER_THREAD):
        i = first + item * THREADS  # neighbouring threads read neighbouring elements
        if i < len(values):
            own += values[i]
    partial[t] = own
    cuda.syncthreads()

    half = THREADS // 2
    while half > 0:
        if t < half:
            partial[t] += partial[t + half]
        cuda.syncthreads()
        half //= 2
    if t == 0:
        cuda.atomic.add(total, 0, partial[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--length", type=positive, default=10_000_000)
    length = parser.parse_args().length

    print(f"Sum of {length:,} float64 elements")
    values = np.random.default_rng(0).random(length)
    total = cuda.device_array(1)
    blocks = -(-length // (THREADS * ITEMS_PER_THREAD))

    def launch(on_device: np.ndarray) -> None:
        total.copy_to_device(np.zeros(1))
        add_up[blocks, THREADS](on_device, total)

    timed_launch(launch, cuda.to_device(values))
    np.testing.assert_allclose(total.copy_to_host()[0], values.sum(), rtol=1e-10)
    print("The result equals NumPy's values.sum()")


if __name__ == "__main__":
    main()
