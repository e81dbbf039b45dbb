"""Every form of index, to read and to write, on arrays of random shapes and strides."""

import numpy as np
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
from hypothesis import given, reject

# The array has three axes. `i`, `j` and the unsigned `u` are vectors of one length, and `grid` a
# matrix that is as wide. `first`, `last`, `front`, `back` and `whole` are masks for those axes.
INDICES = [
    "k, start:stop:step",
    "None, ..., start::step, None",
    "i",
    "grid",
    "u, ::step",
    ":, i",
    "..., grid",
    "i, j",
    "i, :, j",
    "start:, grid, j",
    "i, None, j",
    "i, ..., j, u",
    "None, i, j, None",
    "k, :, i",
    ":, k, i",
    "i[:, None], j, k",
    "whole",
    "whole, ...",
    "first",
    "front",
    ":, back",
    "..., last",
    "first, :, last",
    "first, i",
    "k, back",
    "None, front, stop:",
    "flag",
    "i, flag",
    "flag, :, k",
    "[0, k], :, [k, -1]",
    "[[0], [k]], i",
    ":, [flag, True]",
    ":, (0, k)",
    "[]",
    "[n for n in range(k)], ::-1",
]
DTYPES = ["float64", "int8", "complex128", "bool", ">i4", "float16"]


def index_arguments(rng, shape, index):
    """Those that the index names. Most are right."""
    count = int(rng.choice([0, 1, 2, 3, 40]))
    limit = min(shape) + (rng.random() < 0.15)

    def integers(shape, dtype):
        array = strided(rng, broadcastable(rng, shape), dtype)
        array[...] = rng.integers(0 if dtype == "uint8" else -limit, max(limit, 1), array.shape)
        return array

    def mask(shape):
        return strided(rng, tuple(n + (rng.random() < 0.03) for n in shape), bool)

    makers = {
        "i": lambda: integers((count,), "int64"),
        "j": lambda: integers((count,), "int16"),
        "u": lambda: integers((count,), "uint8"),
        "grid": lambda: integers((2, count), "int32"),
        "first": lambda: mask(shape[:1]),
        "last": lambda: mask(shape[2:]),
        "front": lambda: mask(shape[:2]),
        "back": lambda: mask(shape[1:]),
        "whole": lambda: mask(shape),
        "flag": lambda: bool(rng.random() < 0.7),
        "k": lambda: int(rng.integers(-limit, max(limit, 1))),
        "start": lambda: int(rng.integers(-6, 6)),
        "stop": lambda: int(rng.integers(-6, 6)),
        "step": lambda: int(rng.choice([1, -1, 2, -3])),
    }
    names = compile(f"a[{index}]", "", "eval").co_names
    return {name: make() for name, make in makers.items() if name in names}


def dtype_for(index):
    return DTYPES[INDICES.index(index) % len(DTYPES)]


@pytest.mark.parametrize("index", INDICES)
@quick
@given(shapes(3), generators)
def test_read(index, shape, rng):
    a = strided(rng, shape, dtype_for(index), has_nans=True)
    check_code(f"return a[{index}] + 0", a=a, **index_arguments(rng, shape, index))


@pytest.mark.parametrize("index", INDICES[::2])
@quick
@given(shapes(3), generators)
def test_write(index, shape, rng):
    """The value often overlaps the target, which NumPy does not always notice."""
    arguments = index_arguments(rng, shape, index)
    try:
        selected = eval(f"a[{index}].shape", {"a": np.empty(shape), **arguments})
    except IndexError:
        reject()  # `test_fill` has wrong indices
    value_shape = broadcastable(rng, selected)
    memory = values(rng, max(room_for(shape), room_for(value_shape)), dtype_for(index))
    check_code(
        f"a[{index}] = value",
        reference=f"a[{index}] = value.copy()",
        a=view_in(rng, memory, shape),
        value=view_in(rng, memory if rng.random() < 0.5 else memory.copy(), value_shape),
        **arguments,
    )


@pytest.mark.parametrize("index", ["grid", "whole", "front", "i, j", "..., last"])
@quick
@given(shapes(3), generators)
def test_fill(index, shape, rng):
    a = strided(rng, shape, "int32")
    check_code(f"a[{index}] = 7; a[{index}] += 2", a=a, **index_arguments(rng, shape, index))


@pytest.mark.parametrize("statement", ["a[a] = 0", "a[a[::-1]] = a.copy()", "a[:] = a[a]"])
@quick
@given(shapes(1), generators)
def test_array_is_its_own_index(statement, shape, rng):
    a = strided(rng, shape, "int64")
    reference = statement.replace("[a", "[a.copy()")
    check_code(statement, reference=reference, a=a)


@pytest.mark.parametrize("index", ["[0]", "a > 0", "a[:, 0] > 0", "0, [1]", "True", "[]"])
def test_read_only_target(index):
    a = np.ones((2, 2))
    a.flags.writeable = False
    check_code(f"a[{index}] = 2", a=a)
