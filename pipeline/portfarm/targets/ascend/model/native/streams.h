// Streams. Their work is done at once, but counts as unfinished until something has waited for it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

namespace portfarm::ascend {

struct Range {
  uint64_t start = UINT64_MAX, end = 0;

  bool isEmpty() const { return start >= end; }
  bool meets(const Range& other) const { return start < other.end && other.start < end; }
  void cover(uint64_t from, uint64_t to) { *this = {std::min(start, from), std::max(end, to)}; }
};

// By stream, how many of its tasks are known to have finished.
using Progress = std::map<uint64_t, uint64_t>;

struct Stream {
  uint64_t id;
  Progress progress = {};
};

// A task's use of an allocation.
struct Pending {
  Range range;
  bool write;
  const char* name;
  uint64_t stream = 0, task = 0;
};

// Held by every call into the runtime. Kernels run under it.
std::recursive_mutex& runtimeMutex();
bool hasDevice();
// Null for a handle that is no stream's. The null handle is the default stream's.
Stream* streamOf(void* handle);
void beginTask(Stream& stream);
// Faults if the use, by the stream's newest task or else by the host, may overlap an earlier one in time.
void orderUse(std::vector<Pending>& pending, Stream* stream, Pending use);
void waitFor(const Progress& progress);
void waitForAll();
// Pinned memory gets the bytes only when the host has waited for the stream's newest task.
void deliverLater(Stream& stream, void* to, std::vector<uint8_t> bytes);
// For a later task of a stream that uses the same pinned memory.
void deliverNow(const void* address, uint64_t size);
// Records it as the thread's last error, and returns it.
int failure(int code, const char* call, const char* why);

}  // namespace portfarm::ascend
