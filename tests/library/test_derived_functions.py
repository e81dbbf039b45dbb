"""The NumPy functions that are written over whole-array operations, each against NumPy."""

import itertools

import numpy as np
import pytest
from library_support import INF, NAN, assert_same_layout, compare, function_of, layouts
from oracle import assert_same, check, numpy_is_from

from mulga import njit
from mulga.errors import TypingError

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

VECTOR = np.array([3.0, -1.5, 4.0, 1.0, -5.5, 9.0, 2.0])
INTEGERS = np.array([3, 1, 4, 1, 5, 9, 2], "int32")
MATRIX = np.cos(np.arange(20.0)).reshape(4, 5)
STRIDED = np.sin(np.arange(120.0)).reshape(4, 6, 5)[:, ::-2].transpose(1, 2, 0)
AWKWARD = np.array([NAN, INF, -INF, -0.0, 2.5], "float32")


def close(got, want, ulps):
    """`assert_same`, but with an error that is relative to the largest element."""
    if isinstance(want, (tuple, list)) and not isinstance(got, Exception):
        assert len(got) == len(want)
        for pair in zip(got, want):
            close(*pair, ulps)
    elif isinstance(got, np.ndarray) and want.dtype.kind in "fc":
        assert (got.shape, got.dtype) == (want.shape, want.dtype)
        largest = np.abs(want[np.isfinite(want)]).max(initial=0)
        np.testing.assert_allclose(got, want, 0, ulps * np.finfo(want.dtype).eps * largest)
    else:
        assert_same(got, want, ulps)


def agree(parameters, expression, *calls, ulps=0):
    same = close if ulps else assert_same
    compare(function_of(parameters, expression), calls or [()], ulps, same)


def each(*choices):
    return itertools.product(*choices)


def test_diff():
    agree("a", "np.diff(a), np.diff(a, 2), np.diff(a, 0)", (VECTOR,), (VECTOR[:1],))
    agree("a", "np.diff(a)", (VECTOR > 1,), (INTEGERS.astype("uint8"),), ((1, 4.5, 2),), (3.0,))
    agree("a, n, axis", "np.diff(a, n, axis)", *each([STRIDED], (-1, 0, 1, 3, 9), (0, -1, 3)))
    agree("a", "np.diff(a, axis=0, prepend=0, append=a[:2])", (MATRIX,))


def test_ediff1d():
    agree("a", "np.ediff1d(a), np.ediff1d(a, (1, 2), 7)", (MATRIX.T,), (INTEGERS[:0],))
    agree("a", "np.ediff1d(a, to_begin=1.5)", (INTEGERS,))


def test_trapezoid():
    agree("y, x", "np.trapezoid(y, x), np.trapezoid(y, dx=0.5)", (INTEGERS, VECTOR), ulps=8)
    calls = [(MATRIX, VECTOR[:n], axis) for n, axis in ((4, 0), (5, 1), (5, 0), (4, 2))]
    agree("y, x, axis", "np.trapezoid(y, x, axis=axis)", *calls, (MATRIX, MATRIX**2, 0), ulps=8)


def test_gradient():
    calls = each([INTEGERS, INTEGERS[:2]], (1, 2, 3))
    agree("f, order", "np.gradient(f, 0.5, edge_order=order)", *calls, ulps=8)
    agree("f", "np.gradient(f)", (MATRIX.astype("float32"),))
    calls = each([MATRIX], [VECTOR[:5], np.arange(5.0), VECTOR], (1, 2))
    agree("f, x, order", "np.gradient(f, x, axis=1, edge_order=order)", *calls, ulps=8)
    agree("f", "np.gradient(f, 1, 2, 3)", (MATRIX,))


def test_unwrap():
    agree("p, axis", "np.unwrap(p, axis=axis)", (MATRIX * 9, 0), (MATRIX * 9, 1), ulps=8)
    agree("p, n", "np.unwrap(p, period=n)", *each([INTEGERS], (3, 4, 5)))
    agree("p", "np.unwrap(p, 7.0, period=4.0)", (VECTOR,), (VECTOR[:0],))


