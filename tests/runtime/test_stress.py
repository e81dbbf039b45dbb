"""Forks, signals and exits at bad moments, long runs, and very large arrays."""

import os
import signal
import time

import numpy as np
import pytest
from fresh_process import finish, run, start

from mulga import njit

# Another thread is then nearly always in LLVM, which runs without the GIL.
KEEPS_COMPILING = """
    import itertools, os, threading

    def fresh(number):
        lines = "".join(f"    for x in a: s += x * {number + k}\\n" for k in range(10))
        names = {}
        exec(f"def f(a):\\n    s = 0\\n{lines}    return s", names)
        return njit(cache=False)(names["f"])(np.ones(1, int)) == 10 * number + 45

    busy = threading.Event()

    def work():
        for number in itertools.count():
            assert fresh(number)
            busy.set()
"""

# Here it is nearly always in Python code that the compiler has called.
KEEPS_TYPING = """
    import contextlib, itertools, os, threading

    def fresh(number):
        return njit(lambda a: np.median(a * number))(np.ones(3)) == number

    busy = threading.Event()

    def work():
        for number in itertools.count():
            with contextlib.suppress(mulga.TypingError):
                njit(eval(f"lambda a: (np.unique(a * {number}), a.missing)"))(np.ones(3))
            busy.set()
"""

KEEPS_THREADS_BUSY = """
    import os, threading

    @njit(parallel=True, nogil=True)
    def total(n):
        s = 0
        for i in prange(n):
            s += int(np.sqrt(i * i))
        return s

    def fresh(number):
        return total(100_000 + number) == sum(range(100_000 + number))

    busy = threading.Event()

    def work():
        while True:
            total(20_000_000)
            busy.set()
"""

IN_THE_BACKGROUND = """
    threading.Thread(target=work, daemon=True).start()
    busy.wait()
"""

BACKGROUNDS = pytest.mark.parametrize(
    "background",
    [KEEPS_COMPILING, KEEPS_TYPING, KEEPS_THREADS_BUSY],
    ids=["compile", "typing", "parallel loop"],
)


@BACKGROUNDS
def test_fork_during(background):
    script = """
    import time
    for number in range(5):
        time.sleep(0.007)
        if (child := os.fork()) == 0:
            os._exit(0 if fresh(number) else 1)
        print(os.waitpid(child, 0)[1])
    """
    assert run(background + IN_THE_BACKGROUND + script).split() == ["0"] * 5


@BACKGROUNDS
@pytest.mark.parametrize("delay", [0.0, 0.001, 0.002, 0.003, 0.005, 0.02])
def test_exit_during(background, delay):
    script = f"""
    import time
    time.sleep({delay})
    print("leaving")
    """
    assert run(background + IN_THE_BACKGROUND + script) == "leaving"


def test_ctrl_c_during_compiles():
    script = """
    import signal
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for _ in range(6):
        try:
            print("started")
            work()
        except KeyboardInterrupt:
            assert fresh(1)
    print(_core.live_buffers())
    """
    process = start(KEEPS_COMPILING + script, PYTHONUNBUFFERED=1)
    for delay in (0.002, 0.005, 0.011, 0.017, 0.029, 0.053):
        assert process.stdout.readline() == "started\n", finish(process)
        time.sleep(delay)
        process.send_signal(signal.SIGINT)
    assert finish(process) == "0"


# What is allocated and not freed, which unlike the resident size does not depend on chance.
MEASURES_MEMORY = """
    import ctypes, gc, sys

    class Usage(ctypes.Structure):
        _fields_ = [(f"field{i}", ctypes.c_size_t) for i in range(10)]

    mallinfo2 = ctypes.CDLL(None).mallinfo2
    mallinfo2.restype = Usage

    def in_use():
        gc.collect()
        usage = mallinfo2()
        with open("/proc/self/maps") as maps:
            mappings = len(list(maps))
        return np.array([usage.field4 + usage.field7, sys.getallocatedblocks(), mappings])

    def growth(step, warm_up, count):
        for number in range(warm_up):
            step(number)
        before = in_use()
        for number in range(warm_up, warm_up + count):
            step(number)
        print(*in_use() - before)
"""


def assert_flat(script, count):
    """Less than the smallest leak would take, if each step had one."""
    if "asan" in os.environ.get("LD_PRELOAD", ""):
        pytest.skip("AddressSanitizer replaces the allocator that is measured")
    size, objects, mappings = map(int, run(MEASURES_MEMORY + script).split())
    assert size < 16 * count
    assert objects < count / 10
    assert mappings < 10


def test_a_million_calls_leave_memory_flat():
    script = """
    @njit
    def f(a, items, text, number):
        items[0] = number
        if number % 16 == 0:
            raise ValueError(text, number)
        return a * 2, a[1:], {text: number}, text + "!"

    a, items = np.ones(3), [0, 1]

    def step(number):
        try:
            f(a, items, "text", number)
        except ValueError:
            pass

    growth(step, 1000, 1_000_000)
    """
    assert_flat(script, 1000)


def test_dropped_functions_leave_memory_flat():
    script = """
    def step(number):
        assert njit(cache=False)(eval(f"lambda x: x * {number} + 1"))(1) == number + 1

    growth(step, 200, 2000)
    """
    assert_flat(script, 2000)


def test_an_array_beyond_32_bits():
    @njit(parallel=True)
    def mark(a):
        a[-1] = 3
        for i in range(2**31, len(a), 2**30):
            a[i] += 1
        square = a[: 2**32].reshape(2**16, 2**16)
        return a.sum(), a.argmax(), square[2**15, 0], a[:: 2**31].copy()

    # Pages that are only read take no memory.
    total, position, item, samples = mark(np.zeros(2**32 + 2, np.uint8))
    assert (total, position, item, samples.tolist()) == (6, 2**32 + 1, 1, [0, 1, 1])
