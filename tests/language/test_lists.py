"""Lists and comprehensions, against CPython."""

import sys
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import assert_same, check, outcome

from mulga import TypingError, _core, njit, prange, typeof, types
from mulga.errors import ParallelWarning

TABLE = [3, 1, 2]
ROWS = [[1, 2], [3]]


def apply_steps(items, steps):
    """Each step is an operation's number and three integers."""
    seen = []
    for op, i, j, k in steps:
        if op == 0:
            items.append(i)
        elif op == 1:
            items.insert(i, j)
        elif op == 2:
            seen.append(items.pop(i))
        elif op == 3:
            items.remove(i)
        elif op == 4:
            seen += [items.count(i), int(j in items), items.index(i, j, k)]
        elif op == 5:
            items.reverse()
        elif op == 6:
            items.sort(reverse=i > 0)
        elif op == 7:
            seen.extend(items[i:j:k])
        elif op == 8:
            items[i:j:k] = range(abs(i))
        elif op == 9:
            del items[i:j:k]
        elif op == 10:
            del items[i]
        elif op == 11:
            items[i] = items[j]
        elif op == 12:
            items *= i % 3
        elif op == 13:
            items[i:j] = items
        elif op == 14:
            items.extend(items)
        else:
            items.clear()
    return seen


compiled_steps = njit(apply_steps)
small = st.integers(-4, 4)


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(
    st.lists(small, min_size=1, max_size=8),
    st.lists(st.tuples(st.integers(0, 15), small, small, small), min_size=1, max_size=5),
)
def test_methods_and_their_errors(items, steps):
    assert_same(outcome(compiled_steps, [*items], steps), outcome(apply_steps, [*items], steps))


def test_items_that_hold_references():
    def shuffle_arrays(n, at):
        arrays = [np.arange(i) for i in range(n)]
        arrays[0] = arrays[-1]
        arrays.insert(1, np.arange(9))
        arrays.reverse()
        del arrays[::3]
        arrays[1:2] = arrays[:2]
        pairs = [(len(a), a) for a in arrays * 2]
        return arrays.pop(at), arrays, pairs, sorted(arrays, key=len)

    check(shuffle_arrays, (6, 1), (6, 50), (0, 0))


def test_first_use_decides_the_type():
    def grow(n):
        numbers, rows, pairs = [], [], []
        for i in range(n):
            if i > 0:
                pairs.append((numbers[-1], i > 1))
            row = []
            rows.append(row)
            row.append(i)
            numbers.append(i)
        numbers.append(0.5)
        rows[0].append(1j)
        return numbers, rows, pairs

    want = [0.0, 1.0, 0.5], [[0j, 1j], [1 + 0j]], [(0.0, False)]
    assert_same(njit(grow)(2), want)


def test_unsigned_items_beside_constants():
    def keep(a):
        items = [0] * 2
        items[1] = a[0]
        return items

    assert njit(keep)(np.array([2**63], np.uint64)) == [0, 2**63]


def test_array_of_a_list_that_is_filled_further_down():
    def groups(a):
        done, current = [], []
        for x in a:
            if x == 0:
                done.append(np.array(current))
                current = []
            else:
                current.append(x)
        return done

    check(groups, (np.array([1, 2, 0, 3, 0]),))


def test_aliases():
    def alias(flag):
        a, b = [1], [2, 3]
        chosen = a if flag else b
        chosen += [4]
        rows = [[0] * 2] * 2
        rows[0][1] = 5
        for _, row in enumerate([[6], [7]]):
            row.append(8)
            rows.append(row)
        return a, b, rows, chosen is a, a.copy() is a

    compiled = check(alias, (True,), (False,))
    rows = compiled(True)[2]
    assert rows[0] is rows[1]


def test_changes_during_a_loop():
    def walk(items):
        seen = []
        for i, x in enumerate(items):
            seen.append(x)
            if i < 3:
                items.append(x + 10)
        for x, y in zip(items, range(100)):
            seen.append(x + y + items.pop())
        for x in reversed(items):
            seen.append(x)
            del items[-2:]
        return seen

    check(walk, ([1, 2, 3, 4, 5],), ([],), ([1],))


def test_operators_and_builtins():
    def use(a, b):
        order = a == b, a != b, a < b, a <= b, a > b, a >= b, a == (1, 2), [a] < [b], min(a, b)
        first, *rest, last = [0, *a, *b]
        return order, a + b, 2 * a, bool(a), sum(a), max(b), first, rest, last, isinstance(a, list)

    check(use, ([1, 2], [1, 2]), ([1, 2], [1, 3]), ([1, 2], [1]), ([], [0]), ([1], []))


def test_sorting_is_stable():
    def second(pair):
        return pair[1]

    def order(pairs, floats):
        by_key = sorted(pairs, key=second), sorted(pairs, key=second, reverse=True)
        return by_key, sorted(pairs), sorted(floats), sorted(floats, reverse=True)

    pairs = [((i * 7) % 11, i % 3) for i in range(23)]
    check(order, (pairs, [0.0, 1.5, -0.0, -2.0, 0.0]), (pairs[:1], [1.5, 0.0, -2.0]), ([], []))


