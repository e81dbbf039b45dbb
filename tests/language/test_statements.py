"""`match`, `with` and `import`, and calls and displays that unpack."""

import math

import numpy as np
import pytest
from oracle import check

from mulga import njit
from mulga.errors import TypingError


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
        import numpy.linalg
        from math import cos, pi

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
