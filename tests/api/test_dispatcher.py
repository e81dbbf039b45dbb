"""What `jit` returns."""

import copy
import gc
import inspect
import io
import pickle
import sys
import weakref

import numpy as np
import pytest

import mulga
from mulga import TypingError, float32, float64, int64, njit, typeof, types


@njit
def scaled(x, factor=2):
    """Multiplies."""
    y = x * factor
    return y


def fresh():
    return njit(scaled.py_func)


@pytest.mark.parametrize(
    "decorator", [mulga.jit, mulga.njit, mulga.autojit, mulga.jit(), mulga.jit(nopython=True)]
)
def test_decorator_forms(decorator):
    compiled = decorator(scaled.py_func)
    assert compiled(2**62) == -(2**63)
    assert compiled.py_func is scaled.py_func


@pytest.mark.parametrize("target", [len, int, 3, scaled, float64])
def test_only_plain_functions_can_be_decorated(target):
    with pytest.raises(TypeError):
        njit(target)


def test_looks_like_the_function():
    assert (scaled.__name__, scaled.__doc__, scaled.__module__) == (
        "scaled",
        "Multiplies.",
        __name__,
    )
    assert str(inspect.signature(scaled)) == "(x, factor=2)"
    assert "y = x * factor" in inspect.getsource(scaled)
    assert repr(scaled) == "<compiled function scaled>"
    assert (scaled.__code__, scaled.__defaults__) == (scaled.py_func.__code__, (2,))


def test_pickles_and_copies_by_name():
    assert pickle.loads(pickle.dumps(scaled)) is scaled
    assert copy.deepcopy(scaled) is scaled


def test_binds_as_a_method():
    class Point(tuple):
        @njit
        def total(self, extra=0):
            return self[0] + self[1] + extra

        @staticmethod
        @njit
        def double(x):
            return 2 * x

    point = Point((1, 2))
    assert (point.total(), point.total(extra=4), Point.total((5, 5))) == (3, 7, 10)
    assert point.double(4) == 8


def test_signatures_grow_with_the_calls():
    f = fresh()
    assert f.signatures == []
    results = [f(1), f(1.5), f(np.float64(1.5)), f(np.float32(1), np.float32(3)), f(2)]
    assert results == [2, 3.0, 3.0, 3.0, 4]
    assert f.signatures == [(int64, int64), (float64, int64), (float32, float32)]
    assert [s.return_type for s in f.nopython_signatures] == [int64, float64, float32]


def test_failed_compilation_leaves_it_usable():
    f = fresh()
    for _ in range(2):
        with pytest.raises(TypingError):
            f(None)
    assert (f(2), f.signatures) == (4, [(int64, int64)])


def test_compile_ahead_of_the_call():
    f = fresh()
    assert f.compile("float32(float64, int64)")(0.1, 1) == float(np.float32(0.1))
    f.compile((float64, int64))
    assert f.signatures == [(float64, int64)]
    assert f(1) == 2


def test_compile_with_another_result_type_is_refused():
    f = fresh()
    f.compile("float64(float64, int64)")
    with pytest.raises(TypingError, match="already"):
        f.compile("int64(float64, int64)")
    assert f(0.25, 1) == 0.25


def test_inspection():
    f = fresh()
    f(1.5)
    text = io.StringIO()
    f.inspect_types(file=text)
    assert "y = x * factor\n           # y: float64\n" in text.getvalue()
    (signature,) = f.signatures
    assert "fmul double" in f.inspect_llvm(signature)
    assert "mulsd" in f.inspect_asm()[signature]
    with pytest.raises(KeyError, match="has not been compiled"):
        f.inspect_llvm("(int8, int8)")


def test_function_without_source():
    namespace = {}
    exec("def f(x):\n y = x + 1\n return y", namespace)
    f = njit(namespace["f"])
    assert f(1) == 2
    text = io.StringIO()
    f.inspect_types(text)
    assert "y: int64" in text.getvalue()
    with pytest.raises(TypingError, match=r'File "<string>", line 2, in f\(None\)\n  hint'):
        f(None)


def test_is_collected_with_its_module():
    namespace = {"njit": njit}
    source = """
def step(n): return n - 1
@njit("void(int64)")
def check(n):
    if n < 0: raise ValueError(n)
@njit
def f(n):
    check(n)
    return n and n + f(step(n))
"""
    exec(source, namespace)
    assert namespace["f"](4) == 10
    reference = weakref.ref(namespace["f"])
    del namespace
    gc.collect()
    assert reference() is None


def test_results_and_callers_outlive_a_dispatcher():
    table = np.arange(5000)
    callee = njit(lambda: table[1:])
    caller = njit(lambda: callee()[-1])
    result = callee()
    assert caller() == 4999
    reference, callee = weakref.ref(callee), None
    gc.collect()
    assert reference() is None
    assert (result[-1], caller()) == (4999, 4999)


def test_calls_leak_no_references():
    f = njit(lambda a, *rest, k=None: (a, a[1:], rest, a[rest[0]]))
    a = np.ones(3)
    f(a, 0, a, k=a)
    before = sys.getrefcount(a)
    for _ in range(10):
        f(a, 0, a, k=a)
        with pytest.raises(IndexError):
            f(a, 3, a, k=a)
    gc.collect()
    assert sys.getrefcount(a) == before


@pytest.mark.parametrize(
    ("value", "want"),
    [
        (True, types.boolean),
        (1, int64),
        (2**63, types.uint64),
        (1j, types.complex128),
        (np.float32(1), float32),
        (None, types.none),
        ((1, 2), types.UniTuple(int64, 2)),
        ((1, 2.0), types.Tuple((int64, float64))),
        (np.ones((2, 3)), float64[:, ::1]),
        (np.ones((2, 3)).T, float64[::1, :]),
        (np.ones(4)[::2], float64[:]),
        (np.frombuffer(bytes(8)), types.Array(float64, 1, "C", readonly=True)),
    ],
)
def test_typeof(value, want):
    assert typeof(value) == want


@pytest.mark.parametrize(
    "value",
    [object(), np.longdouble(1), np.array([None])],
    ids=lambda value: type(value).__name__,
)
def test_value_that_has_no_type(value):
    with pytest.raises(TypingError):
        typeof(value)
    with pytest.raises(TypingError, match="argument 'x'"):
        scaled(value)
