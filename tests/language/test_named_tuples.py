"""Named tuples as arguments, globals and results, and made in compiled code."""

from collections import namedtuple
from typing import NamedTuple

import numpy as np
import pytest

from mulga import TypingError, cuda, njit, prange, typed, typeof, types

Point = namedtuple("Point", "x y z", defaults=(0.5,))
Other = namedtuple("Other", "z y x")
ORIGIN = Point(0, np.arange(3))


class Vector(NamedTuple):
    x: float
    y: float = 2.0

    def dot(self, other, scale=1):
        return scale * (self.x * other.x + self.y * other.y)

    @property
    def square(self):
        return self.dot(self)

    @classmethod
    def diagonal(cls, length):
        return cls(length, length)

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y)

    def __rmul__(self, factor):
        return Vector(factor * self.x, factor * self.y)


def agree(function, *calls):
    """The text of a result shows its classes too."""
    compiled = njit(function)
    for args in calls or [()]:
        assert repr(compiled(*args)) == repr(function(*args))


def test_each_class_has_its_own_specialisation():
    agree(lambda p: (p.x, p, p[0]), (Point(1, 2, 3),), (Other(1, 2, 3),), (Point(1, 2, 3),))
    agree(lambda p: p, ((1, 2, 3),), (Point(1, 2, 3),), ((1, 2, 3),), (Point(1, Vector(1.0)),))


def test_making_them():
    agree(
        lambda n: (Point(n, 2), Point(z=n, x=1, y=ORIGIN), Point(*(1, n)), Vector(y=n, x=1)), (7,)
    )
    agree(lambda p: (p._replace(z=[1], x=2.5), p._fields, Point._fields), (Point(1, 2),))
    agree(
        lambda n: (Point._make((n, 1.5, None)), Point._make([n, 2, 3]), Vector._make(range(n))),
        (2,),
    )
    with pytest.raises(TypeError, match="Expected 3 arguments, got 2"):
        njit(lambda a: Point._make(a))(np.zeros(2))


def test_they_are_tuples_in_all_else():
    def use(p):
        x, _, z = p
        same = p == (1, 2, 3), p < Other(1, 2, 4), isinstance(p, Point), isinstance(p, Other)
        return x, z, len(p), p[1:], p + p, tuple(p), sum(p), same, type(p)(3, 2, 1)

    agree(use, (Point(1, 2, 3),))


def test_members_of_the_class():
    def use(v, n):
        for _ in range(n):
            v += 2 * Vector.diagonal(1.5)
        return v, v.square, v.dot(v, scale=2)

    agree(use, (Vector(1.0), 3))


def test_in_containers():
    def use(points):
        points.append(points[0]._replace(x=-1))
        return sorted(points), {p: p.x for p in points}

    assert repr(njit(use)([Point(2, 1), Point(1, 5)])) == repr(use([Point(2, 1), Point(1, 5)]))


def test_they_keep_their_class_wherever_they_go():
    def use(p, shared):
        def labelled():
            for i in range(2):
                yield Point(f"{p.x}{i}", [i], p._asdict()["x"])

        shared.append(p)
        return list(labelled()), {"key": Point("a", [1])}, shared[0]

    agree(lambda p: use(p, [p]), (Point("x", 2),))
    shared = typed.List([Point("y", 1)])
    assert repr(njit(use)(Point("x", 2), shared)[2]) == repr(shared[0]) == repr(Point("y", 1))


def test_in_a_kernel():
    @cuda.jit
    def store(p):
        p.x[0] = p.y + Vector(p.z).y

    given = Point(np.zeros(1), 3)
    store[1, 1](given)
    assert given.x[0] == 5


def test_types_and_signatures():
    kind = types.NamedTuple((types.float64[:], types.int32, types.float64), Point)
    assert typeof(Vector(1.0)) == types.NamedUniTuple(types.float64, 2, Vector)
    assert typeof(Vector(1.0)) != typeof((1.0, 2.0))

    @njit(kind(kind), parallel=True)
    def fill(p):
        for i in prange(p.y):
            p.x[i] = p.z
        return p

    given = Point(np.zeros(4), 3, 2)
    result = fill(given)
    assert (type(result), result.x.tolist(), result.z) == (Point, [2, 2, 2, 0], 2.0)
    with pytest.raises(TypeError, match="No matching definition"):
        fill(tuple(given))
    assert njit("float64(UniTuple(float64, 2))")(lambda t: t[1])(Vector(1.0)) == 2.0


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda: Point(1), "missing the field 'y'"),
        (lambda: Point(1, 2, 3, 4), "takes 3 fields"),
        (lambda: Point(1, 2, x=3), "multiple values for the field 'x'"),
        (lambda: ORIGIN._replace(w=1), "unknown field 'w'"),
        (lambda: Point(1, 2).w, r"Point\(int64, int64, float64\) has no attribute 'w'"),
    ],
)
def test_mistakes(function, message):
    with pytest.raises(TypingError, match=message):
        njit(function)()


def test_behaviour_that_would_be_lost_is_refused():
    class Checked(Point):
        def __new__(cls, x, y):
            return super().__new__(cls, abs(x), y)

    class Reversed(Point):
        def __getitem__(self, i):
            return super().__getitem__(~i)

    class Loose(Point):
        def __eq__(self, other):
            return self.x == other.x

        def __hash__(self):
            return hash(self.x)

    agree(lambda p: p, (Checked(-1, 2),))
    with pytest.raises(TypingError, match="constructor of its own"):
        njit(lambda: Checked(-1, 2))()
    with pytest.raises(TypingError, match="its own __getitem__"):
        njit(lambda p: p[0])(Reversed(1, 2))
    with pytest.raises(TypingError, match="cannot be a dict's key"):
        njit(lambda: len({Loose(1, 2), Loose(1, 3)}))()