def test_comprehensions():
    def build(n, x):
        table = [[i * j + x for j in range(i) if j != 1] for i in range(n)]
        flat = [x for row in table for x in row]
        return table, flat, x, [y * 2 for y in (1.5, 2.5)], [1 // (3 - i) for i in range(n)]

    check(build, (3, 7), (0, 7), (5, 7))


def test_comprehension_variable_stays_unbound():
    def leak(n):
        squares = [i * i for i in range(n)]
        if n > 5:
            i = 0
        return squares, i

    check(leak, (2,), (6,))


def test_between_compiled_functions():
    @njit
    def add_row(rows, n):
        row = []
        rows.append(row)
        row.extend(range(n))
        return row

    @njit
    def paths(n):
        if n == 0:
            return []
        found = paths(n - 1)
        found.append(n)
        return found

    @njit
    def outer():
        rows = []
        add_row(rows, 2).append(9)
        return rows, paths(3)

    assert outer() == ([[0, 1, 9]], [1, 2, 3])


def test_another_functions_list_keeps_its_type():
    make = njit(lambda: [1])
    with pytest.raises(TypingError, match=r"cannot store float64 in a list\[int64\]"):
        njit(lambda: make().append(0.5))()
    assert njit(lambda: list(make()) + [0.5])() == [1.0, 0.5]


def test_arguments_keep_their_identity():
    @njit
    def touch(rows, again):
        rows[0].append(0.5)
        rows.append(again)
        return rows

    row = [1]
    rows = [row, []]
    assert touch(rows, row) is rows
    assert_same(rows, [[1, 0.5], [], [1, 0.5]])
    assert rows[0] is rows[2] is row


def test_arguments_of_mixed_items():
    a = np.arange(6.0).reshape(2, 3)
    arrays = [a, a.T, a[:, ::2]]
    count = sys.getrefcount(a)
    assert njit(lambda items: [x[1, 1] for x in items])(arrays) == [4.0, 4.0, 5.0]
    assert sys.getrefcount(a) == count
    numbers = [True, 2, np.float32(0.5), None]
    assert_same(njit(lambda items: items[:])(numbers), [1.0, 2.0, 0.5, None])
    assert_same(numbers, [True, 2, np.float32(0.5), None])
    with pytest.raises(TypingError, match="a list cannot hold"):
        njit(lambda items: 0)([1, a])


def test_empty_argument_does_not_take_an_earlier_type():
    append = njit(lambda items: items.append(1))
    floats, empty = [0.5], []
    append(floats)
    append(empty)
    assert_same((floats, empty), ([0.5, 1.0], [1]))


def test_declared_lists():
    assert typeof([(1, [2.0])]) == types.List(types.Tuple([types.int64, types.List(types.f8)]))
    total = njit("float64(List(float64))")(lambda items: sum(items))
    assert (total([1, 2]), total([]), total([0.5])) == (3.0, 0.0, 0.5)
    with pytest.raises(TypeError, match="No matching definition"):
        total([1j])


def test_global_lists():
    def read(i):
        copy = TABLE[:]
        copy.append(i)
        return TABLE[i], TABLE[i:], copy, TABLE + [i], TABLE.index(2), ROWS, list(ROWS)[i]

    check(read, (1,), (3,))


def test_printing(capsys):
    njit(lambda n: print([1, 2], [[0.5] * n], f"{[n]}"))(2)
    assert capsys.readouterr().out == "[1, 2] [[0.5, 0.5]] [2]\n"


def test_impossible_length():
    with pytest.raises(MemoryError):
        njit(lambda n: [0, 1] * n)(2**62)


def test_displays_that_never_change_allocate_nothing():
    @njit
    def read(x, i):
        items = [x, x + 1, x + 2]
        return items[i] + sum(items) + len(items) + (x in items)

    read(1, 1)
    before = _core.total_buffers()
    assert read(1, 1) == 12
    assert _core.total_buffers() == before


@pytest.mark.parametrize(
    "statement", ["out.append(i)", "rows[i % 2].append(i)", "push(rows[i % 2], i)", "out.pop()"]
)
def test_growing_a_shared_list_is_serial(statement):
    source = (
        "def f(n):\n out = [0] * n\n rows = [[0], [1]]\n"
        f" for i in prange(n): {statement}\n return out, rows"
    )
    namespace = {"prange": prange, "push": lambda items, x: items.append(x)}
    exec(source, namespace)
    with pytest.warns(ParallelWarning, match="runs on one thread"):
        got = njit(parallel=True)(namespace["f"])(5000)
    assert got == namespace["f"](5000)


def test_private_lists_and_stores_stay_parallel():
    def fill(n):
        out = [0] * n
        for i in prange(n):
            out[i] = sum([j * j for j in range(i % 7)])
        return out

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check(fill, (3000,), parallel=True)


def test_sum_of_floats_is_cpythons():
    check(lambda items: (sum(items), sum(items, 0.5)), ([0.1] * 10,), ([1e100, 1.0, -1e100],))


def test_an_array_operand_makes_an_array():
    def combine(a):
        items = [1, 2]
        alias = items
        items += a
        return items, alias

    check(combine, (np.array([3, 4]),))


def test_reversed_of_a_list_that_has_shrunk():
    def unpack(items, count):
        backward = reversed(items)
        del items[count:]
        a, b = backward
        return a, b

    check(unpack, ([1, 2], 2), ([1, 2], 1))


def test_an_item_outlives_its_place():
    def replace(n):
        rows = [[np.arange(n) + i] for i in range(3)]
        kept = rows[0][0]
        rows[0] = rows[1]
        first = rows[0][0][1]
        rows[1].clear()
        return kept, first, [np.arange(n) * 2 for _ in range(3)][2][n - 1]

    check(replace, (5,), (1,))


@pytest.mark.parametrize("dtype", [np.bool_, np.int16, np.float16, np.float32, np.complex64])
def test_narrow_items(dtype):
    def rearrange(items, a):
        items.extend(a)
        items.insert(1, items.pop())
        items[2:3] = a[::-1]
        del items[::5]
        items.reverse()
        return np.array(items)

    a = (np.arange(300) % 3).astype(dtype)
    check(rearrange, (list(a[:4]), a))
