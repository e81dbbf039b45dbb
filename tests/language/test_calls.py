"""Arguments, calls between functions, recursion, globals and closures."""

import math
import threading
import types

import numpy as np
import pytest
from oracle import check

from mulga import TypingError, njit


def everything(a, /, b=2, *rest, c, d=(4, None)):
    return a, b, rest, c, d


def test_arguments_from_the_interpreter():
    compiled = njit(everything)
    for args, keywords in [
        ((1,), {"c": 3}),
        ((1,), {"d": 0.5, "c": 3, "b": 7}),
        ((1, 2, 3, 4.5), {"c": 0}),
    ]:
        assert compiled(*args, **keywords) == everything(*args, **keywords)


@pytest.mark.parametrize(
    ("args", "keywords", "message"),
    [
        ((), {}, "missing required argument 'a'"),
        ((1, 2, 3), {}, "takes 2 positional arguments but 3 were given"),
        ((1,), {"a": 1}, "multiple values for argument 'a'"),
        ((1,), {"z": 1}, "unexpected keyword argument 'z'"),
    ],
)
def test_wrong_arguments(args, keywords, message):
    with pytest.raises(TypeError, match=message):
        njit(lambda a, b=1: a + b)(*args, **keywords)


@pytest.mark.parametrize("callee", [everything, njit(everything)])
def test_arguments_from_compiled_code(callee):
    check(lambda x: (callee(x, c=1), callee(x, d=x, c=2, b=3), callee(1, x, x, x, c=4)), (0.5,))


def test_star_arguments():
    def add(a, b, c=10):
        return a + b + c

    check(lambda *t: (add(*t), add(1, *t), max(*t, 0)), (1, 2), (0.5, 3.0))


def test_default_array_is_shared_between_calls():
    counter = np.zeros(1)

    @njit
    def count(cell=counter):
        cell[0] += 1

    count()
    count()
    assert counter[0] == 2


def test_functions_as_values():
    def twice(f, x):
        return f(f(x))

    def halve(x):
        return x / 2

    def each(x):
        for f in (halve, math.sqrt, np.negative):
            x = twice(f, x)
        return x

    check(twice, (halve, 8), (njit(halve), 8), (math.sqrt, 16.0), (abs, -1), (np.float32, 0.1))
    check(each, (64.0,))


def test_callee_keeps_its_own_options():
    lenient = njit(error_model="numpy")(lambda x: 1 / x)
    strict = njit(lambda x: 1 / x)
    assert njit(lambda x: lenient(x))(0.0) == math.inf
    with pytest.raises(ZeroDivisionError):
        njit(error_model="numpy")(lambda x: strict(x))(0.0)


@njit
def fibonacci(n):
    return fibonacci(n - 1) + fibonacci(n - 2) if n > 1 else n


@njit
def is_even(n):
    return True if n == 0 else is_odd(n - 1)


@njit
def is_odd(n):
    return False if n == 0 else is_even(n - 1)


@njit("int64(int64)")
def factorial(n):
    return 1 if n < 2 else n * factorial(n - 1)


def test_recursion():
    assert (fibonacci(20), fibonacci(10.0), factorial(20)) == (6765, 55.0, math.factorial(20))
    assert (is_even(10), is_odd(10), is_odd(7)) == (True, False, True)


def test_recursion_widens_its_result():
    def halves(n):
        return 1 if n == 0 else halves(n - 1) / 2

    def find(a, x):
        if len(a) == 0:
            return None
        if a[0] == x:
            return 0
        rest = find(a[1:], x)
        return None if rest is None else rest + 1

    check(halves, (3,))
    check(find, (np.arange(5), 3), (np.arange(5), 7))


def test_recursion_that_allocates():
    def rows(n):
        row = np.ones(n + 1)
        if n > 0:
            above = rows(n - 1)
            for i in range(1, n):
                row[i] = above[i - 1] + above[i]
        return row

    check(rows, (6,))


def test_inner_recursive_function_with_a_signature():
    @njit("int64(int64, int64)")
    def gcd(a, b):
        return a if b == 0 else gcd(b, a % b)

    assert gcd(84, 36) == 12


def test_stack_overflow_raises():
    @njit
    def forever(n):
        a = np.ones(2)
        return forever(n + 1) * a[n % 2] if n >= 0 else 0.0

    caught = []

    def run():
        with pytest.raises(RecursionError) as info:
            forever(0)
        caught.append(info.type)

    run()
    thread = threading.Thread(target=run)
    thread.start()
    thread.join()
    assert caught == [RecursionError] * 2
    assert forever(-1) == 0.0


def test_recursion_that_makes_new_types_is_refused():
    def grow(t, n):
        return len(t) if n == 0 else grow(t + (1,), n - 1)

    with pytest.raises(TypingError, match="calls nest more than 100 deep"):
        njit(grow)((), 3)


def test_globals_are_frozen_for_each_specialisation():
    namespace = {"K": 1, "A": np.arange(3)}
    exec("def f(x): return x + K + A[2]", namespace)
    f = njit(namespace["f"])
    namespace["K"] = 10
    assert f(0) == 12
    namespace["K"] = 100
    namespace["A"][2] = 50
    assert (f(0), f(0.0)) == (12, 150.0)


def test_signature_freezes_when_decorating():
    k = 1
    settings = types.SimpleNamespace(scale=2)
    f = njit("float64(float64[:])")(lambda a: a[0] * settings.scale + k)
    k, settings.scale = 100, 200
    assert (f(np.ones(1)), f(np.ones(4)[::2])) == (3.0, 3.0)


def test_closures_of_one_code_object_stay_apart():
    def adder(k):
        return njit(lambda x: x + k)

    assert [adder(k)(1) for k in (1, 2, 0.5, 1j)] == [2, 3, 1.5, 1 + 1j]


@pytest.mark.parametrize(
    "value",
    [
        (1, (2.5, None), "text"),
        np.float16(1.5),
        np.uint8(200),
        np.complex64(1 - 2j),
        2**64 - 1,
        range(1, 9, 2),
        slice(1, None),
        np.dtype("i2"),
        np.arange(6.0).reshape(2, 3).T,
        np.arange(9000)[::-2],
        np.arange(3).astype(">i4"),
        np.ones(()),
    ],
)
def test_frozen_value(value):
    check(lambda: value)


def test_global_hides_a_builtin():
    namespace = {"abs": lambda x: x + 1}
    exec("def f(x): return abs(x)", namespace)
    check(namespace["f"], (-5,))


def test_constant_strings_choose_a_branch():
    def apply(mode, x):
        if mode == "double":
            return x * 2
        if mode in ("pair", "both"):
            return x, x
        raise ValueError(mode)

    check(apply, ("double", 2), ("both", 2), ("other", 2))
