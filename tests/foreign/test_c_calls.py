"""Calls of C functions from compiled code, and pointers."""

import ctypes
import math
from ctypes import CFUNCTYPE, POINTER, c_double, c_float, c_int, c_int8, c_size_t, c_void_p

import numpy as np
import pytest
from oracle import check

from mulga import TypingError, _core, carray, farray, njit, prange, typeof, types

libc = ctypes.CDLL("libc.so.6")
libm = ctypes.CDLL("libm.so.6")


def declare(library, name, restype, *argtypes):
    function = library[name]
    function.restype, function.argtypes = restype, argtypes
    return function


sin = declare(libm, "sin", c_double, c_double)
cos = declare(libm, "cos", c_double, c_double)
ldexpf = declare(libm, "ldexpf", c_float, c_float, c_int)
frexp = declare(libm, "frexp", c_double, c_double, POINTER(c_int))
memset = declare(libc, "memset", c_void_p, c_void_p, c_int, c_size_t)
memmove = declare(libc, "memmove", c_void_p, c_void_p, c_void_p, c_size_t)
memchr = declare(libc, "memchr", c_void_p, c_void_p, c_int, c_size_t)
snprintf = declare(libc, "snprintf", c_int, c_void_p, c_size_t, c_void_p, c_double, c_int)


@CFUNCTYPE(c_int8, *[c_int8, c_double] * 9, ctypes.c_bool)
def many(*values):
    return int(sum(i * value for i, value in enumerate(values))) % 256 - 128


def test_numbers_in_and_out():
    def f(x, n):
        chosen = sin if n > 0 else cos
        many_result = many(-1, x, 2, x, 3, x, 4, x, 5, x, 6, x, -7, x, 8, x, n, x, True)
        return sin(x), ldexpf(x, n), chosen(n), many_result

    check(f, (0.1, 3), (-2.5, -4))


def test_a_function_as_an_argument_is_compiled_for_once():
    apply = njit(lambda function, x: function(x))
    assert (apply(sin, 1.0), apply(cos, 1.0)) == (math.sin(1), math.cos(1))
    assert len(apply.signatures) == 1
    assert njit(lambda function: function)(cos)(0.0) == 1.0
    with pytest.raises(ValueError, match="NULL"):
        apply(CFUNCTYPE(c_double, c_double)(), 1.0)


def test_code_holds_no_address():
    def make(function):
        nameless = CFUNCTYPE(c_double, c_double)(ctypes.cast(function, c_void_p).value)
        return njit(lambda x: nameless(x))

    first, second = make(sin), make(cos)
    assert (first(1.0), second(1.0)) == (math.sin(1), math.cos(1))
    assert _core.cache_statistics(second) == (1, 0)


def test_c_may_write_an_array_whose_address_was_taken():
    def f(n):
        a = np.ones(n)
        doubled = a * 2
        address = a.ctypes.data
        before = a[0]
        memset(address, 0, a.nbytes)
        exponent = np.zeros(1, np.int32)
        fraction = frexp(48.0, exponent.ctypes.data_as(POINTER_TO_INT))
        return before, a[0], doubled + a, fraction, exponent[0]

    check(f, (3,), (1000,))


POINTER_TO_INT = POINTER(c_int)


def address_of(a, depth):
    return a.ctypes.data if depth == 0 else address_of(a, depth - 1)


def test_an_array_outlives_its_last_use_if_its_address_was_taken():
    def f(n, flag):
        address = 0
        if flag:
            a = np.arange(n) * 1.0
            address = a.ctypes.data
            b = a + 1  # must not take over the buffer
        rows = [np.full(n, float(i)) for i in range(3)]
        addresses = np.zeros(3, np.int64)
        for i in range(3):
            addresses[i] = rows[i].ctypes.data
        c = np.full(n, 7.0)
        through_call = address_of(c, 2)
        noise = [np.full(n, -1.0) for _ in range(8)]
        out = np.zeros((3, n))
        memmove(out[0].ctypes, address, 8 * n)
        memmove(out[1].ctypes, int(addresses[1]), 8 * n)
        memmove(out[2].ctypes, through_call, 8 * n)
        return out, b, len(noise)

    check(f, (50, True))


def test_temporaries_do_not_pile_up():
    counts = []
    note = CFUNCTYPE(None, c_void_p)(lambda _: counts.append(_core.live_buffers()))

    @njit
    def f(n):
        for _ in range(n):
            note(np.zeros(n).ctypes.data)

    f(100)
    assert max(counts) - min(counts) <= 1


