"""The IR's printer, parser and verifier."""

import re

import pytest
from loop_programs import KINDS, compile_program, make_arguments

from mulga import _core


@pytest.mark.filterwarnings("ignore::mulga.errors.ParallelWarning")
@pytest.mark.parametrize("seed", range(2 * len(KINDS)))
def test_compiled_code_survives_a_round_trip(seed):
    kind = KINDS[seed % len(KINDS)]
    _, compiled = compile_program(kind, seed)
    arguments, _ = make_arguments(kind, "0", "strided")
    text = _core.generate_text(compiled, tuple(map(_core.describe_value, arguments)), "ir")
    assert _core.run_passes(text, []) == text


def function(body, results=""):
    lines = body.replace("; ", "\n")
    return f'fn "f" entry -> ({results}) {{\nb0(%x: i64, %y: f64, %c: i1):\n{lines}\n}}\n'


@pytest.mark.parametrize(
    "constant",
    ["f64 -0", "f64 0.1", "f64 5e-324", "f64 -inf", "i64 -9223372036854775808", "i8 -1", "i1 1"],
)
def test_constants_print_as_they_were_written(constant):
    text = function(f"return {constant}", constant.split()[0])
    assert f"return {constant}\n" in _core.run_passes(text, [])


def test_nans_keep_their_payloads():
    nans = [f"f64 #{0x7FF8_0000_0000_0000 + payload}" for payload in (1, 2)]
    text = function(f"return {', '.join(nans)}", "f64, f64")
    assert ", ".join(nans) in _core.run_passes(text, [])


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("%z: i64 = frobnicate %x; return", "an operation"),
        ("%z: i65 = add %x, %x; return", "a type"),
        ("%z: i64 = add.fancy %x, %x; return", "a flag"),
        ("%z: i64 = add %x, i64 one; return", "a number"),
        ("jump -> b1; b1 warm:; return", "a hint"),
        ("%z: i64 = add %x, %x", "an operation"),
    ],
)
def test_parser_says_what_it_expected(body, expected):
    with pytest.raises(ValueError, match=f"expected {expected}"):
        _core.run_passes(function(body), [])


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        ("%z: i64 = add %x, %y; return", "wrong operand type for add"),
        ("%z: f64 = add %x, %x; return", "wrong result type for add"),
        ("%z: i64 = add %x; return", "wrong number of operands for add"),
        ("%z: i64 = add %z, %x; return", "does not dominate add"),
        ("%z: i64 = add %x, %nowhere; return", "does not dominate add"),
        ("return %x", "does not fit the function's results"),
        ("jump %y -> b1; b1(%p: i64):; return", "does not fit its target's parameters"),
        ("jump -> b1", "the block is empty"),
        ("branch %c -> b1; b1:; return", "a branch needs two successors"),
        ("branch %c -> b1, b2; b1:; jump -> b2; b2:; return", "another predecessor"),
        ("jump %x, %y, %c -> b0", "the entry has a predecessor"),
        (
            "branch %c -> b1, b2; b1:; %z: i64 = add %x, %x; return; b2:; raise %z",
            "does not dominate raise",
        ),
        (
            "jump -> b1; b1:; branch %c -> b2, b3; b2:; jump -> b1; b3:; jump -> b1",
            "one preheader and one latch",
        ),
        (
            "branch %c -> b1, b2; b1:; jump -> b3; b2:; jump -> b4; "
            "b3:; jump -> b4; b4:; jump -> b3",
            "a cycle has two entries",
        ),
    ],
)
def test_verifier_names_the_fault(body, fault):
    with pytest.raises(RuntimeError, match=re.escape(fault)):
        _core.run_passes(function(body), [])


def test_unknown_pass():
    with pytest.raises(ValueError, match="no pass named polish"):
        _core.run_passes(function("return"), ["polish"])
