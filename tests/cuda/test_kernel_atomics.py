"""`cuda.atomic`."""

import numpy as np
import pytest

from mulga import TypingError, cuda

INTEGERS = ["i4", "u4", "i8", "u8"]
NUMBERS = [*INTEGERS, "f4", "f8"]
# What each stores, given the old value and the argument.
RULES = {
    "add": (NUMBERS, np.add),
    "sub": (NUMBERS, np.subtract),
    "and_": (INTEGERS, np.bitwise_and),
    "or_": (INTEGERS, np.bitwise_or),
    "xor": (INTEGERS, np.bitwise_xor),
    "min": (NUMBERS, lambda old, x: np.where(x < old, x, old)),
    "max": (NUMBERS, lambda old, x: np.where(x > old, x, old)),
    "nanmin": (NUMBERS, np.fmin),
    "nanmax": (NUMBERS, np.fmax),
    "inc": (["u4", "u8"], lambda old, x: np.where(old >= x, 0, old + 1)),
    "dec": (["u4", "u8"], lambda old, x: np.where((old == 0) | (old > x), x, old - 1)),
    "exch": (NUMBERS, lambda old, x: x),
}


def all_pairs(dtype):
    if np.dtype(dtype).kind == "f":
        values = np.array([0, 1.5, -2, np.inf, np.nan], dtype)
    else:
        values = np.array([0, 1, 6, np.iinfo(dtype).max, np.iinfo(dtype).min], dtype)
    return (np.ravel(grid).copy() for grid in np.meshgrid(values, values))


@pytest.mark.parametrize(
    ("name", "dtype"), [(name, dtype) for name, (dtypes, _) in RULES.items() for dtype in dtypes]
)
def test_stores_by_its_rule_and_gives_the_old_value(name, dtype):
    change = getattr(cuda.atomic, name)

    @cuda.jit
    def kernel(targets, values, olds, from_shared):
        i = cuda.threadIdx.x
        tile = cuda.shared.array((2, 32), targets.dtype)
        tile[1, i] = targets[i]
        change(tile, (1, i), values[i])
        from_shared[i] = tile[1, i]
        olds[i] = change(targets, i, values[i])

    before, values = all_pairs(dtype)
    targets, olds, from_shared = before.copy(), np.zeros_like(before), np.zeros_like(before)
    kernel[1, len(before)](targets, values, olds, from_shared)
    with np.errstate(invalid="ignore"):
        expected = RULES[name][1](before, values)
    np.testing.assert_array_equal(olds, before)
    np.testing.assert_array_equal(targets, expected)
    np.testing.assert_array_equal(from_shared, expected)


def test_no_update_is_lost():
    @cuda.jit
    def kernel(values, counts, extremes, tickets):
        i = cuda.grid(1)
        tickets[i] = cuda.atomic.add(counts, -1, 1)
        cuda.atomic.add(counts, i % 3, 1)
        cuda.atomic.min(extremes, 0, values[i])
        cuda.atomic.nanmax(extremes, 1, values[i])

    values = np.random.default_rng(0).normal(size=600)
    counts, extremes, tickets = np.zeros(4, "i4"), np.array([0, np.nan]), np.zeros(600, "i4")
    kernel[6, 100](values, counts, extremes, tickets)
    assert counts.tolist() == [200, 200, 200, 600]
    assert extremes.tolist() == [values.min(), values.max()]
    assert sorted(tickets) == list(range(600))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_one_thread_wins_a_compare_and_swap(dtype):
    @cuda.jit
    def kernel(first, grid, won):
        i = cuda.grid(1)
        won[0, i] = cuda.atomic.compare_and_swap(first, 7, i + 10) == 7
        won[1, i] = cuda.atomic.cas(grid, (1, 0), 7, i + 10) == 7

    first, grid, won = np.full(1, 7, dtype), np.full((2, 2), 7, dtype), np.zeros((2, 64), bool)
    kernel[2, 32](first, grid, won)
    assert won.sum(axis=1).tolist() == [1, 1]
    assert first[0] == won[0].argmax() + 10
    assert grid.tolist() == [[7, 7], [won[1].argmax() + 10, 7]]


def test_a_field_of_records():
    @cuda.jit
    def kernel(records):
        cuda.atomic.add(records["total"], 1, 2)

    records = np.zeros(2, np.dtype([("tag", "u1"), ("total", "f8")], align=True))
    kernel[1, 5](records)
    assert records.tolist() == [(0, 0), (0, 10)]


@pytest.mark.parametrize(
    ("function", "signature", "message"),
    [
        (lambda a: cuda.atomic.add(a, 0, 1), "int16[:]", "integers or floats of 32 or 64 bits"),
        (lambda a: cuda.atomic.xor(a, 0, 1), "float64[:]", "takes integers of"),
        (lambda a: cuda.atomic.inc(a, 0, 1), "int32[:]", "takes unsigned integers"),
        (lambda a: cuda.atomic.add(a, 0, 1), "int32[:, :]", "an integer for each axis"),
        (lambda a: cuda.atomic.add(a, 0.5, 1), "int32[:]", "an integer for each axis"),
        (lambda a: cuda.atomic.add(a[0], 0, 1), "int32[:]", "takes an array"),
        (lambda a: cuda.atomic.add(a, 0, 1j), "float64[:]", "a real number"),
        (lambda a: cuda.atomic.cas(a, 0, 0.5, 1), "int32[:]", "compares with an integer"),
    ],
)
def test_refusals(function, signature, message):
    with pytest.raises(TypingError, match=message):
        cuda.compile(function, f"({signature},)")
