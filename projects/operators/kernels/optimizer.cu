// One step of AdamW, in place.
#include <math.h>

__device__ inline float mix(float from, float to, float share) { return fmaf(share, to - from, from); }

__global__ void adamw_step(float* params, const float* grads, float* m, float* v, long count, float lr, float beta1,
                           float beta2, int step, float eps, float decay) {
    long i = blockIdx.x * (long)blockDim.x + threadIdx.x;
    if (i >= count) return;
    float g = grads[i];
    float first = mix(g, m[i], beta1);
    float second = mix(g * g, v[i], beta2);
    m[i] = first;
    v[i] = second;
    first /= 1.0f - powf(beta1, step);
    second /= 1.0f - powf(beta2, step);
    params[i] -= lr * (first / (sqrtf(second) + eps) + decay * params[i]);
}
