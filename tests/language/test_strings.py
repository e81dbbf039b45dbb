"""Strings as values: arguments, constants, operators and containers."""

import gc
import random

import numpy as np
import pytest
from oracle import check

from mulga import _core, njit, prange, typed, typeof, types
from mulga.errors import TypingError

TEXTS = ["", "a", "ab", "b", "a\0", "é", "café", "大处", "a大", "🐍", "x🐍é", "\ud800", "a" * 40]
PAIRS = [(a, b) for a in TEXTS for b in TEXTS]


def test_operators():
    def operate(a, b):
        orders = (a == b, a != b, a < b, a <= b, a > b, a >= b, a in b)
        return orders, a + b, a * 3, -1 * b, min(a, b), max(a, b), len(a), bool(a), hash(a)

    assert len(check(operate, *PAIRS).signatures) == 1
    check(operate, *[(a.encode("utf-8", "replace"), b"ab") for a in TEXTS])


def test_a_slice_equals_the_same_characters_at_another_width():
    def compare(wide, narrow):
        cut = wide[1:]
        return cut == narrow, cut < narrow, hash(cut) == hash(narrow), cut in narrow, narrow in cut

    check(compare, *[(first + text, text) for first in "a大🐍" for text in TEXTS])


def test_comparing_with_constants():
    def compare(s):
        sets = (s in "+-*/", s in "ab", s in "aé", s in ("ab", "é"), s not in {"b", "大处"})
        return sets, s == "ab", "é" == s, s != "", s == "a" * 40, "a" <= s <= "z", s == 1, s is None

    check(compare, *[(s,) for s in [*TEXTS, "+", "/", ",", "k", "*/"]])


def test_indexing_and_slicing():
    def pick(s, i, j, k):
        return s[i:j], s[:j], s[i:], s[::-1], s[i:j:k], "héllo"[i:j], "héllo"[1], s[i]

    bounds = (-7, -2, 0, 1, 3, 9)
    calls = [(s, i, j, k) for s in TEXTS for i in bounds for j in bounds for k in (1, -2, 0)]
    check(pick, *calls)
    check(pick, *[(b"bytes", *call[1:]) for call in calls[:108]])


def test_slices_and_characters_allocate_nothing():
    @njit
    def scan(s):
        total = 0
        for i, c in enumerate(s):
            if c.isdigit() or c in "+-" or s[i : i + 2] == "ab":
                total += ord(c)
        return total, s[1:-1].strip(), s

    text = "ab 12+é大 "
    assert scan(text) == scan.py_func(text)
    before = _core.total_buffers()
    assert scan(text)[2] is text
    assert _core.total_buffers() == before


def test_iteration():
    def walk(s):
        first, *rest = s + "!"
        pairs = [a + b for a, b in zip(s, "xyé")]
        return list(s), list(reversed(s)), sorted(s), first, rest, pairs, max(s + "A")

    check(walk, *[(s,) for s in TEXTS])


def test_ord_and_chr():
    check(lambda n: (chr(n), ord(chr(n))), *[(n,) for n in (0, 97, 255, 256, 0xD800, 0x10FFFF)])
    check(lambda n: chr(n), (-1,), (0x110000,))
    check(lambda s: ord(s), ("",), ("ab",), (b"a",))


def test_constants_and_f_strings_meet_as_strings():
    def describe(n):
        label = "none" if n == 0 else f"{n} item"
        kept = f"<{n}>"
        names = ["first"]
        names.append(kept)
        pair = ("a", 1) if n else (f"{n:03}", 2)
        return label, kept[1:] + kept, names, pair, ("x", "yy", "é")[n], None if n == 2 else kept

    check(describe, (0,), (1,), (2,))


def test_a_kept_f_string_shows_the_list_as_it_was():
    def show(n):
        items = [n]
        text = f"{items}"
        items.append(2)
        return text

    check(show, (1,))


def test_an_f_string_raises_where_it_is_written():
    def show(n, spec):
        try:
            text = f"{n:{spec}}"
        except ValueError:
            text = "caught"
        items = [n, 2]
        return text, f"{items} {items.pop()}"

    check(show, (1, "3d"), (1, "q"))
    check(lambda n: (f"{n:q}", n)[1], (1,))


def test_strings_in_dicts_and_sets():
    def tabulate(s):
        table = {f"k{i}": word for i, word in enumerate(s.split())}
        shown = (str(table), repr({f"{len(s)}"}), f"{frozenset(s[:1])}", "{k0}".format_map(table))
        return table, shown, s.translate(str.maketrans("ab", "xy", " "))

    check(tabulate, ("a bé",))


