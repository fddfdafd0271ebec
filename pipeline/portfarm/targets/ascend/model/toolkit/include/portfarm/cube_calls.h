// What the headers of Matmul and of its tiling ask of the model's library.
#pragma once

#include "kernel_tiling/kernel_tiling.h"
#include "portfarm/calls.h"

enum class CubeFormat { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR };

namespace portfarm::ascend {

constexpr uint32_t kSystemWorkspaceBytes = 16 << 20;
constexpr int32_t kL1Bytes = 512 << 10, kL0Bytes = 64 << 10, kL0cBytes = 128 << 10, kBiasTableBytes = 1024;
constexpr int32_t kUnifiedBytes = (192 << 10) - 256;

struct MatrixKind {
  AscendC::TPosition position = AscendC::TPosition::GM;
  CubeFormat format = CubeFormat::ND;
  Type type = Type::kFloat;
  bool mayTranspose = false;
};

struct MatmulKind {
  MatrixKind a, b, c, bias;
  bool served = false;    // A vector core calls it, and its cube core does the work.
  bool longRows = false;  // CANN's intrinsicsCheck.
};

enum class Operand : uint8_t { kA, kB, kBias };

struct Extent {
  int32_t m = -1, n = -1, k = -1;  // One that is -1 is not given.
};

// Whether the running core goes on past REGIST_MATMUL_OBJ.
bool callsMatmul(bool served, const void* workspace);
int openMatmul(const MatmulKind& kind, const TCubeTiling* tiling);
void setPitches(int matmul, int32_t m, int32_t n, int32_t ka, int32_t kb, int32_t ofResult);
void setExtent(int matmul, Extent extent);
void setOperand(int matmul, Operand operand, const void* address, bool transposed);
void dropBias(int matmul);
bool nextTile(int matmul, bool accumulates);
void storeTile(int matmul, void* to, uint8_t atomic, bool packed, bool waits);
void storeTile(int matmul, const Local& to, uint8_t atomic, bool packed);
void storeAllTiles(int matmul, void* to, uint8_t atomic, bool packed, bool waits);
void awaitMatmul(int matmul);
void endMatmul(int matmul);

struct TilingRequest {
  MatmulKind kind;
  Extent shape, single, base, alignment, leastSingle, mostSingle, leastBase, mostBase;
  int32_t wholeM = -1, wholeN = -1, wholeKa = -1, wholeKb = -1;
  int32_t cores = 1, l1Bytes = kL1Bytes, l0cBytes = kL0cBytes, unifiedBytes = kUnifiedBytes;
  bool bias = false, splitsK = false, acrossFirst = false;
};

// False if no tiling meets the request.
bool chooseTiling(const TilingRequest& request, TCubeTiling& tiling);
uint32_t cubeCores();
uint64_t globalBytes();
uint64_t l2Bytes();

}  // namespace portfarm::ascend
