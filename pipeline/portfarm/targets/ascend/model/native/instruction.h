// One instruction of the vector unit: which elements of its operands it meets, and whether it may.
#pragma once

#include "core.h"

namespace portfarm::ascend {

// Elements that lie side by side in every operand.
struct Run {
  uint64_t index;  // Of the first, counting every lane of every repeat.
  uint32_t count;
  uint32_t at[3];
};

class Instruction {
 public:
  // The first operand is the destination. One that is null, such as a scalar, takes no part.
  Instruction(const char* name, const Shape& shape, std::array<const Local*, 3> operands);

  // Faults if the destination overlaps a source in a way that the chip forbids.
  void checkOverlap() const;
  // Checks and notes a use of some other operand. Gives the address.
  uint32_t use(const Local& tensor, uint64_t offset, uint64_t size, bool write, uint32_t alignment = kBlockBytes) const;
  void requireApart(uint32_t at, uint32_t size, const char* what) const;

  std::vector<Run> runs;  // None on a cube core, which skips vector instructions.
  uint32_t lanes;
  uint64_t repeats = 0;

 private:
  void addRepeats(const Shape& shape, const uint64_t mask[2], uint64_t count);
  void addRun(uint64_t index, uint64_t count, const uint64_t offsets[3]);

  const char* name_;
  std::array<const Local*, 3> operands_;
  bool accumulates_ = false;
};

// Makes each element of the destination undefined if any bit of `marks` is set for it.
void spreadUndefined(uint32_t to, uint32_t size, const uint8_t* marks, size_t count);
// Sets the mark of each element that has an undefined bit.
void markUndefined(uint8_t* marks, uint32_t from, uint32_t size, size_t count);

}  // namespace portfarm::ascend
