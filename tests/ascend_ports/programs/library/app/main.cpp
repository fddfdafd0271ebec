#include <cuda_runtime.h>

#include <cstdio>

void launch(float* x);

int main() {
  float *x, values[10];
  cudaMalloc(&x, sizeof values);
  launch(x);
  cudaMemcpy(values, x, sizeof values, cudaMemcpyDeviceToHost);
  std::printf("%g %g\n", values[0], values[9]);
}
