"""Mistakes that a newcomer makes. Each error points at the user's line, and says what to do."""

import math
import traceback

import numpy as np
import pytest

from mulga import TypingError, cuda, njit

VECTOR = np.arange(4.0)
MATRIX = np.ones((2, 2))
COUNT = 0


class Column:
    """As a data frame has."""

    def to_numpy(self):
        return VECTOR


def changes_type(m):
    total = 0.0
    for row in m:
        total = total + row
    return total


def counts_globally():
    global COUNT
    COUNT += 1


def sets_first(a):
    a[0] = 1


def returns_either(x):
    if x > 0:
        return 1.0
    return np.zeros(2)


@pytest.mark.parametrize(
    ("function", "argument", "advice"),
    [
        (lambda x: x.sum(), Column(), "x.to_numpy()"),
        (lambda x: x.sum(), np.array([1, None]), "astype"),
        (lambda x: x.size, object(), "@jitclass"),
        (changes_type, MATRIX, "one type on every path"),
        (lambda m: np.sum(m, axes=0), MATRIX, "did you mean 'axis'?"),
        (lambda m: np.sort(m, reverse=True), MATRIX, "it takes a, axis, kind"),
        (lambda a: a[0, 1], VECTOR, "drop an index"),
        (lambda a: a[len(a) / 2], VECTOR, "// give integers"),
        (lambda n: sum(range(n / 2)), 4, "// give integers"),
        (lambda n: np.zeros(n, n), 3, "shape as a tuple"),
        (lambda a: math.sqrt(a), VECTOR, "use np.sqrt"),
        (lambda a: a.shpae, VECTOR, "did you mean 'shape'?"),
        (lambda a: np.sqr(a), VECTOR, "did you mean 'sqrt'?"),
        (lambda a: a.shape(), VECTOR, "remove the parentheses"),
        (lambda a: a(0), VECTOR, "square brackets"),
        (lambda a: a.append(1), VECTOR, "build a list"),
        (lambda x: x.shape[0], [1.0], "np.array(x)"),
        (lambda x: x.size, None, "test for None first"),
        (lambda n: [1, "a", n].pop(), 1, "use a tuple"),
        (lambda path: open(path), "data.txt", "with objmode"),
        (lambda x: counts_globally(), 1, "return the new value"),
        (sets_first, (1, 2), "use an array"),
        (lambda x: x ^ 2, 2.0, "x ** y"),
        (lambda x: "n=" + x, 2, "str(x)"),
        (returns_either, 1, "same type on every path"),
        (lambda x: misspelt, 1, "define or import it"),  # noqa: F821
    ],
)
def test_typing_errors(function, argument, advice):
    with pytest.raises(TypingError) as caught:
        njit(function)(argument)
    message, hint = str(caught.value).rsplit("hint: ", 1)
    assert f'File "{__file__}", line ' in message
    assert advice in hint


@pytest.mark.parametrize(
    ("mistake", "advice"),
    [
        (lambda: cuda.jit(sets_first)(VECTOR), "sets_first[blocks, threads](...)"),
        (lambda: cuda.jit(sets_first)[1, 5000](VECTOR), "must be from 1 to 1024"),
        (lambda: njit(paralel=True), "did you mean 'parallel'?"),
        (lambda: njit("void(float64[:])")(sets_first)(MATRIX), "is declared for"),
        (lambda: njit(lambda a: 1 if a > 0 else 0)(VECTOR), "a.any() or a.all()"),
    ],
)
def test_errors_of_calls(mistake, advice):
    with pytest.raises((TypeError, ValueError)) as caught:
        mistake()
    assert advice in str(caught.value)
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(caught.tb)]
    assert (__file__, mistake.__code__.co_firstlineno) in places
