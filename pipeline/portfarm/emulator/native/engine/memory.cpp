#include "engine/memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <cstring>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

#include "abi.h"
#include "engine/activity.h"
#include "engine/checks.h"
#include "engine/trace.h"

namespace portfarm {
namespace {

// The card maps memory in large pieces, so a small overrun does not fault there. Here it meets this much poison.
constexpr size_t kSlack = 64 << 10;
constexpr size_t kAlignment = 256;
constexpr size_t kSlabBytes = 8 << 20;
constexpr size_t kLargest = kSlabBytes / 32;  // Of the allocations that share a slab.
constexpr size_t kTileBytes = 32 << 20, kTiledBytes = 8 * kTileBytes;
constexpr size_t kQuarantined = 512;  // Freed allocations whose addresses are kept from reuse.

size_t roundUp(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

// Large allocations are copy-on-write views of one tile of poison, so what is never written costs nothing.
void poison(const Mapping& mapping) {
  size_t done = 0;
  if (mapping.size() >= kTiledBytes) {
    static const int tile = [] {
      const int file = memfd_create("poison", MFD_CLOEXEC);
      const std::vector<uint8_t> bytes(kTileBytes, kPoison);
      return write(file, bytes.data(), kTileBytes) == ssize_t(kTileBytes) ? file : -1;
    }();
    for (; tile >= 0 && done + kTileBytes <= mapping.size(); done += kTileBytes) {
      const int flags = MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE;
      if (mmap(mapping.data() + done, kTileBytes, PROT_READ | PROT_WRITE, flags, tile, 0) == MAP_FAILED) break;
    }
  }
  madvise(mapping.data() + done, mapping.size() - done, MADV_HUGEPAGE);
  memset(mapping.data() + done, kPoison, mapping.size() - done);
}

class Heap {
 public:
  void* allocate(size_t bytes, Memory kind, unsigned flags) {
    const bool poisoned = kind == Memory::kDevice || kind == Memory::kManaged;
    std::unique_ptr<Mapping> own;
    char* base;
    const bool guarded = kind == Memory::kDevice && checks().hostAccess;
    if (bytes > kLargest || guarded) {
      own = std::make_unique<Mapping>(bytes + 2 * kSlack);
      if (!own->data()) return nullptr;
      if (poisoned) poison(*own);
      if (guarded && !exposures_) mprotect(own->data(), own->size(), PROT_NONE);
      base = own->data() + kSlack;
    } else {
      base = takeSlot(slotBytes(bytes));
      if (!base) return nullptr;
      memset(base, poisoned ? kPoison : 0, slotBytes(bytes));
    }
    add({base, bytes, kind, flags}, std::move(own));
    if (kind == Memory::kDevice && bytes >= kTiledBytes) replaceable_.insert(base);
    return base;
  }

  void add(Allocation allocation, std::unique_ptr<Mapping> own) {
    if (checks().followsEveryAccess()) {
      allocation.notes.reset(new Notes{Mapping(allocation.bytes), Mapping(allocation.bytes * 2 * sizeof(uint32_t))});
      if (!allocation.notes->written.data() || !allocation.notes->touches.data())
        gap("this machine has too little memory for the checks");
    }
    totals_[allocation.kind] += allocation.bytes;
    records_[allocation.base] = {allocation, std::move(own)};
  }

  bool release(const char* base) {
    const auto found = records_.find(base);
    if (found == records_.end() || found->second.allocation.freed) return false;
    auto& [allocation, own] = found->second;
    totals_[allocation.kind] -= allocation.bytes;
    if (allocation.kind == Memory::kRegistered) return records_.erase(base);
    keepPages(base);
    allocation.freed = true;
    allocation.notes.reset();
    if (own) mmap(own->data(), own->size(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0);
    quarantine_.push_back(base);
    if (quarantine_.size() > kQuarantined) recycle();
    return true;
  }

  std::optional<SharedPlace> share(const char* base) {
    keepPages(base);
    Mapping* home = records_.at(base).own.get();
    for (const auto& slab : slabs_) {
      if (!home && size_t(base - slab->data()) < slab->size()) home = slab.get();
    }
    if (home->file() < 0) return std::nullopt;
    return SharedPlace{home->file(), home->size(), size_t(base - home->data())};
  }

  void keepPages(const char* base) { replaceable_.erase(base); }

  bool isReplaceable(const char* address) const {
    const std::optional<Allocation> owner = at(address);
    return owner && replaceable_.contains(owner->base);
  }

  void releaseAllButVariables() {
    std::vector<const char*> bases;
    for (const auto& [base, record] : records_) {
      if (record.allocation.kind != Memory::kVariable) bases.push_back(base);
    }
    for (const char* base : bases) release(base);
  }

  std::optional<Allocation> at(const char* address) const {
    const auto after = records_.upper_bound(address);
    if (after == records_.begin()) return std::nullopt;
    const Allocation& allocation = std::prev(after)->second.allocation;
    if (address >= allocation.base + allocation.bytes || allocation.freed) return std::nullopt;
    return allocation;
  }

  // What lies around an allocation is the heap's too, unless the program owns it.
  std::optional<Allocation> near(const char* address) const {
    const auto after = records_.upper_bound(address);
    std::optional<Allocation> nearest;
    if (after != records_.end() && after->second.allocation.kind != Memory::kRegistered) {
      const size_t distance = after->first - address;
      if (distance <= kSlack) nearest = after->second.allocation;
      if (distance <= kAlignment / 2) return nearest;
    }
    if (after == records_.begin()) return nearest;
    const auto& [before, own] = std::prev(after)->second;
    const size_t padded = own ? before.bytes + kSlack : slotBytes(before.bytes);
    const size_t reach = before.kind == Memory::kRegistered ? before.bytes : padded + kSlack;
    return size_t(address - before.base) < reach ? before : nearest;
  }

  void expose(bool exposed) {
    if (exposed ? exposures_++ : --exposures_) return;
    for (const auto& [base, record] : records_) {
      if (record.allocation.kind != Memory::kDevice || record.allocation.freed) continue;
      mprotect(record.own->data(), record.own->size(), exposed ? PROT_READ | PROT_WRITE : PROT_NONE);
    }
  }

  size_t total(Memory kind) { return totals_[kind]; }

 private:
  struct Record {
    Allocation allocation;
    std::unique_ptr<Mapping> own;
  };

  static size_t slotBytes(size_t bytes) { return std::bit_ceil(std::max(bytes, kAlignment)); }

  void recycle() {
    const auto oldest = records_.find(quarantine_.front());
    const auto& [allocation, own] = oldest->second;
    if (!own) free_[slotBytes(allocation.bytes)].push_back(allocation.base);
    records_.erase(oldest);
    quarantine_.pop_front();
  }

  char* takeSlot(size_t bytes) {
    if (std::vector<char*>& slots = free_[bytes]; !slots.empty()) {
      char* slot = slots.back();
      slots.pop_back();
      return slot;
    }
    if (slabs_.empty() || used_ + bytes + kSlack > kSlabBytes) {
      auto slab = std::make_unique<Mapping>(kSlabBytes);
      if (!slab->data()) return nullptr;
      poison(*slab);
      slabs_.push_back(std::move(slab));
      used_ = kSlack;
    }
    return slabs_.back()->data() + std::exchange(used_, used_ + bytes + kAlignment);
  }

  std::map<const char*, Record> records_;
  std::set<const char*> replaceable_;  // Large allocations whose pages nothing else maps.
  std::deque<const char*> quarantine_;
  std::map<Memory, size_t> totals_;
  std::map<size_t, std::vector<char*>> free_;
  std::vector<std::unique_ptr<Mapping>> slabs_;
  size_t used_ = 0;
  unsigned exposures_ = 0;
};

// Never destroyed, as the program's own destructors may still free memory.
Heap& heap = *new Heap;
std::mutex heapMutex;

}  // namespace

size_t pageBytes() {
  static const size_t bytes = sysconf(_SC_PAGESIZE);
  return bytes;
}

Mapping::Mapping(size_t bytes) : bytes_(roundUp(bytes, pageBytes())) {
  void* outer = mmap(nullptr, bytes_ + 2 * kSlack, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (outer == MAP_FAILED) return;
  if (mprotect(static_cast<char*>(outer) + kSlack, bytes_, PROT_READ | PROT_WRITE) == 0) {
    data_ = static_cast<char*>(outer) + kSlack;
  } else {
    munmap(outer, bytes_ + 2 * kSlack);
  }
}

Mapping::~Mapping() {
  if (data_) munmap(data_ - kSlack, bytes_ + 2 * kSlack);
  if (file_ >= 0) close(file_);
}

bool Mapping::show(int file) {
  if (data_ && mmap(data_, bytes_, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) != MAP_FAILED) {
    file_ = file;
  } else {
    close(file);
  }
  return file_ >= 0;
}

int Mapping::file() {
  if (file_ >= 0) return file_;
  const int file = memfd_create("shared", MFD_CLOEXEC);
  size_t done = 0;
  for (ssize_t part; done < bytes_ && (part = write(file, data_ + done, bytes_ - done)) > 0;) done += part;
  if (done == bytes_) return show(file) ? file_ : -1;
  close(file);
  return -1;
}

std::optional<SharedPlace> share(const char* base) {
  const std::lock_guard lock(heapMutex);
  return heap.share(base);
}

void* attach(SharedPlace place, size_t bytes, unsigned flags) {
  auto own = std::make_unique<Mapping>(place.fileBytes);
  if (!own->show(place.file)) return nullptr;
  char* base = own->data() + place.offset;
  const std::lock_guard lock(heapMutex);
  heap.add({base, bytes, Memory::kDevice, flags}, std::move(own));
  return base;
}

void* allocate(size_t bytes, Memory kind, unsigned flags) {
  if (checks().hostAccess) watchThisThread();
  const std::lock_guard lock(heapMutex);
  return heap.allocate(bytes, kind, flags);
}

void adopt(void* base, size_t bytes, unsigned flags) {
  const std::lock_guard lock(heapMutex);
  heap.add({static_cast<char*>(base), bytes, Memory::kRegistered, flags}, nullptr);
}

bool release(void* base) {
  const std::lock_guard lock(heapMutex);
  return heap.release(static_cast<char*>(base));
}

void releaseAllButVariables() {
  const std::lock_guard lock(heapMutex);
  heap.releaseAllButVariables();
}

// Writing to a view of the tile would first copy it, a small page at a time.
std::span<char> discard(std::span<char> memory) {
  if (memory.size() < kTileBytes) return memory.first(0);
  if (const std::lock_guard lock(heapMutex); !heap.isReplaceable(memory.data())) return memory.first(0);
  const size_t skipped = -reinterpret_cast<uintptr_t>(memory.data()) % pageBytes();
  const std::span pages = memory.subspan(skipped, (memory.size() - skipped) / pageBytes() * pageBytes());
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE;
  if (mmap(pages.data(), pages.size(), PROT_READ | PROT_WRITE, flags, -1, 0) == MAP_FAILED)
    gap("this machine has too little memory for a copy or fill");
  madvise(pages.data(), pages.size(), MADV_HUGEPAGE);
  return pages;
}

void keepPages(const void* base) {
  const std::lock_guard lock(heapMutex);
  heap.keepPages(static_cast<const char*>(base));
}

std::optional<Allocation> allocationAt(const void* address) {
  const std::lock_guard lock(heapMutex);
  return heap.at(static_cast<const char*>(address));
}

std::optional<Allocation> allocationNear(const void* address) {
  const std::lock_guard lock(heapMutex);
  return heap.near(static_cast<const char*>(address));
}

void exposeDeviceMemory(bool exposed) {
  if (!checks().hostAccess) return;
  const std::lock_guard lock(heapMutex);
  heap.expose(exposed);
}

size_t allocatedBytes(Memory kind) {
  const std::lock_guard lock(heapMutex);
  return heap.total(kind);
}

}  // namespace portfarm
