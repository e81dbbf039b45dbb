"""Threads of a block that work together through shared memory and barriers."""

import numpy as np
import pytest

from mulga import cuda, float32, float64, int32, int64

TILE = 8


@cuda.jit
def tiled_product(a, b, out):
    tile_a = cuda.shared.array((TILE, TILE), float32)
    tile_b = cuda.shared.array((TILE, TILE), float32)
    column, row = cuda.grid(2)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    total = float32(0)
    for start in range(0, a.shape[1], TILE):
        tile_a[y, x] = a[row, start + x] if row < a.shape[0] and start + x < a.shape[1] else 0
        tile_b[y, x] = b[start + y, column] if column < b.shape[1] and start + y < len(b) else 0
        cuda.syncthreads()
        for k in range(TILE):
            total += tile_a[y, k] * tile_b[k, x]
        cuda.syncthreads()
    if row < out.shape[0] and column < out.shape[1]:
        out[row, column] = total


@pytest.mark.parametrize(("n", "k", "m"), [(16, 16, 16), (13, 21, 30), (3, 0, 2)])
def test_tiled_product(n, k, m):
    rng = np.random.default_rng(0)
    a, b = rng.integers(9, size=(n, k)).astype("f4"), rng.integers(9, size=(k, m)).astype("f4")
    out = np.full((n, m), -1, "f4")
    tiled_product[(-(-m // TILE), -(-n // TILE)), (TILE, TILE)](a, b, out)
    np.testing.assert_array_equal(out, a @ b)


@cuda.jit
def tree_sum(values, sums):
    partial = cuda.shared.array(0, int64)
    t, i = cuda.threadIdx.x, cuda.grid(1)
    partial[t] = values[i] if i < values.size else 0
    cuda.syncthreads()
    step = cuda.blockDim.x // 2
    while step > 0:
        if t < step:
            partial[t] += partial[t + step]
        cuda.syncthreads()
        step //= 2
    if t == 0:
        sums[cuda.blockIdx.x] = partial[0]


@pytest.mark.parametrize("threads", [1, 2, 32, 1024])
def test_tree_sum_in_dynamic_shared_memory(threads):
    values = np.arange(3 * threads - threads // 2) ** 2
    sums = np.zeros(3, np.int64)
    tree_sum[3, threads, 0, 8 * threads](values, sums)
    np.testing.assert_array_equal(sums, np.add.reduceat(values, [0, threads, 2 * threads]))


def test_scan_keeps_values_of_every_type_across_barriers():
    @cuda.jit
    def scan(values, out):
        buffer = cuda.shared.array(64, float64)
        t = cuda.threadIdx.x
        own = values[t]
        is_large, small, wave = own > 30, np.int8(own), complex(own, 1)
        row = out[1] if is_large else out[2]
        buffer[t] = own
        for power in range(6):
            cuda.syncthreads()
            left = buffer[t - (1 << power)] if t >= 1 << power else 0.0
            cuda.syncthreads()
            buffer[t] += left
        out[0, t] = buffer[t]
        row[t] = small + (wave * wave).imag + is_large

    values = np.random.default_rng(1).permutation(64).astype(float)
    out = np.zeros((3, 64))
    scan[1, 64](values, out)
    large = values > 30
    np.testing.assert_array_equal(
        out, [values.cumsum(), large * (3 * values + 1), ~large * 3 * values]
    )


def test_variables_that_swap_in_a_loop_with_a_barrier():
    @cuda.jit
    def fibonacci(out, n):
        t = cuda.threadIdx.x
        a, b, u, v = t, 1, 0, 1
        for _ in range(n):
            cuda.syncthreads()
            a, b, u, v = b, a + b, v, u
        out[t] = a + 1000 * u

    out = np.zeros(20, np.int64)
    fibonacci[1, 20](out, 7)
    np.testing.assert_array_equal(out, 8 * np.arange(20) + 13 + 1000)


def test_three_axes_of_threads_and_blocks():
    @cuda.jit
    def mirror(a):
        cube = cuda.shared.array((2, 3, 5), int64)
        x, y, z = cuda.grid(3)
        t = cuda.threadIdx
        cube[t.z, t.y, t.x] = a[z, y, x]
        cuda.syncthreads()
        a[z, y, x] = cube[1 - t.z, 2 - t.y, -1 - t.x]

    a = np.arange(6 * 6 * 20).reshape(6, 6, 20)
    expected = a.reshape(3, 2, 2, 3, 4, 5)[:, ::-1, :, ::-1, :, ::-1].reshape(a.shape)
    mirror[(4, 2, 3), (5, 3, 2)](a)
    np.testing.assert_array_equal(a, expected)


def test_threads_that_return_count_as_arrived():
    @cuda.jit
    def reverse(a, counts):
        buffer = cuda.shared.array(32, int64)
        t, i = cuda.threadIdx.x, cuda.grid(1)
        if i >= a.size:
            return
        buffer[t] = a[i]
        live = cuda.syncthreads_count(1)
        a[i] = buffer[live - 1 - t]
        counts[cuda.blockIdx.x] = live

    a, counts = np.arange(40), np.full(3, -1)
    reverse[3, 32](a, counts)
    assert a.tolist() == [*range(31, -1, -1), *range(39, 31, -1)]
    assert counts.tolist() == [32, 8, -1]


def test_a_loop_that_only_ends_by_returning():
    @cuda.jit
    def countdown(a):
        t = cuda.threadIdx.x
        while True:
            if a[t] >= t:
                return
            a[t] += 1
            cuda.syncthreads()

    a = np.zeros(40, np.int64)
    countdown[1, 40](a)
    np.testing.assert_array_equal(a, np.arange(40))


@pytest.mark.parametrize("from_memory", [False, True])
def test_barriers_in_branches_that_a_block_takes_as_one(from_memory):
    @cuda.jit
    def rotate(a, steps):
        buffer = cuda.shared.array(16, int64)
        t, block = cuda.threadIdx.x, cuda.blockIdx.x
        own = a[block, t]
        for step in range(steps[block] if from_memory else block):
            if step == 3:
                break
            if step % 2 == 0:
                buffer[t] = own
                cuda.syncthreads()
                own = buffer[t - 1]
            else:
                own += 100
            cuda.syncthreads()
        a[block, t] = own

    a = np.tile(np.arange(16), (6, 1))
    rotate[6, 16](a, np.arange(6))
    for row, (shift, added) in zip(a, [(0, 0), (1, 0), (1, 100), *[(2, 100)] * 3], strict=True):
        np.testing.assert_array_equal(row, np.roll(np.arange(16), shift) + added)


def test_threads_leave_a_loop_of_barriers_at_different_times():
    @cuda.jit
    def stride(out, n):
        for i in range(cuda.threadIdx.x, n, cuda.blockDim.x):
            cuda.syncthreads()
            out[i] = i

    out = np.zeros(50, np.int64)
    stride[1, 16](out, 50)
    np.testing.assert_array_equal(out, np.arange(50))


def test_barriers_that_count_and_vote():
    @cuda.jit
    def vote(flags, out):
        flag = flags[cuda.blockIdx.x, cuda.threadIdx.x]
        row = out[cuda.blockIdx.x, cuda.threadIdx.x]
        row[0] = cuda.syncthreads_count(flag)
        row[1] = cuda.syncthreads_and(flag)
        row[2] = cuda.syncthreads_or(flag)

    flags = np.array([np.zeros(70), np.ones(70), np.arange(70) % 3 == 0], np.int32)
    out = np.zeros((3, 70, 3), np.int32)
    vote[3, 70](flags, out)
    expected = np.stack([flags.sum(1), flags.all(1), flags.any(1)], axis=1)
    assert (out == expected[:, None]).all()


def test_sorting_until_no_thread_swaps():
    @cuda.jit(device=True)
    def order(a, i):
        swaps = i + 1 < a.size and a[i] > a[i + 1]
        if swaps:
            a[i], a[i + 1] = a[i + 1], a[i]
        return cuda.syncthreads_or(swaps)

    @cuda.jit
    def sort(rows):
        a, t = rows[cuda.blockIdx.x], cuda.threadIdx.x
        while order(a, 2 * t) + order(a, 2 * t + 1):
            pass

    rows = np.random.default_rng(2).random((3, 41))
    expected = np.sort(rows)
    sort[3, 21](rows)
    np.testing.assert_array_equal(rows, expected)


@pytest.mark.parametrize("waits", [False, True])
def test_each_thread_has_its_own_local_array(waits):
    @cuda.jit
    def powers(out):
        own = cuda.local.array(5, int32)
        i = cuda.grid(1)
        for k in range(5):
            own[k] = i * k
        if waits:
            cuda.syncthreads()
        out[i] = own[i % 5] + own.sum()

    out, i = np.zeros(96, np.int64), np.arange(96)
    powers[2, 48](out)
    np.testing.assert_array_equal(out, i * (i % 5) + 10 * i)


def test_small_array_expressions_on_shared_memory():
    @cuda.jit
    def distances(points, out):
        near = cuda.shared.array((8, 3), float64)
        t = cuda.threadIdx.x
        near[t] = points[t]
        cuda.syncthreads()
        step = near[t] - near[t - 1]
        cuda.syncthreads()
        near[t] = 0
        cuda.syncthreads()
        out[t] = (step * step).sum() + near[t - 1].sum()

    points, out = np.arange(24.0).reshape(8, 3) ** 2, np.zeros(8)
    distances[1, 8](points, out)
    np.testing.assert_array_equal(out, ((points - np.roll(points, 1, 0)) ** 2).sum(1))


def test_static_and_dynamic_shared_arrays_are_apart():
    @cuda.jit
    def fill(out):
        first, second = cuda.shared.array(3, int32), cuda.shared.array(3, int32)
        dynamic, same = cuda.shared.array(0, int32), cuda.shared.array(0, int32)
        t = cuda.threadIdx.x
        first[t], second[t], dynamic[t] = 1, 2, 3
        cuda.syncthreads()
        out[t] = 1000 * dynamic.size + 100 * first[t - 1] + 10 * second[t - 1] + same[2 - t]

    out = np.zeros(3, np.int64)
    fill[1, 3, 0, 20](out)
    assert out.tolist() == [5123] * 3


def test_grid_sync():
    @cuda.jit
    def rotate(rows):
        grid, i = cuda.cg.this_grid(), cuda.grid(1)
        kept = cuda.shared.array(16, int64)
        kept[cuda.threadIdx.x] = i
        for step in range(1, len(rows)):
            rows[step, i] = rows[step - 1, -1 - i] + kept[cuda.threadIdx.x]
            grid.sync()

    rows = np.zeros((5, 64), np.int64)
    rotate[4, 16](rows)
    np.testing.assert_array_equal(rows[1:], rows[:-1, ::-1] + np.arange(64))


@pytest.mark.parametrize("limit", [-(2**63), -1, 0, 7, 100, 2**63 - 1])
def test_guards_on_the_index(limit):
    @cuda.jit
    def guarded(out, n):
        i, t = cuda.grid(1), cuda.threadIdx.x
        if i < n:
            out[0, i] = 1
        cuda.syncthreads()
        if i - 3 >= n and t != 5:
            out[1, i] = 1
        cuda.syncthreads()
        if t == n:
            out[2, i] = 1
        cuda.syncthreads()
        if i > n or t <= 2:
            return
        out[3, i] = 1

    out, i = np.zeros((4, 120), bool), np.arange(120)
    guarded[3, 40](out, limit)
    t = i % 40
    expected = [i < limit, (i - 3 >= limit) & (t != 5), t == limit, (i <= limit) & (t > 2)]
    np.testing.assert_array_equal(out, expected)