def test_grids():
    agree("n", "np.mgrid[0:n, -1:1:5j], np.ogrid[:n, 1:9:3]", (3,), (0,))
    agree("x", "np.mgrid[0:x:0.25], np.mgrid[1:x:4j], np.ogrid[:3], np.mgrid[:2, :3]", (2.5,))
    agree("n", "np.indices((n, 3)), np.indices((2, n), float, True)", (2,), (0,), (-1,))
    agree("a", "np.ix_(a, (0, 2)), np.meshgrid(a, a[1:], copy=False)", (INTEGERS,))
    agree("a", "np.ix_(a)", (MATRIX,), (VECTOR > 1,))
    agree("a", "a[np.s_[1:, ::2]]", (MATRIX,))
    agree("a", "np.r_[0, a, 2:5], np.r_[a, 1.5], np.r_[0:1:3j], np.c_[a, a * 0.5]", (INTEGERS,))


def weighted(i, j):
    return 10 * i + j


def test_fromfunction():
    check(lambda n: (np.fromfunction(weighted, (n, 3), dtype=int),), (2,))


@pytest.mark.parametrize("statement", ["return a[1.5:]", "a[0, :2.0] = 1", "return (1, 2)[::1j]"])
def test_only_grids_take_slices_of_floats(statement):
    names = {}
    exec(f"def f(a): {statement}", names)
    with pytest.raises(TypingError, match="slice bounds must be integers"):
        njit(names["f"])(MATRIX)


def test_logarithmic_spaces():
    agree("n", "np.logspace(0, 2, n), np.logspace(1, 3, n, False, 2)", (5,), (0,), (-1,), ulps=4)
    agree("a", "np.logspace(a, 2, 3, axis=1), np.logspace(0, 1, 3, base=a)", (INTEGERS,), ulps=4)
    agree("a", "np.logspace(a, 1, 3)", (MATRIX.astype("float32"),), ulps=4)
    calls = [(1, 1000, 4), (-8, -1, 1), (0, 1, 3), (1, 2, 0), (1j, 8 + 0j, 4), (INTEGERS, 50, 3)]
    agree("a, b, n", "np.geomspace(a, b, n)", *calls, ulps=8)


def test_delete():
    agree("a, i, axis", "np.delete(a, i, axis)", *each([STRIDED], (0, -1, 2, 5), (0, 1, 3)))
    where = [np.array([0, -1, 0]), np.array([7]), slice(1, None, 2), VECTOR > 1, VECTOR[1:] > 1, ()]
    agree("a, where", "np.delete(a, where)", *each([VECTOR], where))
    agree("a", "np.delete(a, [3, 1], 1)", (MATRIX,))


def test_insert():
    agree("a, i, axis", "np.insert(a, i, a[0, :4], axis)", *each([MATRIX], (0, -1, 5, 6), (0, 1)))
    where = [np.array([7, 0, -1, 0]), np.array([2]), np.array([1, 9, 1, 1]), np.array([1, 2])]
    agree("a, where", "np.insert(a, where, (10.5, 11, 12, 13))", *each([INTEGERS], where))
    if numpy_is_from("2.2.0"):  # older ones take the mask for integers
        agree("a", "np.insert(a, a > 2, 0)", (VECTOR,))
    agree("a", "np.insert(a, slice(0, 3), 0, 1), np.insert(a, 2, (7, 8))", (MATRIX,))


def test_resize_and_trim_zeros():
    agree("a, n", "np.resize(a, (n, 3))", *each([VECTOR, VECTOR[:0]], (0, 1, 11, -1)))
    calls = [(np.array(items, int),) for items in ([0, 0, 1, 0, 2, 0], [0, 0], [], [3])]
    agree("a", "np.trim_zeros(a), np.trim_zeros(a, 'f'), np.trim_zeros(a, 'B')", *calls)
    if numpy_is_from("2.2.0"):
        agree(
            "a", "np.trim_zeros(a), np.trim_zeros(a, 'b', 1)", (np.pad(MATRIX, 2),), (0 * MATRIX,)
        )


