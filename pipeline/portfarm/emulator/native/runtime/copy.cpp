// Copies and fills. The pointers decide a copy's direction, and it must stay within their allocations.
#include <cstring>

#include "engine/activity.h"
#include "engine/copies.h"
#include "engine/history.h"
#include "engine/memory.h"
#include "engine/trace.h"
#include "runtime/api.h"
#include "runtime/registry.h"

namespace portfarm {
namespace {

// Rows of bytes, in slices.
struct Box {
  Box(const void* start, size_t pitch, size_t rowsPerSlice = 0)
      : start(static_cast<char*>(const_cast<void*>(start))), pitch(pitch), slicePitch(pitch * rowsPerSlice) {}
  Box(gpuPitchedPtr pitched, gpuPos corner) : Box(pitched.ptr, pitched.pitch, pitched.ysize) {
    if (start) start = row(corner.y, corner.z) + corner.x;
  }

  char* row(size_t y, size_t z) const { return start + y * pitch + z * slicePitch; }

  gpuError_t check(gpuExtent extent) const {
    if (!start) return gpuErrorInvalidValue;
    if (extent.width > pitch) return gpuErrorInvalidPitchValue;
    const std::optional<Allocation> found = allocationAt(start);
    const size_t bytes = row(extent.height - 1, extent.depth - 1) - start + extent.width;
    return !found || found->holds(start, bytes) ? gpuSuccess : gpuErrorInvalidValue;
  }

  char* start;
  size_t pitch, slicePitch;
};

bool isEmpty(gpuExtent extent) { return !extent.width || !extent.height || !extent.depth; }

template <class Action>
Operation forEachRow(gpuExtent extent, Action action) {
  return {gpuSuccess, [=] {
            const Emulating emulating;
            for (size_t z = 0; z < extent.depth; ++z) {
              for (size_t y = 0; y < extent.height; ++y) action(y, z);
            }
          }};
}

void moveBytes(std::span<char> to, const char* from) {
  if (from >= to.data() + to.size() || from + to.size() <= to.data()) discard(to);
  memmove(to.data(), from, to.size());
}

void fillBytes(std::span<char> to, char value) {
  const std::span zeros = discard(to);
  char *const skipStart = zeros.data(), *const skipEnd = skipStart + (value ? 0 : zeros.size());
  memset(to.data(), value, skipStart - to.data());
  memset(skipEnd, value, to.data() + to.size() - skipEnd);
}

Operation copyBox(Box to, Box from, gpuExtent extent) {
  if (isEmpty(extent)) return {};
  for (const Box& box : {to, from}) {
    if (const gpuError_t error = box.check(extent)) return {error};
  }
  return forEachRow(extent, [=](size_t y, size_t z) {
    noteTransfer(to.row(y, z), from.row(y, z), extent.width);
    if (!y && !z) {
      keepCopy(to.start, extent.width, extent.height * extent.depth,
               [&](size_t row) { return from.row(row % extent.height, row / extent.height); });
    }
    moveBytes({to.row(y, z), extent.width}, from.row(y, z));
  });
}

Operation fillBox(Box box, gpuExtent extent, uint32_t value, size_t elementBytes) {
  if (isEmpty(extent)) return {};
  if (!allocationAt(box.start) || box.check(extent)) return {gpuErrorInvalidValue};
  return forEachRow(extent, [=](size_t y, size_t z) {
    noteTransfer(box.row(y, z), nullptr, extent.width);
    if (elementBytes == 1) return fillBytes({box.row(y, z), extent.width}, value);
    for (size_t x = 0; x < extent.width; x += elementBytes) memcpy(box.row(y, z) + x, &value, elementBytes);
  });
}

Operation directed(gpuMemcpyKind kind, Operation copy) {
  const bool known = kind <= gpuMemcpyDefault || kind == kExtraCopyKind;
  return known ? std::move(copy) : Operation{gpuErrorInvalidMemcpyDirection};
}

template <class Copy>
Operation copySymbol(const void* symbol, size_t bytes, size_t offset, Copy copy) {
  const std::optional<std::span<char>> variable = findVariable(symbol);
  if (!variable) return {gpuErrorInvalidSymbol};
  if (offset > variable->size() || bytes > variable->size() - offset) return {gpuErrorInvalidValue};
  return copy(variable->data() + offset);
}

Operation copyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset) {
  return copySymbol(symbol, bytes, offset, [&](char* to) { return copyOperation(to, from, bytes); });
}

Operation copyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset) {
  return copySymbol(symbol, bytes, offset, [&](char* from) { return copyOperation(to, from, bytes); });
}

}  // namespace

Operation fillElements(void* to, uint32_t value, size_t count, size_t elementBytes) {
  return fillBox({to, count * elementBytes}, {count * elementBytes, 1, 1}, value, elementBytes);
}

gpuError_t thenWait(gpuError_t error, gpuStream_t stream) { return error ? error : gpuStreamSynchronize(stream); }

Operation copyOperation(void* to, const void* from, size_t bytes) {
  return copyBox({to, bytes}, {from, bytes}, {bytes, 1, 1});
}

