// A Matmul object as its core runs it, and the rules that it shares with the host's tiling.
#pragma once

#include <string>
#include <vector>

#include "portfarm/cube_calls.h"

namespace portfarm::ascend {

constexpr int32_t kFractal = 16;

struct Matmul {
  struct Matrix {
    const void* address = nullptr;
    bool transposed = false;
  };

  MatmulKind kind;
  TCubeTiling tiling;  // With the shapes that the kernel has set since.
  int32_t resultPitch = 0;
  Matrix operands[3] = {};
  int64_t tiles = 0;  // How many Iterate has given.

  // The last tile, which lies in L0C. Integers and floats each have their own.
  int32_t top = 0, left = 0, height = 0, width = 0;
  std::vector<float> sums = {};
  std::vector<int64_t> wholeSums = {};
};

// Each says what is wrong, or is empty.
std::string checkTypes(const MatmulKind& kind, bool bias);
std::string checkTiling(const MatmulKind& kind, const TCubeTiling& tiling);
std::string checkRoom(const MatmulKind& kind, const TCubeTiling& tiling);

}  // namespace portfarm::ascend
