"""Making arrays from other values, joining them, and the views and copies that reshape them."""

import itertools

import numpy as np
import pytest
from library_support import DTYPES, INF, compare, function_of, layouts
from oracle import assert_same

from mulga import njit
from mulga.errors import TypingError

MATRIX = np.arange(1.0, 13).reshape(3, 4)
VECTOR = np.arange(5, dtype="int32")
SWAPPED = MATRIX.astype(">i2")
CUBES = [layouts()[i] for i in (0, 1, 3, 6, 7)]
STRIDED = CUBES[2:]
LOW_RANKS = [np.array(2.5), VECTOR, VECTOR[:0], SWAPPED]
HUGE = 2**63 - 1
WINDOWS = "np.lib.stride_tricks.sliding_window_view"
AS_STRIDED = "np.lib.stride_tricks.as_strided"


def agree(parameters, expressions, *choices):
    """Compares the expressions, and which results are views, on every combination of arguments."""
    function = function_of(parameters, *expressions.split("; "))

    def same(got, want, ulps):
        assert_same(got, want, ulps)
        for a, b in zip(got, want) if isinstance(want, tuple) else ():
            if isinstance(b, np.ndarray):
                for source in choices[0] if choices else ():
                    if isinstance(source, np.ndarray):
                        assert np.shares_memory(a, source) == np.shares_memory(b, source)

    compare(function, itertools.product(*choices), same=same)


def test_array_of_displays():
    agree("x", "np.array(x); np.array([x, 2]); np.asarray([[x, x], [x, True]])", [1, 0.5, 1j, True])
    agree("x", "np.array([x, x]); np.array((x, 1.5)); np.array([(x,), [x]], 'f4')", [np.int8(3)])
    agree("", "np.array([]); np.array([[], []]); np.array([[[1], [2]]], order='F', ndmin=4)")
    agree("", f"np.array({list(range(300))}); np.ascontiguousarray([[1, 2]]); np.asfortranarray(1)")
    agree("n", "np.array(range(9, n, -2)); np.array([range(n), (1, 2.5)])", [2, 3])
    agree("a, b", "np.array([a, b]); np.array(([a], [b]))", [VECTOR], [VECTOR[::-1], VECTOR[1:]])
    agree("a", "np.array([a]); np.array([a, a])", [SWAPPED])
    for ragged in ("[[1], 2]", "[1, [2]]", "[[1], [2, 3]]", "[[], [1]]"):
        agree("", f"np.array({ragged})")


def test_array_of_arrays():
    copies = "np.array(a); np.array(a, np.float32, order='F'); np.asarray(a, copy=True)"
    views = "np.array(a, copy=None, ndmin=4); np.array(a, copy=False)"
    agree("a", f"{copies}; {views}", [*CUBES[:3], np.array(1), SWAPPED])
    agree("a", "np.asarray(a, order='C', copy=False)", [MATRIX, MATRIX.T, MATRIX[::2]])
    agree("a", "np.asarray(a, np.float64, copy=False)", [VECTOR, (1.0,)])


def test_linspace():
    calls = "np.linspace(a, b, n, closed, True); np.linspace(a, b, dtype=np.float32)"
    agree("a, b, n, closed", calls, [0.0, -1.3], [0.0, 5e-324, 7.1, INF], [-1, 0, 1, 7], [1, 0])
    agree("a, b", "np.linspace(a, b, 5)", [np.array([0.0, 2.0])], [1])
    agree("a, b", "np.linspace(a, b, 12, dtype=int)", [-7], [4, -20])
    bounds = [np.float32(0.1), np.float16(0.3), np.int8(-100), 1 + 2j]
    agree("a, b", "np.linspace(a, b, 23)", bounds, [2.7, np.int8(100)])


def test_eye_and_tri():
    calls = "np.eye(n, m, k); np.eye(n, dtype=bool, order='F'); np.identity(m, 'c8')"
    agree("n, m, k", calls, [-1, 0, 3], [0, 2, 5], [-4, -1, 0, 2, 9])
    agree("n, m, k", "np.tri(n, m, k); np.tri(n, dtype=int)", [-1, 0, 3], [0, 5], range(-5, 7))


