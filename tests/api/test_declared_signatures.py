"""How calls are matched to explicit signatures."""

import numpy as np
import pytest
from oracle import assert_same

from mulga import TypingError, float32, float64, int32, int64, njit, types


@pytest.mark.parametrize(
    "signature",
    [
        "float64(float64, int32)",
        "f8(f8, i4)",
        "(float64, int32)",
        "float64, int32",
        float64(float64, int32),
        (float64, int32),
        [float64(float64, int32)],
    ],
)
def test_spellings(signature):
    add = njit(signature)(lambda a, b: a + b)
    assert add.signatures == [(float64, int32)]
    assert_same(add(1, b=2**32 + 2), 3.0)


def test_exact_then_safe_then_narrowing():
    size = njit([(float32,), (int32,), (float64,)])(lambda x: (x.itemsize, x))
    assert_same(size(np.float32(1)), (4, 1.0))
    assert_same(size(np.int8(1)), (4, 1))
    assert_same(size(True), (4, 1))
    assert_same(size(1), (8, 1.0))
    assert_same(size(np.float16(1)), (4, 1.0))
    assert_same(njit("int8(int8)")(lambda x: x)(2.75), 2)


def test_compiled_callers_convert_too():
    half = njit("float32(float32)")(lambda x: x / 2)
    assert njit(lambda x: half(x))(0.1) == float(np.float32(0.05))
    with pytest.raises(TypingError, match=r"no signature of <lambda> fits \(complex128\)"):
        njit(lambda x: half(x))(1j)


@pytest.mark.parametrize("value", [np.ones(2, np.float32), np.ones((2, 2)), np.ones(4)[::2], 1.0])
def test_no_match(value):
    first = njit("float64(float64[::1])")(lambda a: a[0])
    with pytest.raises(TypeError, match="No matching definition"):
        first(value)


def test_any_layout_fits_a_plain_colon():
    corner = njit("float64(float64[:, :])")(lambda a: a[0, 1])
    a = np.arange(12.0).reshape(3, 4)
    assert [corner(x) for x in (a, a.T, a[::-1, ::2], a.astype(">f8"))] == [1, 4, 10, 1]
    assert corner.signatures == [(float64[:, :],)]


def test_fortran_order():
    last = njit("float64(float64[::1, :])")(lambda a: a[-1, -1])
    assert last(np.asfortranarray(np.arange(6.0).reshape(2, 3))) == 5
    with pytest.raises(TypeError, match="No matching definition"):
        last(np.ones((2, 3)))


def test_read_only_array_fits_unless_written():
    a = np.frombuffer(bytes(16))
    assert njit("float64(float64[:])")(lambda a: a[1])(a) == 0

    @njit("void(float64[:])")
    def mark(a):
        a[0] = 1

    with pytest.raises(ValueError, match="read-only"):
        mark(a)


def test_optionals_and_tuples():
    @njit(types.optional(float64)(types.optional(int64), types.UniTuple(float32, 2)))
    def pick(i, pair):
        return None if i is None else pair[i]

    assert_same((pick(None, (1, 2)), pick(1, (1, 2.5))), (None, 2.5))


def test_result_is_converted():
    assert_same(njit("int64(float64)")(lambda x: x * 1.5)(3), 4)
    assert_same(njit("boolean(int64)")(lambda x: x)(2), True)
    assert_same(njit("float64[:](int64)")(lambda n: np.ones(n))(2), np.ones(2))
    assert_same(njit("UniTuple(float64, 2)()")(lambda: (1, 2))(), (1.0, 2.0))


def test_defaults_are_converted():
    assert_same(njit("float64(float64, float64)")(lambda a, b=1: b)(2), 1.0)


@pytest.mark.parametrize(
    ("signature", "message"),
    [
        ("float64(float64, float64)", "2 argument types, but .* has 1 parameter\n"),
        ("float64(float64)", "float64 cannot be indexed"),
        ("void(float64[:])", "this returns float64, but the signature declares None"),
        ("float64(complex128[:])", "this returns complex128"),
    ],
)
def test_errors_surface_when_decorating(signature, message):
    with pytest.raises(TypingError, match=message):
        njit(signature)(lambda a: a[0])
