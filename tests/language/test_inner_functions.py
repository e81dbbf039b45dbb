"""Lambdas and inner functions that capture nothing."""

import numpy as np
import pytest
from oracle import check

from mulga import njit
from mulga.errors import TypingError

SCALE = 3


def test_lambda_as_a_key():
    check(lambda x: (sorted(x, key=lambda v: -v), max(x, key=lambda v: v % 4)), ([3, 1, 4, 9],))


def test_inner_function_with_annotations_and_globals():
    def f(n):
        def term(x: int, *rest: float) -> float:
            return SCALE * x + len(rest)

        total = 0
        for i in range(n):
            total += term(i) + term(0.5, 1, 2)
        return total

    check(f, (4,))


def test_lambda_passed_to_other_functions():
    @njit
    def twice(function, x):
        return function(function(x))

    def f(a):
        rows = np.apply_along_axis(lambda row: row.max() - row[0], 1, a)
        return rows, np.fromfunction(lambda i, j: i - j, (2, 3)), (lambda: lambda x: x + 1)()(2)

    check(f, (np.arange(6.0).reshape(2, 3),))
    assert njit(lambda x: twice(lambda v: v * v, x))(3) == 81


def test_lambda_made_in_a_loop():
    def f(n):
        total = 0
        for i in range(n):
            pair = (lambda x: 2 * x), (lambda x: x - 1)
            total += pair[0](i) * pair[1](i)
        return total

    check(f, (5,))


def test_lambda_is_bounds_checked():
    check(lambda a, i: (lambda b, j: b[j])(a, i), (np.ones(2), 1), (np.ones(2), 2))


def test_captured_variable_of_an_enclosing_function_is_refused():
    factor = 2
    with pytest.raises(TypingError, match="outer function's variables"):
        njit(lambda x: (lambda v: v * factor)(x))(1)
