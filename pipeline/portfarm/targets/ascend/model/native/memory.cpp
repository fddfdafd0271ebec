#include "memory.h"

#include <signal.h>
#include <sys/mman.h>

#include <cstdlib>

#include "chip.h"

namespace portfarm::ascend {
namespace {

constexpr uint64_t kAddressBytes = 256ul << 30, kGapBytes = 64 << 10, kWindowsBytes = 1 << 20;

struct Memory {
  uintptr_t start = 0, next = 0;
  uint64_t allocated = 0;
  std::map<uintptr_t, Allocation> allocations;
  struct sigaction earlier;
};

Memory& memory = *new Memory;

void onSegmentationFault(int, siginfo_t* info, void*) {
  if (isDeviceAddress(info->si_addr)) fault("host-access", "the host reads or writes device memory directly");
  sigaction(SIGSEGV, &memory.earlier, nullptr);
}

void reserveAddresses() {
  if (memory.start) return;
  void* start = mmap(nullptr, kAddressBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) lacks("room in the address space for the device's memory");
  memory.start = reinterpret_cast<uintptr_t>(start);
  memory.next = memory.start + kWindowsBytes;
  struct sigaction action = {};
  action.sa_sigaction = onSegmentationFault;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &action, &memory.earlier);
}

uintptr_t endOf(const Allocation& allocation) {
  return roundedUp(allocation.base + allocation.padded, 512) + kGapBytes;
}

// Addresses are used again as late as can be, so that a use after aclrtFree finds nothing.
uintptr_t findAddresses(uint64_t size) {
  for (uintptr_t at : {memory.next, memory.start + kWindowsBytes}) {
    for (auto next = memory.allocations.lower_bound(at);; at = endOf(next++->second)) {
      const bool last = next == memory.allocations.end();
      if (at + size + 2 * kGapBytes <= (last ? memory.start + kAddressBytes : next->first)) return at;
      if (last) break;
    }
  }
  return 0;
}

}  // namespace

uintptr_t localWindows() {
  reserveAddresses();
  return memory.start;
}

bool isDeviceAddress(const void* address) {
  return memory.start && reinterpret_cast<uintptr_t>(address) - memory.start < kAddressBytes;
}

uint64_t allocatedBytes() { return memory.allocated; }

void* allocateDevice(uint64_t size) {
  reserveAddresses();
  if (size > chip().memoryBytes - memory.allocated) return nullptr;
  const uint64_t padded = roundedUp(size, kBlockBytes) + kBlockBytes;
  const uintptr_t base = findAddresses(padded);
  auto* bytes = static_cast<uint8_t*>(calloc(2, padded));
  if (!base || !bytes) lacks(text("the host's memory for an allocation of %lu bytes", size).c_str());
  memory.allocated += size;
  memory.next =
      endOf(memory.allocations.emplace(base, Allocation{base, size, padded, bytes, bytes + padded}).first->second);
  return reinterpret_cast<void*>(base);
}

void freeDevice(Allocation& allocation) {
  memory.allocated -= allocation.size;
  free(allocation.bytes);
  memory.allocations.erase(uintptr_t(allocation.base));
}

Allocation* allocationAt(const void* address) {
  const uintptr_t at = reinterpret_cast<uintptr_t>(address);
  const auto after = memory.allocations.upper_bound(at);
  if (after == memory.allocations.begin()) return nullptr;
  Allocation& found = std::prev(after)->second;
  return at < found.base + found.padded + kGapBytes / 2 ? &found : nullptr;
}

Place locateGlobal(const char* name, const void* address, uint64_t size, bool write) {
  const char* verb = write ? "writes" : "reads";
  Allocation* allocation = allocationAt(address);
  if (!allocation) {
    const char* what = isDeviceAddress(address) ? "outside every allocation, or in one that was freed"
                       : address                ? "memory that is not the device's"
                                                : "through a null pointer";
    fault("global-bounds", "%s %s %s", name, verb, what);
  }
  const uint64_t offset = reinterpret_cast<uintptr_t>(address) - allocation->base;
  const uint64_t limit = write || !core ? allocation->size : allocation->padded;
  if (size > limit || offset > limit - size) {
    fault("global-bounds", "%s %s bytes %lu to %lu of an allocation of %lu", name, verb, offset, offset + size,
          allocation->size);
  }
  return {*allocation, offset};
}

}  // namespace portfarm::ascend
