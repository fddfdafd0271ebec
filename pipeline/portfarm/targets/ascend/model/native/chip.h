// The chip that the model stands for, which PORTFARM_ASCEND_SOC may name.
#pragma once

#include <strings.h>

#include <cstdlib>

#include "portfarm/calls.h"
#include "report.h"

namespace portfarm::ascend {

struct Chip {
  const char* name;
  uint32_t cubeCores;  // Each has two vector cores.
  uint64_t memoryBytes, l2Bytes;
};

inline const Chip& chip() {
  static constexpr Chip kChips[] = {
      {"Ascend910B3", 20, 64ul << 30, 192 << 20}, {"Ascend910B1", 24, 64ul << 30, 192 << 20},
      {"Ascend910B2", 24, 64ul << 30, 192 << 20}, {"Ascend910B2C", 24, 64ul << 30, 192 << 20},
      {"Ascend910B4", 20, 32ul << 30, 96 << 20},  {"Ascend910B4-1", 20, 32ul << 30, 168 << 20},
  };
  static const Chip& chosen = []() -> const Chip& {
    const char* name = getenv("PORTFARM_ASCEND_SOC");
    for (const Chip& each : kChips) {
      if (!name || !strcasecmp(name, each.name)) return each;
    }
    lacks(text("the chip %s", name).c_str());
  }();
  return chosen;
}

}  // namespace portfarm::ascend
