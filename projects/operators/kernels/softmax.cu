// Softmax over the rows of a matrix, four ways.
#include <cuda_fp16.h>
#include <float.h>
#include <math.h>

#include "warp.cuh"

// A thread a row.
__global__ void softmax_naive(float* out, const float* in, int rows, int cols) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < rows) {
        const float* x = in + row * cols;
        float* y = out + row * cols;

        float largest = -INFINITY;
        for (int j = 0; j < cols; j++) {
            if (x[j] > largest) largest = x[j];
        }
        float sum = 0.0f;
        for (int j = 0; j < cols; j++) {
            y[j] = expf(x[j] - largest);
            sum += y[j];
        }
        for (int j = 0; j < cols; j++) {
            y[j] /= sum;
        }
    }
}

// A block a row, with trees in dynamic shared memory: one float a thread.
__global__ void softmax_block(float* out, const float* in, int cols) {
    extern __shared__ float scratch[];
    const int tid = threadIdx.x;
    in += (size_t)blockIdx.x * cols;
    out += (size_t)blockIdx.x * cols;

    float largest = -FLT_MAX;
    for (int j = tid; j < cols; j += blockDim.x) largest = fmaxf(largest, in[j]);
    scratch[tid] = largest;
    __syncthreads();
    for (int stride = blockDim.x / 2; stride > 0; stride >>= 1) {
        if (tid < stride) scratch[tid] = fmaxf(scratch[tid], scratch[tid + stride]);
        __syncthreads();
    }
    largest = scratch[0];
    __syncthreads();

    float sum = 0.0f;
    for (int j = tid; j < cols; j += blockDim.x) sum += expf(in[j] - largest);
    scratch[tid] = sum;
    __syncthreads();
    for (int stride = blockDim.x / 2; stride > 0; stride >>= 1) {
        if (tid < stride) scratch[tid] += scratch[tid + stride];
        __syncthreads();
    }
    const float inverse = 1.0f / scratch[0];

    for (int j = tid; j < cols; j += blockDim.x) out[j] = expf(in[j] - largest) * inverse;
}

// A warp a row; blockDim is (32, rows in a block).
__global__ void softmax_warp_half(half* out, const half* in, int rows, int cols) {
    const int row = blockIdx.x * blockDim.y + threadIdx.y;
    if (row >= rows) return;

    float largest = -INFINITY;
    for (int j = threadIdx.x; j < cols; j += kWarpSize) largest = fmaxf(largest, __half2float(in[row * cols + j]));
    largest = warpReduceMax(largest);

    float sum = 0.0f;
    for (int j = threadIdx.x; j < cols; j += kWarpSize) sum += __expf(__half2float(in[row * cols + j]) - largest);
    sum = warpReduceSum(sum);

    for (int j = threadIdx.x; j < cols; j += kWarpSize) {
        out[row * cols + j] = __float2half(__expf(__half2float(in[row * cols + j]) - largest) / sum);
    }
}

// A warp a row, in a flat block.
__global__ void log_softmax(float* out, const float* in, int rows, int cols) {
    const int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
    const int lane = threadIdx.x & 31;
    if (row >= rows) return;
    const float* x = in + (size_t)row * cols;

    float largest = -FLT_MAX;
    for (int j = lane; j < cols; j += 32) largest = fmaxf(largest, x[j]);
    for (int offset = 16; offset > 0; offset /= 2) largest = fmaxf(largest, __shfl_down_sync(~0u, largest, offset));
    largest = __shfl_sync(~0u, largest, 0);

    float sum = 0.0f;
    for (int j = lane; j < cols; j += 32) sum += expf(x[j] - largest);
    for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_down_sync(~0u, sum, offset);
    const float shift = largest + logf(__shfl_sync(~0u, sum, 0));

    for (int j = lane; j < cols; j += 32) out[(size_t)row * cols + j] = x[j] - shift;
}
