"""Functions so large that they are compiled in pieces, and types that are refused for size."""

import textwrap

import numpy as np
import pytest
from oracle import check

from mulga import njit
from mulga.errors import TypingError

STATEMENTS = {
    "stores": "a[{k} % n] = a[({k} * 7) % n] * 0.5 + s\ns += a[{k} % 5] / 64",
    "branches": "if a[{k} % n] > s:\n    s += {k}\n"
    "elif s > 900 + 2 * n:\n    return -s\nelse:\n    s -= 1",
    "loops": "for i in range({k} % 3, n):\n    a[i] = a[i] * 0.5 + {k} % 7\n    s += a[i - 1]",
    "buffers": "b = np.full(n, s % 3)\nif b[{k} % n] > 1:\n    kept = b\ns += kept[-1] + {k}",
    "handlers": "try:\n    s += float(a[{k} % 11]) / ({k} % n)\n"
    "except (IndexError, ZeroDivisionError):\n    s -= 1",
}


def define(source):
    names = {"np": np}
    exec(source, names)
    return names["f"]


@pytest.mark.parametrize("in_loop", [False, True])
@pytest.mark.parametrize("kind", STATEMENTS)
def test_pieces_agree_with_python(kind, in_loop):
    body = "\n".join(STATEMENTS[kind].format(k=k) for k in range(300))
    if in_loop:
        body = "for step in range(n // 3):\n" + textwrap.indent(body, "    ")
    body = f"s, kept = 0.0, a\n{body}\nreturn s"
    function = define("def f(a, n):\n" + textwrap.indent(body, "    "))
    calls = [(np.arange(9.0), n) for n in (9, 6, 12)]
    assert check(function, *calls).inspect_llvm().popitem()[1].count("\ndefine ") > 2


@pytest.mark.parametrize(
    "source",
    [
        "def f(t):\n    return f((t, t))",
        "def f(t):\n    return f(t + t)",
        "def f(t):\n    return f(t + (1,))",
        "def f(t):\n    while len(t):\n        t = (t,)",
        "def f(t):\n    x = [t]\n    x.append(x)",
        "def f(t):\n" + "    t = (t, t)\n" * 60 + "    return t",
        "def f(t):\n" + "    t = t + t\n" * 60 + "    return t",
        "def f(t):\n" + "    t = [t]\n" * 3000 + "    return t",
        "def f(t):\n    return t * 10**9",
    ],
    ids=range(9),
)
def test_runaway_types_are_refused(source):
    with pytest.raises(TypingError) as refusal:
        njit(define(source))((1,))
    assert len(str(refusal.value)) < 2000
