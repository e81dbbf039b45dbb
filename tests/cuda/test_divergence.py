"""Threads that part ways: warp operations in branches and loops, locks, and waiting."""

import numpy as np
import pytest

from mulga import cuda, float64, int32, int64

FULL = 0xFFFFFFFF


@cuda.jit(device=True)
def warp_sum(value):
    step = 16
    while step > 0:
        value += cuda.shfl_down_sync(FULL, value, step)
        step //= 2
    return value


def test_block_sum_in_which_one_warp_finishes():
    @cuda.jit
    def block_sum(values, out):
        partial = cuda.shared.array(32, float64)
        t = cuda.threadIdx.x
        total = warp_sum(values[cuda.grid(1)])
        if cuda.laneid == 0:
            partial[t // 32] = total
        cuda.syncthreads()
        if t < 32:
            total = warp_sum(partial[t] if t < cuda.blockDim.x // 32 else 0.0)
        if t == 0:
            out[cuda.blockIdx.x] = total

    values, out = np.arange(3 * 160.0), np.zeros(3)
    block_sum[3, 160](values, out)
    np.testing.assert_array_equal(out, values.reshape(3, -1).sum(1))


def test_halves_of_a_warp_go_different_ways():
    @cuda.jit
    def halves(out):
        lane = cuda.laneid
        if lane % 2 == 0:
            value = cuda.shfl_xor_sync(0x55555555, lane, 2)
        else:
            value = cuda.shfl_sync(0xAAAAAAAA, lane, 7)
            value += cuda.shfl_sync(0xAAAAAAAA, lane, 1)
        out[cuda.grid(1)] = cuda.shfl_xor_sync(FULL, value, 1)

    out, lane = np.zeros(64, np.int64), np.arange(64) % 32
    halves[1, 64](out)
    np.testing.assert_array_equal(out, np.where(lane % 2, lane ^ 3, 8))


def test_votes_in_a_partial_warp_of_a_block_with_two_axes():
    @cuda.jit
    def vote(out):
        t = cuda.threadIdx.y * 5 + cuda.threadIdx.x
        mask = FULL if t < 32 else 0xFF
        out[0, t] = cuda.ballot_sync(mask, t % 2 == 0)
        out[1, t] = cuda.all_sync(mask, t > 3)
        out[2, t] = cuda.any_sync(mask, t == 3)
        out[3, t] = cuda.match_any_sync(mask, t // 4)

    out, t = np.zeros((4, 40), np.uint32), np.arange(40)
    vote[1, (5, 8)](out)
    expected = [np.where(t < 32, 0x55555555, 0x55), t >= 32, t < 32, 15 << (t % 32 // 4 * 4)]
    np.testing.assert_array_equal(out, expected)


def test_lanes_drop_out_of_a_loop():
    @cuda.jit
    def survivors(trips, out):
        t = cuda.threadIdx.x
        step = 0
        mask = cuda.ballot_sync(FULL, trips[t] > 0)
        while step < trips[t]:
            out[step, t] = mask
            step += 1
            mask = cuda.ballot_sync(mask, step < trips[t])
        cuda.syncthreads()

    trips, out = np.arange(32) % 5, np.zeros((4, 32), np.uint32)
    survivors[1, 32](trips, out)
    live = np.arange(4)[:, None] < trips
    np.testing.assert_array_equal(out, live * (live << np.arange(32)).sum(1, keepdims=True))


@pytest.mark.cpu_device
def test_lanes_come_together_again_after_a_branch():
    @cuda.jit
    def masks(out):
        t = cuda.threadIdx.x
        if t % 4 == 0:
            out[0, t] = cuda.activemask()
        out[1, t] = cuda.activemask()

    out = np.zeros((2, 12), np.uint32)
    masks[1, 12](out)
    assert out.tolist() == [[0x111, 0, 0, 0] * 3, [0xFFF] * 12]


def test_histogram_by_atomics_on_shared_and_global_memory():
    @cuda.jit
    def histogram(values, counts, total):
        own = cuda.shared.array(8, int32)
        t = cuda.threadIdx.x
        if t < 8:
            own[t] = 0
        cuda.syncthreads()
        for i in range(cuda.grid(1), values.size, cuda.gridsize(1)):
            cuda.atomic.add(own, values[i], 1)
            cuda.atomic.add(total, 0, values[i])
        cuda.syncthreads()
        if t < 8:
            cuda.atomic.add(counts, t, own[t])

    values = np.random.default_rng(0).integers(8, size=30_000)
    counts, total = np.zeros(8, np.int32), np.zeros(1)
    histogram[40, 64](values, counts, total)
    np.testing.assert_array_equal(counts, np.bincount(values))
    assert total[0] == values.sum()


def test_spin_lock():
    @cuda.jit
    def count(lock, total):
        while cuda.atomic.cas(lock, 0, 0, 1) != 0:
            pass
        cuda.threadfence()
        total[0] += 1
        cuda.threadfence()
        cuda.atomic.exch(lock, 0, 0)

    total = np.zeros(1, np.int64)
    count[12, 40](np.zeros(1, np.int32), total)
    assert total[0] == 480


def test_each_thread_waits_for_the_one_after_it():
    @cuda.jit
    def chain(out):
        turn = cuda.shared.array(1, int64)
        t = cuda.threadIdx.x
        if t == 0:
            turn[0] = cuda.blockDim.x - 1
        cuda.syncthreads()
        while cuda.atomic.add(turn, 0, 0) != t:
            cuda.nanosleep(10)
        out[t] = cuda.atomic.add(out, -1, 1)
        cuda.atomic.sub(turn, 0, 1)

    out = np.zeros(41, np.int64)
    chain[1, 40](out)
    assert out.tolist() == [*range(39, -1, -1), 40]


@pytest.mark.cpu_device
def test_a_wait_on_a_plain_load():
    @cuda.jit
    def wait(flags):
        t = cuda.threadIdx.x
        while flags[t + 1] == 0:
            pass
        flags[t] = flags[t + 1] + 1

    flags = np.array([0] * 10 + [1])
    wait[1, 10](flags)
    assert flags.tolist() == list(range(11, 0, -1))


@pytest.mark.cpu_device
def test_blocks_wait_for_blocks_that_have_not_started():
    @cuda.jit
    def meet(arrived, out):
        if cuda.threadIdx.x == 0:
            cuda.atomic.add(arrived, 0, 1)
            while cuda.atomic.add(arrived, 0, 0) < cuda.gridDim.x:
                pass
        cuda.syncthreads()
        out[cuda.grid(1)] = arrived[0]

    out = np.zeros(300 * 4, np.int64)
    meet[300, 4](np.zeros(1, np.int64), out)
    assert (out == 300).all()


def test_threads_take_work_from_a_queue():
    @cuda.jit
    def work(position, out):
        while (i := cuda.atomic.add(position, 0, 1)) < out.size:
            out[i] += i

    out = np.zeros(5000, np.int64)
    work[3, 8](np.zeros(1, np.int64), out)
    np.testing.assert_array_equal(out, np.arange(5000))
