// ACL's calls that allocate, copy and fill. None of them waits for a kernel.
#include "acl/acl.h"
#include "memory.h"

namespace portfarm::ascend {
namespace {

std::map<const char*, size_t>& pinned = *new std::map<const char*, size_t>;

bool isPinned(const void* address) {
  const auto after = pinned.upper_bound(static_cast<const char*>(address));
  return after != pinned.begin() && address < std::prev(after)->first + std::prev(after)->second;
}

struct Rows {
  const void* start;
  size_t pitch;

  uint8_t* operator[](size_t row) const { return static_cast<uint8_t*>(const_cast<void*>(start)) + row * pitch; }
};

Place reach(const char* call, Stream* stream, Rows rows, size_t width, size_t height, bool write) {
  const uint64_t size = (height - 1) * rows.pitch + width;
  const Place place = locateGlobal(call, rows.start, size, write);
  orderUse(place.allocation.pending, stream, {{place.offset, place.offset + size}, write, call});
  return place;
}

void download(const char* call, Stream* stream, Rows to, Rows from, size_t width, size_t height) {
  const Place source = reach(call, stream, from, width, height, false);
  std::vector<uint8_t> bytes(width * height);
  for (size_t row = 0; row < height; ++row) {
    const uint8_t *values = source.bytes() + row * from.pitch, *defined = source.defined() + row * from.pitch;
    uint8_t* copy = bytes.data() + row * width;
    for (size_t i = 0; i < width; ++i) copy[i] = defined[i] ? values[i] : kPoison;
    if (stream && isPinned(to.start)) {
      deliverLater(*stream, to[row], {copy, copy + width});
    } else {
      memcpy(to[row], copy, width);
    }
  }
  const Allocation& allocation = source.allocation;
  if (!launch.kernel) return;
  keepCopy(allocation.author ? allocation.author : launch.kernel,
           allocation.author ? allocation.authorsLaunch : launch.number, bytes.data(), bytes.size());
}

void upload(const char* call, Stream* stream, Rows to, Rows from, size_t width, size_t height) {
  const Place destination = reach(call, stream, to, width, height, true);
  const bool within = isDeviceAddress(from.start);
  const Place source = within ? reach(call, stream, from, width, height, false) : destination;
  for (size_t row = 0; row < height; ++row) {
    memmove(destination.bytes() + row * to.pitch, within ? source.bytes() + row * from.pitch : from[row], width);
    if (within) {
      memmove(destination.defined() + row * to.pitch, source.defined() + row * from.pitch, width);
    } else {
      memset(destination.defined() + row * to.pitch, 1, width);
    }
  }
}

// Runs `task` on the stream, or as the host if `handle` is null.
template <class Task>
aclError submit(const char* call, const aclrtStream* handle, Task task) {
  const std::lock_guard lock(runtimeMutex());
  if (!hasDevice()) return failure(ACL_ERROR_RT_CONTEXT_NULL, call, "this thread has no device");
  Stream* stream = handle ? streamOf(*handle) : nullptr;
  if (handle && !stream) return failure(ACL_ERROR_RT_STREAM_CONTEXT, call, "there is no such stream");
  if (stream) beginTask(*stream);
  task(stream);
  return ACL_SUCCESS;
}

aclError copy(const char* call, Rows to, Rows from, size_t width, size_t height, aclrtMemcpyKind kind,
              const aclrtStream* handle) {
  if (!width || !height) return ACL_SUCCESS;
  if (!to.start || !from.start) return failure(ACL_ERROR_INVALID_PARAM, call, "a pointer is null");
  if (width > to.pitch || width > from.pitch)
    return failure(ACL_ERROR_INVALID_PARAM, call, "the count exceeds the room");
  const bool toDevice = isDeviceAddress(to.start), fromDevice = isDeviceAddress(from.start);
  if (kind != ACL_MEMCPY_DEFAULT && kind != toDevice + 2 * fromDevice) {
    return failure(ACL_ERROR_RT_PARAM_INVALID, call, "the kind of copy does not match the pointers");
  }
  return submit(call, handle, [&](Stream* stream) {
    for (const Rows& rows : {to, from}) {
      if (!stream || isDeviceAddress(rows.start)) continue;
      // A copy with pageable memory is over when the call returns.
      if (!isPinned(rows.start)) waitFor(stream->progress);
      deliverNow(rows.start, (height - 1) * rows.pitch + width);
    }
    if (toDevice) return upload(call, stream, to, from, width, height);
    if (fromDevice) return download(call, stream, to, from, width, height);
    for (size_t row = 0; row < height; ++row) memmove(to[row], from[row], width);
  });
}

aclError fill(const char* call, void* to, size_t room, int value, size_t count, const aclrtStream* handle) {
  if (!to || count > room)
    return failure(ACL_ERROR_INVALID_PARAM, call, "the pointer is null, or the count exceeds the room");
  return submit(call, handle, [&](Stream* stream) {
    if (!isDeviceAddress(to) || !count) return void(memset(to, value, count));
    const Place place = reach(call, stream, {to, count}, count, 1, true);
    memset(place.bytes(), value, count);
    memset(place.defined(), 1, count);
  });
}

}  // namespace

extern "C" {

aclError aclrtMalloc(void** address, size_t size, aclrtMemMallocPolicy) {
  if (!address || !size) return failure(ACL_ERROR_INVALID_PARAM, __func__, "the pointer is null, or the size is 0");
  if (const aclError error = submit(__func__, nullptr, [&](Stream*) { *address = allocateDevice(size); })) return error;
  return *address ? ACL_SUCCESS : failure(ACL_ERROR_RT_MEMORY_ALLOCATION, __func__, "the device has no room");
}

aclError aclrtFree(void* address) {
  const std::lock_guard lock(runtimeMutex());
  Allocation* allocation = allocationAt(address);
  if (!allocation || allocation->base != reinterpret_cast<uintptr_t>(address)) {
    return failure(ACL_ERROR_INVALID_PARAM, __func__, "aclrtMalloc did not give this pointer, or it was freed");
  }
  orderUse(allocation->pending, nullptr, {{0, allocation->padded}, true, __func__});
  freeDevice(*allocation);
  return ACL_SUCCESS;
}

aclError aclrtMallocHost(void** address, size_t size) {
  if (!address || !size) return failure(ACL_ERROR_INVALID_PARAM, __func__, "the pointer is null, or the size is 0");
  const aclError error = submit(__func__, nullptr, [&](Stream*) {
    if (posix_memalign(address, 64, size)) return void(*address = nullptr);
    pinned[static_cast<char*>(memset(*address, kPoison, size))] = size;
  });
  return error || *address ? error : failure(ACL_ERROR_RT_MEMORY_ALLOCATION, __func__, "the host has no room");
}

aclError aclrtFreeHost(void* address) {
  const std::lock_guard lock(runtimeMutex());
  const auto entry = pinned.extract(static_cast<char*>(address));
  if (!entry)
    return failure(ACL_ERROR_INVALID_PARAM, __func__, "aclrtMallocHost did not give this pointer, or it was freed");
  deliverNow(address, entry.mapped());
  free(address);
  return ACL_SUCCESS;
}

aclError aclrtMemcpy(void* to, size_t room, const void* from, size_t count, aclrtMemcpyKind kind) {
  return copy(__func__, {to, room}, {from, count}, count, 1, kind, nullptr);
}

aclError aclrtMemcpyAsync(void* to, size_t room, const void* from, size_t count, aclrtMemcpyKind kind,
                          aclrtStream stream) {
  return copy(__func__, {to, room}, {from, count}, count, 1, kind, &stream);
}

aclError aclrtMemcpy2d(void* to, size_t toPitch, const void* from, size_t fromPitch, size_t width, size_t height,
                       aclrtMemcpyKind kind) {
  return copy(__func__, {to, toPitch}, {from, fromPitch}, width, height, kind, nullptr);
}

aclError aclrtMemcpy2dAsync(void* to, size_t toPitch, const void* from, size_t fromPitch, size_t width, size_t height,
                            aclrtMemcpyKind kind, aclrtStream stream) {
  return copy(__func__, {to, toPitch}, {from, fromPitch}, width, height, kind, &stream);
}

aclError aclrtMemset(void* to, size_t room, int32_t value, size_t count) {
  return fill(__func__, to, room, value, count, nullptr);
}

aclError aclrtMemsetAsync(void* to, size_t room, int32_t value, size_t count, aclrtStream stream) {
  return fill(__func__, to, room, value, count, &stream);
}

}  // extern "C"
}  // namespace portfarm::ascend
