"""Random kernels with barriers, against the same source run as one generator for each thread."""

import contextlib
import random
import re
from types import SimpleNamespace

import numpy as np
import pytest

from mulga import cuda

BLOCKS = 3
SHAPES = [(1, 1), (5, 3), (16, 2), (43, 1)]
PROLOGUE = """
def kernel(out, data, buffer_size):
    buffer = cuda.shared.array(64, np.int64)
    x, block = cuda.threadIdx.x, cuda.blockIdx.x
    t = cuda.threadIdx.y * cuda.blockDim.x + x
    a, b, c, u, v = data[t], t + 0, 1, block + 0, 2
    buffer[t] = 0
    cuda.syncthreads()
"""


class Writer:
    """`u` and `v` are the same in all threads of a block, and only they decide about barriers."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.shared = ["u", "v", "block", "3", *["data[block]"] * (seed % 3 == 0)]

    def value(self, is_shared):
        names = self.shared if is_shared else [*self.shared, *"abcxtabc", "data[(a + t) % 64]"]
        left, right = self.rng.choice(names), self.rng.choice(names)
        return self.rng.choice([left, f"({left} {self.rng.choice('+-*^')} {right}) % 23"])

    def test(self, is_shared):
        tests = [
            f"{self.value(is_shared)} {self.rng.choice(['<', '<=', '==', '!=', '>'])} "
            f"{self.value(is_shared)}"
            for _ in range(self.rng.choice([1, 1, 2]))
        ]
        return self.rng.choice([" and ", " or "]).join(tests)

    def suite(self, depth, together, may_leave):
        count = self.rng.randint(1, 3) if depth else 6
        lines = [self.statement(depth, together, may_leave) for _ in range(count)]
        return ["    " + line for statement in lines for line in statement]

    def statement(self, depth, together, may_leave):
        """`together` says whether all live threads get here, and `may_leave` who may break."""
        rng = self.rng
        own = rng.choice("abc")
        kinds = ["own", "store"] + ["if", "if", "for", "return"] * (depth < 3)
        kinds += ["shared", "exchange", "exchange", "count"] * together + ["leave"] * bool(
            may_leave
        )
        is_shared = together and rng.random() < 0.7
        match rng.choice(kinds):
            case "own":
                return [f"{own} = {self.value(False)}"]
            case "shared":
                return [rng.choice([f"u = {self.value(True)}", "u, v = v, u"])]
            case "store":
                return [f"out[block, t] = (out[block, t] * 3 + {self.value(False)}) % 1009"]
            case "exchange":
                read = f"{own} = buffer[(t + {self.value(False)}) % buffer_size]"
                return [
                    f"buffer[t] = {self.value(False)}",
                    "cuda.syncthreads()",
                    read,
                    "cuda.syncthreads()",
                ]
            case "count":
                return [f"{own} = 0 + cuda.syncthreads_count({self.test(False)})"]
            case "return":
                return [f"if {self.value(is_shared)} == {rng.randint(1, 9)}:", "    return"]
            case "leave" if together or may_leave == "any":
                test = self.test(may_leave == "all")
                return [f"if {test}:", "    " + rng.choice(["break", "continue"])]
            case "for":
                body = self.suite(depth + 1, is_shared, "all" if is_shared else "any")
                return [
                    f"for {'v' if is_shared else own} in range({self.value(is_shared)} % 4):",
                    *body,
                ]
            case _ if depth < 3:
                lines = [
                    f"if {self.test(is_shared)}:",
                    *self.suite(depth + 1, is_shared, may_leave),
                ]
                if rng.random() < 0.5:
                    lines += ["else:", *self.suite(depth + 1, is_shared, may_leave)]
                return lines
        return ["pass"]

    def source(self):
        last = "    out[block, t] += a + 2 * b + 3 * c + 5 * u + 7 * v"
        return PROLOGUE + "\n".join([*self.suite(0, True, None), last])


def simulate(source, shape, *arguments):
    source = re.sub(r"cuda\.syncthreads(?:_count)?\((.*)\)", r"(yield \1)", source)
    code = compile(source, "<simulated>", "exec")
    for block in range(BLOCKS):
        buffer = [0] * 64
        threads = []
        for y, x in np.ndindex(shape[::-1]):
            place = SimpleNamespace(
                threadIdx=SimpleNamespace(x=x, y=y),
                blockIdx=SimpleNamespace(x=block),
                blockDim=SimpleNamespace(x=shape[0]),
                shared=SimpleNamespace(array=lambda *_, buffer=buffer: buffer),
            )
            scope = {"cuda": place, "np": np}
            exec(code, scope)
            threads.append(scope["kernel"](*arguments))
        run_to_the_end(threads)


def run_to_the_end(threads):
    count = None
    while threads:
        votes = {}
        for thread in threads:
            with contextlib.suppress(StopIteration):
                votes[thread] = bool(thread.send(count))
        threads, count = list(votes), sum(votes.values())


def write(seed):
    return Writer(seed).source()


def compare(seed, source):
    scope = {"cuda": cuda, "np": np}
    exec(source, scope)
    kernel = cuda.jit(scope["kernel"], debug=seed % 10 == 7)
    data = np.random.default_rng(seed).integers(10, size=64)
    for shape in SHAPES:
        threads = shape[0] * shape[1]
        actual, expected = np.zeros((2, BLOCKS, threads), np.int64)
        simulate(source, shape, expected, data.tolist(), threads)
        kernel[BLOCKS, shape](actual, data, threads)
        np.testing.assert_array_equal(actual, expected, err_msg=source)


@pytest.mark.cpu_device
@pytest.mark.parametrize("seed", range(12))
def test_random_kernel(seed):
    compare(seed, write(seed))
