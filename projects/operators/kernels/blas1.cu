// Level-1 vector routines.
#include <cuda_runtime.h>

__global__ void saxpy(int n, float a, const float *x, float *y)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = a * x[i] + y[i];
}

// Four floats a thread; the thread past the last whole four takes the remainder.
__global__ void vec_add4(const float *a, const float *b, float *c, int n)
{
    int i = (blockIdx.x * blockDim.x + threadIdx.x) * 4;
    if (i + 3 < n) {
        float4 va = *reinterpret_cast<const float4 *>(a + i);
        float4 vb = *reinterpret_cast<const float4 *>(b + i);
        *reinterpret_cast<float4 *>(c + i) = make_float4(va.x + vb.x, va.y + vb.y, va.z + vb.z, va.w + vb.w);
    } else {
        for (; i < n; i++) c[i] = a[i] + b[i];
    }
}

#define DOT_THREADS 256

// *result must be zero beforehand.
__global__ void sdot(int n, const float *x, const float *y, float *result)
{
    __shared__ float cache[DOT_THREADS];
    int tid = threadIdx.x + blockIdx.x * blockDim.x;
    float temp = 0;
    while (tid < n) {
        temp += x[tid] * y[tid];
        tid += blockDim.x * gridDim.x;
    }
    cache[threadIdx.x] = temp;
    __syncthreads();

    int i = blockDim.x / 2;
    while (i != 0) {
        if (threadIdx.x < i) cache[threadIdx.x] += cache[threadIdx.x + i];
        __syncthreads();
        i /= 2;
    }
    if (threadIdx.x == 0) atomicAdd(result, cache[0]);
}
