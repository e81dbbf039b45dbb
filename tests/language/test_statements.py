"""`match`, `with` and `import`, and calls and displays that unpack."""

import enum
import math
from collections import namedtuple

import numpy as np
import pytest
from oracle import assert_same, check, outcome

from mulga import njit
from mulga.errors import TypingError
from mulga.experimental import jitclass


def test_match_on_values():
    def f(x, y):
        match x:
            case 0 | 1:
                return 10
            case math.inf:
                return 11
            case None:
                return 12
            case n if n > y:
                return 13
            case _:
                return 14

    check(f, (1, 0), (5, 0), (5, 9), (math.inf, 0), (None, 0))


def test_match_on_sequences():
    def f(x):
        match x:
            case []:
                return 0
            case [1, n] | [n]:
                return n
            case (first, *middle, last):
                return first + 10 * len(middle) + 100 * last
        return -1

    check(f, ((),), ((1, 7),), ((2, 7),), ([4],), ([1, 2, 3, 4],), (3,), (np.ones(1),))


def test_match_on_classes():
    def f(x, keep):
        match x if keep else None:
            case bool():
                return 0.5
            case int(n) | float(n):
                return n + 1.0
            case complex(real=0.0, imag=part):
                return part
            case _:
                return -1.0

    check(f, (True, True), (3, True), (3, False), (2.5, True), (2j, True), (1 + 2j, True))


def test_match_on_strings_members_and_fields():
    Point = namedtuple("Point", "x y")
    Colour = enum.Enum("Colour", "RED BLUE")

    def f(word, colour, point):
        match word, colour, point:
            case "stop", Colour.RED, _:
                return 0
            case _, Colour.BLUE, Point(1, y=y):
                return y
        return -1

    check(f, *[(w, c, Point(1, 7)) for w in ("stop", "go") for c in Colour])


def test_context_of_a_compiled_class():
    class Quiet:
        exits: int

        def __init__(self):
            self.exits = 0

        def __enter__(self):
            return 5

        def __exit__(self, cls, error, traceback):
            self.exits += 1 if error is None else 10
            return cls is IndexError

    def using(cls):
        def f(a, i):
            quiet = cls()
            got = 0
            with quiet as start:
                got = start
                got += a[i] + 1 // i
            return got, quiet.exits

        return f

    compiled = njit(using(jitclass(Quiet)))
    for i in (1, 9, 0):
        assert_same(outcome(compiled, np.arange(3), i), outcome(using(Quiet), np.arange(3), i))


def test_context_that_does_nothing_inside_a_try():
    def f(a, i):
        step = 0
        try:
            with np.errstate(all="ignore"):
                step = 1
                a[i] = 1
        except IndexError:
            return step
        return -1

    check(f, (np.zeros(2), 0), (np.zeros(2), 2))


def test_import():
    def f(x):
        import math as m
        from math import cos, pi

        import numpy.linalg

        return m.sqrt(x) + cos(pi) + numpy.linalg.norm(numpy.ones(4))

    def missing():
        import no_such_module  # noqa: F401

    check(f, (4.0,))
    with pytest.raises(TypingError, match="No module named 'no_such_module'"):
        njit(missing)()


def test_getattr_and_hasattr():
    def f(x):
        found = hasattr(x, "ndim"), hasattr(x, "tobytes"), hasattr(math, "tau")
        return found, getattr(x, "ndim", -1), getattr(math, "floor")(2.5)  # noqa: B009

    def missing(x):
        try:
            return getattr(x, "shape")[0]  # noqa: B009
        except AttributeError:
            return x.__hash__()

    for function in (f, missing):
        check(function, (np.ones(2),), (2.5,), ((1, 2),))


def _weigh(a, b, *rest, c=1, d=2):
    return a + 10 * b + 100 * c + 1000 * d + len(rest)


def test_unpacking_in_calls_and_displays():
    def f(t, x):
        return (
            _weigh(*t, c=x),
            _weigh(*t, *t, c=x, d=5),
            _weigh(1, **{"b": x, "d": 3}),
            _weigh(*t, d=x, **{"c": 4}),
            (*t, 1.5, *(y := (x, None)), y),
        )

    check(f, ((1, 2), 3))


def test_keywords_must_be_written_out():
    def twice(t):
        return _weigh(*t, c=1, **{"c": 2})

    def passed(options):
        return _weigh(1, 2, **options)

    with pytest.raises(TypingError, match="multiple values for the keyword 'c'"):
        njit(twice)((1, 2))
    with pytest.raises(TypingError, match="written out"):
        njit(passed)(0)
