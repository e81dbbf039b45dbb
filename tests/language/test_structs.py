"""The means by which the library defines types: structs, cells, handles and cursors."""

import gc
import operator
import sys
import weakref

import numpy as np
import pytest

from mulga import TypingError, _core, _structs, njit, typeof, types
from mulga._lib import registry
from mulga._lib.intrinsics import field, load_cell, make_cursor, make_struct, new_cell, store_cell


class Length:
    def __init__(self, metres):
        self.metres = metres


class LengthType(types._Struct):
    name = "Length"

    @classmethod
    def _box(cls, metres):
        return Length(metres)


@_structs.recognize
def _take_length_apart(obj):
    return (LengthType, (obj.metres,)) if isinstance(obj, Length) else None


@registry.overload(operator.add)
def _choose_add(a, b):
    if isinstance(a, LengthType) and isinstance(b, LengthType):
        return lambda a, b: make_struct(LengthType, field(a, 0) + field(b, 0))


def _advance_to_odd(stop, position):
    return position | 1 < stop, position | 1


def _take_square(stop, position):
    return position**2, position + 1


@registry.overload(iter)
def _choose_iter(x):
    if isinstance(x, LengthType):
        return lambda x: make_cursor("odd squares", 0, field(x, 0), _advance_to_odd, _take_square)


class Link(_core.Handle):
    pass


class LinkType(types._Struct):
    name = "Link"
    _handle_class = Link


LINK = types.Tuple((types.float64[:], LinkType._from_fields((types._Cell(),))))
MILE = Length(1609)


@njit
def make_link(a):
    cell = new_cell(LINK)
    store_cell(cell, LINK, 0, a)
    return make_struct(LinkType, cell)


@njit
def array_in(link):
    return load_cell(field(link, 0), LINK, 0)


def test_structs_are_arguments_globals_and_results():
    @njit
    def lengthen(length, count):
        for _ in range(count):
            length += MILE
        return length

    assert lengthen(Length(1), 2).metres == 3219
    assert lengthen(Length(0.5), 1).metres == 1609.5


def test_errors_give_a_struct_its_own_name():
    with pytest.raises(TypingError, match="for Length and int64"):
        njit(lambda length: length * 2)(Length(1))


def test_cursors_work_in_loops_and_adaptors():
    @njit
    def read(length, a):
        return list(length), list(enumerate(length, 5)), list(zip(length, a, length))

    squares = [1, 9, 25, 49]
    assert read(Length(9), np.arange(3)) == (
        squares,
        list(enumerate(squares, 5)),
        list(zip(squares, range(3), squares)),
    )


def test_a_handle_keeps_an_argument_alive_and_then_lets_it_go():
    a = np.arange(4.0)
    link = make_link(a)
    assert isinstance(typeof(link), LinkType)
    assert array_in(link) is a
    watched = weakref.ref(a)
    del a
    gc.collect()
    assert array_in(link).tolist() == [0, 1, 2, 3]
    del link
    assert watched() is None


def test_a_list_that_ends_with_the_call_leaves_no_count():
    a = np.arange(4.0)
    before = sys.getrefcount(a)
    assert njit(lambda a, n: len([a for _ in range(n)]))(a, 100) == 100
    assert njit(lambda arrays: arrays[0].sum())([a]) == 6
    assert sys.getrefcount(a) == before


def test_a_long_chain_of_cells_is_freed_without_recursion():
    @njit
    def chain(a, count):
        head = make_link(a)
        for _ in range(count):
            link = make_link(a)
            store_cell(field(link, 0), LINK, 1, head)
            head = link
        return head

    before = _core.live_buffers()
    head = chain(np.zeros(1), 300_000)
    assert _core.live_buffers() > before + 300_000
    del head
    assert _core.live_buffers() == before