def test_select():
    agree("a", "np.select([a < 2, a > 4], [a, 7], -1), np.select([a > 2], [a], 0.5)", (INTEGERS,))
    agree("a", "np.select(a > 0, a)", (MATRIX,))
    agree("a", "np.select([a], [a])", (VECTOR,))


def test_piecewise():
    agree("a", "np.piecewise(a, [a < 0, a > 3], [np.abs, 7, np.sqrt])", (VECTOR,))
    agree("a", "np.piecewise(a, [a < 0], [1, 2, 3])", (VECTOR,))


def test_block():
    agree("a", "np.block([[a, a[:, :1]], [a[0], 1]]), np.block([1, a[0]])", (MATRIX,))
    agree("a", "np.block([[a, a.T]])", (MATRIX,))


def ends(row, scale):
    return np.array([row[0], row[-1] * scale])


def test_apply_along_axis():
    agree("a, axis", "np.apply_along_axis(np.max, axis, a)", *each([STRIDED], (0, -1, 3)))
    calls = [(STRIDED, 1), (STRIDED, 2), (STRIDED[:0], 1), (VECTOR, 0)]
    compare(lambda a, axis: np.apply_along_axis(ends, axis, a, 2), calls)


def test_index_makers():
    both = "np.tril_indices(n, k, m), np.triu_indices(n, k)"
    agree("n, k, m", both, *each((0, 3), (-4, -1, 0, 2, 9), (2, 5)))
    agree("a", "np.tril_indices_from(a, 1), np.triu_indices_from(a)", (MATRIX,), (VECTOR,))
    agree("a", "np.diag_indices(3, 3), np.diag_indices_from(a)", (MATRIX[:, :4],), (MATRIX[:, :3],))
    calls = [(7,), (24,), (-1,), (INTEGERS,), (INTEGERS * 3,)]
    agree("i", "np.unravel_index(i, (2, 3, 4)), np.unravel_index(i, (6, 4), 'F')", *calls)
    agree("i, j", "np.ravel_multi_index((i, j), (10, 3))", (2, 1), (2, 3), (INTEGERS, 2))
    agree("i", "np.ravel_multi_index((i, -i), (4, 3), ('clip', 'wrap'), 'F')", (INTEGERS,))


def test_whole_array_comparisons():
    calls = [(VECTOR, b) for b in (VECTOR, VECTOR + 1e-9, VECTOR[:1], VECTOR[:2], VECTOR[None])]
    agree("a, b", "np.array_equal(a, b), np.array_equiv(a, b)", *calls, (2, 2.0), ((1, 2), (1, 2)))
    agree("a, b", "np.allclose(a, b)", *calls, (1.0, 1.1), ((1, 2), 1))
    agree("a", "np.array_equal(a, a), np.array_equal(a, a, True)", (AWKWARD,))


def test_shared_memory():
    base = np.arange(48.0).reshape(6, 8)
    views = [base[::2, ::2], base[1::2, ::3], base[::-1, 1::2], base.T[2:4, ::5], base[:0, ::2]]
    views += [base[:2, :3], base[:2, 3:], base.view("uint8")[::5, 7::16], base.copy()[:, 1:]]
    agree("a, b", "np.shares_memory(a, b), np.may_share_memory(a, b)", *each(views, views))


def test_cleaning():
    calls = [(AWKWARD,), (INTEGERS,), (NAN,), (np.array([complex(NAN, -INF)]),)]
    agree("a", "np.nan_to_num(a), np.nan_to_num(a, nan=1, posinf=2, neginf=-3)", *calls)
    check(lambda a: np.nan_to_num(a, False), (AWKWARD,))
    agree("a", "np.fix(a), np.real_if_close(a), np.asarray_chkfinite(a)", (VECTOR,), (AWKWARD,))
    with pytest.raises(TypingError, match="depends on its values"):
        njit(lambda a: np.real_if_close(a))(VECTOR * 1j)


