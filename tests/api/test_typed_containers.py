"""`mulga.typed`, in the interpreter and in compiled code."""

import copy
import operator
import pickle
import random
import sys
from collections import abc

import numpy as np
import pytest
from oracle import outcome

from mulga import TypingError, njit, typeof, types
from mulga.typed import Dict, List, Set
from mulga.types import float32, float64, int32, int64

LIST_STEPS = [
    lambda c, i, j: c.append(i),
    lambda c, i, j: c.extend([i, j]),
    lambda c, i, j: c.insert(i, j),
    lambda c, i, j: c.pop(i),
    lambda c, i, j: c.remove(i),
    lambda c, i, j: (c[i], c.count(j), i in c),
    lambda c, i, j: c.index(i, j),
    lambda c, i, j: c.reverse(),
    lambda c, i, j: c.sort(key=abs, reverse=i > 0),
    lambda c, i, j: list(c[i:j] + c[::-2] * 2),
    lambda c, i, j: operator.setitem(c, i, j),
    lambda c, i, j: operator.setitem(c, slice(i, j), [i, j]),
    lambda c, i, j: operator.setitem(c, slice(i, None, j), [i, j]),
    lambda c, i, j: operator.delitem(c, i),
    lambda c, i, j: operator.delitem(c, slice(i, None, j)),
    lambda c, i, j: (c < [i], c == [i, j], list(reversed(c))),
]
DICT_STEPS = [
    lambda c, i, j: operator.setitem(c, i, j),
    lambda c, i, j: operator.delitem(c, i),
    lambda c, i, j: (c.get(float(i)), c.get(i + 0.5, j), "a" in c, 2**70 in c, c[i]),
    lambda c, i, j: c.setdefault(i, j),
    lambda c, i, j: c.pop(i, j),
    lambda c, i, j: c.popitem(),
    lambda c, i, j: c.update({i: j, j: i}),
    lambda c, i, j: (list(reversed(c.items())), list(c.values()), c.keys() & {i}),
    lambda c, i, j: dict(c | {i: j}),
    lambda c, i, j: [c.pop(k) for k in c],
    lambda c, i, j: [] in c,
]
SET_STEPS = [
    lambda c, i, j: c.add(i),
    lambda c, i, j: c.update([i], [j]),
    lambda c, i, j: c.remove(i),
    lambda c, i, j: c.discard(i),
    lambda c, i, j: c.symmetric_difference_update([i, j]),
    lambda c, i, j: c.intersection_update(range(i, 9)),
    lambda c, i, j: (set(c & {i}), set(c.union([j])), c <= {i, j}, c.issuperset([i])),
]


@pytest.mark.parametrize(
    ("typed", "plain", "steps"),
    [(List, list, LIST_STEPS), (Dict, dict, DICT_STEPS), (Set, set, SET_STEPS)],
)
def test_methods_match_the_plain_container(typed, plain, steps):
    rng = random.Random(0)
    got, want = typed(), plain()
    for _ in range(3000):
        step, i, j = rng.choice(steps), rng.randrange(-5, 6), rng.randrange(-5, 6)
        result, expected = outcome(step, got, i, j)[0], outcome(step, want, i, j)[0]
        assert type(result) is type(expected)
        assert isinstance(expected, Exception) or result == expected
        assert got == want


def test_memory_is_shared():
    @njit
    def change(items, table, members):
        items.append(table[1, 2.5][0])
        table[3, 0.5] = np.ones(2)
        members.add(len(items))
        return items

    a = np.arange(3.0)
    items, table, members = List(), Dict({(1, 2.5): a}), Set()
    for _ in range(2):
        assert change(items, table, members) is items
        a[0] = 7
    assert (items, members) == ([0.0, 7.0], {1, 2})
    assert table[1, 2.5] is a
    assert table[3, 0.5].tolist() == [1, 1]


def test_an_untyped_container_cannot_be_passed_with_two_types():
    @njit
    def grow(seen, changed):
        changed.append(1)
        return len(seen)

    items = List()
    with pytest.raises(TypeError, match="passed twice"):
        grow(items, items)
    items.append(0)
    assert grow(items, items) == 2


def test_an_array_lives_as_long_as_its_container():
    a = np.arange(3.0)
    before = sys.getrefcount(a)
    items = njit(lambda a: List([a, a[::-1].copy()]))(a)
    items.append(a)
    assert sys.getrefcount(a) > before
    del items
    assert sys.getrefcount(a) == before


def test_made_in_compiled_code():
    row = types.ListType(int32)

    @njit
    def make(n):
        rows = List.empty_list(row)
        table = Dict.empty(key_type=types.UniTuple(int64, 2), value_type=float32)
        for i in range(n):
            rows.append(List.empty_list(int32))
            rows[i].append(i + 0.75)
            table[i, i] = 0.1
        untyped = Dict()
        untyped.setdefault(1, []).append(2)
        return rows, table, untyped, Set(range(n)), rows[0][:1], Dict.empty(int64, float64[:])

    rows, table, untyped, members, part, arrays = make(2)
    assert (typeof(rows), rows) == (types.ListType(row), [[0], [1]])
    assert table[1, 1] == float(np.float32(0.1))
    untyped[1].append(3)
    assert untyped == {1: [2, 3]}
    assert (type(members), members, typeof(part)) == (Set, {0, 1}, row)
    assert typeof(arrays) == types.DictType(int64, float64[:])


def test_a_declared_type_converts_and_an_inferred_one_never_cuts():
    declared = List.empty_list(int32)
    declared.append(2.5)
    table = Dict.empty(float32, int64)
    table[0.1] = 1
    assert (declared, table[0.1], njit(lambda d: d[0.1])(table)) == ([2], 1, 1)
    for item in (2.5, "1", None, (1,), np.ones(1)):
        with pytest.raises(TypeError, match="cannot store"):
            List([1]).append(item)
    with pytest.raises(TypingError, match="cannot store float64"):
        njit(lambda items: items.append(2.5))(List([1]))
    with pytest.raises(TypeError, match="declare"):
        List([[]])


def test_signatures():
    @njit("ListType(float64)(DictType(int64, float64))")
    def values(table):
        return list(table.values())

    for table in (Dict({1: 2.0}), {1: 2}):
        assert repr(values(table)) == "ListType[float64]([2.0])"
    with pytest.raises(TypeError, match="No matching definition"):
        values(Dict({1: 2}))


@pytest.mark.parametrize(
    ("make", "base", "text"),
    [
        (lambda: List([[1], []]), abc.MutableSequence, "ListType[ListType[int64]]("),
        (lambda: Dict({1: 0.5}), abc.MutableMapping, "DictType[int64,float64]({1: 0.5})"),
        (lambda: Set.empty(int32), abc.MutableSet, "SetType[int32]({})"),
        (List, abc.MutableSequence, "ListType[undefined]([])"),
    ],
)
def test_copies_keep_the_type(make, base, text):
    container = make()
    assert isinstance(container, base)
    for other in (
        pickle.loads(pickle.dumps(container)),
        copy.deepcopy(container),
        container.copy(),
    ):
        assert other is not container
        assert (other, typeof(other)) == (container, typeof(container))
        assert repr(other).startswith(text)
