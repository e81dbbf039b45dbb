"""take, put and their kin, against NumPy."""

import numpy as np
import pytest
from library_support import compare, function_of, layouts
from oracle import assert_same, check

from mulga import _core, njit
from mulga.errors import TypingError

MODES = ("raise", "wrap", "clip")
GRID = np.arange(12.0).reshape(3, 4)
DATES = np.arange(12).astype("M8[D]").reshape(3, 4)
RECORDS = np.array([(i, i / 2) for i in range(12)], [("n", "i2"), ("x", "f8")]).reshape(3, 4)
SAMPLES = pytest.mark.parametrize("a", [GRID.astype(">f4"), GRID.T.copy().T, DATES, RECORDS])


@pytest.mark.parametrize("mode", MODES)
def test_take_along_a_run_time_axis(mode):
    indices = [np.array(i, np.int8) for i in ([[0, -1], [1, 0]], [[5, -7]], [[100, -128]], [[]])]
    calls = [(a, i, axis) for a in layouts()[2:5] for i in indices for axis in (0, 1, -1, 3)]
    compare(function_of("a, i, axis", f"np.take(a, i, axis, mode={mode!r})"), calls)


@SAMPLES
def test_reading(a):
    function = function_of(
        "a, i",
        "a.take([[1, -2]])",
        "a.take(1, axis=1)",
        "np.take_along_axis(a, i, 1)",
        "a.compress([0, 1], 0)",
        "np.extract(i > 0, a)",
    )
    compare(function, [(a, np.array([[3, 0, -1]]))])


def test_take_from_other_arguments():
    cases = "np.take(a, 5)", "np.take((4, 5), [True])", "np.take(a, [])", "np.take(3, 0, 0)"
    compare(function_of("a", *cases, "a.take(-20, mode='wrap')"), [(GRID,)])
    for mode in MODES:
        compare(function_of("a", f"a.take([0], mode={mode!r})"), [(np.zeros(0),)])


def test_take_copies_and_fills_out():
    assert not np.shares_memory(njit(lambda a: a.take(1, 0))(GRID), GRID)
    check(lambda a, out: a.take([2, 0], 1, out), (GRID, np.ones((3, 2))), (GRID, np.ones((2, 2))))
    check(lambda a: a.take([2, 0, 1], out=a), (np.arange(3.0),))


def test_take_along_axis():
    shapes = (3, 2), (1, 5), (2, 4), (3, 1), (3, 0)
    calls = [(GRID, np.ones(s, int) * k, axis) for s in shapes for k in (-2, 3) for axis in (0, 1)]
    compare(lambda a, i, axis: np.take_along_axis(a, i, axis), calls)
    compare(lambda a: np.take_along_axis(a, np.argsort(-a), -1), [(layouts()[3],)])
    calls = [(GRID.T, np.array(i)) for i in ([7, -1], [[1]], [1.0])]
    compare(lambda a, i: np.take_along_axis(a, i, None), calls)


def test_compress_takes_a_condition_of_any_length():
    conditions = [1], [1, 0, 1, 0, 0], [1, 0, 1, 0, 2], [[1]]
    compare(lambda c, a: np.compress(c, a, 1), [(np.array(c), GRID) for c in conditions])


@pytest.mark.parametrize("mode", MODES)
def test_choose(mode):
    choices = "(a, 2.5, a[0])", "a", "(1, 2, 3)", "[row for row in a]", "a[:, 0]"
    function = function_of("i, a", *(f"np.choose(i, {c}, mode={mode!r})" for c in choices))
    indices = [[0, 1, 2, 1]], [[2], [0], [1]], [[-1, 7, 3, 0]], [[0, 1]]
    compare(function, [(np.array(i), GRID.astype("f4")) for i in indices])


def test_choose_among_times_and_scalars():
    compare(lambda i, a: i.choose((a, a[::-1])), [(GRID % 3 == 0, DATES)])
    compare(lambda i: np.choose(i, (1, 2.5)), [(1,), (2,), (-1,)])


