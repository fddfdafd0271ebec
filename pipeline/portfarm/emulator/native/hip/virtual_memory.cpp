// Addresses and memory that a program joins for itself. A range of addresses is one allocation to the checks, and what
// is not mapped and accessible in it faults. Memory is a file, so that it can be mapped twice.
#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <cstring>

#include "abi.h"
#include "engine/trace.h"
#include "runtime/api.h"

using namespace portfarm;

struct ihipMemGenericAllocationHandle {
  int file;
  size_t bytes;
};

namespace {

bool isWholePages(size_t bytes) { return bytes % pageBytes() == 0; }

// Runs a call of the host's, which gives true if it worked, on whole pages of one range.
template <class Call>
hipError_t onPages(void* start, size_t bytes, Call call) {
  const std::optional<Allocation> range = allocationAt(start);
  const bool whole = bytes && isWholePages(bytes) && isWholePages(reinterpret_cast<uintptr_t>(start));
  if (!whole || !range || !range->holds(start, bytes)) return report(hipErrorInvalidValue);
  if (!call()) gap("this machine cannot map " + std::to_string(bytes) + " bytes that the card would have");
  return hipSuccess;
}

}  // namespace

hipError_t hipMemGetAllocationGranularity(size_t* bytes, const hipMemAllocationProp* properties,
                                          hipMemAllocationGranularity_flags) {
  return properties ? giveFor(properties->location.id, bytes, pageBytes()) : report(hipErrorInvalidValue);
}

hipError_t hipMemAddressReserve(void** start, size_t bytes, size_t alignment, void*, unsigned long long flags) {
  if (!start || !bytes || !isWholePages(bytes) || flags || std::popcount(alignment) > 1)
    return report(hipErrorInvalidValue);
  // So much room to spare also keeps it from sharing pages with other allocations.
  alignment = std::max<size_t>(alignment, 2 << 20);
  void* const base = allocate(bytes + alignment, Memory::kDevice, currentDevice());
  keepPages(base);
  if (!base) gap("this machine cannot reserve " + std::to_string(bytes) + " addresses");
  *start = __builtin_align_up(base, alignment);
  return hipMemUnmap(base, bytes + alignment);
}

hipError_t hipMemAddressFree(void* start, size_t bytes) {
  return onPages(start, bytes, [&] { return release(allocationAt(start)->base); });
}

hipError_t hipMemCreate(hipMemGenericAllocationHandle_t* handle, size_t bytes, const hipMemAllocationProp* properties,
                        unsigned long long flags) {
  if (!handle || !properties || !bytes || !isWholePages(bytes) || flags) return report(hipErrorInvalidValue);
  if (bytes > deviceProperties().totalGlobalMem) return report(hipErrorOutOfMemory);
  if (const hipError_t error = checkDevice(properties->location.id)) return error;
  const int file = memfd_create("device", MFD_CLOEXEC);
  void* const view = ftruncate(file, bytes) ? MAP_FAILED : mmap(nullptr, bytes, PROT_WRITE, MAP_SHARED, file, 0);
  if (view == MAP_FAILED) gap("this machine cannot map " + std::to_string(bytes) + " bytes that the card would have");
  munmap(memset(view, kPoison, bytes), bytes);
  return give(handle, new ihipMemGenericAllocationHandle{file, bytes});
}

// What is mapped stays.
hipError_t hipMemRelease(hipMemGenericAllocationHandle_t handle) {
  if (!handle) return report(hipErrorInvalidValue);
  close(handle->file);
  delete handle;
  return hipSuccess;
}

hipError_t hipMemMap(void* start, size_t bytes, size_t offset, hipMemGenericAllocationHandle_t handle,
                     unsigned long long flags) {
  if (!handle || offset || flags || bytes > handle->bytes) return report(hipErrorInvalidValue);
  return onPages(start, bytes,
                 [&] { return mmap(start, bytes, PROT_NONE, MAP_SHARED | MAP_FIXED, handle->file, 0) == start; });
}

hipError_t hipMemUnmap(void* start, size_t bytes) {
  constexpr int kFlags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE;
  return onPages(start, bytes, [&] { return mmap(start, bytes, PROT_NONE, kFlags, -1, 0) == start; });
}

// Every device gets what any is given.
hipError_t hipMemSetAccess(void* start, size_t bytes, const hipMemAccessDesc* grants, size_t count) {
  static_assert(hipMemAccessFlagsProtReadWrite == (PROT_READ | PROT_WRITE) && hipMemAccessFlagsProtRead == PROT_READ);
  if (!grants || !count) return report(hipErrorInvalidValue);
  int access = PROT_NONE;
  while (count--) access |= grants[count].flags;
  return onPages(start, bytes, [&] { return mprotect(start, bytes, access) == 0; });
}
