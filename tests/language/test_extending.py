"""mulga.extending: users' overloads of functions, operators, methods and attributes."""

import math
import operator
import traceback
import typing
from collections import namedtuple

import numpy as np
import pytest

from mulga import TypingError, extending, njit, typeof, types
from mulga.errors import UnsupportedError
from mulga.extending import (
    as_numba_type,
    is_jitted,
    overload,
    overload_attribute,
    overload_classmethod,
    overload_method,
    register_jitable,
)

# Overloads last for the whole process, so those of shared functions only take this class.
Span = namedtuple("Span", "low high")


def is_span(t):
    return getattr(t, "instance_class", None) is Span


def total(x, scale=None, *, offset=0):
    raise NotImplementedError


@overload(total)
def _total_of_array(x, scale=None, *, offset=0):
    if not isinstance(x, types.Array):
        return None
    if scale is None or isinstance(scale, (types.NoneType, types.Omitted)):
        return lambda x, scale=None, *, offset=0: x.sum() + offset
    if isinstance(scale, types.Number):
        return lambda x, scale=None, *, offset=0: x.sum() * scale + offset
    return None


@overload(total)
def _total_of_sequence(x, scale=None, *, offset=0):
    if isinstance(x, types.Complex):
        raise TypingError("complex numbers have no total")
    if isinstance(x, types.Sequence):
        return lambda x, scale=None, *, offset=0: sum(x) + offset
    return None


def test_choosers_see_types_and_omitted_arguments():
    @njit
    def totals(a):
        return total(a), total(a, None), total(a, offset=1, scale=2), total((1, 2)), total([4, 5])

    assert totals(np.arange(4)) == (6, 6, 13, 3, 9)


def test_optional_argument_is_tried_as_none_and_as_its_content():
    scaled = njit(lambda a, n: total(a, n if n > 0 else None))
    assert (scaled(np.arange(4), 3), scaled(np.arange(4), 0)) == (18, 6)


def test_declined_call_is_an_error_and_never_runs_the_placeholder():
    with pytest.raises(TypingError, match=r"no overload of total takes \(float64\)"):
        njit(lambda: total(1.5))()
    with pytest.raises(TypingError, match="complex numbers have no total"):
        njit(lambda: total(1j))()
    with pytest.raises(TypingError, match="unexpected keyword argument 'size'"):
        njit(lambda: total((1, 2), size=1))()


def test_implementations_are_users_code():
    def item(a, i): ...

    @overload(item)
    def _item(a, i):
        def implementation(a, i):
            return a[i]

        return implementation

    with pytest.raises(IndexError) as caught:
        njit(lambda a: item(a, 7))(np.zeros(2))
    assert traceback.extract_tb(caught.tb)[-1].line == "return a[i]"
    with pytest.raises(TypingError, match=r"(?s)cannot be indexed.*return a\[i\]"):
        njit(lambda: item(1.0, 0))()


def test_implementation_may_call_its_own_function():
    def factorial(n): ...

    overload(factorial)(lambda n: lambda n: 1 if n < 2 else n * factorial(n - 1))
    assert njit(lambda n: factorial(n))(10) == math.factorial(10)


@pytest.mark.parametrize("prefers", [False, True])
def test_literals_come_first_or_last(prefers):
    def width(n): ...
    def repeat(n, text): ...

    @overload(width, prefer_literal=prefers)
    def _width(n):
        is_literal = isinstance(n, types.IntegerLiteral)
        return lambda n: is_literal

    @overload(repeat, prefer_literal=prefers, inline="always")
    def _repeat(n, text):
        if isinstance(n, types.Literal) and isinstance(text, types.StringLiteral):
            result = (len(text.literal_value),) * n.literal_value
            return lambda n, text: result
        return None

    assert njit(lambda n: (width(3), width(n), repeat(2, "abc")))(1) == (prefers, False, (3, 3))


def test_all_strings_are_unicode_at_first():
    def shout(text): ...

    overload(shout)(lambda t: (lambda t: t + "!") if t == types.unicode_type else None)
    assert njit(lambda s: (shout("a"), shout(s), shout(f"{s}{1}")))("b") == ("a!", "b!", "b1!")


