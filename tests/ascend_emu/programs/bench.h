// What the test programs share: scenarios that the command line picks, and tensors of global and local memory.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "acl/acl.h"
#include "kernel_operator.h"

using namespace AscendC;

struct Scenario {
  static inline const Scenario* last;
  const char* name;
  void (*run)();
  const Scenario* earlier = last;
  Scenario(const char* name, void (*run)()) : name(name), run(run) { last = this; }
};

#define SCENARIO(name)                                 \
  static void host_##name();                           \
  static Scenario scenario_##name(#name, host_##name); \
  static void host_##name()

constexpr size_t kFloats = 4096, kBytes = kFloats * sizeof(float);
inline aclrtStream stream;
// The input holds 0, 1, 2 and so on. Nothing has written the output.
inline uint8_t *input, *output;
inline float results[kFloats];

inline void finish() {
  aclrtSynchronizeStream(stream);
  aclrtMemcpy(results, kBytes, output, kBytes, ACL_MEMCPY_DEVICE_TO_HOST);
}

#define KERNEL(name, blocks)                                          \
  extern "C" __global__ __aicore__ void name(GM_ADDR x, GM_ADDR y);   \
  SCENARIO(name) {                                                    \
    name<<<blocks, nullptr, stream>>>(input, output);                 \
    finish();                                                         \
  }                                                                   \
  extern "C" __global__ __aicore__ void name(GM_ADDR x, GM_ADDR y)

template <class T = float>
__aicore__ inline GlobalTensor<T> global(GM_ADDR address) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address));
  return tensor;
}

// Each slot has 4,096 bytes of its own.
template <class T = float>
__aicore__ inline LocalTensor<T> local(uint32_t slot) {
  return LocalTensor<T>(TPosition::VECCALC, slot * 4096, 4096 / sizeof(T));
}

__aicore__ inline LocalTensor<float> loaded(uint32_t slot, GM_ADDR from, uint32_t count = 1024) {
  DataCopy(local(slot), global(from), count);
  PipeBarrier<PIPE_ALL>();
  return local(slot);
}

// Runs the scenario that is named, or all of them.
int main(int count, char** names) {
  aclInit(nullptr);
  aclrtSetDevice(0);
  aclrtCreateStream(&stream);
  aclrtMalloc(reinterpret_cast<void**>(&input), kBytes, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMalloc(reinterpret_cast<void**>(&output), kBytes, ACL_MEM_MALLOC_HUGE_FIRST);
  for (size_t i = 0; i < kFloats; ++i) results[i] = i;
  aclrtMemcpy(input, kBytes, results, kBytes, ACL_MEMCPY_HOST_TO_DEVICE);
  for (const Scenario* each = Scenario::last; each; each = each->earlier) {
    if (count == 1 || !strcmp(each->name, names[1])) each->run();
  }
}