@pytest.mark.parametrize("mode", MODES)
def test_put(mode):
    function = function_of("a, i, v", f"a.put(i, v, {mode!r})", f"np.put(a.T, i, 0.5, {mode!r})")
    indices = [4, -1, 0, 4], [30], [-13]
    values = [7], [7, 8, 9], range(9)
    check(function, *[(GRID, np.array(i), np.array(v)) for i in indices for v in values])
    check(function, (GRID[:0], np.array([0]), np.array([1])))


@SAMPLES
def test_writing(a):
    def write(a, i, mask):
        values = a[0, :3].copy()
        np.put(a, i, values[:2])
        np.put_along_axis(a, i, values, 1)
        np.putmask(a, mask, values)
        np.place(a, ~mask, values[1:])

    check(write, (a, np.array([[3, 0, -2]]), GRID % 5 < 1))


def test_put_along_axis():
    calls = [(GRID, np.full(s, k), x) for s in [(3, 1), (1, 4)] for k in (-1, 3) for x in (0, 1)]
    check(lambda a, i, axis: np.put_along_axis(a, i, 9, axis), *calls)
    a = GRID.copy()
    njit(lambda a: np.put_along_axis(a, np.array([1, -1]), [-5, -6], None))(a.T)
    assert (a[1, 0], a[2, 3]) == (-5, -6)


@pytest.mark.parametrize("name", ["place", "putmask"])
def test_masked_writes(name):
    masks = np.arange(12) % 3, np.zeros(12, int), np.ones(5, int)
    calls = [(GRID, m, np.arange(n)) for m in masks for n in (0, 1, 3, 20)]
    check(function_of("a, m, v", f"np.{name}(a[:, ::-1], m, v)"), *calls)
    check(function_of("a", f"np.{name}(a, a > 4, 1.5)"), (GRID.astype(int),))
    check(function_of("a, v", f"np.{name}(a, a > 4, v)"), (GRID.astype("i1"), [1, 2]))
    check(function_of("a, v", f"np.{name}(a, a > 4, v)"), (GRID.astype(int), GRID))
    check(function_of("a", f"np.{name}(a, a > 4, a[::-1])"), (GRID.ravel(),))


@pytest.mark.parametrize("call", ["put(a, [0], [])", "place(a, a, [1])", "putmask(a, a, [1])"])
def test_read_only_target(call):
    with pytest.raises(ValueError, match="read-only"):
        njit(function_of("a", f"np.{call}"))(np.broadcast_to(1.0, 3))


def test_refusals():
    with pytest.raises(TypingError, match="mode must be"):
        njit(lambda a: a.take([0], mode="nearest"))(GRID)
    with pytest.raises(TypingError, match="must be integers"):
        njit(lambda a: a.take(a))(GRID)


def test_take_fuses():
    def total(a, i):
        return np.sum(np.take(a, i + 1, mode="clip"))

    compiled, arguments = njit(total), (np.arange(9000.0), np.arange(9000))
    assert_same(compiled(*arguments), total(*arguments))
    before = _core.total_buffers()
    compiled(*arguments)
    assert _core.total_buffers() == before


def test_copyto_where():
    masks = GRID > 4, np.array([True, False, False, True]), np.ones(3, bool), False
    calls = [(GRID, source, mask) for source in (-1, -GRID[0], GRID.T) for mask in masks]
    check(lambda a, source, mask: np.copyto(a, source, where=mask), *calls)
    check(lambda a: np.copyto(a, a[::-1], where=a > 2), (GRID,))


def test_positions_in_long_masks():
    rng = np.random.default_rng(0)
    masks = [rng.random(n) < share for n in (0, 63, 64, 65, 1000) for share in (0, 0.02, 0.5, 1)]
    masks.append(np.arange(200, dtype=np.uint8)[1:] % 3 * 64)
    compare(lambda m: (np.flatnonzero(m), m.nonzero(), np.where(m[::2])), [(m,) for m in masks])
