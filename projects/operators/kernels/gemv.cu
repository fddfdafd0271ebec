// y = A x, with A row-major.
#include <cuda_fp16.h>

__global__ void sgemv_simple(int m, int n, float alpha, const float *A, int lda, const float *x, float beta, float *y)
{
    const int i = threadIdx.x + blockDim.x * blockIdx.x;
    if (i < m)
    {
        float acc = 0.f;
        for (int j = 0; j < n; ++j)
            acc += A[i * lda + j] * x[j];
        y[i] = alpha * acc + beta * y[i];
    }
}

template <int WARPS>
__global__ void hgemv_warp(const half *__restrict__ A, const half *__restrict__ x, half *__restrict__ y, int m, int n)
{
    const int lane = threadIdx.x % 32;
    const int i = blockIdx.x * WARPS + threadIdx.x / 32;
    if (i >= m)
        return;

    float acc = 0.f;
    for (int j = lane; j < n; j += 32)
        acc += __half2float(A[(size_t)i * n + j]) * __half2float(__ldg(&x[j]));

    acc += __shfl_down_sync(0xffffffff, acc, 16);
    acc += __shfl_down_sync(0xffffffff, acc, 8);
    acc += __shfl_down_sync(0xffffffff, acc, 4);
    acc += __shfl_down_sync(0xffffffff, acc, 2);
    acc += __shfl_down_sync(0xffffffff, acc, 1);
    if (lane == 0)
        y[i] = __float2half(acc);
}
