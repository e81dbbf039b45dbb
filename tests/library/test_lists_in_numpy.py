"""NumPy calls that take or give lists."""

import numpy as np
import pytest
from oracle import assert_same, check, outcome

from mulga import njit

CUBE = np.arange(24).reshape(2, 3, 4)


@pytest.mark.parametrize(
    "items",
    [
        [],
        [1, 2.5],
        [[], []],
        [[1, 2], [3, 4]],
        [[1, 2], [3]],
        [[], [1]],
        [(1, 2.0), (3, 4.0)],
        [np.float32(1)],
        [CUBE[0], CUBE[1]],
        [CUBE[0], CUBE[1, :2]],
    ],
)
def test_array_of_a_list(items):
    check(lambda items: np.array(items), (items,))


def test_lists_as_array_likes():
    def use(a, items):
        b = a.copy()
        b[:] = items
        b += items
        return np.sum(items), np.sqrt(items), a * items, [1, 2, 3] - a, b, np.tile(items, 2)

    check(use, (np.arange(3.0), [4, 9, 16]), (np.arange(3.0), [4, 9]))


@pytest.mark.parametrize("name", "concatenate stack vstack hstack dstack column_stack".split())
def test_joining_a_list(name):
    join = getattr(np, name)
    rows = [CUBE[0, 0], CUBE[0, 1]]
    calls = (rows,), ([*rows, CUBE[0, 0, :2]],), ([],), (list(CUBE),), (CUBE,)
    check(lambda arrays: join(arrays), *calls)


def test_joining_along_an_axis():
    def join(arrays, axis):
        return np.concatenate(arrays, axis), np.stack(arrays, axis), np.concatenate(arrays, None)

    check(join, *((list(CUBE), axis) for axis in (-1, 0, 3)))


@pytest.mark.parametrize("split", [np.split, np.array_split])
def test_splitting(split):
    cuts = (2, 3, 7, 0, -1, [1, 3], [3, 1, -1, 9], [], np.array([2], np.uint8))
    calls = [(CUBE, cut, axis) for cut in cuts for axis in (0, 1, -1, 3)]
    check(lambda a, cut, axis: split(a, cut, axis), *calls)


@pytest.mark.parametrize("split", [np.hsplit, np.vsplit, np.dsplit])
def test_splitting_along_a_named_axis(split):
    check(lambda a: split(a, 2), (CUBE,), (CUBE[0],), (CUBE[0, 0],))


def test_parts_are_views():
    def clear_second(a):
        first, second = np.split(a, [1], axis=1)
        second[...] = 0
        return first

    check(clear_second, (CUBE,))


@pytest.mark.skipif(not hasattr(np, "unstack"), reason="it came with NumPy 2.1")
def test_unstack():
    check(lambda a, axis: tuple_of(np.unstack(a, axis=axis)), (CUBE[:, :2, :2], 1), (CUBE, 3))


def tuple_of(parts):
    first, second = parts
    return first, second


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.uint64, np.float32, np.complex64])
def test_tolist(dtype):
    compiled = njit(lambda a: a.tolist())
    for a in (CUBE.astype(dtype)[:, ::-1], np.zeros((), dtype), np.zeros((2, 0, 1), dtype)):
        assert_same(outcome(compiled, a)[0], a.tolist())


def test_lists_of_records_and_times():
    point = np.dtype([("n", np.int32), ("x", np.float64)])

    def build(n, days):
        rows = np.array([(i, i / 2) for i in range(n)], point)
        return rows, np.array(list(rows)), np.array(sorted(list(days) * 2))

    days = np.array([3, 1, 2], "M8[D]")
    check(build, (3, days), (1, days))


def test_lists_as_indices():
    def index(a, rows):
        picked = a[rows], a[[0, 1], [2, 0]], a[:, rows], a[[]]
        a[[x > 0 for x in range(len(a))], 0] = [7, 8, 9, 10]
        return picked

    check(index, (CUBE, [1, -2, 1]), (CUBE, [2]), (CUBE, []))


def test_fusion_sees_writes_through_a_list():
    def interleave(a):
        doubled = a * 2
        held = [doubled, doubled[::-1]]
        before = doubled + 1
        held[0][0] = 100
        doubled += held[1]
        last = held.pop() + 1
        held.clear()
        return before * 2, doubled, last * np.full(len(a), 7)

    check(interleave, (np.arange(6),), (np.arange(3000),))
