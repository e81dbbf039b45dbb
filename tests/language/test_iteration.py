import itertools

import numpy as np
from oracle import check

MOST, LEAST = 2**63 - 1, -(2**63)


def summarise(values):
    count = first = last = 0
    for value in values:
        first = value if count == 0 else first
        last = value
        count += 1
    return count, first, last


def test_range():
    def both_ways(start, stop, step):
        r = range(start, stop, step)
        return summarise(r), summarise(reversed(r)), len(r), r, r.start, bool(r), 3 in r

    check(both_ways, *itertools.product((-5, 0, 3), (-5, 0, 4, 9), (-3, -1, 0, 1, 2)))
    check(both_ways, (MOST - 5, MOST, 4), (LEAST + 5, LEAST, -4), (LEAST, MOST, MOST))
    check(both_ways, (MOST, LEAST, LEAST), (MOST, LEAST, 1))


def test_range_with_constant_steps():
    def ranges(a, b):
        return summarise(range(a, b)), summarise(range(b, a, -1)), summarise(range(a, b, 3))

    check(ranges, (0, 7), (7, 0), (-4, -4), (MOST - 4, MOST), (LEAST, LEAST + 4))
    check(ranges, (np.uint8(250), np.uint8(255)), (np.int8(-3), np.uint64(3)), (False, True))


def test_range_as_an_argument():
    check(summarise, (range(10, 0, -3),), (range(0),))


def test_adaptors_nest():
    def mix(a, b):
        s = 0.0
        for i, (x, y, k) in enumerate(zip(a, reversed(b), range(1, 99, 2)), start=-1):
            s = s * 2 + i * x + y * k
        return s

    check(mix, *[(np.arange(n), np.arange(m) / 2) for n, m in [(0, 3), (3, 5), (5, 3)]])
    check(mix, ((1, 2, 3), range(9)))


def test_rows_are_views():
    def number(a):
        for i, row in enumerate(a):
            for j, _ in enumerate(row):
                row[j] = 10 * i + j

    check(number, (np.zeros((2, 3)),), (np.zeros((3, 2), order="F"),), (np.zeros((2, 0)),))


def test_loop_sees_stores_but_not_rebinding():
    def accumulate(a):
        b = a
        for i, x in enumerate(a):
            a = np.zeros(1)
            b[(i + 1) % len(b)] += x
        return a

    check(accumulate, (np.ones(9),))


def test_list_display_can_be_iterated():
    def neighbours(x):
        s = 0
        for dx, dy in [(0, 1), (x, 2)]:
            s += dx * dy
        return s

    check(neighbours, (4,))


def test_list_display_can_be_read_from_a_variable():
    def step(k):
        offsets = [1, 0, -1, k]
        return offsets[k], offsets[1:][0], len(offsets), max(offsets), 2 in offsets, (*offsets,)

    check(step, *[(k,) for k in range(-5, 5)])


def test_iterator_can_be_used_only_once():
    def once(a):
        pairs = enumerate(a)
        s = 0
        for i, x in pairs:
            s += i * x
        return s

    def twice(a):
        backward = reversed(a)
        return summarise(backward), summarise(backward)

    check(once, (np.arange(4),))
    check(twice, (np.arange(4),))
