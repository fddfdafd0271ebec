// Puts a call to device/checks.cpp before each instruction that could show one of the program's bugs.
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/Loads.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include "lower/sites.h"

namespace portfarm {
namespace {

constexpr char kShuffleMark[] = "portfarm_mark_shuffle";
constexpr unsigned kWidestCellBits = 3, kMostInlineCells = 4;

bool callsProgram(const Instruction& instruction) {
  auto* call = dyn_cast<CallInst>(&instruction);
  return call && (!call->getCalledFunction() || !call->getCalledFunction()->isDeclaration());
}

// What can run after `start`, with or without passing a barrier.
std::vector<Instruction*> following(Instruction& start, bool pastBarriers) {
  std::vector<Instruction*> found;
  DenseSet<BasicBlock*> seen;
  for (SmallVector<Instruction*> pending{&start}; !pending.empty();) {
    Instruction* next = pending.pop_back_val();
    for (; next && (pastBarriers || !isBarrier(*next)); next = next->getNextNode()) {
      found.push_back(next);
      if (!next->isTerminator()) continue;
      for (BasicBlock* block : successors(next)) {
        if (seen.insert(block).second) pending.push_back(&block->front());
      }
    }
  }
  return found;
}

bool mayBeShared(const MemoryUse& use) {
  const unsigned spaces[] = {use.pointer->getType()->getPointerAddressSpace(),
                             use.origin->getType()->getPointerAddressSpace()};
  return !isa<AllocaInst>(use.origin) && all_of(spaces, [](unsigned space) { return !space || space == kSharedSpace; });
}

// The shared variable that it stays within. Null if that could be any.
const Value* arrayOf(const MemoryUse& use) {
  auto* variable = dyn_cast<GlobalVariable>(use.origin);
  return variable && !variable->isDeclaration() ? variable : nullptr;
}

// Whether it may tell a thread that another has got somewhere: a lock, a polled flag, or a count or set of arrivals.
bool synchronises(Instruction& instruction, const LoopInfo& loops) {
  if (instruction.use_empty()) return false;
  if (auto* load = dyn_cast<LoadInst>(&instruction); load && !load->isAtomic()) {
    const Loop* loop = loops.getLoopFor(load->getParent());
    return load->isVolatile() && loop && loop->isLoopInvariant(load->getPointerOperand()) &&
           any_of(load->users(), [](User* user) { return isa<CmpInst, TruncInst>(user); });
  }
  auto* update = dyn_cast<AtomicRMWInst>(&instruction);
  if (!update) return instruction.isAtomic();
  if (is_contained({AtomicRMWInst::Xchg, AtomicRMWInst::Or}, update->getOperation())) return true;
  return any_of(update->users(), [](User* user) {
    return (isa<ICmpInst>(user) && cast<ICmpInst>(user)->isEquality()) || cast<Instruction>(user)->isBitwiseLogicOp();
  });
}

class Instrumenter {
 public:
  Instrumenter(Module& unit, Sites& sites) : sites_(sites), table_(sites) {
    const bool hasShared = sites.cellBits || any_of(unit.globals(), [](GlobalVariable& variable) {
                             return variable.getAddressSpace() == kSharedSpace;
                           });
    // All is found before anything is added.
    for (Function& function : unit) {
      if (function.isDeclaration()) continue;
      if (checks().races && hasShared) findRacers(function);
      if (checks().barriers) findBarriers(function);
      findStops(function);
      for (Instruction& instruction : instructions(function)) append_range(uses_, memoryUsesOf(instruction));
    }
    // A kernel must agree on the cells with functions that were compiled before it.
    if (!racers_.empty() && !sites.cellBits) sites.cellBits = unit.getFunction("portfarm_kernel") ? widestCell() : 0;
  }

  void run() {
    for (const MemoryUse& use : uses_) {
      if (mayRace(use)) table_.add(use);  // A stamp has room only for low numbers.
    }
    for (const MemoryUse& use : uses_) {
      if (checks().bounds) checkBounds(use);
      if (mayRace(use)) checkRace(use);
    }
    for (const auto& [instruction, name, argument] : calls_) {
      IRBuilder<> builder(instruction);
      if (name == "portfarm_check_meeting") builder.SetInsertPoint(instruction->getNextNode());
      callBuiltin(builder, name, {argument});
    }
    for (CallInst* call : masked_) {
      IRBuilder<> builder(call);
      const char* name = calleeOf(*call) == "portfarm_expect" ? "portfarm_check_mask" : "portfarm_check_source";
      callBuiltin(builder, name, {call->getOperand(0), builder.getInt32(table_.add(*call))});
    }
  }

