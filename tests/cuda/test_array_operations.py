"""Operators, ufuncs and reductions of device arrays, against NumPy."""

import operator

import numpy as np
import pytest
from driver_calls import counting
from oracle import assert_same, numpy_is_from, outcome

from mulga import cuda

A = np.random.default_rng(0).integers(-9, 10, (4, 70, 3)).astype(np.float32)
B = np.array([3, -2, 5], np.int16)


def on_device(value):
    return cuda.to_device(value) if isinstance(value, np.ndarray) else value


def check(function, *args, ulps=0):
    want = outcome(function, *(x.copy() if isinstance(x, np.ndarray) else x for x in args))[0]
    got = outcome(function, *map(on_device, args))[0]
    if isinstance(got, Exception) or isinstance(want, Exception):
        assert_same(got, want)
        return
    for got_item, want_item in zip(*((x if isinstance(x, tuple) else (x,)) for x in (got, want))):
        assert isinstance(got_item, cuda.DeviceArray)
        assert_same(got_item.copy_to_host(), np.asarray(want_item), ulps)


@pytest.mark.parametrize("name", ["add", "truediv", "floordiv", "lt", "imul"])
def test_binary_operators(name):
    check(getattr(operator, name), A, B, ulps=1)


def test_dtypes_are_numpys():
    check(lambda x: (x + 1, 2.5 * x, x - np.int64(1), -x, x << 2, x**2), B)
    check(lambda x: x + 2**63, B.astype(np.uint64))
    check(divmod, B, 2)
    check(lambda x: np.multiply(x, x, dtype=np.float32), B)


def test_errors_are_numpys():
    check(operator.add, A, B[:2])
    check(operator.add, B, 100000)
    check(operator.iadd, B, 0.5)
    check(operator.and_, A, A)
    check(operator.pow, B, B)
    check(lambda x: x.sum(axis=3), A)
    check(lambda x: x[:0].max(), B)
    check(lambda x: x[:0].argmax(), B)
    check(lambda x, y: np.add(x, 1, out=y), A, B.astype(np.float32))


def test_host_operands_are_copied_in():
    x = cuda.to_device(A)
    for result in (x + B, B + x, x + B.tolist()):
        assert isinstance(result, cuda.DeviceArray)
        np.testing.assert_array_equal(result.copy_to_host(), A + B)


def test_ufuncs_with_out_where_and_views():
    check(lambda x: np.exp(x[::-1, ::3].T), A, ulps=4)
    check(lambda x: np.add(x[:, 1:], x[:, :-1], out=x[:, 1:]), A)
    check(lambda x, y: np.negative(x, out=x, where=y > 0), A, B)
    x = cuda.to_device(A)
    assert np.add(x, 1, out=x) is x


@pytest.mark.parametrize("name", ["sum", "mean", "min", "max", "prod", "any", "all"])
def test_reductions(name):
    a = A[:, :9] if name == "prod" else A
    check(getattr(np, name), a[:, :2], ulps=2)
    check(lambda x: getattr(x, name)(axis=-2, keepdims=True), a, ulps=2)
    check(lambda x: getattr(x, name)(axis=0), a, ulps=2)


@pytest.mark.parametrize("name", ["argmin", "argmax"])
def test_searches(name):
    check(getattr(np, name), A)
    check(lambda x: getattr(x, name)(axis=1, keepdims=True), np.where(A == 0, np.nan, A))


def test_reduction_options():
    check(lambda x: x.T.sum(axis=(2, 0)), A)
    check(lambda x, out: np.sum(x, axis=(0, 1), dtype=np.int32, out=out), A.astype("i1"), B)
    check(np.add.reduce, B)


def test_a_total_is_an_operand_and_a_number():
    check(lambda x: (x - x.max(), x.max() * x.min(), x.max().sum()), B)
    total = cuda.to_device(B).sum()
    assert (int(total), float(total), total.item(), bool(total > 6)) == (6, 6.0, 6, False)


def test_astype_fill_copy_and_where():
    check(lambda x: (x.astype(np.int8), np.copy(x), np.where(x > 0, x, 0.5)), A)
    x = cuda.to_device(B)
    assert x.astype(np.int16, copy=False) is x
    x[::2].fill(7)
    x[1:2].fill(x.sum())
    assert x.copy_to_host().tolist() == [7, 12, 7]


def test_work_is_ordered_with_the_arrays_stream():
    stream = cuda.stream()
    result = cuda.to_device(A, stream=stream) * 2
    assert result.stream is stream
    assert_same(result.copy_to_host(), A * 2)


def test_what_would_need_the_host_is_refused():
    x = cuda.to_device(A)
    calls = [lambda: x @ x, lambda: np.add(x, x, order="F")]
    if numpy_is_from("2.5.0"):  # older ones leak a reference to the operand
        calls.append(lambda: np.add.accumulate(x))
    for call in calls:
        with pytest.raises(TypeError, match="device arrays"):
            call()


@pytest.mark.mock_driver
def test_nothing_leaves_the_device_or_is_compiled_twice():
    def work(x):
        y = np.where(x > 0, x, 0.5) + x
        y *= y.sum()
        return y.max(axis=0), y.argmin(), y.prod(), y.mean()

    x = cuda.to_device(A)
    work(x)
    with counting() as counts:
        work(x)
    assert counts["launches"] >= 9
    assert [counts[kind] for kind in ("uploads", "downloads", "managed", "modules")] == [0] * 4
