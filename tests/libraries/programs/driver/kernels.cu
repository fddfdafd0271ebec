__device__ int bias = 1;

extern "C" __global__ void scale(char factor, int* values, double more) {
  values[threadIdx.x] = __shfl_xor_sync(~0u, values[threadIdx.x], 1) * factor + bias + more;
}

extern "C" __global__ void sample(int* values, cudaTextureObject_t plane, cudaTextureObject_t volume) {
  const float fraction = tex2D<float>(plane, threadIdx.x / 8.f + 1.25f, .5f);
  values[threadIdx.x] = 100 * __float2int_rn(100 * fraction) + tex3D<int>(volume, 1, 1, threadIdx.x);
}
