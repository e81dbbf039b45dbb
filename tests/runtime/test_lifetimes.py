"""Values outlive the functions and arguments that they came from, and dropped functions go."""

import array
import ctypes
import gc
import weakref

import numpy as np
import pytest

from mulga import _core, njit, objmode
from mulga.typed import List

SMALL = np.arange(5.0)
LARGE = np.arange(5000.0)


def run_and_drop(function, *arguments):
    compiled = njit(function)
    result = compiled(*arguments)
    gone = weakref.ref(compiled)
    del compiled
    gc.collect()
    assert gone() is None
    return result


def test_constants_in_a_container_outlive_their_function():
    def make():
        return List([SMALL, LARGE[1:]]), List(["text"]), List([b"bytes"])

    arrays, texts, data = run_and_drop(make)
    assert [a.sum() for a in arrays] == [SMALL.sum(), LARGE.sum()]
    assert (texts[0], data[0]) == ("text", b"bytes")


def test_constants_in_a_closure_outlive_their_function():
    def make(start):
        values, text = SMALL[start:], "abc"[start:]
        return lambda: (values.sum(), text + "d")

    assert run_and_drop(make, 2)() == (9.0, "cd")


def test_constants_that_leave_through_objmode_outlive_their_function():
    kept = []

    def make():
        values = List([SMALL])
        with objmode():
            kept.append(values)

    run_and_drop(make)
    assert kept.pop()[0].tolist() == SMALL.tolist()


def test_c_writes_to_a_copy_of_a_global_array():
    memset = ctypes.CDLL(None).memset
    memset.argtypes = [ctypes.c_void_p, ctypes.c_int, ctypes.c_size_t]
    memset.restype = None

    def erase():
        memset(SMALL.ctypes.data, 0, SMALL.nbytes)

    run_and_drop(erase)
    assert SMALL.sum() == run_and_drop(lambda: List([SMALL]))[0].sum() == 10.0


@pytest.mark.parametrize(
    ("make", "take_memory"),
    [
        (bytearray, lambda b: b.extend(bytes(1000))),
        (lambda data: array.array("B", data), lambda b: b.extend(bytes(1000))),
        (memoryview, memoryview.release),
    ],
)
def test_a_buffer_keeps_its_memory_while_a_generator_holds_it(make, take_memory):
    @njit
    def items(buffer):
        yield buffer[0]
        yield buffer[1]

    buffer = make(b"ab")
    generator = items(buffer)
    with pytest.raises(BufferError):
        take_memory(buffer)
    assert bytes(generator) == b"ab"
    del generator
    take_memory(buffer)


CYCLES = {
    "declared and recursive": """
@njit("int64(int64)")
def f(n):
    return 1 if n < 1 else f(n - 1)
""",
    "declared with a callee": """
@njit
def g(n):
    return n
@njit("int64(int64)")
def f(n):
    return g(n)
""",
    "given itself": """
@njit
def g(function, n):
    return n
f = lambda n: g(g, n)
""",
    "exception class": """
class Error(Exception):
    def __str__(self):
        return "error"
@njit
def f(n):
    if n < 0:
        raise Error(n)
    return n
""",
    "objmode": """
@njit
def f(n):
    with objmode(m="int64"):
        m = n
    return m
""",
}


@pytest.mark.parametrize("name", CYCLES)
def test_a_function_that_its_code_leads_back_to_is_freed(name):
    names = {"njit": njit, "objmode": objmode, "mark": np.empty(0)}
    gone = weakref.ref(names["mark"])
    exec(CYCLES[name], names)
    gc.collect()
    assert names["f"](1) == 1
    del names
    gc.collect()
    assert gone() is None


@pytest.mark.parametrize(
    ("source", "use"),
    [("def f(): yield 1", next), ("def f(n=1): return lambda: n", lambda closure: closure())],
)
def test_code_for_handles_does_not_pile_up(source, use):
    def make_and_use():
        names = {}
        exec(source, names)
        assert use(njit(names["f"])()) == 1
        return weakref.ref(names["f"].__code__)

    codes = [make_and_use() for _ in range(_core.MOST_HANDLE_OVERLOADS + 1)]
    gc.collect()
    assert sum(code() is not None for code in codes) < len(codes)