Operation copyOperation(const gpuMemcpy3DParms* copy) {
  if (!copy) return {gpuErrorInvalidValue};
  gpuMemcpy3DParms flat = *copy;
  if (copy->srcArray || copy->dstArray) {
    if (!resolveArrays(flat)) return {gpuErrorInvalidValue};
    copy = &flat;
  }
  return directed(copy->kind, copyBox({copy->dstPtr, copy->dstPos}, {copy->srcPtr, copy->srcPos}, copy->extent));
}

Operation fillOperation(const gpuMemsetParams& fill) {
  if (fill.elementSize != 1 && fill.elementSize != 2 && fill.elementSize != 4) return {gpuErrorInvalidValue};
  const size_t width = fill.width * fill.elementSize;
  return fillBox({fill.dst, fill.height > 1 ? fill.pitch : width}, {width, fill.height, 1}, fill.value,
                 fill.elementSize);
}

}  // namespace portfarm

using namespace portfarm;

gpuError_t gpuMemcpyAsync(void* to, const void* from, size_t bytes, gpuMemcpyKind kind, gpuStream_t stream) {
  return submit(stream, directed(kind, copyOperation(to, from, bytes)));
}

gpuError_t gpuMemcpy(void* to, const void* from, size_t bytes, gpuMemcpyKind kind) {
  return thenWait(gpuMemcpyAsync(to, from, bytes, kind, nullptr));
}

gpuError_t gpuMemcpyPeerAsync(void* to, int toDevice, const void* from, int fromDevice, size_t bytes,
                              gpuStream_t stream) {
  const gpuError_t error = std::max(checkDevice(toDevice), checkDevice(fromDevice));
  return error ? error : submit(stream, copyOperation(to, from, bytes));
}

gpuError_t gpuMemcpyPeer(void* to, int toDevice, const void* from, int fromDevice, size_t bytes) {
  return thenWait(gpuMemcpyPeerAsync(to, toDevice, from, fromDevice, bytes, nullptr));
}

gpuError_t gpuMemcpy2DAsync(void* to, size_t toPitch, const void* from, size_t fromPitch, size_t width, size_t height,
                            gpuMemcpyKind kind, gpuStream_t stream) {
  return submit(stream, directed(kind, copyBox({to, toPitch}, {from, fromPitch}, {width, height, 1})));
}

gpuError_t gpuMemcpy2D(void* to, size_t toPitch, const void* from, size_t fromPitch, size_t width, size_t height,
                       gpuMemcpyKind kind) {
  return thenWait(gpuMemcpy2DAsync(to, toPitch, from, fromPitch, width, height, kind, nullptr));
}

gpuError_t gpuMemcpy3DAsync(const gpuMemcpy3DParms* copy, gpuStream_t stream) {
  return submit(stream, copyOperation(copy));
}
gpuError_t gpuMemcpy3D(const gpuMemcpy3DParms* copy) { return submitAndWait(copyOperation(copy)); }

gpuError_t gpuMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes, size_t offset, gpuMemcpyKind,
                                  gpuStream_t stream) {
  return submit(stream, copyToSymbol(symbol, from, bytes, offset));
}

gpuError_t gpuMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset, gpuMemcpyKind) {
  return submitAndWait(copyToSymbol(symbol, from, bytes, offset));
}

gpuError_t gpuMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset, gpuMemcpyKind,
                                    gpuStream_t stream) {
  return submit(stream, copyFromSymbol(to, symbol, bytes, offset));
}

gpuError_t gpuMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset, gpuMemcpyKind) {
  return submitAndWait(copyFromSymbol(to, symbol, bytes, offset));
}

gpuError_t gpuGetSymbolAddress(void** address, const void* symbol) {
  const std::optional<std::span<char>> variable = findVariable(symbol);
  return variable ? give(address, variable->data()) : report(gpuErrorInvalidSymbol);
}

gpuError_t gpuGetSymbolSize(size_t* bytes, const void* symbol) {
  const std::optional<std::span<char>> variable = findVariable(symbol);
  return variable ? give(bytes, variable->size()) : report(gpuErrorInvalidSymbol);
}

gpuError_t gpuMemsetAsync(void* to, int value, size_t bytes, gpuStream_t stream) {
  return submit(stream, fillElements(to, value, bytes, 1));
}

gpuError_t gpuMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height, gpuStream_t stream) {
  return submit(stream, fillBox({to, pitch}, {width, height, 1}, value, 1));
}

gpuError_t gpuMemset3DAsync(gpuPitchedPtr to, int value, gpuExtent extent, gpuStream_t stream) {
  return submit(stream, fillBox({to, gpuPos{}}, extent, value, 1));
}

gpuError_t gpuMemset(void* to, int value, size_t bytes) { return gpuMemsetAsync(to, value, bytes, nullptr); }
gpuError_t gpuMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return gpuMemset2DAsync(to, pitch, value, width, height, nullptr);
}
gpuError_t gpuMemset3D(gpuPitchedPtr to, int value, gpuExtent extent) {
  return gpuMemset3DAsync(to, value, extent, nullptr);
}

gpuChannelFormatDesc gpuCreateChannelDesc(int x, int y, int z, int w, gpuChannelFormatKind kind) {
  return {x, y, z, w, kind};
}
