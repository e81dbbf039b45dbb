"""`vectorize`, judged by NumPy's own ufuncs and by the undecorated function."""

import gc
import math
import traceback
import weakref

import numpy as np
import pytest
from oracle import assert_same

from mulga import TypingError, _core, from_dtype, njit, types, vectorize

A = np.arange(1.0, 25).reshape(4, 6)


@vectorize(["int64(int64, int64)", "float32(float32, float32)", "f8(f8, f8)"], identity=0)
def plus(a, b):
    """Adds."""
    return a + b


@vectorize
def minus(a, b):
    return a - b


def compiled_variants(ufunc):
    return sum(len(loop.compiled) for loop in ufunc._loops.values())


@pytest.mark.parametrize(
    "call",
    [
        lambda f: f(A, A[::-1, ::-1]),
        lambda f: f(A[:, :1], A.T.copy().T[0]),
        lambda f: f(A.astype(">f8"), 2),
        lambda f: f(A[:0], 1.5),
        lambda f: f([1, 2], [[3], [4]]),
        lambda f: f(2.5, 1.0),
        lambda f: f(A, 1.0, out=np.zeros((4, 6), "f4"), where=A > 7),
        lambda f: f(A, A, dtype=np.float32),
        lambda f: f(A, A, signature="ff->f"),
        lambda f: f(np.ma.masked_less(A, 5), 1.0).filled(-1),
        lambda f: f((b := A.flatten())[1:], b[:-1], b[1:]),
        lambda f: f.reduce(A[0]),
        lambda f: f.reduce(A, 1, keepdims=True),
        lambda f: f.reduce(A, initial=3, where=A > 4),
        lambda f: f.accumulate(A[0]),
        lambda f: f.accumulate(A, axis=1),
        lambda f: f.reduceat(A[0], [0, 4, 1]),
        lambda f: f.outer(A[0], A[:2]),
        lambda f: (f.at(b := A[0].copy(), [0, 0, 3], 2.0), b),
        lambda f: (f.at(b := A[0].astype("f4"), np.arange(2000) % 9 - 4, np.arange(2000)), b),
    ],
)
def test_it_acts_as_numpys_ufunc(call):
    assert_same(call(plus), call(np.add))
    assert_same(call(minus), call(np.subtract))


def test_attributes():
    assert (plus.nin, plus.nout, plus.nargs, plus.identity, plus.signature) == (2, 1, 3, 0, None)
    assert (plus.__name__, plus.__doc__) == ("plus", "Adds.")
    assert plus.types == plus.ufunc.types == ["ll->l", "ff->f", "dd->d"]
    assert type(plus.ufunc) is np.ufunc
    assert plus.reduce(A, axis=None) == A.sum()
    assert plus.reduce(A[0, :0]) == 0
    with pytest.raises(ValueError, match="not reorderable"):
        minus.reduce(A, axis=None)


def test_signatures_are_typed_at_once_but_compiled_on_use():
    with pytest.raises(TypingError, match="has no attribute 'missing'"):
        vectorize(["f8(f8)"])(lambda x: x.missing)
    scale = 2
    double = vectorize(["f4(f4)", "f8(f8)"])(lambda x: scale * x)
    scale = 3
    assert compiled_variants(double) == 0
    for x in (A, A[:, ::2], A[0]):
        assert_same(double(x), 2 * x)
    assert compiled_variants(double) == 1
    with pytest.raises(TypeError, match="not supported for the input types"):
        double(1j)


def test_a_result_does_not_depend_on_earlier_calls():
    big = np.array([2**53 + 1])
    minus(A, A)
    assert_same(minus(big, 0), big)


def test_adding_signatures_and_closing():
    half = vectorize(lambda x: x / 2)
    half.add("float32(float32)")
    assert half(A.astype("f4")).dtype == np.float32
    half.disable_compile()
    assert half(np.int8(3)).dtype == np.float32
    with pytest.raises(TypeError):
        half(A)
    with pytest.raises(RuntimeError, match="no more signatures"):
        half.add("f8(f8)")


def test_a_reduction_widens_its_total():
    small = np.full(5, 100, np.int8)
    assert minus.reduce(small) == -300
    with pytest.raises(TypeError, match="cannot reduce"):
        vectorize(lambda a, b: a < b).reduce(A)


