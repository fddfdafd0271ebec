/* The calls of CUDA's runtime that an Ascend port serves. A program that uses another does not compile, and is blocked.
   The translator's front end and the port's host code both read this file. */
#pragma once

#include <stddef.h>

#define __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_API_H__
#define __DRIVER_TYPES_H__
#ifndef CUDART_VERSION
#define CUDART_VERSION 12090
#endif
#define CUDART_CB
#define CUDARTAPI

#define PORTFARM_ERRORS(X)                                                                              \
  X(cudaSuccess, 0, "no error")                                                                         \
  X(cudaErrorInvalidValue, 1, "invalid argument")                                                       \
  X(cudaErrorMemoryAllocation, 2, "out of memory")                                                      \
  X(cudaErrorInitializationError, 3, "initialization error")                                            \
  X(cudaErrorCudartUnloading, 4, "driver shutting down")                                                \
  X(cudaErrorInvalidConfiguration, 9, "invalid configuration argument")                                 \
  X(cudaErrorInvalidPitchValue, 12, "invalid pitch argument")                                           \
  X(cudaErrorInvalidDevicePointer, 17, "invalid device pointer")                                        \
  X(cudaErrorInvalidMemcpyDirection, 21, "invalid copy direction for memcpy")                           \
  X(cudaErrorInsufficientDriver, 35, "CUDA driver version is insufficient for CUDA runtime version")    \
  X(cudaErrorInvalidDeviceFunction, 98, "invalid device function")                                      \
  X(cudaErrorNoDevice, 100, "no CUDA-capable device is detected")                                       \
  X(cudaErrorInvalidDevice, 101, "invalid device ordinal")                                              \
  X(cudaErrorInvalidResourceHandle, 400, "invalid resource handle")                                     \
  X(cudaErrorNotReady, 600, "device not ready")                                                         \
  X(cudaErrorIllegalAddress, 700, "an illegal memory access was encountered")                           \
  X(cudaErrorLaunchOutOfResources, 701, "too many resources requested for launch")                      \
  X(cudaErrorAssert, 710, "device-side assert triggered")                                               \
  X(cudaErrorHostMemoryAlreadyRegistered, 712, "part or all of the requested memory range is already mapped") \
  X(cudaErrorHostMemoryNotRegistered, 713, "pointer does not correspond to a registered memory region") \
  X(cudaErrorLaunchFailure, 719, "unspecified launch failure")                                          \
  X(cudaErrorNotSupported, 801, "operation not supported")                                              \
  X(cudaErrorUnknown, 999, "unknown error")
#define PORTFARM_ENUMERATOR(name, number, text) name = number,
typedef enum cudaError { PORTFARM_ERRORS(PORTFARM_ENUMERATOR) } cudaError_t;

/* Each attribute, its number, and the property that answers it. */
#define PORTFARM_ATTRIBUTES(X)                                                \
  X(cudaDevAttrMaxThreadsPerBlock, 1, maxThreadsPerBlock)                     \
  X(cudaDevAttrMaxBlockDimX, 2, maxThreadsDim[0])                             \
  X(cudaDevAttrMaxBlockDimY, 3, maxThreadsDim[1])                             \
  X(cudaDevAttrMaxBlockDimZ, 4, maxThreadsDim[2])                             \
  X(cudaDevAttrMaxGridDimX, 5, maxGridSize[0])                                \
  X(cudaDevAttrMaxGridDimY, 6, maxGridSize[1])                                \
  X(cudaDevAttrMaxGridDimZ, 7, maxGridSize[2])                                \
  X(cudaDevAttrMaxSharedMemoryPerBlock, 8, sharedMemPerBlock)                 \
  X(cudaDevAttrTotalConstantMemory, 9, totalConstMem)                         \
  X(cudaDevAttrWarpSize, 10, warpSize)                                        \
  X(cudaDevAttrMaxRegistersPerBlock, 12, regsPerBlock)                        \
  X(cudaDevAttrClockRate, 13, clockRate)                                      \
  X(cudaDevAttrGpuOverlap, 15, deviceOverlap)                                 \
  X(cudaDevAttrMultiProcessorCount, 16, multiProcessorCount)                  \
  X(cudaDevAttrKernelExecTimeout, 17, kernelExecTimeoutEnabled)               \
  X(cudaDevAttrIntegrated, 18, integrated)                                    \
  X(cudaDevAttrCanMapHostMemory, 19, canMapHostMemory)                        \
  X(cudaDevAttrComputeMode, 20, computeMode)                                  \
  X(cudaDevAttrConcurrentKernels, 31, concurrentKernels)                      \
  X(cudaDevAttrMemoryClockRate, 36, memoryClockRate)                          \
  X(cudaDevAttrGlobalMemoryBusWidth, 37, memoryBusWidth)                      \
  X(cudaDevAttrL2CacheSize, 38, l2CacheSize)                                  \
  X(cudaDevAttrMaxThreadsPerMultiProcessor, 39, maxThreadsPerMultiProcessor)  \
  X(cudaDevAttrAsyncEngineCount, 40, asyncEngineCount)                        \
  X(cudaDevAttrUnifiedAddressing, 41, unifiedAddressing)                      \
  X(cudaDevAttrComputeCapabilityMajor, 75, major)                             \
  X(cudaDevAttrComputeCapabilityMinor, 76, minor)                             \
  X(cudaDevAttrMaxSharedMemoryPerMultiprocessor, 81, sharedMemPerMultiprocessor) \
  X(cudaDevAttrManagedMemory, 83, managedMemory)                              \
  X(cudaDevAttrConcurrentManagedAccess, 89, concurrentManagedAccess)          \
  X(cudaDevAttrCooperativeLaunch, 95, cooperativeLaunch)                      \
  X(cudaDevAttrMaxSharedMemoryPerBlockOptin, 97, sharedMemPerBlockOptin)      \
  X(cudaDevAttrMaxBlocksPerMultiprocessor, 106, maxBlocksPerMultiProcessor)
