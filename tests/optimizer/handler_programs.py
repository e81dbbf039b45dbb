"""Random programs of handlers, loops and array expressions, compared with CPython."""

import random

import numpy as np

from mulga import _core, njit

CLASSES = ["IndexError", "ZeroDivisionError", "(KeyError, IndexError)", "Exception", "ValueError"]
PRELUDE = """
def pick(a, i):
    try:
        a[0] += 1
        return a[i]
    finally:
        a[1] += 1

def descend(a, i):
    return a[i] if i < 1 else descend(a + 1, i - 4)
"""


class Writer:
    """`s` and `k` are numbers, `a` and `b` the arguments, and `t` and `u` new arrays."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = []
        self.loops = []
        self.counters = 0

    def choose(self, *options):
        return self.random.choice(options)

    def index(self):
        base = self.choose("k", "n", "3", *self.loops, *self.loops, *self.loops)
        return f"{base} {self.choose('+ 0', '+ 0', '+ 1', '- 2', '* 2')}"

    def array(self):
        return self.choose("a", "b", "t", "u")

    def number(self):
        element = f"{self.array()}[{self.index()}]"
        return self.choose(
            element,
            element,
            f"12 // int({element})",
            f"pick({self.array()}, {self.index()})",
            f"descend({self.array()}, {self.index()})",
            f"({self.array()} + {self.array()}).sum()",
        )

    def simple_statement(self):
        return self.choose(
            f"s += {self.number()}",
            f"k = {self.index()} & 15",
            f"{self.array()}[{self.index()}] = {self.number()}",
            f"{self.array()}[{self.index()}] = s % 5",
            f"{self.choose('t', 'u')} = {self.array()} + {self.array()} % 3",
            f"{self.array()}[:] = {self.array()} % 7 - 1",
            f"{self.array()} += 1",
            f"log.append({self.index()})",
        )

    def exit_statement(self, is_handler):
        options = ["raise KeyError(t)", "raise ValueError", "return s, k, t, u, log"]
        options += ["raise"] * 2 * is_handler + ["break", "continue"] * 2 * bool(self.loops)
        return self.choose(*options)

    def block(self, head, depth, is_handler=False):
        self.lines.append("  " * (depth - 1) + head)
        for _ in range(self.random.randint(1, 3)):
            self.statement(depth, is_handler)

    def loop(self, depth):
        name = f"i{self.counters}"
        self.counters += 1
        bound = self.choose("n", "n", "3", "len(a)")
        self.loops.append(name)
        if self.random.random() < 0.75:
            self.block(f"for {name} in range({bound}):", depth + 1)
        else:
            self.lines.append("  " * depth + f"{name} = 0")
            self.block(f"while {name} < {bound}:\n{'  ' * (depth + 1)}{name} += 1", depth + 1)
        self.loops.pop()

    def try_statement(self, depth):
        self.block("try:", depth + 1)
        handlers = self.choose(0, 1, 1, 1, 2)
        for cls in self.random.sample(CLASSES, handlers):
            self.block(f"except {cls}{self.choose('', ' as e')}:", depth + 1, True)
        if handlers and self.random.random() < 0.2:
            self.block("else:", depth + 1)
        if not handlers or self.random.random() < 0.15:
            self.lines += ["  " * depth + "finally:", "  " * (depth + 1) + self.simple_statement()]

    def statement(self, depth, is_handler):
        kind = self.random.random() + 0.12 * depth
        if kind < 0.5:
            self.try_statement(depth)
        elif kind < 0.72:
            self.loop(depth)
        elif self.random.random() < 0.2:
            test = self.choose(f"if {self.index()} > 6: ", f"if {self.number()} > 3: ", "")
            self.lines.append("  " * depth + test + self.exit_statement(is_handler))
        else:
            self.lines.append("  " * depth + self.simple_statement())

    def program(self):
        self.lines = ["def f(a, b, n):", "  s = 0; k = 1; t = a * 2; u = a - 3; log = [0]"]
        self.block("try:", 2)
        self.lines += ["  except Exception:", "    k += 100", "  return s, k, t, u, log"]
        return PRELUDE + "\n".join(self.lines) + "\n"


def _run(function, size, n):
    a, b = np.arange(12) % 5, np.arange(size) - 2
    with np.errstate(all="ignore"):
        return (
            repr((function(a, b, n), a, b))
            .replace("np.int64", "")
            .replace("(", "")
            .replace(")", "")
        )


def write(seed):
    return Writer(seed).program()


def compare(seed, source=None):
    """Raises AssertionError, with the program, if it behaves differently when compiled."""
    source = source or write(seed)
    namespace = {}
    exec(source, namespace)
    compiled = njit(cache=False)(namespace["f"])
    buffers = _core.live_buffers()
    for size, n in ((12, 2), (12, 11), (12, 14), (7, 9)):
        got, want = _run(compiled, size, n), _run(namespace["f"], size, n)
        assert got == want, f"seed {seed}, {size}, {n}\n{source}\n{got}\n{want}"
    assert _core.live_buffers() == buffers, f"seed {seed} leaks\n{source}"
