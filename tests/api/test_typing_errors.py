"""What the user reads when a function cannot be compiled."""

import linecache
import math
import textwrap
import time

import numpy as np
import pytest

from mulga import TypingError, njit


def message_for(source):
    """Compiles `f` for a vector, as if the source were the file model.py."""
    source = textwrap.dedent(source).lstrip()
    namespace = {"np": np, "math": math, "time": time, "TABLE": np.ones(2), "ITEMS": [1], "N": 1}
    exec(compile(source, "model.py", "exec"), namespace)
    linecache.cache["model.py"] = (len(source), None, source.splitlines(True), "model.py")
    try:
        with pytest.raises(TypingError) as info:
            njit(namespace["f"])(np.ones(3))
    finally:
        del linecache.cache["model.py"]
    return str(info.value)


def test_variable_with_two_types():
    source = """
    def f(a):
        best = 0.0
        for i in range(2):
            best = a[i:]
        return best
    """
    assert message_for(source).splitlines() == [
        "'best' is float64 on line 2 but float64[::1] on line 4",
        '  File "model.py", line 4, in f(float64[::1])',
        "    best = a[i:]",
        "    ^~~~",
        "  hint: give it one type on every path, or use two variables",
    ]


def test_fault_in_a_callee():
    source = """
    def middle(values):
        return values[len(values) / 2]

    def f(a):
        return middle(a[::2])
    """
    assert message_for(source).splitlines() == [
        "cannot index float64[:] with float64",
        '  File "model.py", line 2, in middle(float64[:])',
        "    return values[len(values) / 2]",
        "           ^~~~~~~~~~~~~~~~~~~~~~~",
        '  called from "model.py", line 5, in f',
        "  hint: use integers and slices; int(x) and // give integers",
    ]


def test_library_fault_is_shown_at_the_users_call():
    assert message_for("def f(a): return 'π', math.sqrt(a) + 1").splitlines() == [
        "math.sqrt(float64[::1]) is not supported for these types",
        '  File "model.py", line 1, in f(float64[::1])',
        "    def f(a): return 'π', math.sqrt(a) + 1",
        "                          ^~~~~~~~~~~~",
        "  hint: it takes one number: for an array, use np.sqrt",
    ]


def test_async_function():
    assert "`async` function cannot be compiled" in message_for("async def f(a): return a")


def assert_explains(body, *fragments):
    message = message_for("def f(a):\n" + textwrap.indent(body, "  "))
    assert all(fragment in message for fragment in fragments), message
    _, place, _, caret, hint = message.splitlines()
    assert place.endswith("in f(float64[::1])")
    assert caret.lstrip().startswith("^")
    assert hint.startswith("  hint: ")


@pytest.mark.parametrize(
    ("body", "fault", "advice"),
    [
        ("for i in len(a): pass", "cannot iterate over int64", "range(n)"),
        ("return a(0)", "is not callable", "square brackets"),
        ("return a.shape()", "is not callable", "remove the parentheses"),
        ("return a[0, 1]", "is 1-dimensional, but is given 2", "drop an index"),
        ("return a[0][1]", "float64 cannot be indexed", "number of axes"),
        ("return a[a[0]:]", "not float64", "int(x)"),
        ("return a[0] ^ 2", "for float64 and int64", "x ** y"),
        ("return a[0] + None", "for float64 and None", "is None"),
        ("return a.lenght", "no attribute 'lenght'", "spelling"),
        ("return np.zeroes(3)", "no attribute 'zeroes'", "did you mean"),
        ("return missing", "'missing' is not defined", "import it"),
        ("return time.ctime()", "time.ctime cannot be called", "call it outside"),
        ("return f(a, 1)", "1 positional argument but 2 were given", "parameters"),
        ("n, m = a.shape", "into 2 variables", "it has 1 item"),
        ("a.shape[0] = 1", "cannot be assigned", "use an array"),
        ("a[0] = 1j", "cannot store complex128", ".real"),
        ("return np.float64(1j)", "cannot convert complex128", ".real"),
        ("TABLE[0] = 1", "global array", "as an argument"),
        ("global N; N += 1", "globals are frozen", "return the new value"),
        ("if a[0]: return 1\nreturn a", "returns int64 on line 2", "same type"),
        ("t = int if a[0] else float\nreturn t(a[0])", "int", "its own branch"),
        ("print('a: %f' % a[0], 'b' + a[0])", "not supported for str", "f-string"),
        ("raise 'no'", "cannot raise str", "ValueError"),
    ],
)
def test_common_mistake(body, fault, advice):
    assert_explains(body, fault, advice)


@pytest.mark.parametrize(
    ("body", "fragment"),
    [
        ("try: return a[9]\nexcept* IndexError: pass", "`except*`"),
        ("match a:\n case {1: x}: return x", "mapping pattern"),
        ("with N: pass", "`with`"),
        ("out = []\nout.append(1)\nout.append(a)", "cannot hold both int64 and float64[::1]"),
        ("out = []\nout.append(out)", "hold itself"),
        ("out = []\nout.append(zip(a, a))", "cannot hold zip"),
        ("t = None\nfor x in a: t = (x, t)", "too deeply nested"),
        ("t = None\nfor x in a: t = (t, t, t)", "too large"),
        ("return [1, a]", "a list cannot hold"),
        ("ITEMS[0] = 2", "frozen"),
        ("ITEMS.append(2)", "frozen"),
        ("out = ITEMS if a[0] else []\nout.append(2)", "frozen"),
        ("a.dtype = 3", "attribute"),
        ("del a[0]", "deleting"),
        ("text = f'{a}'\na[0] = 5\nprint(text)", "f-string"),
    ],
)
def test_unsupported_construct(body, fragment):
    assert_explains(body, fragment)


def test_unsupported_construct_on_a_path_that_types_rule_out():
    @njit
    def f(x):
        if x is None:
            return [{}]
        return x

    assert f(1) == 1
