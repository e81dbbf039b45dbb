"""The methods of str and bytes, and buffers, against CPython on random input."""

import array
import random
import sys

import pytest
from oracle import check, outcome

from mulga import njit

ALPHABETS = ["ab ", "aAbB1_ \t\n\r,+-", "aé ß\xa0\x85\x1c", "aΣςİǅ大 \u2028٣²", "a🐍b\0 '\"\\"]


def texts(count, longest, seed, as_bytes=False):
    rng = random.Random(seed)
    for i in range(count):
        alphabet = ALPHABETS[i % len(ALPHABETS)]
        text = "".join(rng.choices(alphabet, k=rng.randint(0, longest)))
        yield text.encode("latin-1", "replace") if as_bytes else text


def integers(count, seed):
    return random.Random(seed).choices(range(-3, 12), k=count)


both = pytest.mark.parametrize("as_bytes", [False, True])


@both
def test_searching(as_bytes):
    def search(s, t, i, j):
        found = (s.find(t), s.find(t, i), s.rfind(t, i, j), s.count(t), s.count(t, i, j))
        ends = (s.startswith(t, i, j), s.endswith(t, i, j), s.endswith((t, s[:1]), None, j))
        return found, ends, s.replace(t, s[:2]), s.replace(t, t[:1], i), s.removeprefix(t)

    calls = texts(1500, 9, 0, as_bytes), texts(1500, 2, 1, as_bytes)
    check(search, *zip(*calls, integers(1500, 2), integers(1500, 3)))


@both
def test_cutting(as_bytes):
    def cut(s, t, n):
        words = (s.split(), s.split(None, n), s.rsplit(maxsplit=n), s.splitlines(n > 3))
        stripped = (s.strip(), s.lstrip(t), s.rstrip(t), s.removesuffix(t), t.join(s.split()))
        return words, stripped, s.split(t), s.rsplit(t, n), s.partition(t), s.rpartition(t)

    check(cut, *zip(texts(1500, 12, 4, as_bytes), texts(1500, 2, 5, as_bytes), integers(1500, 6)))


@both
def test_padding(as_bytes):
    def pad(s, t, n):
        return s.zfill(n), s.expandtabs(n), s.ljust(n), s.center(n, t), s.rjust(n, t)

    check(pad, *zip(texts(600, 6, 7, as_bytes), texts(600, 1, 8, as_bytes), integers(600, 9)))


@both
def test_classes_and_case(as_bytes):
    def classify(s):
        classes = (s.isalnum(), s.isalpha(), s.isdigit(), s.isspace(), s.isascii())
        cases = (s.islower(), s.isupper(), s.istitle(), s.lower(), s.upper(), s.swapcase())
        return classes, cases, s.title(), s.capitalize(), repr(s), ascii(s)

    singles = [bytes([n]) if as_bytes else chr(n) for n in range(256)]
    check(classify, *[(s,) for s in (*singles, *texts(1000, 4, 10, as_bytes))])


def test_classes_of_strings_only():
    def classify(s):
        return s.isdecimal(), s.isnumeric(), s.isprintable(), s.isidentifier(), s.casefold()

    check(classify, *[(s,) for s in (*map(chr, range(0, 9000, 7)), *texts(500, 3, 11))])


def test_lower_case_of_every_character():
    everything = "".join(chr(n) for n in range(sys.maxunicode + 1) if n not in (0x130, 0x3A3))
    assert njit(lambda s: s.lower())(everything) == everything.lower()


def test_rarer_forms():
    def use(s, data):
        parts = s.split(",")
        parts.append(None)
        joins = ("-".join((s, "x")), "".join([s, s]), s.join("abc"), s.join([]))
        table = data.translate(bytes.maketrans(b"ab", b"xy"), b"c")
        hexes = (data.hex(), bytes.fromhex(data.hex() + " fF"), bytes([1, 255]), bytes(2))
        hexes += (data.hex(":"), data.hex(b"-", 2), data.hex(" ", -2))
        found = (97 in data, data.count(98), s.index("a"), sorted(s.split(","), key=str.lower))
        return parts, joins, table, hexes, found, s.translate(("-", "+")), "AB".lower()

    check(use, ("B,a\0\1", b"abc"), ("é,a", b""), ("none", b"a"))


def _errors(function, *args):
    result = outcome(function, *args)[0]
    return (type(result), str(result)) if isinstance(result, Exception) else result


@pytest.mark.parametrize("encoding", ["utf8", "ascii", "latin-1"])
def test_encodings(encoding):
    def encode(s):
        return s.encode(encoding, "replace"), s.encode(encoding, "ignore"), s.encode(encoding)

    def decode(data, is_strict):
        return data.decode(encoding) if is_strict else str(data, encoding, "replace")

    encoder, decoder = njit(encode), njit(decode)
    for s in (*texts(100, 4, 12), "a\ud800\udc00b"):
        assert _errors(encoder, s) == _errors(encode, s)
    rng = random.Random(13)
    for i in range(3000):
        data = bytes(rng.choices(b"a\x80\x90\xa0\xbf\xc0\xc3\xe0\xe5\xed\xf0\xf4\xf5", k=i % 5))
        assert _errors(decoder, data, i % 2) == _errors(decode, data, i % 2)


def test_buffers():
    def use(buffer, i, value):
        buffer[i] = value
        return len(buffer), buffer[i], list(buffer), value in buffer, bytes(buffer)

    row = bytearray(b"abc")
    compiled = check(use, (row, -1, 7), (row, 3, 7), (row, 0, 256), (array.array("h", [1]), 0, -5))
    view = memoryview(array.array("f", [1.5, 2.5]))
    assert compiled(view, 1, 0.1) == use(view, 1, 0.1)
    with pytest.raises(TypeError, match="read-only"):
        compiled(memoryview(b"ab"), 0, 1)
    check(lambda b: (b.decode(), b == b"abc", b"x" + b, b"bc" in b, bool(b)), (row,))