 private:
  bool mayRace(const MemoryUse& use) const { return racers_.contains(use.instruction) && mayBeShared(use); }

  void note(Instruction& instruction, StringRef name, Site site = {}) {
    calls_.emplace_back(&instruction, name, IRBuilder<>(&instruction).getInt32(table_.add(instruction, site)));
  }

  // An access can race only with a write that lies between the same two barriers.
  void findRacers(Function& function) {
    const DominatorTree dominators(function);
    const LoopInfo loops(dominators);
    DenseSet<Instruction*> meetings;
    for (Instruction& start : instructions(function)) {
      if (&start != &function.front().front() && !(start.getPrevNode() && isBarrier(*start.getPrevNode()))) continue;
      const std::vector<Instruction*> stretch = following(start, false);
      DenseSet<const Value*> written;
      if (!isWholeKernel(function)) written.insert(nullptr);
      for (Instruction* instruction : stretch) {
        for (const MemoryUse& use : memoryUsesOf(*instruction)) {
          if (use.kind != Site::kRead && mayBeShared(use)) written.insert(arrayOf(use));
        }
      }
      if (written.empty()) continue;
      for (Instruction* instruction : stretch) {
        const bool isMeeting = isWait(*instruction) && !isa<UndefValue>(instruction->getOperand(1));
        if (isMeeting || synchronises(*instruction, loops)) {
          if (!meetings.insert(instruction).second) continue;
          calls_.emplace_back(instruction, "portfarm_check_meeting",
                              ConstantInt::getBool(start.getContext(), !isMeeting));
          continue;
        }
        for (const MemoryUse& use : memoryUsesOf(*instruction)) {
          const bool exposed = !arrayOf(use) || written.contains(nullptr) || written.contains(arrayOf(use));
          if (mayBeShared(use) && exposed) racers_.insert(instruction);
        }
      }
    }
  }

  static bool isWholeKernel(Function& function) {
    return function.getName() == "portfarm_kernel" && none_of(instructions(function), callsProgram);
  }

  unsigned widestCell() const {
    unsigned bits = kWidestCellBits;
    for (const MemoryUse& use : uses_) {
      if (!mayRace(use)) continue;
      auto* bytes = dyn_cast<ConstantInt>(use.bytes);
      bits = std::min({bits, Log2(use.alignment), bytes ? bytes->getValue().countr_zero() : 0});
    }
    return bits;
  }

  // A write that follows a barrier, and that none follows, shows a thread that has gone round it.
  void findBarriers(Function& function) {
    DenseMap<Instruction*, uint64_t> passed;
    DenseSet<BasicBlock*> leading;
    unsigned count = 0;
    for (Instruction& barrier : instructions(function)) {
      if (!isBarrier(barrier)) continue;
      const uint64_t bit = count < 64 && isWholeKernel(function) ? 1ull << count++ : 0;
      note(barrier, "portfarm_check_arrival", {.barriers = bit});
      if (!bit) continue;
      for (Instruction* later : following(barrier, true)) passed[later] |= bit;
    }
    if (passed.empty()) return;
    for (BasicBlock& block : function) {
      if (any_of(block, isBarrier)) leading.insert(idf_begin(&block), idf_end(&block));
    }
    for (BasicBlock& block : function) {
      const auto write = find_if(block, [](Instruction& instruction) {
        // With no line, it was merged with a write on the way to an early return.
        return instruction.getDebugLoc() && instruction.getDebugLoc().getLine() &&
               any_of(memoryUsesOf(instruction),
                      [](const MemoryUse& use) { return use.kind != Site::kRead && !isa<AllocaInst>(use.origin); });
      });
      if (leading.contains(&block) || write == block.end() || !passed.lookup(&*write)) continue;
      note(*write, "portfarm_check_departure", {.barriers = passed.lookup(&*write)});
    }
  }

  // Where a thread may trap, spin for ever or name the wrong lanes.
  void findStops(Function& function) {
    auto isAssertion = [](StringRef name) { return name.ends_with("__assert_fail"); };
    if (isAssertion(function.getName())) return;  // Its caller has the better line.
    for (CallInst* call : instructionsOf<CallInst>(function)) {
      const StringRef callee = calleeOf(*call);
      if (checks().masks && (callee == "portfarm_expect" || callee == kShuffleMark)) masked_.push_back(call);
      if (callee == "portfarm_trap" || callee == "portfarm_release" || isAssertion(callee))
        note(*call, "portfarm_note_site");
    }
    if (none_of(instructions(function), isPoll)) return;
    const DominatorTree dominators(function);
    const LoopInfo loops(dominators);
    for (Instruction& instruction : instructions(function)) {
      const bool polls = (instruction.isAtomic() || instruction.isVolatile()) && !instruction.use_empty();
      if (polls && loops.getLoopFor(instruction.getParent())) note(instruction, "portfarm_note_site");
    }
  }

