"""Guards speed by counting what is left in the code, not by timing it."""

import math
import re

import numpy as np
import pytest
from oracle import check

from mulga import _core, njit, prange


def final_ir(function, *args, **options):
    compiled = check(function, args, ulps=4, **options)
    return _core.generate_text(compiled, _core.specializations(compiled)[0][0], "ir")


def hot_loops(text):
    """The text of each innermost loop that is not a cold copy."""
    loops = []
    for function in text.split('fn "')[1:]:
        blocks = re.split(r"^(?=b\d)", function, flags=re.MULTILINE)[1:]
        edges = [re.search(r"-> (.*)|$", block)[1] or "" for block in blocks]
        successors = [set(map(int, re.findall(r"\d+", edge))) for edge in edges]
        # Blocks are numbered in reverse post-order, so only a latch jumps back.
        latches = {to: at for at, targets in enumerate(successors) for to in targets if to <= at}
        for header, latch in latches.items():
            body, pending = {header}, [latch]
            while pending:
                if (block := pending.pop()) not in body:
                    body.add(block)
                    pending += [at for at, targets in enumerate(successors) if block in targets]
            if body & latches.keys() == {header} and " cold" not in blocks[header].split("\n")[0]:
                loops.append("".join(blocks[block] for block in sorted(body)))
    assert loops
    return loops


def overhead(text):
    pattern = r"\b(?:check|index|wrapindex|raise|poll|retain|release|call)\b"
    return [found for loop in hot_loops(text) for found in re.findall(pattern, loop)]


def axpy(x, y):
    for i in range(len(x)):
        y[i] += 2.0 * x[i]


def parallel_axpy(x, y):
    for i in prange(len(x)):
        y[i] += 2.0 * x[i]


def reverse(x, y):
    for i in range(len(x) - 1, -1, -1):
        y[-1 - i] = x[i]


def quotients(x, y):
    for i in range(len(x)):
        y[i] = y[i] / x[i]


def flat(x, y):
    width = len(x) // 4
    for i in range(4):
        for j in range(width):
            y[i * width + j] = x[j * 4 + i]


def window(x, y):
    for i in range(len(y)):
        for j in range(max(i - 20, 0), min(i + 20, len(x))):
            y[i] += x[j]


def triangle(x, y):
    for i in range(len(x)):
        for j in range(i + 1, len(x)):
            y[j - i] += x[i] * x[j]


def _difference(a, i):
    return a[i + 1] - a[i - 1]


def through_helper(x, y):
    for i in range(1, len(x) - 1):
        y[i] = _difference(x, i)


def swapping(x, y):
    x, y = x.copy(), y.copy()
    for _ in range(len(x)):
        for i in range(1, len(x)):
            y[i] = x[i - 1] + 1.0
        x, y = y, x
    return x


def stencil(x, y):
    for i in range(1, x.shape[0] - 1):
        for j in range(1, x.shape[1] - 1):
            y[i, j] = x[i - 1, j] + x[i + 1, j] + x[i, j - 1] + x[i, j + 1]


def product(x, y):
    for i in range(x.shape[0]):
        for k in range(x.shape[1]):
            for j in range(x.shape[1]):
                y[i, j] += x[i, k] * x[k, j]


def rows(x, y):
    for source, target in zip(x, y):
        for j, value in enumerate(source):
            target[j] = value + 1.0


def operands(function):
    shape = (8, 8) if function in (stencil, product, rows) else (64,)
    return np.arange(1.0, 65.0).reshape(shape), np.ones(shape)


VECTORISED = [axpy, reverse, quotients, through_helper, swapping, stencil, product, rows]


@pytest.mark.parametrize("function", [*VECTORISED, flat, window, triangle])
def test_hot_loop_has_no_checks_polls_or_counts(function):
    assert overhead(final_ir(function, *operands(function))) == []


def test_parallel_body_has_no_checks():
    assert overhead(final_ir(parallel_axpy, *operands(axpy), parallel=True)) == []


def test_only_the_index_from_data_is_checked():
    def gather(x, where, y, n):
        for i in range(n):
            y[i] = x[where[i]]

    arguments = np.arange(4.0), np.array([3, -1, 0]), np.zeros(3), 3
    assert overhead(final_ir(gather, *arguments)) == ["index"]


def test_proven_loop_needs_no_checked_copy():
    def smooth(a):
        for i in range(1, len(a)):
            a[i] += a[i - 1] + a[i % len(a)]

    assert "IndexError" not in final_ir(smooth, np.arange(9.0))


def llvm_of(function, *args, **options):
    compiled = njit(**options)(function)
    compiled(*args)
    return compiled.inspect_llvm(compiled.signatures[0])


@pytest.mark.parametrize("function", VECTORISED)
def test_stores_are_vectorised(function):
    assert re.search(r"store <\d+ x double>", llvm_of(function, *operands(function)))


@pytest.mark.parametrize("name", ["exp", "log", "sin"])
def test_maths_calls_are_vectorised(name):
    function = getattr(math, name)

    def apply(x, y):
        for i in range(len(x)):
            y[i] = function(x[i]) / x[i]

    assert re.search(rf"call .*<\d+ x double> @Sleef_\w*{name}", llvm_of(apply, *operands(apply)))


def test_float_sum_is_reordered_only_under_fastmath():
    def total(a):
        s = 0.0
        for x in a:
            s += x
        return s

    vector_sum = r"fadd [a-z ]*<\d+ x double>"
    assert not re.search(vector_sum, llvm_of(total, np.ones(9)))
    assert re.search(vector_sum, llvm_of(total, np.ones(9), fastmath=True))


def test_views_allocate_nothing():
    def corners(g):
        s = 0.0
        for i in range(len(g)):
            s += g[i][::-1][0] + g.T[i, 1:][0] + g.reshape(-1)[i]
        return s, g[1:, ::2]

    before = _core.total_buffers()
    check(corners, (np.arange(16.0).reshape(4, 4),))
    assert _core.total_buffers() == before


def test_swapping_arrays_copies_nothing():
    before = _core.total_buffers()
    check(swapping, operands(swapping))
    assert _core.total_buffers() == before + 2
