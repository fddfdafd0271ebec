// Each argument picks a way to go wrong. It is linked with other.cu as relocatable device code.
#include <cassert>
#include <cstdio>
#include <cstring>

extern __device__ int factor;
__device__ int scaled(int value);

__global__ void linked(int* out) { *out = scaled(factor); }

__global__ void unknown(int* out, bool reached) {
  if (reached) asm volatile("barrier.cluster.arrive;");
  *out = 1;
}

__global__ void wrong_mask(int* out) {
  if (threadIdx.x < 16) out[0] = __shfl_sync(~0u, threadIdx.x, 0);
  __syncthreads();
}

__global__ void overrun(int* out) {
  out[threadIdx.x] = 1;  // The line of the overrun.
}

__global__ void asserts(int* out) { assert(*out == 3); }

int main(int, char** argv) {
  int *out, result;
  const auto is = [&](const char* name) { return !strcmp(argv[1], name); };
  cudaMalloc(&out, 8 * sizeof(int));
  unknown<<<1, 1>>>(out, is("instruction"));
  if (is("function")) cudaGraphicsUnregisterResource(nullptr);
  if (is("mask")) wrong_mask<<<1, 32>>>(out);
  if (is("overrun")) overrun<<<1, 9>>>(out);
  if (is("assert")) asserts<<<1, 1>>>(out);
  linked<<<1, 1>>>(out);
  cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost);
  printf("%d\n", result);
}
