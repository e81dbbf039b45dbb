"""Factorisations as textbooks give them, products, and shortest paths."""

import numpy as np

from bench.program import Program


def cholesky_by_dots(a):
    n = len(a)
    lower = np.zeros_like(a)
    for i in range(n):
        for j in range(i):
            lower[i, j] = (a[i, j] - np.dot(lower[i, :j], lower[j, :j])) / lower[j, j]
        lower[i, i] = np.sqrt(a[i, i] - np.dot(lower[i, :i], lower[i, :i]))
    return lower


def doolittle_lu(a):
    n = len(a)
    for i in range(n):
        for j in range(i):
            a[i, j] = (a[i, j] - a[i, :j] @ a[:j, j]) / a[j, j]
        for j in range(i, n):
            a[i, j] -= a[i, :i] @ a[:i, j]


def gram_schmidt(a):
    columns = a.shape[1]
    q = np.zeros_like(a)
    r = np.zeros((columns, columns))
    for j in range(columns):
        v = a[:, j].copy()
        for i in range(j):
            r[i, j] = np.dot(q[:, i], v)
            v -= r[i, j] * q[:, i]
        r[j, j] = np.linalg.norm(v)
        q[:, j] = v / r[j, j]
    return q, r


def newton_schulz(a, iterations):
    """Inverts a matrix by products alone."""
    x = a.T / (np.abs(a).sum(axis=0).max() * np.abs(a).sum(axis=1).max())
    identity = np.eye(len(a))
    for _ in range(iterations):
        x = x @ (2 * identity - a @ x)
    return x


def floyd_warshall(distance):
    for k in range(len(distance)):
        distance = np.minimum(distance, distance[:, k, None] + distance[None, k, :])
    return distance


def positive_definite(rng, n):
    a = rng.random((n, n))
    return (a @ a.T + n * np.eye(n),)


PROGRAMS = [
    Program(cholesky_by_dots, positive_definite, 160),
    Program(doolittle_lu, positive_definite, 110),
    Program(gram_schmidt, lambda rng, n: (rng.normal(size=(2 * n, n)),), 100),
    Program(newton_schulz, lambda rng, n: (rng.random((n, n)) + n * np.eye(n), 6), 300),
    Program(floyd_warshall, lambda rng, n: (rng.random((n, n)) * (1 - np.eye(n)),), 220),
]
