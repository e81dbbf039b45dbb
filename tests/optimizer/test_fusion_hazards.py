"""Programs that fusion, or the lowering of sweeps, could get wrong in silence."""

import numpy as np
import pytest
from oracle import check

X, Y = np.random.default_rng(0).integers(0, 99, (2, 500)).astype(float)


def unrolled_gather_outlives_its_table(x, y):
    table = np.sort(x)
    chosen = np.array([0, 1])
    same_size = np.full(len(x), 7.0)
    return table[chosen] + 1, same_size


def selection_meets_its_reversed_target(x, y):
    chosen = x > 30
    u = y[chosen]
    np.add(x[chosen], u[::-1], out=u)
    return u


def selection_meets_an_element_of_its_target(x, y):
    chosen = x > 30
    u = y[chosen]
    u[:] = x[chosen] + u[:1]
    return u


@pytest.mark.parametrize(
    "function",
    [
        unrolled_gather_outlives_its_table,
        selection_meets_its_reversed_target,
        selection_meets_an_element_of_its_target,
    ],
)
def test_result(function):
    check(function, (X, Y), (X, X))
