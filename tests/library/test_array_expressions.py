"""Operators, ufuncs and other elementwise functions on whole arrays."""

import itertools

import numpy as np
import pytest
from library_support import assert_same_layout, compare, function_of, layouts
from oracle import check

from mulga import TypingError, njit


def numbers(shape, dtype="float64", seed=0):
    return np.asarray(np.random.default_rng(seed).integers(1, 9, shape)).astype(dtype)


def each(parameters, expressions):
    return function_of(parameters, *expressions.split("; "))


def test_every_operator():
    binary = [f"a {op} b" for op in "+ - * / // % ** & | ^ << >> == != < <= > >=".split()]
    function = function_of("a, b", *binary, "-a", "+a", "~a", "abs(a)", "divmod(a, b)", "pow(a, 2)")
    compare(function, [(numbers(37, "int16") - 4, numbers(37, "uint8", 1))])


@pytest.mark.parametrize(
    "dtype", ["bool", "uint8", "int64", "float16", "float32", "complex64", ">f8"]
)
def test_result_dtypes(dtype):
    function = each("a", "a + 1; 2.5 * a; a * np.float32(2); a + a; np.sqrt(a)")
    compare(function, [(numbers(19, dtype),)], ulps=2)


def test_python_integers_beyond_the_dtype():
    a = numbers(5, "uint8")
    compare(lambda a, n: a + n, [(a, 255), (a, 256), (a[:0], -1)])
    compare(lambda a, n: a < n, [(a, 300), (a, -1)])


def test_scalar_powers():
    a = np.array([-np.inf, -0.0, 0.1, 3.3, np.nan] * 5)
    compare(each("a, p", "a ** 2; a ** 0.5; a ** p"), [(a, 2.0), (a, 0.5)])
    compare(lambda a, p: a**p, [(numbers(3, int), 3), (numbers(3, int), -1)])


def test_broadcasting():
    shapes = [(), (0,), (1,), (4,), (1, 1), (3, 1), (1, 4), (3, 4), (4, 3), (0, 4), (3, 0)]
    calls = [(numbers(a), numbers(b, seed=1)) for a, b in itertools.product(shapes, repeat=2)]
    compare(lambda a, b: a - b, [*calls, (numbers((2, 1, 4)), numbers((3, 1)))])
    compare(each("a", "a - (1, 2); range(2) < a"), [(numbers((3, 2)),)])


def test_strides():
    compare(lambda a: a - a[::-1], [(a,) for a in layouts()])


def test_memory_order():
    c = numbers((3, 4))
    f = np.asfortranarray(c)
    function = each("c, f, row", "-f; f + f; f + c; f * row; c * row")
    compare(function, [(c, f, c[0])], same=assert_same_layout)


def test_out():
    def subtract(a, b, out):
        return np.subtract(a, b, out=out) is out

    shapes = [(3, 4), (1, 4), (3, 1), (3, 5)]
    check(
        subtract, *[(numbers(a), numbers(4), np.zeros(out, "f4")) for a in shapes for out in shapes]
    )
    check(subtract, (1, 2.5, np.zeros(())), (1, 2.5, np.zeros(3)), (np.ones(3), 1, np.zeros(())))
    frozen = np.zeros(3)
    frozen.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        njit(subtract)(1, 2.5, frozen)


def test_out_may_overlap():
    def shuffle(m):
        np.add(m[0, :-1], m[0, 1:], m[0, 1:])
        np.subtract(m, m.T, out=(m,))
        np.multiply(m[1], m[2, 0, ...], out=m[2])
        np.negative(m[:1], m)

    check(shuffle, (numbers((20, 20)),))


def test_two_results():
    def split(a, b):
        return np.divmod(a, b, b, a), np.modf(a / 4, out=(None, b)), np.frexp(a)

    check(split, (numbers(9), numbers(9, seed=1)))


def test_dtype():
    function = each(
        "a", "np.multiply(a, 100, dtype=np.int32); np.sqrt(a, dtype='f8'); np.add(1, 2, dtype='f4')"
    )
    compare(function, [(numbers(9, "int8"),)])


@pytest.mark.parametrize("dtype", ["int16", "float32"])
def test_functions_that_are_not_ufuncs(dtype):
    function = each(
        "a, b",
        "np.where(a > 300, a, b); np.where(b, 1, 0.5); np.clip(a, b, 500); a.clip(max=400); "
        "np.round(a, -1); b.round(1); np.isclose(a, b, atol=200); (b * 1j).conj(); np.angle(b)",
    )
    compare(
        function, [((numbers((3, 5)) * 77.7).astype(dtype), (numbers(5) * 33.33).astype(dtype))]
    )


def test_predicates():
    function = each("a, z", "np.isposinf(a); np.isneginf(a); np.isreal(z); np.iscomplex(z)")
    compare(function, [(np.array([np.inf, -np.inf, np.nan, 1]), np.array([[1j, 2]]))])


def test_sinc():
    compare(lambda a: np.sinc(a), [(np.arange(9) / 10,)], ulps=4)


def test_clip_and_round_take_out():
    check(lambda a: (a.clip(0.5, 2, a[::-1]), np.round(a, 1, out=a)), (numbers(9) / 3,))


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("np.add(a, a, where=a)", "where must be a bool"),
        ("np.add(a, 0.5, a)", "float64, which an array of int64 cannot hold"),
        ("np.add(a, a, out=1)", "out must be an array"),
        ("np.add(a, a, a, out=a)", "both by position and by keyword"),
        ("np.sqrt(a, dtype=np.int8)", "dtype=int8"),
        ("np.round(a, 0, a * 1.0)", "out must be an array of int64"),
    ],
)
def test_refusals(expression, message):
    with pytest.raises(TypingError, match=message):
        njit(function_of("a", expression))(np.arange(3))


def test_contiguous_operands_vectorise():
    compiled = compare(lambda a, b: a * b, [(numbers((9, 3)), numbers((9, 3)))])
    assert "fmul <" in compiled.inspect_llvm(compiled.signatures[0])
