"""Plain kernels: indices, calls, arguments and errors."""

import math
import traceback

import numpy as np
import pytest
from ptx_tools import assemble, assemble_all

from mulga import TypingError, cuda, njit


@cuda.jit
def add(a, b, out):
    """Adds two vectors."""
    i = cuda.grid(1)
    if i < out.size:
        out[i] = a[i] + b[i]


@pytest.mark.parametrize("dtype", ["f8", "f4", "f2", "i8", "i4", "u1", "c16", "c8"])
def test_vector_add(dtype):
    a = (np.arange(1000) % 100).astype(dtype)
    out = np.zeros_like(a)
    add[8, 128](a, a[::-1].copy(), out)
    np.testing.assert_array_equal(out, a + a[::-1])


def test_keeps_the_function_s_identity():
    assert (add.__name__, add.__doc__) == ("add", "Adds two vectors.")
    assert add.py_func.__code__.co_argcount == 3


@pytest.mark.parametrize(
    ("blocks", "threads"),
    [((1, 1, 1), (1, 1, 1)), ((2, 3, 4), (5, 6, 7)), ((3, 1, 2), (1, 16, 64))],
)
def test_every_index_variable(blocks, threads):
    @cuda.jit
    def record(out):
        x, y, z = cuda.grid(3)
        cell = out[x, y, z]
        cell[0, 0], cell[0, 1], cell[0, 2] = cuda.threadIdx.x, cuda.threadIdx.y, cuda.threadIdx.z
        cell[1, 0], cell[1, 1], cell[1, 2] = cuda.blockIdx.x, cuda.blockIdx.y, cuda.blockIdx.z
        cell[2, 0], cell[2, 1], cell[2, 2] = cuda.blockDim.x, cuda.blockDim.y, cuda.blockDim.z
        cell[3, 0], cell[3, 1], cell[3, 2] = cuda.gridDim.x, cuda.gridDim.y, cuda.gridDim.z
        cell[4, 0], cell[4, 1], cell[4, 2] = cuda.gridsize(3)

    size = np.multiply(blocks, threads)
    out = np.full((*size, 5, 3), -1)
    record[blocks, threads](out)
    position = np.moveaxis(np.indices(size), 0, -1)
    want = np.broadcast_arrays(position % threads, position // threads, threads, blocks, size)
    np.testing.assert_array_equal(out, np.stack(want, axis=-2))


@pytest.mark.parametrize("order", ["C", "F"])
def test_matrix_product_with_early_return(order):
    @cuda.jit
    def multiply(a, b, out):
        row, column = cuda.grid(2)
        if row >= out.shape[0] or column >= out.shape[1]:
            return
        total = 0.0
        for k in range(a.shape[1]):
            total += a[row, k] * b[k, column]
        out[row, column] = total

    a, b = np.arange(35.0).reshape(5, 7), np.arange(77.0).reshape((7, 11), order=order)
    out = np.zeros((5, 11), order=order)
    multiply[(2, 3), (4, 4)](a, b, out)
    np.testing.assert_array_equal(out, a @ b)


@pytest.mark.parametrize("size", [0, 5, 100_003])
def test_grid_stride_loop_visits_each_element_once(size):
    @cuda.jit
    def bump(a, amount):
        for i in range(cuda.grid(1), len(a), cuda.gridsize(1)):
            a[i] += amount

    a = np.arange(size)
    bump[7, 33](a, 2)
    np.testing.assert_array_equal(a, np.arange(size) + 2)


@pytest.mark.too_big_for_mock
def test_position_beyond_32_bits():
    @cuda.jit
    def last(out):
        if cuda.blockIdx.x == cuda.gridDim.x - 1:
            out[cuda.threadIdx.x] = cuda.grid(1)

    out = np.zeros(1024, np.int64)
    last[2**22 + 1, 1024](out)
    np.testing.assert_array_equal(out, 2**32 + np.arange(1024))


def test_calls_device_compiled_and_plain_functions():
    @cuda.jit(device=True)
    def here():
        return cuda.grid(1)

    @cuda.jit("float64(float64, float64)", device=True)
    def mean(x, y):
        return (x + y) / 2

    @njit
    def fibonacci(n):
        return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

    def put(a, i, value):
        a[i] = value

    @cuda.jit
    def kernel(out):
        put(out, here(), mean(fibonacci(here()), 1))

    out = np.zeros(8)
    kernel[2, 4](out)
    assert out.tolist() == [0.5, 1, 1, 1.5, 2, 3, 4.5, 7]


def test_scalars_tuples_and_global_tables():
    table = np.array([10.0, 20.0, 30.0])

    @cuda.jit
    def kernel(arrays, flag, small, z):
        source, out = arrays
        i = cuda.grid(1)
        out[i] = (table[i] if flag else 0.0) + source[-1 - i] * small + z.imag

    out = np.zeros(3)
    kernel[1, 3]((np.arange(3.0), out), True, np.int8(-2), 0.5j)
    assert out.tolist() == [6.5, 18.5, 30.5]


def test_maths():
    @cuda.jit
    def kernel(a):
        i = cuda.grid(1)
        a[i] = math.exp(-a[i]) + math.sin(a[i]) ** 2 + math.sqrt(a[i])

    x = np.linspace(0, 9, 64)
    a = x.copy()
    kernel[2, 32](a)
    np.testing.assert_allclose(a, np.exp(-x) + np.sin(x) ** 2 + np.sqrt(x), rtol=1e-15)


def test_division_by_zero_does_not_raise():
    @cuda.jit
    def kernel(out, x, n):
        out[0], out[1], out[2], out[3] = 1.0 / x, x / x, 7 // n, 7 % n

    out = np.ones(4)
    kernel[1, 1](out, 0.0, 0)
    np.testing.assert_array_equal(out, [np.inf, np.nan, 0, 0])


def test_signature_converts_scalars_and_refuses_other_arrays():
    @cuda.jit("void(float64[:], float32)")
    def fill(out, value):
        out[cuda.grid(1)] = value

    out = np.zeros(2)
    fill[1, 2](out, 0.1)
    assert out.tolist() == [float(np.float32(0.1))] * 2
    with pytest.raises(TypeError, match="int64"):
        fill[1, 2](np.zeros(2, np.int64), 0.1)


@pytest.mark.cpu_device
def test_index_error_shows_the_line():
    @cuda.jit
    def overrun(a):
        a[cuda.grid(1)] = 1.0

    with pytest.raises(IndexError, match=r"index 1000 .* size 1000") as caught:
        overrun[1, 1001](np.zeros(1000))
    assert traceback.extract_tb(caught.tb)[-1].line == "a[cuda.grid(1)] = 1.0"
    assemble_all(overrun)


@pytest.mark.cpu_device
def test_raise_in_one_thread_reaches_the_host():
    @cuda.jit
    def picky(bad):
        if cuda.grid(1) == bad:
            raise ValueError("thread", bad)

    with pytest.raises(ValueError, match="thread") as caught:
        picky[500, 64](31_000)
    assert caught.value.args == ("thread", 31_000)
    picky[500, 64](-1)
    assemble_all(picky)


@pytest.mark.cpu_device
def test_kernel_that_always_raises_or_does_nothing():
    def refuse():
        raise KeyError("always")

    with pytest.raises(KeyError, match="always"):
        cuda.jit(refuse)[4, 4]()
    assemble(cuda.compile_ptx(refuse, ())[0])
    cuda.jit(lambda: None)[4, 4]()


def returns_value(a):
    return a[0]


def allocates(a):
    a[0] = np.zeros(a.size)[0]


def draws(a):
    a[0] = np.random.random()


def four_axes(a):
    a[0] = cuda.grid(4)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (returns_value, "return"),
        (allocates, r"(?s)cannot allocate.*np\.zeros\(a\.size\)"),
        (draws, r"(?s)not available in a kernel.*np\.random\.random"),
        (four_axes, r"(?s)1, 2 or 3.*cuda\.grid\(4\)"),
    ],
)
def test_both_targets_refuse_the_same_code(function, message):
    with pytest.raises(TypingError, match=message):
        cuda.jit(function)[1, 1](np.zeros(1))
    with pytest.raises(TypingError, match=message):
        cuda.compile_ptx(function, "void(float64[:])")


