// Layers of a small convolutional network. Images are NCHW.
#include <cuda_runtime.h>

#define KERNEL_LOOP(i, n) \
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < (n); i += blockDim.x * gridDim.x)

template <typename Dtype>
__global__ void LeakyReLUBackward(const int n, const Dtype* top_diff, const Dtype* bottom, Dtype* bottom_diff,
                                  Dtype slope) {
  KERNEL_LOOP(index, n) {
    bottom_diff[index] = top_diff[index] * ((bottom[index] > 0) + (bottom[index] <= 0) * slope);
  }
}

__global__ void BatchNormInference(const int count, const int channels, const int spatial, const float* in,
                                   const float* mean, const float* variance, const float* gamma, const float* beta,
                                   const float eps, float* out) {
  KERNEL_LOOP(index, count) {
    const int c = (index / spatial) % channels;
    out[index] = (in[index] - mean[c]) / sqrtf(variance[c] + eps) * gamma[c] + beta[c];
  }
}

__global__ void SmoothL1Forward(const int n, const float* predicted, const float* target, float* loss, float delta) {
  KERNEL_LOOP(index, n) {
    float diff = fabsf(predicted[index] - target[index]);
    if (diff < delta) {
      loss[index] = 0.5f * diff * diff / delta;
    } else {
      loss[index] = diff - 0.5f * delta;
    }
  }
}

__global__ void DropoutForward(const int n, const float* in, const unsigned char* keep, const float scale,
                               float* out) {
  KERNEL_LOOP(index, n) { out[index] = keep[index] ? in[index] * scale : 0.f; }
}
