"""Shuffles, votes and matches."""

import numpy as np
import pytest

from mulga import TypingError, cuda

ALL = 0xFFFFFFFF
LANES = np.arange(32)


def mask_of(flags):
    return sum(1 << int(lane) for lane in np.flatnonzero(flags))


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i4", "u4", "i8", "f2", "f4", "f8", "c16"])
def test_shuffles_move_every_bit(dtype):
    @cuda.jit
    def kernel(a, out):
        i = cuda.threadIdx.x
        out[0, i] = cuda.shfl_sync(ALL, a[i], 31 - i)
        out[1, i] = cuda.shfl_up_sync(ALL, a[i], 3)
        out[2, i] = cuda.shfl_down_sync(-1, a[i], 5)
        out[3, i] = cuda.shfl_xor_sync(ALL, a[i], 6)

    random = np.random.default_rng(0)
    if np.dtype(dtype).kind in "iu":
        a = random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, 32, dtype)
    else:
        a = (random.normal(size=32) * (LANES % 3) * (1 + 2j if dtype == "c16" else 1)).astype(dtype)
    out = np.zeros((4, 32), dtype)
    kernel[1, 32](a, out)
    up, down = np.where(LANES < 3, LANES, LANES - 3), np.where(LANES > 26, LANES, LANES + 5)
    np.testing.assert_array_equal(out, a[np.array([31 - LANES, up, down, LANES ^ 6])])


def test_votes():
    @cuda.jit
    def kernel(flags, out):
        i = cuda.threadIdx.x
        out[i, 0] = cuda.all_sync(ALL, flags[i])
        out[i, 1] = cuda.any_sync(ALL, flags[i])
        out[i, 2] = cuda.eq_sync(ALL, flags[i])
        out[i, 3] = cuda.ballot_sync(ALL, flags[i])

    flags = np.concatenate([LANES * 0, LANES + 2, LANES % 3])
    out = np.zeros((3, 32, 4), "i8")
    kernel[1, 96](flags, out.reshape(96, 4))
    expected = [[0, 0, 1, 0], [1, 1, 1, ALL], [0, 1, 0, mask_of(LANES % 3)]]
    np.testing.assert_array_equal(out, np.repeat(expected, 32, axis=0).reshape(3, 32, 4))


@pytest.mark.parametrize(("dtype", "unit"), [("i4", 1), ("i8", 2**32), ("f4", 0.5), ("f8", 0.5)])
def test_matches(dtype, unit):
    @cuda.jit
    def kernel(a, out):
        i = cuda.threadIdx.x
        out[0, i] = cuda.match_any_sync(ALL, a[i])
        out[1, i], out[2, i] = cuda.match_all_sync(ALL, a[i])

    a = (np.concatenate([LANES % 5, LANES * 0 + 1]) * unit).astype(dtype)
    out = np.zeros((3, 64), "i8")
    kernel[1, 64](a, out)
    assert out[0].tolist() == [mask_of(LANES % 5 == lane % 5) for lane in LANES] + [ALL] * 32
    assert out[1:].tolist() == [[0] * 32 + [ALL] * 32, [0] * 32 + [1] * 32]


def test_lanes_count_through_all_three_axes():
    @cuda.jit
    def kernel(out):
        cell = out[cuda.threadIdx.z, cuda.threadIdx.y, cuda.threadIdx.x]
        cell[0], cell[1], cell[2] = cuda.laneid, cuda.lanemask_lt(), cuda.warpsize

    out = np.zeros((3, 5, 7, 3), "i8")
    kernel[1, (7, 5, 3)](out)
    lanes = np.arange(105) % 32
    np.testing.assert_array_equal(out.reshape(105, 3).T, [lanes, (1 << lanes) - 1, lanes * 0 + 32])


def test_syncwarp_orders_shared_memory():
    @cuda.jit
    def kernel(out):
        i = cuda.laneid
        cells = cuda.shared.array(32, "i4")
        cells[i] = i * i
        cuda.syncwarp()
        out[i] = cells[31 - i]

    out = np.zeros(32, "i4")
    kernel[1, 32](out)
    np.testing.assert_array_equal(out, LANES[::-1] ** 2)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda a: cuda.shfl_sync(ALL, a, 0), "only exchange numbers"),
        (lambda a: cuda.shfl_sync(ALL, 1, a[0]), "lane must be an integer"),
        (lambda a: cuda.syncwarp(a[0]), "mask must be an integer"),
    ],
)
def test_refusals(function, message):
    with pytest.raises(TypingError, match=message):
        cuda.compile(function, "(float64[:],)")
