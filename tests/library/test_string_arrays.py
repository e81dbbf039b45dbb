"""Arrays of dtype U and S."""

import numpy as np
import pytest
from oracle import check

from mulga import njit
from mulga.errors import TypingError

WORDS = np.array(["pear", "fig", "", "é大", "fig", "a\0b"])
CODES = np.array([b"pear", b"fig", b"", b"\xff", b"fig", b"a\0b"])
both = pytest.mark.parametrize("a", [WORDS, CODES], ids=["U", "S"])


@both
def test_elements(a):
    def use(a, i):
        first = a[0]
        a[0] = a[i] * 2
        a[1] += first
        return first, a[i].upper(), [len(s) for s in a], a[::-2], a[a != a[i]], a[np.array([i])]

    check(use, (a, 1), (a, 3), (a, 6))


@both
def test_comparing_and_ordering(a):
    def order(a):
        table = a.reshape(2, 3)
        flags = (a == a[1], a[1] < a, table >= a[:3], a[1] in a)
        orders = (np.sort(table, 0), np.argsort(a, kind="stable"), max(a), sorted(a))
        found = (np.searchsorted(np.sort(a), a[1], "right"), np.isin(a, a[:2]))
        a.sort()
        return flags, orders, found, np.unique(table, return_counts=True)

    check(order, (a,))


def test_creating():
    def create(s, a):
        listed = np.array([s, "x"], dtype="U3"), np.array(s.split(), "U2"), np.array(["a", "bcd"])
        filled = np.zeros(2, "S3"), np.full((2, 1), s, a.dtype), np.ones(1, "U2")
        chosen = np.where(a == "fig", a + "s", "no"), np.where(a > "g", "late", "é")
        return listed, filled, chosen, a.copy(), np.concatenate((a, a[:2])), a.tolist()

    check(create, ("long é", WORDS))
    with pytest.raises(TypingError, match="give one, such as dtype='U20'"):
        njit(lambda n: np.array([str(n)]))(1)


def test_converting():
    def convert(a, numbers):
        digits = numbers.astype("U8")
        return a.astype("U2"), digits, digits.astype(np.float64), a.astype("S9")

    check(convert, (WORDS[:3], np.array([1.5, -2e20])), (WORDS, np.ones(1)))


def test_fields():
    def rename(people, name):
        people[0]["name"] = name + "!"
        people["code"][1] = name[:1]
        people[2] = (name, b"z", 3)
        return people[0]["name"][1:], people[1]["code"], people["name"] == name

    people = np.zeros(3, [("name", "U5"), ("code", "S3"), ("age", "i4")])
    check(rename, (people, "Zoë"), (people, "Alexandra"))
