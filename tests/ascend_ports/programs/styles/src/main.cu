#include <cstdio>

#include "kernels.cuh"

#define LAUNCH(kernel, n, ...) kernel<<<blocks_for(n), 64>>>(__VA_ARGS__)
#define SHAPE(n) <<<blocks_for(n), 64>>>
#define UNARY(name, expression)                     \
  __global__ void name##_kernel(float* x, int n) { \
    EACH(i, n) x[i] = expression;                   \
  }

UNARY(negate, -x[i])

namespace outer::inner {

__global__ void step(float* x, int n, float by = 0.5f) {
#if 0
  EACH(i, n) { if (by) {
#else
  EACH(i, n) { {
#endif
#define LEFT_BEHIND 7
    x[i] += by;
  } }
}

__global__ void step(float* __restrict__ x, const float* __restrict__ y, int n, int) {
  EACH(i, n) x[i] = squared(y[i]);
}

}  // namespace outer::inner

KERNEL fill(float x[], int n) {
  EACH(i, n) x[i] = i % 10;
}

__global__ void never_launched(int* next, int* at) {
  while (next[*at]) *at = atomicExch(next + *at, 0);
}

template <class Function>
__global__ void for_each(int n, Function function) {
  EACH(i, n) function(i);
}

extern "C" void launch_fill(float* x, int n) {
  for_each<<<2, 64>>>(n, [=] __device__(int i) { x[i] = __fmul_rn(x[i], 2); });
}

int main() {
  const int n = 100;
  float *x, *y;
  cudaMalloc(&x, n * sizeof(float));
  cudaMalloc(&y, n * sizeof(float));
  fill<<<dim3(2),
         dim3(64)>>>(y, n);
  report("fill", y, n);
  ::outer::inner::step << <2, 64 >> > (x, y, n, 0);
  report("overload", x, n);
  LAUNCH(outer::inner::step, n, x, n);
  report("default", x, n);
  if (n) (negate_kernel) SHAPE(n) (x, n);
  report("macro", x, n);
  add_twice(x, n);
  n < 0 ? add<float><<<2, 64>>>(x, n) : add<float, LEFT_BEHIND><<<2, 64, 0, 0>>>(x, n);
  report("template", x, n);
  from_other_file(x, n);
  report("other file", x, n);
  launch_fill(x, n);
  report("lambda", x, n);
  printf("line %d\n", __LINE__);
}
