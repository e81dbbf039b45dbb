"""`vectorize` and `guvectorize` with `target="cuda"`, and ufuncs in kernels."""

import math

import numpy as np
import pytest
from driver_calls import counting
from oracle import assert_same

from mulga import cuda, guvectorize, vectorize

A = np.arange(1.0, 25).reshape(4, 6)


@cuda.jit(device=True)
def square(x):
    return x * x


@vectorize(["f4(f4, f4)", "f8(f8, f8)"], target="cuda")
def norm(x, y):
    return math.sqrt(square(x) + square(y))


@guvectorize(["(f8[:], f8[:], f8, f8[:])"], "(n),(n),()->()", target="cuda")
def dot(a, b, start, out):
    for i in range(len(a)):
        start += a[i] * b[i]
    out[0] = start


def test_host_operands_give_host_results():
    assert_same(norm(3 * A, 4 * A), 5 * A)
    assert_same(norm(A.astype("f4"), 0), A.astype("f4"))
    assert norm(3.0, 4.0) == 5
    out = np.zeros_like(A)
    assert norm(3 * A, 4 * A, out=out) is out
    assert_same(out, 5 * A)
    assert_same(dot(A, A[0], 1), A @ A[0] + 1)
    assert_same(dot(A[0], A[0], 0), A[0] @ A[0])


def test_device_operands_give_device_results():
    stream = cuda.stream()
    a = cuda.to_device(3 * A, stream)
    result = norm(a, 4 * A, stream=stream)
    assert cuda.is_cuda_array(result)
    assert_same(result.copy_to_host(), 5 * A)
    assert_same(dot(a, a, 0, axes=[0, 0, ()]).copy_to_host(), 9 * (A * A).sum(0))
    out = cuda.device_array(4)
    assert dot(a, A[0], 0, out) is out
    assert_same(out.copy_to_host(), 3 * A @ A[0])
    assert norm.reduce(cuda.to_device(np.array([3.0, 4, 12]))) == 13
    with pytest.raises(ValueError, match="core dimensions"):
        dot(a, A[0, 1:], 0)


def test_a_kernel_calls_a_ufunc_on_scalars():
    twice = vectorize(lambda x: 2 * x)

    @cuda.jit
    def kernel(a):
        i = cuda.grid(1)
        a[i] = twice(norm(3 * a[i], 4 * a[i]))

    a = cuda.to_device(A.ravel())
    kernel[1, A.size](a)
    assert_same(twice(a).copy_to_host(), 20 * A.ravel())


@pytest.mark.mock_driver
def test_the_work_is_done_by_kernels():
    a = cuda.to_device(A)
    with counting() as counts:
        dot(norm(a, a), a, 0)
    assert (counts["launches"], counts["managed"]) == (2, 0)
