// What moves data on a core: the copy pipes, and the scalar unit's loads and stores.
#include "memory.h"

namespace portfarm::ascend {
namespace {

constexpr uint64_t kWindowBytes = 256 << 10;
constexpr uint64_t kMostBlocks = 4095, kLongestPadded = 2097151;

const char* checked(const Transfer& transfer, Type type) {
  const char* name = transfer.padded ? "DataCopyPad" : "DataCopy";
  if (transfer.blocks > kMostBlocks) fault("parameter", "%s takes at most 4095 blocks, not %lu", name, transfer.blocks);
  if (transfer.padded && (transfer.length > kLongestPadded || transfer.length % sizeOf(type))) {
    fault("parameter", "DataCopyPad's length of %lu bytes is too long, or not of whole elements", transfer.length);
  }
  if (std::max(transfer.left, transfer.right) * sizeOf(type) > kBlockBytes) {
    fault("parameter", "DataCopyPad pads each side with at most 32 bytes");
  }
  return name;
}

template <class Wide>
void combine(Atomic kind, Type type, uint8_t* to, const uint8_t* from, size_t count) {
  std::vector<Wide> a(count), b(count);
  widen(a.data(), to, type, count);
  widen(b.data(), from, type, count);
  for (size_t i = 0; i < count; ++i) {
    a[i] = kind == Atomic::kAdd ? a[i] + b[i] : kind == Atomic::kMax ? std::max(a[i], b[i]) : std::min(a[i], b[i]);
  }
  narrow(to, a.data(), type, count);
}

// How many undefined bytes end the block before `end`, if it is not all undefined. DataCopy cannot leave them out.
uint32_t fillerBefore(uint32_t end) {
  uint32_t count = 0;
  while (count < kBlockBytes && core->undefined[end - count - 1] == 0xff) ++count;
  return count % kBlockBytes;
}

void* accessLocal(uint32_t at, uint64_t size, bool write, bool synchronised) {
  if (at + size > core->prepared) fault("local-bounds", "a scalar access lies outside every buffer");
  core->use("a scalar access", kScalar, write, at, size, synchronised);
  if (write) {
    memset(core->undefined + at, 0, size);
  } else {
    core->requireDefined("the scalar unit reads", at, size, size);
  }
  return core->bytes + at;
}

}  // namespace

void requireAligned(const char* name, const void* address, Type type) {
  if (reinterpret_cast<uintptr_t>(address) % sizeOf(type) == 0) return;
  fault("alignment", "%s needs an address of global memory that is aligned to its %s", name, nameOf(type));
}

void storeGlobal(const char* name, Pipe pipe, Place place, const uint8_t* bytes, uint64_t size, Atomic atomic,
                 Type type) {
  useGlobal(name, pipe, place, size, bytes, atomic != Atomic::kNone);
  core->work.bytesWritten += size;
  if (atomic == Atomic::kNone) {
    memcpy(place.bytes(), bytes, size);
    memset(place.defined(), 1, size);
  } else if (!place.isDefined(size)) {
    fault("uninitialised", "an atomic copy combines with global memory that nothing wrote");
  } else {
    (isFloating(type) ? combine<float> : combine<int64_t>)(atomic, type, place.bytes(), bytes, size / sizeOf(type));
  }
}

uint64_t roundedDown(uint64_t bytes) {
  if (bytes % kBlockBytes) {
    warn("rounding", "DataCopy rounds %lu bytes down to %lu; DataCopyPad copies a tail", bytes, bytes & -32);
  }
  return bytes & -32;
}

void setPadding(const void* value, uint32_t size) { memcpy(&running().padding.emplace(), value, std::min(size, 8u)); }

void setAtomic(Atomic kind, Type type) {
  requireType("an atomic copy", type, {kI8, kI16, kI32, kHalf, kBrain, kFloat});
  running().atomic = kind;
  core->atomicType = type;
}

void copyIn(const Local& to, const void* from, const Transfer& transfer) {
  Core& self = running();
  const char* name = checked(transfer, to.type);
  if (self.cube || !transfer.blocks || !transfer.length) return;
  if (!transfer.padded) requireAligned(name, from, to.type);
  const uint32_t size = sizeOf(to.type), left = transfer.left * size;
  const uint64_t length = transfer.length, whole = roundedUp(left + length + transfer.right * size, kBlockBytes);
  // With no padding asked for, what fills the last block is not the padding's value.
  if (transfer.padding) setPadding(transfer.padding, size);
  const bool fills = self.padding && (transfer.left || transfer.right);
  if (fills && size == 8 && *self.padding) fault("parameter", "DataCopyPad pads 64-bit types only with 0");
  self.issue(kCopyIn);
  for (uint64_t block = 0; block < transfer.blocks; ++block) {
    const uint32_t at = self.locate(name, to, block * (whole + transfer.localGap), whole);
    const Place source =
        locateGlobal(name, static_cast<const char*>(from) + block * (length + transfer.globalGap), length, false);
    useGlobal(name, kCopyIn, source, length, nullptr);
    self.use(name, kCopyIn, true, at, whole);
    for (const auto& [start, end] : {std::pair<uint64_t, uint64_t>{0, left}, {left + length, whole}}) {
      self.forget(at + start, end - start);
      for (uint64_t i = start; fills && i < end; i += size) memcpy(self.bytes + at + i, &*self.padding, size);
      if (fills) memset(self.undefined + at + start, 0, end - start);
    }
    memcpy(self.bytes + at + left, source.bytes(), length);
    const uint8_t* defined = source.defined();
    uint8_t* undefined = self.undefined + at + left;
    for (uint64_t i = 0; i < length; ++i) undefined[i] = defined[i] - 1;
  }
  self.work.bytesRead += transfer.blocks * length;
}

void copyOut(void* to, const Local& from, const Transfer& transfer) {
  Core& self = running();
  const char* name = checked(transfer, from.type);
  if (self.cube || !transfer.blocks || !transfer.length) return;
  const bool atomic = self.atomic != Atomic::kNone;
  if (atomic && self.atomicType != from.type) {
    fault("type", "%s copies %s while atomics are set for %s", name, nameOf(from.type), nameOf(self.atomicType));
  }
  if (!transfer.padded || atomic) requireAligned(name, to, from.type);
  const uint64_t length = transfer.length, whole = roundedUp(length, kBlockBytes);
  self.issue(kCopyOut);
  for (uint64_t block = 0; block < transfer.blocks; ++block) {
    const uint32_t at = self.locate(name, from, block * (whole + transfer.localGap), length);
    const Place place =
        locateGlobal(name, static_cast<char*>(to) + block * (length + transfer.globalGap), length, true);
    self.use(name, kCopyOut, false, at, length);
    const uint32_t filler = transfer.padded || atomic ? 0 : fillerBefore(at + length);
    self.requireDefined("a copy to global memory carries", at, length - filler, sizeOf(from.type));
    storeGlobal(name, kCopyOut, place, self.bytes + at, length, self.atomic, from.type);
    if (!filler) continue;
    memset(place.defined() + length - filler, 0, filler);
    warn("uninitialised", "DataCopy fills its last block with %u undefined bytes; DataCopyPad copies a tail", filler);
  }
}

void copyWithin(const Local& to, const Local& from, uint32_t blocks, uint32_t length, uint32_t fromGap,
                uint32_t toGap) {
  Core& self = running();
  const char* name = checked({blocks, length, 0, 0}, to.type);
  if (self.cube || !blocks || !length) return;
  self.issue(kVector);
  for (uint64_t block = 0; block < blocks; ++block) {
    const uint32_t source = self.locate(name, from, block * (length + fromGap), length);
    const uint32_t at = self.locate(name, to, block * (length + toGap), length);
    if (at > source && at < source + length) fault("overlap", "DataCopy overwrites its source before it has read it");
    self.use(name, kVector, false, source, length);
    self.use(name, kVector, true, at, length);
    memmove(self.bytes + at, self.bytes + source, length);
    memmove(self.undefined + at, self.undefined + source, length);
  }
  self.work.vectorInstructions += 1;
  self.work.vectorOperations += blocks * stepsOf(length, kRepeatBytes);
}

void* elementAddress(const Local& tensor, uint64_t offset, uint32_t size, bool synchronised) {
  const uint32_t at = running().locate("a scalar access", tensor, offset, size, 1);
  return reinterpret_cast<void*>(localWindows() + synchronised * kWindowBytes + at);
}

void* scalarAccess(const void* address, uint64_t size, bool write) {
  Core& self = running();
  const char* name = "a scalar access";
  self.work.scalarAccesses += 1;
  self.work.scalarOperations += 1;
  self.issue(kScalar);
  if (const uintptr_t at = reinterpret_cast<uintptr_t>(address) - localWindows(); at < 2 * kWindowBytes) {
    return accessLocal(at % kWindowBytes, size, write, at >= kWindowBytes);
  }
  const Place place = locateGlobal(name, address, size, write);
  useGlobal(name, kScalar, place, size, write ? place.bytes() : nullptr, false, true);
  (write ? self.work.bytesWritten : self.work.bytesRead) += size;
  if (write) memset(place.defined(), 1, size);
  // A structure that is copied whole may have holes.
  if (size <= 8 && !place.isDefined(size))
    fault("uninitialised", "the scalar unit reads global memory that nothing wrote");
  return place.bytes();
}

extern "C" void* portfarm_ascend_access(void* address, uint64_t size, uint64_t write) {
  const bool plain = !core || !size || (!isDeviceAddress(address) && isKernelsOwn(address));
  return plain ? address : scalarAccess(address, size, write);
}

}  // namespace portfarm::ascend
