"""What the CPU device reports, where a GPU would go on or hang."""

import inspect
import signal

import numpy as np
import pytest

from mulga import TypingError, cuda, float64, int32, int64, njit
from mulga.errors import KernelError

pytestmark = pytest.mark.cpu_device


def line_of(kernel, text):
    lines, first = inspect.getsourcelines(kernel.py_func)
    return first + next(number for number, line in enumerate(lines) if text in line)


@pytest.mark.parametrize("blocks", [(3, 2, 2), (900, 2, 2)])
def test_an_index_out_of_range_names_its_line_block_and_thread(blocks):
    @cuda.jit
    def gather(a, out):
        x, y, z = cuda.grid(3)
        out[0] = a[99 if (x, y, z) == (11, 4, 2) else 0]

    with pytest.raises(IndexError, match="99") as caught:
        gather[blocks, (4, 3, 2)](np.zeros(5), np.zeros(1))
    line = line_of(gather, "99")
    assert caught.value.__notes__ == [
        f"at line {line} of gather, in block (2, 1, 1), thread (3, 1, 0)"
    ]


def test_an_index_out_of_range_in_shared_memory_after_a_barrier():
    @cuda.jit
    def shift(out):
        buffer = cuda.shared.array(32, int64)
        buffer[cuda.threadIdx.x] = 1
        cuda.syncthreads()
        out[0] = buffer[cuda.threadIdx.x + 1]

    with pytest.raises(IndexError, match=r"block \(0, 0, 0\), thread \(31, 0, 0\)"):
        shift[1, 32](np.zeros(1))


def test_an_exception_keeps_its_arguments():
    @cuda.jit(device=True)
    def descend(n):
        if n == 0 and cuda.grid(1) == 13:
            raise ValueError("unlucky", cuda.threadIdx.x)
        return 0 if n == 0 else descend(n - 1) + 1

    @cuda.jit
    def kernel(out):
        out[cuda.grid(1)] = descend(out.size)

    with pytest.raises(ValueError, match=r"block \(1, 0, 0\), thread \(5, 0, 0\)") as caught:
        kernel[2, 8](np.zeros(16))
    assert caught.value.args == ("unlucky", 5)


def test_threads_at_different_barriers():
    @cuda.jit
    def split(out):
        if cuda.threadIdx.y < 2 or cuda.blockIdx.x == 0:
            cuda.syncthreads()  # first
            out[0] = 1
        cuda.syncthreads()  # second

    with pytest.raises(KernelError, match=r"different places, in block \(1, 0, 0\)") as caught:
        split[2, (4, 3)](np.zeros(1))
    assert f"thread (0, 0, 0): the barrier at line {line_of(split, 'first')}" in str(caught.value)
    assert f"thread (0, 2, 0): the barrier at line {line_of(split, 'second')}" in str(caught.value)


def test_a_mask_that_names_a_lane_which_never_comes():
    @cuda.jit
    def shuffle(out):
        if cuda.threadIdx.x < 16:
            out[0] = cuda.shfl_sync(0xFFFFFFFF, 1, 0)
        cuda.syncthreads()

    with pytest.raises(KernelError, match=r"warp operation.*\n.*thread \(16, 0, 0\): the barrier"):
        shuffle[1, 32](np.zeros(1))


@cuda.jit(debug=True)
def exchange(out, waits_to_read, waits_to_write, distance):
    buffer = cuda.shared.array(64, float64)
    t = cuda.threadIdx.x
    buffer[t] = t  # fill
    if waits_to_read == 1:
        cuda.syncthreads()
    elif waits_to_read == 2:
        cuda.syncwarp()
    out[t] = buffer[t ^ distance]  # read
    if waits_to_write:
        cuda.syncthreads()
    buffer[t] = 0  # clear


@pytest.mark.parametrize(
    ("arguments", "accesses"),
    [
        ((0, True, 1), [("write", "fill"), ("read", "# read")]),
        ((2, True, 32), [("write", "fill"), ("read", "# read")]),
        ((1, False, 1), [("read", "# read"), ("write", "clear")]),
    ],
)
def test_races_between_a_read_and_a_write(arguments, accesses):
    with pytest.raises(KernelError, match=r"race in shared memory, in block \(0, 0, 0\)") as caught:
        exchange[1, 64](np.zeros(64), *arguments)
    for action, text in accesses:
        assert f"the {action} at line {line_of(exchange, text)} " in str(caught.value)
    assert "thread (0, 0, 0)" in str(caught.value)
    assert f"thread ({arguments[2]}, 0, 0)" in str(caught.value)


@pytest.mark.parametrize("arguments", [(1, True, 32), (2, True, 1), (0, False, 0)])
def test_ordered_accesses_are_no_race(arguments):
    out = np.zeros(64)
    exchange[5, 64](out, *arguments)
    np.testing.assert_array_equal(out, np.arange(64) ^ arguments[2])


def test_a_race_between_two_writes_of_different_sizes():
    @cuda.jit(debug=True)
    def overwrite():
        if cuda.threadIdx.x == 1:
            cuda.shared.array(0, int64)[0] = 1
        if cuda.threadIdx.x == 2:
            cuda.shared.array(0, int32)[1] = 2

    with pytest.raises(KernelError, match=r"\(1, 0, 0\): the write.*\n.*\(2, 0, 0\): the write"):
        overwrite[1, 4, 0, 8]()


def test_atomics_and_what_a_lock_guards_are_no_race():
    @cuda.jit(debug=True)
    def count(out):
        state = cuda.shared.array(2, int32)
        if cuda.threadIdx.x == 0:
            state[:] = 0
        cuda.syncthreads()
        while cuda.atomic.cas(state, 0, 0, 1) != 0:
            pass
        state[1] += 1
        cuda.threadfence_block()
        cuda.atomic.exch(state, 0, 0)
        cuda.syncthreads()
        out[0] = state[1]

    out = np.zeros(1)
    count[1, 50](out)
    assert out[0] == 50


@cuda.jit
def computes_forever(a):
    x = a[0]
    while x != 1:
        x = (x + cuda.threadIdx.x) * 2
    a[0] = x


@cuda.jit
def meets_forever(a):
    while a[0] == 0:
        cuda.syncthreads()


@cuda.jit
def spins_forever(a):
    while cuda.atomic.add(a, 0, 0) == 0:
        pass


@pytest.mark.parametrize("kernel", [computes_forever, meets_forever, spins_forever])
def test_ctrl_c_stops_a_kernel(kernel):
    class StopError(Exception):
        pass

    def stop(*_):
        raise StopError

    kernel[1, 1](np.ones(1, np.int64))
    a = np.zeros(1, np.int64)
    previous = signal.signal(signal.SIGALRM, stop)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        with pytest.raises(StopError):
            kernel[4, 32](a)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def test_a_recursive_function_may_not_wait():
    @cuda.jit(device=True)
    def descend(n):
        cuda.syncthreads()
        return 0 if n == 0 else descend(n - 1)

    @cuda.jit
    def kernel(out):
        out[0] = descend(out.size)

    with pytest.raises(TypingError, match="recursive function"):
        kernel[1, 1](np.zeros(1))


def test_barriers_only_exist_in_kernels():
    with pytest.raises(TypingError, match="only works in a kernel"):
        njit(lambda: cuda.syncthreads())()
