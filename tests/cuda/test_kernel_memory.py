"""Declaring shared, local and constant arrays, and what a kernel can do with whole arrays."""

import numpy as np
import pytest

from mulga import TypingError, cuda, float32, int32, njit

POINT = np.dtype([("tag", "u1"), ("place", "f4", 2), ("charge", "c16")], align=True)
TABLE = np.asfortranarray(np.arange(12.0).reshape(3, 4))


@pytest.mark.parametrize("dtype", [np.bool_, "i2", np.dtype("f2"), float32, complex, "M8[s]"])
def test_arrays_of_any_dtype(dtype):
    @cuda.jit
    def kernel(a):
        i = cuda.threadIdx.x
        own = cuda.local.array(shape=2, dtype=dtype)
        tile = cuda.shared.array((2, 4), dtype)
        own[i % 2] = a[i]
        tile[i // 4, i % 4] = own[i % 2]
        cuda.syncthreads()
        a[i] = tile[1 - i // 4, 3 - i % 4]

    before = (np.arange(8) % 3).astype("f4" if dtype is float32 else dtype)
    a = before.copy()
    kernel[1, 8](a)
    np.testing.assert_array_equal(a, before[::-1])


def test_records():
    @cuda.jit
    def kernel(points):
        i = cuda.threadIdx.x
        tile = cuda.shared.array(4, POINT)
        own = cuda.local.array(1, POINT)
        own[0] = points[i]
        own[0].place[1] += own[0].tag
        own[0]["charge"] *= 1j
        tile[i] = own[0]
        cuda.syncthreads()
        points[i] = tile[3 - i]

    points = np.array([(i, (i, 0.5), i + 1j) for i in range(4)], POINT)
    kernel[1, 4](points)
    expected = np.array([(i, (i, i + 0.5), i * 1j - 1) for i in (3, 2, 1, 0)], POINT)
    np.testing.assert_array_equal(points, expected)


def test_each_declaration_has_its_own_memory():
    @cuda.jit(device=True)
    def counter():
        return cuda.shared.array(1, int32)

    @cuda.jit
    def kernel(out):
        a, b = cuda.shared.array(1, int32), cuda.shared.array(1, int32)
        a[0], b[0], counter()[0] = 1, 2, 3
        out[0], out[1], out[2] = a[0], b[0], counter()[0]

    out = np.zeros(3, "i4")
    kernel[1, 1](out)
    assert out.tolist() == [1, 2, 3]


def test_dynamic_arrays_are_one_memory():
    @cuda.jit
    def kernel(out):
        floats, integers = cuda.shared.array(0, float32), cuda.shared.array(0, "i2")
        integers[3] = 0
        floats[1] = 2.0
        out[0], out[1], out[2] = len(floats), len(integers), integers[3]

    out = np.zeros(3, "i8")
    kernel[1, 1, 0, 22](out)
    assert out.tolist() == [5, 11, 0x4000]


def test_aligned_arrays_do_not_overlap():
    @cuda.jit
    def kernel(out):
        a, b = cuda.shared.array(9, "u1", 64), cuda.shared.array(9, "u1", alignment=256)
        c = cuda.local.array(9, "u1", alignment=32)
        a[:], b[:], c[:] = 1, 2, 3
        for i in range(9):
            out[i] = 100 * a[i] + 10 * b[i] + c[i]

    out = np.zeros(9, "i8")
    kernel[1, 1](out)
    assert out.tolist() == [123] * 9


def test_constant_array():
    @cuda.jit
    def kernel(out):
        i, j = cuda.grid(2)
        out[i, j] = cuda.const.array_like(TABLE)[i, j]

    out = np.zeros((3, 4))
    kernel[1, (3, 4)](out)
    np.testing.assert_array_equal(out, TABLE)


def test_small_array_expressions():
    @cuda.jit
    def kernel(points, out, lengths):
        i = cuda.grid(1)
        own = cuda.local.array(3, "f8")
        own[:] = points[i]
        own *= 2
        lengths[i] = np.sqrt(np.sum((own - points[0]) ** 2))
        out[i, :] = own + 1

    points = np.arange(12.0).reshape(4, 3)
    out, lengths = np.zeros((4, 3)), np.zeros(4)
    kernel[1, 4](points, out, lengths)
    np.testing.assert_array_equal(out, 2 * points + 1)
    np.testing.assert_allclose(lengths, np.linalg.norm(2 * points - points[0], axis=1))


def test_assignments_between_views_of_one_array():
    def change(a, same):
        a[:, 0] += a[:, 2]
        a[::-1, 1] = a[::-1, 0]
        a[1] = 2 * same[1]

    a = np.arange(60.0).reshape(20, 3)
    expected = a.copy()
    change(expected, expected)
    cuda.jit(change)[1, 1](a, a)
    np.testing.assert_array_equal(a, expected)


@pytest.mark.parametrize("source", [slice(0, 8, 2), slice(8, 0, -2), slice(3, 7)])
def test_a_real_overlap_is_never_passed_over(source):
    def assign(a, start, stop, step):
        a[2::2] = a[start:stop:step]

    with pytest.raises(ValueError, match="overlaps"):
        cuda.jit(assign, debug=True)[1, 1](np.zeros(10), *source.indices(10))
    assert "trap;" in cuda.compile_ptx(assign, "(float64[::1], int64, int64, int64)")[0]


@pytest.mark.parametrize("dtype", ["u1", "i2", "f2", "f4", "i8"])
def test_loads_and_stores_with_hints(dtype):
    @cuda.jit
    def kernel(a, out):
        i = cuda.threadIdx.x
        cuda.stcg(out, (0, i), cuda.ldca(a, i))
        cuda.stcs(out, (1, i), cuda.ldcg(a, i))
        cuda.stwb(out, (2, i), cuda.ldcs(a, i))
        cuda.stwt(out, (-1, i), cuda.ldcv(a, i) + cuda.ldlu(a, i))

    a, out = np.arange(1, 6).astype(dtype), np.zeros((4, 5), dtype)
    kernel[1, 5](a, out)
    np.testing.assert_array_equal(out, [a, a, a, 2 * a])


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda a: cuda.shared.array(len(a), int32)[0], "must be known when compiling"),
        (lambda a: cuda.local.array((2, 1.5), int32)[0], "an integer or a tuple of them"),
        (lambda a: cuda.local.array(-1, int32)[0], "negative dimensions"),
        (lambda a: cuda.shared.array((0, 2), int32)[0, 0], "cannot be empty"),
        (lambda a: cuda.shared.array(2, "nonsense")[0], "not a supported dtype"),
        (lambda a: cuda.local.array(2, int32, 24)[0], "power of 2"),
        (lambda a: cuda.local.array(2**40, int32)[0], "too many for an array in local memory"),
        (lambda a: cuda.shared.array(12289, int32)[0], "49156 bytes of shared memory"),
        (lambda a: cuda.const.array_like(a)[0], "global or closure array"),
    ],
)
def test_refusals(function, message):
    with pytest.raises(TypingError, match=message):
        cuda.compile(function, "(float64[:],)")


def test_only_kernels_have_such_memory():
    with pytest.raises(TypingError, match="only exist in a kernel"):
        njit(lambda: cuda.local.array(2, int32))()
