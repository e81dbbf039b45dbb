"""Compiled functions that C calls."""

import ctypes
import math
import pickle
import sys
import threading

import numpy as np
import pytest
from scipy import LowLevelCallable, integrate, ndimage

from mulga import TypingError, carray, cfunc, njit, prange, types
from mulga.types import CPointer, float64, intc, intp, voidptr


@cfunc("float64(float64)")
def integrand(x):
    return math.exp(-x) / x


def test_every_way_of_calling():
    want = math.exp(-2) / 2
    assert integrand(2) == integrand.ctypes(2) == njit(lambda x: integrand(x))(2) == want
    assert njit(lambda function, x: function(x))(integrand.ctypes, 2) == want
    assert ctypes.cast(integrand.ctypes, ctypes.c_void_p).value == integrand.address
    assert f"@{integrand.native_name}(double" in integrand.inspect_llvm()
    assert pickle.loads(pickle.dumps(cfunc("i8(i8)")(lambda x: -x))).ctypes(2) == -2


def test_every_kind_of_number():
    def mix(a, b, c, d, e, f, g, h, i):
        return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i

    arguments = (-1, 255, 0.5, True, -300, 2**31, -(2**40), 0.25, -7)
    compiled = cfunc("f8(i1, u1, f4, b1, i2, u4, i8, f8, i4)")(mix)
    assert compiled.ctypes(*arguments) == mix(*arguments)
    assert cfunc("b1(f4)")(lambda x: x > 1).ctypes(2) is True
    assert cfunc("i1(i8)")(lambda x: x).ctypes(-3) == -3

    # C passes a complex number as it does this.
    class Pair(ctypes.Structure):
        _fields_ = (("real", ctypes.c_double), ("imag", ctypes.c_double))

    address = cfunc("c16(f8, c16)")(lambda x, z: x * z).address
    product = ctypes.CFUNCTYPE(Pair, ctypes.c_double, Pair)(address)(2, Pair(1, 2))
    assert (product.real, product.imag) == (2, 4)


def test_scipy_takes_it():
    want = integrate.quad(integrand.py_func, 1, 3)
    assert integrate.quad(LowLevelCallable(integrand.ctypes), 1, 3) == pytest.approx(want)

    @cfunc(intc(CPointer(float64), intp, CPointer(float64), voidptr))
    def spread(values, count, result, data):
        window = carray(values, (count,))
        result[0] = (window.max() - window.min()) * carray(data, 1, np.float64)[0]
        return 1

    image, scale = np.random.default_rng(0).random((6, 7)), np.array([2.0])
    callback = LowLevelCallable(spread.ctypes, scale.ctypes.data_as(ctypes.c_void_p))
    np.testing.assert_array_equal(
        ndimage.generic_filter(image, callback, 3), 2 * ndimage.generic_filter(image, np.ptp, 3)
    )
    out = np.zeros(1)
    njit(lambda a, out, scale: spread(a.ctypes, a.size, out.ctypes, scale.ctypes))(
        image, out, scale
    )
    assert out[0] == 2 * np.ptp(image)


def test_compiled_code_hands_it_to_c():
    @cfunc(intc(voidptr, voidptr))
    def descending(a, b):
        return carray(b, 1, np.int32)[0] - carray(a, 1, np.int32)[0]

    qsort = ctypes.CDLL("libc.so.6")["qsort"]
    qsort.restype = None
    qsort.argtypes = (ctypes.c_void_p, ctypes.c_size_t, ctypes.c_size_t, type(descending.ctypes))
    a = np.array([2, 9, 4], np.int32)
    njit(lambda a: qsort(a.ctypes, len(a), a.itemsize, descending))(a)
    assert a.tolist() == [9, 4, 2]


def test_an_exception_is_unraisable_only_for_c(monkeypatch):
    reports = []
    monkeypatch.setattr(sys, "unraisablehook", lambda report: reports.append(report.exc_value))
    thread = threading.Thread(target=lambda: reports.append(integrand.ctypes(0)))
    thread.start()
    thread.join()
    assert [type(reports[0]), reports[1]] == [ZeroDivisionError, 0]
    with pytest.raises(ZeroDivisionError):
        njit(lambda: integrand(0))()


def test_a_parallel_callback_that_is_called_with_the_gil(capsys):
    @cfunc("void(i8)", parallel=True)
    def shout(n):
        for _ in prange(n):
            print("!", end="")

    ctypes.PYFUNCTYPE(None, ctypes.c_int64)(shout.address)(100)
    assert capsys.readouterr().out == "!" * 100


def test_bad_declarations():
    with pytest.raises(TypeError, match="needs a return type"):
        cfunc((float64,))
    with pytest.raises(TypingError, match="signature declares float64"):
        cfunc("f8(f8)")(lambda x: (x, x))
    with pytest.raises(TypeError, match="no type for array"):
        _ = cfunc(float64(types.float64[:]))(lambda a: a[0]).address
