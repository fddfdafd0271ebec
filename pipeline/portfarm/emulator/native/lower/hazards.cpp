// Finds accesses whose result may depend on a wavefront's lanes being in step, which on the card they always are.
// An access through the very pointer that was last used is taken to stay within its own lane. Lanes nearly always keep
// to their own elements of global memory, so there only one thing counts: a read, at an address that all lanes share,
// of a buffer that they have written at addresses of their own.
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>

#include <set>

#include "lower/sites.h"

namespace portfarm {
namespace {

struct Access {
  const Value* array;    // Null where it could be any.
  const Value* pointer;  // Null where there were several.
  bool writes;
};

// The accesses since the last wait, with one entry for each array and direction.
using Pending = SmallVector<Access, 4>;

void describe(const Value* pointer, bool writes, Pending& accesses) {
  auto* variable = dyn_cast<GlobalVariable>(getUnderlyingObject(pointer, 0));
  const Value* typed = variable ? variable : pointer;
  if (typed->getType()->getPointerAddressSpace() != kSharedSpace) return;
  accesses.push_back({variable && !variable->isDeclaration() ? variable : nullptr, pointer, writes});
}

Pending accessesOf(const Instruction& instruction) {
  Pending accesses;
  if (const Value* pointer = getLoadStorePointerOperand(&instruction)) {
    describe(pointer, isa<StoreInst>(instruction), accesses);
  } else if (auto* update = dyn_cast<AtomicRMWInst>(&instruction)) {
    describe(update->getPointerOperand(), true, accesses);
  } else if (auto* fill = dyn_cast<MemIntrinsic>(&instruction)) {
    describe(fill->getRawDest(), true, accesses);
    if (auto* copy = dyn_cast<MemTransferInst>(fill)) describe(copy->getRawSource(), false, accesses);
  }
  return accesses;
}

// A constant pointer is the same in every lane, so it never stays within one.
bool conflicts(const Access& earlier, const Access& later) {
  const bool overlap = !earlier.array || !later.array || earlier.array == later.array;
  return overlap && earlier.writes != later.writes &&
         (earlier.pointer != later.pointer || isa<Constant>(later.pointer));
}

// Returns whether anything was added.
bool remember(Pending& pending, const Access& access) {
  for (Access& known : pending) {
    if (known.array != access.array || known.writes != access.writes) continue;
    if (!known.pointer || known.pointer == access.pointer) return false;
    known.pointer = nullptr;
    return true;
  }
  pending.push_back(access);
  return true;
}

Pending scan(BasicBlock& block, Pending pending, SetVector<Instruction*>& hazards) {
  for (Instruction& instruction : block) {
    const Pending accesses = accessesOf(instruction);
    for (const Access& later : accesses) {
      if (any_of(pending, [&](const Access& earlier) { return conflicts(earlier, later); }))
        hazards.insert(&instruction);
    }
    if (isWait(instruction) || hazards.contains(&instruction)) pending.clear();
    for (const Access& access : accesses) remember(pending, access);
  }
  return pending;
}

// On the card, every lane reads its struct before any writes one. A copy on the stack makes room for a wait between.
void splitCopy(MemTransferInst& copy) {
  const Pending accesses = accessesOf(copy);
  auto* length = dyn_cast<ConstantInt>(copy.getLength());
  if (!length || accesses.size() != 2 || !conflicts(accesses[0], accesses[1])) return;
  IRBuilder<> builder(&copy);
  const Align alignment = copy.getSourceAlign().valueOrOne();
  Value* held = new AllocaInst(ArrayType::get(builder.getInt8Ty(), length->getZExtValue()), 0, nullptr, alignment, "",
                               copy.getFunction()->getEntryBlock().begin());
  builder.CreateMemCpy(held, alignment, copy.getRawSource(), alignment, length, copy.isVolatile());
  builder.CreateMemCpy(copy.getRawDest(), copy.getDestAlign(), held, alignment, length, copy.isVolatile());
  copy.eraseFromParent();
}

bool readsBlockIndex(const LoadInst& load) {
  int64_t offset = 0;
  const Value* holder = GetPointerBaseWithConstantOffset(load.getPointerOperand(), offset, load.getDataLayout());
  return isSelf(holder) && uint64_t(offset) - offsetof(Thread, blockIndex) < sizeof(Dim);
}

// What is computed from the thread's place, a call's result, or memory other than the kernel's arguments.
DenseSet<const Value*> findLanesOwn(Function& function) {
  SetVector<const Value*> own;
  for (Instruction& instruction : instructions(function)) {
    auto* load = dyn_cast<LoadInst>(&instruction);
    if (load ? !isKernelArguments(getUnderlyingObject(load->getPointerOperand(), 0)) && !readsBlockIndex(*load)
             : instruction.mayReadOrWriteMemory() && !isSelf(&instruction)) {
      own.insert(&instruction);
    }
  }
  for (size_t next = 0; next < own.size(); ++next) own.insert_range(own[next]->users());
  return {own.begin(), own.end()};
}

void findGlobalHazards(Function& function, SetVector<Instruction*>& hazards) {
  const DenseSet<const Value*> own = findLanesOwn(function);
  using Buffers = std::set<int64_t>;  // By the argument that points to each, those written since the last wait.
  DenseMap<BasicBlock*, Buffers> atEntry;
  ReversePostOrderTraversal<Function*> order(&function);
  for (bool changed = true; std::exchange(changed, false);) {
    for (BasicBlock* block : order) {
      Buffers written = atEntry[block];
      for (Instruction& instruction : *block) {
        if (isWait(instruction) || hazards.contains(&instruction)) written.clear();
        for (const MemoryUse& use : memoryUsesOf(instruction)) {
          const std::optional<int64_t> buffer = argumentOf(use);
          if (!buffer) continue;
          if (use.kind == Site::kWrite && own.contains(use.pointer)) written.insert(*buffer);
          if (use.kind == Site::kRead && !own.contains(use.pointer) && written.contains(*buffer)) {
            hazards.insert(&instruction);
            written.clear();
          }
        }
      }
      for (BasicBlock* next : successors(block)) {
        for (int64_t buffer : written) changed |= atEntry[next].insert(buffer).second;
      }
    }
  }
}

}  // namespace

std::vector<Instruction*> memoryHazards(Function& function) {
  for (MemTransferInst* copy : instructionsOf<MemTransferInst>(function)) splitCopy(*copy);
  SetVector<Instruction*> hazards;
  findGlobalHazards(function, hazards);
  DenseMap<BasicBlock*, Pending> atEntry;
  ReversePostOrderTraversal<Function*> order(&function);
  for (bool changed = true; std::exchange(changed, false);) {
    for (BasicBlock* block : order) {
      for (const Access& access : scan(*block, atEntry[block], hazards)) {
        for (BasicBlock* next : successors(block)) changed |= remember(atEntry[next], access);
      }
    }
  }
  return {hazards.begin(), hazards.end()};
}

}  // namespace portfarm
