// Finds uses of global memory that nothing orders: between cores, between a core's pipes, and through its data cache.
#include <algorithm>

#include "memory.h"

namespace portfarm::ascend {
namespace {

constexpr uint64_t kLineBytes = 64;
constexpr size_t kMostUnsorted = 1 << 16;
constexpr uint32_t kMostPolls = 1 << 20;

std::vector<Allocation*>& touched = *new std::vector<Allocation*>;
uint64_t now;

// The cores take turns, so what one polls for would never come.
void countPoll(uint32_t& polls) {
  if (++polls < kMostPolls || launch.blocks * (launch.cubes + launch.vectors) == 1) return;
  lacks("cores that wait for one another by polling global memory");
}

Uses::iterator firstAfter(Uses& uses, uint64_t start) {
  const auto found = uses.upper_bound(start);
  return found != uses.begin() && std::prev(found)->second.end > start ? std::prev(found) : found;
}

template <class Function>
void forEachIn(Uses& uses, uint64_t start, uint64_t end, Function function) {
  for (auto each = firstAfter(uses, start); each != uses.end() && each->first < end; ++each) {
    function(std::max(each->first, start), std::min(each->second.end, end), each->second);
  }
}

bool isConcurrent(const Use& a, const Use& b) { return a.core != b.core && a.epoch == b.epoch; }

bool continues(const Use& earlier, const Use& later) {
  return earlier.core == later.core && earlier.epoch == later.epoch && earlier.pipe == later.pipe &&
         earlier.site == later.site && (earlier.pipe == kScalar || earlier.tick == later.tick);
}

void assign(Uses& uses, uint64_t start, const Use& use) {
  auto each = firstAfter(uses, start);
  while (each != uses.end() && each->first < use.end) {
    if (each->second.end > use.end) uses.emplace(use.end, each->second);
    if (each->first < start) {
      each++->second.end = start;
    } else {
      each = uses.erase(each);
    }
  }
  if (each != uses.begin() && std::prev(each)->second.end == start && continues(std::prev(each)->second, use)) {
    std::prev(each)->second = use;
  } else {
    uses.emplace_hint(each, start, use);
  }
}

// Cores take turns between one SyncAll and the next, so the first to read a byte is the one that a writer can race
// with.
void sortReads(Allocation& allocation) {
  std::vector<std::pair<uint64_t, uint64_t>> open;
  for (auto& [start, use] : allocation.unsortedReads) {
    open.assign(1, {start, use.end});
    forEachIn(allocation.reads, start, use.end, [&](uint64_t from, uint64_t to, const Use& earlier) {
      if (!isConcurrent(earlier, use) && (use.pipe != kScalar || earlier.pipe == kScalar || earlier.epoch != use.epoch))
        return;
      open.emplace_back(to, std::exchange(open.back().second, from));
    });
    for (const auto& [from, to] : open) {
      use.end = to;
      if (from < to) assign(allocation.reads, from, use);
    }
  }
  allocation.unsortedReads.clear();
}

[[noreturn]] void race(const char* name, bool write, uint64_t at, const Use& other, bool otherWrites) {
  fault("race", "%s %s byte %lu of an allocation, which %s %s at %s with no SyncAll between", name,
        write ? "writes" : "reads", at, coreName(other.core).c_str(), otherWrites ? "writes" : "reads", other.site);
}

[[noreturn]] void sharedLine(const Use& other) {
  fault("cache-line",
        "a scalar store makes a core write back its whole 64-byte line, and %s writes this line too (at %s)",
        coreName(other.core).c_str(), other.site);
}

// A line is written back whole, at a flush or when the kernel ends. Nothing keeps a cached line up to date.
void checkCache(const char* name, Allocation& allocation, uint64_t start, const Use& use, bool write) {
  const uint64_t first = start / kLineBytes, last = (use.end - 1) / kLineBytes;
  auto& dirty = allocation.dirtyLines;
  for (auto line = dirty.lower_bound(first); line != dirty.end() && line->first <= last; ++line) {
    const Use& store = line->second;
    if (store.core == use.core && use.pipe == kScalar) continue;
    if (write && store.core != use.core) sharedLine(store);
    bool stale = write;
    forEachIn(allocation.writes, std::max(start, line->first * kLineBytes),
              std::min(use.end, (line->first + 1) * kLineBytes),
              [&](uint64_t, uint64_t, const Use& earlier) { stale |= earlier.pipe == kScalar; });
    if (!stale) continue;
    fault("cache-line",
          "%s meets a line that the store at %s left in the cache of %s; it needs DataCacheCleanAndInvalid", name,
          store.site, coreName(store.core).c_str());
  }
  for (uint64_t line = first; use.pipe == kScalar && line <= last; ++line) {
    if (write && dirty.contains(line)) continue;
    const uint64_t loaded = core->cachedLines.try_emplace(allocation.base / kLineBytes + line, use.time).first->second;
    const uint64_t from = line * kLineBytes, to = from + kLineBytes;
    forEachIn(allocation.writes, write ? from : std::max(from, start), write ? to : std::min(to, use.end),
              [&](uint64_t, uint64_t, const Use& earlier) {
                if (write && isConcurrent(earlier, use)) sharedLine(earlier);
                if (earlier.time < loaded || (earlier.core == use.core && earlier.pipe == kScalar)) return;
                fault("cache-line",
                      "%s uses a line that was cached before the write at %s; it needs DataCacheCleanAndInvalid", name,
                      earlier.site);
              });
    if (write) dirty.emplace(line, use);
  }
}

}  // namespace

void useGlobal(const char* name, Pipe pipe, Place place, uint64_t size, const uint8_t* written, bool atomic,
               bool waits) {
  Allocation& allocation = place.allocation;
  const bool write = written;
  const uint64_t start = place.offset;
  if (write) core->flushes = 0;
  if (write || std::exchange(core->lastRead, place.bytes()) != place.bytes()) core->rereads = 0;
  countPoll(core->rereads);
  const Use use{start + size, core->number, launch.epoch, core->issued[pipe],
                pipe,         atomic,       ++now,        portfarm_ascend_site};
  if (allocation.touched[0].isEmpty() && allocation.touched[1].isEmpty()) touched.push_back(&allocation);
  allocation.touched[write].cover(start, use.end);
  auto order = [&](const Use& earlier, bool itWrites) {
    if (earlier.core != use.core || core->isAfter(pipe, earlier.pipe, earlier.tick, waits)) return;
    unordered(name, write, "global memory", pipe, earlier.pipe, itWrites);
  };
  forEachIn(allocation.writes, start, use.end, [&](uint64_t from, uint64_t to, const Use& earlier) {
    const bool same = write && pipe != kScalar && !atomic && !earlier.atomic &&
                      !memcmp(allocation.bytes + from, written + (from - start), to - from);
    if (same || (atomic && earlier.atomic)) return;
    if (isConcurrent(earlier, use)) race(name, write, from, earlier, true);
    order(earlier, true);
  });
  if (pipe == kScalar || !allocation.dirtyLines.empty()) checkCache(name, allocation, start, use, write);
  if (write) {
    sortReads(allocation);
    forEachIn(allocation.reads, start, use.end, [&](uint64_t from, uint64_t, const Use& earlier) {
      if (isConcurrent(earlier, use)) race(name, true, from, earlier, false);
      order(earlier, false);
    });
    return assign(allocation.writes, start, use);
  }
  auto& reads = allocation.unsortedReads;
  if (!reads.empty() && reads.back().second.end == start && continues(reads.back().second, use)) {
    reads.back().second = use;
  } else {
    reads.emplace_back(start, use);
  }
  if (reads.size() == kMostUnsorted) sortReads(allocation);
}

void flushCache(const void* address, bool everything) {
  Core& self = running();
  countPoll(self.flushes);
  const uintptr_t wanted = reinterpret_cast<uintptr_t>(address) / kLineBytes;
  auto flush = [&](uintptr_t line) {
    Allocation* allocation = allocationAt(reinterpret_cast<void*>(line * kLineBytes));
    const auto found = allocation->dirtyLines.find(line - allocation->base / kLineBytes);
    if (found != allocation->dirtyLines.end() && found->second.core == self.number) allocation->dirtyLines.erase(found);
  };
  if (everything) {
    for (const auto& [line, loaded] : std::exchange(self.cachedLines, {})) flush(line);
  } else if (self.cachedLines.erase(wanted)) {
    flush(wanted);
  }
}

void endLaunch(Stream& stream) {
  for (Allocation* allocation : std::exchange(touched, {})) {
    if (!allocation->touched[true].isEmpty()) {
      allocation->author = launch.kernel;
      allocation->authorsLaunch = launch.number;
    }
    for (const bool write : {false, true}) {
      const Range range = std::exchange(allocation->touched[write], {});
      if (!range.isEmpty()) orderUse(allocation->pending, &stream, {range, write, launch.kernel});
    }
    allocation->writes.clear();
    allocation->reads.clear();
    allocation->unsortedReads = {};
    allocation->dirtyLines.clear();
  }
}

}  // namespace portfarm::ascend
