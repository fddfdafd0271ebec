// A launch's arguments as the launcher gets them.
#pragma once

#include <vector>

#include "state.h"

namespace portfarm {
namespace {

// A 910B cannot reach the host's memory. So an allocation there that an argument points into, be it managed, pinned or
// registered, is lent a copy on the device for as long as the kernel runs.
class Arguments {
 public:
  struct Pointer {
    size_t argument, offset_in_argument, buffer, offset;
  };
  struct Buffer {
    Allocation own;
    char* on_device;
    char* as_lent;
  };

  Arguments(const Argument* given, size_t count) : given(given), count(count), values(new void*[count + 1]()) {
    for (size_t index = 0; index < count; ++index) {
      const Argument& argument = given[index];
      char* const value = static_cast<char*>(values[index] = malloc(argument.size));
      memcpy(value, const_cast<const void*>(argument.address), argument.size);
      for (size_t offset = 0; argument.may_point && offset + sizeof(char*) <= argument.size; offset += sizeof(char*)) {
        follow(*reinterpret_cast<char**>(value + offset), index, offset);
      }
    }
  }

  Arguments(const Arguments&) = delete;

  ~Arguments() {
    for (size_t index = 0; index < count; ++index) free(values[index]);
    delete[] values;
  }

  // Only the bytes that the kernel changed go back, as other threads of the host may be at work on the rest.
  void take_back(CUstream_st& stream) {
    for (const Buffer& buffer : buffers) {
      if (!buffer.as_lent) continue;
      const size_t size = buffer.own.size;
      char* const after = buffer.as_lent + size;
      wait_for(stream);
      MUST(aclrtMemcpy(after, size, buffer.on_device, size, ACL_MEMCPY_DEVICE_TO_HOST));
      for (size_t at = memcmp(after, buffer.as_lent, size) ? 0 : size; at < size; ++at) {
        if (after[at] != buffer.as_lent[at]) buffer.own.start[at] = after[at];
      }
      MUST(aclrtFree(buffer.on_device));
      free(buffer.as_lent);
    }
  }

  const Argument* const given;
  const size_t count;
  void** const values;
  std::vector<Buffer> buffers;
  std::vector<Pointer> pointers;

 private:
  void follow(char*& pointer, size_t argument, size_t offset_in_argument) {
    const Allocation* const found = allocation_at(pointer);
    if (!found) return;
    size_t index = 0;
    while (index < buffers.size() && buffers[index].own.start != found->start) ++index;
    if (index == buffers.size()) buffers.push_back(lend(*found));
    pointers.push_back({argument, offset_in_argument, index, static_cast<size_t>(pointer - found->start)});
    pointer = buffers[index].on_device + pointers.back().offset;
  }

  static Buffer lend(const Allocation& own) {
    if (own.kind == Allocation::kDevice) return {own, own.start, nullptr};
    wait_for_all();
    void* on_device = nullptr;
    char* const as_lent = static_cast<char*>(malloc(2 * own.size));
    if (!as_lent) stop("the host has no room for a copy of %zu bytes that a kernel is to use", own.size);
    memcpy(as_lent, own.start, own.size);
    MUST(aclrtMalloc(&on_device, own.size, ACL_MEM_MALLOC_HUGE_FIRST));
    MUST(aclrtMemcpy(on_device, own.size, as_lent, own.size, ACL_MEMCPY_HOST_TO_DEVICE));
    return {own, static_cast<char*>(on_device), as_lent};
  }
};

}  // namespace
}  // namespace portfarm
