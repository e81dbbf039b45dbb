"""Compiled code among Python's threads, and across a fork."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from fresh_process import TIMEOUT, run

from mulga import get_num_threads, njit, prange, set_num_threads

THREADS = 8


def all_at_once(task):
    barrier = threading.Barrier(THREADS, timeout=TIMEOUT)

    def when_ready(number):
        barrier.wait()
        return task(number)

    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(when_ready, range(THREADS)))


def scaled_sum(a, factor):
    s = 0
    for i in prange(len(a)):
        s += a[i] * factor
    return s


@pytest.mark.parametrize("nogil", [False, True])
def test_threads_compile_and_call_one_function(nogil):
    compiled = njit(parallel=True, nogil=nogil, cache=False)(scaled_sum)
    dtypes = [np.int64, np.int32, np.float64]

    def task(number):
        a = np.ones(200_000, dtypes[number % 3])
        return {compiled(a, number) for _ in range(30)}

    assert all_at_once(task) == [{200_000 * number} for number in range(THREADS)]
    assert len(compiled.signatures) == len(dtypes)


def test_threads_compile_callers_of_one_function():
    shared = njit(scaled_sum)

    def task(number):
        return njit(lambda a: shared(a, number) + number)(np.arange(5))

    assert all_at_once(task) == [11 * number for number in range(THREADS)]


def test_each_thread_gets_its_own_exception():
    @njit(parallel=True, nogil=True)
    def fail(number):
        for i in prange(50_000):
            if i == 40_000 and number % 2:
                raise ValueError(number)
        return number

    def attempt(number):
        try:
            return fail(number)
        except ValueError as error:
            return -error.args[0]

    results = all_at_once(lambda number: {attempt(number) for _ in range(50)})
    assert results == [{0}, {-1}, {2}, {-3}, {4}, {-5}, {6}, {-7}]


def test_each_thread_has_its_own_thread_count():
    def task(number):
        set_num_threads(number % 4 + 1)
        return njit(lambda: get_num_threads())()

    assert all_at_once(task) == [1, 2, 3, 4] * 2
    assert get_num_threads() == 4


def test_nogil_lets_python_run():
    # The loop ends once the main thread has seen it start. Allocating makes it reload the flag.
    script = """
        import threading

        @njit(nogil=True)
        def wait(flags, size):
            while flags[1] == 0:
                flags[0] = 1
                flags[2:] = np.zeros(size)

        flags = np.zeros(4)
        thread = threading.Thread(target=wait, args=(flags, 2))
        thread.start()
        while flags[0] == 0:
            pass
        flags[1] = 1
        thread.join()
        print("done")
    """
    assert run(script) == "done"


def test_forked_child_runs_and_compiles_parallel_code():
    script = """
        import multiprocessing

        @njit(parallel=True, cache=False)
        def total(a):
            s = 0
            for i in prange(len(a)):
                s += a[i]
            return s

        def work(dtype):
            return total(np.ones(500_000, dtype))

        print(work(int))
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(*pool.map(work, [int, float]))
        print(work(int))
    """
    assert run(script).split() == ["500000", "500000", "500000.0", "500000"]


def test_exit_while_a_daemon_thread_computes():
    script = """
        import threading

        @njit(parallel=True, nogil=True)
        def spin(started):
            started[0] = 1
            s = 0.0
            for i in prange(2**62):
                s += np.sqrt(i)
            return s

        started = np.zeros(1)
        threading.Thread(target=spin, args=(started,), daemon=True).start()
        while started[0] == 0:
            pass
        print("leaving")
    """
    assert run(script) == "leaving"
