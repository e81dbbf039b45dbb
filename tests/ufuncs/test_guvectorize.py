"""`guvectorize`, judged by NumPy's own gufuncs."""

import numpy as np
import pytest
from oracle import assert_same

from mulga import TypingError, float64, guvectorize, njit, prange

A = np.arange(1.0, 61).reshape(3, 4, 5)


def _dot(a, b, out):
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    out[0] = total


DOTS = {
    target: guvectorize([(float64[:], float64[:], float64[:])], "(n),(n)->()", target=target)(_dot)
    for target in ("cpu", "parallel")
}
dot = DOTS["cpu"]


@guvectorize("(n),()->(n)")
def add_running(a, scale, out):
    total = 0
    for i in range(len(a)):
        total += a[i] * scale
        out[i] += total


@pytest.mark.parametrize("target", DOTS)
@pytest.mark.parametrize(
    "call",
    [
        lambda f: f(A, A[0, 0]),
        lambda f: f(A[0, 0], A[0, 1]),
        lambda f: f(A, A, axis=0),
        lambda f: f(A, A[0].T, axes=[1, 1], keepdims=True),
        lambda f: f(A.astype("i4"), A[::-1, :, ::-1], out=np.empty((4, 3)).T),
        lambda f: f(A[:0], A[0]),
        lambda f: f(A[..., :0], A[..., :0]),
    ],
)
def test_it_acts_as_numpys_gufunc(target, call):
    assert_same(call(DOTS[target]), call(np.vecdot))


def test_attributes():
    assert (dot.nin, dot.nout, dot.signature, dot.types) == (2, 1, "(n),(n)->()", ["dd->d"])
    assert (dot.__name__, dot.is_dynamic, add_running.is_dynamic) == ("_dot", False, True)
    with pytest.raises(ValueError, match="mismatch in its core dimension"):
        dot(A, A[..., 1:])


def test_a_layout_alone_takes_types_from_the_call():
    for dtype in ("i8", ">f8"):
        out = np.ones(A.shape, dtype)
        assert add_running(A.astype(dtype), 2, out) is out
        assert_same(out, (1 + 2 * A.cumsum(-1)).astype(dtype))
    with pytest.raises(TypeError, match="Too few arguments"):
        add_running(A, 2)


def test_contiguous_signatures_take_any_strides():
    @guvectorize(["void(f8[:, ::1], f8[::1, :], f8[::1])"], "(m,n)->(n,m),(2)")
    def turn(a, turned, ends):
        turned[:] = a.T
        ends[0], ends[1] = a.reshape(-1)[0], a.reshape(-1)[-1]

    for a in (A, A[:, ::-1, ::2]):
        ends = np.zeros((3, 4))[:, ::2]
        want = a.swapaxes(1, 2), np.stack([a[:, 0, 0], a[:, -1, -1]], 1)
        assert_same(turn(a, None, ends), want)
    assert_same(njit(lambda a: turn(a))(a), want)


def test_writing_to_inputs():
    def bump(a, out):
        a[0] += 1
        out[0] = a[0]

    declared = guvectorize(["(f8[:], f8[:])"], "()->()", writable_args=("a",))(bump)
    a = np.zeros(3, "f4")
    assert_same((declared(a), a), (np.ones(3), np.ones(3, "f4")))
    frozen = np.broadcast_to(0.0, 3)
    with pytest.raises(ValueError, match="read-only"):
        guvectorize(["(f8[:], f8[:])"], "()->()")(bump)(frozen)
    assert dot(frozen, A[0, 0, :3]) == 0


def test_no_outputs():
    @guvectorize(["(f8[:],)"], "(n)->", writable_args=(0,))
    def reverse(a):
        a[:] = a[::-1]

    a = A.copy()
    reverse(a)
    assert_same(a, A[..., ::-1])


def test_an_output_may_be_its_input():
    shift = guvectorize("(n)->(n)")(_shift)
    a = A.copy()
    shift(a, a)
    assert_same(a[..., 1:], A[..., :-1] * 2)


def _shift(a, out):
    out[1:] = a[:-1] * 2


@pytest.mark.parametrize("target", ["cpu", "parallel"])
def test_exceptions_outlive_the_operands(target):
    @guvectorize(["(f8[:], i8, f8[:])"], "(n),()->()", target=target)
    def pick(a, i, out):
        if i == -1:
            raise KeyError(a)
        out[0] = a[i]

    with pytest.raises(IndexError, match="index 7"):
        pick(A, [0, 1, 7, 2])
    with pytest.raises(KeyError) as caught:
        pick(A[0].astype("i4"), [0, 0, -1, 0])
    assert_same(caught.value.args[0], A[0, 2])
    assert caught.value.args[0].flags.owndata


def test_a_kernel_may_call_parallel_code():
    @njit(parallel=True)
    def square(a, out):
        for i in prange(len(a)):
            out[i] = a[i] ** 2

    squares = guvectorize("(n)->(n)", target="parallel")(lambda a, out: square(a, out))
    for a in (A, A[0, 0]):
        assert_same(squares(a, np.empty_like(a)), a**2)


def test_compiled_calls():
    def program(a):
        out = np.zeros(a.shape, np.float32)
        add_running(a, a[:, :1, 0], out)
        narrow = np.zeros(a.shape[:2], np.float32)
        dot(a, out, out=narrow)
        return out, narrow, dot(a, a[0]), dot(a[0, 0], a[0, 1])

    assert_same(njit(program)(A), program(A))
    with pytest.raises(ValueError, match=r"core dimensions \(4,\), not \(5,\)"):
        njit(lambda a: dot(a, a[..., 1:]))(A)
    with pytest.raises(ValueError, match="loop dimensions"):
        njit(lambda a: dot(a, a, np.empty(4)))(A)
    with pytest.raises(TypingError, match="needs 1 dimension"):
        njit(lambda a: dot(a, 1.0))(A)


@pytest.mark.parametrize(
    ("arguments", "options", "error", "message"),
    [
        (["(n)=>(n)"], {}, ValueError, "is not a layout"),
        (["(n),(n)->(n)"], {}, TypeError, "3 operands"),
        ([["(f8[:], f8[:])"], "(m,n)->(n)"], {}, TypeError, "rank 2 for 'a'"),
        ([["(f8[:], f8)"], "(n)->()"], {}, TypeError, "rank 1 for 'out'"),
        ([["f8(f8[:], f8[:])"], "(n)->(n)"], {}, TypeError, "returns float64"),
        (["(n)->(n)"], {"writable_args": ("b",)}, ValueError, "no parameter"),
    ],
)
def test_bad_declarations(arguments, options, error, message):
    with pytest.raises(error, match=message):
        guvectorize(*arguments, **options)(_shift)
