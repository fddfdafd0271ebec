// Errors, and the devices with their properties.
#pragma once

#include "state.h"

using namespace portfarm;

cudaError_t cudaPeekAtLastError() { return last_error; }
cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }

const char* cudaGetErrorName(cudaError_t error) {
#define NAME(name, number, text) if (error == name) return #name;
  PORTFARM_ERRORS(NAME)
  return "unrecognized error code";
}

const char* cudaGetErrorString(cudaError_t error) {
#define TEXT(name, number, text) if (error == name) return text;
  PORTFARM_ERRORS(TEXT)
  return "unrecognized error code";
}

cudaError_t cudaGetDeviceCount(int* count) {
  return serve([&] { return count ? (*count = device_count, cudaSuccess) : cudaErrorInvalidValue; });
}

cudaError_t cudaGetDevice(int* device) {
  return serve([&] { return device ? (*device = chosen_device, cudaSuccess) : cudaErrorInvalidValue; });
}

cudaError_t cudaSetDevice(int device) {
  return serve([&] {
    if (device < 0 || device >= device_count) return cudaErrorInvalidDevice;
    chosen_device = device;
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceSynchronize() {
  return serve([] { return wait_for_device(chosen_device), cudaSuccess; });
}

cudaError_t cudaDeviceReset() {
  return serve([] {
    for (auto next = allocations().begin(); next != allocations().end();) {
      const Allocation each = next++->second;
      if (each.kind == Allocation::kDevice && each.device == chosen_device) cudaFree(each.start);
    }
    return cudaDeviceSynchronize();
  });
}

cudaError_t cudaMemGetInfo(size_t* available, size_t* total) {
  return serve([&] { return MUST(aclrtGetMemInfo(ACL_HBM_MEM, available, total)), cudaSuccess; });
}

// The name, the memory and the count of vector cores are the card's. The limits on a launch are those of sm_90, which
// the kernels were read as. ACL gives no clock or bus, so those are a 910B3's nominal ones, or zero.
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return serve([&] {
    if (!properties) return cudaErrorInvalidValue;
    if (device < 0 || device >= device_count) return cudaErrorInvalidDevice;
    cudaDeviceProp& p = *properties = {};
    int64_t cores = 0;
    size_t available = 0;
    MUST(aclrtGetDeviceInfo(static_cast<uint32_t>(device), ACL_DEV_ATTR_VECTOR_CORE_NUM, &cores));
    MUST(aclrtGetMemInfo(ACL_HBM_MEM, &available, &p.totalGlobalMem));
    const char* const name = aclrtGetSocName();
    snprintf(p.name, sizeof p.name, "%s", name ? name : "Ascend");
    p.multiProcessorCount = static_cast<int>(cores);
    p.clockRate = 1800000;
    p.l2CacheSize = 192 << 20;
    p.major = 9;
    p.warpSize = p.maxBlocksPerMultiProcessor = 32;
    p.maxThreadsPerBlock = p.maxThreadsDim[0] = p.maxThreadsDim[1] = 1024;
    p.maxThreadsDim[2] = 64;
    p.maxGridSize[0] = INT_MAX;
    p.maxGridSize[1] = p.maxGridSize[2] = 65535;
    p.maxThreadsPerMultiProcessor = 2048;
    p.regsPerBlock = p.regsPerMultiprocessor = 65536;
    p.totalConstMem = 64 << 10;
    p.sharedMemPerBlock = 48 << 10;
    p.sharedMemPerBlockOptin = 227 << 10;
    p.sharedMemPerMultiprocessor = 228 << 10;
    p.memPitch = INT_MAX;
    p.textureAlignment = 512;
    p.deviceOverlap = p.asyncEngineCount = p.concurrentKernels = 1;
    p.canMapHostMemory = p.unifiedAddressing = p.managedMemory = 1;
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  cudaDeviceProp properties = {};
  if (const cudaError_t error = cudaGetDeviceProperties(&properties, device)) return error;
#define ANSWER(name, number, member) \
  if (value && attribute == name) return *value = static_cast<int>(properties.member), cudaSuccess;
  PORTFARM_ATTRIBUTES(ANSWER)
  return last_error = cudaErrorInvalidValue;
}
