"""Indexing, views and attributes of every kind of array that NumPy can hand over."""

import itertools
import sys

import numpy as np
import pytest
from oracle import assert_same, check, outcome

from mulga import TypingError, njit


def cube(dtype=float):
    return np.arange(60).reshape(3, 4, 5).astype(dtype)


def unaligned(a):
    moved = np.zeros(a.nbytes + 1, np.uint8)[1:].view(a.dtype).reshape(a.shape)
    moved[...] = a
    return moved


def read_only(a):
    a.flags.writeable = False
    return a


LAYOUTS = {
    "c": cube,
    "fortran": lambda: np.asfortranarray(cube()),
    "strided": lambda: cube()[::-1, :, ::-2].transpose(0, 2, 1),
    "empty": lambda: cube()[:, :0],
    "unaligned": lambda: unaligned(cube(np.complex128)),
    "swapped": lambda: cube(">f4"),
    "broadcast": lambda: np.broadcast_to(np.arange(5), (3, 4, 5)),
}


def views(a, i):
    return (
        (a[i], a[:, :, i], a[..., i], a[i, ..., None], a[None, i:], a[:, i:], a[i:, :, :i]),
        (a[::-1], a[i, :, ::2], a[i::-1, None, 1:2], a[i][1:], a[...], a[()], a.T[i]),
    )


@pytest.mark.parametrize("layout", LAYOUTS)
def test_views(layout):
    a, compiled = LAYOUTS[layout](), njit(views)
    for i in (0, 2, -1):
        for got, want in zip(sum(compiled(a, i), ()), sum(views(a, i), ())):
            assert_same(got, want)
            assert got.flags.writeable == want.flags.writeable
            assert np.shares_memory(got, a) == (want.size > 0)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_elements(layout):
    def bump(a, i, j, k):
        a[i, j, k] += 1
        return a[i][j][k], a[(i, j, k)]

    compiled = njit(bump)
    for index in [(0, 0, 0), (2, 1, 3), (-1, -2, -3), (3, 0, 0), (0, -5, 0), (0, 0, -(2**63))]:
        got, want = (outcome(f, LAYOUTS[layout](), *index) for f in (compiled, bump))
        assert_same(got, want)
        assert str(got[0]) == str(want[0]) or not isinstance(want[0], Exception)


@pytest.mark.parametrize("layout", ["c", "fortran", "strided", "swapped", "broadcast"])
def test_attributes(layout):
    def attributes(a):
        return a.shape, a.strides, a.ndim, a.size, a.itemsize, a.nbytes, a.dtype, len(a)

    a = LAYOUTS[layout]()
    assert njit(attributes)(a) == attributes(a)


@pytest.mark.parametrize("code", [*"?bhilBHILefdFDq", ">i2", ">u8", ">f2", ">f8", ">c8"])
def test_every_dtype(code):
    def swap_ends(a):
        a[0], a[-1] = a[-1], a[0]
        return a[0], a[-1]

    check(swap_ends, (np.array([0, 1, -100]).astype(code),))


def test_every_slice():
    bounds = [None, -(2**63), -7, -2, 0, 1, 5, 2**63 - 1]
    a = np.arange(5)
    for start, stop in [(0, 0), (None, 0), (0, None)]:
        starts, stops = (bounds[1:] if end == 0 else [None] for end in (start, stop))
        steps = [-(2**63), -2, -1, 0, 1, 3, 2**63 - 1]
        check(lambda a, i, j, k: a[i:j:k], *itertools.product([a], starts, stops, steps))
    check(lambda a, i, j: a[i:j], *itertools.product([a], bounds[1:], bounds[1:]))
    check(lambda a, s: a[s], (a, slice(1, None, 2)), (a, slice(2**70)), (cube(), (1, ..., 2)))


def test_index_of_any_integer_type():
    a = np.arange(300)
    indices = [np.int8(-1), np.uint8(255), np.uint64(2), np.uint32(2**32 - 1), np.array(3)]
    check(lambda a, i: a[i], *[(a, i) for i in indices])
    with pytest.raises(IndexError, match="index 18446744073709551615 is out of bounds"):
        njit(lambda a, i: a[i])(a, np.uint64(2**64 - 1))


def test_slice_assignment():
    def assign(a, row):
        a[0] = 7
        a[1, :, ::-1] = row
        a[2, 1:] = a[2, :-1]

    check(assign, (cube(), np.arange(5)), (cube(), np.arange(4)))


def test_zero_dimensions():
    def update(a):
        a[()] = a[()] + 1
        a += 2
        return a, a * 2, a.shape, a.size, a[None], a[...]

    check(update, (np.array(1.5),))


def test_many_dimensions():
    check(lambda a: (a[0, ..., 1].shape, a[(0,) * 12]), (np.ones((1,) * 11 + (2,)),))


def test_parts_of_a_complex_array():
    def swap_parts(a):
        a.real[0], a.imag[1] = a.imag[0], a.real[1]
        return a.imag

    check(swap_parts, (np.array([1 + 2j, 3 + 4j]),), (np.array([1 + 2j, 3 + 4j], ">c8"),))


def test_variable_holds_arrays_of_different_layouts():
    def choose(a, flag):
        b = a if flag else a[::2]
        return b, b is a

    compiled = check(choose, (np.arange(5), True), (np.arange(5), False))
    a = np.arange(5)
    assert compiled(a, True)[0] is a


def test_aliased_arguments():
    @njit
    def shift(source, target):
        for i in range(len(target)):
            target[i] = source[i] + 1

    a = np.zeros(100)
    shift(a[:-1], a[1:])
    assert a.tolist() == list(range(100))


def test_returned_view_keeps_its_base_alive():
    tail = njit(lambda a: a[1:])
    a = np.arange(4)
    before = sys.getrefcount(a)
    view = tail(a)
    assert view.base is a
    del view
    assert sys.getrefcount(a) == before
    assert tail(njit(lambda n: np.arange(n)[::-1])(4)).tolist() == [2, 1, 0]


def test_read_only_array_raises_only_when_written():
    def clear(a, flag):
        if flag:
            a[0] = 0
        return a[0]

    compiled, a = njit(clear), read_only(np.ones(2))
    assert compiled(a, False) == 1
    with pytest.raises(ValueError, match="read-only"):
        compiled(a, True)
    assert compiled(np.ones(2), True) == 0


def test_memory_map_and_plain_subclass(tmp_path):
    class Tagged(np.ndarray):
        pass

    @njit
    def mark(a):
        a[1] = 5
        return a

    for a in (np.memmap(tmp_path / "data", float, "w+", shape=3), np.zeros(3).view(Tagged)):
        assert mark(a) is a
        assert a.tolist() == [0, 5, 0]


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@pytest.mark.parametrize("subclass", [np.ma.MaskedArray, np.matrix])
def test_subclass_with_another_meaning_is_refused(subclass):
    first = njit(lambda a: a[0, 0])
    assert first(np.ones((2, 2))) == 1
    with pytest.raises(TypingError, match=subclass.__name__):
        first(subclass(np.ones((2, 2))))
