"""Particles, orbits and iterated points."""

import numpy as np

from bench.program import Program


def n_body_broadcast(position, velocity, mass, dt, steps):
    for _ in range(steps):
        offset = position[np.newaxis, :, :] - position[:, np.newaxis, :]
        inverse_cube = (np.sum(offset**2, axis=2) + 0.01) ** -1.5
        velocity += dt * np.sum(offset * (mass * inverse_cube)[:, :, np.newaxis], axis=1)
        position += dt * velocity
    return 0.5 * np.sum(mass[:, np.newaxis] * velocity**2)


def boris_push(x, v, electric, dt, steps):
    """A charge in the field of a magnetic dipole: every array has three elements."""
    moment = np.array([0.0, 0.0, 1.0])
    path = np.empty((steps, 3))
    for i in range(steps):
        r = np.linalg.norm(x)
        magnetic = 3 * x * np.dot(moment, x) / r**5 - moment / r**3
        t = 0.5 * dt * magnetic
        before = v + 0.5 * dt * electric
        halfway = before + np.cross(before, t)
        v = before + np.cross(halfway, 2 * t / (1 + np.dot(t, t))) + 0.5 * dt * electric
        x = x + dt * v
        path[i] = x
    return path


def lorenz_rate(state):
    x, y, z = state
    return np.array([10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z])


def runge_kutta(state, dt, steps):
    trajectory = np.zeros((steps, 3))
    for i in range(steps):
        k1 = lorenz_rate(state)
        k2 = lorenz_rate(state + 0.5 * dt * k1)
        k3 = lorenz_rate(state + 0.5 * dt * k2)
        k4 = lorenz_rate(state + dt * k3)
        state = state + dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
        trajectory[i] = state
    return trajectory


def mandelbrot_masked(n, iterations):
    c = np.linspace(-2.0, 0.6, n) + 1j * np.linspace(-1.2, 1.2, n)[:, None]
    z = np.zeros_like(c)
    counts = np.zeros(c.shape, dtype=np.int64)
    for _ in range(iterations):
        inside = np.abs(z) < 2
        z[inside] = z[inside] ** 2 + c[inside]
        counts[inside] += 1
    return counts


def mandelbrot_masked_for_numba(n, iterations):
    c = np.linspace(-2.0, 0.6, n) + 1j * np.linspace(-1.2, 1.2, n)[:, None]
    z = np.zeros_like(c)
    counts = np.zeros(c.shape, dtype=np.int64)
    for _ in range(iterations):
        for i in range(n):
            for j in range(n):
                if abs(z[i, j]) < 2:
                    z[i, j] = z[i, j] ** 2 + c[i, j]
                    counts[i, j] += 1
    return counts


def spring_energy(points, edges, rest_length):
    """Gathers both ends of each edge of a mesh."""
    span = points[edges[:, 0]] - points[edges[:, 1]]
    length = np.sqrt((span**2).sum(axis=1))
    return 0.5 * np.sum((length - rest_length) ** 2)


def bodies(rng, n):
    return rng.normal(size=(n, 3)), 0.1 * rng.normal(size=(n, 3)), rng.random(n) / n, 0.01, 5


def charge(rng, n):
    return np.array([1.0, 0.2, 0.1]), np.array([0.01, 0.1, 0.05]), np.full(3, 1e-3), 0.01, n


def mesh(rng, n):
    return rng.random((n, 3)), rng.integers(0, n, (6 * n, 2)), rng.random(6 * n)


PROGRAMS = [
    Program(n_body_broadcast, bodies, 250),
    Program(boris_push, charge, 400),
    Program(runge_kutta, lambda rng, n: (np.ones(3), 0.002, n), 1500),
    Program(mandelbrot_masked, lambda rng, n: (n, 40), 200, rewrite=mandelbrot_masked_for_numba),
    Program(spring_energy, mesh, 40_000),
]
