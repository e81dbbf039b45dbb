"""The sentences of docs/semantics.md that span several subjects, each checked as it is stated.

The rules of one subject have their tests beside it: scalars in test_scalar_promotion.py and
test_scalar_operators.py, arrays in test_array_access.py, globals in test_calls.py, signatures in
api/, floating point in library/test_vector_math.py, and parallel loops and Ctrl-C in runtime/.
"""

import warnings

import numpy as np
import pytest
from oracle import assert_same, check

from mulga import guvectorize, njit, prange, typeof, vectorize
from mulga.errors import ParallelWarning, TypingError

SINGLES = np.ones(2, np.float32)
TABLE = np.arange(3)


def test_integers_wrap_and_large_ones_are_unsigned():
    add = njit(lambda a, b: a + b)
    assert (add(2**63 - 1, 1), add(2**63, 1)) == (-(2**63), 2**63 + 1)


def test_items_are_promoted():
    assert_same(njit(lambda x: [1, x])(0.5), [1.0, 0.5])
    assert_same(njit(lambda x: {0: True, 1: x})(2), {0: 1, 1: 2})


def test_inverting_a_bool_negates_it():
    assert njit(lambda b: ~b)(True) is False


def test_a_ufunc_divides_by_zero():
    with np.errstate(all="ignore"):
        assert vectorize(lambda a, b: a / b)(np.ones(1), 0.0) == np.inf
        assert vectorize(lambda a, b: a // b)(np.ones(1, int), 0) == 0


def test_seeding_the_interpreter_leaves_compiled_code_alone():
    seed, draw = njit(lambda: np.random.seed(1)), njit(lambda: np.random.random())
    seed()
    np.random.seed(2)
    assert draw() == np.random.RandomState(1).random()


def joined(a, x):
    if x > 0:
        x = a.astype(np.float64)[0]
    return a * x


@pytest.mark.parametrize(
    ("compiled", "dtype"),
    [
        (njit(lambda a, x: a * (x + 1)), np.float32),
        (njit(lambda a, x: a * len(a)), np.float32),
        (njit(lambda a, x: a * np.float64(x)), np.float64),
        (njit(lambda a, x: a * (a[0] * x)), np.float64),
        (njit(joined), np.float64),
    ],
)
def test_only_python_s_own_numbers_are_weak(compiled, dtype):
    assert compiled(SINGLES, -2.0).dtype == dtype


def test_a_declared_argument_is_strong():
    assert njit("(float32[:], float64)")(lambda a, x: a * x)(SINGLES, 2.0).dtype == np.float64


def test_numpy_s_warnings_are_not_raised():
    with warnings.catch_warnings(action="error"):
        assert np.isnan(njit(lambda a: np.log(-a) / 0)(SINGLES)).all()


def test_a_contiguous_gufunc_takes_strided_input():
    @guvectorize("void(float64[::1], float64[::1])", "(n)->()")
    def second(x, out):
        out[0] = x[1]

    assert second(np.arange(6.0)[::2]) == 2.0


def test_a_returned_argument_is_that_object():
    assert njit(lambda a: a)(SINGLES) is SINGLES
    assert njit(lambda a: a[:] is a)(SINGLES)


def test_a_global_array_cannot_be_written():
    with pytest.raises(TypingError, match="frozen copy"):
        njit(lambda: TABLE.fill(1))()
    assert TABLE.tolist() == [0, 1, 2]


def test_an_index_error_has_the_index_axis_and_size():
    with pytest.raises(IndexError, match="index -7 is out of bounds for axis 1 with size 3"):
        njit(lambda a, i: a[0, i])(np.ones((2, 3)), -7)


@pytest.mark.parametrize(
    ("size", "error"), [(2**44, MemoryError), (2**62, ValueError), (-1, ValueError)]
)
def test_an_impossible_allocation(size, error):
    with pytest.raises(error):
        njit(lambda n: np.empty((n, 1024)))(size)


def test_a_prange_index_is_signed():
    def total(n):
        s = 0
        for i in prange(n):
            s += i - 5
        return s

    compiled = check(total, (np.uint8(3),), parallel=True)
    assert compiled.nopython_signatures[0].return_type == typeof(1)


def test_growing_a_shared_container_gives_the_serial_answer():
    def squares(n):
        found = []
        for i in prange(n):
            found.append(i * i)
        return found

    with pytest.warns(ParallelWarning, match="found"):
        check(squares, (50_000,), parallel=True)


def test_changes_to_plain_containers_show_in_the_caller():
    def change(rows, seen, counts):
        rows[1].append(3)
        seen.add(4)
        counts["a"] = 5

    check(change, ([[1], []], set(), {}))


def test_nothing_falls_back_to_the_interpreter():
    calls = []

    class Plain:
        def __init__(self):
            calls.append(self)

    with pytest.raises(TypingError):
        njit(lambda: Plain())()
    assert not calls
