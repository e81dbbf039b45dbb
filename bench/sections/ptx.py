"""How long a small kernel takes to become PTX, once the compiler is loaded. It needs no GPU."""

import functools
import importlib
import math
import timeit

from bench.report import Report
from bench.settings import REFERENCE, Settings

LIMIT = 0.050
SIGNATURE = "(float32[::1], float32[::1])"


def kernels(cuda):
    def vector_add(a, out):
        i = cuda.grid(1)
        if i < len(out):
            out[i] += a[i]

    def block_sum(a, out):
        partials = cuda.shared.array(256, "float32")
        thread = cuda.threadIdx.x
        partials[thread] = a[cuda.grid(1)]
        distance = 128
        while distance > 0:
            cuda.syncthreads()
            if thread < distance:
                partials[thread] += partials[thread + distance]
            distance //= 2
        if thread == 0:
            cuda.atomic.add(out, 0, partials[0])

    def with_libdevice(a, out):
        i = cuda.grid(1)
        if i < len(out):
            out[i] = math.exp(a[i]) * math.sin(a[i])

    return vector_add, block_sum, with_libdevice


def measure(settings: Settings, report: Report) -> None:
    if settings.subject == REFERENCE:
        return
    cuda = importlib.import_module("mulga.cuda")
    report.table("A kernel to PTX, uncached", "limit", settings.subject)
    for kernel in kernels(cuda):
        with report.attempt(kernel.__name__):
            compile_once = functools.partial(cuda.compile_ptx, kernel, SIGNATURE)
            compile_once()
            seconds = min(timeit.timeit(compile_once, number=1) for _ in settings.rounds(12))
            report.row(kernel.__name__, LIMIT, seconds, 1)
