// What the model tells the farm: faults, gaps, warnings, and the work that each kernel did.
#pragma once

#include <cstdint>
#include <string>

namespace portfarm::ascend {

struct Work {
  uint64_t bytesRead = 0, bytesWritten = 0;
  uint64_t vectorInstructions = 0, vectorOperations = 0;  // An operation is one repeat, of up to 256 bytes.
  uint64_t scalarOperations = 0, scalarAccesses = 0;
  uint64_t cubeOperations = 0;  // One is a product of 16 x 16 fractals.

  // A rough measure of a core's load, for the balance between cores.
  uint64_t load() const {
    return (bytesRead + bytesWritten) / 256 + vectorOperations + scalarAccesses + cubeOperations;
  }
  void operator+=(const Work& other);
};

[[gnu::format(printf, 1, 2)]] std::string text(const char* format, ...);
// Ends the process because the program broke `rule`. Within a kernel, it names the kernel, line and core.
[[noreturn, gnu::format(printf, 2, 3)]] void fault(const char* rule, const char* format, ...);
// Tells of it once for each line of source.
[[gnu::format(printf, 2, 3)]] void warn(const char* rule, const char* format, ...);

// `busiest` is the load of the core that had most.
void countLaunch(const char* kernel, uint32_t cores, const Work& work, uint64_t busiest);
// Keeps a sample of a copy to the host, in the emulator's format.
void keepCopy(const char* kernel, uint64_t launch, const uint8_t* bytes, size_t size);

}  // namespace portfarm::ascend
