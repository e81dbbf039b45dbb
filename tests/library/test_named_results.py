"""The fields of the tuples that NumPy's functions return."""

import numpy as np
import pytest
from library_support import compare, function_of
from oracle import check

from mulga import njit
from mulga.errors import TypingError

MATRIX = np.array([[2.0, 1.0], [1.0, 3.0]])
CALLS = (
    "linalg.eigh", "linalg.qr", "linalg.svd", "linalg.slogdet", "unique_counts", "unique_inverse",
    "unique_all",
)  # fmt: skip


@pytest.mark.parametrize("name", CALLS)
def test_fields_and_class(name):
    whole = function_of("a", f"np.{name}(a)")
    (want,) = whole(MATRIX)
    assert type(njit(whole)(MATRIX)[0]) is type(want)
    fields = [f"np.{name}(a).{field}" for field in want._fields]
    compare(function_of("a", *fields), [(MATRIX,)], ulps=8)


def test_stands_for_a_plain_tuple():
    @njit("float64(UniTuple(float64, 2))")
    def signed(pair):
        return pair[0] * pair[1]

    def f(a, flag):
        pair = np.linalg.slogdet(a) if flag else (1.0, 0.0)
        return pair, signed(np.linalg.slogdet(a)), [np.linalg.slogdet(a)][0].sign

    check(f, (MATRIX, True), (MATRIX, False), ulps=8)


def test_unknown_field():
    with pytest.raises(TypingError, match="no attribute 'values'"):
        njit(lambda a: np.linalg.eig(a).values)(MATRIX)
