import numpy as np
import pytest
from oracle import check

from mulga import njit

MIXED = (1, 2.5, (3, 4), None, 1j)
SQUARES = tuple(n * n for n in range(300))
RATIOS = tuple(np.float32(1 / n) for n in range(1, 20))
MASKS = tuple(np.uint64(2**n) for n in range(64))


def test_tuples_pass_through():
    check(lambda t: t, (MIXED,), ((),), (((), ((),)),), ((np.ones(2), "text"),))


def test_constant_indices_and_slices():
    check(lambda t: (t[0], t[-1], t[2][1], t[1:], t[::-2], t[:0], t[3:99], len(t)), (MIXED,))
    check(lambda t: t[5], (MIXED,))
    check(lambda t: t[0xFFFFFFFFFFFFFFFF], (MIXED,))


def test_run_time_index():
    check(lambda t, i: t[i], *[((5, 6, 7), i) for i in range(-4, 4)], ((), 0), ((5, 6), True))
    check(lambda t, i: t[i][0], *[((np.zeros(1), np.ones(2)), i) for i in range(3)])


@pytest.mark.parametrize("table", [SQUARES, RATIOS, MASKS, (True, False, False) * 4, (1j, 2j) * 5])
def test_constant_table(table):
    check(lambda i: table[i], *[(i,) for i in range(-len(table) - 1, len(table) + 1)])


def test_concatenation_repetition_and_stars():
    check(lambda t: (t + (1,), t * 2, 0 * t, (*t, 5, *t)), ((1, 2.5),), ((),))


def test_comparisons():
    def compare(a, b):
        return a == b, a != b, a < b, a <= b, a > b, a >= b

    check(compare, ((1, 2), (1, 2)), ((1, 2), (1, 3)), ((2, 0), (1, 3)), ((1,), (1, 0.5)), ((), ()))
    check(compare, ((1, (2, 3.0)), (1.0, (2, 4))))


def test_membership_and_truth():
    check(lambda x: (x in (1, 2.5), x not in [3, 4], x in {1, 4}), (1,), (4,), (2.5,))
    check(lambda x, t: x in t, (1, ()), (1, (None, 1.0)))
    check(lambda t: 1 if t else 0, ((),), ((0,),))


def test_unpacking():
    def nested(t):
        a, (b, c), d = t
        return d, c, b, a

    def starred(t):
        first, *middle, last = t
        return first, len(middle), middle[0], last

    def pair(values):
        a, b = values
        return a + b

    check(nested, ((1, (2.0, None), 3j),), ((1, np.arange(2), 3),))
    check(starred, (MIXED,))
    check(pair, *[(np.arange(n),) for n in (1, 2, 3)], (range(2),), (range(3),))


def test_loop_over_items_of_different_types():
    def sizes(arrays, stop):
        total = 0
        for i, a in enumerate(arrays):
            if i == 1:
                continue
            for extent in a.shape:
                total += extent * a.itemsize
            if i == stop:
                break
        else:
            total = -total
        return total

    arrays = (np.ones(2), np.ones(9), np.ones((2, 3), np.int8), np.ones((), bool))
    check(sizes, (arrays, 0), (arrays, 2), (arrays, 9), ((), 0))


def test_mixed_tuple_zipped_with_an_array():
    def weigh(t, a):
        s = 0.0
        for x, y in zip(reversed(t), a):
            s += x * y
        return s

    check(weigh, *[((1, 2.5, True), np.arange(1.0, n)) for n in (1, 3, 9)])


def test_branch_for_none_is_not_typed():
    def scale(x, factor=None):
        if factor is None:
            return x
        return x * factor[0]

    check(scale, (2.0,), (2.0, None), (2.0, np.full(1, 3.0)))


def test_variable_that_starts_as_none():
    def best(values):
        found = None
        for i, value in enumerate(values):
            if found is None or value > found[1]:
                found = (i, value)
        return found

    check(best, (np.array([1.0, 5.0, 2.0]),), (np.ones(0),))


def maybe(flag, value):
    return value if flag else None


@pytest.mark.parametrize(
    "function",
    [
        lambda flag: maybe(flag, 2) + 1,
        lambda flag: -maybe(flag, 2.5),
        lambda flag: maybe(flag, 2) < 3,
        lambda flag: abs(maybe(flag, -2)),
        lambda flag: len(range(maybe(flag, 2))),
        lambda flag: maybe(flag, np.ones(2))[0],
        lambda flag: len(maybe(flag, (1, 2))),
        lambda flag: maybe(flag, np.ones(2)),
        lambda flag: np.arange(5)[maybe(flag, 2) :],
        lambda flag: (maybe(flag, 2) == 2, maybe(flag, 2) != maybe(True, 2), not maybe(flag, 0)),
        lambda flag: (maybe(flag, 0) or 5, maybe(flag, 1) is None, maybe(flag, True) is True),
        lambda flag: maybe(True, maybe(flag, 1)),
    ],
)
def test_optional_value(function):
    check(function, (True,), (False,))


def test_attribute_of_none_is_a_type_error():
    with pytest.raises(TypeError, match="got None"):
        njit(lambda flag: maybe(flag, np.ones(2)).shape)(False)
