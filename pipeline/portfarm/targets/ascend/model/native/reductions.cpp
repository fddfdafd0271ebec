// Reductions, in the chip's order: a tree of neighbours within each repeat.
#include <algorithm>

#include "instruction.h"

namespace portfarm::ascend {
namespace {

using AscendC::ReduceOrder;

struct Result {
  float value = 0;
  uint32_t index = 0;
  bool present = false, undefined = false;
};

Result combine(Op op, Type type, const Result& a, const Result& b) {
  if (!a.present || !b.present) return a.present ? a : b;
  Result result = a;
  if (op == Op::Add) {
    result.value = type == kHalf ? fromHalf(toHalf(a.value + b.value)) : a.value + b.value;
  } else if (a.value == a.value && !(op == Op::Max ? a.value >= b.value : a.value <= b.value)) {
    result = b;
  }
  result.undefined = a.undefined || b.undefined;
  return result;
}

// Halves the list until each entry stands for `span` of the first.
void fold(Op op, Type type, std::vector<Result>& list, uint64_t span) {
  for (; span > 1; span /= 2) {
    list.resize(roundedUp(list.size(), 2));
    for (size_t i = 0; i < list.size() / 2; ++i) list[i] = combine(op, type, list[2 * i], list[2 * i + 1]);
    list.resize(list.size() / 2);
  }
}

std::vector<Result> lanesOf(const Instruction& instruction, Type type) {
  std::vector<Result> lanes(instruction.repeats * instruction.lanes);
  for (const Run& run : instruction.runs) {
    std::vector<float> values(run.count);
    std::vector<uint8_t> marks(run.count);
    widen(values.data(), core->bytes + run.at[1], type, run.count);
    markUndefined(marks.data(), run.at[1], sizeOf(type), run.count);
    for (uint32_t i = 0; i < run.count; ++i)
      lanes[run.index + i] = {values[i], uint32_t(run.index + i), true, marks[i] != 0};
  }
  return lanes;
}

void store(const Instruction& instruction, const Local& to, uint64_t offset, const Result& result, ReduceOrder order,
           uint32_t alignment) {
  const uint32_t size = sizeOf(to.type), both = order <= ReduceOrder::ORDER_INDEX_VALUE;
  const uint32_t at = instruction.use(to, offset, size << both, true, alignment);
  if (order != ReduceOrder::ORDER_ONLY_INDEX) {
    narrow(core->bytes + at + (order == ReduceOrder::ORDER_INDEX_VALUE) * size, &result.value, to.type, 1);
  }
  if (order != ReduceOrder::ORDER_ONLY_VALUE) {
    memcpy(core->bytes + at + (order == ReduceOrder::ORDER_VALUE_INDEX) * size, &result.index, size);
  }
  memset(core->undefined + at, result.undefined ? 0xff : 0, size << both);
}

// In elements. Each round leaves a value, and perhaps an index, for each repeat.
uint64_t scratchFor(Op op, const Instruction& instruction, bool counted, bool withIndex) {
  const uint32_t perBlock = instruction.lanes / 8;
  if (op == Op::Add) return counted ? 0 : roundedUp(instruction.repeats, perBlock);
  const uint64_t first = 2 * instruction.repeats, second = 2 * stepsOf(first, instruction.lanes);
  return roundedUp(first, perBlock) + (withIndex && instruction.repeats > 1 ? roundedUp(second, perBlock) : 0);
}

}  // namespace

void reduce(const char* name, Op op, const Local& to, const Local& from, const Local& scratch, const Shape& shape,
            bool withIndex) {
  requireType(name, to.type, {kHalf, kFloat});
  const Instruction instruction(name, shape, {nullptr, &from});
  if (instruction.runs.empty()) return;
  const uint32_t size = sizeOf(to.type);
  for (const Run& run : instruction.runs)
    core->requireDefined("a reduction takes in", run.at[1], run.count * size, size);
  std::vector<Result> list = lanesOf(instruction, to.type);
  fold(op, to.type, list, instruction.lanes);
  const bool counted = shape.kind == Shape::kCount;
  if (!counted) fold(op, to.type, list, std::bit_ceil(list.size()));
  Result result;
  for (const Result& each : list) result = combine(op, to.type, result, each);
  core->lastSum = counted && op == Op::Add ? std::optional(result.value) : std::nullopt;
  if (const uint64_t bytes = scratchFor(op, instruction, counted, withIndex) * size) {
    core->forget(instruction.use(scratch, 0, bytes, true), bytes);
  }
  store(instruction, to, 0, result, withIndex ? ReduceOrder::ORDER_VALUE_INDEX : ReduceOrder::ORDER_ONLY_VALUE,
        op == Op::Add ? size : 2 * size);
}

void lastSum(void* to, Type type) {
  requireType("GetReduceRepeatSumSpr", type, {kHalf, kFloat});
  if (!running().lastSum) fault("uninitialised", "the last reduction was no ReduceSum over a count, so no sum is held");
  narrow(to, &*core->lastSum, type, 1);
}

// These often run over padding whose results are dropped, so they pass undefined values on.
void reduceSpans(const char* name, Op op, Span span, const Local& to, const Local& from, const Shape& shape,
                 ReduceOrder order) {
  requireType(name, to.type, {kHalf, kFloat});
  if (shape.repeats > 255) fault("parameter", "%s takes at most 255 repeats, not %ld", name, shape.repeats);
  const Instruction instruction(name, shape, {nullptr, &from});
  const uint32_t lanes = instruction.lanes, width = span == Span::kPair ? 2 : span == Span::kBlock ? lanes / 8 : lanes;
  const uint32_t each = sizeOf(to.type) << (order <= ReduceOrder::ORDER_INDEX_VALUE), perRepeat = lanes / width;
  std::vector<Result> list = lanesOf(instruction, to.type);
  fold(op, to.type, list, width);
  for (size_t i = 0; i < list.size(); ++i) {
    if (!list[i].present) continue;
    list[i].index %= lanes;
    const uint64_t offset = (i / perRepeat * shape.strides[0].repeat * perRepeat + i % perRepeat) * each;
    store(instruction, to, offset, list[i], order, std::min(kBlockBytes, each * perRepeat));
  }
}

}  // namespace portfarm::ascend
