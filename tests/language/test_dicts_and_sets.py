"""Dicts, sets, `hash`, `heapq` and `bisect`, against CPython."""

import bisect
import heapq
import math
import random
import warnings

import numpy as np
import pytest
from oracle import assert_same, check, outcome

from mulga import TypingError, _core, njit, prange, typeof, types
from mulga.errors import ParallelWarning


def random_steps(seed, operations, count=300):
    rng = random.Random(seed)
    most = rng.choice([6, 40, 400])
    return [
        (rng.randrange(operations), rng.randrange(most), rng.randrange(most)) for _ in range(count)
    ]


def dict_steps(d, steps):
    seen = []
    for op, k, v in steps:
        if op < 4:
            d[k] = v
        elif op == 4:
            d[k] = d.get(k, 0) + 1
        elif op == 5 and k in d:
            d[k] += v
            del d[k]
        elif op == 6:
            seen += [d.pop(k, -1), d.setdefault(v, k), len(d)]
        elif op == 7 and d:
            seen.extend(d.popitem())
        elif op == 8:
            d.update([(k, v), (v, k)])
        elif op == 9:
            seen += [int((k, v) in d.items()), int(v in d.values()), int(k in d.keys())]
        elif op == 10:
            other = d.copy() | {k: v}
            seen.append(int(other == d) + 2 * int(other != d))
        elif op == 11 and k == 0:
            seen.extend(reversed(d))
            seen.extend(d.values())
            d.clear()
    return seen, d


def set_steps(s, steps):
    seen = []
    for op, i, j in steps:
        other = {i, j, i + 1}
        if op < 4:
            s.add(i)
        elif op == 4:
            s.discard(i)
        elif op == 5:
            s ^= other
        elif op == 6:
            s -= other
        elif op == 7:
            s |= other
        elif op == 8:
            seen += [len(s & other), len(s | other), len(s - other), len(s ^ other)]
        elif op == 9:
            seen += [int(s < other), int(s >= other), int(s == other), int(s.isdisjoint(other))]
        elif op == 10 and i == 0:
            s.intersection_update(range(0, 400, 2))
        elif op == 11 and i in s:
            s.remove(i)
    return seen, s


def test_random_operations():
    check(dict_steps, *[({1: 2}, random_steps(seed, 12)) for seed in range(30)])
    check(set_steps, *[({1}, random_steps(seed, 12)) for seed in range(30)])


def count(a):
    d = {}
    for x in a:
        d[x] = d.get(x, 0) + 1
    return d


def count_with_a_test(a):
    d = {}
    for x in a:
        if x in d:
            d[x] += 1
        else:
            d[x] = 1
    return d


def groups(a):
    d = {}
    for i, x in enumerate(a):
        d.setdefault(x % 3, []).append(i)
    return d


def nested(a):
    d = {}
    rows = [set() for _ in range(3)]
    for x in a:
        d.setdefault(x % 2, {})[x, x > 2] = np.full(2, x)
        rows[x % 3].add(x)
    return d, rows


def displays(a):
    squares = {x: x * x for x in a}
    return {**squares, -1: 0}, {*a, 7}, {x % 2 for x in a}, {1, 2, 3}, dict(zip(a, a[::-1]))


def constructors(a):
    d = dict.fromkeys(a, 0.5)
    return d, dict(d), sorted(set(d)), frozenset(a), list(d.items()), dict(enumerate(a))


def view_operators(a):
    d = dict.fromkeys(a, 1)
    return (
        d.keys() & {1, 9},
        d.keys() - [1],
        d.items() | {(0, 0)},
        d.keys() == set(a),
        bool(d.keys()),
    )


def set_methods(a):
    s = set(a)
    t = s.union([10], (11,)).difference([1]).symmetric_difference([4, 12])
    return t, s.issubset(a), s.issuperset([1]), s.intersection(a[:2], range(9)), s.copy() is s


def with_itself(a):
    s, t, u = set(a), set(a), set(a)
    s -= s
    t ^= t
    u &= u
    u |= u
    return s, t, u


def frozensets_as_keys(a):
    d = {}
    for i in range(len(a) - 1):
        pair = frozenset((a[i], a[i + 1]))
        d[pair] = d.get(pair, 0) + 1
    return d


def optional_keys(a):
    return {(None if x == 1 else x): x for x in a}, None in {1}, 1 in {None}


@pytest.mark.parametrize(
    "function",
    [
        count,
        count_with_a_test,
        groups,
        nested,
        displays,
        constructors,
        view_operators,
        set_methods,
        with_itself,
        frozensets_as_keys,
        optional_keys,
    ],
)
def test_typed_from_use(function):
    check(function, ([3, 1, 4, 1, 3, 5],))


