"""Jobs that are written twice: as a CUDA kernel, and as `prange` loops for Numba."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import prange

from mulga import cuda

TILE = 16
MOST_STEPS = 200


@dataclass(frozen=True)
class KernelJob:
    name: str
    kernel: Callable[..., None]
    loops: Callable[..., None]
    arrays: Callable[[], list[Any]]  # the output is last
    threads: tuple[int, ...]
    target: float

    def blocks(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        """One thread for each element, with x along the last axis."""
        return tuple(math.ceil(n / size) for n, size in zip(shape[::-1], self.threads, strict=True))


def random_floats(*shape: int) -> Any:
    return np.random.default_rng(0).random(shape, dtype=np.float32)


def add_kernel(a, b, out):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = a[i] + b[i]


def add_loops(a, b, out):
    for i in prange(out.size):
        out[i] = a[i] + b[i]


def add_arrays():
    return [*random_floats(2, 4_000_000), np.zeros(4_000_000, np.float32)]


# Doubling by an addition keeps both in float32, and offsets of 0 to 2 let Numba use vectors.
def sobel_kernel(image, edges):
    x, y = cuda.grid(2)
    if y < edges.shape[0] and x < edges.shape[1]:
        top, middle, bottom = image[y], image[y + 1], image[y + 2]
        left = top[x] + (middle[x] + middle[x]) + bottom[x]
        right = top[x + 2] + (middle[x + 2] + middle[x + 2]) + bottom[x + 2]
        above = top[x] + (top[x + 1] + top[x + 1]) + top[x + 2]
        below = bottom[x] + (bottom[x + 1] + bottom[x + 1]) + bottom[x + 2]
        across, down = right - left, below - above
        edges[y, x] = math.sqrt(across * across + down * down)


def sobel_loops(image, edges):
    for y in prange(edges.shape[0]):
        top, middle, bottom = image[y], image[y + 1], image[y + 2]
        for x in range(edges.shape[1]):
            left = top[x] + (middle[x] + middle[x]) + bottom[x]
            right = top[x + 2] + (middle[x + 2] + middle[x + 2]) + bottom[x + 2]
            above = top[x] + (top[x + 1] + top[x + 1]) + top[x + 2]
            below = bottom[x] + (bottom[x + 1] + bottom[x + 1]) + bottom[x + 2]
            across, down = right - left, below - above
            edges[y, x] = math.sqrt(across * across + down * down)


def sobel_arrays():
    return [random_floats(1502, 2002), np.zeros((1500, 2000), np.float32)]


def product_kernel(a, b, out):
    tile_a = cuda.shared.array((TILE, TILE), np.float32)
    tile_b = cuda.shared.array((TILE, TILE), np.float32)
    column, row = cuda.grid(2)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    total = np.float32(0)
    for start in range(0, a.shape[1], TILE):
        tile_a[y, x] = 0
        tile_b[y, x] = 0
        if row < a.shape[0] and start + x < a.shape[1]:
            tile_a[y, x] = a[row, start + x]
        if column < b.shape[1] and start + y < b.shape[0]:
            tile_b[y, x] = b[start + y, column]
        cuda.syncthreads()
        for k in range(TILE):
            total += tile_a[y, k] * tile_b[k, x]
        cuda.syncthreads()
    if row < out.shape[0] and column < out.shape[1]:
        out[row, column] = total


def product_loops(a, b, out):
    for row in prange(out.shape[0]):
        for column in range(out.shape[1]):
            total = np.float32(0)
            for k in range(a.shape[1]):
                total += a[row, k] * b[k, column]
            out[row, column] = total


# Not a power of two, whose columns would share cache sets and slow the plain loops.
def product_arrays():
    return [*random_floats(2, 500, 500), np.zeros((500, 500), np.float32)]


def mandelbrot_kernel(counts):
    column, row = cuda.grid(2)
    height, width = counts.shape
    if row < height and column < width:
        real, imag = 3.0 * column / width - 2.0, 2.0 * row / height - 1.0
        x = y = 0.0
        steps = 0
        while steps < MOST_STEPS and x * x + y * y <= 4.0:
            x, y = x * x - y * y + real, 2.0 * x * y + imag
            steps += 1
        counts[row, column] = steps


# The picture is symmetric, so two threads get equal halves.
def mandelbrot_loops(counts):
    height, width = counts.shape
    for row in prange(height):
        for column in range(width):
            real, imag = 3.0 * column / width - 2.0, 2.0 * row / height - 1.0
            x = y = 0.0
            steps = 0
            while steps < MOST_STEPS and x * x + y * y <= 4.0:
                x, y = x * x - y * y + real, 2.0 * x * y + imag
                steps += 1
            counts[row, column] = steps


def mandelbrot_arrays():
    return [np.zeros((600, 900), np.int32)]


KERNEL_JOBS = [
    KernelJob("vector add", add_kernel, add_loops, add_arrays, (256,), 0.9),
    KernelJob("Sobel", sobel_kernel, sobel_loops, sobel_arrays, (16, 16), 0.9),
    KernelJob("tiled product", product_kernel, product_loops, product_arrays, (TILE, TILE), 1),
    KernelJob("Mandelbrot", mandelbrot_kernel, mandelbrot_loops, mandelbrot_arrays, (16, 16), 3),
]
