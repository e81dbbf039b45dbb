"""`@`, dot and their kin, and einsum."""

import itertools
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from linalg_support import assert_close, check_expression, compile_expression, operands, sample
from oracle import check, needs_numpy, outcome

from mulga import njit, prange
from mulga.errors import TypingError

PRODUCTS = [
    "v @ w, m @ v, w @ m, m @ m.T, tall @ wide",
    "big.T @ big, big[::2] @ big, big[:, ::-1] @ big[0], big[:, 3] @ big",
    "big[::-1] @ big[0], big[1, ::-1] @ big, np.dot(v, w, np.empty(()))",
    "stack @ m, v @ stack, stack @ w, stack @ deep",
    "mi @ mf, vi @ vi, vc @ v, mc @ vf, mb @ mb, mb[0] @ mb[1]",
    "swapped @ shifted, m @ (1, 2, 3, 4)",
    "flat @ m, flat.T @ flat, none @ none, v[:0] @ w[:0], stack[:0] @ m",
    "np.matmul(m, positive, m), np.matmul(tall, v, out=big[:6, 0]), la.matmul(v, m)",
    "np.matmul(mi, mi, out=m), np.matmul(mi, vi, dtype=np.float32)",
    "np.dot(v, w), m.dot(v), np.dot(2.0, mf), np.dot(2, 3), np.dot(m, m, positive)",
    "np.dot(stack, deep), np.dot(stack, v), np.dot(v, deep)",
    "np.inner(v, w), np.inner(tall, stack), np.inner(2, m), np.vdot(mc, m.T), np.vdot(v, vi)",
    "np.vecdot(mc, vc), np.vecdot(m, stack, axis=-2), la.vecdot(v, tall)",
    "np.vecdot(m, v, keepdims=True)",
    "np.tensordot(stack, m), np.tensordot(v, m, 0), np.tensordot(m, m), la.tensordot(v, m, axes=1)",
    "np.tensordot(stack, tall, (two, -1)), np.tensordot(deep, tall, ([3, 2], [0, 1]))",
    "np.outer(m, vi), la.outer(v, w), np.outer(v, w, m)",
    "np.kron(tall, mi), np.kron(v, m.T), np.kron(2, v)",
    "np.cross(v3, (1, 2, 3)), np.cross(points, v3), la.cross(points.T, points.T[::-1], axis=0)",
    "np.cross(mi[:, :3], points[:4].T, axisb=0, axisc=0)",
    "np.trace(m), mi.trace(1), np.trace(stack, -1, 1, 2, np.float32), la.trace(deep, offset=1)",
    "la.diagonal(stack), la.matrix_transpose(deep)",
    "la.matrix_power(m, two + 3), la.matrix_power(mi, 0), la.matrix_power(stack, -two)",
    "la.matrix_power(mi, -1), la.matrix_power(mi, two * 3)",
    "la.multi_dot((tall, wide, tall)), la.multi_dot([v, mi, w]), la.multi_dot((m, v))",
    "la.multi_dot((v, wide, tall, m)), la.multi_dot((tall, m, wide, tall, v))",
    "la.multi_dot((tall, m[:, :2], m[:2], m, wide))",
]
EINSUMS = [
    "np.einsum('ij,jk', tall, wide), np.einsum('ij,jk->ki', tall, wide), np.einsum('ji', tall)",
    "np.einsum('ii', m), np.einsum('bii->bi', stack), np.einsum('ij->j', mi), np.einsum('', 2.0)",
    "np.einsum('i,i', v, w), np.einsum('i,j', v, vi), np.einsum('ij,ij->i', m, mc)",
    "np.einsum('...ij,...jk->...ik', stack, deep), np.einsum('i...,i', tall.T, v)",
    "np.einsum('ij,jk,kl->il', tall, m, wide), np.einsum('bi,ij,bj->b', tall, m, tall)",
    "np.einsum('aij,bj->bi', stack, tall), np.einsum('bii,bij->j', stack, stack)",
    "np.einsum('ij,jk', m[:, :1], m), np.einsum('ij,ij->', m[:1], m), np.einsum('ij,kj', flat, m)",
    "np.einsum('ij,jk', mb, mb), np.einsum('ij,ij->j', mb, mb), np.einsum('i->', vi)",
    "np.einsum('ij->ji', m, out=m), np.einsum('ij,j', mi, vi, dtype=float)",
    pytest.param(
        "np.einsum('ij,j', mi, vi, dtype=float, optimize=True)",
        marks=needs_numpy("2.5.0", "whether dtype counts beside optimize"),
    ),
]
MISTAKES = [
    "v @ v3",
    "v @ v[:1]",
    "m @ tall",
    "stack @ stack[:2]",
    "np.matmul(m, 2)",
    "np.matmul(m, m, tall)",
    "np.dot(m, m, mf)",
    "np.dot(stack, tall)",
    "np.vdot(m, v)",
    "np.tensordot(m, tall, 1)",
    "np.tensordot(m, m, (2, 0))",
    "np.cross(v, w)",
    "la.outer(m, v)",
    "la.matrix_power(tall, 2)",
    "la.multi_dot((m, stack, m))",
    "la.multi_dot((m, m, tall, m))",
    "np.einsum('ij,jk', m, tall)",
    "np.einsum('ij,ij', m, tall)",
    "np.einsum('ii', tall)",
    "np.einsum('i', m)",
    "np.einsum('ij->k', m)",
    "np.einsum('i,i', v)",
]


