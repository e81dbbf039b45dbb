"""The interpreter gives what the PTX manual specifies, where NumPy is no judge."""

import numpy as np
import pytest
from raw_driver import kernel_text

pytestmark = pytest.mark.mock_driver

ONE, THREE, TINY, NAN = "0f3F800000", "0f40400000", "0f30000000", "0f7FC00000"
SUBNORMAL = "0f00000001"
POISON = 0xCDCDCDCD

# Each leaves its result in %r0.
RESULTS = {
    "mul.hi.s32 %r0, -2, 3": 0xFFFFFFFF,
    "mul.hi.u32 %r0, -2, 3": 2,
    "mul.wide.s32 %d0, -2, 3; mov.b64 {_, %r0}, %d0": 0xFFFFFFFF,
    "mul.hi.u64 %d0, -1, -1; cvt.u32.u64 %r0, %d0": 0xFFFFFFFE,
    "mul24.lo.s32 %r0, 0xFFFFFF, 5": -5,
    "add.cc.u32 %r1, -1, 1; addc.u32 %r0, 5, 0": 6,
    "sub.cc.u32 %r1, 0, 1; subc.u32 %r0, 5, 0": 4,
    "mad.lo.cc.u32 %r1, -1, 1, 1; madc.hi.u32 %r0, -1, 2, 0": 2,
    "div.s32 %r0, -7, 2": -3,
    "rem.s32 %r0, -7, 2": -1,
    "shl.b32 %r0, 1, 32": 0,
    "shr.s32 %r0, -8, 99": -1,
    "shr.u32 %r0, -8, 28": 15,
    "shf.l.wrap.b32 %r0, 0x80000000, 1, 33": 3,
    "shf.r.clamp.b32 %r0, 1, 2, 33": 2,
    "bfe.s32 %r0, 0xF0, 4, 4": -1,
    "bfe.u32 %r0, -1, 28, 8": 15,
    "bfi.b32 %r0, 5, -1, 4, 4": 0xFFFFFF5F,
    "bfind.u32 %r0, 0": -1,
    "bfind.shiftamt.s32 %r0, -3": 30,
    "prmt.b32 %r0, 0x80332211, 0x77665544, 0xB740": 0xFF774411,
    "lop3.b32 %r0, 0xF0, 0xCC, 0xAA, 0x96": 0x96,
    "cvt.s32.s8 %r0, 0x80": -128,
    "cvt.sat.u8.s32 %r0, 300": 255,
    "cvt.rni.s32.f32 %r0, 0f40200000": 2,
    "cvt.rzi.u32.f32 %r0, 0fBF800000": 0,
    "cvt.rzi.s32.f32 %r0, 0f7F800000": 0x7FFFFFFF,
    f"cvt.rzi.s32.f32 %r0, {NAN}": 0,
    "cvt.rp.f32.s32 %r0, 16777217": 0x4B800001,
    "cvt.rn.f32.u64 %r0, 0x8000008000000001": 0x5F000001,
    "cvt.rz.f32.f64 %r0, 0d7FE0000000000000": 0x7F7FFFFF,
    "cvt.rz.f16.f32 %h0, 0f7F000000; cvt.u32.u16 %r0, %h0": 0x7BFF,
    f"add.rn.f32 %r0, {ONE}, {TINY}": 0x3F800000,
    f"add.rp.f32 %r0, {ONE}, {TINY}": 0x3F800001,
    f"sub.rz.f32 %r0, {ONE}, {TINY}": 0x3F7FFFFF,
    f"sub.rm.f32 %r0, {ONE}, {ONE}": 0x80000000,
    f"add.sat.f32 %r0, {ONE}, {ONE}": 0x3F800000,
    f"fma.rm.f32 %r0, {TINY}, 0fB0000000, {ONE}": 0x3F7FFFFF,
    f"mul.f32 %r0, {SUBNORMAL}, {THREE}": 3,
    f"mul.ftz.f32 %r0, {SUBNORMAL}, {THREE}": 0,
    f"div.rn.f32 %r0, {ONE}, {THREE}": 0x3EAAAAAB,
    f"div.approx.f32 %r0, {ONE}, {THREE}": 0x3EAAAAAA,
    f"max.f32 %r0, {NAN}, {ONE}": 0x3F800000,
    f"max.NaN.f32 %r0, {NAN}, {ONE}": 0x7FFFFFFF,
    "min.f32 %r0, 0f00000000, 0f80000000": 0x80000000,
    f"copysign.f32 %r0, 0f80000000, {ONE}": 0xBF800000,
    f"set.ne.u32.f32 %r0, {NAN}, {ONE}": 0,
    f"set.neu.u32.f32 %r0, {NAN}, {ONE}": -1,
    "setp.lt.s32 %p0|%p1, -1, 0; set.eq.and.u32.u32 %r0, 1, 1, !%p1": -1,
    "mov.b32 %r1, 0x3C004000; fma.rn.f16x2 %r0, %r1, %r1, %r1": 0x40004600,
    ".local .u32 l; st.u8 [l], 0x80; ld.local.s8 %r0, [l]": -128,
    ".shared .u32 s; ld.shared.u32 %r0, [s]": POISON,
    ".shared .u32 s; st.u32 [s], 3; red.inc.u32 [s], 3; atom.dec.u32 %r1, [s], 9;"
    "ld.u32 %r0, [s]": 9,
    f"atom.add.f32 %r1, [%data], {SUBNORMAL}; ld.u32 %r0, [%data]": 0,
    "t: .branchtargets a, b; mov.u32 %r0, 1; brx.idx %r0, t; a: mov.u32 %r0, 2; b: ": 1,
}


