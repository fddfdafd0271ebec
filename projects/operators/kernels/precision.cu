/* Conversions between precisions, and arithmetic on packed halves. */
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <stdint.h>

extern "C" __global__ void f32_to_bf16(const float *src, __nv_bfloat16 *dst, size_t count) {
    size_t i = (size_t)blockDim.x * blockIdx.x + threadIdx.x;
    if (i >= count) {
        return;
    }
    dst[i] = __float2bfloat16(src[i]);
}

extern "C" __global__ void quantize_i8(const float *src, int8_t *dst, float inv_scale, int count) {
    int i = blockDim.x * blockIdx.x + threadIdx.x;
    if (i >= count) {
        return;
    }
    int q = __float2int_rn(src[i] * inv_scale);
    dst[i] = (int8_t)max(-127, min(127, q));
}

/* One scale a row. */
extern "C" __global__ void dequantize_rows(const int8_t *src, const float *scales, __half *dst, int cols) {
    const int8_t *in = src + (size_t)blockIdx.y * cols;
    __half *out = dst + (size_t)blockIdx.y * cols;
    int col = blockDim.x * blockIdx.x + threadIdx.x;
    if (col < cols) {
        out[col] = __float2half_rn(scales[blockIdx.y] * in[col]);
    }
}

/* out = a * b + c, two halves at a time. */
extern "C" __global__ void fma_half2(const __half2 *a, const __half2 *b, const __half2 *c, __half2 *out, int pairs) {
    for (int i = blockDim.x * blockIdx.x + threadIdx.x; i < pairs; i += gridDim.x * blockDim.x) {
        out[i] = __hfma2(a[i], b[i], c[i]);
    }
}

/* Each block takes 1024 values, four a thread, a block's width apart. */
extern "C" __global__ void residual_bf16(__nv_bfloat16 *out, const __nv_bfloat16 *x, const __nv_bfloat16 *skip,
                                         int count) {
    int base = blockIdx.x * 1024 + threadIdx.x;
#pragma unroll
    for (int k = 0; k < 4; k++) {
        int i = base + k * 256;
        if (i < count) {
            out[i] = __float2bfloat16(__bfloat162float(x[i]) + __bfloat162float(skip[i]));
        }
    }
}
