// Watches one block at a time for the program's bugs. The quick tests are inlined in kernels, from device/checks.cpp,
// and whatever they cannot clear comes here. bounds.cpp, races.cpp, barriers.cpp and masks.cpp hold the checks.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <string>
#include <unordered_set>
#include <vector>

#include "engine/launch.h"
#include "engine/memory.h"

namespace portfarm {

// The addresses that the lanes of vector code use.
struct LaneAddresses {
  const uintptr_t* given;
  int64_t stride;

  uintptr_t of(unsigned lane) const {
    return stride == kListed ? given[lane] : given[lane / kPartLanes] + lane % kPartLanes * stride;
  }
};

class Inspector {
 public:
  // Of the block that this thread is running.
  static Inspector& current();

  void prepare(const Launch& launch, Block& block);
  void startBlock();
  void passBarrier();

  void checkAccess(uintptr_t address, uint64_t bytes, uint32_t site, uint32_t thread);
  [[noreturn]] void overrunPrivate(int64_t offset, uint64_t bytes, uint64_t size, uint32_t site, uint32_t thread) const;
  void checkLanes(LaneAddresses addresses, uint64_t lanes, uint32_t first, uint32_t site, uint64_t bytes);
  void forgetAllocations();

  void checkShared(uintptr_t address, uint64_t bytes, uint32_t site, uint32_t thread, bool changes);
  void checkCells(LaneAddresses addresses, uint64_t lanes, uint32_t first, uint32_t site, uint64_t changes);
  // Orders what the wavefront of `thread` does next after what it, or else the whole block, has done.
  void order(uint32_t thread, bool wholeBlock);

  // Each of `lanes` is a thread, counted from `first`.
  void arrive(uint32_t site, uint32_t first, uint64_t lanes);
  void leave(uint32_t site, uint32_t first, uint64_t lanes);

  void checkMask(uint32_t mask, uint32_t site, uint32_t thread);
  [[noreturn]] void readAbsentLane(uint32_t source, uint32_t site, uint32_t thread) const;

  // Such as "thread (1, 0, 0) at `a.cu:5`". Empty unless device code has said where it is.
  std::string whereabouts() const;

 private:
  // A bit for each thread of a block.
  using Threads = std::array<uint64_t, kMostThreads / 64>;
  struct Visit {
    uint32_t site = 0, thread = 0;
  };

  // A lane is waiting for this one.
  struct Summons {
    uint32_t mask = 0;
    Visit by = {};
  };

  const Site& siteAt(uint32_t index) const { return launch_->kernel.sites.all[index]; }
  uint64_t sharedBytes() const { return launch_->kernel.staticSharedBytes + launch_->dynamicSharedBytes; }
  std::string describe(Visit visit) const;
  std::string describe(Visit visit, uint64_t bytes, int64_t offset) const;
  [[noreturn]] void fail(const std::string& kind, const std::string& what) const;
  // Reports what is doubtful but works, once for each `key`.
  void warn(uint64_t key, const char* kind, const std::function<std::string()>& what);

  Range sharedRange(uintptr_t address, uint64_t bytes, Visit visit);
  Range globalRange(uintptr_t address, uint64_t bytes, Visit visit);
  void followShared(uint64_t offset, uint64_t bytes, Visit visit);
  void followGlobal(const Allocation& allocation, uintptr_t address, uint64_t bytes, Visit visit);
  const SharedArray* arrayAt(uint64_t offset) const;

  void orderBlock();
  void restartClocks();
  bool isUnordered(uint32_t stamp, uint32_t thread) const;
  void reportRace(uint64_t offset, Visit visit, uint32_t earlier);

  [[noreturn]] void reportBypass(Visit leaver) const;

  const Launch* launch_ = nullptr;
  Block* block_ = nullptr;
  std::unordered_set<uint64_t> warned_;

  std::vector<Range> ranges_;
  std::map<uintptr_t, Allocation> allocations_;  // Those seen in this launch, by their ends.

  std::vector<bool> sharedWritten_;
  std::vector<uint32_t> touchers_;  // By site.
  std::vector<Summons> summons_;    // By thread.

  std::vector<uint32_t> stamps_;

  Threads arrived_ = {}, missed_ = {};
  Visit barrier_, leaver_;
  bool gathering_ = false;
};

}  // namespace portfarm
