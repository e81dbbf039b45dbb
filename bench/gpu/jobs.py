"""What each kernel is run on, and what NumPy says that it should give."""

from dataclasses import dataclass

import numpy as np

TILE = 16
THREADS = 256
ITERATIONS = 100


@dataclass
class Job:
    """The kernel takes the inputs, an output that starts as zeros, and `n` as an int32."""

    name: str
    blocks: tuple[int, int]
    threads: tuple[int, int]
    inputs: list[np.ndarray]
    n: int
    expected: np.ndarray
    may_differ: float = 0.0  # the share of the elements

    def check(self, actual: np.ndarray) -> None:
        wrong = np.mean(~np.isclose(actual, self.expected, rtol=1e-3, atol=1e-4))
        if wrong > self.may_differ:
            raise ValueError(f"{self.name}: {wrong:.2%} of the results are wrong")


def sobel(image: np.ndarray) -> np.ndarray:
    down = image[:-2] + 2 * image[1:-1] + image[2:]
    across = image[:, :-2] + 2 * image[:, 1:-1] + image[:, 2:]
    return np.pad(np.hypot(down[:, 2:] - down[:, :-2], across[2:] - across[:-2]), 1)


def mandelbrot(n: int) -> np.ndarray:
    steps = np.arange(n) * (3 / n)
    c = np.complex64((steps - 2) + 1j * (steps[:, None] - 1.5))
    z = np.zeros_like(c)
    counts = np.zeros(c.shape, np.int32)
    for _ in range(ITERATIONS):
        inside = np.abs(z) <= 2
        counts += inside
        z = np.where(inside, z * z + c, z)
    return counts


def make_jobs(tiny: bool) -> list[Job]:
    side = 32 if tiny else 2048
    length = 4 * side * side
    generator = np.random.default_rng(0)
    x, y = generator.random((2, length), np.float32)
    a, b = generator.random((2, side, side), np.float32)
    values = generator.integers(0, THREADS, length, np.uint8)
    line = (length // THREADS, 1), (THREADS, 1)
    striding = (side // 4, 1), (THREADS, 1)
    square = (side // TILE, side // TILE), (TILE, TILE)
    return [
        Job("add", *line, [x, y], length, x + y),
        Job("total", *striding, [x], length, x.sum(keepdims=True)),
        Job("histogram", *striding, [values], length, np.int32(np.bincount(values))),
        Job("sobel", *square, [a], side, sobel(a)),
        Job("product", *square, [a, b], side, a @ b),
        # Rounding decides the count of a few points near the edge of the set.
        Job("mandelbrot", *square, [], side, mandelbrot(side), may_differ=0.01),
    ]
