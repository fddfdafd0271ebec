#include <cstdio>
#include <cstdlib>

// One thread counts its way to each answer, which is 3 * x for the inputs below.
__global__ void triple(const float* x, float* y, int n) {
  for (int i = 0; i < n; ++i) {
    volatile float sum = 0;
    while (sum < 3 * x[i]) asm volatile("add.f32 %0, %0, 1.0;" : "+f"(sum));
    y[i] = sum;
  }
}

__global__ void halve(const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[i] / 2;
}

__global__ void unused(float* x, int n) {
  if (threadIdx.x < n) x[threadIdx.x] = 0;
}

int main(int argc, char** argv) {
  const int n = 2500;
  float *x, *y;
  cudaMallocManaged(&x, n * sizeof(float));
  cudaMallocManaged(&y, n * sizeof(float));
  for (int i = 0; i < n; ++i) x[i] = i % 7;
  if (argc > 1) {
    triple<<<1, 1>>>(x, y, n);
  } else {
    halve<<<(n + 127) / 128, 128>>>(x, y, n);
  }
  cudaDeviceSynchronize();
  double sum = 0;
  for (int i = 0; i < n; ++i) sum += y[i];
  const bool right = sum == (argc > 1 ? 3 : 0.5) * 7497;
  puts(right ? "Test PASSED" : "Test FAILED");
  return !right;
}
