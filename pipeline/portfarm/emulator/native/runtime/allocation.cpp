// Allocation, and questions about pointers.
#include <algorithm>

#include "engine/memory.h"
#include "engine/trace.h"
#include "runtime/api.h"

namespace portfarm {
namespace {

size_t freeDeviceBytes() {
  const size_t total = deviceProperties().totalGlobalMem;
  return total - std::min(total, allocatedBytes(Memory::kDevice));
}

gpuError_t allocateFor(void** pointer, size_t bytes, Memory kind, unsigned flags = 0) {
  announceDevice();
  if (const gpuError_t error = give(pointer, nullptr); error || bytes == 0) return error;
  if (bytes > freeDeviceBytes()) return report(gpuErrorOutOfMemory);
  *pointer = allocate(bytes, kind, flags);
  if (!*pointer) gap("this machine cannot map " + std::to_string(bytes) + " bytes that the card would have");
  return gpuSuccess;
}

Operation freeOperation(void* pointer) {
  if (!pointer) return {};
  const std::optional<Allocation> found = allocationAt(pointer);
  if (!found || found->base != pointer || found->kind == Memory::kRegistered || found->kind == Memory::kVariable) {
    return {gpuErrorInvalidValue};
  }
  return {gpuSuccess, [pointer] { release(pointer); }};
}

void refuseInCapture(gpuStream_t stream) {
  gpuStreamCaptureStatus status = gpuStreamCaptureStatusNone;
  if (gpuStreamIsCapturing(stream, &status) == gpuSuccess && status == gpuStreamCaptureStatusActive) {
    gap("the emulator lacks allocation inside a graph");
  }
}

}  // namespace

bool isHostMemory(const std::optional<Allocation>& found) {
  return found && (found->kind == Memory::kPinned || found->kind == Memory::kRegistered);
}

// The flags of device memory are its device.
int deviceOf(const Allocation& allocation) { return allocation.kind == Memory::kDevice ? allocation.flags : 0; }

bool isManaged(const std::optional<Allocation>& found) {
  return found && (found->kind == Memory::kManaged || (found->kind == Memory::kVariable && found->flags));
}

gpuError_t checkRange(const void* pointer, size_t bytes) {
  const std::optional<Allocation> found = allocationAt(pointer);
  return report(pointer && (!found || found->holds(pointer, bytes)) ? gpuSuccess : gpuErrorInvalidValue);
}

}  // namespace portfarm

using namespace portfarm;

gpuError_t gpuMalloc(void** pointer, size_t bytes) {
  return allocateFor(pointer, bytes, Memory::kDevice, currentDevice());
}
gpuError_t gpuMallocManaged(void** pointer, size_t bytes, unsigned flags) {
  return allocateFor(pointer, bytes, Memory::kManaged, flags);
}
gpuError_t gpuHostAlloc(void** pointer, size_t bytes, unsigned flags) {
  return allocateFor(pointer, bytes, Memory::kPinned, flags);
}
gpuError_t gpuMallocHost(void** pointer, size_t bytes) { return gpuHostAlloc(pointer, bytes, 0); }

gpuError_t gpuMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  const size_t unit = kPitchAlignment;
  if (const gpuError_t error = give(pitch, (width + unit - 1) / unit * unit)) return error;
  size_t bytes;
  return gpuMalloc(pointer, *pitch < width || __builtin_mul_overflow(*pitch, height, &bytes) ? SIZE_MAX : bytes);
}

gpuError_t gpuMalloc3D(gpuPitchedPtr* pitched, gpuExtent extent) {
  if (const gpuError_t error = give(pitched, gpuPitchedPtr{nullptr, 0, extent.width, extent.height})) return error;
  return gpuMallocPitch(&pitched->ptr, &pitched->pitch, extent.width, extent.height * extent.depth);
}

gpuError_t gpuFree(void* pointer) { return submitAndWait(freeOperation(pointer)); }
gpuError_t gpuFreeHost(void* pointer) { return gpuFree(pointer); }

gpuError_t gpuMallocAsync(void** pointer, size_t bytes, gpuStream_t stream) {
  refuseInCapture(stream);
  return gpuMalloc(pointer, bytes);
}

gpuError_t gpuFreeAsync(void* pointer, gpuStream_t stream) {
  refuseInCapture(stream);
  return submit(stream, freeOperation(pointer));
}

// Pools keep nothing back, so one serves for all and its settings change nothing.
struct gpuPoolObject {};
static gpuPoolObject onlyPool;

gpuError_t gpuMemPoolCreate(gpuMemPool_t* pool, const gpuMemPoolProps*) { return give(pool, &onlyPool); }
gpuError_t gpuMemPoolDestroy(gpuMemPool_t) { return gpuSuccess; }
gpuError_t gpuMemPoolSetAttribute(gpuMemPool_t, gpuMemPoolAttr, void*) { return gpuSuccess; }
gpuError_t gpuMemPoolSetAccess(gpuMemPool_t, const gpuMemAccessDesc*, size_t) { return gpuSuccess; }
gpuError_t gpuMemPoolTrimTo(gpuMemPool_t, size_t) { return gpuSuccess; }
gpuError_t gpuDeviceGetMemPool(gpuMemPool_t* pool, int device) { return gpuDeviceGetDefaultMemPool(pool, device); }

gpuError_t gpuDeviceGetDefaultMemPool(gpuMemPool_t* pool, int device) {
  const gpuError_t error = checkDevice(device);
  return error ? error : give(pool, &onlyPool);
}

gpuError_t gpuMallocFromPoolAsync(void** pointer, size_t bytes, gpuMemPool_t, gpuStream_t stream) {
  return gpuMallocAsync(pointer, bytes, stream);
}

gpuError_t gpuHostRegister(void* pointer, size_t bytes, unsigned flags) {
  if (!pointer || !bytes) return report(gpuErrorInvalidValue);
  if (allocationAt(pointer)) return report(gpuErrorHostMemoryAlreadyRegistered);
  adopt(pointer, bytes, flags);
  return gpuSuccess;
}

gpuError_t gpuHostUnregister(void* pointer) {
  const std::optional<Allocation> found = allocationAt(pointer);
  return report(found && found->kind == Memory::kRegistered && release(pointer) ? gpuSuccess
                                                                                : gpuErrorHostMemoryNotRegistered);
}

gpuError_t gpuHostGetDevicePointer(void** device, void* host, unsigned) {
  return allocationAt(host) ? give(device, host) : report(gpuErrorInvalidValue);
}

gpuError_t gpuHostGetFlags(unsigned* flags, void* host) {
  const std::optional<Allocation> found = allocationAt(host);
  return isHostMemory(found) ? give(flags, found->flags) : report(gpuErrorInvalidValue);
}

gpuError_t gpuMemGetInfo(size_t* free, size_t* total) {
  if (free) *free = freeDeviceBytes();
  if (total) *total = deviceProperties().totalGlobalMem;
  return checkDevice(0);
}

gpuError_t gpuStreamAttachMemAsync(gpuStream_t stream, void* pointer, size_t bytes, unsigned) {
  return submit(stream, {checkRange(pointer, bytes)});
}
