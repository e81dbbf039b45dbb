"""Plain functions with `target="cuda"`, against NumPy."""

import collections
import math
import warnings

import numpy as np
import pytest
from driver_calls import counting
from oracle import assert_same, outcome

from mulga import cuda, jit, njit, prange
from mulga.errors import ParallelWarning

TABLE = np.arange(100.0) ** 2


def numbers(*shape, dtype=np.float64):
    """Small integers, whose sums are exact in any order."""
    return np.random.default_rng(math.prod(shape)).integers(-9, 10, shape).astype(dtype)


def check(function, *makers, ulps=0, on_device=True):
    """Each maker gives the arguments of a call. Results, errors and changes must be NumPy's."""
    compiled = jit(target="cuda")(function)
    for make in makers:
        with warnings.catch_warnings():
            warnings.simplefilter("error" if on_device else "ignore", ParallelWarning)
            assert_same(outcome(compiled, *make()), outcome(function, *make()), ulps)
    return compiled


def jacobi(grid, steps):
    other = np.zeros_like(grid)
    for _ in range(steps):
        other[1:-1, 1:-1] = (grid[:-2, 1:-1] + grid[2:, 1:-1] + grid[1:-1, 2:]) / 4
        for i in prange(grid.shape[0]):
            for j in range(grid.shape[1]):
                grid[i, j] = other[i, j] + 1


def test_expressions_take_any_strides_and_broadcast():
    check(
        lambda a, b, c: np.where(a > b, a * c, b - 1),
        lambda: (numbers(5, 6, 7), numbers(7), 2.0),
        lambda: (numbers(7, 12, 5).T[:, ::-2], numbers(6, 1, dtype=np.int8), 3),
        lambda: (numbers(0, 6, 7), numbers(7), 2.0),
        lambda: (numbers(5, 6, 7), numbers(6), 2.0),
    )


def test_loops_and_expressions_alternate():
    check(jacobi, lambda: (numbers(12, 9), 3))


def test_reductions_along_axes():
    def reduce(a, axis):
        return a.sum(axis), a.max(axis), a.argmin(axis), (a > 8).any(axis), a.prod(axis)

    a = numbers(3, 200, 4)
    holed = np.where(a == 7, np.nan, a)
    check(reduce, *(lambda x=x, axis=axis: (x, axis) for x in (a, holed) for axis in range(3)))


def test_rolls():
    def smooth(a, shift):
        a[:] = np.roll(a, shift, 0) + np.roll(a, -1, 1)
        return (np.roll(a, (2, shift), (0, 1)) * a).sum(axis=1)

    check(smooth, *(lambda shift=shift: (numbers(9, 100), shift) for shift in (0, 4, -11)))


def test_totals():
    def reduce(a):
        return int(a.sum()), int(a.min()), a.argmax(), a.mean(), a.sum(0), a.sum(1), a.cumsum(1)

    check(reduce, lambda: (numbers(90, 70, dtype=np.int16),), ulps=2)
    check(lambda a: (a * a).sum(), lambda: (numbers(5000) * (1 + 2j),), lambda: (numbers(0) * 1j,))


@pytest.mark.driver_device
def test_a_float32_sum_is_accurate_and_repeatable():
    total = jit(target="cuda")(lambda a: a.sum(axis=0))
    a = np.random.default_rng(0).random((30000, 2), np.float32)
    np.testing.assert_allclose(total(a), a.sum(axis=0, dtype=np.float64), rtol=1e-6)
    assert total(a).tobytes() == total(a).tobytes()


def test_prange_reductions():
    def reduce(a, start):
        total, least, product, is_seen, most = 1.0, 100.0, 1, False, -50
        for i in prange(start, len(a)):
            total += a[i]
            least = min(least, a[i])
            product *= 1 + (i % 500 == 0)
            is_seen |= a[i] > 8
            most = max(most, int(a[i]))
        return float(total), float(least), product, bool(is_seen), most

    check(reduce, *(lambda start=start: (numbers(5000), start) for start in (0, -7, 4999, 6000)))


def test_a_loop_may_work_on_rows_and_call_functions():
    @njit
    def twice(x):
        return 2 * x

    def normalise(a, out):
        for i in prange(len(a)):
            ends = np.zeros(2)
            ends[0] = TABLE[i]
            out[i] = a[i] - twice(a[i].sum()) + ends[0] + ends[1]

    check(normalise, lambda: (numbers(40, 50), np.empty((40, 50))))

    def overlapping():
        a = numbers(40, 51)
        return a[:, :-1], a[:, 1:]

    check(normalise, overlapping, on_device=False)


