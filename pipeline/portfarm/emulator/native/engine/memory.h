// The card's memory, which is the host's with a record of each allocation. Safe to call from any thread.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>

namespace portfarm {

enum class Memory { kDevice, kManaged, kPinned, kRegistered, kVariable };

struct Notes;

struct Allocation {
  char* base;
  size_t bytes;
  Memory kind;
  unsigned flags;
  bool freed = false;
  std::shared_ptr<Notes> notes = {};  // Only if a check follows every access.

  bool holds(const void* start, size_t count) const {
    return count <= size_t(base + bytes - static_cast<const char*>(start));
  }
};

// Aligned to 256 bytes. Device and managed memory is poisoned, and the rest is zero. Null if the host has no room.
void* allocate(size_t bytes, Memory kind, unsigned flags = 0);
// Records memory that the program owns.
void adopt(void* base, size_t bytes, unsigned flags);
// Where an allocation lies in a file that other processes can map.
struct SharedPlace {
  int file;
  size_t fileBytes, offset;
};
// Moves the allocation that starts at `base` into such a file, at the same address. Nothing if the host cannot.
std::optional<SharedPlace> share(const char* base);
// Records another process's allocation as device memory, and takes the file over. Null if the host cannot map it.
void* attach(SharedPlace place, size_t bytes, unsigned flags);
// False unless an allocation starts there.
bool release(void* base);
void releaseAllButVariables();

// For a copy or fill that is about to write all of `memory`. Returns the part of it that has been made fresh zeros,
// which take no room until they are written.
std::span<char> discard(std::span<char> memory);
// Rules that out for an allocation over which the caller maps pages of its own.
void keepPages(const void* base);

std::optional<Allocation> allocationAt(const void* address);
// The one that `address` is in or just outside, even if it was freed not long ago.
std::optional<Allocation> allocationNear(const void* address);
size_t allocatedBytes(Memory kind);

// Pages between two inaccessible ones. They take up no memory until touched.
class Mapping {
 public:
  explicit Mapping(size_t bytes);
  Mapping(const Mapping&) = delete;
  ~Mapping();

  char* data() const { return data_; }  // Null if the host has no room.
  size_t size() const { return bytes_; }

  // Puts the file's pages in place of its own, and keeps the file open.
  bool show(int file);
  // The file that holds its pages, which is made at the first call. Negative if it cannot be.
  int file();

 private:
  int file_ = -1;
  size_t bytes_;
  char* data_ = nullptr;
};

// A flag for each byte of an allocation, and two numbers.
struct Notes {
  Mapping written, touches;
};

// With the check of host access, device memory can be touched only between a call with true and one with false.
void exposeDeviceMemory(bool exposed);

size_t pageBytes();

}  // namespace portfarm
