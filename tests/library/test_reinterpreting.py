"""`array.view` and `np.frombuffer`, against NumPy."""

import numpy as np
import pytest
from oracle import assert_same, outcome

from mulga import njit

BASE = np.arange(24, dtype=np.int32).reshape(4, 6)
ARRAYS = [BASE, BASE.T, BASE[::2, 1:5], BASE[:, ::2], BASE[:, 1::6], BASE[:, :3], BASE[0, 0, ...]]


@pytest.mark.parametrize("dtype", ["f4", ">i4", "u1", "i8", "m8[s]", "i2,i2", "u1,u1,u1"])
def test_view(dtype):
    def view(a):
        return a.view(dtype)

    compiled = njit(view)
    for a in ARRAYS:
        got, want = outcome(compiled, a)[0], outcome(view, a)[0]
        assert_same(got, want)
        assert isinstance(want, Exception) or np.shares_memory(got, a)


def test_stores_through_one_view_show_in_another():
    @njit
    def flip_signs(a):
        bits = a.view(np.uint8)
        total = 0.0
        for i in range(len(a)):
            a[i] = i + 1
            bits[8 * i + 7] ^= 0x80
            total += a[i]
        return total

    assert flip_signs(np.zeros(100)) == -5050


def test_frombuffer():
    def read(buffer, count, offset):
        return np.frombuffer(buffer, np.uint16, count, offset)

    compiled = njit(read)
    data = bytes(range(9))
    for buffer in (data, bytearray(data), memoryview(data), b"", BASE, BASE[:, ::2]):
        for args in ((-1, 0), (-1, 1), (2, 3), (0, 9), (50, 0), (1, -1), (1, 100)):
            got, want = outcome(compiled, buffer, *args)[0], outcome(read, buffer, *args)[0]
            assert_same(got, want)
            assert isinstance(want, Exception) or got.flags.writeable == want.flags.writeable


def test_frombuffer_writes_only_what_can_be_written():
    @njit
    def mark(buffer):
        items = np.frombuffer(buffer, np.uint8)
        items[0] = 1
        return items

    buffer = bytearray(2)
    items = mark(buffer)
    with pytest.raises(BufferError):
        buffer.clear()
    assert items.tolist() == list(buffer) == [1, 0]
    with pytest.raises(ValueError, match="read-only"):
        mark(b"ab")
