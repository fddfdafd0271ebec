#include "instruction.h"

#include <algorithm>

namespace portfarm::ascend {
namespace {

uint64_t lowBits(int64_t count) { return count <= 0 ? 0 : count >= 64 ? ~0ul : (1ul << count) - 1; }

template <class Function>
void withWord(uint32_t size, Function function) {
  size == 1   ? function(uint8_t())
  : size == 2 ? function(uint16_t())
  : size == 4 ? function(uint32_t())
              : function(uint64_t());
}

}  // namespace

void setMask(uint64_t high, uint64_t low) {
  running().mask[0] = low;
  core->mask[1] = high;
}

void setMaskLength(int64_t length) {
  running().maskCounts ? setMask(0, length) : setMask(lowBits(length - 64), lowBits(length));
}
void setMaskCounts(bool counts) { running().maskCounts = counts; }

Instruction::Instruction(const char* name, const Shape& shape, std::array<const Local*, 3> operands)
    : name_(name), operands_(operands) {
  Core& self = running();
  uint32_t widest = 2;
  for (const Local* operand : operands) widest = std::max(widest, operand ? sizeOf(operand->type) : 0);
  lanes = kRepeatBytes / widest;
  if (self.cube) return;
  if (shape.count < 0 || shape.repeats < 0) fault("parameter", "%s is given a negative count", name);
  self.issue(kVector);
  if (shape.kind == Shape::kCount) {
    const uint64_t offsets[3] = {};
    if (shape.count) addRun(0, shape.count, offsets);
    repeats = stepsOf(shape.count, lanes);
    self.maskCounts = false;
    setMask(~0ul, ~0ul);
  } else {
    if (shape.kind == Shape::kLanes && !self.maskCounts && shape.count > lanes) {
      fault("parameter", "%s has %u lanes in a repeat, and its mask is %ld", name, lanes, shape.count);
    }
    if (shape.kind == Shape::kLanes) setMaskLength(shape.count);
    if (shape.kind == Shape::kBits) setMask(shape.bits[1], shape.bits[0]);
    const uint64_t all[2] = {~0ul, ~0ul};
    addRepeats(shape, self.maskCounts ? all : self.mask, self.maskCounts ? self.mask[0] : shape.repeats * lanes);
    accumulates_ = !shape.strides[0].repeat || !shape.strides[2].repeat;
  }
  for (const int i : {1, 2, 0}) {
    if (!operands[i]) continue;
    for (const Run& run : runs) self.use(name, kVector, !i, run.at[i], run.count * sizeOf(operands[i]->type));
  }
  self.work.vectorInstructions += 1;
  self.work.vectorOperations += repeats;
}

void Instruction::addRepeats(const Shape& shape, const uint64_t mask[2], uint64_t count) {
  repeats = stepsOf(count, lanes);
  const uint32_t perBlock = lanes / 8;
  auto isOn = [&](uint32_t lane) { return mask[lane / 64] >> lane % 64 & 1; };
  for (uint64_t repeat = 0; repeat < repeats; ++repeat) {
    const uint32_t last = std::min<uint64_t>(lanes, count - repeat * lanes);
    for (uint32_t lane = 0, end; lane < last; lane = end) {
      end = lane + 1;
      if (!isOn(lane)) continue;
      while (end < last && end % perBlock && isOn(end)) ++end;
      uint64_t offsets[3] = {};
      for (int i = 0; i < 3; ++i) {
        const uint32_t byte = operands_[i] ? lane * sizeOf(operands_[i]->type) : 0;
        const Shape::Stride& stride = shape.strides[i];
        offsets[i] =
            (repeat * stride.repeat + byte / kBlockBytes * uint64_t(stride.block)) * kBlockBytes + byte % kBlockBytes;
      }
      addRun(repeat * lanes + lane, end - lane, offsets);
    }
  }
}

void Instruction::addRun(uint64_t index, uint64_t count, const uint64_t offsets[3]) {
  Run run{index, uint32_t(count), {}};
  bool joins = !runs.empty() && runs.back().index + runs.back().count == index && index % lanes;
  for (int i = 0; i < 3; ++i) {
    if (!operands_[i]) continue;
    const uint32_t size = sizeOf(operands_[i]->type);
    run.at[i] = core->locate(name_, *operands_[i], offsets[i], count * size);
    joins = joins && runs.back().at[i] + runs.back().count * size == run.at[i];
  }
  if (joins) {
    runs.back().count += count;
  } else {
    runs.push_back(run);
  }
}

// Within a repeat they coincide or are apart, and no repeat reads what an earlier one wrote, unless it accumulates.
void Instruction::checkOverlap() const {
  const uint32_t size = sizeOf(operands_[0]->type);
  for (const int i : {1, 2}) {
    const Local* source = operands_[i];
    if (!source || source->end <= operands_[0]->at || operands_[0]->end <= source->at) continue;
    const uint32_t sourceSize = sizeOf(source->type);
    auto coincide = [&](const Run& run) { return run.at[0] == run.at[i]; };
    if (size <= sourceSize && std::ranges::all_of(runs, coincide)) continue;
    if (runs.size() == 1 && (runs[0].at[0] + runs[0].count * size <= runs[0].at[i] ||
                             runs[0].at[i] + runs[0].count * sourceSize <= runs[0].at[0])) {
      continue;
    }
    // For each block that the destination meets, the first repeat and element to write it.
    std::unordered_map<uint32_t, uint64_t> written;
    auto forEachBlock = [&](int operand, uint32_t each, auto function) {
      for (const Run& run : runs) {
        for (uint32_t n = 0; n < run.count; n += (kBlockBytes - (run.at[operand] + n * each) % kBlockBytes) / each) {
          function((run.at[operand] + n * each) / kBlockBytes, run.index + n);
        }
      }
    };
    forEachBlock(0, size, [&](uint32_t block, uint64_t index) { written.try_emplace(block, index); });
    forEachBlock(i, sourceSize, [&](uint32_t block, uint64_t index) {
      const auto found = written.find(block);
      if (found == written.end() || found->second / lanes > index / lanes) return;
      const bool sameRepeat = found->second / lanes == index / lanes;
      if (sameRepeat ? found->second == index && size == sourceSize : i == 2 && accumulates_) return;
      fault("overlap", "the destination of %s partly overlaps a source; they must coincide or lie apart", name_);
    });
  }
}

uint32_t Instruction::use(const Local& tensor, uint64_t offset, uint64_t size, bool write, uint32_t alignment) const {
  const uint32_t at = core->locate(name_, tensor, offset, size, alignment);
  core->use(name_, kVector, write, at, size);
  return at;
}

void Instruction::requireApart(uint32_t at, uint32_t size, const char* what) const {
  for (int i = 0; i < 3; ++i) {
    for (const Run& run : runs) {
      if (!operands_[i] || run.at[i] >= at + size || at >= run.at[i] + run.count * sizeOf(operands_[i]->type)) continue;
      fault("overlap", "%s may not have its %s overlap its %s", name_, what, i ? "source" : "destination");
    }
  }
}

void markUndefined(uint8_t* marks, uint32_t from, uint32_t size, size_t count) {
  withWord(size, [&]<class Word>(Word) {
    const auto* words = reinterpret_cast<const Word*>(core->undefined + from);
    for (size_t i = 0; i < count; ++i) marks[i] |= words[i] != 0;
  });
}

void spreadUndefined(uint32_t to, uint32_t size, const uint8_t* marks, size_t count) {
  withWord(size, [&]<class Word>(Word) {
    auto* words = reinterpret_cast<Word*>(core->undefined + to);
    for (size_t i = 0; i < count; ++i) words[i] = marks[i] ? Word(-1) : 0;
  });
}

}  // namespace portfarm::ascend
