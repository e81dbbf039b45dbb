"""Enums, integer enums and flags."""

import enum
import itertools

import numpy as np
import pytest
from oracle import outcome

from mulga import TypingError, njit, typeof, types


class Color(enum.Enum):
    RED = 10
    GREEN = 20
    BLUE = 5
    CRIMSON = 10

    def is_warm(self):
        return self is Color.RED

    @property
    def doubled(self):
        return 2 * self.value


class Axis(enum.IntEnum):
    X = 0
    Y = 1
    Z = 2


class Level(enum.IntEnum):
    LOW = 1


class Mode(enum.StrEnum):
    FAST = "fast"
    EXACT = "exact"


class Planet(enum.Enum):
    EARTH = (5.97, 6.37)
    MARS = (0.64, 3.39)

    def __init__(self, mass, radius):
        self.mass = mass


class Style(enum.Flag):
    BOLD = 1
    ITALIC = 2
    WIDE = 8


class Access(enum.IntFlag):
    RUN = 1
    WRITE = 2
    READ = 4


def agree(function, *domains):
    """On every combination. The text of a result shows its classes too."""
    compiled = njit(function)
    for args in itertools.product(*domains):
        got, want = outcome(compiled, *args)[0], outcome(function, *args)[0]
        if isinstance(got, TypingError):
            raise got
        if isinstance(want, Exception):
            assert type(got) is type(want), args
        else:
            assert repr(got) == repr(want), args


def test_members_are_arguments_and_results():
    agree(
        lambda m: m, [1, Axis.Y, Level.LOW, 1, *Color, Mode.FAST, Planet.MARS, Style(3), Access(9)]
    )
    agree(lambda n: (Color.RED if n else Color.BLUE, Axis.Z if n else None), [0, 1])


def test_comparisons():
    members = [Color.RED, Color.BLUE, Axis.Y, Axis.Z, Level.LOW, None]
    agree(lambda a, b: (a is b, a is not b, a == b, a != b), members, members)
    agree(lambda a, n: (a == n, n != a, a in (Color.RED, Color.GREEN)), [*Color, *Axis], [10, 1])
    agree(lambda a: (isinstance(a, Color), isinstance(a, int), bool(a)), [Color.RED, Axis.X])
    with pytest.raises(TypingError, match="operator < is not supported for Color and Color"):
        njit(lambda a: a < a)(Color.RED)
    with pytest.raises(TypingError, match="use =="):
        njit(lambda n: (n if n else Axis.X) is Axis.X)(0)


def test_attributes_and_methods():
    agree(lambda c: (c.value, c.is_warm(), c.doubled, Color.CRIMSON.value), Color)
    agree(lambda p: (p.value, p.mass, Planet.MARS.mass), Planet)


def test_names_and_text():
    members = [*Color, *Axis, *Mode, Style(0), Style(9), Access(6)]
    agree(lambda m: (m.name, str(m), repr(m), f"{m} {m!r:>30} {m:>12}"), members)


def test_finding_members():
    agree(lambda n: Color(n), [10, 5, 7, 20.0, Color.GREEN])
    agree(lambda n: (Axis(n), Axis(1), Color["CRIMSON"]), [0, 2, 3])
    agree(lambda n: Style(n), range(-17, 18))
    agree(lambda n: Access(n), range(-20, 20))


def test_finding_members_by_text():
    agree(lambda name: Color[name], ["RED", "CRIMSON", "PINK"])
    agree(lambda text: Mode(text), ["fast", "exact", "slow"])


def test_iterating_over_an_enum():
    agree(lambda: ([c.value for c in Color], len(Axis), list(Axis), list(enumerate(Planet))))


def test_integer_members_are_integers():
    def use(axis):
        a = np.arange(6).reshape(2, 3)
        a[0, axis] = axis
        sums = axis + 1, 2.5 * axis, -axis, +axis, int(axis), axis.value, max(axis, Axis.Y)
        return a, sums, np.zeros(axis), a + axis, np.array([axis, Axis.Z]), a.sum(axis=Axis.Y)

    agree(use, Axis)
    agree(lambda i: ((Axis.X, Axis.Y, Axis.Z) * 9)[i], [0, 25])


def test_string_members_are_strings():
    agree(lambda m: (m == "fast", m is Mode.FAST, m + "!", len(m), m.upper(), m.value), Mode)


def test_flags():
    def combine(a, b):
        return a | b, a & b, a ^ b, ~a, b in a, bool(a), len(a), a.value

    agree(combine, map(Style, (0, 1, 3, 10)), map(Style, (0, 2, 11)))
    agree(combine, map(Access, (0, 1, 6, 9)), map(Access, (0, 2, 7)))
    agree(lambda a, n: (a | n, n & a, a + n), [Access.RUN, Access(6)], [2, 16, -2])


def test_in_containers():
    def count(colors):
        counts = {}
        for color in colors:
            counts[color] = counts.get(color, 0) + 1
        return counts, colors[::-1], colors.index(Color.BLUE), {Axis.Z: 1}[Axis(2)]

    agree(count, [[Color.RED, Color.BLUE, Color.RED]])


def test_types_and_signatures():
    assert typeof(Color.RED) == types.EnumMember(Color, types.int64)
    assert typeof(Axis.X) == types.IntEnumMember(Axis, types.int64) != typeof(Level.LOW)
    assert typeof(Color).member_type.instance_class is Color
    declared = njit((typeof(Color.RED), typeof(Axis.X), types.float64))(lambda c, a, x: (c, a, x))
    assert repr(declared(Color.BLUE, Axis.Y, Axis.Z)) == repr((Color.BLUE, Axis.Y, 2.0))
    with pytest.raises(TypeError, match="No matching definition"):
        declared(Color.BLUE, 1, 2.0)
