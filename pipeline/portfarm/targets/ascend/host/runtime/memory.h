// Allocations and copies. aclrtMemcpy waits for nothing, so the waits that CUDA implies are made here.
#pragma once

#include "state.h"

using namespace portfarm;

namespace {

constexpr size_t kAlignment = 256;

cudaError_t allocate(void** memory, size_t size, Allocation::Kind kind) {
  return serve([&] {
    if (!memory) return cudaErrorInvalidValue;
    *memory = nullptr;
    if (size == 0) return cudaSuccess;
    const int error = kind == Allocation::kDevice   ? aclrtMalloc(memory, size, ACL_MEM_MALLOC_HUGE_FIRST)
                      : kind == Allocation::kPinned ? aclrtMallocHost(memory, size)
                                                    : posix_memalign(memory, kAlignment, size);
    if (error != 0) return cudaErrorMemoryAllocation;
    char* const start = static_cast<char*>(*memory);
    if (kind == Allocation::kManaged) memset(start, 0, size);
    allocations()[start] = {start, size, kind, chosen_device};
    return cudaSuccess;
  });
}

cudaError_t release(void* memory, Allocation::Kind kind, Allocation::Kind other, cudaError_t otherwise) {
  return serve([&] {
    if (!memory) return cudaSuccess;
    const Allocation* const found = allocation_at(memory);
    if (!found || found->start != memory || (found->kind != kind && found->kind != other)) return otherwise;
    wait_for_all();
    if (found->kind == Allocation::kDevice) MUST(aclrtFree(memory));
    if (found->kind == Allocation::kPinned) MUST(aclrtFreeHost(memory));
    if (found->kind == Allocation::kManaged) free(memory);
    allocations().erase(static_cast<char*>(memory));
    return cudaSuccess;
  });
}

// One end of a copy.
struct End {
  End(const void* place, size_t size, bool said_to_be_device) {
    const Allocation* found = allocation_at(place);
    if (found && found->left_from(place) == 0) found = nullptr;
    on_device = found && found->kind == Allocation::kDevice;
    pinned = found && found->kind == Allocation::kPinned;
    valid = found ? size <= found->left_from(place) || found->kind == Allocation::kRegistered : place && !said_to_be_device;
  }

  bool on_device, pinned, valid;
};

cudaError_t copy(void* to, const void* from, size_t size, cudaMemcpyKind kind, CUstream_st& stream, bool waits) {
  if (kind < cudaMemcpyHostToHost || kind > cudaMemcpyDefault) return cudaErrorInvalidMemcpyDirection;
  if (size == 0) return cudaSuccess;
  const End target(to, size, kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice);
  const End source(from, size, kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice);
  if (!target.valid || !source.valid) return cudaErrorInvalidValue;
  if (!target.on_device && !source.on_device) return wait_for(stream), memmove(to, from, size), cudaSuccess;
  const aclrtMemcpyKind way = !source.on_device  ? ACL_MEMCPY_HOST_TO_DEVICE
                              : target.on_device ? ACL_MEMCPY_DEVICE_TO_DEVICE
                                                 : ACL_MEMCPY_DEVICE_TO_HOST;
  // The program may reuse pageable memory as soon as the call returns. CANN 8 queues only aligned copies.
  const bool aligned = (reinterpret_cast<uintptr_t>(to) | reinterpret_cast<uintptr_t>(from)) % 64 == 0;
  if (!waits && aligned && (target.on_device || target.pinned) && (source.on_device || source.pinned)) {
    MUST(aclrtMemcpyAsync(to, size, from, size, way, stream.acl));
    stream.busy = true;
  } else {
    wait_for(stream);
    MUST(aclrtMemcpy(to, size, from, size, way));
  }
  return cudaSuccess;
}

}  // namespace

cudaError_t cudaMalloc(void** memory, size_t size) { return allocate(memory, size, Allocation::kDevice); }
cudaError_t cudaHostAlloc(void** memory, size_t size, unsigned) { return allocate(memory, size, Allocation::kPinned); }
cudaError_t cudaMallocManaged(void** memory, size_t size, unsigned) { return allocate(memory, size, Allocation::kManaged); }

cudaError_t cudaMallocPitch(void** memory, size_t* pitch, size_t width, size_t height) {
  *pitch = (width + 511) / 512 * 512;
  return cudaMalloc(memory, *pitch * height);
}

cudaError_t cudaFree(void* memory) {
  return release(memory, Allocation::kDevice, Allocation::kManaged, cudaErrorInvalidValue);
}

cudaError_t cudaFreeHost(void* memory) {
  return release(memory, Allocation::kPinned, Allocation::kPinned, cudaErrorInvalidValue);
}

cudaError_t cudaHostRegister(void* memory, size_t size, unsigned) {
  return serve([&] {
    if (!memory || size == 0) return cudaErrorInvalidValue;
    const Allocation* const found = allocation_at(memory);
    if (found && found->left_from(memory) != 0) return cudaErrorHostMemoryAlreadyRegistered;
    allocations()[static_cast<char*>(memory)] = {static_cast<char*>(memory), size, Allocation::kRegistered, chosen_device};
    return cudaSuccess;
  });
}

cudaError_t cudaHostUnregister(void* memory) {
  return release(memory, Allocation::kRegistered, Allocation::kRegistered, cudaErrorHostMemoryNotRegistered);
}

cudaError_t cudaHostGetDevicePointer(void** mapped, void* memory, unsigned) {
  return serve([&] { return allocation_at(memory) ? (*mapped = memory, cudaSuccess) : cudaErrorInvalidValue; });
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t size, cudaMemcpyKind kind) {
  return serve_on(nullptr, [&](CUstream_st& stream) { return copy(to, from, size, kind, stream, true); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t size, cudaMemcpyKind kind, cudaStream_t handle) {
  return serve_on(handle, [&](CUstream_st& stream) { return copy(to, from, size, kind, stream, false); });
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t handle) {
  return serve_on(handle, [&](CUstream_st& stream) {
    cudaError_t error = width > to_pitch || width > from_pitch ? cudaErrorInvalidPitchValue : cudaSuccess;
    for (size_t row = 0; row < height && !error; ++row) {
      const char* const source = static_cast<const char*>(from) + row * from_pitch;
      error = copy(static_cast<char*>(to) + row * to_pitch, source, width, kind, stream, true);
    }
    return error;
  });
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                         cudaMemcpyKind kind) {
  return cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind, nullptr);
}

cudaError_t cudaMemsetAsync(void* memory, int value, size_t size, cudaStream_t handle) {
  return serve_on(handle, [&](CUstream_st& stream) {
    if (size == 0) return cudaSuccess;
    const End target(memory, size, true);
    if (!target.valid) return cudaErrorInvalidValue;
    if (!target.on_device) return wait_for(stream), memset(memory, value, size), cudaSuccess;
    MUST(aclrtMemsetAsync(memory, size, value & 0xff, size, stream.acl));
    stream.busy = true;
    return cudaSuccess;
  });
}

cudaError_t cudaMemset(void* memory, int value, size_t size) { return cudaMemsetAsync(memory, value, size, nullptr); }
