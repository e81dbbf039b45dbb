"""Compares the programs of language_writer.py with CPython."""

import ast
import functools
import gc
import heapq
import random
import warnings
from collections import namedtuple

import numpy as np
from language_grammar import HELPERS
from language_writer import Writer

import mulga
from mulga import _core, int64, njit, types
from mulga.errors import ParallelWarning

CALLS = 8
FUEL = 5000
BOX_FIELDS = {"n": int64, "s": types.unicode_type, "a": int64[:], "xs": types.ListType(int64)}


class OutOfFuel(BaseException):
    """The program may never end. Its own handlers do not catch this."""


class _Fuelled(ast.NodeTransformer):
    def fuelled(self, node):
        self.generic_visit(node).body.insert(0, ast.parse("burn()").body[0])
        return node

    visit_For = visit_While = fuelled

    def visit_comprehension(self, node):
        self.generic_visit(node).ifs.insert(0, ast.parse("burn()", mode="eval").body)
        return node


@functools.cache
def _helpers(is_compiled):
    scope = {"np": np, "namedtuple": namedtuple, "reduce": functools.reduce}
    scope["heappush"] = heapq.heappush
    scope["prange"] = mulga.prange if is_compiled else range
    scope["jitclass"] = mulga.jitclass(BOX_FIELDS) if is_compiled else lambda cls: cls
    exec(HELPERS, scope)
    return scope


def _define(code, is_compiled, **names):
    scope = _helpers(is_compiled) | names
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SyntaxWarning)  # as about `return` in `finally`
        exec(compile(code, "<program>", "exec"), scope)
    return scope["f"]


def make_arguments(seed, call, scope):
    """Every parameter's value, of the same types for each call. Some share memory."""
    draw = random.Random(f"{seed}/{call}")

    def ints():
        return [draw.randint(-2, 6) for _ in range(draw.choice((1, 2, 2, 3, 6)))]

    def text():
        return draw.choice(("", "a", "7", "a,b", "b,a,", " 41 ", "naïve", "αβ,δ", "a😀"))

    size = draw.choice((2, 3, 4, 4, 5, 21))
    memory = np.array([draw.randint(-2, 8) for _ in range(3 * size)])
    a = memory[:size] if seed % 3 else memory[: 2 * size : 2]
    b = memory[draw.choice((0, 1, 2 * size, 2 * size)) :][:size]
    xs = ints()
    ys = draw.choice((xs, ints(), ints()))
    return {
        "memory": memory,
        **{"n": draw.randint(-1, 4), "m": draw.randint(-3, 6), "s": text(), "a": a, "b": b},
        **{"xs": xs, "ys": ys, "rows": [ints(), draw.choice((xs, ints())), ints()]},
        "words": [text() for _ in range(draw.randint(1, 4))],
        "table": dict(zip(ints(), ints())),
        "groups": {"a": draw.choice((ys, ints())), text(): ints()},
        "seen": set(ints()),
        "pair": scope["Pair"](draw.randint(0, 3), text()),
        "box": scope["Box"](draw.randint(0, 3), text(), draw.choice((a, memory[1:4]))),
    }


def plain(value):
    """The value as data that can be compared, whichever side made it."""
    if isinstance(value, np.ndarray):
        return str(value.dtype), value.tolist()
    if type(value).__name__ == "Box":
        return "Box", *(plain(getattr(value, name)) for name in BOX_FIELDS)
    if isinstance(value, dict):
        return "dict", [(key, plain(item)) for key, item in value.items()]
    if isinstance(value, set):
        return "set", sorted(value)
    if isinstance(value, tuple):
        return type(value).__name__, *map(plain, value)
    if isinstance(value, (list, mulga.typed.List)):
        return [plain(item) for item in value]
    return repr(value)


def _outcome(function, parameters, arguments):
    """What the call gives or raises, and what its arguments hold afterwards."""
    try:
        result = plain(function(*(arguments[name] for name in parameters)))
    except mulga.errors.TypingError:
        raise
    except Exception as error:
        is_own = type(error).__name__ == "Stop"
        result = type(error).__name__, error.args if is_own else ()
    return {"result": result} | {name: plain(arguments[name]) for name in ("memory", *parameters)}


def _interpret(source, parameters, arguments):
    """The outcome under CPython, or None if there is none in time."""
    fuel = FUEL

    def burn():
        nonlocal fuel
        fuel -= 1
        if fuel < 0:
            raise OutOfFuel
        return True

    tree = ast.fix_missing_locations(_Fuelled().visit(ast.parse(source)))
    try:
        outcome = _outcome(_define(tree, False, burn=burn), parameters, arguments)
    except OutOfFuel:
        return None
    return outcome if fuel >= 0 else None


def write(seed):
    return Writer(seed).program()


def compare(seed, source=None):
    """Asserts that one program does what CPython does, on several sets of arguments."""
    writer = Writer(seed)
    source, parameters = source or writer.program(), writer.parameters
    compiled = njit(parallel=writer.is_parallel, cache=False)(_define(source, True))
    for call in range(CALLS):
        want = _interpret(source, parameters, make_arguments(seed, call, _helpers(False)))
        if want is None:
            continue
        live = _core.live_buffers()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ParallelWarning)
            got = _outcome(compiled, parameters, make_arguments(seed, call, _helpers(True)))
        for name in want:
            assert got[name] == want[name], f"call {call}, {name}: {got[name]} for {want[name]}"
        if _core.live_buffers() > live:
            gc.collect()
        assert _core.live_buffers() <= live, f"a leak in call {call}"
