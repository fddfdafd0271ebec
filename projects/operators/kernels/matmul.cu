// Matrix products. C is M by N and row-major, and sums are kept in float.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

__global__ void sgemm_naive(int M, int N, int K, const float *A, const float *B, float *C) {
  const int col = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row < M && col < N) {
    float sum = 0.0f;
    for (int k = 0; k < K; ++k) {
      sum += A[row * K + k] * B[k * N + col];
    }
    C[row * N + col] = sum;
  }
}

template <int BLOCK>
__global__ void hgemm_tiled(const half *A, const half *B, float *C, int M, int N, int K) {
  __shared__ float As[BLOCK][BLOCK];
  __shared__ float Bs[BLOCK][BLOCK];

  const int tx = threadIdx.x, ty = threadIdx.y;
  const int row = blockIdx.y * BLOCK + ty;
  const int col = blockIdx.x * BLOCK + tx;

  float sum = 0.0f;
  for (int t = 0; t < (K + BLOCK - 1) / BLOCK; ++t) {
    As[ty][tx] = (row < M && t * BLOCK + tx < K) ? __half2float(A[row * K + t * BLOCK + tx]) : 0.0f;
    Bs[ty][tx] = (col < N && t * BLOCK + ty < K) ? __half2float(B[(t * BLOCK + ty) * N + col]) : 0.0f;
    __syncthreads();
#pragma unroll
    for (int k = 0; k < BLOCK; ++k) sum += As[ty][k] * Bs[k][tx];
    __syncthreads();
  }
  if (row < M && col < N) C[row * N + col] = sum;
}

// A linear layer with ReLU. W is N by K.
__global__ void linear_relu_bf16(__nv_bfloat16 *out, const __nv_bfloat16 *in, const __nv_bfloat16 *W,
                                 const float *bias, int M, int N, int K) {
  const int idx = blockIdx.x * blockDim.x + threadIdx.x;
  if (idx >= M * N) return;
  const __nv_bfloat16 *x = in + idx / N * K;
  const __nv_bfloat16 *w = W + idx % N * K;
  float acc = bias[idx % N];
  for (int k = 0; k < K; ++k) acc += __bfloat162float(x[k]) * __bfloat162float(w[k]);
  out[idx] = __float2bfloat16(acc > 0.0f ? acc : 0.0f);
}

// FRACTAL_NZ: the matrix is padded to multiples of 16 and cut into columns 16 wide, each stored row by row.
__device__ __forceinline__ int nz_offset(int row, int col, int rows) {
  const int padded_rows = (rows + 15) / 16 * 16;
  return (col / 16) * padded_rows * 16 + row * 16 + col % 16;
}

// A is row-major, and B (K by N) is in FRACTAL_NZ.
__global__ void hgemm_nz(const half *A, const half *B, half *C, int M, int N, int K) {
  const int n = blockIdx.x * blockDim.x + threadIdx.x;
  const int m = blockIdx.y * blockDim.y + threadIdx.y;
  if (m >= M || n >= N) return;
  float sum = 0.0f;
  for (int k = 0; k < K; ++k) {
    sum += __half2float(A[m * K + k]) * __half2float(B[nz_offset(k, n, K)]);
  }
  C[m * N + n] = __float2half(sum);
}