enum cudaDeviceAttr { PORTFARM_ATTRIBUTES(PORTFARM_ENUMERATOR) };
#undef PORTFARM_ENUMERATOR

struct cudaDeviceProp {
  char name[256];
  size_t totalGlobalMem, totalConstMem, memPitch, textureAlignment;
  size_t sharedMemPerBlock, sharedMemPerBlockOptin, sharedMemPerMultiprocessor;
  int major, minor, multiProcessorCount, warpSize, regsPerBlock, regsPerMultiprocessor;
  int maxThreadsPerBlock, maxThreadsDim[3], maxGridSize[3], maxThreadsPerMultiProcessor, maxBlocksPerMultiProcessor;
  int clockRate, memoryClockRate, memoryBusWidth, l2CacheSize, ECCEnabled, pciBusID, pciDeviceID, pciDomainID;
  int computeMode, integrated, kernelExecTimeoutEnabled, deviceOverlap, asyncEngineCount, concurrentKernels;
  int canMapHostMemory, unifiedAddressing, managedMemory, concurrentManagedAccess, pageableMemoryAccess;
  int cooperativeLaunch;
};

enum cudaMemcpyKind {
  cudaMemcpyHostToHost, cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice, cudaMemcpyDefault
};
enum cudaComputeMode {
  cudaComputeModeDefault, cudaComputeModeExclusive, cudaComputeModeProhibited, cudaComputeModeExclusiveProcess
};
enum cudaFuncCache { cudaFuncCachePreferNone, cudaFuncCachePreferShared, cudaFuncCachePreferL1, cudaFuncCachePreferEqual };
enum cudaFuncAttribute {
  cudaFuncAttributeMaxDynamicSharedMemorySize = 8, cudaFuncAttributePreferredSharedMemoryCarveout
};
enum cudaLimit { cudaLimitStackSize, cudaLimitPrintfFifoSize, cudaLimitMallocHeapSize };
enum cudaMemoryAdvise {
  cudaMemAdviseSetReadMostly = 1, cudaMemAdviseUnsetReadMostly, cudaMemAdviseSetPreferredLocation,
  cudaMemAdviseUnsetPreferredLocation, cudaMemAdviseSetAccessedBy, cudaMemAdviseUnsetAccessedBy
};
typedef enum cudaDataType_t {
  CUDA_R_32F = 0, CUDA_R_64F = 1, CUDA_R_16F = 2, CUDA_R_8I = 3, CUDA_R_32I = 10, CUDA_R_16BF = 14
} cudaDataType;

enum {
  cudaStreamDefault = 0, cudaStreamNonBlocking = 1,
  cudaEventDefault = 0, cudaEventBlockingSync = 1, cudaEventDisableTiming = 2,
  cudaHostAllocDefault = 0, cudaHostAllocPortable = 1, cudaHostAllocMapped = 2, cudaHostAllocWriteCombined = 4,
  cudaHostRegisterDefault = 0, cudaHostRegisterPortable = 1, cudaHostRegisterMapped = 2,
  cudaMemAttachGlobal = 1, cudaMemAttachHost = 2, cudaMemAttachSingle = 4,
  cudaDeviceScheduleAuto = 0, cudaDeviceScheduleSpin = 1, cudaDeviceScheduleYield = 2,
  cudaDeviceScheduleBlockingSync = 4, cudaDeviceBlockingSync = 4, cudaDeviceMapHost = 8,
  cudaCpuDeviceId = -1
};