def test_division_follows_numpy_without_a_warning():
    ratio = vectorize(lambda a, b: a / b + a // b)
    with np.errstate(all="raise"):
        assert_same(ratio(np.array([1.0, 0.0]), 0.0), np.array([np.inf, np.nan]))


@pytest.mark.parametrize("target", ["cpu", "parallel"])
def test_exceptions_reach_the_caller(target):
    @vectorize(["f8(f8, f8)"], target=target)
    def checked(a, b):
        if b < 0:
            raise ValueError("negative", b)
        return a + b

    x = np.ones(50_000)
    assert_same(checked(x, x), x + x)
    x[[30_000]] = -3
    calls = [
        lambda: checked(1, x),
        lambda: checked(1, x.astype("f4")),
        lambda: checked.reduce(x),
        lambda: checked.accumulate(x),
        lambda: checked.reduceat(x, [0, 40_000]),
        lambda: checked.at(np.zeros(3), [0, 1], [-3.0, 1.0]),
    ]
    for call in calls:
        with pytest.raises(ValueError, match="negative") as caught:
            call()
        assert caught.value.args == ("negative", -3.0)
        assert traceback.extract_tb(caught.tb)[-1].name == "checked"


def test_handlers_inside_and_around_a_kernel():
    @vectorize
    def checked(x):
        try:
            if x > 3:
                raise KeyError(x)
        except KeyError:
            x = 3.0
        if x < 0:
            raise ValueError(x)
        return x

    @njit
    def total(a):
        try:
            return checked(a).sum()
        except ValueError:
            return -1.0

    assert_same(checked(A), np.minimum(A, 3))
    assert (total(A), total(-A)) == (np.minimum(A, 3).sum(), -1)


def test_kernels_may_loop_recurse_and_allocate():
    table = np.arange(20.0) ** 2

    def fibonacci(n):
        return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

    def kernel(n):
        return fibonacci(n) + np.arange(n).sum() + table[n]

    n = np.arange(20)
    ufunc = vectorize(kernel)
    want = np.array([kernel(i) for i in n])
    assert_same(ufunc(n), want)
    assert_same(njit(lambda n: ufunc(n) + 1)(n), want + 1)
    with pytest.raises(IndexError):
        ufunc(n + 1)


def test_a_kernel_with_a_loop_runs_in_lanes():
    @vectorize
    def escape_time(c):
        z, count = 0.0, 0
        while count < 50 and z < 2:
            z, count = z * z + c, count + 1
        return count

    c = np.linspace(0, 1, 101)
    assert_same(escape_time(c), np.array([escape_time.py_func(x) for x in c]))
    ((loop,),) = (loop.compiled for loop in escape_time._loops.values())
    assert "x double>" in "".join(loop.inspect_llvm().values())


def test_times_and_records():
    days = np.array(["2020-03-01", "2021-03-01"], "M8[D]")
    assert_same(minus(days, days[0]), days - days[0])
    later = vectorize([types.NPDatetime("h")(types.NPDatetime("h"))])(lambda t: t)
    assert_same(later(days), days.astype("M8[h]"))
    points = np.array([(3, 4.0), (5, 12.0)], [("x", "i4"), ("y", "f8")])
    norm = vectorize([(from_dtype(points.dtype),)])(lambda p: math.hypot(p.x, p.y))
    assert_same(norm(points), np.array([5.0, 13.0]))


def test_compiled_calls_fuse():
    blend = vectorize(lambda a, b, t: a + t * (b - a))
    expression = njit(lambda a: plus(blend(a, a * a, 0.5), 1.0) * 2)
    assert_same(expression(A), expression.py_func(A))
    before = _core.total_buffers()
    expression(A)
    assert _core.total_buffers() - before == 1


def test_compiled_scalars_keywords_and_methods():
    def program(f, a):
        out = np.zeros_like(a)
        f(a, 2, out=out, where=a > 3)
        f.at(out, (0, 1), 5.0)
        return f(1, 2), f(a[0, 0], 0.5), out, f.reduce(a, axis=1), f.accumulate(a[0])

    compiled = njit(program)
    assert_same(compiled(plus, A), program(np.add, A))
    assert_same(compiled(minus, A), program(np.subtract, A))
    with pytest.raises(TypingError, match=r"no loop fits plus\(complex128, int64\)"):
        njit(lambda: plus(1j, 1))()


def test_other_classes_get_the_wrapper():
    class Tagged:
        def __array_ufunc__(self, ufunc, method, *inputs, **keywords):
            return ufunc, method, len(inputs), set(keywords)

    class Refusing:
        __array_ufunc__ = None

    assert minus(A, Tagged(), A) == (minus, "__call__", 2, {"out"})
    assert minus.reduce(Tagged(), 0) == (minus, "reduce", 1, {"axis"})
    with pytest.raises(TypeError, match="does not support ufuncs"):
        minus(A, Refusing())

    @vectorize
    def add(a, b):
        return a + b + 1

    shown = add(Tagged(), 1)[0]
    assert (shown.__name__, shown(1, 1)) == ("add (vectorized)", 3)


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: vectorize(target="gpu0")(lambda x: x), ValueError, "target must be"),
        (lambda: vectorize(identity="zero")(lambda x: x), ValueError, "identity must be"),
        (lambda: vectorize(fastmat=True)(lambda x: x), TypeError, "did you mean 'fastmath'"),
        (lambda: vectorize(lambda *x: 0), TypeError, "fixed number"),
        (lambda: vectorize(["f8(f8[:])"])(lambda x: 0), TypingError, "scalars"),
        (lambda: vectorize(lambda x: (x, x))(A), TypingError, "one number"),
        (lambda: minus(A, None), TypingError, "dtype object"),
        (lambda: minus(A), TypeError, "positional arguments"),
    ],
)
def test_bad_input(make, error, message):
    with pytest.raises(error, match=message):
        make()


def test_it_is_freed():
    plain = vectorize(lambda x: x)
    plain(A)
    reference = weakref.ref(plain)
    del plain
    gc.collect()
    assert reference() is None
