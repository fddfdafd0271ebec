// Reductions of a whole array. Those that add atomically need a result that starts at zero.
#include <cuda_bf16.h>

#include "warp.cuh"

__global__ void sumAtomic(const float *values, float *total, unsigned int n) {
  unsigned int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) atomicAdd(total, values[i]);
}

// One sum a block, each thread adding two values as it loads.
__global__ void sumPerBlock(const float *values, float *sums, unsigned int n) {
  extern __shared__ float partials[];
  unsigned int t = threadIdx.x;
  unsigned int i = blockIdx.x * (blockDim.x * 2) + t;

  float mine = (i < n) ? values[i] : 0;
  if (i + blockDim.x < n) mine += values[i + blockDim.x];
  partials[t] = mine;
  __syncthreads();

  for (unsigned int s = 1; s < blockDim.x; s *= 2) {
    if (t % (2 * s) == 0) partials[t] += partials[t + s];
    __syncthreads();
  }
  if (t == 0) sums[blockIdx.x] = partials[0];
}

__global__ void squaredNorm(const __nv_bfloat16 *values, float *total, size_t n) {
  float sum = 0.f;
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += (size_t)blockDim.x * gridDim.x) {
    float v = __bfloat162float(values[i]);
    sum += v * v;
  }
  sum = blockReduceSum(sum);
  if (threadIdx.x == 0) atomicAdd(total, sum);
}

// Launched as a single block of 512.
__global__ void absMax(const float *values, float *result, int n) {
  __shared__ float warps[16];
  float best = 0.f;
  for (int i = threadIdx.x; i < n; i += 512) best = fmaxf(best, fabsf(values[i]));
  best = warpReduceMax(best);
  if ((threadIdx.x & 31) == 0) warps[threadIdx.x >> 5] = best;
  __syncthreads();
  if (threadIdx.x == 0) {
    for (int w = 1; w < 16; ++w) best = fmaxf(best, warps[w]);
    *result = best;
  }
}

__global__ void countAbove(const float *values, float threshold, int *count, int n) {
  int found = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) {
    if (values[i] > threshold) ++found;
  }
  found = warpReduceSum(found);
  if (threadIdx.x % kWarpSize == 0) atomicAdd(count, found);
}