def test_rounding_into_another_precision():
    calls = [(VECTOR * 3.217, n, np.empty(7, "float32")) for n in (-1, 0, 2)]
    check(lambda a, n, out: np.round(a, n, out), *calls)


def test_questions_about_types():
    questions = (
        "np.result_type(a, 1.0) == np.float32, np.result_type(a, 'int8', bool).itemsize, "
        "np.promote_types(a.dtype, np.uint32).itemsize, np.can_cast(a.dtype, np.float32), "
        "np.can_cast(a, 'int8', 'same_kind'), np.issubdtype(a.dtype, np.integer), "
        "np.isdtype(a.dtype, 'real floating'), np.iscomplexobj(a), np.isrealobj((1, 2j)), "
        "np.iterable(a), np.iterable(1), np.isfortran(a)"
    )
    agree("a", questions, (AWKWARD,), (INTEGERS,), (MATRIX.T * 1j,))


def test_windows():
    windows = ", ".join(f"np.{name}(n)" for name in ("hanning", "hamming", "blackman", "bartlett"))
    agree("n", windows + ", np.kaiser(n, 8.6)", *each((-2, 0, 1, 2, 7, 12)), ulps=16)
    x = np.r_[np.linspace(-40, 40, 801), 700, 800, NAN]
    compare(lambda x: np.i0(x), [(x,), (INTEGERS,)], ulps=16)


def test_polynomials():
    agree("p, x", "np.polyval(p, x)", (VECTOR, MATRIX), (INTEGERS, 2), ((1, 2), (0.5, 3)))
    agree("p, m", "np.polyder(p, m)", *each([VECTOR], (-1, 0, 2, 9)), (INTEGERS, 1))
    agree("p", "np.polyint(p), np.polyint(p, 2, (1, 2))", (INTEGERS,))
    calls = [(VECTOR, INTEGERS[:3]), (VECTOR[:2], INTEGERS)]
    agree("a, b", "np.polyadd(a, b), np.polysub(a, b), np.polydiv(a, b)", *calls, ulps=4)
    agree("x, n", "np.vander(x), np.vander(x, n, True)", *each([INTEGERS, VECTOR], (0, 3, -1)))


def test_polynomial_products():
    calls = [(VECTOR, INTEGERS[:3]), (np.array([0.0, 1, 0]), 0 * INTEGERS)]
    agree("a, b", "np.polymul(a, b), np.polynomial.polynomial.polymul(a, b)", *calls)


def test_polynomial_fits():
    x = np.linspace(0, 3, 7)
    agree("x, y", "np.polyfit(x, y, 2, full=True)", (x, VECTOR), (x, VECTOR[1:]), ulps=1e3)
    agree("x, y", "np.polyfit(x, y, 1, w=x + 1, cov=True)", (x[:4], MATRIX), ulps=1e3)


def test_power_series():
    def series(parameters, expression, *calls):
        agree(parameters, expression.replace("P.", "np.polynomial.polynomial."), *calls, ulps=8)

    calls = each([VECTOR, VECTOR[:1]], [INTEGERS[:3], INTEGERS[:1], INTEGERS * 0, INTEGERS[:0]])
    series("a, b", "P.polyadd(a, b), P.polysub(a, b), P.polydiv(a, b)", *calls)
    series("x, c", "P.polyval(x, c)", (2, INTEGERS), (VECTOR, MATRIX), ((1, 2), (1.0, 0.5)))
    series("c, m", "P.polyder(c, m, 2, 1)", *each([MATRIX], (0, 2, -1)))
    series("c, m", "P.polyint(c, m, (1,), 0.5, 2)", *each([INTEGERS, 0 * INTEGERS[:1]], (0, 1, 3)))
    series("c", "P.polyint(c, axis=1)", (MATRIX,))
    agree("c", "np.polynomial.polyutils.trimseq(c)", (np.array([1, 0, 2, 0]),), (np.zeros(2),))


