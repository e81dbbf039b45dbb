"""Named sample arrays, and the comparison of an expression over them with NumPy."""

import numpy as np
from oracle import outcome

from mulga import njit


def sample(*shape, dtype="float64"):
    """Reproducible values of both signs, which differ with the shape."""
    generator = np.random.default_rng(shape)
    values = np.asarray(generator.normal(size=shape))
    if np.dtype(dtype).kind == "c":
        return np.asarray(values + 1j * generator.normal(size=shape), dtype)
    if np.dtype(dtype).kind == "f":
        return values.astype(dtype)
    return np.asarray(values > 0.5 if dtype == "bool" else (20 * values).astype(int)).astype(dtype)


def unaligned(a):
    result = np.zeros(a.nbytes + 1, np.uint8)[1:].view(a.dtype).reshape(a.shape)
    result[...] = a
    return result


def operands():
    """New arrays, so that an expression may write to them."""
    square = sample(4, 4)
    return {
        "v": sample(4),
        "w": sample(9)[::-2][:4],
        "v3": sample(3),
        "vi": sample(4, dtype="int32"),
        "vf": sample(4, dtype="float32"),
        "vc": sample(4, dtype="complex128"),
        "m": square,
        "mi": sample(4, 4, dtype="int64"),
        "mf": sample(4, 4, dtype="float32"),
        "mc": sample(4, 4, dtype="complex128"),
        "mb": sample(4, 4, dtype="bool"),
        "swapped": square.astype(">f8"),
        "shifted": unaligned(square),
        "tall": sample(6, 4),
        "wide": sample(4, 6),
        "points": sample(5, 3),
        "positive": square @ square.T + np.eye(4),
        "singular": np.array([[1.0, 2.0], [2.0, 4.0]]),
        "nans": np.full((2, 2), np.nan),
        "big": sample(40, 40),
        "stack": sample(3, 4, 4),
        "deep": sample(2, 1, 4, 6),
        "none": np.zeros((0, 0)),
        "flat": np.zeros((0, 4)),
        "two": 2,
    }


def assert_close(got, want):
    """Equal up to rounding, relative to the largest element. Exceptions must agree in class."""
    if isinstance(want, Exception):
        assert isinstance(got, type(want)), (got, want)
    elif isinstance(got, Exception):
        raise got
    elif isinstance(want, tuple):
        assert len(got) == len(want)
        for got_item, want_item in zip(got, want):
            assert_close(got_item, want_item)
    else:
        _assert_close_numbers(got, want)


def _assert_close_numbers(got, want):
    if isinstance(want, np.ndarray):
        assert (got.shape, got.dtype) == (want.shape, want.dtype)
    else:
        assert type(got) is type(np.asarray(want).item())
    want = np.asarray(want)
    if want.dtype.kind not in "fc":
        np.testing.assert_array_equal(got, want)
        return
    tolerance = float(np.finfo(want.dtype).eps) ** 0.75
    scale = float(np.max(np.abs(want), where=np.isfinite(want), initial=1))
    np.testing.assert_allclose(got, want, rtol=0, atol=tolerance * scale)


def compile_expression(expression):
    """The function of the sample operands that the expression names, and those names."""
    names = [name for name in compile(expression, "", "eval").co_names if name in operands()]
    scope = {"np": np, "la": np.linalg, "fft": np.fft}
    return eval(f"lambda {', '.join(names)}: ({expression})", scope), names


def check_expression(expression, raises=False):
    """Compares the result, and the operands afterwards."""
    function, names = compile_expression(expression)
    want = outcome(function, *map(operands().get, names))
    assert isinstance(want[0], Exception) == raises, want[0]
    assert_close(outcome(njit(function), *map(operands().get, names)), want)
