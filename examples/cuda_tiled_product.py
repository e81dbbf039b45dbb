"""Multiplies matrices in a CUDA kernel whose blocks share tiles of the inputs."""

import argparse

import numpy as np
from common import positive, timed_launch

from mulga import cuda, float32

TILE = 16


@cuda.jit
def product(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    tile_a = cuda.shared.array((TILE, TILE), float32)
    tile_b = cuda.shared.array((TILE, TILE), float32)
    column, row = cuda.grid(2)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    total = float32(0)
    for start in range(0, a.shape[1], TILE):
        # Each thread fetches one element of each tile. Beyond the matrices' edges, that is 0.
        tile_a[y, x] = 0
        tile_b[y, x] = 0
        if row < a.shape[0] and start + x < a.shape[1]:
            tile_a[y, x] = a[row, start + x]
        if column < b.shape[1] and start + y < b.shape[0]:
            tile_b[y, x] = b[start + y, column]
        cuda.syncthreads()  # the tiles are full
        for k in range(TILE):
            total += tile_a[y, k] * tile_b[k, x]
        cuda.syncthreads()  # nobody needs them any more
    if row < out.shape[0] and column < out.shape[1]:
        out[row, column] = total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=positive, default=500)
    size = parser.parse_args().size

    print(f"Tiled product of two {size} x {size} float32 matrices")
    a, b = np.random.default_rng(0).random((2, size, size), dtype=np.float32)
    out = cuda.device_array_like(a)
    blocks = (size + TILE - 1) // TILE
    timed_launch(product[(blocks, blocks), (TILE, TILE)], cuda.to_device(a), cuda.to_device(b), out)
    np.testing.assert_allclose(out.copy_to_host(), a @ b, rtol=1e-4)
    print("The result equals NumPy's a @ b")


if __name__ == "__main__":
    main()
