"""Loops whose iterations run side by side give exactly what they give one by one."""

import math

import numpy as np
import pytest
from oracle import check

from mulga import _core, njit, prange, typeof
from mulga._descriptions import describe

RNG = np.random.default_rng(0)


def has_lanes(compiled, *args):
    text = _core.generate_text(compiled, tuple(describe(typeof(a)) for a in args), "ir")
    return " lanes" in text


def escape_times(out, limit):
    for row in range(out.shape[0]):
        ci = -1.0 + 2.0 * row / out.shape[0]
        for column in range(out.shape[1]):
            cr = -2.0 + 3.0 * column / out.shape[1]
            zr = zi = 0.0
            n = 0
            while n < limit and zr * zr + zi * zi <= 4.0:
                zr, zi = zr * zr - zi * zi + cr, 2.0 * zr * zi + ci
                n += 1
            out[row, column] = n


@pytest.mark.parametrize("width", [0, 5, 8, 43])
def test_lanes_leave_a_loop_at_different_times(width):
    args = (np.zeros((7, width), np.int32), 40)
    assert has_lanes(check(escape_times, args), *args)


def accelerate(position, velocity, mass):
    for i in range(len(position)):
        ax = ay = 0.0
        for j in range(len(position)):
            if i != j:
                dx = position[j, 0] - position[i, 0]
                dy = position[j, 1] - position[i, 1]
                r2 = dx * dx + dy * dy + 0.01
                pull = mass[j] / (r2 * math.sqrt(r2))
                ax += pull * dx
                ay += pull * dy
        velocity[i, 0] += ax
        velocity[i, 1] += ay


def test_each_lane_keeps_its_own_exact_sum():
    position, velocity = RNG.random((2, 21, 2))
    args = (position, velocity, RNG.random(21))
    assert has_lanes(check(accelerate, args), *args)


def test_arguments_that_overlap_run_one_by_one():
    position = RNG.random((21, 2))
    check(accelerate, (position, position, RNG.random(21)))


def test_a_check_fails_after_the_stores_before_it():
    def roots(x, out):
        for i in range(len(x)):
            guess = 1.0
            for _ in range(20):
                guess = 0.5 * (guess + 1.0 / (x[i] * guess))
            out[i] = guess

    x = RNG.random(30) + 1
    broken = np.where(np.arange(30) == 11, 0.0, x)
    compiled = check(roots, (x, np.zeros(30)), (x, np.zeros(13)))
    out = np.zeros(30)
    with pytest.raises(ZeroDivisionError):
        compiled(broken, out)
    assert np.count_nonzero(out) == 11
    assert has_lanes(compiled, x, out)


def test_a_check_on_one_side_of_a_branch_and_a_store_on_the_other():
    def scale(x, out):
        for i in range(len(x)):
            y = 1.0
            for _ in range(20):
                y = y * y * 0.25 + x[i] * 0.125
            if x[i] > 1:
                out[i] += y
            else:
                out[i] += y / x[i]

    x, out = np.where(np.arange(16) == 3, 0.0, 2.0), np.zeros(16)
    with pytest.raises(ZeroDivisionError):
        njit(scale)(x, out)
    want = np.zeros(16)
    scale(x[:3], want)
    assert np.array_equal(out, want)


def test_an_iteration_raises_before_a_later_one_that_never_ends():
    def halvings(x, out):
        for i in range(len(x)):
            value, count = x[i], 0.0
            while value > 1.0:
                value *= 0.5
                count += 1.0
            out[i] = 1.0 / count

    x, out = np.full(16, 4.0), np.zeros(16)
    compiled = check(halvings, (x, out))
    assert has_lanes(compiled, x, out)
    x[2:4] = 1.0, np.inf
    with pytest.raises(ZeroDivisionError):
        compiled(x, out)


def product(a, b, out):
    for i in range(a.shape[0]):
        for j in range(b.shape[1]):
            total = 0.0
            for k in range(a.shape[1]):
                total += a[i, k] * b[k, j]
            out[i, j] = total


def steps_to_one(n):
    total = 0
    for start in prange(1, n):
        x = start
        while x != 1:
            x = x // 2 if x % 2 == 0 else 3 * x + 1
            total += 1
    return total


def nested_exits(x, out):
    for i in range(len(x)):
        value = x[i]
        found = -1
        for outer in range(20):
            inner = 0
            while value < 1.0 + outer:
                value = value * 1.5 + 0.01
                inner += 1
                if inner > 3:
                    break
            if value * value > 30.0 * x[i] + 2:
                found = outer * 10 + inner
                break
            value *= 0.9
        out[i] = found + value


def test_other_shapes_of_loop():
    a, b = RNG.random((5, 7)), RNG.random((7, 19))
    assert has_lanes(check(product, (a, b, np.zeros((5, 19)))), a, b, a)
    check(steps_to_one, (300,), (1,))
    x = RNG.random(37)
    assert has_lanes(check(nested_exits, (x, np.zeros(37))), x, x)


def recurrence(x):
    for i in range(1, len(x)):
        value = x[i - 1]
        for _ in range(30):
            value = value * value * 0.5 + 0.1 * x[i]
        x[i] = value


def collisions(x, bins, out):
    for i in range(len(x)):
        value = x[i]
        for _ in range(30):
            value = value * value * 0.5 + 0.1
        out[bins[i]] += value


def test_iterations_that_depend_on_each_other_stay_in_order():
    x = RNG.random(40)
    assert not has_lanes(check(recurrence, (x,)), x)
    args = (x, RNG.integers(0, 3, 40), np.zeros(3))
    assert not has_lanes(check(collisions, args), *args)


def test_a_sum_that_may_be_reordered_is_left_to_its_own_loop():
    def spread(x, centres):
        total = 0.0
        for centre in centres:
            for i in range(len(x)):
                total += (x[i] - centre) ** 2
        return total

    x = np.arange(20.0)
    assert not has_lanes(check(spread, (x, x), fastmath=True), x, x)


@pytest.mark.parametrize("count", [63, 64, 71, 1500, 2055])
def test_a_parallel_loop_in_lanes_runs_each_iteration_once(count):
    def settle(x, out):
        for i in prange(len(x)):
            y = 1.0
            for _ in range(len(x) % 50):
                y = y * y * 0.25 + x[i]
            out[i] += y

    x, out = RNG.random(count), np.zeros(count)
    assert has_lanes(check(settle, (x, out), parallel=True), x, out)
