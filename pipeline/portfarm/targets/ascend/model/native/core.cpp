// The unified buffer, and the order between a core's pipes.
#include "core.h"

#include <algorithm>

const char* portfarm_ascend_site = "an unknown line";
uint64_t portfarm_ascend_scalars;

namespace portfarm::ascend {
namespace {

void learn(Clock& clock, const Clock& other) {
  for (int pipe = 0; pipe < kPipes; ++pipe) clock[pipe] = std::max(clock[pipe], other[pipe]);
}

Flag& flagOf(Pipe from, Pipe to, int id) {
  if (from == kPipes || to == kPipes) fault("flag", "a flag cannot name PIPE_ALL");
  if (id < 0 || id >= int(kEvents)) fault("flag", "event ids run from 0 to %u, and this is %d", kEvents - 1, id);
  return running().flags[from][to][id];
}

}  // namespace

Core* core;
Launch launch;

Core& running() {
  if (!core) fault("launch", "the host called a function of device code");
  return *core;
}

const char* pipeName(Pipe pipe) { return std::array{"S", "V", "MTE2", "MTE3", "FIX"}[pipe]; }

std::string coreName(uint32_t number) {
  const uint32_t perBlock = launch.cubes + launch.vectors, block = number / perBlock, place = number % perBlock;
  if (place < launch.cubes) return text("cube core %u", block);
  return text("vector core %u", block * launch.vectors + place - launch.cubes);
}

std::string Core::name() const { return coreName(number); }

uint32_t Core::issue(Pipe pipe) {
  learn(known[pipe], known[kScalar]);
  return ++issued[pipe];
}

void Core::follow(Pipe pipe, Pipe other) {
  learn(known[pipe], known[other]);
  known[pipe][other] = issued[other];
}

bool Core::isAfter(Pipe pipe, Pipe other, uint32_t tick, bool waits) {
  if (other == kScalar || (other == pipe && pipe != kCopyIn && pipe != kCopyOut)) return true;
  if (waits) known[pipe][other] = std::max(known[pipe][other], tick);
  return tick <= known[pipe][other] || (other == pipe && tick == issued[pipe]);
}

void unordered(const char* name, bool write, const char* memory, Pipe pipe, Pipe other, bool otherWrites) {
  const std::string remedy = pipe == other ? text("PipeBarrier<PIPE_%s>", pipeName(pipe))
                                           : text("a queue, or the flag %s_%s", pipeName(other), pipeName(pipe));
  fault("synchronisation", "%s %s %s that the %s pipe may still be %s; it needs %s", name, write ? "writes" : "reads",
        memory, pipeName(other), otherWrites ? "writing" : "reading", remedy.c_str());
}

uint32_t Core::locate(const char* name, const Local& tensor, uint64_t offset, uint64_t size, uint32_t alignment) {
  if (tensor.buffer == Local::kUnset) fault("queue", "%s is given a LocalTensor that has no buffer", name);
  if (tensor.buffer >= 0) {
    const size_t index = tensor.buffer;
    if (index < firstBuffer || index >= buffers.size()) fault("queue", "%s uses a tensor whose TPipe is gone", name);
    if (buffers[index].state == Buffer::kFree || buffers[index].lease != tensor.lease) {
      fault("queue", "%s uses a tensor after FreeTensor", name);
    }
  }
  if (tensor.at % alignment) {
    fault("alignment", "%s needs a tensor on a %u-byte boundary, and this one is %lu bytes past one", name, alignment,
          tensor.at % alignment);
  }
  const uint64_t end = tensor.at + offset + size;
  if (end > tensor.end) fault("local-bounds", "%s goes %lu bytes past the end of its buffer", name, end - tensor.end);
  if (tensor.end > prepared) {
    const uint32_t first = prepared / kBlockBytes, last = stepsOf(tensor.end, kBlockBytes);
    for (auto& kind : lastUse) {
      for (uint32_t* ticks : kind) std::fill(ticks + first, ticks + last, 0);
    }
    forget(prepared, last * kBlockBytes - prepared);
    prepared = last * kBlockBytes;
  }
  return tensor.at + offset;
}

void Core::use(const char* name, Pipe pipe, bool write, uint32_t at, uint32_t size, bool waits) {
  const uint32_t first = at / kBlockBytes, last = stepsOf(at + size, kBlockBytes);
  for (const Pipe other : {kVector, kCopyIn, kCopyOut, kCube}) {
    if (issued[other] <= known[pipe][other] || (other == pipe && pipe == kVector)) continue;
    for (const bool otherWrites : {true, false}) {
      if (!write && !otherWrites) continue;
      uint32_t latest = 0;
      for (uint32_t block = first; block < last; ++block) latest = std::max(latest, lastUse[otherWrites][other][block]);
      if (!isAfter(pipe, other, latest, waits)) unordered(name, write, "a tensor", pipe, other, otherWrites);
    }
  }
  std::fill(lastUse[write][pipe] + first, lastUse[write][pipe] + last, issued[pipe]);
}

void Core::forget(uint32_t at, uint32_t size) {
  memset(bytes + at, kPoison, size);
  memset(undefined + at, 0xff, size);
}

void Core::requireDefined(const char* what, uint32_t at, uint32_t size, uint32_t elementSize) const {
  uint8_t any = 0;
  for (uint32_t i = 0; i < size; ++i) any |= (undefined + at)[i];
  if (!any) return;
  const uint8_t* found = std::find_if(undefined + at, undefined + at + size, [](uint8_t bits) { return bits; });
  fault("uninitialised", "%s an undefined value (element %ld of %u): nothing wrote it, or what it was computed from",
        what, (found - undefined - at) / elementSize, size / elementSize);
}

void Core::finish() {
  if (pipeIsOpen) closePipe();
  for (int from = 0; from < kPipes; ++from) {
    for (int to = 0; to < kPipes; ++to) {
      for (const Flag& flag : flags[from][to]) {
        if (!flag.set) continue;
        portfarm_ascend_site = flag.site;
        fault("flag", "nothing waits for this %s_%s flag, so it is still set when the next kernel starts",
              pipeName(Pipe(from)), pipeName(Pipe(to)));
      }
    }
  }
  if (atomic != Atomic::kNone) warn("atomic", "the kernel ends without SetAtomicNone, which may affect the next one");
}

int freeEvent(Pipe from, Pipe to, bool take) {
  for (uint32_t id = 0; id < kEvents; ++id) {
    Flag& flag = flagOf(from, to, id);
    if (flag.taken) continue;
    flag.taken = take;
    return id;
  }
  fault("queue", "all %u events of %s_%s are taken: the queues of one position may cycle through no more buffers",
        kEvents, pipeName(from), pipeName(to));
}

void releaseEvent(Pipe from, Pipe to, int id) { flagOf(from, to, id).taken = false; }

void setFlag(Pipe from, Pipe to, int id) {
  Flag& flag = flagOf(from, to, id);
  if (flag.set) {
    fault("flag", "%s_%s flag %d is set again with no wait since %s", pipeName(from), pipeName(to), id, flag.site);
  }
  flag.set = core->known[from];
  learn(*flag.set, core->known[kScalar]);
  (*flag.set)[from] = core->issued[from];
  flag.site = portfarm_ascend_site;
}

void waitFlag(Pipe from, Pipe to, int id) {
  Flag& flag = flagOf(from, to, id);
  if (!flag.set) fault("flag", "nothing has set %s_%s flag %d, so the core hangs", pipeName(from), pipeName(to), id);
  learn(core->known[to], *flag.set);
  flag.set.reset();
}

void barrier(Pipe pipe) {
  Core& self = running();
  if (pipe == kPipes) return self.known.fill(self.issued);
  self.known[pipe][pipe] = self.issued[pipe];
}

}  // namespace portfarm::ascend
