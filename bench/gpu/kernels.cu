// kernels.py in CUDA C++. nvcc compiles one kernel at a time, chosen by -DKERNEL_name, and is given
// TILE, THREADS and ITERATIONS.

#define KERNEL extern "C" __global__ void
#define GRID(axis) int(blockIdx.axis * blockDim.axis + threadIdx.axis)

#ifdef KERNEL_nothing
KERNEL nothing(const float*, const float*, float*, int) {}
#endif

#ifdef KERNEL_add
KERNEL add(const float* x, const float* y, float* out, int n) {
  const int i = GRID(x);
  if (i < n) {
    out[i] = x[i] + y[i];
  }
}
#endif

#ifdef KERNEL_total
KERNEL total(const float* x, float* out, int n) {
  __shared__ float sums[THREADS];
  const int t = threadIdx.x;
  float own = 0;
  for (int i = GRID(x); i < n; i += gridDim.x * blockDim.x) {
    own += x[i];
  }
  sums[t] = own;
  for (int half = THREADS / 2; half > 0; half /= 2) {
    __syncthreads();
    if (t < half) {
      sums[t] += sums[t + half];
    }
  }
  if (t == 0) {
    atomicAdd(out, sums[0]);
  }
}
#endif

#ifdef KERNEL_histogram
KERNEL histogram(const unsigned char* values, int* out, int n) {
  __shared__ int counts[THREADS];
  const int t = threadIdx.x;
  counts[t] = 0;
  __syncthreads();
  for (int i = GRID(x); i < n; i += gridDim.x * blockDim.x) {
    atomicAdd(&counts[values[i]], 1);
  }
  __syncthreads();
  atomicAdd(&out[t], counts[t]);
}
#endif

#ifdef KERNEL_sobel
KERNEL sobel(const float* a, float* out, int n) {
  const int j = GRID(x), i = GRID(y);
  if (0 < i && i < n - 1 && 0 < j && j < n - 1) {
    const float* p = a + i * n + j;
    const float falling = p[n + 1] - p[-n - 1];
    const float rising = p[-n + 1] - p[n - 1];
    const float dx = falling + rising + 2 * (p[1] - p[-1]);
    const float dy = falling - rising + 2 * (p[n] - p[-n]);
    out[i * n + j] = sqrtf(dx * dx + dy * dy);
  }
}
#endif

#ifdef KERNEL_product
KERNEL product(const float* a, const float* b, float* out, int n) {
  __shared__ float left[TILE][TILE], right[TILE][TILE];
  const int j = GRID(x), i = GRID(y), x = threadIdx.x, y = threadIdx.y;
  float own = 0;
  for (int start = 0; start < n; start += TILE) {
    left[y][x] = a[i * n + start + x];
    right[y][x] = b[(start + y) * n + j];
    __syncthreads();
    for (int k = 0; k < TILE; ++k) {
      own += left[y][k] * right[k][x];
    }
    __syncthreads();
  }
  out[i * n + j] = own;
}
#endif

#ifdef KERNEL_mandelbrot
KERNEL mandelbrot(int* out, int n) {
  const int j = GRID(x), i = GRID(y);
  const float step = 3.0f / n, real = j * step - 2, imag = i * step - 1.5f;
  float x = 0, y = 0;
  int count = 0;
  while (count < ITERATIONS && x * x + y * y <= 4) {
    const float next = x * x - y * y + real;
    y = (x + x) * y + imag;
    x = next;
    ++count;
  }
  out[i * n + j] = count;
}
#endif
