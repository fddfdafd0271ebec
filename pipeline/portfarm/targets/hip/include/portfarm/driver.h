// Calls of CUDA's driver API that HIP has in another form, or under the same name with another effect. Valid C.
#pragma once

#include "common.h"

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

// Its members ask for a share of the card, or for a graphics context. They are left out, so that to use one is an
// error.
typedef struct {
  int unused;
} pf_CUctxCreateParams;

// ROCm's does not make the context's device the current one.
static inline hipError_t pf_create_context(hipCtx_t* context, unsigned flags, hipDevice_t device) {
  const hipError_t status = hipCtxCreate(context, flags, device);
  return status == hipSuccess ? hipCtxSetCurrent(*context) : status;
}
static inline hipError_t pf_create_context_13(hipCtx_t* context, const pf_CUctxCreateParams* parameters, unsigned flags,
                                              hipDevice_t device) {
  (void)parameters;
  return pf_create_context(context, flags, device);
}
// CUDA 13's has a fourth argument.
#define PORTFARM_FIFTH(a, b, c, d, fifth, ...) fifth
#define pf_cuCtxCreate(...) PORTFARM_FIFTH(__VA_ARGS__, pf_create_context_13, pf_create_context, )(__VA_ARGS__)

// Nor does ROCm's go back to the device of the context beneath. Pushing that one again does.
static inline hipError_t pf_cuCtxPopCurrent(hipCtx_t* context) {
  const hipError_t status = hipCtxPopCurrent(context);
  hipCtx_t beneath;
  if (status != hipSuccess || PORTFARM_ON_NVIDIA) return status;
  const hipError_t earlier = hipPeekAtLastError();
  if (hipCtxPopCurrent(&beneath) == hipSuccess) return hipCtxPushCurrent(beneath);
  if (earlier == hipSuccess) (void)hipGetLastError();
  return hipSuccess;
}

// ROCm's hipCtxSynchronize only says that it is not supported.
static inline hipError_t pf_cuCtxSynchronize(void) { return hipDeviceSynchronize(); }

#pragma GCC diagnostic pop

static inline hipError_t pf_cuMemcpyHtoD(hipDeviceptr_t to, const void* from, size_t bytes) {
  return hipMemcpyHtoD(to, (void*)from, bytes);
}
static inline hipError_t pf_cuMemcpyHtoDAsync(hipDeviceptr_t to, const void* from, size_t bytes, hipStream_t stream) {
  return hipMemcpyHtoDAsync(to, (void*)from, bytes, stream);
}

// `shared_for` gives a block's dynamic shared memory by its size, where that is not always `shared`.
static inline hipError_t pf_cuOccupancyMaxPotentialBlockSize(int* blocks, int* threads, hipFunction_t function,
                                                             size_t (*shared_for)(int), size_t shared, int limit) {
  hipError_t status =
      hipModuleOccupancyMaxPotentialBlockSize(blocks, threads, function, shared_for ? 0 : shared, limit);
  if (status != hipSuccess || !shared_for) return status;
  int best = 0, most = 0;
  for (int size = *threads; size > 0; size = (size - 1) / PORTFARM_WARP_SIZE * PORTFARM_WARP_SIZE) {
    int resident = 0;
    status = hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(&resident, function, size, shared_for(size));
    if (status != hipSuccess) return status;
    if (resident * size > most) most = resident * size, best = size;
  }
  *blocks = *threads = 0;
  return best ? hipModuleOccupancyMaxPotentialBlockSize(blocks, threads, function, shared_for(best), best) : status;
}

#if PORTFARM_ON_NVIDIA
#define pf_cuFuncSetAttribute(function, attribute, value) \
  hipCUResultTohipError(cuFuncSetAttribute(function, (CUfunction_attribute)(attribute), value))
#define pf_cuFuncSetCacheConfig(function, config) \
  hipCUResultTohipError(cuFuncSetCacheConfig(function, (CUfunc_cache)(config)))
#else
// Nothing raises gfx942's limit on shared memory, or trades it for cache.
static inline hipError_t pf_cuFuncSetAttribute(hipFunction_t function, hipFunction_attribute attribute, int value) {
  int limit = 0;
  if (attribute == HIP_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT) return hipSuccess;
  if (attribute != HIP_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) return hipErrorInvalidValue;
  const hipError_t status = hipFuncGetAttribute(&limit, attribute, function);
  return status == hipSuccess && value > limit ? hipErrorInvalidValue : status;
}
static inline hipError_t pf_cuFuncSetCacheConfig(hipFunction_t function, hipFuncCache_t config) {
  (void)config;
  return function ? hipSuccess : hipErrorInvalidHandle;
}
#endif
