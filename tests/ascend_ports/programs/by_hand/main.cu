#include <cstdio>
#include <cstdlib>
#include <cub/cub.cuh>

__global__ void halve(const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[i] / 2;
}

// Each of these gives 3 * x, in a way that has no translation.
__global__ void triple(const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) asm("mul.f32 %0, %1, 3.0;" : "=f"(y[i]) : "f"(x[i]));
}

__device__ float thrice(float x) {
  cub::Undocumented<float> sum(x);
  return sum + 2 * x;
}

__global__ void unread(const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = thrice(x[i]);
}

int main(int, char** argv) {
  const int n = 2500, chosen = atoi(argv[1]);
  float *x, *y;
  cudaMallocManaged(&x, n * sizeof(float));
  cudaMallocManaged(&y, n * sizeof(float));
  for (int i = 0; i < n; ++i) x[i] = i % 7;
  if (chosen == 0) halve<<<(n + 127) / 128, 128>>>(x, y, n);
  if (chosen == 1) triple<<<(n + 127) / 128, 128>>>(x, y, n);
  if (chosen == 2) unread<<<(n + 127) / 128, 128>>>(x, y, n);
  cudaDeviceSynchronize();
  double sum = 0;
  for (int i = 0; i < n; ++i) sum += y[i];
  const bool right = sum == (chosen ? 3 : 0.5) * 7497;
  puts(right ? "Test PASSED" : "Test FAILED");
  return !right;
}