def test_bits():
    bits = np.arange(3 * 19).reshape(3, 19) % 3
    agree("a, axis", "np.packbits(a, axis), np.packbits(a, None, 'little')", *each([bits], (0, 1)))
    long = np.arange(3 * 77, dtype="uint8").reshape(3, 77) ** 2 % 11 * 16
    calls = each([long, long > 40], (0, 1))
    agree("a, axis", "np.packbits(a, axis), np.packbits(a, None, 'little')", *calls)
    calls = each([(bits * 77).astype("uint8")], (0, 1), (-200, -3, 5, 30))
    agree("a, axis, n", "np.unpackbits(a), np.unpackbits(a, axis, n, 'little')", *calls)


@pytest.mark.parametrize(
    "mode",
    [
        "'linear_ramp', end_values=(5, -4)",
        "'maximum', stat_length=2",
        "'minimum'",
        "'median'",
        "'mean', stat_length=((1, 2), (9, 3))",
        "'reflect', reflect_type='odd'",
        "'symmetric', reflect_type='odd'",
        "'edge', stat_length=1",
    ],
)
def test_pad_modes(mode):
    integers = np.arange(12).reshape(3, 4) ** 2 % 11
    calls = each([integers, integers[:1], integers[:0]], [((1, 2), (0, 3)), ((9, 0), (7, 11))])
    agree("a, widths", f"np.pad(a, widths, {mode})", *calls)


def test_new_views():
    agree("a, axis, start", "np.rollaxis(a, axis, start)", *each([STRIDED], (0, 2), range(-4, 5)))
    agree("a", "a.mT, np.matrix_transpose(a)", (STRIDED,), (MATRIX,), (VECTOR,))
    agree("a, b", "np.broadcast_arrays(a, b, 1)", (MATRIX, VECTOR[:5]), (MATRIX, VECTOR))
    agree("n", "np.broadcast_shapes((n, 1), 3, (2, 1, 1), (4, 3))", (1,), (4,), (2,), (-1,))


def test_copies_keep_the_order_of_the_strides():
    function = function_of("a", "np.copy(a)", "np.ones_like(a)", "a.astype('f4')", "np.array(a)")
    compare(function, [(a,) for a in layouts()], same=assert_same_layout)
    function = function_of("a", "np.copy(a[0, 1:, 1:])", "np.zeros_like(a.swapaxes(0, 1))")
    compare(function, [(layouts()[0],)], same=assert_same_layout)


def test_sequences_stand_for_arrays():
    calls = (
        "np.reshape(s, (2, 1)), np.ravel(s), np.transpose(s), np.copy(s), np.ones_like(s), "
        "np.full((2, 2), s), np.shape(s), np.ndim(s), np.size(s, 0), np.int8(s), "
        "np.where((True, False), s, 0), np.clip(s, 2, (3, 4)), np.round(s), np.isclose(s, 7), "
        "np.isreal(s), np.real(s), np.angle(s), np.isposinf(s), np.diagflat(s, 1)"
    )
    agree("s", calls, ((1.5, 7),))


def test_keywords_of_conversions():
    calls = (
        "np.float32(a), np.ndarray((2, 3), np.int8).shape, "
        "np.zeros(2, like=a), np.astype(a, 'f4'), "
        "np.require(a, 'f4', ['F', 'W']).strides, a.item(1, -2), a.flags['C']"
    )
    agree("a", calls, (MATRIX,))
    if numpy_is_from("2.4.0"):
        agree("a", "np.clip(a, min=0), np.clip(a, max=0.5), np.size(a, (0, 1))", (MATRIX,))
        agree("a", "np.asanyarray(a, device='cpu')", (MATRIX,))
    calls = each([VECTOR], (2, 5, -1), (0, 8))
    agree("a, n, offset", "np.ndarray((n, 3), 'i4', a, offset, order='F')", *calls)
    with pytest.raises(ValueError, match="negative"):  # NumPy would read outside the buffer
        njit(lambda a: np.ndarray(2, float, a, -8))(VECTOR)
    agree("a", "a.astype('f4', casting='safe')", (VECTOR,), (AWKWARD,))
    if numpy_is_from("2.1.0"):
        agree("a", "a.reshape(-1, copy=False)", (MATRIX[:, ::2],), (MATRIX[:, :4:2][:1],))
        agree("a", "np.shares_memory(a, np.reshape(a, -1, copy=True))", (MATRIX,))
    with pytest.raises(TypingError, match="device"):
        njit(lambda: np.zeros(2, device="gpu"))()


