"""Integer division takes a different form for each thing that is known about its operands."""

import numpy as np
import pytest
from oracle import check

EDGES = [0, 1, 2, 6, 7, 8, 2**31 - 1, 2**31, 2**63 - 1]
NUMBERS = [*EDGES, *(-n for n in EDGES)]


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int32", "uint32", "int64"])
def test_elements_by_constants(dtype):
    def divide(a):
        out = np.empty((4, len(a)), np.int64)
        for i in range(len(a)):
            x = int(a[i])
            out[0, i], out[1, i] = x // 7, x % 7
            out[2, i], out[3, i] = x // 8, x % 8
        return out

    info = np.iinfo(dtype)
    a = np.random.default_rng(0).integers(info.min, info.max, 200, dtype, endpoint=True)
    a[:2] = info.min, info.max
    check(divide, (a,))


def test_operands_of_either_sign():
    check(lambda a, b: (a // b, a % b), *[(a, b) for a in NUMBERS for b in NUMBERS])


@pytest.mark.parametrize("size", [0, 32, 33, 34, 35])
def test_a_quotient_as_an_index(size):
    def spread(a, out, shift):
        for i in range(len(out)):
            out[i] = a[(i + shift) // 3]

    check(spread, *[(np.arange(size), np.zeros(100, int), shift) for shift in (-200, -4, 0, 2, 3)])


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "int32", "uint32", "int64", "uint64"])
def test_an_array_by_one_number(dtype):
    info, rng = np.iinfo(dtype), np.random.default_rng(0)
    edges = [n for n in (*NUMBERS, info.min, info.max - 1, info.max) if info.min <= n <= info.max]
    drawn = rng.integers(info.min, info.max, 200, dtype) >> rng.integers(0, info.bits, 200, dtype)
    a = np.concatenate([np.array(edges, dtype), drawn])
    check(lambda a, b: (a // b, a % b, np.divmod(a, b)), *[(a, b) for b in a])
    check(lambda a: (a // 7, a % 7, a // 8, a % 8, a // 1, a // 0, a % 0), (a,))
    if info.min < 0:
        check(lambda a: (a // -7, a % -7, a // -8, a // -1, a % -1), (a,))
