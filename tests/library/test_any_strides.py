"""Elementwise operations, assignment and reductions on arrays of random shapes and strides."""

import pytest
from array_strategies import (
    broadcastable,
    check_code,
    generators,
    quick,
    room_for,
    shapes,
    strided,
    values,
    view_in,
)
from hypothesis import given
from hypothesis import strategies as st

#: For each rank, shapes that are past a buffer, a band or a tile.
LARGE = {
    1: [(5000,), (70001,)],
    2: [(130, 130), (3, 9000), (9000, 2)],
    3: [(30, 30, 30), (2, 5000, 2), (1, 3, 4200)],
}


def small_or_large(rank):
    return st.one_of(shapes(rank), shapes(rank), st.sampled_from(LARGE[rank]))


@pytest.mark.parametrize(
    ("first", "second", "rank"),
    [
        ("float64", "float64", 1),
        ("float32", "int16", 2),
        ("uint8", "int8", 3),
        ("complex64", ">f8", 2),
        ("float16", "bool", 1),
    ],
)
@quick
@given(st.data(), generators)
def test_elementwise(first, second, rank, data, rng):
    shape = data.draw(small_or_large(rank))
    a = strided(rng, broadcastable(rng, shape), first, has_nans=True)
    b = strided(rng, broadcastable(rng, shape), second, has_nans=True)
    c = strided(rng, broadcastable(rng, shape[-1:]), first)
    check_code("t = a * b; return np.where(t != c, np.maximum(t, c), a) - t", a=a, b=b, c=c)


@pytest.mark.parametrize(
    ("statement", "dtype", "rank"),
    [
        ("a[...] = {b}", "int16", 1),
        ("a[...] = {b}", "complex128", 3),
        ("a[...] = {b}", ">i4", 2),
        ("a += {b}", "float64", 1),
        ("a[...] = {b} * 2 - {c}", "int32", 2),
        ("np.subtract({b}, {c}, out=a)", "uint8", 3),
        ("np.add({b}, 1, out=a, where={c} > 0)", "float32", 2),
        ("a[{b} > {c}] = 7", "int64", 2),
        ("np.sum({b}[None] + {c}, axis=0, out=a)", "int64", 1),
        ("np.cumsum({b}, axis=-1, out=a)", "float64", 2),
    ],
)
@quick
@given(st.data(), generators)
def test_overlap(statement, dtype, rank, data, rng):
    shape = data.draw(small_or_large(rank))
    memory = values(rng, 2 * room_for(shape), dtype)
    seed = rng.integers(2**32)

    def view():
        """Most have the target's strides, as the operands of a stencil do."""
        own = rng if rng.random() < 0.3 else type(rng)(type(rng.bit_generator)(seed))
        shift = rng.choice([0, 0, 1, 2, shape[-1], 2 * shape[-1], room_for(shape) // 9])
        return view_in(own, memory[shift:], shape)

    reference = statement.format(b="b.copy()", c="c.copy()")
    check_code(statement.format(b="b", c="c"), reference=reference, a=view(), b=view(), c=view())


@pytest.mark.parametrize(
    ("expression", "dtype"),
    [
        ("a.sum(), a.sum(axis)", "float32"),
        ("a.sum((axis, other), keepdims=True, initial=3)", "int8"),
        ("np.sum(a, axis, where=mask)", "complex128"),
        ("np.prod(a, (0, 2), where=mask, initial=2)", "int64"),
        ("a.max(axis), a.min()", "float64"),
        ("a.min((axis, other), where=mask, initial=2)", "float32"),
        ("a.max(1, keepdims=True), a.min(-1)", "uint16"),
        ("np.nansum(a, axis), np.nanmax(a, other)", ">f8"),
        ("a.any(axis), a.all(where=mask), np.count_nonzero(a, other)", "int16"),
        ("a.argmax(axis), a.argmin()", "float64"),
        ("(-a).argmin(axis, keepdims=True), np.nanargmax(a, 1)", "float32"),
        ("a.argmax(axis), a.argmin(-1)", "bool"),
        ("a.argmin(axis)", "complex64"),
        ("np.cumsum(a, axis), np.cumsum(a), np.cumsum(a, -1)", "float64"),
        ("np.cumprod(a, axis), np.bitwise_xor.reduce(a, other)", "uint8"),
        ("np.nancumsum(a, axis), np.subtract.reduce(a, other)", "float32"),
    ],
)
@quick
@given(small_or_large(3), st.integers(-3, 2), st.integers(-3, 3), generators)
def test_reduction(expression, dtype, shape, axis, other, rng):
    a = strided(rng, shape, dtype, has_nans=True)
    mask = strided(rng, broadcastable(rng, shape[1:]), bool)
    code = f"return ({expression},)"
    check_code(code, a=a, mask=mask, axis=axis, other=other)


@pytest.mark.parametrize(
    "expression",
    [
        "a.mean(axis, where=mask)",
        "a.var((axis, 1), ddof=1, keepdims=True)",
        "np.std(a, axis, mean=a.mean(axis, keepdims=True), where=mask)",
        "np.nanvar(a, axis)",
    ],
)
@quick
@given(shapes(3), st.integers(-3, 2), generators)
def test_moments(expression, shape, axis, rng):
    a = strided(rng, shape, "float64", has_nans=True)
    mask = strided(rng, broadcastable(rng, shape[1:]), bool)
    check_code(f"return {expression}", ulps=64, a=a, mask=mask, axis=axis)
