"""Moving or deferring a check never changes what is raised, or what is stored before it."""

import itertools
import math

import numpy as np
import pytest
from oracle import check

TOP = 2**63 - 1
EXTREMES = (TOP, TOP - 1, -TOP, -TOP - 1, 2**62, 2**48 + 1, 2**32, -(2**32))
#: Around the ends of a speculated strip, and of a strip between polls.
EDGES = (0, 1, 510, 511, 512, 513, 1023, 1024, 1199)
LONG_EDGES = (65_535, 65_536, 65_537)


def ones_with(value, position, size=1200):
    a = np.ones(size)
    a[position] = value
    return a


def test_extreme_fixed_index():
    def f(a, out, k):
        for i in range(len(out)):
            out[i] = a[k] + a[i]

    check(f, *[(np.arange(20.0), np.zeros(20), k) for k in (*EXTREMES, -21, -20, 19, 20)])


def test_extreme_trip_count():
    def f(a, n):
        s = 0.0
        for i in range(n):
            s += a[i] + a[i + 1]
        return s

    check(f, *[(np.arange(20.0), n) for n in (*EXTREMES, 19, 20)])


def test_extreme_bounds_and_steps():
    def f(a, start, stop, step):
        for i in range(start, stop, step):
            a[i] += 1

    ends = (TOP, -TOP - 1, 0, 9, -11)
    calls = itertools.product([np.zeros(10)], ends, ends, (1, -1, 3, TOP, -TOP - 1))
    check(f, *calls)


def test_flat_index_whose_product_wraps_to_zero():
    def f(a, rows, width):
        for i in range(rows):
            for j in range(9):
                a[i * width + j] += 1

    check(f, *[(np.zeros(40), 5, width) for width in (2**62, -(2**62), 7, 8, -9, -11)])


def test_loops_that_end_at_the_largest_integer():
    def f(start, stop):
        mixed = 0
        for i in range(start, stop):
            mixed = (mixed >> 1) ^ i
        return mixed

    check(f, (TOP - 70_000, TOP), (-TOP - 1, -TOP + 70_000), (-70_000, 5), (TOP, -TOP))


def test_zero_divisor_undoes_the_stores_after_it():
    def f(a, b, counts):
        for i in range(len(a)):
            counts[i] += 1
            b[i] += 1.0 / float(a[i])
            a[i] = 5.0

    calls = [(ones_with(0.0, at), np.ones(1200), np.zeros(1200, np.int8)) for at in EDGES]
    check(f, *calls, (np.ones(1200), np.ones(1200), np.zeros(1200, np.int8)))


def test_zero_divisor_that_the_loop_itself_stores():
    def f(source, target):
        for i in range(len(source) - 1):
            target[i + 1] = source[i] - 1.0 + 0.0 / float(source[i])

    for start in (511.0, 512.0, 700.0, 5000.0):
        a = np.full(1200, start)
        check(f, (a, a))


@pytest.mark.parametrize("bad", [math.nan, math.inf])
def test_int_of_a_value_that_is_not_finite(bad):
    def f(a, out):
        for i in range(len(a) - 1, -1, -1):
            out[i] = int(a[i])

    check(f, *[(ones_with(bad, at), np.zeros(1200, np.int64)) for at in EDGES])


def test_the_first_of_two_faults_is_raised():
    def f(a, b, out):
        for i in range(len(a)):
            out[i] = int(a[i]) / float(b[i])

    places = itertools.product((100, 600), (99, 100, 601), (50, 550, 1200))
    check(f, *[(ones_with(math.nan, i), ones_with(0, j), np.zeros(size)) for i, j, size in places])


def test_store_that_is_never_reached_is_not_touched():
    def f(a, out, enabled):
        for i in range(len(a)):
            x = 1.0 / float(a[i])
            if (enabled != 0) & (x > 0.0):
                out[i * 1000] = x

    check(f, *[(np.ones(100_000), np.zeros(1), enabled) for enabled in (0, 1)])


def test_carried_values_cross_strips():
    def f(a, n):
        previous, s = 0.0, 0.0
        for i in range(n):
            previous, s = a[i], s * 0.5 + previous
            a[i] = s
        return previous, s

    check(f, *[(np.arange(65_536.0), n) for n in LONG_EDGES])


def test_loop_shorter_than_its_peeled_edges():
    def f(a, out):
        n = len(a)
        for i in range(n):
            out[i] += a[i - 1] + a[(i + 2) % n] + a[max(i - 3, 0)]

    check(f, *[(np.arange(1.0, n + 1), np.zeros(n)) for n in range(9)])


def test_index_after_a_peeled_loop():
    def f(a, n):
        i = 0
        while True:
            if not i < n:
                break
            a[i] = a[i - 2] + a[min(i + 1, n - 1)] + 1
            i += 1
        return i

    check(f, *[(np.zeros(6), n) for n in (-TOP - 1, *range(-1, 8))])


@pytest.mark.parametrize(
    "expression",
    [
        "1.0 / (x * x)",
        "1.0 / (1.0 + x * x)",
        "1.0 / (1.0 - abs(x))",
        "1.0 / math.exp(-abs(x))",
        "1.0 / (1.0 + math.tanh(x))",
        "1.0 / (n % 4 * 0.5 - 1.0)",
        "1.0 / ((n & 7) + 1) / (1e-200 * 1e-120 / (1e9 + (n & 7)))",
        "int(math.tanh(x) * 5.0)",
        "int(math.sqrt(n & 255) + x * 0.0)",
        "int(math.floor(n / 2**20))",
        "abs(x) + 1.0 > 0.5",
        "x * x >= -1.0",
        "x * x + 1.0 != 0.0",
    ],
)
def test_bounds_on_floats_allow_for_nan_and_underflow(expression):
    f = eval(f"lambda x, n: {expression}", {"math": math})
    floats = (0.0, -1.0, 1e-200, -800.0, 1e200, math.inf, -math.inf, math.nan)
    check(f, *itertools.product(floats, (0, 2, -6, TOP)), ulps=2)


@pytest.mark.parametrize(
    ("test", "step"), [("<", 1), ("<", 3), ("<=", 1), ("<=", 2), (">", -2), (">=", -1), (">=", -3)]
)
def test_while_loops_that_count(test, step):
    scope = {}
    source = f"""
def f(a, start, limit):
    i = start % 8
    while i {test} limit:
        j = 0
        while j <= i:
            a[j] += i
            j += 2
        a[i] += j
        i {"+" if step > 0 else "-"}= {abs(step)}
    return i
"""
    exec(source, scope)
    limits = (TOP, -TOP - 1, -11, -10, 0, 5, 6, 9, 10)
    check(scope["f"], *itertools.product([np.zeros(10)], (0, 5, 7), limits))
