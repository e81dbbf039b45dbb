"""Finds the edges in a photograph with a CUDA kernel, and writes them to a PNG file."""

import math

import numpy as np
from common import save_png, timed_launch
from sobel import photograph_and_output, sobel_serial

from mulga import cuda

SIDE = 16


@cuda.jit
def sobel(image: np.ndarray, edges: np.ndarray) -> None:
    x, y = cuda.grid(2)
    if y < edges.shape[0] and x < edges.shape[1]:
        left = image[y, x] + 2 * image[y + 1, x] + image[y + 2, x]
        right = image[y, x + 2] + 2 * image[y + 1, x + 2] + image[y + 2, x + 2]
        above = image[y, x] + 2 * image[y, x + 1] + image[y, x + 2]
        below = image[y + 2, x] + 2 * image[y + 2, x + 1] + image[y + 2, x + 2]
        edges[y, x] = min(255.0, math.sqrt((right - left) ** 2 + (below - above) ** 2))


def main() -> None:
    grey, output = photograph_and_output(__doc__, "cuda_sobel.png")
    padded = np.pad(grey, 1, mode="edge")  # so that the result has the image's size
    edges = cuda.device_array(grey.shape, np.uint8)
    blocks = math.ceil(grey.shape[1] / SIDE), math.ceil(grey.shape[0] / SIDE)
    timed_launch(sobel[blocks, (SIDE, SIDE)], cuda.to_device(padded), edges)
    result = edges.copy_to_host()
    # A GPU fuses multiplications and additions, which can tip a grey level.
    np.testing.assert_allclose(result.astype(int), sobel_serial(padded), atol=1)
    save_png(result, output)


if __name__ == "__main__":
    main()