def test_an_output_may_overlap_an_input():
    def shift(a, b, order):
        a[1:] = a[:-1] + b[1:]
        a[::-1] += b
        b[:] = a[order]
        a *= a

    def aliased():
        a = numbers(601)
        return a[1:], a[:-1], np.arange(600)[::-1] * 7 % 600

    check(shift, aliased, lambda: (numbers(600), numbers(600), np.arange(600) // 2))


def test_masks_gathers_and_constant_arrays():
    def select(a, index):
        a[a < 0] = 1
        np.add(a, TABLE, out=a, where=a > 4)
        a[index] = a[index] * 2
        return a[a > 5] + 1, np.sum(a, where=a > 3), TABLE[index]

    check(select, lambda: (numbers(100), np.arange(-20, 60, 2)))


def test_errors_on_the_device_reach_the_caller():
    def fill(a, index, divisor):
        for i in prange(len(index)):
            if index[i] == 13:
                raise KeyError(i)
            a[index[i]] = i // divisor

    compiled = jit(target="cuda")(fill)
    with pytest.raises(IndexError, match="99"):
        compiled(np.zeros(10), np.array([1, 99]), 1)
    with pytest.raises(KeyError, match="2"):
        compiled(np.zeros(10), np.array([1, 2, 13]), 1)
    with pytest.raises(ZeroDivisionError):
        compiled(np.zeros(10), np.array([1]), 0)
    check(fill, lambda: (np.zeros(10), np.array([3, -1, 4]), 1))
    check(lambda a, index: a[index] + 1, lambda: (numbers(50), np.arange(51)))
    with pytest.raises(MemoryError):
        jit(target="cuda")(lambda n: np.ones(n))(10**13)


def test_writes_before_an_error_are_kept():
    def fail_late(a):
        a += 1
        if a[0] > -100:
            raise ValueError("late")

    check(fail_late, lambda: (numbers(50),))


def test_host_work_shares_the_memory():
    def mixed(a, b):
        c = np.sort(a * 2, axis=1) @ (b + 1)
        for i in range(1, len(c)):
            c[i, 0] += c[i - 1, 0]
        rows = [c[i] * 2 for i in range(2)]
        rows[0] += 1
        return c - np.cumsum(c).max(), rows

    check(mixed, lambda: (numbers(20, 30), numbers(30, 10)))


def test_array_reductions_in_a_loop():
    def histogram(a):
        counts = np.zeros(19, np.int64)
        for i in prange(len(a)):
            counts[a[i] + 9] += 1
        return counts

    check(histogram, lambda: (numbers(1000, dtype=np.int64),))


def test_results_share_memory_as_in_numpy():
    @jit(target="gpu")
    def views(a):
        a += 1
        b = a * 2
        return a, a[::-2], b, b[1:]

    a = numbers(50)
    same, part, b, tail = views(a)
    assert same is a
    assert np.shares_memory(part, a)
    assert np.shares_memory(b, tail)
    assert_same((part, tail), (a[::-2], a[1:] * 2))


def test_keywords_defaults_tuples_and_records():
    pair = collections.namedtuple("pair", "x y")

    def combine(both, *more, scale=2, rows=None):
        for i in prange(len(rows)):
            rows[i]["y"] = rows[i]["x"] * scale
        return both[0] + both[1] * more[0], rows[1]

    rows = np.ones(40, [("x", "f4"), ("y", "i8")])
    got, row = jit(target="cuda")(combine)(pair(TABLE, TABLE[::-1]), TABLE, rows=rows)
    assert_same(got, TABLE + TABLE[::-1] * TABLE)
    assert (rows["y"] == 2).all()
    row["y"] = 5
    assert rows["y"][1] == 5


def test_device_arrays_as_arguments():
    @jit(target="cuda")
    def update(a, b):
        a += b
        b[0] = a[1]
        return a[2:], a * 2

    a, b = cuda.to_device(TABLE), cuda.to_device(TABLE)
    view, doubled = update(a, b[::-1])
    want = TABLE + TABLE[::-1]
    assert_same((view.copy_to_host(), doubled, b[-1]), (want[2:], want * 2, want[1]))


def test_compiled_callers_and_signatures():
    doubled = jit("float64[:](float64[:])", target="cuda")(lambda a: a * 2)
    assert_same(doubled(TABLE), TABLE * 2)
    assert_same(njit(lambda a: doubled(a) + 1)(TABLE), TABLE * 2 + 1)
    assert len(doubled.signatures) == 1
    with pytest.raises(ValueError, match="target must be"):
        jit(target="tpu")


@pytest.mark.driver_device
@pytest.mark.parametrize(
    ("work", "reason"),
    [
        (lambda n: np.ones(n + 1).cumsum()[-1] - 1, "allocates"),
        (lambda n: n + np.random.random() * 0, "random numbers"),
    ],
)
def test_a_loop_that_stays_on_the_host_says_why(work, reason):
    compiled = njit(work)

    @jit(target="cuda")
    def fill(a):
        a += 1
        for i in prange(len(a)):
            a[i] += compiled(i)

    a = np.zeros(50)
    with pytest.warns(ParallelWarning, match=f"runs on the host: .*{reason}"):
        fill(a)
    assert_same(a, np.arange(50.0) + 1)


@pytest.mark.driver_device
def test_an_argument_cannot_overlap_an_item_of_a_list():
    @jit(target="cuda")
    def update(a, others):
        a += 1
        return others[0][0]

    a = np.zeros(50)
    assert update(a, [np.full(3, 7.0)]) == 7
    with pytest.raises(ValueError, match="item of a list"):
        update(a, [a])


@pytest.mark.mock_driver
def test_data_stays_on_the_device_between_steps():
    @jit(target="cuda")
    def iterate(a, b, steps):
        for _ in range(steps):
            b = np.sqrt(b * b + a[::-1])
            a[:] = b[::-1] + 1
        return b

    iterate(TABLE.copy(), TABLE, 1)
    with counting() as few:
        iterate(TABLE.copy(), TABLE, 3)
    with counting() as many:
        iterate(TABLE.copy(), TABLE, 13)
    assert many["launches"] - few["launches"] == 20
    # Both go in. One argument is written, and there is one result.
    assert (many["uploads"], many["downloads"], many["managed"], many["modules"]) == (2, 2, 0, 0)
    assert (many["waits"], many["allocations"]) == (few["waits"], few["allocations"])


@pytest.mark.mock_driver
def test_a_device_array_passes_without_a_copy():
    compiled, grid = jit(target="cuda")(jacobi), cuda.to_device(numbers(12, 9))
    with counting() as counts:
        compiled(grid, 4)
    assert counts["launches"] == 1 + 2 * 4
    assert (counts["uploads"], counts["managed"], counts["allocations"]) == (0, 0, 1)
