// Which tilings of a Matmul the cube unit takes, and the choice of one.
#include <algorithm>

#include "chip.h"
#include "core.h"

namespace portfarm::ascend {
namespace {

// The elements of K in one fractal's row, or in two of float.
int32_t depthStep(const MatmulKind& kind) { return kind.a.type == kI8 ? 2 * kFractal : kFractal; }
int32_t given(int32_t value, int32_t otherwise) { return value == -1 ? otherwise : value; }

int64_t l1Need(const MatmulKind& kind, const TCubeTiling& t) {
  const int64_t tiles = int64_t(t.baseM) * t.depthA1 + int64_t(t.baseN) * t.depthB1;
  return tiles * t.baseK * sizeOf(kind.a.type) + t.isBias * t.baseN * sizeOf(kind.bias.type);
}

// What one core may take of an axis, for each count of cores along it.
std::vector<int32_t> sharesOf(const TilingRequest& request, int32_t Extent::* axis, int32_t parts) {
  const int32_t whole = request.shape.*axis;
  if (request.single.*axis != -1) return {std::min(whole, request.single.*axis)};
  const int32_t step = std::max({depthStep(request.kind), request.alignment.*axis, request.base.*axis});
  const int32_t most = given(request.mostSingle.*axis, whole), least = std::min(whole, request.leastSingle.*axis);
  std::vector<int32_t> shares;
  for (int32_t count = 1; count <= parts; ++count) {
    const int32_t share = std::min<int64_t>(whole, roundedUp(stepsOf(whole, count), step));
    shares.push_back(std::max(std::min(share, most), least));
  }
  return shares;
}

// Takes the split on which the busiest core is done soonest: at 4,096 products or 32 elements loaded in a cycle.
void splitOverCores(const TilingRequest& request, TCubeTiling& t) {
  double best = INFINITY;
  for (const int32_t k : sharesOf(request, &Extent::k, request.splitsK ? request.cores : 1)) {
    for (const int32_t n : sharesOf(request, &Extent::n, request.cores)) {
      for (const int32_t m : sharesOf(request, &Extent::m, request.cores)) {
        const int64_t parts = stepsOf(request.shape.m, m) * stepsOf(request.shape.n, n) * stepsOf(request.shape.k, k);
        // Kernels commonly take one part for each core, so more parts than cores are a last resort.
        const double cost =
            (double(m) * n / 4096 + (double(m) + n) / 32) * k * (parts > request.cores ? 1e9 * parts : 1);
        if (cost >= best) continue;
        best = cost;
        t.usedCoreNum = std::min<int64_t>(parts, request.cores);
        t.singleCoreM = m, t.singleCoreN = n, t.singleCoreK = k;
      }
    }
  }
}

void splitIntoTiles(const TilingRequest& request, TCubeTiling& t) {
  const int32_t size = sizeOf(request.kind.a.type);
  auto side = [&](int32_t Extent::* axis, int32_t single, int64_t most, int32_t step) {
    most = std::min<int64_t>({most, given(request.mostBase.*axis, INT32_MAX), int64_t(roundedUp(single, step))});
    return given(request.base.*axis, std::max<int64_t>({most / step * step, request.leastBase.*axis, step}));
  };
  const bool local = request.kind.c.position != AscendC::TPosition::GM;
  const int32_t sums = std::min(request.l0cBytes, local ? request.unifiedBytes : INT32_MAX) / sizeof(float);
  t.baseM = side(&Extent::m, t.singleCoreM, std::min(128, sums / std::max(request.base.n, kFractal)), kFractal);
  t.baseN = side(&Extent::n, t.singleCoreN, std::min(256, sums / t.baseM), kFractal);
  t.baseK = side(&Extent::k, t.singleCoreK, kL0Bytes / 2 / size / std::max(t.baseM, t.baseN), depthStep(request.kind));
  auto buffers = [](int64_t rows, int64_t columns, int64_t room) { return 2 * rows * columns <= room ? 2 : 1; };
  t.dbL0A = buffers(t.baseM, t.baseK, kL0Bytes / size);
  t.dbL0B = buffers(t.baseN, t.baseK, kL0Bytes / size);
  t.dbL0C = buffers(t.baseM, t.baseN, request.l0cBytes / sizeof(float));
  const int64_t fitting = (request.l1Bytes - kBiasTableBytes) / ((int64_t(t.baseM) + t.baseN) * t.baseK * size);
  t.stepM = t.stepN = 1;
  t.stepKa = t.stepKb = std::clamp<int64_t>(fitting / 2, 1, stepsOf(t.singleCoreK, t.baseK));
  t.depthA1 = t.depthB1 = t.stepKa * (fitting > 1 ? 2 : 1);
}

}  // namespace

std::string checkTypes(const MatmulKind& kind, bool bias) {
  const Type a = kind.a.type, c = kind.c.type;
  if (a != kind.b.type || !Types{kHalf, kBrain, kFloat, kI8}.has(a)) {
    return text("Matmul takes A and B of one type, half, bfloat16_t, float or int8_t, and not %s and %s", nameOf(a),
                nameOf(kind.b.type));
  }
  if (!(a == kI8 ? Types{kI32, kHalf, kI8} : Types{kFloat, kHalf, kBrain, kI8}).has(c) || (a == kFloat && c == kI8)) {
    return text("Matmul of %s cannot give %s", nameOf(a), nameOf(c));
  }
  const bool takesHalf = a == kFloat || c == kFloat || c == (a == kHalf ? kBrain : kHalf);
  if (bias && !(a == kI8 ? Types{kI32} : takesHalf ? Types{kFloat, kHalf} : Types{kFloat}).has(kind.bias.type)) {
    return text("Matmul of %s into %s takes no bias of %s", nameOf(a), nameOf(c), nameOf(kind.bias.type));
  }
  return "";
}

std::string checkTiling(const MatmulKind& kind, const TCubeTiling& t) {
  if (std::min({t.M, t.N, t.Ka, t.Kb, t.singleCoreM, t.singleCoreN, t.singleCoreK, t.baseM, t.baseN, t.baseK, t.stepM,
                t.stepN, t.stepKa, t.stepKb}) < 1) {
    return "a shape or a step of the tiling is not positive; did GetTiling fail?";
  }
  const bool narrow = kind.a.type == kFloat && !kind.a.mayTranspose && kind.b.mayTranspose;
  if (t.baseM % kFractal || t.baseN % kFractal || t.baseK % (narrow ? kFractal / 2 : kFractal)) {
    return text("the tiling's base of %d x %d x %d is not of whole fractals", t.baseM, t.baseN, t.baseK);
  }
  auto isSingleOrDouble = [](int64_t count, int64_t one) { return count == one || count == 2 * one; };
  if (!isSingleOrDouble(t.depthA1, int64_t(t.stepM) * t.stepKa) ||
      !isSingleOrDouble(t.depthB1, int64_t(t.stepN) * t.stepKb)) {
    return "each depth of the tiling must be once or twice the product of its steps";
  }
  for (const int32_t choice : {t.dbL0A - 1, t.dbL0B - 1, t.dbL0C - 1, t.isBias, t.iterateOrder}) {
    if (choice & ~1) return "the tiling's dbL0A, dbL0B and dbL0C must be 1 or 2, and isBias and iterateOrder 0 or 1";
  }
  return "";
}

std::string checkRoom(const MatmulKind& kind, const TCubeTiling& t) {
  const int64_t size = sizeOf(kind.a.type);
  const std::tuple<const char*, int64_t, int32_t> buffers[] = {
      {"L0A", size * t.baseM * t.baseK * t.dbL0A, kL0Bytes},
      {"L0B", size * t.baseN * t.baseK * t.dbL0B, kL0Bytes},
      {"L0C", 4l * t.baseM * t.baseN * t.dbL0C, kL0cBytes},
      {"L1", l1Need(kind, t), kL1Bytes},
      {"the bias table", 4l * t.isBias * t.baseN, kBiasTableBytes},
  };
  for (const auto& [name, need, room] : buffers) {
    if (need > room) return text("the tiling needs %ld bytes of %s, which has %d", need, name, room);
  }
  return "";
}

bool chooseTiling(const TilingRequest& asked, TCubeTiling& t) {
  TilingRequest request = asked;
  Extent& shape = request.shape;
  shape = {given(shape.m, request.wholeM), given(shape.n, request.wholeN), given(shape.k, request.wholeKa)};
  for (const Extent& extent : {shape, request.single, request.base, request.mostSingle}) {
    for (const int32_t side : {extent.m, extent.n, extent.k}) {
      if (side < 1 && side != -1) return false;
    }
  }
  if (std::min({shape.m, shape.n, shape.k, request.cores}) < 1) return false;
  request.cores = std::min<int32_t>(request.cores, 2 * cubeCores());
  t = {};
  t.M = given(request.wholeM, shape.m), t.N = given(request.wholeN, shape.n);
  t.Ka = given(request.wholeKa, shape.k), t.Kb = given(request.wholeKb, shape.k);
  t.isBias = request.bias;
  t.iterateOrder = request.acrossFirst;
  t.batchM = t.batchN = t.singleBatchM = t.singleBatchN = 1;
  splitOverCores(request, t);
  splitIntoTiles(request, t);
  return (checkTypes(request.kind, request.bias) + checkTiling(request.kind, t) + checkRoom(request.kind, t)).empty() &&
         l1Need(request.kind, t) <= request.l1Bytes && 4l * t.baseM * t.baseN <= request.l0cBytes;
}

uint32_t cubeCores() { return chip().cubeCores; }
uint64_t globalBytes() { return chip().memoryBytes; }
uint64_t l2Bytes() { return chip().l2Bytes; }

}  // namespace portfarm::ascend
