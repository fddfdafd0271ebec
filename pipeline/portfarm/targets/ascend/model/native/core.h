// One core as it runs a kernel: its unified buffer, its queues, and what each of its pipes knows of the others.
#pragma once

#include <array>
#include <deque>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "matmul.h"
#include "numbers.h"
#include "report.h"

// The plugin keeps these up to date: the line of device code that is running, and a count of scalar arithmetic.
extern "C" const char* portfarm_ascend_site;
extern "C" uint64_t portfarm_ascend_scalars;

namespace portfarm::ascend {

constexpr uint32_t kBlockBytes = 32, kRepeatBytes = 256;
constexpr uint32_t kBufferBytes = 184 * 1024 - 256;  // What is left of 192 KiB after CANN's own reserves.
constexpr uint32_t kEvents = 8, kMostBuffers = 64;
constexpr uint8_t kPoison = 0x5a;

constexpr uint64_t stepsOf(uint64_t amount, uint64_t step) { return (amount + step - 1) / step; }
constexpr uint64_t roundedUp(uint64_t amount, uint64_t step) { return stepsOf(amount, step) * step; }

// For each pipe, how many of its instructions are known to have finished.
using Clock = std::array<uint32_t, kPipes>;

struct Buffer {
  enum State : uint8_t { kFree, kHeld, kQueued };
  uint32_t at, end;
  int queue;
  State state = kFree;
  uint32_t lease = 0;
  Pipe writer = kVector, reader = kVector;
  int event = -1;  // The flag that the next DeQue or AllocTensor waits for.
  const char* site = nullptr;
};

struct Queue {
  Pipe writer, reader;
  AscendC::TPosition position;
  int depth, first, count, cursor = 0;
  std::deque<int> waiting = {};
};

struct Flag {
  std::optional<Clock> set;
  bool taken = false;
  const char* site = nullptr;
};

// What starts afresh with each block.
struct CoreState {
  bool cube = false;
  uint32_t block = 0, subBlock = 0, number = 0;  // The last is unique in the launch.
  Work work;
  const char* waitsAt = nullptr;  // The line of its SyncAll.

  uint32_t allocated = 0, prepared = 0;
  bool pipeIsOpen = false;
  std::vector<Buffer> buffers;
  std::vector<Queue> queues;
  size_t firstBuffer = 0, firstQueue = 0;  // Those before belong to pipes that were reset.

  std::vector<Matmul> matmuls;
  void* workspace = nullptr;  // The system's.

  Clock issued = {};
  std::array<Clock, kPipes> known = {};
  Flag flags[kPipes][kPipes][kEvents];

  Atomic atomic = Atomic::kNone;
  Type atomicType = kFloat;
  uint64_t mask[2] = {~0ul, ~0ul};
  bool maskCounts = false;
  std::optional<uint64_t> padding;
  std::optional<float> lastSum;
  std::optional<std::array<std::array<uint8_t, 16>, 2>> comparison;  // Its bits, and which of them are undefined.
  const uint8_t* lastRead = nullptr;                                 // Of global memory.
  uint32_t rereads = 0, flushes = 0;                                 // Since it last wrote there.
  std::unordered_map<uintptr_t, uint64_t> cachedLines;               // When each was loaded.
};

struct Core : CoreState {
  alignas(64) uint8_t bytes[kBufferBytes];
  alignas(64) uint8_t undefined[kBufferBytes];  // Bit for bit, as a comparison's result has a bit an element.
  uint32_t lastUse[2][kPipes][kBufferBytes / kBlockBytes];  // By reading and by writing.

  std::string name() const;
  uint32_t issue(Pipe pipe);
  // Makes `pipe` wait for all that `other` has been given.
  void follow(Pipe pipe, Pipe other);
  // Whether instruction `tick` of `other` is sure to be over before `pipe` goes on. The scalar pipe waits if it may.
  bool isAfter(Pipe pipe, Pipe other, uint32_t tick, bool waits = false);
  // Faults unless the tensor is live, aligned and holds `size` bytes from `offset`. Gives their address.
  uint32_t locate(const char* name, const Local& tensor, uint64_t offset, uint64_t size,
                  uint32_t alignment = kBlockBytes);
  // Notes a use by the instruction last issued on `pipe`, and faults if it is not ordered after the earlier ones.
  void use(const char* name, Pipe pipe, bool write, uint32_t at, uint32_t size, bool waits = false);
  void forget(uint32_t at, uint32_t size);
  void requireDefined(const char* what, uint32_t at, uint32_t size, uint32_t elementSize) const;
  void finish();
};

struct Launch {
  const char* kernel = nullptr;
  uint64_t number = 0;
  uint32_t blocks = 0, cubes = 0, vectors = 0;
  bool mixed = false;
  uint32_t epoch = 0;  // How many SyncAll have passed.
};

extern Core* core;  // Null outside kernels.
extern Launch launch;

Core& running();
std::string coreName(uint32_t number);
const char* pipeName(Pipe pipe);
[[noreturn]] void unordered(const char* name, bool write, const char* memory, Pipe pipe, Pipe other, bool otherWrites);
bool isKernelsOwn(const void* address);

}  // namespace portfarm::ascend
