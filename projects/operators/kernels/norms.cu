// Layer norm and RMS norm.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "warp.cuh"

namespace norms {

// A thread a row. The mean and the reciprocal deviation are kept for the backward pass.
__global__ void layer_norm_rows(float* out, float* mean, float* rstd, const float* in, const float* weight,
                                const float* bias, int N, int C) {
  int n = blockIdx.x * blockDim.x + threadIdx.x;
  if (n >= N) return;
  const float* x = in + n * C;
  float m = 0.0f;
  for (int c = 0; c < C; ++c) m += x[c];
  m /= C;
  float v = 0.0f;
  for (int c = 0; c < C; ++c) {
    float d = x[c] - m;
    v += d * d;
  }
  float s = 1.0f / sqrtf(v / C + 1e-5f);
  for (int c = 0; c < C; ++c) out[n * C + c] = (x[c] - m) * s * weight[c] + bias[c];
  mean[n] = m;
  rstd[n] = s;
}

// A block a row.
template <typename T>
__global__ void layer_norm_block(T* __restrict__ out, const T* __restrict__ in, const T* __restrict__ gamma,
                                 const T* __restrict__ beta, float eps, int hidden) {
  __shared__ float s_mean, s_rstd;
  const int offset = blockIdx.x * hidden;

  float sum = 0.0f;
  for (int i = threadIdx.x; i < hidden; i += blockDim.x) sum += (float)in[offset + i];
  sum = blockReduceSum(sum);
  if (threadIdx.x == 0) s_mean = sum / hidden;
  __syncthreads();

  float squares = 0.0f;
  for (int i = threadIdx.x; i < hidden; i += blockDim.x) {
    const float diff = (float)in[offset + i] - s_mean;
    squares += diff * diff;
  }
  squares = blockReduceSum(squares);
  if (threadIdx.x == 0) s_rstd = rsqrtf(squares / hidden + eps);
  __syncthreads();

  for (int i = threadIdx.x; i < hidden; i += blockDim.x) {
    out[offset + i] = (T)(((float)in[offset + i] - s_mean) * s_rstd * (float)gamma[i] + (float)beta[i]);
  }
}

template <typename T, int kThreads>
__global__ void __launch_bounds__(kThreads) rms_norm(T* out, const T* in, const T* weight, float eps, int hidden) {
  __shared__ float squares[kThreads];
  const T* row = in + static_cast<size_t>(blockIdx.x) * hidden;

  float local = 0.0f;
  for (int i = threadIdx.x; i < hidden; i += kThreads) {
    const float x = static_cast<float>(row[i]);
    local = fmaf(x, x, local);
  }
  squares[threadIdx.x] = local;
#pragma unroll
  for (int active = kThreads / 2; active >= 1; active /= 2) {
    __syncthreads();
    if (threadIdx.x < active) squares[threadIdx.x] += squares[threadIdx.x + active];
  }
  __syncthreads();

  const float scale = rsqrtf(squares[0] / hidden + eps);
  for (int i = threadIdx.x; i < hidden; i += kThreads) {
    out[static_cast<size_t>(blockIdx.x) * hidden + i] =
        static_cast<T>(static_cast<float>(row[i]) * scale * static_cast<float>(weight[i]));
  }
}

// residual += x, then out = rms_norm(residual). A block is one warp, and `hidden` a multiple of 4.
__global__ void add_rms_norm_vec4(float4* out, float4* residual, const float4* x, const float4* weight, float eps,
                                  int hidden) {
  const int vectors = hidden / 4;
  const int first = blockIdx.x * vectors;
  float squares = 0.0f;
  for (int i = threadIdx.x; i < vectors; i += kWarpSize) {
    float4 r = residual[first + i];
    const float4 a = x[first + i];
    r.x += a.x, r.y += a.y, r.z += a.z, r.w += a.w;
    residual[first + i] = r;
    squares += r.x * r.x + r.y * r.y + r.z * r.z + r.w * r.w;
  }
  const float scale = rsqrtf(warpReduceSum(squares) / hidden + eps);
  for (int i = threadIdx.x; i < vectors; i += kWarpSize) {
    const float4 r = residual[first + i], w = weight[i];
    out[first + i] = make_float4(r.x * scale * w.x, r.y * scale * w.y, r.z * scale * w.z, r.w * scale * w.w);
  }
}

}  // namespace norms
