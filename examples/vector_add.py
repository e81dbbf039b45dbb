"""Adds two vectors in a loop, on threads, and in a CUDA kernel."""

import argparse

import numpy as np
from common import Timings, positive

from mulga import cuda, njit, prange

PYTHON_LENGTH = 500_000
THREADS_PER_BLOCK = 256


def add(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    for i in prange(len(out)):  # plain `range`, unless compiled with parallel=True
        out[i] = a[i] + b[i]


# The same as writing @njit or @njit(parallel=True) above the function.
add_serial = njit(add)
add_parallel = njit(parallel=True)(add)


@cuda.jit
def add_kernel(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    i = cuda.grid(1)
    if i < len(out):  # the last block may reach past the end
        out[i] = a[i] + b[i]


def add_on_device(timings: Timings, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Times the kernel alone, without the copies to and from the device."""
    device_a, device_b = cuda.to_device(a), cuda.to_device(b)
    device_out = cuda.to_device(np.zeros_like(a))
    blocks = (len(a) + THREADS_PER_BLOCK - 1) // THREADS_PER_BLOCK

    def launch() -> None:
        add_kernel[blocks, THREADS_PER_BLOCK](device_a, device_b, device_out)
        cuda.synchronize()

    timings.compiled("Mulga, cuda.jit", launch)
    return device_out.copy_to_host()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--length", type=positive, default=10_000_000)
    length = parser.parse_args().length

    print(f"Vector add, {length:,} float32 elements")
    a, b = np.random.default_rng(0).random((2, length), dtype=np.float32)
    serial, parallel = np.zeros_like(a), np.zeros_like(a)
    few = min(length, PYTHON_LENGTH)
    timings = Timings(lambda: add(a, b, np.empty_like(a[:few])), few / length)
    timings.serial(lambda: add_serial(a, b, serial))
    timings.parallel(lambda: add_parallel(a, b, parallel))
    for result in (serial, parallel, add_on_device(timings, a, b)):
        np.testing.assert_array_equal(result, a + b)
    print("All three results equal NumPy's a + b")


if __name__ == "__main__":
    main()
