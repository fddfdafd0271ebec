// The vector instructions that convert, compare, choose and rearrange.
#include <algorithm>

#include "instruction.h"

namespace portfarm::ascend {
namespace {

using enum AscendC::RoundMode;
using AscendC::CMPMODE;
using AscendC::RoundMode;
using AscendC::SELMODE;

constexpr Types kMovable = {kHalf, kBrain, kFloat, kI16, kU16, kI32, kU32};
constexpr uint8_t kNone = 1 << int(CAST_NONE), kOdd = 1 << int(CAST_ODD), kFive = kOdd - 1 - kNone;

struct Conversion {
  Type from;
  Types to;
  uint8_t modes;
};

constexpr Conversion kConversions[] = {
    {kHalf, {kFloat}, kNone},
    {kHalf, {kI16, kI32}, kFive},
    {kHalf, {kI8, kU8}, kFive | kNone},
    {kBrain, {kFloat}, kNone},
    {kBrain, {kI32}, kFive},
    {kFloat, {kHalf}, kFive | kOdd | kNone},
    {kFloat, {kBrain, kFloat, kI16, kI32, kI64}, kFive},
    {kI8, {kHalf}, kNone},
    {kU8, {kHalf}, kNone},
    {kI16, {kFloat}, kNone},
    {kI16, {kHalf}, kFive | kNone},
    {kI32, {kI16, kI64}, kNone},
    {kI32, {kFloat}, kFive | kNone},
    {kI64, {kI32}, kNone},
    {kI64, {kFloat}, kFive},
};

void requireConversion(Type from, Type to, RoundMode mode) {
  if (from == kOther || to == kOther) lacks("Cast of int4b_t");
  if (from == kI32 && to == kHalf) lacks("Cast from int32_t to half, which scales by SetDeqScale");
  for (const Conversion& each : kConversions) {
    if (each.from != from || !each.to.has(to)) continue;
    if (each.modes >> int(mode) & 1) return;
    fault("type", "Cast from %s to %s does not take CAST_%s", nameOf(from), nameOf(to),
          std::array{"NONE", "RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", "ODD"}[int(mode)]);
  }
  fault(from == kDouble || to == kDouble ? "double" : "type", "Cast cannot turn %s into %s", nameOf(from), nameOf(to));
}

template <class Wide>
void holds(std::vector<uint8_t>& results, const Run& run, Type type, Source b, CMPMODE mode) {
  std::vector<Wide> as(run.count), bs(run.count);
  widen(as.data(), core->bytes + run.at[1], type, run.count);
  widen(bs.data(), b.tensor ? core->bytes + run.at[2] : b.scalar, type, b.tensor ? run.count : 1);
  if (!b.tensor) std::fill(bs.begin() + 1, bs.end(), bs[0]);
  auto test = [&](auto relation) { std::transform(as.begin(), as.end(), bs.begin(), results.begin(), relation); };
  switch (mode) {
    case CMPMODE::LT: return test(std::less());
    case CMPMODE::GT: return test(std::greater());
    case CMPMODE::EQ: return test(std::equal_to());
    case CMPMODE::LE: return test(std::less_equal());
    case CMPMODE::GE: return test(std::greater_equal());
    case CMPMODE::NE: return test(std::not_equal_to());
  }
}

void moveElement(uint32_t to, uint32_t from, uint32_t size) {
  for (uint8_t* plane : {core->bytes, core->undefined}) {
    size == 4 ? memmove(plane + to, plane + from, 4) : memmove(plane + to, plane + from, 2);
  }
}

}  // namespace

void cast(const Local& to, const Local& from, RoundMode mode, const Shape& shape) {
  requireConversion(from.type, to.type, mode);
  const Instruction instruction("Cast", shape, {&to, &from});
  instruction.checkOverlap();
  for (const Run& run : instruction.runs) {
    std::vector<uint8_t> marks(run.count);
    markUndefined(marks.data(), run.at[1], sizeOf(from.type), run.count);
    convert(core->bytes + run.at[0], to.type, core->bytes + run.at[1], from.type, mode, run.count);
    spreadUndefined(run.at[0], sizeOf(to.type), marks.data(), run.count);
  }
}

void compare(const char* name, const Local* to, const Local& a, Source b, CMPMODE mode, const Shape& asked) {
  requireType(name, a.type, {kHalf, kFloat, kI32});
  if (to) requireType("the mask of a comparison", to->type, b.tensor ? Types{kI8, kU8} : Types{kU8});
  if (a.type == kI32 && mode != CMPMODE::EQ) fault("type", "%s of int32_t takes only CMPMODE::EQ", name);
  const uint32_t size = sizeOf(a.type);
  Shape shape = asked;
  if (shape.kind != Shape::kCount) {  // The mask has no effect on a comparison.
    shape.kind = Shape::kLanes;
    shape.count = kRepeatBytes / size;
  } else if (shape.count * size % kRepeatBytes) {
    fault("compare-length", "%s works on whole repeats of 256 bytes, and would skip the last %ld of its %ld elements",
          name, shape.count % (kRepeatBytes / size), shape.count);
  }
  const Instruction instruction(name, shape, {nullptr, &a, b.tensor});
  for (const Run& run : instruction.runs) {
    std::vector<uint8_t> results(run.count), marks(run.count);
    (a.type == kI32 ? holds<int64_t> : holds<float>)(results, run, a.type, b, mode);
    markUndefined(marks.data(), run.at[1], size, run.count);
    if (b.tensor) markUndefined(marks.data(), run.at[2], size, run.count);
    const uint32_t at = to ? instruction.use(*to, run.index / 8, run.count / 8, true) : 0;
    if (!to) core->comparison.emplace()[1].fill(0xff);
    uint8_t* bits = to ? core->bytes + at : (*core->comparison)[0].data();
    uint8_t* undefined = to ? core->undefined + at : (*core->comparison)[1].data();
    auto packed = [](const uint8_t* bits) {
      return *reinterpret_cast<const uint64_t*>(bits) * 0x0102040810204080 >> 56;
    };
    for (uint32_t byte = 0; byte < run.count / 8; ++byte) {
      bits[byte] = packed(&results[8 * byte]);
      undefined[byte] = packed(&marks[8 * byte]);
    }
  }
}

void storeComparison(const Local& to) {
  const Instruction instruction("GetCmpMask", {Shape::kCount, 0}, {});
  if (core->cube) return;
  if (!core->comparison) fault("uninitialised", "GetCmpMask has no Compare before it");
  const uint32_t size = sizeof(*core->comparison) / 2, at = instruction.use(to, 0, size, true, size);
  memcpy(core->bytes + at, (*core->comparison)[0].data(), size);
  memcpy(core->undefined + at, (*core->comparison)[1].data(), size);
}

void select(const Local& to, const Local& mask, const Local& a, Source b, SELMODE mode, const Shape& shape) {
  requireType("Select", to.type, {kHalf, kFloat});
  requireType("Select's mask", mask.type, {kU8, kU16, kU32, kU64});
  if ((mode == SELMODE::VSEL_TENSOR_SCALAR_MODE) != !b.tensor) {
    fault("parameter", "Select takes VSEL_TENSOR_SCALAR_MODE with a scalar, and only then");
  }
  const Instruction instruction("Select", shape, {&to, &a, b.tensor});
  instruction.checkOverlap();
  const uint32_t size = sizeOf(to.type);
  const uint64_t wrap = mode == SELMODE::VSEL_CMPMASK_SPR ? instruction.lanes - 1 : ~0ul;
  auto choose = [&]<class Word>(Word, const Run& run, uint32_t bits) {
    auto words = [&](uint8_t* plane, int operand) { return reinterpret_cast<Word*>(plane + run.at[operand]); };
    uint8_t *bytes = core->bytes, *undefined = core->undefined;
    const Word scalar = b.tensor ? 0 : *static_cast<const Word*>(b.scalar);
    for (uint32_t i = 0; i < run.count; ++i) {
      const uint64_t bit = (run.index + i) & wrap;
      const Word first = -Word(bytes[bits + bit / 8] >> bit % 8 & 1),
                 unsure = -Word(undefined[bits + bit / 8] >> bit % 8 & 1);
      words(bytes, 0)[i] = (words(bytes, 1)[i] & first) | ((b.tensor ? words(bytes, 2)[i] : scalar) & ~first);
      words(undefined, 0)[i] =
          (words(undefined, 1)[i] & first) | ((b.tensor ? words(undefined, 2)[i] : 0) & ~first) | unsure;
    }
  };
  if (instruction.runs.empty()) return;
  const uint64_t last = instruction.runs.back().index + instruction.runs.back().count - 1;
  const uint32_t bits = instruction.use(mask, 0, std::min(last, wrap) / 8 + 1, false);
  for (const Run& run : instruction.runs) size == 4 ? choose(uint32_t(), run, bits) : choose(uint16_t(), run, bits);
}

void gather(const Local& to, const Local& from, const Local& offsets, uint32_t base, const Shape& shape) {
  requireType("Gather", to.type, kMovable);
  const Instruction instruction("Gather", shape, {&to});
  const uint32_t size = sizeOf(to.type);
  if (shape.kind == Shape::kCount && shape.count / instruction.lanes > 255) {
    fault("parameter", "Gather counts its repeats in 8 bits, so it takes fewer than %u elements",
          256 * instruction.lanes);
  }
  for (const Run& run : instruction.runs) {
    const uint32_t table = instruction.use(offsets, run.index * 4, run.count * 4, false);
    core->requireDefined("Gather takes as an offset", table, run.count * 4, 4);
    const auto* start = reinterpret_cast<const uint32_t*>(core->bytes + table);
    const std::vector<uint32_t> places(start, start + run.count);
    const auto [least, most] = std::ranges::minmax(places);
    const uint32_t at = instruction.use(from, uint64_t(base) + least, uint64_t(most - least) + size, false);
    instruction.requireApart(at, most - least + size, "source");
    for (uint32_t i = 0; i < run.count; ++i) {
      if ((base | places[i]) & (size - 1))
        fault("alignment", "Gather's offsets count bytes, and %u splits an element", base + places[i]);
      moveElement(run.at[0] + i * size, at + places[i] - least, size);
    }
  }
}

void broadcastBlocks(const Local& to, const Local& from, uint32_t repeats, Shape::Stride stride) {
  requireType("Brcb", to.type, kMovable);
  const uint32_t size = sizeOf(to.type), perBlock = kBlockBytes / size;
  const Instruction instruction("Brcb", {Shape::kBits, 0, {~0ul, ~0ul}, repeats, {stride}}, {&to});
  if (instruction.runs.empty()) return;
  const uint32_t at = instruction.use(from, 0, repeats * 8 * size, false);
  instruction.requireApart(at, repeats * 8 * size, "source");
  for (const Run& run : instruction.runs) {
    for (uint32_t i = 0; i < run.count; ++i)
      moveElement(run.at[0] + i * size, at + (run.index + i) / perBlock * size, size);
  }
}

void transpose(const Local& to, const Local& from) {
  requireType("Transpose", to.type, {kHalf, kI16, kU16});
  const Instruction instruction("Transpose", {Shape::kCount, 256}, {&to, &from});
  instruction.checkOverlap();
  for (const Run& run : instruction.runs) {
    for (uint8_t* plane : {core->bytes, core->undefined}) {
      uint16_t square[256];
      memcpy(square, plane + run.at[1], sizeof square);
      for (int i = 0; i < 256; ++i) memcpy(plane + run.at[0] + 2 * i, &square[i % 16 * 16 + i / 16], 2);
    }
  }
}

}  // namespace portfarm::ascend
