// How a Matmul is cut up: over the cores, and on each into tiles. Kernels copy it word by word, so it has every field.
#pragma once

#include <stdint.h>

// clang-format off
#define PORTFARM_TILING_FIELDS(F)                                                                                      \
  F(usedCoreNum) F(M) F(N) F(Ka) F(Kb) F(singleCoreM) F(singleCoreN) F(singleCoreK) F(baseM) F(baseN) F(baseK)         \
  F(depthA1) F(depthB1) F(stepM) F(stepN) F(isBias) F(transLength) F(iterateOrder) F(shareMode) F(shareL1Size)         \
  F(shareL0CSize) F(shareUbSize) F(batchM) F(batchN) F(singleBatchM) F(singleBatchN) F(stepKa) F(stepKb)               \
  F(depthAL1CacheUB) F(depthBL1CacheUB) F(dbL0A) F(dbL0B) F(dbL0C) F(ALayoutInfoB) F(ALayoutInfoS) F(ALayoutInfoN)     \
  F(ALayoutInfoG) F(ALayoutInfoD) F(BLayoutInfoB) F(BLayoutInfoS) F(BLayoutInfoN) F(BLayoutInfoG) F(BLayoutInfoD)      \
  F(CLayoutInfoB) F(CLayoutInfoS1) F(CLayoutInfoN) F(CLayoutInfoG) F(CLayoutInfoS2) F(BatchNum) F(mxTypePara)
// clang-format on

namespace AscendC::tiling {
struct TCubeTiling {
#define PORTFARM_FIELD(name) int32_t name = 0;
  PORTFARM_TILING_FIELDS(PORTFARM_FIELD)
#undef PORTFARM_FIELD
};
}  // namespace AscendC::tiling

using AscendC::tiling::TCubeTiling;
