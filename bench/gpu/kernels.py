"""The kernels, for `mulga.cuda` and `numba.cuda` alike. kernels.cu has the same in CUDA C++."""

import math
from collections.abc import Callable
from types import ModuleType

import numpy as np
from jobs import ITERATIONS, THREADS, TILE


def define(cuda: ModuleType) -> dict[str, Callable[..., None]]:
    def add(x, y, out, n):
        i = cuda.grid(1)
        if i < n:
            out[i] = x[i] + y[i]

    def total(x, out, n):
        sums = cuda.shared.array(THREADS, np.float32)
        t = cuda.threadIdx.x
        own = np.float32(0)
        for i in range(cuda.grid(1), n, cuda.gridsize(1)):
            own += x[i]
        sums[t] = own
        half = THREADS // 2
        while half > 0:
            cuda.syncthreads()
            if t < half:
                sums[t] += sums[t + half]
            half //= 2
        if t == 0:
            cuda.atomic.add(out, 0, sums[0])

    def histogram(values, out, n):
        counts = cuda.shared.array(THREADS, np.int32)
        t = cuda.threadIdx.x
        counts[t] = 0
        cuda.syncthreads()
        for i in range(cuda.grid(1), n, cuda.gridsize(1)):
            cuda.atomic.add(counts, values[i], 1)
        cuda.syncthreads()
        cuda.atomic.add(out, t, counts[t])

    def sobel(a, out, n):
        j, i = cuda.grid(2)
        if 0 < i < n - 1 and 0 < j < n - 1:
            falling = a[i + 1, j + 1] - a[i - 1, j - 1]
            rising = a[i - 1, j + 1] - a[i + 1, j - 1]
            dx = falling + rising + np.float32(2) * (a[i, j + 1] - a[i, j - 1])
            dy = falling - rising + np.float32(2) * (a[i + 1, j] - a[i - 1, j])
            out[i, j] = math.sqrt(dx * dx + dy * dy)

    def product(a, b, out, n):
        left = cuda.shared.array((TILE, TILE), np.float32)
        right = cuda.shared.array((TILE, TILE), np.float32)
        j, i = cuda.grid(2)
        x, y = cuda.threadIdx.x, cuda.threadIdx.y
        own = np.float32(0)
        for start in range(0, n, TILE):
            left[y, x] = a[i, start + x]
            right[y, x] = b[start + y, j]
            cuda.syncthreads()
            for k in range(TILE):
                own += left[y, k] * right[k, x]
            cuda.syncthreads()
        out[i, j] = own

    def mandelbrot(out, n):
        j, i = cuda.grid(2)
        step = np.float32(3) / np.float32(n)
        real = np.float32(j) * step - np.float32(2)
        imag = np.float32(i) * step - np.float32(1.5)
        x = y = np.float32(0)
        count = 0
        while count < ITERATIONS and x * x + y * y <= np.float32(4):
            x, y = x * x - y * y + real, (x + x) * y + imag
            count += 1
        out[i, j] = count

    def nothing(x, y, out, n):
        pass

    kernels = [add, total, histogram, sobel, product, mandelbrot, nothing]
    return {kernel.__name__: kernel for kernel in kernels}
