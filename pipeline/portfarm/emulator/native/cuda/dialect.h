// What the runtime folder needs to know of CUDA.
#pragma once

#pragma GCC visibility push(default)
#include <cuda_runtime_api.h>
#pragma GCC visibility pop

#define gpuStreamObject CUstream_st
#define gpuEventObject CUevent_st
#define gpuGraphObject CUgraph_st
#define gpuNodeObject CUgraphNode_st
#define gpuInstanceObject CUgraphExec_st
#define gpuPoolObject CUmemPoolHandle_st

#define gpuDeviceAttribute_t cudaDeviceAttr
#define gpuDeviceProp_t cudaDeviceProp
#define gpuFuncCache_t cudaFuncCache
#define gpuLimit_t cudaLimit
#define gpuErrorInvalidHandle cudaErrorInvalidResourceHandle
#define gpuErrorOutOfMemory cudaErrorMemoryAllocation

namespace portfarm {

using CooperativeBytes = size_t;
constexpr int kRuntimeVersion = CUDART_VERSION;
constexpr int kLeastPriority = 0, kGreatestPriority = -5;
constexpr int kLimits = cudaLimitPersistingL2CacheSize + 1;
constexpr size_t kPrintFifoBytes = 8650752;
constexpr size_t kPitchAlignment = 512;
constexpr cudaError_t kNoContext = cudaErrorDeviceUninitialized;
constexpr cudaMemcpyKind kExtraCopyKind = cudaMemcpyDefault;

}  // namespace portfarm
