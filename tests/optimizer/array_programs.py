"""Compares random array programs with NumPy: results, exceptions and what the arguments hold."""

import ast
import functools
import random
import warnings

import numpy as np
from array_writer import HELPERS, Writer

from mulga import _core, njit, prange
from mulga._typeof import exact_type
from mulga.errors import ParallelWarning

SHORT = (0, 1, 1, 2, 3, 4, 5, 9, 17, 40)
#: Past the sizes of a buffer, a band, a tile and a thread's share.
LONG = ((300, 70), (9000, 3), (3, 9000), (70000, 1), (1100, 9))
LONG_SQUARES = ((130, 130), (270, 270))
LAYOUTS = ("C", "C", "F", "strided", "reversed", "unaligned")
ALIASINGS = ("none", "none", "same", "shifted", "mirrored", "rows")


class _CopiedValues(ast.NodeTransformer):
    """NumPy misses some overlaps of an assignment's two sides, as in `a[::2] = a[:3]`."""

    def visit_Assign(self, node):
        if isinstance(node.targets[0], ast.Subscript) and "kept" not in ast.unparse(node.targets):
            node.value = ast.Call(ast.parse("np.copy", mode="eval").body, [node.value], [])
        return node


def _define(code, dtype, loop):
    scope = {"np": np, "T": getattr(np, dtype), "prange": loop}
    exec(compile(code, "<program>", "exec"), scope)
    return scope["f"]


def laid_out(values, layout):
    """An array of those values, and one more along its first axis to shift a view by."""
    if layout == "strided":
        array = np.zeros([2 * length for length in values.shape], values.dtype)
        array = array[(slice(None, None, 2),) * values.ndim]
    elif layout == "unaligned":
        array = np.zeros(values.nbytes + 1, np.uint8)[1:].view(values.dtype).reshape(values.shape)
    elif layout == "swapped":
        array = np.zeros(values.shape, values.dtype.newbyteorder())
    else:
        array = np.zeros(values.shape, values.dtype, "F" if layout == "F" else "C")
    array = np.flip(array) if layout == "reversed" else array
    array[...] = values
    return array


def _sizes(choose, flavour, size):
    if size == "typical":
        return (5, 5) if flavour == "square" else (5, 4)
    if flavour == "small":
        return choose((4, 5, 9)), choose((4, 5, 9))
    if size == "long":
        return choose(LONG_SQUARES if flavour == "square" else LONG)
    n = choose(SHORT)
    return n, n if flavour == "square" else choose(SHORT)


def make_arguments(writer, seed, layouts, size):
    choose = random.Random(seed).choice
    numbers = np.random.default_rng(choose(range(1000)))
    n, m = _sizes(choose, writer.flavour, size)

    def make(layout, *shape):
        return laid_out(numbers.integers(-9, 10, shape).astype(writer.dtype), layout)

    # One call in four has an array that broadcasts at run time, or does not fit.
    odd = choose(("b", "rows", "columns", "misfit", "index") + ("none",) * 15)
    odd = "none" if size == "typical" else odd
    a = make(layouts[0], n + 1)
    g = make(layouts[1], n + 1, m)
    b = make(layouts[2], {"b": 1, "misfit": n + 2}.get(odd, n))
    h = make(layouts[3], 1 if odd == "rows" else n, 1 if odd == "columns" else m)
    if layouts[4] == "broadcast":
        v = np.broadcast_to(make("C", 1), m)
    else:
        v = make(layouts[4], m)
    aliasing = layouts[5]
    if aliasing == "same":
        b, h = a[:n], g[:n]
    elif aliasing == "shifted":
        b, h = a[1:], g[1:]
    elif aliasing == "mirrored":
        b, h = a[:n][::-1], g[:n].T if writer.flavour == "square" else g[:n][::-1]
    elif aliasing == "rows":
        b, v = g[1:, 0] if m > 0 else a[1:], g[0]
    w = numbers.integers(-n, max(n, 1), n)
    w[-1:] += 2 * n * (odd == "index")
    return a[:n], b, g[:n], h, v, w, choose((0, 1, 2, 3)), 0


def _outcome(function, arguments):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ParallelWarning)
        try:
            return function(*arguments)
        except (IndexError, ValueError) as error:
            return error.with_traceback(None)


def _agree(got, want):
    if isinstance(want, Exception) or isinstance(got, Exception):
        # A gather checks its indices as late as it can, so a later shape error may come first.
        return type(got) is type(want) or (type(got), type(want)) == (ValueError, IndexError)
    if isinstance(want, (tuple, list)):
        return len(got) == len(want) and all(map(_agree, got, want))
    is_array = isinstance(want, np.ndarray)
    return np.array_equal(got, want) and (not is_array or got.dtype.name == want.dtype.name)


def write(seed):
    return Writer(seed).program()


def compare(seed, signatures=1, calls=12, source=None):
    """Asserts that one program does what NumPy does, on several sets of arguments."""
    writer = Writer(seed)
    whole = writer.program()  # in any case, since the layouts are drawn after it
    source = source or whole
    tree = ast.fix_missing_locations(_CopiedValues().visit(ast.parse(HELPERS + source)))
    reference = _define(tree, writer.dtype, range)
    function = _define(HELPERS + source, writer.dtype, prange)

    @functools.cache
    def compile_for(types):
        return njit(types, parallel=writer.is_parallel, cache=False)(function)

    choose = writer.random.choice
    for signature in range(signatures):
        layouts = ["C" if seed % 2 == signature else choose(LAYOUTS) for _ in range(4)]
        layouts += [choose((*LAYOUTS, "broadcast", "swapped")), choose(ALIASINGS)]
        typical = make_arguments(writer, "", layouts, "typical")
        for call in range(calls):
            size = "long" if call % 4 == 3 else "short"
            recipe = (writer, f"{seed}/{signature}/{call}", layouts, size)
            arguments, expected = make_arguments(*recipe), make_arguments(*recipe)
            compiled = compile_for(tuple(map(_declared_type, arguments, typical)))
            sizes = [getattr(argument, "shape", argument) for argument in arguments]
            context = f"call {recipe[1]}, {writer.dtype}, {layouts}, {sizes}:\n{source}"
            _compare_call(compiled, arguments, _outcome(reference, expected), expected, context)


def _declared_type(argument, typical):
    """A short array may happen to be contiguous, which is not worth another compilation."""
    return exact_type(typical if getattr(exact_type(typical), "layout", "") == "A" else argument)


def _compare_call(compiled, arguments, want, expected, context):
    live = _core.live_buffers()
    got = _outcome(compiled, arguments)
    if isinstance(got, IndexError) and str(got).endswith("boolean axis is 0"):
        return  # NumPy lets an empty mask have any shape
    assert _agree(got, want), f"{got!s:.200} for {want!s:.200} in {context}"
    assert _agree(arguments, expected), f"the arguments differ after {context}"
    del got
    assert _core.live_buffers() == live, f"a leak in {context}"
