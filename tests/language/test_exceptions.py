"""raise, assert and print. PYTEST_DONT_REWRITE keeps the compiled asserts as they are written."""

import traceback

import numpy as np
import pytest

from mulga import njit


class CodedError(Exception):
    def __init__(self, code, detail):
        super().__init__(f"{code}/{detail}")
        self.code = code


def bare_class(x):
    raise KeyError


def several_arguments(x):
    raise ValueError("bad", x, (x + 0.5, None))


def own_class(x):
    raise CodedError(x, "why")


def formatted(x):
    raise ValueError(f"{x} {x / 3:.2f} {x:>{x}} {'a'!r} {{}} {x=}")


def kept_in_a_variable(x):
    error = IndexError(x)
    x += 1
    raise error


def assertion(x):
    assert x < 0


def assertion_with_message(x):
    assert x > 0, "never"
    assert 0 < x < 2, f"{x} is too large"


def class_changes_itself(x):
    raise OSError(2, "missing")


@pytest.mark.parametrize(
    "function",
    [
        bare_class,
        several_arguments,
        own_class,
        formatted,
        kept_in_a_variable,
        assertion,
        assertion_with_message,
        class_changes_itself,
    ],
)
def test_raises_what_python_does(function):
    with pytest.raises(Exception) as want:
        function(5)
    with pytest.raises(want.type) as got:
        njit(function)(5)
    assert (got.type, got.value.args) == (want.type, want.value.args)


def test_array_as_an_argument():
    @njit
    def fail(n):
        raise ValueError(np.arange(n))

    with pytest.raises(ValueError) as info:
        fail(3)
    assert info.value.args[0].tolist() == [0, 1, 2]
    del info


def test_constructor_that_fails():
    @njit
    def fail():
        raise CodedError(1)

    with pytest.raises(TypeError, match="detail"):
        fail()


@pytest.mark.parametrize("inline", ["never", "always"])
def test_traceback_has_each_compiled_frame(inline):
    @njit(inline=inline)
    def inner(a, i):
        return a[i]

    def middle(i):
        return inner(np.ones(3), i) + 1

    @njit
    def outer(i):
        return middle(i) * 2

    with pytest.raises(IndexError, match="index 3 is out of bounds for axis 0 with size 3") as info:
        outer(3)
    frames = traceback.extract_tb(info.value.__traceback__)[1:]
    assert [(frame.filename, frame.name, frame.line) for frame in frames] == [
        (__file__, "outer", "return middle(i) * 2"),
        (__file__, "middle", "return inner(np.ones(3), i) + 1"),
        (__file__, "inner", "return a[i]"),
    ]


def test_earlier_stores_have_happened():
    @njit
    def fill(a, n):
        for i in range(n):
            a[i] = i + 1

    a = np.zeros(37)
    with pytest.raises(IndexError):
        fill(a, 100)
    assert a.tolist() == list(range(1, 38))


def test_print(capsys):
    def show(a, n):
        print()
        print("é", n, n / 3, n > 0, None, (n, 1j), a, a[0], range(n))
        print(n, f"{a[1]:5.1f}|{a[0]}", sep="-", end="!\n")
        for i in range(n):
            print(*a.shape, i if i else None)

    args = (np.array([0.1, 2], np.float32), 2)
    show(*args)
    want = capsys.readouterr().out
    njit(show)(*args)
    assert capsys.readouterr().out == want


def test_print_passes_on_a_failure():
    @njit
    def show(x):
        print(f"{x:d}")

    with pytest.raises(ValueError, match="Unknown format code"):
        show(1.5)
