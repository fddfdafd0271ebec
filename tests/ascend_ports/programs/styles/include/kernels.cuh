#pragma once

#define KERNEL static __global__ void
#define DEVICE __device__ __forceinline__
#define EACH(i, n) for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)

void report(const char* title, const float* on_device, int n);
void from_other_file(float* x, int n);

DEVICE float squared(float x) { return __fmul_rn(x, x); }
inline __host__ __device__ int blocks_for(int n) { return (n + 63) / 64; }

template <typename T, int kStep = 1>
__global__ void __launch_bounds__(64) add(T* x, int n) {
  EACH(i, n) x[i] += kStep;
}

template <typename T>
void add_twice(T* x, int n) {
  add<<<blocks_for(n), 64>>>(x, n);
}