  void checkBounds(const MemoryUse& use) {
    const DataLayout& layout = use.instruction->getDataLayout();
    auto* fixed = dyn_cast<ConstantInt>(use.bytes);
    const bool followed = checks().uninitialised && isa<GlobalVariable>(use.origin);
    if (fixed && !followed && isa<AllocaInst, GlobalVariable>(use.origin) &&
        isDereferenceableAndAlignedPointer(use.pointer, Align(1), fixed->getValue().zextOrTrunc(64), layout)) {
      return;
    }
    IRBuilder<> builder(use.instruction);
    Value *bytes = builder.CreateZExt(use.bytes, builder.getInt64Ty()), *site = builder.getInt32(table_.add(use));
    auto* slot = dyn_cast<AllocaInst>(const_cast<Value*>(use.origin));
    if (!slot) return void(callBuiltin(builder, "portfarm_check_bounds", {use.pointer, bytes, site}));
    const std::optional<TypeSize> size = slot->getAllocationSize(layout);
    if (!size || !fixed || fixed->getZExtValue() > *size) return;
    Value* offset = builder.CreateSub(builder.CreatePtrToInt(use.pointer, builder.getInt64Ty()),
                                      builder.CreatePtrToInt(slot, builder.getInt64Ty()));
    callBuiltin(builder, "portfarm_check_private", {offset, bytes, builder.getInt64(*size), site});
  }

  // A write of the value that is already there races with nothing.
  static Value* changesValue(IRBuilder<>& builder, const MemoryUse& use, Value* bytes) {
    if (use.kind != Site::kWrite) return builder.getInt1(use.kind == Site::kUpdate);
    if (auto* store = dyn_cast<StoreInst>(use.instruction)) {
      Value* value = store->getValueOperand();
      return differ(builder, builder.CreateAlignedLoad(value->getType(), use.pointer, use.alignment), value);
    }
    const char* name = isa<MemTransferInst>(use.instruction) ? "portfarm_copy_changes" : "portfarm_fill_changes";
    return callBuiltin(builder, name, {use.pointer, use.instruction->getOperand(1), bytes});
  }

  void checkRace(const MemoryUse& use) {
    const uint32_t index = table_.add(use);
    if (index >= kStampedSites) return;
    IRBuilder<> builder(use.instruction);
    Value *site = builder.getInt32(index), *bytes = builder.CreateZExt(use.bytes, builder.getInt64Ty());
    Value* changes = changesValue(builder, use, bytes);
    const unsigned cellBits = *sites_.cellBits;
    auto* fixed = dyn_cast<ConstantInt>(bytes);
    if (!fixed || fixed->getZExtValue() >> cellBits > kMostInlineCells || use.instruction->isAtomic()) {
      return void(callBuiltin(builder, "portfarm_check_span", {use.pointer, bytes, site, changes}));
    }
    for (uint64_t offset = 0; offset < fixed->getZExtValue(); offset += 1 << cellBits) {
      Value* cell = offset ? builder.CreatePtrAdd(use.pointer, builder.getInt64(offset)) : use.pointer;
      if (use.kind == Site::kRead) {
        callBuiltin(builder, "portfarm_check_read", {cell, builder.getInt32(cellBits), site});
      } else {
        callBuiltin(builder, "portfarm_check_write", {cell, builder.getInt32(cellBits), site, changes});
      }
    }
  }

  Sites& sites_;
  SiteTable table_;
  std::vector<MemoryUse> uses_;
  DenseSet<Instruction*> racers_;
  std::vector<CallInst*> masked_;
  std::vector<std::tuple<Instruction*, StringRef, Value*>> calls_;
};

}  // namespace

void addChecks(Module& unit, Sites& sites) {
  Instrumenter(unit, sites).run();
  dropShuffleMarks(unit);
}

void dropShuffleMarks(Module& unit) {
  Function* mark = unit.getFunction(kShuffleMark);
  while (mark && !mark->use_empty()) cast<Instruction>(mark->user_back())->eraseFromParent();
}

}  // namespace portfarm
