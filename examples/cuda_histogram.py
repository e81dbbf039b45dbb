"""Counts bytes in a CUDA kernel. Each block counts in shared memory, and adds its result once."""

import argparse

import numpy as np
from common import positive, timed_launch

from mulga import cuda, int32

BINS = 256
BYTES_PER_BLOCK = 16_384


@cuda.jit
def histogram(data: np.ndarray, counts: np.ndarray) -> None:
    own = cuda.shared.array(BINS, int32)
    t = cuda.threadIdx.x  # a block has one thread for each bin
    own[t] = 0
    cuda.syncthreads()
    first = cuda.blockIdx.x * BYTES_PER_BLOCK
    for i in range(first + t, min(first + BYTES_PER_BLOCK, len(data)), BINS):
        cuda.atomic.add(own, data[i], 1)
    cuda.syncthreads()
    cuda.atomic.add(counts, t, own[t])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--length", type=positive, default=10_000_000)
    length = parser.parse_args().length

    print(f"Histogram of {length:,} bytes")
    data = np.random.default_rng(0).integers(BINS, size=length, dtype=np.uint8)
    counts = cuda.device_array(BINS, np.int64)

    def launch(on_device: np.ndarray) -> None:
        counts.copy_to_device(np.zeros(BINS, np.int64))
        histogram[-(-length // BYTES_PER_BLOCK), BINS](on_device, counts)

    timed_launch(launch, cuda.to_device(data))
    np.testing.assert_array_equal(counts.copy_to_host(), np.bincount(data, minlength=BINS))
    print("The result equals NumPy's bincount")


if __name__ == "__main__":
    main()
