#include <cuda_runtime_api.h>
#include <stdio.h>

void report(const char* title, const float* on_device, int n) {
  float last = 0;
  cudaMemcpy(&last, on_device + n - 1, sizeof last, cudaMemcpyDeviceToHost);
  printf("%s %.1f\n", title, last);
}
