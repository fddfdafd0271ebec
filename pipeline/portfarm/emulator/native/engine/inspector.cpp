#include "engine/inspector.h"

#include <mutex>
#include <set>

#include "engine/activity.h"
#include "engine/trace.h"

namespace portfarm {

Inspector& Inspector::current() { return *Running::current().inspector; }

void Inspector::prepare(const Launch& launch, Block& block) {
  launch_ = &launch;
  block_ = &block;
  warned_.clear();
  forgetAllocations();
  touchers_.assign(checks().streams ? launch.kernel.sites.all.size() : 0, 0);
  const std::optional<unsigned> cellBits = launch.kernel.sites.cellBits;
  const size_t cells = cellBits ? (sharedBytes() >> *cellBits) + kSpareCells : 0;
  stamps_.assign(2 * cells, 0);
  block.watch = {.ranges = ranges_.data(),
                 .writes = stamps_.data(),
                 .reads = stamps_.data() + cells,
                 .sharedBytes = sharedBytes()};
}

void Inspector::startBlock() {
  orderBlock();
  if (barrier_.site) arrived_ = missed_ = {};
  barrier_ = leaver_ = {};
  gathering_ = false;
  summons_.clear();
  if (checks().uninitialised) sharedWritten_.assign(sharedBytes(), false);
  block_->watch.site = 0;
}

std::string Inspector::whereabouts() const {
  return block_->watch.site ? describe({block_->watch.site, block_->watch.thread}) : "";
}

std::string Inspector::describe(Visit visit) const {
  using std::to_string;
  const Dim size = launch_->block;
  return "thread (" + to_string(visit.thread % size.x) + ", " + to_string(visit.thread / size.x % size.y) + ", " +
         to_string(visit.thread / size.x / size.y) + ") at " + siteAt(visit.site).place;
}

std::string Inspector::describe(Visit visit, uint64_t bytes, int64_t offset) const {
  const Site::Kind kind = siteAt(visit.site).kind;
  return describe(visit) +
         (kind == Site::kRead    ? " reads "
          : kind == Site::kWrite ? " writes "
                                 : " updates ") +
         std::to_string(bytes) + (bytes == 1 ? " byte" : " bytes") + " at offset " + std::to_string(offset);
}

void Inspector::fail(const std::string& kind, const std::string& what) const {
  fault(launch_->kernel.name, kind + ": " + inBlock(*block_) + what);
}

void Inspector::warn(uint64_t key, const char* kind, const std::function<std::string()>& what) {
  if (!warned_.insert(key).second) return;
  // One of each kind is enough for a kernel, whose unrolled steps would each be another.
  static std::mutex mutex;
  static auto& traced = *new std::set<std::string>;
  const std::lock_guard lock(mutex);
  if (!traced.insert(launch_->kernel.name + kind).second) return;
  trace("warning", {{"kernel", launch_->kernel.name}, {"detail", kind + (": " + inBlock(*block_)) + what()}});
}

}  // namespace portfarm
