// What clang needs to read a CUDA file for translation. Nothing here is ever run: a function with no body is an
// operation that the translator knows by name, or refuses by name.
#pragma once

#define __CUDACC__ 1
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 9
#define CUDART_VERSION 12090
#define CUDA_VERSION 12090
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((device))
#define __forceinline__ inline
#define __grid_constant__
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define __launch_bounds__(...)
#define PORTFARM_BOTH __host__ __device__ inline
#define PORTFARM_FOLDED __host__ __device__ inline __attribute__((always_inline))

#include "device_math.h"
#include "device_threads.h"
#include "runtime_api.h"
#include "vector_types.h"

extern "C" cudaError_t cudaLaunchKernel(const void*, dim3, dim3, void**, size_t = 0, cudaStream_t = 0);
extern "C" cudaError_t cudaSetupArgument(const void*, size_t, size_t);
extern "C" cudaError_t cudaLaunch(const void*);
template <class... Parameters>
cudaError_t cudaLaunchKernel(void (*)(Parameters...), dim3, dim3, void**, size_t = 0, cudaStream_t = 0);

// A launch becomes a call of portfarm_block, which shows the block's shape where it is a constant.
extern "C" int portfarm_block(unsigned, unsigned, unsigned);
inline __attribute__((always_inline)) int cudaConfigureCall(dim3, dim3 block, size_t = 0, cudaStream_t = 0) {
  return portfarm_block(block.x, block.y, block.z);
}
inline __attribute__((always_inline)) int __cudaPushCallConfiguration(dim3, dim3 block, size_t = 0, cudaStream_t = 0) {
  return portfarm_block(block.x, block.y, block.z);
}