def test_numbers_of_different_types_are_one_key():
    def find(d, k):
        return k in d, d.get(k, -1)

    keys = [1, 1.0, True, 1.5, -0.0, math.nan, math.inf, 2**63, 2.0**63, 1 + 0j, 1j, (1,), None]
    check(find, *[({1: 5, 0: 6, -(2**63): 7}, k) for k in keys])
    check(find, *[({2.0**53: 5, 0.0: 6}, k) for k in (2**53, 2**53 + 1, -0.0)])
    check(find, *[({(1, 2.5): 5}, k) for k in ((1.0, 2.5), (1.5, 2.5), (1, 2.5, 0))])


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "c16", "i1", "?", "M8[D]"])
def test_keys_from_arrays(dtype):
    a = np.array([-0.0, 0.0, 1, 1, 2, -3]).astype("i8" if "M" in dtype else dtype).astype(dtype)
    assert_same(njit(count)(a), count(a))


def test_each_nan_is_a_key_of_its_own():
    assert len(njit(count)(np.full(100_000, np.nan))) == 100_000


def test_a_missing_key_is_in_the_error():
    for function in (lambda d, k: d[k], lambda d, k: d.pop(k), lambda d, k: set(d).remove(k)):
        error, _ = outcome(njit(function), {(1, 2): 3}, (1, 5))
        assert type(error) is KeyError
        assert error.args == ((1, 5),)
    check(lambda d, k: d[k], ({(1,) * 40: 1}, (2,) * 40))
    check(lambda d: d.popitem(), ({},))
    check(lambda s: s.pop(), (set(),), ({4},))


def test_a_handler_sees_what_the_body_removed():
    def run(d, k):
        row = d[k]
        try:
            del d[k]
            return d[k][0] > 0, row[0]
        except KeyError:
            return k in d, row[0]

    check(run, ({1: [5]}, 1))


def count_with_a_handler(a):
    d = {}
    for x in a:
        try:
            d[x] += 1
        except KeyError:
            d[x] = 1
    return d


def words(text):
    lengths = {word: len(word) for word in text.split()}
    lengths.update(first=0, source=1)
    # A slice of a wide string, and a narrow constant.
    return lengths, text[:2] in {"ab", "c"} | {"d"}, lengths.get("ab"), 1 in lengths, set(text)


def test_handlers_and_strings():
    check(count_with_a_handler, ([1, 2, 1],))
    check(words, ("ab \u1234 ab abcdefghijk \U0001f600x",), ("ab c",), ("",))
    check(lambda i: {f"k{i}": f"v{i}"}["k1"], (1,), (2,))
    check(lambda d: (d["rate"], dict(d, steps=2.0)), ({"rate": 0.5, "": 1.5},))


def test_a_change_during_a_loop():
    def change(d, how):
        for k in d:
            if how == 0:
                d[k + 100] = 0
            elif how == 1:
                del d[k]
            elif how == 2:
                d.clear()
            elif how == 3:
                d[k] = 9
            else:
                del d[k]
                d[k + 100] = 0

    check(change, *[({1: 1, 2: 2}, how) for how in range(5)])


def test_arguments_keep_their_aliases():
    @njit
    def change(a, b, outer):
        a[1] = 0.5
        outer[0][2] = b[1]
        return b

    d = {1: 1.5}
    outer = {0: d}
    assert change(d, d, outer) is d
    assert outer[0] is d
    assert d == {1: 0.5, 2: 0.5}


def test_a_value_outlives_its_entry():
    def replace(n):
        d = {0: [1] * n}
        first = d[0]
        d[0] = [2] * n
        second = d[0]
        del d[0]
        filler = [[3] * n for _ in range(4)]
        return first[0] + second[0] + len(filler)

    check(replace, (3,))


SQUARES = {i: i * i for i in range(1000)}
NEIGHBOURS = {0: [1, 2], 1: []}
ARRAYS = {1: np.arange(3.0)}
PRIMES = frozenset({2, 3, 5})
SETTINGS = {"steps": 3, "rate": 0.5, "dtype": np.float32}


