"""np.linalg's solvers, factorisations and norms, and np.roots."""

import numpy as np
import pytest
from linalg_support import assert_close, check_expression, sample
from oracle import outcome

from mulga import njit
from mulga.errors import TypingError

RESULTS = [
    "la.solve(m, v), la.solve(stack, w), la.solve(stack, deep), la.solve(big.T, big[:, :3])",
    "la.solve(mf, vf), la.solve(mi, vc), la.solve(none, none), la.solve(m, flat.T)",
    "la.inv(m), la.inv(stack), la.inv(mc), la.inv(swapped), la.inv(none), la.inv(nans)",
    "la.det(m), la.det(stack), la.det(mf), la.det(none), la.det(singular), la.det(shifted)",
    "la.slogdet(mc), la.slogdet(stack), la.slogdet(singular), la.slogdet(none)",
    "la.lstsq(tall, wide[0]), la.lstsq(wide, mc), la.lstsq(tall, tall, 0.5)",
    "la.lstsq(flat, none), la.lstsq(flat, v[:0]), la.lstsq(flat.T, v), la.lstsq(m, flat.T)",
    "la.tensorinv(m.reshape(4, 2, 2), 1), la.tensorsolve(m.reshape(2, 4, 2), v, axes=(0, 2))",
    "la.cholesky(positive), la.cholesky(positive, upper=two > 1), la.cholesky(none)",
    "la.qr(tall), la.qr(wide), la.qr(tall, 'complete'), la.qr(deep, 'complete')",
    "la.qr(mf, 'r'), la.qr(tall, mode='raw'), la.qr(flat), la.qr(flat.T, 'complete'), la.qr(mc)",
    "la.eigh(m), la.eigh(mc, 'U'), la.eigvalsh(stack), la.eigvalsh(mf, UPLO='u'), la.eigh(none)",
    "la.eig(mc), la.eigvals(mc), la.eig(m), la.eigvals(stack)",
    "la.svd(tall), la.svd(deep, two < 1), la.svd(mf, compute_uv=False), la.svdvals(mc)",
    "la.svd(flat), la.svd(mc, hermitian=True), la.svd(stack, False, False, True)",
    "la.pinv(tall), la.pinv(singular), la.pinv(flat), la.pinv(stack, v3 * v3)",
    "la.pinv(mc, hermitian=True), la.pinv(mf, rtol=None), la.pinv(mi, rtol=0.3)",
    "la.matrix_rank(singular), la.matrix_rank(stack, 1.0), la.matrix_rank(v)",
    "la.matrix_rank(m, rtol=0.5, hermitian=True)",
    "la.norm(v), la.norm(mi), la.norm(mc), la.norm(stack, keepdims=True), la.norm(-3)",
    "la.norm(tall, axis=1), la.norm(vf, 3), la.norm(stack, np.inf, two, True), la.norm(v[:0])",
    "la.norm(m, 'fro'), la.norm(mf, 'nuc'), la.norm(stack, 1, (2, 0), True), la.norm(flat, 1)",
    "la.vector_norm(m), la.vector_norm(stack, axis=(0, 2), ord=1, keepdims=True)",
    "la.matrix_norm(stack), la.matrix_norm(tall, ord=2, keepdims=True)",
    "la.cond(tall), la.cond(stack, 'fro'), la.cond(singular, 1), la.cond(nans, 1)",
    "la.cond(mf, 'nuc'), la.cond(mc, -2)",
    "np.roots(vc), np.roots((0, 1, 0, -4, 0, 0))",
]
MISTAKES = [
    "la.solve(singular, v[:2])",
    "la.solve(m, v3)",
    "la.solve(tall, v)",
    "la.inv(v)",
    "la.inv(big * 0)",
    "la.det(tall)",
    "la.cholesky(-positive)",
    "la.lstsq(tall, v)",
    "la.qr(m, 'wrong')",
    "la.eig(nans)",
    "la.eigh(m, 'X')",
    "la.svd(nans)",
    "la.pinv(m, 0.1, rtol=0.1)",
    "la.norm(v, 'fro')",
    "la.norm(stack, 1)",
    "la.norm(m, axis=2)",
    "la.norm(m, axis=(0, 0))",
    "la.cond(none)",
    "np.roots(m)",
]


@pytest.mark.parametrize("expression", RESULTS)
def test_result(expression):
    check_expression(expression)


@pytest.mark.parametrize("expression", MISTAKES)
def test_error(expression):
    check_expression(expression, raises=True)


def test_small_systems_of_every_order_and_scale():
    def solve(a, b):
        return np.linalg.solve(a, b), np.linalg.inv(a) @ a

    compiled = njit(solve)
    determinant = njit(lambda a: np.linalg.det(a))
    for order in range(1, 11):
        for scale in (1, 1e-24, 1e23, 1e-200, 1e200):
            a, b = scale * sample(order, order), scale * sample(order, 2)
            assert_close(compiled(a, b), solve(a, b))
            assert determinant(a) == pytest.approx(outcome(np.linalg.det, a)[0], rel=1e-11, abs=0)


def test_numpy_decides_what_is_singular():
    invert = njit(lambda a: np.linalg.inv(a))
    for order in range(2, 7):
        for start in range(5):
            a = np.arange(start, start + order**2, dtype=float).reshape(order, order) / 3
            assert_close(outcome(invert, a)[0], outcome(np.linalg.inv, a)[0])


def test_an_earlier_invalid_operation_is_no_failure():
    def invert(a, x):
        return x - x, np.linalg.inv(a)

    assert_close(njit(invert)(sample(12, 12), np.inf), invert(sample(12, 12), np.inf))


@pytest.mark.parametrize("a", [sample(5), sample(3, 4, dtype="complex64")])
def test_order_of_norm_at_run_time(a):
    norm = njit(lambda a, order: np.linalg.norm(a, order))
    for order in (0.0, 1.0, -1.0, 2.0, -2.0, 2.5, np.inf, -np.inf):
        assert_close(outcome(norm, a, order)[0], outcome(np.linalg.norm, a, order)[0])


def test_real_eigenvalues_are_complex_too():
    values = njit(lambda a: np.linalg.eigvals(a))(np.diag(np.float32([1, 2])))
    assert_close(values, np.complex64([1, 2]))


def test_roots():
    roots = njit(lambda p: np.roots(p))
    for p in ([], [0, 0], [3], [0, 2, 0], [1, -3, 2], [0, 0, 1, 0, -4, 0], [1, 6, 11, 6]):
        assert_close(roots(np.array(p, float)), np.roots(p))
    with pytest.raises(ValueError, match="complex roots"):
        roots(np.array([1.0, 0.0, 1.0]))


def test_half_precision_is_refused():
    with pytest.raises(TypingError, match="float16"):
        njit(lambda a: np.linalg.inv(a))(np.eye(2, dtype=np.float16))