typedef struct CUstream_st* cudaStream_t;
typedef struct CUevent_st* cudaEvent_t;
typedef void (*cudaHostFn_t)(void* data);
typedef void (*cudaStreamCallback_t)(cudaStream_t stream, cudaError_t status, void* data);
#define cudaStreamLegacy ((cudaStream_t)1)
#define cudaStreamPerThread ((cudaStream_t)2)

#ifdef __cplusplus
#define PORTFARM_OR(value) = value
extern "C" {
#else
#define PORTFARM_OR(value)
#endif

cudaError_t cudaGetLastError(void);
cudaError_t cudaPeekAtLastError(void);
const char* cudaGetErrorName(cudaError_t error);
const char* cudaGetErrorString(cudaError_t error);

cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaGetDevice(int* device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp* properties, int device);
cudaError_t cudaDeviceGetAttribute(int* value, enum cudaDeviceAttr attribute, int device);
cudaError_t cudaDeviceSynchronize(void);
cudaError_t cudaDeviceReset(void);
cudaError_t cudaMemGetInfo(size_t* available, size_t* total);

cudaError_t cudaMalloc(void** memory, size_t size);
cudaError_t cudaMallocPitch(void** memory, size_t* pitch, size_t width, size_t height);
cudaError_t cudaMallocManaged(void** memory, size_t size, unsigned flags PORTFARM_OR(cudaMemAttachGlobal));
cudaError_t cudaHostAlloc(void** memory, size_t size, unsigned flags);
cudaError_t cudaFree(void* memory);
cudaError_t cudaFreeHost(void* memory);
cudaError_t cudaHostRegister(void* memory, size_t size, unsigned flags);
cudaError_t cudaHostUnregister(void* memory);
cudaError_t cudaHostGetDevicePointer(void** mapped, void* memory, unsigned flags);

cudaError_t cudaMemcpy(void* to, const void* from, size_t size, enum cudaMemcpyKind kind);
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t size, enum cudaMemcpyKind kind,
                            cudaStream_t stream PORTFARM_OR(0));
cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                         enum cudaMemcpyKind kind);
cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, enum cudaMemcpyKind kind, cudaStream_t stream PORTFARM_OR(0));
cudaError_t cudaMemset(void* memory, int value, size_t size);
cudaError_t cudaMemsetAsync(void* memory, int value, size_t size, cudaStream_t stream PORTFARM_OR(0));

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags PORTFARM_OR(0));
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags);
cudaError_t cudaEventDestroy(cudaEvent_t event);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream PORTFARM_OR(0));
cudaError_t cudaEventSynchronize(cudaEvent_t event);
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end);

#ifdef __cplusplus
}
#endif

/* Other names for the calls above. A query waits, so its answer is always that the work is done. */
#define PORTFARM_CALL static inline cudaError_t
PORTFARM_CALL cudaThreadSynchronize(void) { return cudaDeviceSynchronize(); }
PORTFARM_CALL cudaThreadExit(void) { return cudaDeviceReset(); }
PORTFARM_CALL cudaMallocHost(void** memory, size_t size) { return cudaHostAlloc(memory, size, 0); }
PORTFARM_CALL cudaMallocAsync(void** memory, size_t size, cudaStream_t s) { return (void)s, cudaMalloc(memory, size); }
PORTFARM_CALL cudaFreeAsync(void* memory, cudaStream_t s) { return (void)s, cudaFree(memory); }
PORTFARM_CALL cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, 0); }
PORTFARM_CALL cudaStreamQuery(cudaStream_t stream) { return cudaStreamSynchronize(stream); }
PORTFARM_CALL cudaEventQuery(cudaEvent_t event) { return cudaEventSynchronize(event); }
PORTFARM_CALL cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, 0); }
PORTFARM_CALL cudaDriverGetVersion(int* version) { return *version = CUDART_VERSION, cudaSuccess; }
PORTFARM_CALL cudaRuntimeGetVersion(int* version) { return cudaDriverGetVersion(version); }

#ifdef __cplusplus
/* Hints, which change no result. */
PORTFARM_CALL cudaSetDeviceFlags(unsigned) { return cudaSuccess; }
PORTFARM_CALL cudaDeviceSetCacheConfig(cudaFuncCache) { return cudaSuccess; }
PORTFARM_CALL cudaDeviceSetLimit(cudaLimit, size_t) { return cudaSuccess; }
PORTFARM_CALL cudaMemPrefetchAsync(const void*, size_t, int, cudaStream_t = 0) { return cudaSuccess; }
PORTFARM_CALL cudaMemAdvise(const void*, size_t, cudaMemoryAdvise, int) { return cudaSuccess; }
PORTFARM_CALL cudaStreamAttachMemAsync(cudaStream_t, void*, size_t = 0, unsigned = 0) { return cudaSuccess; }
PORTFARM_CALL cudaProfilerStart() { return cudaSuccess; }
PORTFARM_CALL cudaProfilerStop() { return cudaSuccess; }
PORTFARM_CALL cudaDeviceGetStreamPriorityRange(int* least, int* greatest) { return *least = *greatest = 0, cudaSuccess; }
PORTFARM_CALL cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int) {
  return cudaStreamCreateWithFlags(stream, flags);
}