def test_a_constant_outlives_its_function():
    make = njit(lambda: typed.List(["a constant"]))
    kept = make()
    del make
    gc.collect()
    assert list(kept) == ["a constant"]


def test_recursion_on_a_constant():
    @njit
    def grow(prefix, n):
        return prefix if n == 0 else grow(prefix + "a", n - 1)

    assert njit(lambda n: grow("", n))(300) == "a" * 300


def test_appending_takes_linear_time_and_leaves_earlier_strings_alone():
    def build(pieces, n):
        text = ""
        earlier = []
        for i in range(n):
            if i % 997 == 0:
                earlier.append(text)
                earlier.append(text + "#")
            text += pieces[i * len(pieces) // n]
        return text, earlier

    compiled = check(build, ("ab大🐍", 5000))
    before = _core.total_buffers()
    compiled("ab", 900)
    assert _core.total_buffers() - before < 20


def test_threads_append_to_one_string():
    @njit(parallel=True)
    def lengths(seed, n):
        shared = seed + "!"
        found = np.zeros(n, np.bool_)
        for i in prange(n):
            found[i] = (shared + str(i)).upper() == f"É{seed[1:]}!{i}"
        return found

    assert lengths("é12", 20000).all()


def test_lists_of_strings_as_arguments():
    def change(words):
        words.append(words[0][1:] + "!")
        words.sort()
        return words.index("b"), "é" in words, [w for w in words if w]

    rng = random.Random(0)
    words = ["".join(rng.choices("a\0ÿĀ", (9, 3, 1, 1), k=rng.randrange(10))) for _ in range(2000)]
    check(change, (TEXTS + words,))


def test_a_string_that_typing_needs_becomes_a_constant():
    def convert(a, dtype, label):
        return a.astype(dtype), label + "!"

    a = np.arange(3.0)
    compiled = check(convert, (a, "int32", "x"), (a, "int32", "y"), (a, "f4", "z"))
    assert len(compiled.signatures) == 2
    check(lambda a, kind: np.sort(a, kind=kind), (a, "stable"), (a, "quicksort"))
    record = np.array([(1, 2.5)], [("n", "i4"), ("x", "f8")])[0]
    check(lambda r, name: r[name], (record, "n"), (record, "x"))


def test_signatures():
    assert typeof("é") == types.unicode_type == types.string
    assert isinstance(typeof("é"), types.UnicodeType)
    assert typeof(b"a") == types.Bytes(types.uint8, 1, "C")
    twice = njit("unicode_type(unicode_type)")(lambda s: s * 2)
    assert twice("é") == "éé"
    assert njit(lambda n: twice("a") + twice(f"{n}"))(1) == "aa11"
    assert njit(types.string())(lambda: "fixed")() == "fixed"
    with pytest.raises(TypeError, match="No matching definition"):
        twice(b"a")


def test_printing_and_raising(capsys):
    @njit
    def complain(s):
        print(s.upper(), f"[{s[1:]:>4}]", s.encode(), sep=s[0])
        raise KeyError(s + "?")

    with pytest.raises(KeyError, match="aé\\?"):
        complain("aé")
    assert capsys.readouterr().out == "AÉa[   é]ab'a\\xc3\\xa9'\n"


def test_an_array_over_bytes_outlives_them():
    view = njit(lambda s: (np.frombuffer(s.encode(), np.uint8), np.frombuffer(bytes(2), np.uint8)))
    arrays = view("".join(["x", "y"]))
    gc.collect()
    assert [a.tobytes() for a in arrays] == [b"xy", bytes(2)]
    assert not arrays[1].flags.writeable


def test_an_impossible_length_raises():
    with pytest.raises(MemoryError):
        njit(lambda s: s * 2**62)("abcd")


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda s: s + len(s), "operator \\+ is not supported for str"),
        (lambda s: s.find(1.5), "find\\(\\) cannot take float64 as its 'sub'"),
        (lambda s: s.split(b","), "split\\(\\) cannot take bytes"),
        (lambda s: s.join([1, 2]), "join\\(\\) takes strings, not int64"),
        (lambda s: s.encode("utf-16"), "is not UTF-8, ASCII or Latin-1"),
        (lambda s: str(np.ones(2)) + s, "cannot be turned into a string"),
        (lambda s: s[1.5], "cannot index str"),
    ],
)
def test_refusals(function, message):
    with pytest.raises(TypingError, match=message):
        njit("(unicode_type,)")(function)
