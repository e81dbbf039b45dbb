"""Statistics of tables and samples."""

import numpy as np

from bench.program import Program


def covariance(samples):
    centred = samples - samples.mean(axis=0)
    matrix = centred.T @ centred / (len(samples) - 1)
    deviation = np.sqrt(np.diag(matrix))
    return matrix, matrix / np.outer(deviation, deviation)


def covariance_for_numba(samples):
    centred = samples - samples.sum(axis=0) / len(samples)
    matrix = centred.T @ centred / (len(samples) - 1)
    deviation = np.sqrt(np.diag(matrix))
    return matrix, matrix / np.outer(deviation, deviation)


def binned_moments(x, values, bins):
    edges = np.linspace(0.0, 1.0, bins + 1)
    which = np.digitize(x, edges) - 1
    counts = np.maximum(np.bincount(which, minlength=bins), 1)
    mean = np.bincount(which, weights=values, minlength=bins) / counts
    variance = np.bincount(which, weights=(values - mean[which]) ** 2, minlength=bins) / counts
    return mean, np.sqrt(variance)


def radial_profile(x, y, brightness, rings):
    radius = np.sqrt(x**2 + y**2)
    width = radius.max() / rings
    profile = np.zeros(rings)
    for i in range(rings):
        ring = (radius >= i * width) & (radius < (i + 1) * width)
        if ring.any():
            profile[i] = brightness[ring].mean()
    return profile


def inequality(income):
    """The Gini coefficient and the Lorenz curve: mostly a sort."""
    ordered = np.sort(income)
    n = len(ordered)
    gini = np.sum((2 * np.arange(1, n + 1) - n - 1) * ordered) / (n * ordered.sum())
    return gini, np.cumsum(ordered) / ordered.sum()


def haversine(latitude, longitude, home_latitude, home_longitude):
    phi, home_phi = np.radians(latitude), np.radians(home_latitude)
    across = np.radians(longitude - home_longitude)
    h = np.sin((phi - home_phi) / 2) ** 2 + np.cos(phi) * np.cos(home_phi) * np.sin(across / 2) ** 2
    return 2 * 6371.0 * np.arcsin(np.sqrt(h))


def mixture_likelihood(x, weight, mean1, sigma1, mean2, sigma2):
    first = np.exp(-0.5 * ((x - mean1) / sigma1) ** 2) / (sigma1 * np.sqrt(2 * np.pi))
    second = np.exp(-0.5 * ((x - mean2) / sigma2) ** 2) / (sigma2 * np.sqrt(2 * np.pi))
    return np.sum(np.log(weight * first + (1 - weight) * second))


def places(rng, n):
    return rng.uniform(-80, 80, n), rng.uniform(-180, 180, n), -23.7, 133.9


PROGRAMS = [
    Program(
        covariance, lambda rng, n: (rng.normal(size=(n, 60)),), 25_000, rewrite=covariance_for_numba
    ),
    Program(binned_moments, lambda rng, n: (rng.random(n), rng.normal(size=n), 50), 250_000),
    Program(radial_profile, lambda rng, n: (*rng.normal(size=(3, n)), 60), 150_000),
    Program(inequality, lambda rng, n: (rng.lognormal(size=n),), 600_000),
    Program(haversine, places, 300_000),
    Program(
        mixture_likelihood, lambda rng, n: (rng.normal(size=n), 0.3, -1.0, 0.5, 1.0, 2.0), 600_000
    ),
]
