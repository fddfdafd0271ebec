// Global memory. Its addresses are not mapped, so the host faults on them as it would with a card.
#pragma once

#include <map>

#include "core.h"
#include "streams.h"

namespace portfarm::ascend {

// One core's use of a range of bytes during a launch.
struct Use {
  uint64_t end;
  uint32_t core, epoch, tick;
  Pipe pipe;
  bool atomic;
  uint64_t time;
  const char* site;
};

// By their first bytes. They do not overlap.
using Uses = std::map<uint64_t, Use>;

struct Allocation {
  uintptr_t base;
  uint64_t size, padded;  // CANN rounds a size up to 32 bytes and adds 32, which a kernel may read.
  uint8_t* bytes;
  uint8_t* defined;  // One for each byte.

  const char* author = nullptr;  // The last kernel to write it.
  uint64_t authorsLaunch = 0;
  std::vector<Pending> pending = {};

  // Of the launch that is running.
  Uses writes = {}, reads = {};
  std::vector<std::pair<uint64_t, Use>> unsortedReads = {};  // Sorted only if something writes.
  std::map<uint64_t, Use> dirtyLines = {};                   // Those that a scalar store left in a core's cache.
  Range touched[2] = {};                                     // By reading and by writing.
};

struct Place {
  Allocation& allocation;
  uint64_t offset;

  uint8_t* bytes() const { return allocation.bytes + offset; }
  uint8_t* defined() const { return allocation.defined + offset; }
  bool isDefined(uint64_t size) const { return !memchr(defined(), 0, size); }
};

void* allocateDevice(uint64_t size);  // Null if there is no room.
void freeDevice(Allocation& allocation);
uint64_t allocatedBytes();
bool isDeviceAddress(const void* address);
Allocation* allocationAt(const void* address);
// Faults unless one allocation holds all the bytes.
Place locateGlobal(const char* name, const void* address, uint64_t size, bool write);
// The start of two ranges of addresses, in the same way unmapped, that stand for the unified buffer.
uintptr_t localWindows();

// Notes a use by the instruction that the running core last issued on `pipe`, and faults if it races with another.
// A write gives the bytes that it is about to store, as cores may agree on them.
void useGlobal(const char* name, Pipe pipe, Place place, uint64_t size, const uint8_t* written, bool atomic = false,
               bool waits = false);
// Notes the write as useGlobal does, and makes it.
void storeGlobal(const char* name, Pipe pipe, Place place, const uint8_t* bytes, uint64_t size, Atomic atomic,
                 Type type);
void requireAligned(const char* name, const void* address, Type type);
// Where the bytes really are that device code names, be they its own or global.
extern "C" void* portfarm_ascend_access(void* address, uint64_t size, uint64_t write);
// Hands the streams what the launch touched.
void endLaunch(Stream& stream);

}  // namespace portfarm::ascend
