"""Explicit and implicit copies between the host and the device."""

import numpy as np
import pytest
from oracle import assert_same
from ptx_tools import assemble_all

from mulga import TypingError, cuda

LAYOUTS = {
    "C": lambda a: a,
    "Fortran": np.asfortranarray,
    "strided": lambda a: a[::2, 1::3],
    "reversed": lambda a: a[::-1, ::-1],
    "empty": lambda a: a[:0],
    "swapped": lambda a: a.astype(">f8"),
}


def matrix(layout="C"):
    return LAYOUTS[layout](np.arange(48.0).reshape(6, 8))


@cuda.jit
def double(source, target):
    i, j = cuda.grid(2)
    if i < target.shape[0] and j < target.shape[1]:
        target[i, j] = 2 * source[i, j]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_round_trip(layout):
    host = matrix(layout)
    device = cuda.to_device(host)
    assert (device.shape, device.dtype, device.size) == (host.shape, host.dtype, host.size)
    host[...] = -1
    assert_same(device.copy_to_host(), matrix(layout))
    assert_same(np.asarray(device), matrix(layout))
    assert device.copy_to_host(host) is host
    assert_same(host, matrix(layout))


@pytest.mark.parametrize("value", [[1, 2], np.float32(3), np.broadcast_to(1.5, (2, 3))])
def test_round_trip_of_what_numpy_converts(value):
    assert_same(cuda.to_device(value).copy_to_host(), np.asarray(value))


def test_copies_between_orders():
    device = cuda.device_array((6, 8), order="F")
    device.copy_to_device(matrix())
    assert device.strides == cuda.device_array_like(device).strides == (8, 48)
    assert_same(device.copy_to_host(np.empty((6, 8))), matrix())


def test_device_arrays_keep_results_between_launches():
    host = matrix()
    first = cuda.to_device(host)
    second = cuda.device_array_like(first)
    double[1, (8, 8)](first, second)
    double[1, (8, 8)](second, first)
    cuda.synchronize()
    assert_same(first.copy_to_host(), 4 * matrix())
    assert_same(host, matrix())


def test_mismatched_copies_are_refused():
    device = cuda.to_device(np.zeros(3))
    for copy in (device.copy_to_host, device.copy_to_device):
        with pytest.raises(ValueError, match="shapes differ"):
            copy(np.zeros(4))
        with pytest.raises(TypeError, match="dtypes differ"):
            copy(np.zeros(3, np.int64))
    with pytest.raises(ValueError, match="read-only"):
        device.copy_to_host(np.broadcast_to(0.0, 3))


@pytest.mark.parametrize(
    ("array", "message"),
    [(np.array([None, None]), "object"), (np.ma.masked_array([1.0, 2.0]), "(?i)masked")],
)
def test_arrays_that_cannot_be_copied(array, message):
    with pytest.raises((TypeError, TypingError), match=message):
        cuda.to_device(array)
    with pytest.raises((TypeError, TypingError), match=message):
        double[1, 1](array, array[::-1])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_numpy_arguments_are_copied_both_ways(layout):
    target = matrix(layout)
    double[(2, 2), (4, 4)](matrix(layout), target)
    np.testing.assert_array_equal(target, 2 * matrix(layout))
    assemble_all(double)


def test_gaps_of_a_strided_argument_are_left_alone():
    got, want = matrix(), matrix()
    double[1, (8, 8)](got[:, ::2], got[:, 1::2])
    want[:, 1::2] = 2 * want[:, ::2]
    assert_same(got, want)


def test_read_only_argument_can_only_be_read():
    frozen, target = matrix(), matrix()
    frozen.flags.writeable = False
    double[1, (8, 8)](frozen, target)
    assert_same(target, 2 * matrix())
    with pytest.raises((TypingError, ValueError), match="read-only"):
        double[1, (8, 8)](target, frozen)
    assert_same(frozen, matrix())


def interleave(a, b, c):
    for i in range(4):
        a[i] += 1
        b[i] *= 3
        c[i] += a[i]


@pytest.mark.parametrize(
    "views",
    [
        lambda x: (x, x, x),
        lambda x: (x[:], x[:], x.copy()),
        lambda x: (x[1:], x[3:], x[::-1]),
        lambda x: (x[:4], x[6:], x[3:7]),
        lambda x: (x[::2], x[1::2], x[::3]),
        lambda x: (x[1:], x.view(np.int32)[3:], x[6:]),
    ],
    ids=["same", "equal", "shifted", "chained", "strided", "other dtype"],
)
def test_overlapping_arguments_still_overlap(views):
    got, want = np.arange(10), np.arange(10)
    kernel = cuda.jit(interleave)
    kernel[1, 1](*views(got))
    interleave(*views(want))
    assert_same(got, want)
    assemble_all(kernel)


def test_write_through_a_chosen_view_is_copied_back():
    def tail(a, b, first):
        return a[1:] if first else b[1:]

    @cuda.jit
    def kernel(a, b):
        tail(a, b, cuda.grid(1) == 0)[0] = 7

    a, b = np.zeros(2), np.zeros(2)
    kernel[1, 2](a, b)
    assert a.tolist() == b.tolist() == [0, 7]
    assemble_all(kernel)


def test_slice_assignment_and_zero_dimensions_are_copied_back():
    @cuda.jit
    def kernel(a, single):
        a[1:] = 5.0
        single[()] = 6.0

    a, single = np.zeros(3), np.zeros(())
    kernel[1, 1](a, single)
    assert (a.tolist(), single.item()) == ([0, 5, 5], 6)
    assemble_all(kernel)


@pytest.mark.cpu_device
def test_failed_launch_leaves_numpy_arguments_unchanged():
    target = matrix()
    with pytest.raises(IndexError):
        double[1, (8, 8)](np.ones((2, 2)), target)
    assert_same(target, matrix())
