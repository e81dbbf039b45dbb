"""Stencils and images."""

import math

import numpy as np

from bench.program import Program


def sobel(image):
    height, width = image.shape
    edges = np.zeros((height, width), dtype=np.uint8)
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            left = image[y - 1, x - 1] + 2 * image[y, x - 1] + image[y + 1, x - 1]
            right = image[y - 1, x + 1] + 2 * image[y, x + 1] + image[y + 1, x + 1]
            above = image[y - 1, x - 1] + 2 * image[y - 1, x] + image[y - 1, x + 1]
            below = image[y + 1, x - 1] + 2 * image[y + 1, x] + image[y + 1, x + 1]
            edges[y, x] = min(255, int(math.sqrt((right - left) ** 2 + (below - above) ** 2)))
    return edges


def jacobi(grid, steps):
    old = grid.copy()
    new = grid.copy()
    for _ in range(steps):
        for i in range(1, grid.shape[0] - 1):
            for j in range(1, grid.shape[1] - 1):
                new[i, j] = 0.25 * (old[i - 1, j] + old[i + 1, j] + old[i, j - 1] + old[i, j + 1])
        old, new = new, old
    return old


def life(board, generations):
    """Conway's game, on a torus."""
    rows, columns = board.shape
    for _ in range(generations):
        following = np.zeros_like(board)
        for i in range(rows):
            for j in range(columns):
                neighbours = 0
                for di in range(-1, 2):
                    for dj in range(-1, 2):
                        if di != 0 or dj != 0:
                            neighbours += board[(i + di) % rows, (j + dj) % columns]
                if neighbours == 3 or (neighbours == 2 and board[i, j] == 1):
                    following[i, j] = 1
        board = following
    return board


def convolve(image, kernel):
    kh, kw = kernel.shape
    out = np.empty((image.shape[0] - kh + 1, image.shape[1] - kw + 1), dtype=image.dtype)
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            total = 0.0
            for i in range(kh):
                for j in range(kw):
                    total += image[y + i, x + j] * kernel[kh - 1 - i, kw - 1 - j]
            out[y, x] = total
    return out


def median_filter(signal, width):
    """Allocates a small array in each iteration."""
    out = np.empty(len(signal) - width + 1)
    for i in range(len(out)):
        window = np.empty(width)
        for j in range(width):
            k = j
            while k > 0 and window[k - 1] > signal[i + j]:
                window[k] = window[k - 1]
                k -= 1
            window[k] = signal[i + j]
        out[i] = window[width // 2]
    return out


PROGRAMS = [
    Program(sobel, lambda rng, n: (rng.integers(0, 64, (n, n * 16 // 9), np.uint8),), 2160),
    Program(jacobi, lambda rng, n: (rng.random((n, n)), 400), 300),
    Program(life, lambda rng, n: (rng.integers(0, 2, (n, n), np.int8), 15), 256),
    Program(convolve, lambda rng, n: (rng.random((n, n)), rng.random((7, 7))), 800),
    Program(median_filter, lambda rng, n: (rng.random(n), 5), 400_000),
]