def test_concatenate():
    others = [CUBES[2], CUBES[0][:, :, :1], CUBES[0][:0]]
    agree("a, b, axis", "np.concatenate((a, b, a), axis)", CUBES[:3], others, range(-4, 4))
    agree("a", "np.concatenate([a, a], None); np.concatenate((a, a), -1)", [*CUBES[:3], *LOW_RANKS])
    agree("a, b", "np.concatenate((a, b))", [VECTOR], [MATRIX, (1.5, 2)])
    agree("a, axis", "np.concatenate((a, a), axis if axis else None).shape[0]", [VECTOR], [0, -1])


def test_concatenate_dtypes():
    for first, second in zip(DTYPES[::2], DTYPES[5:] + DTYPES[:5]):
        agree("a, b", "np.concatenate([a, b])", [VECTOR.astype(first)], [VECTOR.astype(second)])
    agree("a", "np.concatenate((a, a), dtype=np.int8)", [VECTOR, MATRIX])
    agree("a", "np.hstack((a, a), dtype=np.int8, casting='unsafe')", [MATRIX])
    agree("a, n", "np.concatenate((a, a), out=np.empty(n, 'f4'))", [VECTOR], [9, 10])


def test_stacks():
    names = ("stack", "vstack", "hstack", "dstack", "column_stack")
    calls = "; ".join(f"np.{name}((a, a))" for name in names)
    agree("a", calls, [2, VECTOR, VECTOR[:0], MATRIX.T, CUBES[2]])
    agree("a, b, axis", "np.stack([a, b], axis)", [MATRIX], [-MATRIX, MATRIX[1:]], range(-4, 4))
    agree("a", "np.vstack((a, [1, 2, 3, 4])); np.column_stack((a, a[:, 0]))", [MATRIX])
    agree("a", "np.append(a, 1.5); np.append(a, [[1], [2]]); np.append(a, a, 0)", LOW_RANKS)


@pytest.mark.parametrize(
    "call",
    [
        "np.expand_dims(a, i); np.expand_dims(a, (i, j))",
        "a[:1, :, :1].squeeze((i, j))",
        "np.squeeze(a[:, :1], i)",
        "np.swapaxes(a, i, j); a.swapaxes(j, 0)",
        "np.moveaxis(a, i, j)",
        "np.moveaxis(a, (i, 1), (0, j))",
        "np.flip(a, (i, j)); np.flip(a, i)",
        "np.rot90(a, i + 2 * j, (i, j))",
        "np.diagonal(a, i + j, i, j); a.diagonal(j)",
        "np.roll(a, (5, j), (i, j)); np.roll(a, i)",
        "np.repeat(a, 2 + j // 4, i)",
        f"{WINDOWS}(a, (2, 1), (i, j))",
    ],
)
def test_run_time_axes(call):
    agree("a, i, j", call, STRIDED, range(-4, 4), range(-4, 4))


def test_views_of_each_layout():
    calls = "np.atleast_1d(a); np.atleast_2d(a, 1); np.atleast_3d(a); np.flip(a)"
    agree("a", f"{calls}; np.expand_dims(a, -1).squeeze(-1)", [*CUBES[:3], *LOW_RANKS])
    for call in ("np.flipud(a)", "np.fliplr(a)", "np.squeeze(a, 0)", "np.rot90(a)"):
        agree("a", call, [np.array(1), VECTOR, MATRIX[:1], MATRIX.T])


def test_broadcast_to():
    shapes = [(3, 4), (0, 1), (-1, 4), (2, 5), (HUGE, 4), 4, ()]
    agree("a, shape", "np.broadcast_to(a, shape)", [MATRIX[0], SWAPPED[:, :1], 2.5], shapes)


def test_read_only_views_see_later_stores():
    @njit
    def total(a):
        view = np.diagonal(a)
        before = view[1]
        a[1, 1] += 5
        return view[1] - before, np.broadcast_to(np.arange(3), (2, 3))

    assert_same(total(np.eye(2)), (5.0, np.array([[0, 1, 2]] * 2)))
    with pytest.raises(ValueError, match="read-only"):
        njit(lambda a: np.diagonal(a).fill(0))(np.eye(2))
    assert not njit(lambda a: np.broadcast_to(a, (3,)))(np.ones(3)).flags.writeable


def test_strided_views():
    agree("a, n", f"{WINDOWS}(a, n); {WINDOWS}(a, n, 0, writeable=True)", [VECTOR], range(-1, 7))
    agree("a", f"{WINDOWS}(a, (2, 3)); {AS_STRIDED}(a, writeable=False)", [MATRIX, VECTOR])
    agree("a, n", f"{AS_STRIDED}(a, (n, 2), (4, 8))", [VECTOR], [-1, 0, 3])
    agree("a", f"{AS_STRIDED}(a, strides=(3,)).copy()", [np.arange(99)])


