#include "kernels.cuh"

KERNEL fill(float* x, int n) {
  EACH(i, n) x[i] *= FACTOR;
}

void from_other_file(float* x, int n) {
  void (*const kernels[])(float*, int) = {fill, add<float>};
  for (int k = 0; k < 2; ++k) kernels[k]<<<2, 64>>>(x, n);
}
