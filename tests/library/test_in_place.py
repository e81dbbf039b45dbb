"""In-place operators on arrays."""

import operator

import numpy as np
import pytest
from oracle import check

from mulga import TypingError, njit

ARITHMETIC = ["iadd", "isub", "imul", "ifloordiv", "imod", "ipow"]
BITWISE = ["iand", "ior", "ixor", "ilshift", "irshift"]


def numbers(shape, dtype):
    return np.random.default_rng(0).integers(0, 5, shape).astype(dtype)


@pytest.mark.parametrize(
    ("name", "dtype"),
    [(name, "int16") for name in ARITHMETIC + BITWISE]
    + [(name, "float32") for name in [*ARITHMETIC, "itruediv"]]
    + [("imul", "complex128"), ("ior", "bool"), ("iadd", ">f8")],
)
def test_operators(name, dtype):
    function = getattr(operator, name)
    a = numbers((3, 40), dtype)
    check(lambda a, b: function(a, b), (a, a[::-1].copy()), (a, a.flat[1]), (a, True), ulps=1)


def add(a, b):
    a += b
    return a


def test_broadcasting():
    shapes = [(), (1,), (4,), (3,), (3, 1), (1, 4), (3, 4), (2, 4), (1, 3, 4)]
    for order in "CF":
        a = np.asarray(numbers((3, 4), float), order=order)
        check(add, *[(a, numbers(shape, "int8")) for shape in shapes])
    check(add, (np.zeros((0, 4)), np.ones(4)), (np.zeros(1), np.ones(0)))


def test_a_python_number_must_fit_the_dtype():
    check(add, (numbers(3, "uint8"), 255), (numbers(3, "uint8"), 256), (numbers(3, "float32"), 0.1))


def test_overlap():
    def skew(m):
        m -= m.T
        m[1:] += m[:-1]
        m[:, 0] *= m[0, ::-1]
        m += m

    check(skew, (np.arange(16.0).reshape(4, 4) ** 2,))


def test_storing_nested_list_displays():
    def store(a, x):
        a[:] = [[1, x], [3, 4]]

    check(store, (np.zeros((2, 2)), 2.5))


def test_the_result_is_the_same_array():
    a = np.ones(3)
    assert njit(add)(a, 1) is a
    a.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        njit(add)(a, 1)


def test_a_lossy_cast_is_refused():
    with pytest.raises(TypingError, match="float64, which an array of int64 cannot hold"):
        njit(add)(np.arange(3), 0.5)
