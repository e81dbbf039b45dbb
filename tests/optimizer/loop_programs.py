"""Random loop programs, and their comparison with CPython."""

import ast
import math
import random
import warnings

import numpy as np

from mulga import _core, njit, prange
from mulga.errors import ParallelWarning

HUGE = (2**63 - 1, 2**63 - 2, -(2**63), -(2**63) + 1, 2**62, -(2**62), 2**48, 2**32, 2**31, 2**30)
KINDS = ("nest",) * 4 + ("stencil", "stream", "stream", "parallel")
LONG_KINDS = ("stream", "parallel")
CASTS = (np.int8, np.uint8, np.int32, np.uint32)
PARAMETERS = "a, b, g, w, n, m, k"
HELPERS = """
def fetch(v, i):
    return float(v[i])

def clamp(i, size):
    if i < 0:
        return 0
    return min(i, size - 1)

def total(v, count):
    s = 0.0
    for i in range(count):
        s += float(v[i])
    return s

def doubled(v, limit):
    r = np.empty(len(v))
    for i in range(len(v)):
        if i > limit:
            raise KeyError(i)
        r[i] = float(v[i]) * 2.0
    return r
"""


class Writer:
    """Writes a function of float vectors `a` and `b`, a matrix `g`, integers `w`, and three ints.

    Elements are read through `float` and `int`, so that CPython treats them as Mulga does.
    """

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = []
        self.depth = 1
        self.indices = []
        self.vectors = ["a", "b"]
        self.names = 0

    def pick(self, *choices):
        choice = self.random.choice(choices)
        return choice() if callable(choice) else choice

    def emit(self, line):
        self.lines.append("    " * self.depth + line)

    def block(self, heading, body):
        self.emit(heading)
        self.depth += 1
        body()
        self.depth -= 1

    def fresh(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def vector(self):
        return self.pick(*self.vectors)

    def counter(self):
        return self.pick(*self.indices, *self.indices[-1:]) if self.indices else self.outer()

    def outer(self):
        return self.pick("n", "m", "k", "k", "1", "2", f"len({self.vector()})")

    def affine_index(self):
        i, j, x = self.counter(), self.counter(), self.outer()
        usual = (f"{i} + 1", f"{i} - 1", f"{i} + {x}", f"{i} - {x}", f"{x} - {i} - 1", f"{i} + {j}")
        return self.pick(i, i, i, i, i, *usual, f"{i} * {x} + {j}", f"-1 - {i}", x)

    def index(self):
        if self.random.random() < 0.7:
            return self.affine_index()
        i, j, x, y = self.affine_index(), self.counter(), self.outer(), self.outer()
        return self.pick(
            f"({i}) % {x}",
            f"({i}) % len({self.vector()})",
            f"({i}) // {x}",
            f"({i}) >> 1",
            f"({i}) & {self.pick('3', '7', x)}",
            f"({i}) ^ 1",
            f"({j} << 1) - {j}",
            f"({j} * {x} + {self.counter()}) * {y}",
            f"{j} * {j}",
            f"abs({i})",
            f"min({i}, {x})",
            f"max({i}, {self.pick('0', x)})",
            f"({i} if {j} < {x} else {y})",
            f"clamp({i}, {x})",
            f"int(w[{i}])",
            f"int({self.pick('int8', 'uint8', 'int32', 'uint32')}({i}))",
            f"({i}) {self.pick('%', '//', '*', '|', '<<')} {self.pick('2', '3', '62')}",
            f"({i}) {self.pick('%', '//', '*', '&')} -{self.pick('1', '2', '4')}",
            "c",
            "-1",
        )

    def element(self, index=None):
        index = index or self.index
        if self.random.random() < 0.2:
            return f"g[{index()}, {index()}]"
        return f"{self.vector()}[{index()}]"

    def number(self):
        x, y = f"float({self.element()})", f"float({self.element()})"
        v = self.vector()
        return self.pick(
            *(x, x, f"{x} + {y}", f"{x} * 0.5", f"{x} / {y}", f"max({x}, {y})", "s", "1.5"),
            *(f"float({self.index()})", f"fetch({v}, {self.index()})"),
            f"total({v}, {self.counter()})",
        )

    def condition(self):
        i, x = self.affine_index(), self.outer()
        return self.pick(
            f"{i} {self.pick('<', '<=', '>', '>=', '==', '!=')} {self.pick(x, '0', self.index)}",
            f"0 <= {i} < len({self.vector()})",
            f"{x} {self.pick('>', '!=', '<')} {self.pick('0', '3')}",
            f"({i}) % 3 == 0",
            f"float({self.element()}) > 1.0",
            lambda: f"({self.condition()}) {self.pick('and', 'or', '&', '|')} ({self.condition()})",
            lambda: f"not ({self.condition()})",
        )

    def bounds(self):
        i, x, y, v = self.counter(), self.outer(), self.outer(), self.vector()
        step = self.pick("2", "3", "-1", "-2", "k", "m")
        return self.pick(
            *("n", "n", "m", f"len({v})", f"len({v})", f"1, len({v}) - 1", "g.shape[1]", "3"),
            *(i, f"{i} + 1, {x}", f"{x} - {i}", f"{x}, {y}", f"{x}, {x} + {y}", f"-{x}, {x}"),
            *(f"{x} - 3, {x}", f"{x} - 1, -1, -1", f"0, {x}, {step}", f"{x}, {y}, {step}"),
            f"min({x}, len({v}))",
            f"max({i} - {x}, 0), min({i} + {x}, len({v}))",
        )

    def loop(self):
        i = self.fresh("i")
        first, last = [], []
        kind = self.random.random()
        if kind < 0.7:
            heading = f"for {i} in range({self.bounds()}):"
        elif kind < 0.76:
            heading, first = f"for {i}, x in enumerate({self.vector()}):", ["s += float(x)"]
        else:
            start, limit = self.pick("0", "0", "-1", self.counter), self.outer()
            test, step = f"{i} < {limit}", self.pick("1", "1", "2")
            if kind > 0.93:
                start, test, step = f"{limit} - 1", f"{i} {self.pick('>', '>=')} {start}", "-1"
            self.emit(f"{i} = {start}")
            heading = self.pick(f"while {test}:", "while True:")
            first = [f"if not {test}: break"] if heading == "while True:" else []
            self.pick(first, last, last).append(f"{i} += {step}")

        def body():
            for line in first:
                self.emit(line)
            self.indices.append(i)
            self.statements()
            self.indices.pop()
            for line in last:
                self.emit(line)

        self.block(heading, body)
        if heading.startswith("while"):
            self.emit(f"c += {i}")

    def statements(self):
        visible = len(self.vectors)
        for _ in range(self.pick(1, 1, 2, 2, 3)):
            self.statement()
        del self.vectors[visible:]

    def statement(self):
        compound = (self.loop, self.loop, self.branch, self.guarded_store) if self.depth < 4 else ()
        self.pick(self.store, self.store, self.update, self.leave, self.new_vector, *compound)

    def store(self):
        self.emit(f"{self.element()} {self.pick('=', '=', '+=')} {self.number()}")

    def guarded_store(self):
        i, v = self.index(), self.vector()
        guard = self.pick(f"0 <= {i} < len({v})", f"{i} < len({v})", f"{i} >= 0", f"{i} < n")
        self.block(f"if {guard}:", lambda: self.emit(f"{v}[{i}] += 1.0"))

    def update(self):
        self.emit(
            self.pick(
                *(f"s += {self.number()}", f"s = {self.number()}", "c += 1"),
                *(f"c += {self.index()}", f"c = {self.index()}", f"w[{self.index()}] = c"),
                f"{self.pick('n', 'k')} = {self.affine_index()}",
            )
        )

    def branch(self):
        self.block(f"if {self.condition()}:", self.statements)
        if self.random.random() < 0.4:
            self.block("else:", self.statements)

    def leave(self):
        way = self.pick(
            "break", "break", "continue", "continue", "return s, c, b", "raise KeyError"
        )
        self.block(f"if {self.condition()}:", lambda: self.emit(way))

    def new_vector(self):
        v, i, x = self.vector(), self.index(), self.outer()
        if self.random.random() < 0.25:
            other = self.vector()
            self.emit(f"{v}, {other} = {other}, {v}")
            return
        name = self.pick(self.fresh("v"), self.fresh("v"), v)
        value = self.pick(
            *(f"{v}[{i}:]", f"{v}[:{i}]", f"{v}[{i}:{x}]", f"{v}[::-1]", f"{v}[{i}::{x}]"),
            *(f"g[{i}]", f"g[:, {i}]", f"{v}.copy()", f"np.zeros(min({i}, 40))"),
            f"doubled({v}, {x} + 9)",
            f"{v} if {self.condition()} else np.ones(12)",
        )
        self.emit(f"{name} = {value}")
        self.vectors.append(name)

    def nest(self):
        for _ in range(self.pick(1, 1, 2)):
            self.loop()

    def stencil(self):
        """Loops whose first and last iterations wrap, clamp or skip an index."""

        def read(offset):
            near = f"i {self.pick('+', '-')} {offset}"
            return self.pick(
                *(f"a[i - {offset}]", f"a[({near}) % len(a)]", f"a[({near}) % n]", "a[c]"),
                *(f"a[max({near}, 0)]", f"a[min({near}, n - 1)]", f"b[n - 1 - ({near})]"),
                f"(a[{near}] if 0 <= {near} < n else 0.5)",
                f"(a[{near}] if i != {self.pick('0', 'n - 1')} else 0.5)",
            )

        def add(offsets):
            self.emit(f"{self.pick('s', 'b[i]')} += float({read(self.pick(*offsets))})")

        def statement():
            self.pick(
                lambda: add("0123"),
                lambda: add("0123"),
                lambda: self.block(f"for j in range({self.pick('3', '-1, 2')}):", lambda: add("j")),
                lambda: self.block("if a[i] > 2.0:", lambda: self.emit("c += 1")),
                lambda: self.emit(f"c = {self.pick('i', 'c - 1', '(c + 1) % n', 'min(c + 2, i)')}"),
            )

        bounds = self.pick("n", "n", "len(a)", "1, n", "n - 1", "-2, n", "k, n")
        self.block(f"for i in range({bounds}):", lambda: [statement() for _ in range(3)])

    def stream(self):
        """One long loop whose checks depend on its data."""

        def index():
            return self.pick(*"iiiiiiii", "i + 1", "i - 1", "i + k", "n - 1 - i", "2 * i", "k")

        def read():
            return f"float({self.vector()}[{index()}])"

        def value():
            x, y = read(), read()
            return self.pick(f"{x} / {y}", f"1.0 / {x}", f"{x} + {y}", f"math.sqrt(abs({x})) / {y}")

        def simple():
            self.emit(
                self.pick(
                    f"{self.vector()}[{index()}] {self.pick('=', '=', '+=')} {value()}",
                    f"{self.vector()}[{index()}] = {value()}",
                    f"w[{index()}] {self.pick('=', '+=')} int({read()})",
                    f"c += int({read()})",
                    f"s += {value()}",
                    f"s = max(s, {value()})",
                )
            )

        def guard():
            return self.pick(f"{read()} > 1.0", f"{read()} != 0.0", "k != 0", "i < m", "i != m")

        def body():
            for _ in range(self.pick(1, 2, 3)):
                if self.random.random() < 0.3:
                    both = f"({guard()}) {self.pick('&', '|', 'and')} ({guard()})"
                    self.block(f"if {self.pick(guard, guard, both)}:", simple)
                else:
                    simple()

        bounds = self.pick("n", "n", "1, n - 1", "k, n", "-n, 0", "0, n, 2", "n - 1, -1, -1")
        self.block(f"for i in range({bounds}):", body)

    def parallel(self):
        """A `prange` loop with exact arithmetic, whose iterations write only their own elements."""
        updates = {
            "c": self.pick(
                *("c += {}", "c -= {}", "c = {} + c", "c *= {} | 1", "c &= ~({} & 5)", "c |= {}"),
                *("c ^= {}", "c = min(c, {})", "c = max({}, c)", "c = c * 3 + {}", "c = {}"),
            ),
            "s": self.pick(
                *("s += float({} % 9)", "s -= float({} % 9)", "s = max(s, float({} % 99))"),
                *("s = min(s, float({} % 99) - 50.0)", "s *= 1.0 - 2.0 * float({} % 2)"),
            ),
        }

        def statement():
            i = self.counter()
            term = self.pick(f"({i} * 7 + k)", f"int(w[{i} % len(w)])", f"int(w[{i} - 1])", i)
            name = self.fresh("j")

            def inner():
                self.indices.append(name)
                statement()
                self.indices.pop()

            test = self.pick(f"{term} % 3 == 0", f"{term} > m", "k > 1", f"{term} < c")
            loop = f"for {name} in {self.pick('range', 'prange')}({self.pick('3', f'{i} % 4')}):"
            simple = (
                lambda: self.emit(updates["c"].format(term)),
                lambda: self.emit(updates["s"].format(term)),
                lambda: self.emit(f"b[i] += float({term} % 5)"),
                lambda: self.emit(f"b[i] = total(np.ones({term} % 4), {i} % 2 * ({term} % 4))"),
            )
            compound = (
                lambda: self.block(f"if {test}:", statement),
                lambda: self.block(loop, inner),
            )
            self.pick(*simple[:3], *simple, *(compound * 2 if self.depth < 4 else ()))

        self.indices.append("i")
        bounds = self.pick("n", "n", "len(b)", "1, n", "m, n", "0, n, 3", "n - 1, -1, -1")
        self.block(f"for i in prange({bounds}):", lambda: [statement() for _ in range(3)])

    def program(self, kind):
        getattr(self, kind)()
        body = "\n".join(self.lines)
        return f"def f({PARAMETERS}):\n    s = 0.0\n    c = 1\n{body}\n    return s, c, b\n"


def make_arguments(kind, seed, layout):
    """The same arguments each time. Also returns the buffers, whose margins show stray stores."""
    draw = random.Random(seed)
    data = np.random.default_rng(draw.getrandbits(32))
    size = draw.choice((0, 1, 2, 3, 5, 12, 12, 20, 33))
    if kind == "lanes":
        size = draw.choice((8, 11, 17, 26))
    elif kind in LONG_KINDS:
        size = draw.choice((40, 511, 513, 1024, 1500, 1500))
        size = 66_000 if draw.random() < 0.03 else size  # longer than a strip between polls
    step = {"dense": 1, "strided": 2, "reversed": -1}[layout]
    buffers = [data.integers(1, 9, 6 * size + 40) / 2 for _ in range(2)]
    buffers += [data.random((min(size, 33) + 2,) * 2), data.integers(-2, size + 1, 2 * size + 9)]

    def vector(buffer):
        length = max(draw.choice((size, size, size + 3, 2 * size + 3, 2 * size + 3, size - 1)), 0)
        return buffer[::step][draw.choice((8, 8, 9, 11)) :][:length]

    a = vector(buffers[0])
    b = vector(buffers[0 if kind != "parallel" and draw.random() < 0.25 else 1])
    for array in (a, b):
        if len(array) and draw.random() < 0.35:
            array[draw.randrange(len(array))] = draw.choice((0.0, 0.0, math.nan, math.inf))
    g = buffers[2][1:-1] if layout == "dense" else buffers[2].T[1:-1, 1:-1]

    def integer(*usual):
        if draw.random() < 0.12:
            return draw.choice(HUGE)
        return draw.choice((*usual, *usual, *usual, 0, -1, -3, size + 1))

    integers = integer(size, size, size // 2), integer(2, 3, size // 2), integer(0, 1, 2)
    return (a, b, g, buffers[3][4:-4], *integers), buffers


class TooLongError(BaseException):
    """The program would run for too long to compare. Its own handlers do not catch this."""


class _MachineIntegers(ast.NodeTransformer):
    """Makes every operation wrap as an int64 does, and every loop use up fuel."""

    def wrapped(self, node):
        return ast.Call(ast.Name("wrap", ast.Load()), [self.generic_visit(node)], [])

    visit_BinOp = visit_UnaryOp = wrapped

    def visit_AugAssign(self, node):
        target = ast.unparse(node.target)
        operation = ast.BinOp(ast.parse(target, mode="eval").body, node.op, node.value)
        return self.generic_visit(ast.Assign([node.target], operation))

    def fuelled(self, node):
        self.generic_visit(node).body.insert(0, ast.parse("burn()").body[0])
        return node

    visit_For = visit_While = fuelled


def _wrap(value):
    if type(value) is int and not -(2**63) <= value < 2**63:
        return (value + 2**63) % 2**64 - 2**63
    return value


def _checked_int(value):
    if _wrap(int(value)) != int(value):
        raise OverflowError
    return int(value)


def interpret(source, arguments, fuel):
    def burn():
        nonlocal fuel
        fuel -= 1
        if fuel < 0:
            raise TooLongError

    tree = ast.fix_missing_locations(_MachineIntegers().visit(ast.parse(HELPERS + source)))
    scope = {"np": np, "math": math, "prange": range, "wrap": _wrap, "burn": burn}
    scope |= {cast.__name__: lambda x, cast=cast: np.int64(x).astype(cast) for cast in CASTS}
    scope.update(int=_checked_int, abs=lambda value: _wrap(abs(value)))
    exec(compile(tree, "<reference>", "exec"), scope)
    try:
        return scope["f"](*arguments)
    finally:
        if fuel < 0:  # a `finally` clause of the program may have raised something else
            raise TooLongError


def _outcome(function, *arguments):
    try:
        s, c, b = function(*arguments)
    except (ArithmeticError, LookupError, NameError, ValueError) as error:
        return type(error)
    return repr(s), c, np.where(np.isnan(b), np.nan, b).tobytes()


def write(seed):
    return Writer(seed).program(KINDS[seed % len(KINDS)])


def compile_program(kind, seed, source=None):
    """A program's source and its dispatcher."""
    source = source or Writer(seed).program(kind)
    scope = {"np": np, "math": math, "prange": prange} | {cast.__name__: cast for cast in CASTS}
    exec(HELPERS + source, scope)
    return source, njit(parallel=kind == "parallel", cache=False)(scope["f"])


def compare(seed, calls=10, source=None, kind=None):
    """Asserts that one program does what CPython does, on several sets of arguments."""
    kind = kind or KINDS[seed % len(KINDS)]
    layout = ("dense", "dense", "dense", "strided", "reversed")[seed % 5]
    layout = "dense" if kind == "lanes" else layout
    source, compiled = compile_program(kind, seed, source)
    for call in range(calls // 2 if kind in LONG_KINDS else calls):
        arguments, want_buffers = make_arguments(kind, f"{seed}/{call}", layout)
        try:
            want = _outcome(interpret, source, arguments, 3000 + 2 * len(arguments[0]))
        except TooLongError:
            continue
        arguments, got_buffers = make_arguments(kind, f"{seed}/{call}", layout)
        live = _core.live_buffers()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ParallelWarning)
            got = _outcome(compiled, *arguments)
        sizes = [getattr(argument, "shape", argument) for argument in arguments]
        context = f"seed {seed}, call {call}, {layout} {sizes}:\n{source}"
        assert got == want, f"{got!s:.60} for {want!s:.60} in {context}"
        assert _core.live_buffers() == live, f"a leak in {context}"
        # Which other iterations of a parallel loop have run when one raises is unspecified.
        if kind != "parallel" or isinstance(want, tuple):
            for got_buffer, want_buffer in zip(got_buffers, want_buffers):
                assert np.array_equal(got_buffer, want_buffer, equal_nan=True), context