def test_globals_are_frozen():
    def read(k):
        ones = np.ones(SETTINGS["steps"], SETTINGS["dtype"])
        return (
            SQUARES[k],
            k in PRIMES,
            NEIGHBOURS.get(k % 3, []),
            ARRAYS[1] * 2,
            ones,
            len(SETTINGS),
        )

    compiled = check(read, (3,), (4,), (8,), (1000,))
    SQUARES[3] = 0
    assert compiled(3)[0] == 9
    SQUARES[3] = 9
    check(lambda: dict(SQUARES).pop(4) + len(set(PRIMES) | {7}))
    for change in (lambda: SQUARES.pop(1), lambda: NEIGHBOURS[0].append(1)):
        with pytest.raises(TypingError, match="is frozen"):
            njit(change)()


def test_a_display_of_mixed_values():
    def read(x):
        d = {"a": x, "b": (x, 1.5)}
        return d["a"], d["b"], "c" in d, d, d == {"b": (2, 1.5), "a": 2}

    check(read, (2,))


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda: {1: 2, 3: (4,)}, r"a dict cannot hold both int64 and \(int64,\) as values"),
        (lambda: {[1]: 2}, "list cannot be a dict's key"),
        (lambda: np.ones(1) in {1.0, math.pi}.copy(), "cannot be a dict's key or a set's item"),
        (lambda: frozenset([1]).add(2), "a frozenset has no method 'add'"),
        (lambda: hash([1] * 2), "unhashable"),
    ],
)
def test_refusals(function, message):
    with pytest.raises(TypingError, match=message):
        njit(function)()


def test_a_shared_table_makes_a_parallel_loop_serial():
    @njit(parallel=True)
    def shared(n):
        counts = {}
        for i in prange(n):
            counts[i % 7] = counts.get(i % 7, 0) + 1
        return counts

    @njit(parallel=True)
    def private(table, n):
        total = 0
        for i in prange(n):
            total += len({i % 3, 1}) + table[i % 2]
        return total

    with pytest.warns(ParallelWarning, match="'counts'"):
        assert shared(7000) == dict.fromkeys(range(7), 1000)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert private({0: 1, 1: 2}, 7000) == private.py_func({0: 1, 1: 2}, 7000)


@pytest.mark.parametrize("function", [count, count_with_a_test])
def test_an_update_probes_once_and_counts_nothing(function):
    description = _core.describe_value(np.arange(3))
    text = _core.generate_text(njit(function), (description,), "ir")
    assert text.count("i32 = load") == 1
    assert "retain" not in text


def test_hash():
    rng = random.Random(0)
    floats = [rng.uniform(-1, 1) * 2.0 ** rng.randrange(-1074, 1023) for _ in range(200)]
    others = [-1, -(2**63), 2**61 - 1, 2**64 - 1, True, -0.0, -math.inf, 5e-324, 1.5 - 2j, None]
    nests = [(), (1, (2.5, -1)), frozenset({1, 5}), np.float32(0.1), np.int8(-1)]
    check(lambda x: hash(x), *[(x,) for x in floats + others + nests])


def test_heaps_keep_cpythons_order():
    def steps(heap, steps):
        heapq.heapify(heap)
        seen = []
        for op, i, j in steps:
            # Only the order of equal items shows the sign of a zero.
            item = (i % 5, 0.0 if j % 2 else -0.0)
            if op < 2:
                heapq.heappush(heap, item)
            elif op == 2:
                seen.append(heapq.heappop(heap))
            elif op == 3:
                seen.append(heapq.heapreplace(heap, item))
            else:
                seen.append(heapq.heappushpop(heap, item))
        return seen

    start = [(i * 7 % 5, -0.0) for i in range(9)]
    check(steps, *[(start, random_steps(seed, 5, 60)) for seed in range(20)])


def test_selecting_merging_and_bisecting():
    def run(a, n):
        b = sorted(a)
        bisect.insort(b, n)
        places = bisect.bisect_left(b, n), bisect.bisect(np.array(b), n, 1, 4)
        merged = list(heapq.merge(b, [0, 3], key=abs))
        return heapq.nsmallest(n, a), heapq.nlargest(n, a, key=abs), merged, places

    check(run, *[([3, 1, 4, 1, 5], n) for n in (0, 1, 3, 9)])
    check(lambda a, lo, hi: bisect.bisect_left(a, 9, lo, hi), ([1], -1, 1), ([1], 0, 5))


def test_a_list_display_of_mixed_items_is_searched_and_copied():
    check(lambda s: (["a", 1, "a"].count(s), ["a", 1].index(1), ["a", 1].copy()[1]), ("a",))


def test_types():
    assert str(typeof({1: 2.0})) == "dict[int64, float64]"
    assert typeof({1}) == types.Set(types.int64)
    assert njit(lambda d: (isinstance(d, dict), isinstance(d.copy(), set)))({}) == (True, False)
