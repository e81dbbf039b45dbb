"""Type objects, and their descriptions for the compiler."""

import pickle

import numpy as np
import pytest

from mulga import types
from mulga._descriptions import describe, element_of, from_description
from mulga.types import Array, Tuple, UniTuple, float32, float64, int32, int64

WEAK_INT = ("scalar", "int64", True)
STRONG_INT = ("scalar", "int64", False)
DESCRIPTIONS = [
    WEAK_INT,
    ("scalar", "bool", False),
    ("array", "float16", 2, "F", True, False, True),
    ("tuple", ()),
    ("tuple", (WEAK_INT, STRONG_INT)),
    ("tuple", (WEAK_INT, ("none",))),
    ("optional", WEAK_INT),
    ("none",),
    ("str", "text"),
    ("slice", (WEAK_INT, ("none",), ("none",))),
    ("range",),
    ("dtype", "uint16", True),
    ("object", np.float32),
    ("object", float),
    ("object", [1]),
    ("object", Ellipsis),
    ("other", "zip"),
]


@pytest.mark.parametrize("description", DESCRIPTIONS, ids=str)
def test_descriptions_survive_conversion_and_pickling(description):
    t = from_description(description)
    assert describe(t) == description
    assert describe(pickle.loads(pickle.dumps(t))) == description
    assert {t: 1}[from_description(description)] == 1


@pytest.mark.parametrize(
    ("t", "text"),
    [
        (types.boolean, "bool"),
        (float64[:, ::1], "array(float64, 2d, C)"),
        (float64[::1, :], "array(float64, 2d, F)"),
        (float64[:], "array(float64, 1d, A)"),
        (Array(int32, 1, "C", True, False), "unaligned readonly array(int32, 1d, C)"),
        (Tuple([float64, float64]), "UniTuple(float64 x 2)"),
        (Tuple([float64, int64]), "Tuple(float64, int64)"),
        (types.optional(float64), "OptionalType(float64)"),
        (types.void, "none"),
        (float64(int32), "(int32,) -> float64"),
        (from_description(("object", np.float32)), "class(float32)"),
    ],
)
def test_types_print_as_in_numba(t, text):
    assert str(t) == text


def test_equality_ignores_the_weak_mark_but_not_byte_order():
    assert from_description(WEAK_INT) == int64
    assert hash(from_description(WEAK_INT)) == hash(int64)
    assert from_description(("array", "int64", 1, "C", False, True, True)) != int64[::1]
    assert Tuple((int64, from_description(WEAK_INT))) == UniTuple(int64, 2)


def test_scalar_attributes_and_aliases():
    assert (int32.bitwidth, int32.signed, int32.minval) == (32, True, -(2**31))
    assert (types.u1.signed, types.u1.maxval) == (False, 255)
    assert types.c8.underlying_float is float32
    assert types.bool is types.b1
    assert pickle.loads(pickle.dumps(types.intp)) is int64


def test_calling_a_type_casts_a_value_or_makes_a_signature():
    assert type(float32(3)) is np.float32
    signature = float64(int32, float64[:])
    assert (signature.args, signature.return_type) == ((int32, float64[:]), float64)
    assert pickle.loads(pickle.dumps(signature)) == signature


def test_malformed_types_are_refused():
    with pytest.raises(TypeError, match="each axis"):
        float64[3]
    with pytest.raises(ValueError, match="layout"):
        Array(float64, 1, "X")
    with pytest.raises(TypeError, match="expected a Mulga type"):
        float64(int32, int)


@pytest.mark.parametrize(
    ("obj", "expected"),
    [
        (float32, ("float32", False)),
        (int, ("int64", False)),
        (np.bool_, ("bool", False)),
        (np.longlong, ("int64", False)),
        (">i2", ("int16", True)),
        (np.dtype("c8"), ("complex64", False)),
        (np.floating, None),
        ("U", None),
        ("nonsense", None),
        (str, None),
        (None, None),
        ([], None),
    ],
)
def test_element_of(obj, expected):
    assert element_of(obj) == expected
