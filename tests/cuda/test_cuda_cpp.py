"""CUDA C++ through NVRTC: whole kernels, and functions that kernels call."""

import numpy as np
import pytest

from mulga import TypingError, cuda

SOURCE = """
struct Line { double slope; int offset; };

extern "C" __global__ void axpy(float a, const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}
__global__ void evaluate(Line line, double* x, const double* unused) {
  x[threadIdx.x] = line.slope * x[threadIdx.x] + line.offset + (unused ? 100 : 0);
}
template <typename T> __global__ void reverse(T* a) {
  extern __shared__ char bytes[];
  T* staged = reinterpret_cast<T*>(bytes);
  staged[threadIdx.x] = a[threadIdx.x];
  __syncthreads();
  a[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x] * FACTOR;
}
"""
TRIPLE = 'extern "C" __device__ int triple(float* result, float x) { *result = 3 * x; return 0; }'


def raw(name):
    return cuda.RawKernel(SOURCE, name, ("-DFACTOR=2",))


def calling(function, **options):
    @cuda.jit(**options)
    def kernel(a):
        a[0] = function(a[0])

    host = np.float32([2])
    kernel[1, 1](host)
    return host[0]


@pytest.mark.cpu_device
def test_both_need_a_gpu():
    with pytest.raises(cuda.CudaSupportError, match="RawKernel needs a GPU"):
        raw("axpy")[1, 1]()
    triple = cuda.declare_device("triple", "float32(float32)", link=cuda.CUSource(TRIPLE))
    with pytest.raises(TypingError, match=r"(?s)triple[^@]*GPU"):
        calling(triple)


def test_bad_link_arguments():
    with pytest.raises(ValueError, match=r"must end in \.cu"):
        cuda.jit(link=["code.txt"])
    with pytest.raises(FileNotFoundError):
        cuda.jit(link=["missing.cu"])


@pytest.mark.driver_device
class TestOnGpu:
    def test_both_spellings_of_a_launch(self):
        x, y = cuda.to_device(np.arange(40, dtype=np.float32)), np.zeros(40, np.float32)
        raw("axpy")[2, 32](2, x, y, 40)
        raw("axpy")((2,), (32,), (np.float32(0.5), x, y, np.int32(40)), stream=cuda.stream())
        assert y.tolist() == (2.5 * np.arange(40)).tolist()

    def test_struct_and_null(self):
        line = np.array((2.0, 3), np.dtype("f8, i4", align=True))[()]
        x = np.arange(3.0)
        raw("evaluate")[1, 3](line, x, None)
        assert x.tolist() == [3, 5, 7]

    def test_template_with_dynamic_shared_memory(self):
        a = np.arange(4, dtype=np.int16)
        raw("reverse<short>")[1, 4, 0, a.nbytes](a)
        assert a.tolist() == [6, 4, 2, 0]

    def test_arguments_must_match_the_parameters(self):
        x = cuda.device_array(4, np.float32)
        for arguments, error, message in [
            ((1.0, x, x), TypeError, "takes 4 arguments, not 3"),
            ((np.float64(1), x, x, 4), TypeError, "argument 1 of axpy.* 4 bytes"),
            ((1.0, x[::2], x, 2), TypeError, "argument 2 of axpy.*contiguous"),
            ((1.0, x, x, 4.0), TypeError, "argument 4 of axpy.*an integer"),
            ((1.0, x, x, 2**40), OverflowError, "argument 4"),
        ]:
            with pytest.raises(error, match=message):
                raw("axpy")[1, 4](*arguments)

    def test_compiler_errors_come_with_the_log(self):
        with pytest.raises(cuda.NvrtcError, match=r'kernel\.cu\(1\).*"oops" is undefined'):
            cuda.RawKernel("__global__ void f() { oops(); }", "f").compile()
        with pytest.raises(cuda.NvrtcError, match="absent"):
            raw("absent").compile()

    def test_linked_source(self):
        triple = cuda.declare_device("triple", "float32(float32)", link=cuda.CUSource(TRIPLE))
        assert calling(triple) == 6
        assert calling(triple, link=[cuda.CUSource(TRIPLE)]) == 6

    def test_two_declarations_of_one_name_keep_their_own_code(self):
        first, second = (
            cuda.declare_device("triple", "float32(float32)", link=cuda.CUSource(source))
            for source in (TRIPLE, TRIPLE.replace("3", "4"))
        )
        assert (calling(first), calling(second)) == (6, 8)

    def test_linked_file_with_a_header(self, tmp_path):
        (tmp_path / "triple.cuh").write_text(TRIPLE)
        (tmp_path / "main.cu").write_text('#include "triple.cuh"')
        triple = cuda.declare_device("triple", "float32(float32)")
        assert calling(triple, link=[tmp_path / "main.cu"]) == 6

    def test_link_errors_come_with_the_log(self):
        undefined = cuda.declare_device("undefined_function", "float32(float32)")
        with pytest.raises(cuda.CudaAPIError, match="undefined_function"):
            calling(undefined, link=[cuda.CUSource(TRIPLE)])
        with pytest.raises(cuda.CudaAPIError, match="INVALID_PTX"):
            calling(undefined, link=[cuda.PTXSource("nonsense")])