def test_times_and_records_can_be_moved():
    days = np.array(["2020-01-01", "NaT", "2021-03-04", "2021-03-09"], "M8[D]")
    records = np.array([(1, 2.5), (3, 4.5), (5, 6.5)], "i4,f8")
    moved = "np.delete(a, 1), np.insert(a, 1, a[2:]), np.resize(a, 5), np.roll(a, 1), np.copy(a)"
    agree("a", moved + ", np.shares_memory(a, a[1:])", (days,), (records,))
    agree("a", "np.diff(a), np.ediff1d(a), np.issubdtype(a.dtype, np.datetime64)", (days,))


def test_errstate():
    def ratios(a, b, count):
        total = a * 0
        for i in range(count):
            with np.errstate(divide="ignore", invalid="ignore"), np.errstate(all="ignore"):
                if i == 1:
                    continue
                while total[i] < 2:
                    total += a / b
                if i == 3:
                    return -total
        return total

    check(ratios, *each([np.abs(VECTOR)], [INTEGERS - 1], (1, 3, 5)), (np.ones(2), np.ones(2), 3))


def test_errstate_cannot_raise():
    def strict(a):
        with np.errstate(divide="raise"):
            return 1 / a

    with pytest.raises(TypingError, match="'ignore' and 'warn'"):
        njit(strict)(VECTOR)


def test_as_series():
    calls = [((INTEGERS * 0, 2.5, (1, 0)),), (MATRIX,), ([[1, 0], [2]],)]
    agree("c", "np.polynomial.polyutils.as_series(c)", *calls, ulps=1)


def test_lists_stand_for_arrays():
    calls = "np.diff(s), np.delete(s, [0]), np.float32(s), np.r_[s, 1], np.polyval(s, s), np.ix_(s)"
    agree("s", calls + ", np.iscomplexobj(s), np.ones_like(s), np.allclose(s, s)", ([1.5, 7.0],))
    agree("a", "np.select([a > k for k in (4, 2)], [a * k for k in (4, 2)])", (INTEGERS,))
    agree("s", "np.trim_zeros(s), np.polynomial.polyutils.trimseq(s)", ([0, 1, 0, 2, 0],))


def test_byte_order_of_edited_arrays():
    cases = "delete(a, 1)", "delete(a, [0, 2])", "insert(a, [1, 2], 5)", "resize(a, 6)"
    cases += "ediff1d(a)", "ediff1d(a, 1)"
    compare(function_of("a", *(f"np.{case}" for case in cases)), [(np.arange(4).astype(">f8"),)])


def test_polynomial_objects():
    def rebuild(p, x):
        plain = np.polynomial.Polynomial([1, 2, 0])
        return np.polynomial.Polynomial(p.coef * 2, p.domain, p.window), p(x), plain(x), p.degree()

    p = np.polynomial.Polynomial([1, -2, 3], domain=[0, 4])
    x = np.linspace(0, 4, 5)
    got, want = njit(rebuild)(p, x), rebuild(p, x)
    assert got[0] == want[0]
    assert_same(got[1:], want[1:], ulps=4)
    with pytest.raises(ValueError, match="Domain has wrong number"):
        njit(lambda c: np.polynomial.Polynomial(c, c))(x)