@pytest.mark.parametrize("code", RESULTS)
def test_result(driver, code):
    kernel = driver.load(kernel_text(f"{code}; st.u32 [%data], %r0;"))
    assert hex(driver.run(kernel, np.zeros(1, np.uint32))[0]) == hex(RESULTS[code] % 2**32)


def each_thread(driver, code, values):
    """Runs the code with a value in %r1 and the thread's index in %r2, and collects %r0."""
    body = f"""mov.u32 %r2, %tid.x; mad.wide.u32 %d0, %r2, 4, %data; ld.u32 %r1, [%d0];
        {code}; st.u32 [%d0], %r0;"""
    return driver.run(driver.load(kernel_text(body)), np.uint32(values), threads=len(values))


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("shfl.sync.up.b32 %r0, %r1, 3, 0, -1", lambda i: i - 3 if i >= 3 else i),
        ("shfl.sync.down.b32 %r0, %r1, 1, 0x181F, -1", lambda i: i + 1 if i % 8 < 7 else i),
        ("shfl.sync.bfly.b32 %r1, %r1, 5, 31, -1; mov.b32 %r0, %r1", lambda i: i ^ 5),
        ("shfl.sync.idx.b32 %r0, %r1, 18, 0x101F, -1", lambda i: i // 16 * 16 + 2),
        ("setp.lt.u32 %p0, %r1, 4; vote.sync.ballot.b32 %r0, !%p0, -1", lambda i: 0xFFFFFFF0),
        ("shr.u32 %r1, %r1, 2; match.any.sync.b32 %r0, %r1, -1", lambda i: 15 << i // 4 * 4),
        ("setp.lt.u32 %p0, %r1, 4; @%p0 exit; activemask.b32 %r0", lambda i: i if i < 4 else -16),
        (
            "setp.ge.u32 %p0, %r1, 20; @%p0 exit; bar.red.popc.u32 %r0, 0, !%p0",
            lambda i: 20 if i < 20 else i,
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_collective(driver, code, expected):
    assert list(each_thread(driver, code, range(32))) == [expected(i) % 2**32 for i in range(32)]


def test_a_thread_can_spin_until_a_later_one_writes(driver):
    code = """.shared .u32 flag; setp.eq.u32 %p0, %r2, 63; @%p0 st.shared.u32 [flag], 7;
        wait: ld.volatile.shared.u32 %r0, [flag]; setp.ne.u32 %p1, %r0, 7; @%p1 bra wait"""
    assert set(each_thread(driver, code, range(64))) == {7}


def test_half_precision_rounds_as_numpy_does(driver):
    generator = np.random.default_rng(0)
    values = np.float32(
        generator.integers(-4096, 4096, 1024) * 2.0 ** generator.integers(-36, 6, 1024)
    )
    code = "cvt.rn.f16.f32 %h0, %r1; cvt.f32.f16 %r0, %h0"
    with np.errstate(over="ignore"):
        expected = values.astype(np.float16).astype(np.float32).view(np.uint32)
    np.testing.assert_array_equal(each_thread(driver, code, values.view(np.uint32)), expected)