def test_position_is_refused_on_the_host():
    with pytest.raises(TypingError, match="kernel"):
        njit(lambda: cuda.grid(1))()


@pytest.mark.parametrize(
    ("shape", "error", "message"),
    [
        (4, ValueError, "two sizes"),
        ((0, 1), ValueError, "grid's x size is 0"),
        ((1, -1), ValueError, "block's x size is -1"),
        ((1, 1025), ValueError, "from 1 to 1024"),
        ((1, (1, 1, 65)), ValueError, "block's z size is 65"),
        ((1, (32, 33)), ValueError, "1056 threads"),
        (((1, 65536), 1), ValueError, "grid's y size"),
        ((2**31, 1), ValueError, "grid's x size"),
        ((2**70, 1), ValueError, "out of range"),
        (((), 1), ValueError, "1 to 3"),
        ((1, (1, 1, 1, 1)), ValueError, "1 to 3"),
        ((2.0, 1), TypeError, "integers"),
        ((1, 1, 0, 2**20), ValueError, "shared memory"),
    ],
)
def test_bad_launch_shape(shape, error, message):
    out = np.zeros(1)
    with pytest.raises(error, match=message):
        add[shape](np.ones(1), np.ones(1), out)
    assert out[0] == 0


def test_other_spellings_of_a_shape():
    out = np.zeros(4)
    add[np.int32(2), [2], 0, 0](np.ones(4), np.ones(4), out)
    assert out.tolist() == [2] * 4


def test_misuse_is_explained():
    with pytest.raises(ValueError, match=r"add\[blocks, threads\]"):
        add(1, 2, 3)
    with pytest.raises(TypeError, match="out"):
        add[1, 1](np.ones(1), np.ones(1))
    with pytest.raises(TypeError, match="did you mean 'fastmath'"):
        cuda.jit(fast_math=True)
