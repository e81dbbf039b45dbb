"""The mock refuses what the driver refuses, and does no work before it must."""

import ctypes
import os
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from raw_driver import HEADER, DriverError, kernel_text

pytestmark = pytest.mark.mock_driver

STORE_7 = kernel_text("st.u32 [%data], 7;")
ZERO = np.zeros(1, np.uint32)
NON_BLOCKING = 1


def refuses(status):
    return pytest.raises(DriverError, match=f"^CUDA_ERROR_{status}$")


def test_exports_only_names_that_nvidias_library_has():
    stub = os.path.join(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "lib64/stubs/libcuda.so")
    if not os.path.exists(stub):
        pytest.skip("needs the toolkit's stub of libcuda")

    def exports(path):
        return set(subprocess.check_output(["nm", "-Dj", "--defined-only", path]).split())

    ours = exports(os.environ["NUMBA_CUDA_DRIVER"])
    assert ours - exports(stub) == {b"cuMockCallCount"}  # which only the tests call
    assert b"cuMemAlloc_v2" in ours and b"cuMemAlloc" not in ours


def test_needs_init_and_then_a_context_on_each_thread(unstarted):
    with refuses("NOT_INITIALIZED"):
        unstarted.get("DeviceGetCount")
    unstarted.start()
    assert unstarted.get("MemAlloc_v2", 8) % 256 == 0
    with refuses("INVALID_CONTEXT"), ThreadPoolExecutor() as pool:
        pool.submit(unstarted.get, "MemAlloc_v2", 8).result()


def test_last_release_destroys_the_context(driver):
    driver.DevicePrimaryCtxRelease_v2(0)
    with refuses("CONTEXT_IS_DESTROYED"):
        driver.CtxSynchronize()
    with refuses("INVALID_CONTEXT"):
        driver.DevicePrimaryCtxRelease_v2(0)


def test_handles_must_be_live_and_of_the_current_context(driver):
    stream, kernel = driver.get("StreamCreate", 0), driver.load(STORE_7)
    driver.StreamDestroy_v2(stream)
    with refuses("INVALID_HANDLE"):
        driver.StreamSynchronize(stream)
    with refuses("INVALID_HANDLE"):
        driver.start(device=1).launch(kernel, [0])


def test_copies_stay_within_a_live_allocation(driver):
    address = driver.upload(ZERO)
    with refuses("INVALID_VALUE"):
        driver.download(address + 1, ZERO)
    with refuses("INVALID_VALUE"):
        driver.MemcpyHtoD_v2(address, address, 4)
    driver.MemFree_v2(address)
    with refuses("INVALID_VALUE"):
        driver.download(address, ZERO)
    with refuses("INVALID_VALUE"):
        driver.MemFree_v2(address)


def test_host_cannot_read_device_memory(driver, tmp_path):
    memory = (ctypes.c_char * 4).from_address(driver.upload(ZERO))
    with open(tmp_path / "copy", "wb", 0) as file, pytest.raises(OSError, match="Bad address"):
        file.write(memory)


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("st.global.u32 [%data+4], 1;", "ILLEGAL_ADDRESS"),
        ("ld.u32 %r0, [%data+-4];", "ILLEGAL_ADDRESS"),
        ("ld.u16 %h0, [%data+1];", "MISALIGNED_ADDRESS"),
        (".shared .u32 s[2]; st.shared.u32 [s+8], 1;", "ILLEGAL_ADDRESS"),
        (".local .u32 l[2]; st.local.u32 [l+8], 1;", "ILLEGAL_ADDRESS"),
        (".shared .u32 s; mov.u64 %d0, s; st.u32 [%d0], 1;", "ILLEGAL_ADDRESS"),
        (".local .u32 l; atom.add.u32 %r0, [l], 1;", "INVALID_ADDRESS_SPACE"),
        ("bar.warp.sync 1;", "ILLEGAL_INSTRUCTION"),
        (
            "setp.eq.u32 %p0, %laneid, 0; @%p0 bar.sync 0; @!%p0 bar.sync 0;",
            "ILLEGAL_INSTRUCTION",
        ),
        (
            "setp.eq.u32 %p0, %laneid, 0; @%p0 bar.sync 0; @!%p0 bar.warp.sync 3;",
            "LAUNCH_TIMEOUT",
        ),
        ("trap;", "LAUNCH_FAILED"),
    ],
)
def test_a_fault_comes_late_and_stays(driver, body, status):
    driver.launch(driver.load(kernel_text(body)), [driver.upload(ZERO)], threads=2)
    with refuses(status):
        driver.CtxSynchronize()
    with refuses(status):
        driver.get("MemAlloc_v2", 8)


def test_kernel_cannot_use_pageable_memory_or_another_devices(driver):
    address = driver.upload(ZERO)
    for device, pointer in enumerate([ZERO.ctypes.data, address]):
        driver.start(device).launch(driver.load(STORE_7), [pointer])
        with refuses("ILLEGAL_ADDRESS"):
            driver.CtxSynchronize()