def test_null_results_and_variadic_calls():
    def f(a, byte):
        found = memchr(a.ctypes, byte, len(a))
        return found is None

    check(f, (np.arange(5, dtype=np.uint8), 3), (np.arange(5, dtype=np.uint8), 9))
    text = np.zeros(16, np.uint8)
    pattern = np.frombuffer(b"%.2f %d\0", np.uint8)
    assert njit(lambda t, p: snprintf(t.ctypes, 16, p.ctypes, 1.5, -3))(text, pattern) == 7
    assert text.tobytes().startswith(b"1.50 -3\0")


def test_pointers_are_indexed():
    def f(p, q):
        p[1] = p[0] + p[2]
        return q[0][1], q[0][2], bool(p)

    values = (c_double * 3)(1, 2, 3)
    p = ctypes.cast(values, POINTER(c_double))
    assert njit(f)(p, ctypes.pointer(p)) == f(p, ctypes.pointer(p)) == (4, 3, True)
    assert typeof(p) == types.CPointer(types.float64)
    assert njit(lambda: p[2])() == 3
    assert njit(lambda: np.arange(4.0).ctypes)()[3] == 3
    assert not njit(lambda p: p)(POINTER(c_double)())
    with pytest.raises(ValueError, match="NULL pointer access"):
        njit(lambda p: p[0])(POINTER(c_double)())


def test_arrays_over_pointers_may_overlap_anything():
    def f(a):
        local = a * 1.0
        view = carray(local.ctypes.data, local.shape, np.float64)
        doubled = local * 2
        view[1:] = local[:-1]
        return doubled + local, farray(local.ctypes.data, (2, 3), np.float64).copy()

    check(f, (np.arange(6.0),))


def test_ndpointer_parameters():
    matrix = np.ctypeslib.ndpointer(np.float64, 2, flags="C")
    clear = declare(libc, "memset", None, matrix, c_int, c_size_t)
    compiled = check(lambda a: clear(a, 0, 16), (np.ones((2, 2)),))
    with pytest.raises(TypeError, match="C-contiguous"):
        compiled(np.ones((2, 2)).T)
    with pytest.raises(TypingError, match="argument 1"):
        compiled(np.ones(4))


def test_a_python_callback_in_a_parallel_loop():
    square = CFUNCTYPE(c_double, c_double)(lambda x: x * x)

    def f(n):
        total = 0.0
        for i in prange(n):
            total += square(i)
        return total

    check(f, (500,), parallel=True)


def test_external_functions():
    hypot = types.ExternalFunction("hypot", types.float64(types.float64, types.float64))
    assert njit(lambda: hypot(3, 4))() == 5
    absent = types.ExternalFunction("no such symbol", types.void())
    with pytest.raises(TypingError, match="no global library defines"):
        njit(lambda: absent())()


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda a: sin(1, 2), "takes 1 argument, not 2"),
        (lambda a: ldexpf(1, 2.5), "argument 2 of float32 .* cannot be float64"),
        (lambda a: frexp(1, a.ctypes), r"cannot be float64\*"),
        (lambda a: memset(a, 0, 0), "pass its .ctypes"),
        (lambda a: libm.tan(1.0), "tan has no declared parameters"),
        (lambda a: carray(a.ctypes, 1, np.int8), "does not fit a pointer to float64"),
        (lambda a: carray(a.ctypes.data, 1), "needs a dtype"),
    ],
)
def test_refusals(function, message):
    with pytest.raises(TypingError, match=message):
        njit(function)(np.zeros(1))


def test_gesv_through_pointers():
    from mulga._lib.lapack_calls import _LAPACK

    gesv = _LAPACK().numba_xgesv(types.float64)
    kind = ord("d")

    @njit
    def solve(a, b):
        pivots = np.empty(len(a), np.int32)
        return gesv(kind, len(a), 1, a.ctypes, len(a), pivots.ctypes, b.ctypes, len(a))

    a, b = np.array([[1.0, 2], [3, 5]], order="F"), np.array([1.0, 4])
    want = np.linalg.solve(a, b)
    assert solve(a, b) == 0
    np.testing.assert_allclose(b, want)
    assert solve(np.ones((2, 2), order="F"), b) == 2
