"""Numbers to text and back: str, repr, format, %, str.format, int and float."""

# The old forms, and faulty patterns, are what is tested.
# ruff: noqa: UP018, UP031, UP032, F507, F509

import math
import random
import struct

import numpy as np
import pytest
from oracle import check

FLOATS = [0.0, -0.0, 0.5, -1.5, 2.5, 1e-5, 1e-4, 0.1, 123456.789, 1e15, 1e16, 1e22, -1e-9, 999.9996]
FLOATS += [1e100, 5e-324, 1.7e308, math.inf, -math.inf, math.nan, 100.0]
INTEGERS = [0, 1, -1, 97, 255, -1000, 1234567, 2**63 - 1, -(2**63)]


def specs(count, kinds):
    rng = random.Random(0)
    parts = (
        ["", "", "<", ">", "^", "=", "*<", "é^", "0=", "0>"],
        ["", "", "", "+", "-", " "],
        ["", "", "", "", "", "z"],
        ["", "", "", "#"],
        ["", "", "0"],
        ["", "1", "8", "13"],
        ["", "", "", ",", "_"],
        ["", "", "", ".0", ".1", ".3", ".17"],
        ["", *kinds],
    )
    return ["".join(map(rng.choice, parts)) for _ in range(count)] + ["1x1", ",_", "q"]


@pytest.mark.parametrize(
    ("values", "kinds"),
    [
        (FLOATS, "eEfFgGn%"),
        (INTEGERS, "bcdoxXnef"),
        ([True, False], "dxs"),
        ([2**64 - 1], "dxg"),
        ([complex(a, b) for a in (0.0, -0.0, 1234.5, math.nan) for b in (-0.0, 1e20, 2)], "eEfgG"),
        (["", "abc", "大处着眼"], "s"),
    ],
)
def test_format_specifications(values, kinds):
    rng = random.Random(1)
    calls = [(rng.choice(values), spec) for spec in specs(200 * len(values), kinds)]
    check(lambda x, spec: format(x, spec), *calls)


def test_floats_are_shown_and_read_to_the_last_digit():
    rng = random.Random(2)
    floats = FLOATS + [struct.unpack("d", rng.randbytes(8))[0] for _ in range(1000)]
    check(lambda x: (str(x), float(repr(x)), str(complex(x, -x))), *[(x,) for x in floats])


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_narrow_floats_are_shown_as_numpy_shows_them(dtype):
    values = np.random.default_rng(3).integers(0, 256, 8000, np.uint8).view(dtype)
    powers = (2.0 ** np.arange(-24, 16)).astype(dtype)
    check(lambda a: [str(x) + f" {x}" for x in a], (np.concatenate([values, powers]),))


def test_containers_and_constants():
    def show(n, s):
        nested = [(n, s), (2, "it's")]
        others = (str(None), str(range(n)), repr(slice(n, None)), str(np.float32), str(()))
        return str((n,)), repr(nested), f"{[n] * n} {nested!a} {n > 1} {b'a'}", others, str()

    check(show, (0, "é"), (3, "\n"))
    check(lambda n: (hex(n), oct(n), bin(n), str(n)), *[(n,) for n in INTEGERS])


def test_f_strings():
    def show(n, x, s):
        return f"{n:04d}|{x:{n}.{n // 2}f}|{s!r:>8}|{s!s}|{x=}|{{}}|{n if n else None}" + "."

    check(show, (7, 0.1, "é"), (0, 1e20, ""))


def test_percent():
    def show(n, x, s):
        numbers = "%d %5i|%-5d|%+.3d %#x %#o %06X %c%%" % (n, x, n, n, n, n, n, 97)
        floats = "%f %10.2e|%-8g|% 08.1f %#.0f %*.*f" % (x, x, n, x, x, n, 2, x)
        texts = "%s %5s|%-6r|%.1s %a %c" % (x, s, s, s, s, s[0])
        return numbers, floats, texts, "%s" % n, "%s" % [n], b"%d \xff%s %r" % (n, b"\xe9", s)

    check(show, (7, 0.5, "é"), (-12, -1234.5678, "abc"))
    check(lambda n: "%d %d" % (n,), (1,))
    check(lambda n: "%d" % (n, n), (1,))
    check(lambda n: "%y" % n, (1,))
    check(lambda x: "%x" % x, (1.5,))
    check(lambda pattern, n: pattern % n, ("%d", 1), ("%3s", 1))


def test_format_method():
    def show(n, z):
        named = "{x:>{width}} {values[1]} {0!r} {z.imag}".format(
            "a", x=n, width=5, values=[1, n], z=z
        )
        return "{} {:.2f} {{}}".format(n, z), "{1}{0}{1}".format(n, "-"), named, "".format()

    check(show, (3, 1 + 2j))
    check(lambda n: "{} {}".format(n), (1,))  # noqa: F524
    check(lambda n: "{a}".format(b=n), (1,))  # noqa: F522, F524
    check(lambda n: "{".format(n), (1,))  # noqa: F521


NUMERALS = [
    "",
    " ",
    "0",
    "00",
    "01",
    "-0",
    "+7",
    " -12\n",
    "1_000",
    "_1",
    "1_",
    "1__0",
    "- 1",
    "٣٤",
]
NUMERALS += ["0x1F", "0X_f", "0b11", "0o17", "0x", "z", "1\0", "\x1c1", "\xa01", "--1", "0_0"]


def test_reading_integers():
    check(lambda s, base: int(s, base), *[(s, b) for s in NUMERALS for b in (0, 1, 2, 10, 16, 36)])
    read = check(lambda s: int(s), (b"12",), (str(2**63 - 1),), (str(-(2**63)),))
    with pytest.raises(OverflowError, match="does not fit in 64 bits"):
        read(str(2**63))
    with pytest.raises(ValueError, match=r"invalid literal for int\(\) with base 10: '1\.5'"):
        read("1.5")


def test_reading_floats():
    reals = ["1.", ".5", ".", "1e5", "1E-5", "1e", "1_0.0_1e1_0", "1._5", "-Inf", "infinity", "nan"]
    reals += ["nan(1)", "1e999", "-1e-999", "0.0001e400", "2.5e-324", "+-1", "1e+", "infinit"]
    check(lambda s: (float(s), np.float32(s[:3].strip("e_+-") or "1")), ("1.5",))
    check(lambda s: float(s), *[(s,) for s in NUMERALS + reals])
