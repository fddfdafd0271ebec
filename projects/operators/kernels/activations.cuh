// Activations as functors under one grid-stride kernel, computed in float whatever the storage type.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>

namespace act {

struct Gelu {
  __device__ __forceinline__ float operator()(float x) const {
    constexpr float kBeta = 0.7978845608028654f;  // sqrt(2 / pi)
    constexpr float kKappa = 0.044715f;
    return 0.5f * x * (1.0f + tanhf(kBeta * (x + kKappa * x * x * x)));
  }
};

struct GeluErf {
  __device__ __forceinline__ float operator()(float x) const { return x * 0.5f * (1.0f + erff(x * 0.70710678f)); }
};

struct Softplus {
  __device__ __forceinline__ float operator()(float x) const { return x > 20.0f ? x : log1pf(expf(x)); }
};

template <typename T, typename Op>
__global__ void unary_kernel(const T* __restrict__ in, T* __restrict__ out, int64_t numel) {
  const Op op{};
  const int64_t stride = static_cast<int64_t>(blockDim.x) * gridDim.x;
  for (int64_t i = static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x; i < numel; i += stride) {
    out[i] = static_cast<T>(op(static_cast<float>(in[i])));
  }
}

template <typename T>
__device__ __forceinline__ T silu(const T& x) {
  return (T)(((float)x) / (1.0f + expf((float)-x)));
}

// input is [tokens, 2 * d]: the gate, then the value. One block a token.
template <typename scalar_t>
__global__ void swiglu_kernel(scalar_t* __restrict__ out, const scalar_t* __restrict__ input, const int d) {
  const int64_t token = blockIdx.x;
  for (int64_t idx = threadIdx.x; idx < d; idx += blockDim.x) {
    const float gate = static_cast<float>(input[token * 2 * d + idx]);
    const float value = static_cast<float>(input[token * 2 * d + d + idx]);
    out[token * d + idx] = static_cast<scalar_t>(silu(gate) * value);
  }
}

}  // namespace act
