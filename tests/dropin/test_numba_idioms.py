"""Ways of writing that Numba's users rely on, though Mulga has no need of them."""

import ctypes
import pickle

import numpy as np
import pytest

from mulga import (
    TypingError,
    _environment,
    float64,
    from_dtype,
    guvectorize,
    int32,
    int64,
    jitclass,
    njit,
    objmode,
    typeof,
    types,
    vectorize,
)
from mulga._as_numba import utilities
from mulga._as_numba.unoffered import placeholder
from mulga.extending import overload
from mulga.typed import Dict, List


def test_choosers_may_compare_types_with_is():
    @jitclass({"x": float64})
    class Point:
        def __init__(self):
            self.x = 0.0

    named = (float64, int64, types.boolean, types.unicode_type, Point.class_type.instance_type)

    def position(x):
        raise NotImplementedError

    @overload(position)
    def _(x):
        t = getattr(x, "value_type", getattr(x, "dtype", x))
        found = [t is each for each in named].index(True)
        return lambda x: found

    ask = njit(lambda x: position(x))
    values = (1.5, 1, True, "a", Point(), (1.5, 2.5), [1], {1: 2.5}, List([True]))
    assert [ask(x) for x in values] == [0, 1, 2, 3, 4, 0, 1, 0, 2]
    assert typeof(1.5) is float64 and typeof((1, 2)).dtype is int64
    assert List([1])._numba_type_.item_type is int64


@pytest.mark.parametrize("short", ["f8(f8, Omitted(-0.5))", float64(float64, types.Omitted(-0.5))])
def test_omitted_in_a_signature(short):
    scale = njit([short, "f8(f8, f8)"])(lambda x, by=-0.5: x * by)
    assert (scale(3), scale(3, 2)) == (-1.5, 6)
    fill = njit("f8(f8, Omitted(None))")(lambda x, y=None: x if y is None else y)
    assert fill(3) == 3


def test_container_types_from_values_in_compiled_code():
    @njit
    def group(a):
        rows = Dict.empty(typeof(a[0]), List.empty_list(int32))
        rows[a[0]] = List([int32(7)])
        return rows

    assert typeof(group(np.ones(1, "u1"))) == types.DictType(types.uint8, types.ListType(int32))


def test_record_fields():
    field = from_dtype(np.dtype("f8,i4")).fields["f1"]
    assert (field.type, field.offset) == (int32, 8)


def test_returned_dicts_are_typed_under_the_alias(monkeypatch):
    monkeypatch.setattr(_environment, "RETURNS_TYPED_DICTS", True)
    frozen, given = {1: 2}, {3: 4}
    make = njit(lambda d: ({"a": 1.5}, [{1: "b"}], {1: [2]}, d))
    first, (second,), nested, same = make(given)
    copy = njit(lambda: frozen)()
    del make
    assert [type(d) for d in (first, second, nested, copy)] == [Dict, Dict, dict, dict]
    assert same is given
    holder = List([first])
    njit(lambda d: d.update({"c": 2.0}))(first)
    assert holder[0] == {"a": 1.5, "c": 2} and second == {1: "b"}


def test_gufunc_operand_may_be_kept_by_the_interpreter():
    kept = []

    @guvectorize(["void(f8[:], f8[:])"], "(n)->()")
    def total(x, out):
        with objmode():
            kept.append(x)
            out[0] = x.sum()

    # NumPy converts these into a temporary array.
    assert total(np.arange(6).reshape(2, 3)).tolist() == [3, 12]
    np.full(6, -1.0)
    assert [row.tolist() for row in kept] == [[0, 1, 2], [3, 4, 5]]


@pytest.mark.parametrize("target", ["cpu", "parallel"])
def test_ufuncs_with_forceobj(target):
    @vectorize(["i8(f8, i8)"], forceobj=True, target=target)
    def digits(x, extra):
        return len(x.hex()) + extra

    @guvectorize("(n),()->(n)", forceobj=True, target=target)
    def fit(y, degree, out):
        out[:] = np.polyval(np.polyfit(range(len(y)), y, degree), range(len(y)))

    assert pickle.loads(pickle.dumps(digits))([1.0, -1.0], 1).tolist() == [21, 22]
    y = np.arange(12.0).reshape(4, 3).T
    np.testing.assert_allclose(fit(y, 1, np.empty((3, 4))), y, atol=1e-12)
    with pytest.raises(TypeError, match="needs signatures"):
        vectorize(forceobj=True)(lambda x: x)(1.0)


@pytest.mark.parametrize("order", "CF")
def test_reduce_several_axes_without_an_identity(order):
    add = vectorize(["i8(i8, i8)"], identity="reorderable")(lambda x, y: x + y)
    a = np.arange(48).reshape(2, 3, 2, 4).copy(order)
    totals = njit(lambda a: (add.reduce(a, (2, 0)), np.add.reduce(a, None, initial=None)))(a)
    assert (totals[0].tolist(), totals[1]) == (a.sum((2, 0)).tolist(), a.sum())


def test_utilities():
    @njit
    def use(a, i):
        shape = utilities.tuple_setitem(utilities.to_fixed_tuple(a, 3), i, 9.0)
        return np.zeros(shape).shape, utilities.cross2d(a.reshape(2, 2), (1, 5))

    shape, crossed = use(np.arange(1, 5), -1)
    assert (shape, crossed.tolist()) == ((1, 2, 9), [3, 11])
    with pytest.raises(IndexError):
        use(np.arange(4), 3)
    count = njit(lambda x: (utilities.leading_zeros(x), utilities.trailing_zeros(x)))
    values = (0, 8, -2, np.uint8(12), np.int16(-32768), np.uint64(2**63), np.int32(0))
    expected = [(64, 64), (60, 3), (0, 1), (4, 2), (0, 15), (0, 63), (32, 32)]
    assert [count(x) for x in values] == expected


def test_placeholder_names_itself():
    missing = placeholder("numba.core.missing")
    with pytest.raises(TypingError, match=r"numba\.core\.missing needs llvmlite"):
        njit(lambda: missing(1))()


def test_wrapper_address_protocol():
    class Cosine(types.WrapperAddressProtocol):
        def __wrapper_address__(self):
            return ctypes.cast(ctypes.CDLL("libm.so.6").cos, ctypes.c_void_p).value

        def signature(self):
            return float64(float64)

    cosine = Cosine()
    assert njit(lambda f: f(0) + cosine(np.pi) * 3)(cosine) == -2
