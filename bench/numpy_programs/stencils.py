"""Finite differences, written in slices."""

import numpy as np

from bench.program import Program


def diffusion_1d(u, nu, steps):
    for _ in range(steps):
        u[1:-1] = u[1:-1] + nu * (u[2:] - 2 * u[1:-1] + u[:-2])
    return u


def jacobi_2d(a, b, steps):
    for _ in range(steps):
        b[1:-1, 1:-1] = 0.25 * (a[2:, 1:-1] + a[:-2, 1:-1] + a[1:-1, 2:] + a[1:-1, :-2])
        a[1:-1, 1:-1] = 0.25 * (b[2:, 1:-1] + b[:-2, 1:-1] + b[1:-1, 2:] + b[1:-1, :-2])


def wave_2d(u, speed, dt, steps):
    previous = u.copy()
    following = np.zeros_like(u)
    for _ in range(steps):
        laplacian = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1]
        following[1:-1, 1:-1] = (
            2 * u[1:-1, 1:-1] - previous[1:-1, 1:-1] + (speed[1:-1, 1:-1] * dt) ** 2 * laplacian
        )
        previous, u, following = u, following, previous
    return u


def heat_3d(t, alpha, steps):
    for _ in range(steps):
        t[1:-1, 1:-1, 1:-1] += alpha * (
            t[2:, 1:-1, 1:-1]
            + t[:-2, 1:-1, 1:-1]
            + t[1:-1, 2:, 1:-1]
            + t[1:-1, :-2, 1:-1]
            + t[1:-1, 1:-1, 2:]
            + t[1:-1, 1:-1, :-2]
            - 6 * t[1:-1, 1:-1, 1:-1]
        )
    return t


def relax_pressure(p, source, h, sweeps):
    for _ in range(sweeps):
        old = p.copy()
        p[1:-1, 1:-1] = (
            old[1:-1, 2:] + old[1:-1, :-2] + old[2:, 1:-1] + old[:-2, 1:-1] - h**2 * source
        ) / 4
        p[:, 0] = p[:, 1]
        p[:, -1] = p[:, -2]
        p[0, :] = p[1, :]
        p[-1, :] = 0


def transported(f, u, v, nu, h, dt):
    """The interior of `f` after a step of upwind advection and of diffusion."""
    return (
        f[1:-1, 1:-1]
        - u[1:-1, 1:-1] * dt / h * (f[1:-1, 1:-1] - f[1:-1, :-2])
        - v[1:-1, 1:-1] * dt / h * (f[1:-1, 1:-1] - f[:-2, 1:-1])
        + (nu * dt / h**2)
        * (f[1:-1, 2:] + f[1:-1, :-2] + f[2:, 1:-1] + f[:-2, 1:-1] - 4 * f[1:-1, 1:-1])
    )


def cavity_flow(n, nu, dt, steps):
    """Incompressible flow in a square box whose lid slides."""
    h = 2 / (n - 1)
    u = np.zeros((n, n))
    v = np.zeros((n, n))
    p = np.zeros((n, n))
    for _ in range(steps):
        dudx = (u[1:-1, 2:] - u[1:-1, :-2]) / (2 * h)
        dudy = (u[2:, 1:-1] - u[:-2, 1:-1]) / (2 * h)
        dvdx = (v[1:-1, 2:] - v[1:-1, :-2]) / (2 * h)
        dvdy = (v[2:, 1:-1] - v[:-2, 1:-1]) / (2 * h)
        relax_pressure(p, (dudx + dvdy) / dt - dudx**2 - 2 * dudy * dvdx - dvdy**2, h, 20)
        new_u = transported(u, u, v, nu, h, dt) - dt / (2 * h) * (p[1:-1, 2:] - p[1:-1, :-2])
        new_v = transported(v, u, v, nu, h, dt) - dt / (2 * h) * (p[2:, 1:-1] - p[:-2, 1:-1])
        u[1:-1, 1:-1] = new_u
        v[1:-1, 1:-1] = new_v
        u[-1, :] = 1
    return u, v, p


PROGRAMS = [
    Program(diffusion_1d, lambda rng, n: (rng.random(n), 0.2, 400), 20_000, stencil=True),
    Program(
        jacobi_2d, lambda rng, n: (rng.random((n, n)), np.zeros((n, n)), 40), 200, stencil=True
    ),
    Program(
        wave_2d,
        lambda rng, n: (rng.random((n, n)), 1 + rng.random((n, n)), 0.2, 30),
        256,
        stencil=True,
    ),
    Program(heat_3d, lambda rng, n: (rng.random((n, n, n)), 0.1, 15), 50, stencil=True),
    Program(cavity_flow, lambda rng, n: (n, 0.1, 0.0005, 15), 101, stencil=True),
]
