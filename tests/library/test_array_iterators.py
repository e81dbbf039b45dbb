"""np.ndindex, np.ndenumerate, np.nditer, `a.flat`, and assigning to `a.shape`."""

import warnings

import numpy as np
import pytest
from oracle import assert_same, check, outcome

from mulga import TypingError, njit, pndindex

CUBE = np.arange(24).reshape(2, 3, 4)
VIEWS = [CUBE, CUBE.T, CUBE[:, ::-1, ::2], CUBE.transpose(1, 2, 0)[::-1], CUBE[:, :0]]
VIEWS += [CUBE[0, 0, ::-1], CUBE[0, 0, 1, ...]]


def check_views(function, *calls):
    """Unlike `check`, this keeps the strides, so the function must not write."""
    compiled = njit(function)
    for args in calls:
        assert_same(outcome(compiled, *args), outcome(function, *args))


def test_ndindex():
    def visit(shape):
        seen = []
        for number, index in enumerate(np.ndindex(shape), 5):
            if number == 7:
                continue
            if number == 20:
                break
            seen.append((number, index))
        else:
            seen.reverse()
        return seen, list(zip(np.ndindex(*shape), range(9)))

    check(visit, ((2, 3, 4),), ((2, 1, 3),), ((2, 0, 3),), ((2, -1, 3),), ((4,),), ((),))


def test_a_plain_loop_does_not_divide():
    @njit
    def total(a):
        result = 0
        for i, j, k in np.ndindex(a.shape):
            result += a[i, j, k]
        for i, x in enumerate(a.flat):
            result += i * x
        return result

    assert total(CUBE.T) == total.py_func(CUBE.T)
    text = total.inspect_llvm(total.signatures[0])
    assert "udiv" not in text and "urem" not in text


def test_pndindex():
    def weigh(a):
        out = np.empty_like(a)
        total = 0
        for i, j, k in pndindex(a.shape):
            out[i, j, k] = a[i, j, k] * j
            total += k
        return out, total

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check(weigh, (np.arange(6000).reshape(50, 3, 40),), parallel=True)


def test_ndenumerate_and_flat():
    def visit(a):
        return [(x, i) for i, x in np.ndenumerate(a)], list(a.flat), len(a.flat)

    check_views(visit, *((a,) for a in VIEWS))


def test_indexing_flat():
    def read(a, i):
        elements = a.flat
        return elements[i], elements[i::3], elements[np.array([[0, i]])], elements.copy()

    check_views(read, *((a, i) for a in VIEWS[:3] for i in (0, 7, -1, 24, -25)))


def test_assigning_to_flat():
    def write(a, i):
        a.T.flat[i] = -1
        a[0].flat[1::2] = [7, 8]
        a[1, ::2].flat = 5

    check(write, (CUBE, 5), (CUBE, -2), (CUBE, 24))


def test_an_iterator_is_read_once():
    def twice(a):
        elements = a.flat
        return sum(elements) + sum(elements)

    with pytest.raises(TypingError, match="may already have been used"):
        njit(twice)(CUBE)


@pytest.mark.parametrize("order", "KCFA")
def test_nditer_order(order):
    check_views(lambda a: [x.item() for x in np.nditer(a, order=order)], *((a,) for a in VIEWS))


def test_nditer_broadcasts():
    def pairs(a, b):
        return [(x.item(), y.item()) for x, y in np.nditer([a, b], ["zerosize_ok"])]

    others = [CUBE.T.copy(), CUBE.T, CUBE.T[::-1, :1], CUBE[:, 0, 0], CUBE[0, 0], 7]
    calls = [(a, b) for a in (CUBE.T, CUBE.T[::-1]) for b in others]
    check_views(pairs, *calls, (CUBE[:0], 7))


def test_nditer_writes():
    def add(a, b):
        for x, y in np.nditer((a, b), op_flags=[["readwrite"], ["readonly"]]):
            x[...] = x + y

    def forbidden(a):
        for x in np.nditer(a):
            x[...] = 0

    check(add, (CUBE, CUBE[0]), (CUBE[0], CUBE))
    check(forbidden, (CUBE,))
    with pytest.raises(TypingError, match="multi_index"):
        njit(lambda a: list(np.nditer(a, ["multi_index"])))(CUBE)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_setting_the_shape():
    def reshape(n, step):
        a = np.arange(24)
        a.shape = n, -1
        a = a[:, ::step]
        a.shape = -1
        return a

    check(reshape, (4, 1), (5, 1), (4, 2), (4, 4))


@pytest.mark.parametrize(
    ("body", "holder"),
    [
        ("a.shape = -1, 1", "the caller's argument"),
        ("b = a.copy()\n c = b\n b.shape = -1, 1\n return c", "another variable"),
        ("b = a.copy()\n c = [b] * 2\n b.shape = -1, 1\n return c", "another variable"),
        ("b = np.zeros(3)\n rows.append(b)\n b.shape = -1, 1", "the caller's argument"),
        ("b = (a.copy(),)\n b[0].shape = -1, 1", "a local variable"),
    ],
)
def test_setting_a_shape_that_others_see(body, holder):
    namespace = {"np": np}
    exec(f"def f(a, rows):\n {body}", namespace)
    with pytest.raises(TypingError, match=holder):
        njit(namespace["f"])(np.arange(3), [])
