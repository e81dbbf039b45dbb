"""Layers of neural networks, in float32, and clustering."""

import numpy as np

from bench.program import Program


def softmax(logits):
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def softmax_for_numba(logits):
    out = np.empty_like(logits)
    for i in range(len(logits)):
        weights = np.exp(logits[i] - logits[i].max())
        out[i] = weights / weights.sum()
    return out


def convolution_layer(images, filters, bias):
    """Images are (batch, height, width, channels), and filters (k, k, channels, features)."""
    batch, height, width, _ = images.shape
    k = filters.shape[0]
    out = np.empty((batch, height - k + 1, width - k + 1, len(bias)), dtype=np.float32)
    for i in range(height - k + 1):
        for j in range(width - k + 1):
            patch = images[:, i : i + k, j : j + k, :, np.newaxis]
            out[:, i, j, :] = np.sum(patch * filters, axis=(1, 2, 3))
    return np.maximum(out + bias, 0)


def layer_norm(x, gain, shift):
    mean = x.mean(axis=-1, keepdims=True)
    variance = x.var(axis=-1, keepdims=True)
    return gain * (x - mean) / np.sqrt(variance + 1e-5) + shift


def layer_norm_for_numba(x, gain, shift):
    out = np.empty_like(x)
    for i in range(len(x)):
        mean = np.float32(x[i].mean())
        deviation = np.float32(np.sqrt(x[i].var() + 1e-5))
        out[i] = gain * (x[i] - mean) / deviation + shift
    return out


def perceptron(x, w1, b1, w2, b2, w3, b3):
    hidden = np.maximum(x @ w1 + b1, 0)
    hidden = np.tanh(hidden @ w2 + b2)
    return 1 / (1 + np.exp(-(hidden @ w3 + b3)))


def k_means(points, k, iterations):
    centres = points[:k].copy()
    for _ in range(iterations):
        distances = ((points[:, None, :] - centres[None, :, :]) ** 2).sum(axis=2)
        labels = distances.argmin(axis=1)
        for j in range(k):
            centres[j] = points[labels == j].mean(axis=0)
    return centres, labels


def k_means_for_numba(points, k, iterations):
    centres = points[:k].copy()
    for _ in range(iterations):
        distances = ((points[:, None, :] - centres[None, :, :]) ** 2).sum(axis=2)
        labels = distances.argmin(axis=1)
        for j in range(k):
            members = points[labels == j]
            centres[j] = members.sum(axis=0) / len(members)
    return centres, labels


def normal(rng, *shapes):
    return tuple(rng.standard_normal(shape, dtype=np.float32) for shape in shapes)


def network(rng, n):
    parameters = normal(rng, (64, 128), 128, (128, 64), 64, (64, 10), 10)
    return *normal(rng, (n, 64)), *(0.1 * p for p in parameters)


def single_precision(function, inputs, size, rewrite=None):
    return Program(function, inputs, size, tolerance=1e-4, floor=1e-5, rewrite=rewrite)


PROGRAMS = [
    single_precision(softmax, lambda rng, n: normal(rng, (n, 500)), 5000, softmax_for_numba),
    single_precision(
        convolution_layer,
        lambda rng, n: normal(rng, (8, n, n, 3), (3, 3, 3, 16), 16),
        32,
    ),
    single_precision(
        layer_norm, lambda rng, n: normal(rng, (n, 768), 768, 768), 2500, layer_norm_for_numba
    ),
    single_precision(perceptron, network, 10_000),
    Program(
        k_means, lambda rng, n: (rng.normal(size=(n, 4)), 8, 8), 5000, rewrite=k_means_for_numba
    ),
]
