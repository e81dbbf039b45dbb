"""Signatures and types as users write them."""

import pytest

from mulga._signatures import parse_signature, parse_type
from mulga.types import Array, Tuple, UniTuple, boolean, f8, i8, optional, void


@pytest.mark.parametrize(
    ("written", "args", "return_type"),
    [
        ("float64(float64[:], int64)", (f8[:], i8), f8),
        ("(int64[::1],)", (i8[::1],), None),
        ("(int64)", (i8,), None),
        ("f8, i8", (f8, i8), None),
        ("()", (), None),
        ("void()", (), void),
        ("void(f8[:,::1], f8[::1, :],)", (f8[:, ::1], f8[::1, :]), void),
        ("f8[:](bool)", (boolean,), f8[:]),
        ("UniTuple(f8, 2)(i8)", (i8,), UniTuple(f8, 2)),
        ("Tuple((f8, i8))(optional(f8))", (optional(f8),), Tuple((f8, i8))),
        ("types.Tuple([f8])()", (), UniTuple(f8, 1)),
        (f8(i8), (i8,), f8),
        ((f8, "i8[:]"), (f8, i8[:]), None),
    ],
)
def test_signatures(written, args, return_type):
    assert parse_signature(written) == (args, return_type)


def test_types():
    assert parse_type("Array(f8, 1, 'C', readonly=True)") == Array(f8, 1, "C", readonly=True)
    assert parse_type(f8) is f8
    with pytest.raises(TypeError, match="is not a Mulga type"):
        parse_type("f8(i8)")


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("flaot64(i8)", "'flaot64' is not the name of a type"),
        ("f8(i8", r"expected '\)' but found the end"),
        ("f8(i8))", r"expected the end but found '\)'"),
        ("f8(f8[3])", "expected ':' but found '3'"),
        ("f8(f8[::2])", "expected ']' but found '2'"),
        ("f8(3)", "expected a Mulga type"),
        ("f8(x=i8)", "have no names"),
        ("f8(Array(f8, 1, 'Z'))", "layout must be"),
        ("print('ran')", "'print' is not the name of a type"),
        ("", "expected a type but found the end"),
        ("f8", "is not a signature"),
        (3, "is not a signature"),
        ((float,), "is not a Mulga type"),
    ],
)
def test_bad_signatures_say_what_is_wrong(written, message):
    with pytest.raises(TypeError, match=message):
        parse_signature(written)
