"""Assigning to slices of arrays, and `fill`."""

import itertools

import numpy as np
import pytest
from library_support import DTYPES, layouts
from oracle import assert_same, check, outcome

from mulga import njit
from mulga.errors import TypingError


def assign(target, value):
    target[...] = value


def check_targets(function, values, dtype="float64"):
    """Runs it on each layout, and compares all of the memory around the target too."""
    compiled = njit(function)
    for position, value in itertools.product(range(len(layouts())), values):
        ours, theirs = layouts(dtype)[position], layouts(dtype)[position]
        value = value(ours.shape) if callable(value) else value
        assert_same(outcome(compiled, ours, value), outcome(function, theirs, value))
        assert_same(ours.base, theirs.base)


def counting(shape):
    return -np.arange(np.prod(shape, dtype=int)).reshape(shape)


def test_scalars():
    check_targets(assign, [-1.5, True, np.array(7)])
    check_targets(lambda a, value: a.fill(value), [2.5], "int16")


def test_arrays_of_every_layout():
    sources = [
        counting,
        lambda shape: counting(shape).astype(float),
        lambda shape: counting(shape).astype(float, order="F"),
        lambda shape: counting(shape)[::-1],
    ]
    check_targets(assign, sources)


def test_broadcasting():
    sources = [
        lambda shape: counting(shape[1:]),
        lambda shape: counting((shape[0], 1, shape[2])),
        lambda shape: counting((1, *shape)),
        lambda shape: counting((2, *shape)),
        lambda shape: counting((shape[2] + 1,)),
        np.ones((1, 1, 1)),
        np.ones(0),
    ]
    check_targets(assign, sources)


def test_tuples():
    values = [(1, 2.5, 3), (7,), ((1,), (2,)), ((1, 2, 3), (4, 5, 6)), (1, 2), (((1,),),), ()]
    check(assign, *[(np.zeros((2, 3)), value) for value in values])


def test_mixed_indices():
    def paint(a, row):
        a[0] = 1
        a[1, ::-1] = row
        a[2:, 1, None] = row[2]
        a[-1, :, 1:3] = [5, 6]
        a[0, 0, 0, ...] = 9
        a[1, 1, 1] = row[3, ...]

    check(paint, (np.zeros((4, 3, 4)), np.arange(4)))


@pytest.mark.parametrize("size", [6, 100])
def test_overlap(size):
    def shift(a, to, source, step, count):
        a[to : to + count] = a[source::step][:count]

    # The source counts as copied first. NumPy itself fails to do that for some 1-d strides.
    compiled = njit(shift)
    starts = (0, 1, size // 2)
    for to, source, step, count in itertools.product(starts, starts, (1, 2, -1), (0, 2, size // 2)):
        a, want = np.arange(size), np.arange(size)
        items = np.arange(size)[source::step][:count]
        compiled(a, to, source, step, len(items))
        want[to : to + len(items)] = items
        assert_same(a, want)


def test_overlap_in_two_dimensions():
    def shuffle(a):
        a[1:] = a[:-1]
        a[:, :-1] = a[:, 1:]
        a[:] = a.T
        a[:] = a[::-1, 2]
        a[1] = a[:, 0]

    square = np.arange(25.0).reshape(5, 5) ** 2
    check(shuffle, (square,), (square.T,))


def test_overlap_between_arguments_of_different_types():
    memory = np.arange(64, dtype=np.uint8)
    njit(assign)(memory.view(np.uint16), memory[:32])
    assert memory.view(np.uint16).tolist() == list(range(32))


@pytest.mark.parametrize("dtype", [*DTYPES, ">f8"])
def test_casts(dtype):
    def store(a, floats, integers):
        a[:2] = floats
        a[2:4] = integers
        a[4:] = 3

    check(store, (np.zeros(6, dtype), np.array([0.0, 99.9]), np.array([-1, 300])))


def test_error_message():
    with pytest.raises(ValueError, match=r"from shape \(2,\) into shape \(2, 3\)"):
        njit(assign)(np.zeros((2, 3)), np.zeros(2))


def test_read_only_targets():
    a = np.zeros(30)
    a.flags.writeable = False
    for function, value in ((assign, 1), (assign, np.ones(30)), (lambda a, x: a.fill(x), 1)):
        with pytest.raises(ValueError, match="read-only"):
            njit(function)(a, value)


def test_refusals():
    with pytest.raises(TypingError, match="cannot store complex128"):
        njit(assign)(np.zeros(2), 1j)
    with pytest.raises(TypingError, match="cannot store complex128"):
        njit(assign)(np.zeros(2), np.ones(2, complex))