def test_diagonals_and_triangles():
    agree("a, k", "np.diag(a, k)", [*LOW_RANKS, MATRIX.T, (1, 2)], range(-5, 6))
    agree("a, k", "np.triu(a, k); np.tril(a, k)", [*LOW_RANKS, *STRIDED], range(-6, 7))
    agree("a, k", "np.diag(a, k)", [VECTOR], [HUGE, -HUGE - 1])


def test_roll_repeat_and_tile():
    calls = "np.roll(a, n); np.repeat(a, abs(n)); np.tile(a, abs(n)); np.tile(a, (2, 1, abs(n)))"
    agree("a, n", calls, [*LOW_RANKS, *CUBES[1:3]], [-7, 0, 1])
    agree("a", "np.roll(a, 1, 0); np.roll(a, -1, (0, 1)); np.roll(a, (1, 2), 1)", CUBES[:2])
    counts = [np.array(c, "int8") for c in ([2, 0, 1], [2], [1, 2], [1, -1, 1], [0, 0, 0])]
    agree("a, n", "a.repeat(n, axis=0)", [MATRIX, VECTOR[:3]], [*counts, (1, 2, 3), -1, HUGE])
    agree("a, n", "np.tile(a, n)", [VECTOR], [-1, ()])


def test_meshgrid():
    calls = "np.meshgrid(a); np.meshgrid(a, b); np.meshgrid(a, b, [1, 2], indexing='ij')"
    agree("a, b", f"{calls}; np.meshgrid(b, a, 1, sparse=True)", [VECTOR, VECTOR[:0]], [MATRIX.T])


def test_copyto():
    sources = [2, 2.5, np.int64(3), (1, 2, 3), VECTOR[:3], VECTOR, MATRIX[0, :3]]
    function = function_of("a, b", "np.copyto(a, b)", "a")
    compare(lambda b: function(np.zeros((2, 3), np.int16), b), [(b,) for b in sources])
    function = function_of("a", "np.copyto(a[1:], a[:-1], 'no')", "a")
    compare(lambda n: function(np.arange(n)), [(5,)])


def test_fill_diagonal():
    def filled(shape, value, wrap):
        a = np.zeros(shape, np.int32)
        np.fill_diagonal(a, value, wrap)
        return a

    shapes = [(3, 3), (8, 3), (2, 5), (4, 1), (3, 0), (2, 2, 2), (2, 2, 3), (3,)]
    compare(filled, itertools.product(shapes, [7.5, VECTOR[1:3], VECTOR[:0]], [False, True]))


@pytest.mark.parametrize("mode", ["constant", "edge", "wrap", "reflect", "symmetric"])
def test_pad(mode):
    call = f"np.pad(a, width, '{mode}')"
    agree("a, width", call, [VECTOR, VECTOR[:1], VECTOR[:0]], [(0, 0), (12, 3), (-1, 1)])
    agree("a, width", call, [MATRIX.T], [2, ((1, 7), (8, 0))])


def test_pad_with_values():
    calls = "np.pad(a, 1, constant_values=((1, 2), (3, 4.5))); np.pad(a, [1, 2], constant_values=7)"
    agree("a", calls, [SWAPPED, MATRIX[::-1]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("np.array([np.sin])", "cannot make an array from"),
        ("np.array(a, ndmin=n)", "ndmin"),
        ("np.array(a, copy=n > 0)", "copy must be a constant"),
        ("np.array(a, like=1)", "like"),
        ("np.linspace(0, 1, 2.5)", "num"),
        ("np.eye(2, dtype='O')", "dtype"),
        ("np.concatenate(3)", "tuple"),
        ("np.concatenate((a, 1), None)", "Python number"),
        ("np.stack((a, a), 0.5)", "axis"),
        ("np.vstack((a, a), casting='any')", "casting"),
        ("a.squeeze()", "needs an axis"),
        ("np.repeat(a, a)", "repeats"),
        ("np.meshgrid(a, indexing='ji')", "indexing"),
        ("np.copyto(a, a, where=a)", "where"),
        ("np.pad(a, 1, 'average')", "mode"),
        ("np.pad(a, 1.5)", "pad_width"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(TypingError, match=message):
        njit(function_of("a, n", call))(MATRIX, 1)
