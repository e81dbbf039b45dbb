"""`random` and `np.random` give the streams of CPython and NumPy."""

import random

import numpy as np
from oracle import check

from mulga import njit


def test_python_stream():
    def draw(seed):
        random.seed(seed)
        total = 0.0
        # The generator refills its state after every 312 floats.
        for _ in range(1000):
            total = total * 0.5 + random.random()
        return total, random.uniform(-2, 5.5), random.uniform(3, 1)

    check(draw, *[(seed,) for seed in (0, 42, -42, 2**32, -(2**63), 2**64 - 1, True)])


def test_numpy_stream():
    def draw(seed):
        np.random.seed(seed)
        scalars = np.random.random(), np.random.rand(), np.random.ranf(), np.random.sample()
        arrays = np.random.random(1000), np.random.rand(2, 3), np.random.random_sample((0, 2))
        uniform = np.random.uniform(), np.random.uniform(-1, 3), np.random.uniform(2, 5, (2, 2))
        return scalars, arrays, uniform, np.random.random(size=None), np.random.random(())

    check(draw, *[(seed,) for seed in (0, 42, 2**32 - 1, 2**32, -1, np.uint8(7))])


def test_bad_arguments():
    check(lambda n: np.random.random(n), (-1,))
    check(lambda x: np.random.uniform(-x, x), (1e308,), (np.nan,))


def test_the_streams_are_separate_and_last_between_calls():
    @njit
    def seed():
        random.seed(1)
        np.random.seed(2)

    draw = njit(lambda: (random.random(), np.random.random()))
    python, numpy = random.Random(1), np.random.RandomState(2)
    seed()
    random.seed(5)
    np.random.seed(5)
    for _ in range(3):
        assert draw() == (python.random(), numpy.random_sample())
    assert random.random() == random.Random(5).random()
