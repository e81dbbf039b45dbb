"""Compiles a function that needs each of the package's three shared objects."""

import math

import numpy as np

from mulga import njit


@njit
def exponentials(x):
    out = np.empty_like(x)
    for i in range(len(x)):
        out[i] = math.exp(x[i])
    return out


x = np.linspace(0.0, 1.0, 100)
np.testing.assert_allclose(exponentials(x), np.exp(x), rtol=1e-14)
assert exponentials.signatures, "the function ran, but was not compiled"