extern "C++" {
template <class F> cudaError_t cudaFuncSetCacheConfig(F*, cudaFuncCache) { return cudaSuccess; }
template <class F> cudaError_t cudaFuncSetAttribute(F*, cudaFuncAttribute, int) { return cudaSuccess; }

PORTFARM_CALL cudaEventCreate(cudaEvent_t* event, unsigned flags) { return cudaEventCreateWithFlags(event, flags); }
PORTFARM_CALL cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  const cudaError_t error = cudaStreamSynchronize(stream);
  if (error == cudaSuccess) function(data);
  return error;
}
PORTFARM_CALL cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t function, void* data, unsigned) {
  const cudaError_t error = cudaStreamSynchronize(stream);
  if (error == cudaSuccess) function(stream, error, data);
  return error;
}

template <class T> cudaError_t cudaMalloc(T** memory, size_t size) { return cudaMalloc((void**)memory, size); }
template <class T> cudaError_t cudaMallocAsync(T** memory, size_t size, cudaStream_t) { return cudaMalloc(memory, size); }
template <class T> cudaError_t cudaMallocPitch(T** memory, size_t* pitch, size_t width, size_t height) {
  return cudaMallocPitch((void**)memory, pitch, width, height);
}
template <class T> cudaError_t cudaMallocManaged(T** memory, size_t size, unsigned flags = cudaMemAttachGlobal) {
  return cudaMallocManaged((void**)memory, size, flags);
}
template <class T> cudaError_t cudaHostAlloc(T** memory, size_t size, unsigned flags) {
  return cudaHostAlloc((void**)memory, size, flags);
}
template <class T> cudaError_t cudaMallocHost(T** memory, size_t size, unsigned flags = 0) {
  return cudaHostAlloc((void**)memory, size, flags);
}
template <class T> cudaError_t cudaHostGetDevicePointer(T** mapped, void* memory, unsigned flags) {
  return cudaHostGetDevicePointer((void**)mapped, memory, flags);
}

/* A __device__ or __constant__ variable stays on the host, where a hand-written launcher can read it. */
template <class T>
cudaError_t cudaMemcpyToSymbolAsync(const T& symbol, const void* from, size_t size, size_t offset = 0,
                                    cudaMemcpyKind = cudaMemcpyDefault, cudaStream_t stream = 0) {
  if (offset > sizeof symbol || size > sizeof symbol - offset) return cudaErrorInvalidValue;
  return cudaMemcpyAsync((char*)&symbol + offset, from, size, cudaMemcpyDefault, stream);
}
template <class T>
cudaError_t cudaMemcpyFromSymbolAsync(void* to, const T& symbol, size_t size, size_t offset = 0,
                                      cudaMemcpyKind = cudaMemcpyDefault, cudaStream_t stream = 0) {
  if (offset > sizeof symbol || size > sizeof symbol - offset) return cudaErrorInvalidValue;
  return cudaMemcpyAsync(to, (const char*)&symbol + offset, size, cudaMemcpyDefault, stream);
}
template <class T>
cudaError_t cudaMemcpyToSymbol(const T& symbol, const void* from, size_t size, size_t offset = 0,
                               cudaMemcpyKind = cudaMemcpyDefault) {
  return cudaMemcpyToSymbolAsync(symbol, from, size, offset);
}
template <class T>
cudaError_t cudaMemcpyFromSymbol(void* to, const T& symbol, size_t size, size_t offset = 0,
                                 cudaMemcpyKind = cudaMemcpyDefault) {
  return cudaMemcpyFromSymbolAsync(to, symbol, size, offset);
}

template <class F>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, F, int threads, size_t) {
  if (threads <= 0) return cudaErrorInvalidValue;
  return *blocks = threads > 1024 ? 0 : threads < 64 ? 32 : 2048 / threads, cudaSuccess;
}
template <class F>
cudaError_t cudaOccupancyMaxPotentialBlockSize(int* blocks, int* threads, F, size_t = 0, int most = 0) {
  *threads = most > 0 && most < 1024 ? most : 1024;
  int device = 0;
  cudaGetDevice(&device);
  return cudaDeviceGetAttribute(blocks, cudaDevAttrMultiProcessorCount, device);
}
}
#endif

#undef PORTFARM_CALL
#undef PORTFARM_OR
