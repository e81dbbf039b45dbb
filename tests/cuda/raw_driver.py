"""Calls a libcuda through ctypes, for the tests of the mock itself."""

import ctypes
from ctypes import byref, c_int, c_uint64

import numpy as np

HEADER = ".version 7.0\n.target sm_75\n.address_size 64\n"


def is_mock(path):
    if not path:
        return False
    library, name = ctypes.CDLL(path), ctypes.create_string_buffer(64)
    library.cuInit(0)
    library.cuDeviceGetName(name, len(name), 0)
    return name.value.startswith(b"Mock GPU")


class DriverError(Exception):
    """Its text is the name of the status."""


class Driver:
    """`driver.MemFree_v2(p)` calls cuMemFree_v2, and raises unless it succeeds."""

    def __init__(self, path):
        self.library = ctypes.CDLL(str(path))

    def __getattr__(self, name):
        def convert(argument):
            if isinstance(argument, np.ndarray):
                return c_uint64(argument.ctypes.data)
            return c_uint64(argument) if isinstance(argument, int) else argument

        def call(*arguments):
            if status := self.library[f"cu{name}"](*map(convert, arguments)):
                text = ctypes.c_char_p()
                self.library.cuGetErrorName(c_int(status), byref(text))
                raise DriverError(text.value.decode())

        return call

    def get(self, name, *arguments):
        """Calls a function whose first parameter is its result."""
        result = c_uint64()
        getattr(self, name)(byref(result), *arguments)
        return result.value

    def start(self, device=0):
        self.Init(0)
        self.CtxSetCurrent(self.get("DevicePrimaryCtxRetain", device))
        return self

    def upload(self, array):
        address = self.get("MemAlloc_v2", array.nbytes)
        self.MemcpyHtoD_v2(address, array, array.nbytes)
        return address

    def download(self, address, like):
        array = np.empty_like(like)
        self.MemcpyDtoH_v2(array, address, array.nbytes)
        return array

    def load(self, ptx, name="kernel"):
        module = self.get("ModuleLoadData", ptx.encode())
        return self.get("ModuleGetFunction", module, name.encode())

    def launch(self, kernel, words, blocks=1, threads=1, shared=0, stream=0, cooperative=False):
        values = np.array(words, np.uint64)
        pointers = values.ctypes.data + 8 * np.arange(len(words) + 1, dtype=np.uint64)
        pointers[-1] = 0
        launch = self.LaunchCooperativeKernel if cooperative else self.LaunchKernel
        launch(kernel, blocks, 1, 1, threads, 1, 1, shared, stream, pointers, 0)

    def run(self, kernel, array, **shape):
        """Gives what a kernel of one parameter makes of the array."""
        address = self.upload(array)
        self.launch(kernel, [address], **shape)
        return self.download(address, array)


def kernel_text(body, declarations=""):
    """A kernel whose one parameter is in %data. It has the registers %p, %h, %r and %d, 0 to 9."""
    return f"""{HEADER}{declarations}
.visible .entry kernel(.param .u64 data) {{
.reg .pred %p<10>; .reg .b16 %h<10>; .reg .b32 %r<10>; .reg .b64 %d<10>, %data;
ld.param.u64 %data, [data];
{body}
ret;
}}"""
