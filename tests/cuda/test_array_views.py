"""Indexing and reshaping device arrays on the host, against NumPy."""

import copy
import pickle

import numpy as np
import pytest
from oracle import assert_same

from mulga import cuda, types

POINT = np.dtype([("tag", "u1"), ("x", "f8"), ("pair", "i2", 2)])

KEYS = [
    np.s_[1],
    np.s_[-1, 2],
    np.s_[1:],
    np.s_[:, ::2],
    np.s_[::-1, 1, ::-2],
    np.s_[..., 3],
    np.s_[None, 1, ..., None],
    np.s_[2:2],
    np.s_[:, 9:],
    np.s_[0, 1, 2],
    np.s_[0, 1, 2, ...],
    np.s_[np.int32(1)],
    (),
]


def cube(dtype=np.float64, order="C"):
    return np.arange(60).reshape(3, 4, 5).astype(dtype, order=order)


@cuda.jit
def negate(a):
    i = cuda.grid(1)
    if i < a.size:
        a[i] = -a[i]


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("key", KEYS, ids=str)
def test_indexing(key, order):
    got, want = cuda.to_device(cube(order=order))[key], cube(order=order)[key]
    assert isinstance(got, cuda.DeviceArray) == isinstance(want, np.ndarray)
    assert (got.shape, got.strides) == (want.shape, want.strides)
    assert_same(np.asarray(got), np.asarray(want))


@pytest.mark.parametrize("dtype", [np.int8, np.complex128])
@pytest.mark.parametrize("key", KEYS, ids=str)
def test_assignment(key, dtype):
    want = cube(dtype)
    got = cuda.to_device(want)
    block = np.asarray(want[key] * 2 + 1)
    for value in (7, block, block[..., :1] if block.ndim else block):
        for place in (np.asarray, cuda.to_device):
            want[...] = cube(dtype)
            got.copy_to_device(want)
            got[key], want[key] = place(value), value
            assert_same(got.copy_to_host(), want)


@pytest.mark.parametrize(
    ("target", "source"),
    [(np.s_[1:], np.s_[:-1]), (np.s_[:-1], np.s_[1:]), (np.s_[:], np.s_[::-1]), (..., 1)],
)
def test_overlapping_assignment(target, source):
    got, want = cuda.to_device(cube()), cube()
    got[target], want[target] = got[source], want[source]
    assert_same(got.copy_to_host(), want)


@pytest.mark.parametrize("key", [3, (0, 0, 0, 0), [0], np.array([0]), True, 1.0, "x"], ids=str)
def test_bad_indices(key):
    array = cuda.to_device(cube())
    with pytest.raises(IndexError):
        array[key]
    with pytest.raises(IndexError):
        array[key] = 0


def test_assignment_that_does_not_broadcast():
    array = cuda.to_device(cube())
    with pytest.raises(ValueError, match="could not broadcast"):
        array[0] = np.zeros(4)
    assert_same(array.copy_to_host(), cube())


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    "change",
    [
        lambda a: a.reshape(12, 5),
        lambda a: a.reshape((5, -1), order="F"),
        lambda a: a.reshape(-1, order="A"),
        lambda a: a[:, :, ::2].reshape(12, 3),
        lambda a: a[:, ::2].reshape(-1),
        lambda a: a[:, :3].reshape(-1),
        lambda a: a[:0].reshape(0, 7),
        lambda a: a.ravel(),
        lambda a: a[0, 0, ::2].ravel("F"),
        lambda a: a.T,
        lambda a: a.transpose(1, 0, 2),
        lambda a: a.transpose((2, 0, 1))[1:].copy(),
        lambda a: a[:1, :, 2:3].squeeze(),
        lambda a: a[:1, :, 2:3].squeeze(0),
        lambda a: a.view(np.int64),
    ],
)
def test_reshaping_shares_memory_where_numpy_does(change, order):
    host = cube(order=order)
    device = cuda.to_device(host)
    got, want = change(device), change(host)
    assert_same(got.copy_to_host(), want)
    got[...], want[...] = 0, 0
    assert_same(device.copy_to_host(), host)


def test_bad_reshapes():
    array = cuda.to_device(cube())
    with pytest.raises(ValueError, match="cannot reshape"):
        array.reshape(7, -1)
    with pytest.raises(ValueError, match="contiguous"):
        array[..., ::2].view(np.int32)
    with pytest.raises(TypeError, match="object"):
        array.view(object)


def test_kernel_writes_through_a_view_that_outlives_its_array():
    want = cube()
    view = cuda.to_device(want)[1]
    cuda.synchronize()
    negate[1, 32](view[::-1, 2])
    want[1, :, 2] *= -1
    assert_same(view.copy_to_host(), want[1])


def test_split_and_iteration():
    array = cuda.to_device(np.arange(5))
    assert [list(part) for part in array.split(2)] == [[0, 1], [2, 3], [4]]
    assert [row.shape for row in cuda.to_device(cube())] == [(4, 5)] * 3


def test_truth_is_that_of_the_one_element():
    array = cuda.to_device([0, 1])
    assert (bool(array[:1]), bool(array[1:])) == (False, True)
    with pytest.raises(ValueError, match="ambiguous"):
        bool(array)


def test_allocation():
    assert cuda.device_array(3, types.float32).dtype == np.float32
    assert cuda.device_array((0, 4)).copy_to_host().shape == (0, 4)
    spaced = cuda.device_array(3, np.int16, strides=(-6,))
    spaced[:] = [1, 2, 3]
    assert (list(spaced), spaced.alloc_size) == ([1, 2, 3], 14)
    with pytest.raises(ValueError, match="negative"):
        cuda.device_array((2, -1))
    for shape in (2**50, (2**40, 2**40)):
        with pytest.raises(MemoryError):
            cuda.device_array(shape)


def test_to_device_into_an_array():
    target = cuda.device_array(3)
    assert cuda.to_device([1.0, 2.0, 3.0], to=target) is cuda.to_device(target) is target
    assert list(target) == [1, 2, 3]


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda a: pickle.loads(pickle.dumps(a))])
def test_cloning(clone):
    original = cuda.to_device(cube())
    cloned = clone(original)
    original[...] = 0
    assert_same(cloned.copy_to_host(), cube())


def test_records():
    want = np.zeros(4, POINT)
    got = cuda.to_device(want)
    for array in (got, want):
        array["x"] = np.arange(4.0)
        array[1]["pair"][1] = 5
        array[2]["tag"] = 9
        array[3] = array[1]
        array[0] = (1, 2.5, (3, 4))
    assert got.copy_to_host().tobytes() == want.tobytes()
    assert (got[3]["x"], got[2][0]) == (1.0, 9)
    assert got[3].copy_to_host() == want[3]


def test_record_arguments():
    @cuda.jit
    def mark(point):
        point["x"] += 1.5

    host = np.zeros(2, [("when", "M8[s]"), ("x", "f8")])
    unpickled = pickle.loads(pickle.dumps(np.zeros(1, [("x", "f8")])[0]))
    device = cuda.to_device(host)
    alone = cuda.to_device(host[0])
    for point in (host[1], device[1], alone, unpickled):
        mark[1, 1](point)
    assert host["x"].tolist() == list(device["x"]) == [0, 1.5]
    assert alone["x"] == unpickled["x"] == 1.5
