"""Spectra and resampling."""

import numpy as np

from bench.program import Program, objmode


def split_step(psi, potential, dt, steps):
    """The nonlinear Schrödinger equation, by Fourier transforms."""
    k = 2 * np.pi * np.fft.fftfreq(len(psi), 0.1)
    drift = np.exp(-0.5j * dt * k**2)
    for _ in range(steps):
        psi = psi * np.exp(-1j * dt * (potential + np.abs(psi) ** 2))
        psi = np.fft.ifft(drift * np.fft.fft(psi))
    return psi


def split_step_for_numba(psi, potential, dt, steps):
    # Numba has no transforms, and its manual's answer is to call NumPy's in object mode.
    with objmode(frequency="float64[::1]"):
        frequency = np.fft.fftfreq(len(psi), 0.1)
    drift = np.exp(-0.5j * dt * (2 * np.pi * frequency) ** 2)
    for _ in range(steps):
        kicked = psi * np.exp(-1j * dt * (potential + np.abs(psi) ** 2))
        with objmode(psi="complex128[::1]"):
            psi = np.fft.ifft(drift * np.fft.fft(kicked))
    return psi


def bilinear_sample(image, y, x):
    row, column = y.astype(np.int64), x.astype(np.int64)
    dy, dx = y - row, x - column
    top = (1 - dx) * image[row, column] + dx * image[row, column + 1]
    bottom = (1 - dx) * image[row + 1, column] + dx * image[row + 1, column + 1]
    return (1 - dy) * top + dy * bottom


def wave_packet(rng, n):
    x = np.linspace(-5, 5, n)
    return np.exp(-(x**2) + 2j * x), 0.5 * x**2, 0.001, 80


def sample_points(rng, n):
    return rng.random((n, n)), *rng.uniform(0, n - 1, (2, n * n))


PROGRAMS = [
    Program(split_step, wave_packet, 4096, rewrite=split_step_for_numba),
    Program(bilinear_sample, sample_points, 512),
]
