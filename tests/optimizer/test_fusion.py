"""Array expressions make no temporaries, and give NumPy's results when they must."""

import numpy as np
import pytest
from oracle import check

from mulga import _core, njit

RNG = np.random.default_rng(0)
X, Y, Z = RNG.random((3, 500))
A, B = RNG.random((2, 40, 30))
ROUNDING = 64


def allocations(function, *args, **options):
    """The number of buffers that a call makes, once it has been compared with NumPy."""
    compiled = check(function, args, ulps=ROUNDING, **options)
    copies = [np.copy(a) if isinstance(a, np.ndarray) else a for a in args]
    before = _core.total_buffers()
    compiled(*copies)
    return _core.total_buffers() - before


def chain(x, y, z):
    return np.sqrt(x * y + 2.0) / (z + 1) + np.where(x > y, x, z)


def named_steps(x, y, z):
    product = x * y
    shifted = product + z
    return np.exp(-shifted)


def updated_in_place(x, y, z):
    t = x * y
    t += z
    t *= 2
    return t


def square(v):
    return v * v


def through_calls(x, y, z):
    return square(x + y) + square(z)


def used_twice_in_one_expression(x, y, z):
    t = np.exp(x - y)
    return t / (1 + t)


def casts(x, y, z):
    return (x * 10).astype(np.int32) + np.ones(500, np.int8) + np.arange(500)


def selection_is_mapped(x, y, z):
    chosen = x > 0.5
    return x[chosen] * y[chosen] + 1


def gathered(x, y, z):
    return y[(x * 100).astype(np.int64)] * z


@pytest.mark.parametrize(
    "function",
    [
        chain,
        named_steps,
        updated_in_place,
        through_calls,
        used_twice_in_one_expression,
        casts,
        selection_is_mapped,
        gathered,
    ],
)
def test_only_the_result_is_allocated(function):
    assert allocations(function, X, Y, Z) == 1


def assigned(x, y, z):
    x[1:-1] = 0.5 * (y[:-2] + y[2:]) + z[1:-1]


def accumulated(x, y, z):
    x += y * z + 1


def assigned_to_alternate_elements(x, y, z):
    x[::2] = x[1::2] * y[::2]


def masked_update(x, y, z):
    chosen = y > 0.5
    x[chosen] = np.exp(x[chosen]) ** 2 + z[chosen]


def masked_increment(x, y, z):
    x[y > z] += 1


def masked_fill(x, y, z):
    x[x < 0.5] = 0


def masked_sum(x, y, z):
    return np.sum(x[y > 0.5] ** 2)


def inner_product(x, y, z):
    return np.sum((x + y) * z)


def extremes(x, y, z):
    return np.abs(x - y).max(), np.argmin((x - z) ** 2), (x * y > 2).any()


def cheap_producer_used_twice(x, y, z):
    d = x + y
    return d.sum(), (d * z).sum()


def costly_producer_used_twice(x, y, z):
    e = np.exp(x) + np.sin(y)
    return e.mean(), (e * e).sum()


def scattered(x, y, z):
    x[(y * 100).astype(np.int64)] = z * 2


def small_vectors(x, y, z):
    total = 0.0
    for i in range(100):
        v = np.array([x[i], y[i], z[i]])
        w = np.zeros(3)
        w += v * v
        total += w[i % 3] + v.sum()
    return total


@pytest.mark.parametrize(
    "function",
    [
        assigned,
        accumulated,
        assigned_to_alternate_elements,
        masked_update,
        masked_increment,
        masked_fill,
        masked_sum,
        inner_product,
        extremes,
        cheap_producer_used_twice,
        costly_producer_used_twice,
        scattered,
        small_vectors,
    ],
)
def test_nothing_is_allocated(function):
    assert allocations(function, X, Y, Z) == 0


@pytest.mark.parametrize(
    "function",
    [
        lambda a, b: (a * b).sum(axis=0),
        lambda a, b: (a * b).sum(axis=1),
        lambda a, b: (a + b).T.max(axis=1),
        lambda a, b: np.sqrt(((a[:, None, :] - b[None, :, :]) ** 2).sum(axis=2)),
        lambda a, b: (a[:, :, None] * b[:, None, :]).mean(axis=(0, 2)),
        lambda a, b: np.abs(a - b).argmax(axis=1),
        lambda a, b: np.cumsum(a * b, axis=1),
    ],
)
def test_reductions_along_axes_allocate_their_result(function):
    assert allocations(function, A, B) == 1


def test_softmax_divides_in_place():
    def softmax(a):
        e = np.exp(a - a.max(axis=1, keepdims=True))
        return e / e.sum(axis=1, keepdims=True)

    # The result, and the two columns.
    assert allocations(softmax, A) == 3


def test_rolls_are_read_in_place():
    def laplacian(u):
        return np.roll(u, 1, 0) + np.roll(u, -1, 0) + np.roll(u, (3, -41), (0, 1)) - 3 * u

    def diffuse(u):
        u += np.roll(u, 1, 0) + np.roll(u, -1, 1)

    def rolled_twice(u):
        return np.roll(np.roll(u * 2, 2, 1), 1, 0).sum(axis=0), np.cumsum(np.roll(u, 1))

    assert allocations(laplacian, A) == 1
    assert allocations(diffuse, A) == 1
    for function in (laplacian, diffuse, rolled_twice):
        check(function, (A[:1],), (A[:, :1],), (A[:0],), (A.T,), ulps=ROUNDING)