@pytest.mark.parametrize(
    ("ptx", "status", "reason"),
    [
        (kernel_text("dp4a.u32.u32 %r0, 1, 2, 3;"), "INVALID_PTX", "unknown instruction 'dp4a'"),
        (kernel_text("add.sat.s32 %r0, 1, 2;"), "INVALID_PTX", "line 8; error: unknown modifier"),
        (kernel_text("mov.u32 %r10, 1;"), "INVALID_PTX", "unknown name '%r10'"),
        (kernel_text("", ".extern .func f();"), "INVALID_PTX", "Unresolved extern 'f'"),
        (kernel_text(".shared .b8 s[49153];st.u8 [s], 1;"), "INVALID_PTX", "too much shared"),
        (HEADER + ".entry k(.param .b8 p[4097]) {}", "INVALID_PTX", "too much parameter"),
        (HEADER.replace("75", "80"), "INVALID_PTX", "sm_80"),
        (HEADER.replace("7.0", "9.9"), "UNSUPPORTED_PTX_VERSION", "9.9"),
    ],
    ids=lambda value: value[-20:],
)
def test_bad_ptx_is_explained_in_the_log(driver, ptx, status, reason):
    log = ctypes.create_string_buffer(200)
    options, values = np.int32([5, 6]), np.uint64([ctypes.addressof(log), len(log)])
    with refuses(status):
        driver.get("ModuleLoadDataEx", ptx.encode(), 2, options, values)
    assert reason in log.value.decode()


@pytest.mark.parametrize(
    "launch", [{"threads": 1025}, {"blocks": 0}, {"shared": 49153}, {"words": []}], ids=str
)
def test_launch_limits(driver, launch):
    with refuses("INVALID_VALUE"):
        driver.launch(driver.load(STORE_7), **{"words": [0], **launch})


def test_opting_in_to_more_shared_memory(driver):
    kernel = driver.load(STORE_7)
    driver.FuncSetAttribute(kernel, 8, 65536)
    assert driver.run(kernel, ZERO, shared=65536) == 7
    with refuses("INVALID_VALUE"):
        driver.FuncSetAttribute(kernel, 8, 65537)


def test_blocks_wait_for_each_other_only_in_a_cooperative_launch(driver):
    kernel = driver.load(
        kernel_text("""red.add.u32 [%data], 1;
        wait: ld.volatile.u32 %r0, [%data]; setp.lt.u32 %p0, %r0, %nctaid.x; @%p0 bra wait;""")
    )
    assert driver.run(kernel, ZERO, blocks=8, cooperative=True) == 8
    with refuses("COOPERATIVE_LAUNCH_TOO_LARGE"):
        driver.run(kernel, ZERO, blocks=65, cooperative=True)
    with refuses("LAUNCH_TIMEOUT"):
        driver.run(kernel, ZERO, blocks=2)


def test_work_waits_until_something_is_ordered_after_it(driver):
    address, kernel = driver.upload(ZERO), driver.load(STORE_7)
    driver.CtxSynchronize()
    stream, event = driver.get("StreamCreate", NON_BLOCKING), driver.get("EventCreate", 0)
    driver.launch(kernel, [address], stream=stream)
    driver.EventRecord(event, stream)
    assert driver.download(address, ZERO) == 0
    with refuses("NOT_READY"):
        driver.EventQuery(event)
    driver.StreamWaitEvent(0, event, 0)
    assert driver.download(address, ZERO) == 7


def test_default_stream_waits_for_blocking_streams(driver):
    address = driver.upload(ZERO)
    driver.launch(driver.load(STORE_7), [address], stream=driver.get("StreamCreate", 0))
    assert driver.download(address, ZERO) == 7


def test_callback_comes_unasked_and_may_not_call_the_driver(driver):
    value = ctypes.c_uint32.from_address(driver.get("MemAllocManaged", 4, 1))
    driver.launch(driver.load(STORE_7), [ctypes.addressof(value)])
    assert value.value != 7
    seen, called = [], threading.Event()

    @ctypes.CFUNCTYPE(None, ctypes.c_void_p)
    def callback(_):
        seen.extend([value.value, driver.library.cuCtxSynchronize()])
        called.set()

    driver.LaunchHostFunc(0, callback, 0)
    assert called.wait(30)
    driver.CtxSynchronize()
    assert seen == [7, 800]


def test_links_functions_and_variables(driver):
    library = HEADER + ".visible .global .u32 g = 41; .visible .func f() { red.add.u32 [g], 1; }"
    user = kernel_text(
        "call f; ld.global.u32 %r0, [g]; st.u32 [%data], %r0;",
        ".extern .func f(); .extern .global .u32 g;",
    )
    link, image = ctypes.c_uint64(), ctypes.c_uint64()
    driver.LinkCreate_v2(0, 0, 0, ctypes.byref(link))
    for text in (user, library):
        driver.LinkAddData_v2(link, 1, text.encode(), len(text) + 1, b"", 0, 0, 0)
    driver.LinkComplete(link, ctypes.byref(image), 0)
    kernel = driver.get("ModuleGetFunction", driver.get("ModuleLoadData", image), b"kernel")
    assert driver.run(kernel, ZERO) == 42