@pytest.mark.parametrize("expression", PRODUCTS + EINSUMS)
def test_result(expression):
    check_expression(expression)


@pytest.mark.skipif(not hasattr(np, "matvec"), reason="needs NumPy 2.2")
def test_matvec_and_vecmat():
    check_expression("np.matvec(stack, v), np.matvec(m, tall), np.vecmat(mc, deep)")


@pytest.mark.parametrize("expression", MISTAKES)
def test_error(expression):
    check_expression(expression, raises=True)


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("np.matmul(m, m, axes=None)", "'axes'"),
        ("np.matmul(m, m, mi)", "cannot hold"),
        ("np.tensordot(m, m, two)", "must be a constant"),
        ("np.einsum(m, (0, 1))", "constant string"),
        ("np.einsum('i', v, dtype=np.float32)", "cannot cast"),
    ],
)
def test_refusal(expression, message):
    function, names = compile_expression(expression)
    with pytest.raises(TypingError, match=message):
        njit(function)(*map(operands().get, names))


@pytest.mark.parametrize(
    "dtype", ["int8", "int32", "uint64", "float16", "float32", "float64", "complex64", "complex128"]
)
def test_every_small_size(dtype):
    multiply = njit(lambda a, b: a @ b)
    for rows, depth, columns in itertools.product((1, 3, 9), (0, 1, 5, 17), range(16)):
        a, b = sample(rows, depth, dtype=dtype), sample(depth, columns, dtype=dtype)
        assert_close(multiply(a, b), a @ b)
        assert_close(multiply(a, np.asfortranarray(b)), a @ b)


_multiply = njit(lambda a, b: a @ b)


@st.composite
def _stacks(draw, rows, columns):
    shape = (draw(st.integers(0, 2)), draw(st.integers(1, 2)), rows, columns)
    steps = [draw(st.sampled_from([1, 2, -1])) for _ in shape]
    base = sample(*(abs(step) * count for step, count in zip(steps, shape)))
    return base[tuple(slice(None, None, step) for step in steps)]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.data(), st.tuples(*[st.sampled_from([0, 1, 2, 7, 20])] * 3))
def test_strided_stacks(data, sizes):
    a, b = data.draw(_stacks(*sizes[:2])), data.draw(_stacks(*sizes[1:]))
    assert_close(outcome(_multiply, a, b)[0], outcome(np.matmul, a, b)[0])


def test_in_place():
    def square(a, b):
        a @= b
        a @= a

    whole = np.arange(9.0).reshape(3, 3)
    check(square, (whole, whole.T), (whole, whole[:, :2].copy()), (whole, whole[0]))


def test_nan_is_not_skipped_beside_zero():
    check(lambda a, b: a @ b, (np.zeros((2, 2)), np.array([[np.nan, 1], [1, np.inf]])))


def test_einsum_of_one_operand_is_a_view():
    a = np.zeros((2, 2))
    njit(lambda a: np.einsum("ii->i", a).fill(1))(a)
    np.testing.assert_array_equal(a, np.eye(2))


def test_negative_power_of_integers_at_run_time():
    with pytest.raises(ValueError, match="constant exponent"):
        njit(lambda a, n: np.linalg.matrix_power(a, n))(np.eye(2, dtype=int), -1)


def test_in_parallel_loop():
    def solve_each(matrices, vector):
        result = np.empty(matrices.shape[:2])
        for i in prange(len(matrices)):
            result[i] = np.linalg.solve(matrices[i] @ matrices[i].T, vector)
        return result

    compiled = njit(parallel=True)(solve_each)
    matrices, vector = sample(64, 20, 30), sample(20)
    assert_close(compiled(matrices, vector), solve_each(matrices, vector))
    matrices[40] = 0
    with pytest.raises(np.linalg.LinAlgError, match="Singular"):
        compiled(matrices, vector)


def test_cached_code_finds_its_loops_in_another_process(tmp_path):
    program = (
        "import sys, numpy as np, mulga\n"
        "for name in sys.argv[1:]:\n"
        "    function = getattr(np.linalg, name)\n"
        "    a = np.eye(20) + 1\n"
        "    assert np.allclose(mulga.njit(lambda a: function(a @ a))(a), function(a @ a))\n"
    )

    def cached_files(*names):
        environment = {**os.environ, "MULGA_CACHE_DIR": str(tmp_path)}
        subprocess.run([sys.executable, "-c", program, *names], env=environment, check=True)
        return {path for path in tmp_path.rglob("*") if path.is_file()}

    first = cached_files("inv", "cholesky")
    assert first
    assert cached_files("cholesky", "inv") == first