@pytest.mark.parametrize("share", [0.0, 0.003, 0.05, 0.9])
def test_the_gaps_in_a_mask_are_skipped(share):
    def masked(x, chosen):
        picked = x[chosen]
        x[chosen] = np.exp(x[chosen])
        x[:, ::2][chosen[:, 1::2]] = 1.0
        return picked, x[chosen].sum(), np.count_nonzero(chosen), x.max(0, initial=0, where=chosen)

    shapes = [(3, 50_000), (40, 300)]
    check(masked, *[(RNG.random(s), RNG.random(s) < share) for s in shapes], ulps=ROUNDING)


def test_overlap_demands_a_temporary():
    def smooth(x):
        x[1:-1] = 0.5 * (x[:-2] + x[2:])

    assert allocations(smooth, X) == 1


def test_a_large_overlap_takes_a_small_temporary():
    def smooth(u):
        u[1:-1, 1:-1] = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]

    grid = RNG.random((400, 300))
    compiled = check(smooth, (grid,))
    _core.reset_peak_bytes()
    compiled(grid)
    assert 0 < _core.peak_bytes() < grid.nbytes / 8


def test_a_loop_writes_over_its_last_value():
    def integrate(x, v, steps):
        for _ in range(steps):
            x = x + 0.1 * v
        return x

    assert allocations(integrate, X, Y, 50) == 1


def test_a_value_that_is_still_held_is_not_written_over():
    def keep_previous(x, steps):
        previous = x
        for _ in range(steps):
            previous = x
            x = x + 1.0
        return x, previous

    def keep_a_view(x, steps):
        x = x * 2
        view = x[::2]
        for _ in range(steps):
            x = x + 1.0
        return x, view

    def keep_for_next_time(x, steps):
        factor = x + 1.0
        for _ in range(steps):
            x = np.sort(factor * x)
        return x

    check(keep_for_next_time, (X, 3))
    check(keep_previous, (X, 0), (X, 1), (X, 5))
    check(keep_a_view, (X, 0), (X, 1), (X, 5))


def test_a_loop_reuses_the_memory_that_it_frees():
    @njit
    def shift(x, steps):
        for _ in range(steps):
            x = np.concatenate((x[1:], x[:1]))
        return x

    shift(X, 1)
    before = _core.fresh_large_buffers()
    np.testing.assert_array_equal(shift(X, 50), np.roll(X, -50))
    assert _core.fresh_large_buffers() - before == 2


def write_between(x, y):
    t = x * 2
    y[0] = 100.0
    return t + 1


def write_to_the_temporary(x, y):
    t = x * 2
    view = t[1:]
    view[0] = -1.0
    return t + y


def conditional_write(x, y):
    t = x * 2
    if x[0] > 0:
        x[:] = y
    return t + 1


def swap_halves(x, y):
    first = x + y
    second = x - y
    x[:] = second
    y[:] = first


def reversed_onto_itself(x, y):
    t = x + 1
    t[:] = t[::-1] * 2
    return t + y


def mask_changes(x, y):
    chosen = x > 0.5
    picked = y[chosen]
    chosen[:] = ~chosen
    return picked.sum() + y[chosen].sum()


def failing_gather_stores_nothing(x, y):
    x[:] = y[np.arange(500) + 1]


@pytest.mark.parametrize(
    "function",
    [
        write_between,
        write_to_the_temporary,
        conditional_write,
        swap_halves,
        reversed_onto_itself,
        mask_changes,
        failing_gather_stores_nothing,
    ],
)
def test_fusion_respects_writes(function):
    check(function, (X, Y), (X, X), ulps=ROUNDING)


@pytest.mark.parametrize("threads", [1, 2, 4])
def test_threads_give_one_result(threads):
    import mulga

    def work(a):
        b = np.sin(a) + 1
        b[1:-1] = b[2:] + b[:-2]
        return b, b.sum(), b.sum(axis=0), b.max(axis=1), (b > 5).any(), b.argmin(axis=1)

    a = np.random.default_rng(1).random((30000, 7))
    compiled = check(work, (a,), ulps=4096, parallel=True)
    expected = compiled(a)
    previous = mulga.get_num_threads()
    mulga.set_num_threads(threads)
    try:
        for got, want in zip(compiled(a), expected):
            np.testing.assert_array_equal(got, want)
    finally:
        mulga.set_num_threads(previous)


@pytest.mark.parametrize("shape", [(3_000_000,), (1_000_000, 3), (1_000_000, 1)])
def test_long_sums_stay_accurate(shape):
    a = np.full(shape, 0.1, np.float32)
    offsets = np.zeros(shape[1:], np.float32)
    total = njit(lambda a, offsets: (a - offsets).sum())(a, offsets)
    assert total == pytest.approx(a.sum(dtype=np.float64), rel=1e-6)
