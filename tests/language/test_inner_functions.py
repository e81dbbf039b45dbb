"""Inner functions, closures, and functions as values."""

# ruff: noqa: B007, B023  (late binding is what is tested)

import numpy as np
import pytest
from oracle import check

from mulga import _core, float64, literally, njit, prange, typed, typeof, types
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


def test_capture_of_an_enclosing_python_function():
    factor = 2
    check(lambda x: (lambda v: v * factor)(x), (1,))


def test_closure_in_numpy():
    check(lambda a: np.piecewise(a, [a < 0], [lambda x: x * a[1], 0.0]), (np.array([-1.0, 2.0]),))


def test_captures_and_defaults():
    def f(a, n):
        position = 1

        def g(x: np.ndarray, y: list[int] | None = 2, *rest, z=n, w=0.5) -> tuple[int, ...]:
            return (x.sum() + y + z * w + len(rest), n)[position - 1] + (n, 2.5)[position]

        def h(*, only=n + 1):
            return only

        return g(a), g(a, 3, 4, z=1), g(y=1, x=a), h(), h(only=2.5)

    check(f, (np.arange(4.0), 3))


def test_closure_sees_later_assignments():
    def f(n):
        def get():
            return x

        x = n
        first = get()
        x = 2 * n
        total = 0
        for x in range(n):
            total += get()
        return first, total, get()

    check(f, (4,), (0,))


def test_closures_in_a_list_share_their_variable():
    def f(n):
        late = [lambda: i for i in range(n)]
        early = [lambda i=i: i for i in range(n)]
        i = 7
        kept = []
        for k in range(n):
            kept.append(lambda: k + i)
        return [g() for g in late], [g() for g in early], [g() for g in kept]

    check(f, (3,))


def test_nonlocal_through_two_levels():
    def f(n):
        total = 0
        latest = np.zeros(1)

        def outer(x):
            def inner():
                nonlocal total, latest
                total += x / 2
                latest = np.full(x, total)

            inner()
            inner()

        for i in range(n):
            outer(i)
        return total, latest

    check(f, (4,))


def test_unbound_capture():
    def f(assigns, deletes):
        def get():
            return x

        if assigns:
            x = 1
        if deletes:
            del x
        return get()

    check(f, (True, False), (False, False), (True, True), (False, True))


def test_recursion():
    def f(n, step):
        calls = 0

        def factorial(k):
            return 1 if k <= 1 else k * factorial(k - step)

        def is_even(k):
            nonlocal calls
            calls += 1
            return k == 0 or is_odd(k - step)

        def is_odd(k):
            return k != 0 and is_even(k - step)

        return factorial(n), is_even(n), is_odd(n), calls

    check(f, (7, 1), (6, 1))


def test_endless_recursion():
    def f(n):
        def down(k):
            return 0 if k == n else 1 + down(k + 1) % 7

        return down(0)

    check(f, (-1,))


def test_captured_list_changes():
    def f(n):
        found = []

        def visit(k):
            if k > 0:
                visit(k - 1)
                found.append(k * 0.5)

        visit(n)
        found.sort(key=lambda v: -v * n)
        return found, min(found, key=lambda v: abs(v - n), default=0.0)

    check(f, (3,))


def counter(start):
    def step(by=1):
        nonlocal start
        start += by
        return start

    return step


def test_returned_to_compiled_code():
    def f(n):
        a, b = counter(n), counter(0)
        return a(), a(5), b(), a(by=2)

    check(f, (3,))


def test_returned_to_python():
    step = njit(counter)(10)
    assert (step(), step(5), njit(lambda g: g())(step)) == (11, 16, 17)
    scale = njit(lambda a: lambda i, by=1: a[i] * by)(np.arange(3.0))
    assert (scale(2), scale(1, by=4)) == (2.0, 4.0)
    with pytest.raises(IndexError):
        scale(3)


def test_reading_closure_allocates_nothing():
    @njit(parallel=True)
    def f(a, out):
        for i in prange(len(a)):

            def term(j):
                return a[i, j] * i

            out[i] = term(0) + sum(term(j) for j in range(a.shape[1]))

    a, out = np.arange(12.0).reshape(4, 3), np.zeros(4)
    before = _core.total_buffers()
    f(a, out)
    assert _core.total_buffers() == before
    np.testing.assert_array_equal(out, (a[:, 0] + a.sum(1)) * np.arange(4))


