// Sums and maxima over a warp and over a block.
#pragma once

constexpr int kWarpSize = 32;
constexpr unsigned kFullMask = 0xffffffffu;

template <typename T>
__inline__ __device__ T warpReduceSum(T value) {
#pragma unroll
  for (int mask = kWarpSize / 2; mask > 0; mask >>= 1) value += __shfl_xor_sync(kFullMask, value, mask);
  return value;
}

__inline__ __device__ float warpReduceMax(float value) {
#pragma unroll
  for (int mask = kWarpSize / 2; mask > 0; mask >>= 1) value = fmaxf(value, __shfl_xor_sync(kFullMask, value, mask));
  return value;
}

// The first warp gets the total.
template <typename T>
__inline__ __device__ T blockReduceSum(T value) {
  static __shared__ T partial[kWarpSize];
  const int lane = threadIdx.x % kWarpSize;
  const int warp = threadIdx.x / kWarpSize;
  value = warpReduceSum(value);
  if (lane == 0) partial[warp] = value;
  __syncthreads();
  value = threadIdx.x < blockDim.x / kWarpSize ? partial[lane] : T(0);
  return warpReduceSum(value);
}
