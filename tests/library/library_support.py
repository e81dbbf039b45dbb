"""What the library's tests share: sample values, and ways to check many cases with one compile."""

import cmath
import itertools
import math
import operator
import random

import numpy as np
from oracle import assert_same, outcome

from mulga import njit

INF = math.inf
NAN = math.nan
DTYPES = (
    "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float16",
    "float32", "float64", "complex64", "complex128",
)  # fmt: skip
FLOATS = (
    0.0, -0.0, 0.1, 0.5, -0.5, 1.0, -1.0, 1.5, 2.0, -2.5, 3.0, -7.25, 100.5, 709.5, -800.0, 1e22,
    1e-10, 5e-324, -1e-310, 1.7e308, -1e300, INF, -INF, NAN,
)  # fmt: skip
INTEGERS = (0, 1, -1, 2, -3, 6, 15, -25, 250, 2**31, -(2**53) - 1, 2**63 - 1, -(2**63) + 1)
_MODULES = {"cmath": cmath, "math": math, "np": np, "operator": operator, "random": random}


def function_of(parameters, *expressions):
    """The function that returns the tuple of the expressions' values."""
    items = "".join(f"{expression}, " for expression in expressions)
    return eval(f"lambda {parameters}: ({items})", dict(_MODULES))


def pairs(values):
    return list(itertools.product(values, repeat=2))


def compare(function, calls, ulps=0, same=assert_same, **options):
    """Like `oracle.check` for a function that only reads, so that arrays can keep their strides."""
    compiled = njit(**options)(function)
    for args in calls:
        try:
            same(outcome(compiled, *args)[0], outcome(function, *args)[0], ulps)
        except Exception as error:
            error.add_note(f"arguments: {args!r}")
            raise
    return compiled


def assert_same_layout(got, want, ulps=0):
    """For tuples of arrays: also the strides agree, wherever they matter."""
    assert_same(got, want, ulps)
    for a, b in zip(got, want) if isinstance(want, tuple) else ():
        for count, got_stride, want_stride in zip(a.shape, a.strides, b.strides):
            assert got_stride == want_stride or count == 1 or a.size == 0, (a.strides, b.strides)


def differs(got, want, ulps=0):
    """Where two arrays of one dtype differ by more than the ulps, or in a NaN or a zero's sign."""
    if want.dtype.kind == "c":
        return differs(got.real, want.real, ulps) | differs(got.imag, want.imag, ulps)
    if want.dtype.kind != "f":
        return got != want
    with np.errstate(all="ignore"):
        near = np.abs(got - want) <= ulps * np.spacing(np.abs(want))
    same = ((got == want) | near) & (np.signbit(got) == np.signbit(want))
    return ~(same | (np.isnan(got) & np.isnan(want)))


def assert_no_differences(found):
    """Takes tuples of a name, the inputs, the results, the right results and where they differ."""
    reports = [
        f"{name}: {wrong.sum()} wrong, such as "
        + "; ".join(f"{inputs[i]} gave {got[i]!r}, not {want[i]!r}" for i in wrong.nonzero()[0][:3])
        for name, inputs, got, want, wrong in found
        if wrong.any()
    ]
    assert not reports, "\n".join(reports)


def layouts(dtype="float64"):
    """Arrays of rank 3 with distinct elements, laid out in every kind of way."""
    base = np.arange(4 * 6 * 4).astype(dtype).reshape(4, 6, 4)
    return [
        base,
        base.T,
        base[::2, 1::2],
        base[::-1, :, ::-2],
        base.transpose(1, 2, 0),
        base[:, ::2].T,
        base[:, :1, ::3].transpose(2, 1, 0),
        base[:0],
    ]