def test_shared_variable_in_prange():
    def f(n):
        total = 0

        def add(x):
            nonlocal total
            total += x

        for i in prange(n):
            add(i)
        return total

    check(f, (100_000,), parallel=True)


def test_shared_variable_in_try():
    def f(a):
        latest = a

        def step(i):
            nonlocal latest
            latest = a * i
            return 1 / i

        try:
            for i in range(2, -2, -1):
                step(i)
        except ZeroDivisionError:
            pass
        return latest

    check(f, (np.ones(2),))


def test_shared_variable_has_one_type():
    @njit
    def f():
        def get():
            return x

        x = 1
        x = np.zeros(2)
        return get()

    with pytest.raises(TypingError, match="'x' changes while an inner function uses it"):
        f()


def test_traceback_has_the_inner_function():
    @njit
    def f(a):
        def last():
            return a[len(a)]

        return last()

    with pytest.raises(IndexError) as caught:
        f(np.ones(2))
    assert [entry.name for entry in caught.traceback[-2:]] == ["f", "last"]


# Functions as values


@njit
def double(x):
    return 2 * x


@njit
def halve(x):
    return x / 2


FUNCTIONS = [double, halve, abs]


def test_function_chosen_at_run_time():
    def f(i, x):
        g = double if i else halve
        h = (lambda v: v + x, double, lambda v: -v)[i]
        return g(x), h(x) * 1.0, FUNCTIONS[i](x), g is double, g == halve

    check(f, (0, 3.0), (1, 3.0), (2, -3.0))


def test_functions_in_lists():
    def f(functions, x):
        mine = [halve]
        mine.append(lambda v: v - x)
        for g in functions:
            x = g(x)
        return [g(x) for g in mine], functions[-1]

    got = njit(f)([double, halve, double], 3.0)
    assert got == f([double, halve, double], 3.0)


def test_chosen_functions_must_agree():
    with pytest.raises(TypingError, match="one of several functions"):
        njit(lambda c: (double, np.zeros)[c](2))(1)


UNARY = float64(float64).as_type()


def test_function_type_in_a_signature():
    @njit(float64(UNARY, float64))
    def twice(function, x):
        return function(function(x))

    assert (twice(double, 1), twice(halve, 1)) == (4.0, 0.25)
    assert njit(lambda k: twice(lambda v: v + k, 0.5))(2) == 4.5
    assert njit((typeof(double), float64))(lambda function, x: function(x))(double, 2) == 4.0
    with pytest.raises(TypeError, match="No matching definition"):
        twice(1.0, 1.0)


def test_functions_in_typed_containers():
    @njit
    def inverse(x):
        return 1 / x

    @njit
    def apply_all(functions, x):
        functions.append(halve if x else double)
        for function in functions:
            x = function(x)
        return x

    functions = typed.List.empty_list(UNARY)
    functions.extend([double, inverse])
    assert apply_all(functions, 2) == 0.125
    assert list(functions) == [double, inverse, halve]
    with pytest.raises(ZeroDivisionError) as caught:
        apply_all(functions, 0)
    assert "inverse" in [entry.name for entry in caught.traceback]
    del caught
    with pytest.raises(TypeError, match="cannot store"):
        functions.append(njit(lambda x: (x, x)))


def test_typed_list_takes_the_declared_signature():
    signature = float64[:](float64[:])
    functions = typed.List([njit(signature)(lambda a: a[::2])])
    functions.append(njit(signature)(lambda a: -a))
    assert functions._dtype == types.FunctionType(signature)
    got = njit(lambda fs, a: fs[1](fs[0](a)))(functions, np.arange(4.0))
    np.testing.assert_array_equal(got, [-0.0, -2.0])


def test_literally():
    @njit
    def part(pair, i, scale):
        return pair[literally(i)] * scale

    pair = (2, 1.5)
    assert [part(pair, i, scale) for i in (0, 1) for scale in (1, 2)] == [2, 4, 1.5, 3.0]
    assert njit(lambda i: (part(pair, i, 1), part(pair, 0, 1)))(1) == (1.5, 2)
    assert literally(3) == 3
    with pytest.raises(TypingError, match="known when compiling"):
        njit(lambda i: part(pair, i + 1, 1))(0)


def test_lists_that_meet_the_same_lambdas_in_another_order():
    def run(n):
        k = 1
        steps = [abs]

        def replace():
            nonlocal steps
            steps = [lambda j: j + 2, lambda j: k]
            yield n

        k = sum(replace())
        return [step(-n) for step in steps]

    check(run, (3,))
