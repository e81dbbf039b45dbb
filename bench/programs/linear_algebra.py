"""Products, sums and distances, dense and sparse."""

import math

import numpy as np

from bench.program import Program, prange


def matrix_product(a, b):
    c = np.zeros((a.shape[0], b.shape[1]))
    for i in range(a.shape[0]):
        for k in range(a.shape[1]):
            for j in range(b.shape[1]):
                c[i, j] += a[i, k] * b[k, j]
    return c


def csr_product(data, indices, indptr, x):
    y = np.empty(len(indptr) - 1)
    for row in range(len(y)):
        total = 0.0
        for k in range(indptr[row], indptr[row + 1]):
            total += data[k] * x[indices[k]]
        y[row] = total
    return y


def csr_inputs(rng, n):
    indptr = np.concatenate([[0], rng.integers(0, 200, n).cumsum()]).astype(np.int32)
    return rng.random(indptr[-1]), rng.integers(0, n, indptr[-1], np.int32), indptr, rng.random(n)


def pairwise_distances(points):
    n, dimensions = points.shape
    distances = np.empty((n, n))
    for i in prange(n):
        for j in range(n):
            total = 0.0
            for k in range(dimensions):
                difference = points[i, k] - points[j, k]
                total += difference * difference
            distances[i, j] = math.sqrt(total)
    return distances


def dot(u, v):
    total = 0.0
    for a, b in zip(u, v):
        total += a * b
    return total


def best_match(queries, library):
    """Passes a view of each row to a helper."""
    matches = np.empty(len(queries), dtype=np.int64)
    for i in range(len(queries)):
        best = -np.inf
        for j, row in enumerate(library):
            score = dot(queries[i], row)
            if score > best:
                best = score
                matches[i] = j
    return matches


def fastmath_sum(x, centres):
    """Sums that vectorise only if they may be reordered, over an array that stays in cache."""
    total = 0.0
    for centre in centres:
        for i in range(len(x)):
            total += (x[i] - centre) ** 2
    return total


def histogram(values, low, high, bins):
    counts = np.zeros(bins, dtype=np.int64)
    for value in values:
        index = int((value - low) / (high - low) * bins)
        if 0 <= index < bins:
            counts[index] += 1
    return counts


PROGRAMS = [
    Program(matrix_product, lambda rng, n: (rng.random((n, n)), rng.random((n, n))), 500),
    Program(csr_product, csr_inputs, 80_000),
    Program(pairwise_distances, lambda rng, n: (rng.random((n, 64)),), 1000, parallel=True),
    Program(best_match, lambda rng, n: (rng.normal(size=(n, 8)), rng.normal(size=(n, 8))), 2000),
    Program(fastmath_sum, lambda rng, n: (rng.random(n), rng.random(n)), 15_000, fastmath=True),
    Program(histogram, lambda rng, n: (rng.normal(size=n), -4.0, 4.0, 100), 8_000_000),
]