def test_jit_options_apply_to_the_implementation():
    def ratio(a, b): ...

    overload(ratio, jit_options={"error_model": "numpy"})(lambda a, b: lambda a, b: a / b)

    @register_jitable(error_model="numpy")
    def inverse(x):
        return 1 / x

    @register_jitable
    def double(x):
        return 2 * x

    assert njit(lambda x: (ratio(-1, x), inverse(x), double(4)))(0) == (-math.inf, math.inf, 8)
    with pytest.raises(ZeroDivisionError):
        inverse(0)
    assert (is_jitted(double), is_jitted(njit(double))) == (False, True)


def test_strict_overload_needs_the_same_parameters():
    def first(x): ...
    def second(x): ...

    overload(first)(lambda x: lambda y: y)
    overload(second, strict=False)(lambda x: lambda y: y)
    with pytest.raises(TypingError, match="strict=False"):
        njit(lambda: first(1))()
    assert njit(lambda: second(1))() == 1


def test_builtins_numpy_functions_and_operators():
    overload(abs)(lambda x: (lambda x: x.high - x.low) if is_span(x) else None)
    overload(np.sum)(lambda x: (lambda x: -1) if is_span(x) else None)
    overload(np.busday_count)(lambda x: (lambda x: 5) if is_span(x) else None)
    overload(operator.neg)(lambda x: (lambda x: Span(-x.high, -x.low)) if is_span(x) else None)

    @overload(operator.add)
    def _shift(x, y):
        if is_span(x) and isinstance(y, types.Integer):
            return lambda x, y: Span(x.low + y, x.high + y)
        return None

    @njit
    def use(s, a):
        return abs(s), np.sum(s), np.busday_count(s), -s, s + 1, abs(-2), np.sum(a, axis=0), a + 1

    *results, shifted = use(Span(1, 4), np.arange(3))
    assert results == [3, -1, 5, (-4, -1), (2, 5), 2, 3]
    assert shifted.tolist() == [1, 2, 3]


def test_methods_attributes_and_class_methods():
    @overload_method(types.Array, "middle_of_test")
    def _middle(a, shift=0):
        return (lambda a, shift=0: a[len(a) // 2 + shift]) if a.ndim == 1 else None

    overload_attribute(types.float64, "half_of_test")(lambda x: lambda x: x / 2)
    overload_classmethod(types.Array, "blank_of_test")(lambda cls, n: lambda cls, n: np.zeros(n))

    @njit
    def use(a):
        return a.middle_of_test(shift=1), a[1].half_of_test, types.Array.blank_of_test(3).size

    assert use(np.arange(5.0)) == (3.0, 0.5, 3)
    with pytest.raises(TypingError, match=r"no overload of .*middle_of_test"):
        use(np.zeros((2, 2)))
    with pytest.raises(TypingError, match="no attribute 'half_of_test'"):
        use(np.arange(5))


def test_bad_registrations():
    with pytest.raises(TypeError, match="unknown option 'fast'"):
        overload(total, jit_options={"fast": True})
    with pytest.raises(TypeError, match="a type or a class of types"):
        overload_method(np.ndarray, "name")

    def stub(): ...

    overload(stub)(lambda: 3)
    with pytest.raises(TypeError, match="must return a Python function or None"):
        njit(lambda: stub())()


def test_choosers_see_numbas_classes_for_constants():
    compiled = njit(lambda: 0)
    assert typeof(compiled).dispatcher is compiled
    assert isinstance(typeof(compiled), types.Callable)
    assert typeof(math).pymod is math
    assert types.unliteral(types.literal(3)) in types.integer_domain
    assert isinstance(types.float64[:], types.Buffer)
    assert types.npytypes.Array is types.Array


def test_annotations_give_types():
    assert as_numba_type(tuple[int, np.float32]) == types.Tuple((types.int64, types.float32))
    assert as_numba_type(list[float] | None) == types.Optional(types.ListType(types.float64))
    assert as_numba_type(dict[int, bool]) == types.DictType(types.int64, types.boolean)
    with pytest.raises(TypingError, match="no Mulga type"):
        as_numba_type(typing.Any)


def test_llvm_level_names_only_fail_on_use():
    @extending.intrinsic
    def count_bits(context, x): ...

    @extending.register_model(types.Array)
    class Model(extending.models.StructModel): ...

    with pytest.raises(UnsupportedError, match="llvmlite"):
        njit(lambda x: count_bits(x))(1)
