// What device code does to memory, and where in the source.
#pragma once

#include "lower/passes.h"

namespace portfarm {

struct MemoryUse {
  Instruction* instruction;
  Value *pointer, *bytes;
  Align alignment;
  Site::Kind kind;
  const Value* origin;  // The variable, argument or loaded pointer that it starts from.
};

// The thread's own state, and the block of the kernel's arguments.
bool isSelf(const Value* value);
bool isKernelArguments(const Value* value);
// Where among the kernel's arguments its pointer came from.
std::optional<int64_t> argumentOf(const MemoryUse& use);

// None for the emulator's own state, the kernel's arguments and constants.
SmallVector<MemoryUse, 2> memoryUsesOf(Instruction& instruction);

// Numbers sites. The copies that unrolling has made of one access share a number.
class SiteTable {
 public:
  explicit SiteTable(Sites& sites) : sites_(sites) {}
  uint32_t add(const Instruction& instruction, Site site = {}, const Value* origin = nullptr);
  uint32_t add(const MemoryUse& use);

 private:
  Sites& sites_;
  std::map<std::tuple<const void*, const Value*, unsigned, uint64_t>, uint32_t> known_;
};

}  // namespace portfarm
