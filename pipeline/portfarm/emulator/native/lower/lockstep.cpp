// Decides where a lane waits for its wavefront, and gives each such place a position.
//
// Lanes run alone between waits. The engine always releases those at the lowest position in the deepest call, and
// they are the active mask. Positions follow the control flow, with each loop's body together and before its exits,
// so lanes meet again wherever their paths join, as they do after the card's back end has structurised the code.
// A lane that goes round a loop waits at a position after the whole body, which keeps iterations apart.
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "lower/passes.h"

namespace portfarm {
namespace {

// A wait made here exchanges nothing, and carries `undef` to say so.
CallInst* insertWait(BasicBlock::iterator before, Wait kind) {
  IRBuilder<> builder(before->getParent(), before);
  Value* nothing = UndefValue::get(builder.getInt32Ty());
  return cast<CallInst>(callBuiltin(builder, "portfarm_wait", {builder.getInt32(kind), nothing}));
}

uint32_t positionOf(const Instruction& wait) { return cast<ConstantInt>(wait.getOperand(0))->getZExtValue(); }

// A volatile or atomic access to memory that other threads can reach.
bool communicates(const Instruction& instruction) {
  if (isa<FenceInst>(instruction) || !(instruction.isAtomic() || instruction.isVolatile())) return false;
  const Value* pointer = instruction.getOperand(isa<StoreInst>(instruction) ? 1 : 0);
  return !isa<AllocaInst>(getUnderlyingObject(pointer, 0));
}

// The same, and it tells the thread what another has done. So may a plain load after a fence.
bool observes(const Instruction& instruction) {
  if (isa<FenceInst>(instruction)) return !staysInBlock(instruction);
  return communicates(instruction) && !instruction.use_empty();
}

// Atomics whose results nobody reads give the same answer in any order, so alone they leave a kernel a plain loop.
void waitAtMemory(Function& function) {
  const bool observing = any_of(instructions(function), observes);
  for (Instruction* instruction : instructionsOf(function)) {
    const bool ordered = observing || !isa<AtomicRMWInst>(instruction);
    if (isa<FenceInst>(instruction) || (ordered && communicates(*instruction)))
      insertWait(instruction->getIterator(), kStep);
  }
  for (Instruction* hazard : memoryHazards(function)) insertWait(hazard->getIterator(), kStep);
}

template <class Range>
bool meetsWait(Range&& range) {
  for (Instruction& instruction : range) {
    if (isWait(instruction)) return true;
    if (instruction.mayReadOrWriteMemory() && !isa<FenceInst>(instruction)) break;
  }
  return false;
}

void dropRedundantWaits(Function& function) {
  for (CallInst* wait : instructionsOf<CallInst>(function)) {
    if (!isWait(*wait) || positionOf(*wait) != kStep || !isa<UndefValue>(wait->getOperand(1))) continue;
    BasicBlock& block = *wait->getParent();
    if (meetsWait(make_range(std::next(wait->getIterator()), block.end())) ||
        meetsWait(make_range(std::next(wait->getReverseIterator()), block.rend()))) {
      wait->eraseFromParent();
    }
  }
}

// What each function does, itself or through its calls.
class Summaries {
 public:
  Summaries(Module& unit, Convergence indirect) : indirect_(indirect) {
    for (bool changed = true; std::exchange(changed, false);) {
      for (Function& function : unit) {
        Convergence found;
        for (Instruction& instruction : instructions(function)) {
          merge(found, {isWait(instruction), observes(instruction)});
          merge(found, ofCall(instruction));
        }
        changed |= merge(functions_[&function], found);
        merge(whole_, found);
        if (function.hasExternalLinkage() && function.getName().starts_with(kPointerPrefix))
          changed |= merge(indirect_, found);
      }
    }
  }

  Convergence ofCall(const Instruction& instruction) const {
    auto* call = dyn_cast<CallInst>(&instruction);
    if (!call) return {};
    auto* callee = dyn_cast<Function>(call->getCalledOperand());
    return callee ? of(*callee) : indirect_;
  }
  Convergence of(const Function& function) const { return functions_.lookup(&function); }
  Convergence whole() const { return whole_; }

 private:
  static bool merge(Convergence& into, Convergence more) {
    const bool grows = more.waits > into.waits || more.observes > into.observes || more.polls > into.polls;
    into = {into.waits || more.waits, into.observes || more.observes, into.polls || more.polls};
    return grows;
  }

  DenseMap<const Function*, Convergence> functions_;
  Convergence indirect_, whole_;
};

// Lanes enter a function that waits together, and those inside it go first.
void waitAtCalls(Function& function, const Summaries& summaries) {
  for (CallInst* call : instructionsOf<CallInst>(function)) {
    if (!summaries.ofCall(*call).waits) continue;
    insertWait(call->getIterator(), kStep);
    IRBuilder<> builder(call);
    FunctionCallee descend =
        call->getModule()->getOrInsertFunction("portfarm_descend", builder.getVoidTy(), builder.getInt32Ty());
    builder.CreateCall(descend, builder.getInt32(1));
    builder.SetInsertPoint(call->getNextNode());
    builder.CreateCall(descend, builder.getInt32(-1));
  }
}

class Positions {
 public:
  Positions(Function& function, const Summaries& summaries) : dominators_(function), loops_(dominators_) {
    for (Loop* loop : loops_.getLoopsInPreorder()) {
      auto polls = [&](Instruction& instruction) {
        return observes(instruction) || summaries.ofCall(instruction).observes;
      };
      if (any_of(loop->blocks(), [&](BasicBlock* block) { return any_of(*block, polls); })) waitAroundPolling(*loop);
    }
    dropRedundantWaits(function);
    ReversePostOrderTraversal<Function*> order(&function);
    order_.assign(order.begin(), order.end());
    number(nullptr);
    for (Loop* loop : loops_.getLoopsInPreorder()) {
      if (polling_.contains(loop)) markPolling(*loop);
    }
  }

 private:
  // The lane that wins a spin lock must stop on leaving the loop, before it can release the lock.
  void waitAroundPolling(Loop& loop) {
    formDedicatedExitBlocks(&loop, &dominators_, &loops_, nullptr, false);
    polling_[&loop] = insertWait(loop.getHeader()->getFirstInsertionPt(), kPoll);
    for (BasicBlock* exit : exitsOf(loop)) {
      if (!isWait(*exit->getFirstInsertionPt())) insertWait(exit->getFirstInsertionPt(), kLeave);
    }
  }

  void markPolling(Loop& loop) {
    markProgress(loop.getBlocks(), *loop.getHeader());
    if (!loop.isOutermost()) return;
    for (BasicBlock* block : loop.blocks()) markWrites(*block);
    for (BasicBlock* exit : exitsOf(loop)) {
      IRBuilder<> builder(exit->getTerminator());
      callBuiltin(builder, "portfarm_progress", {builder.getTrue()});
    }
  }

  static SmallVector<BasicBlock*> exitsOf(Loop& loop) {
    SmallVector<BasicBlock*> exits;
    loop.getUniqueExitBlocks(exits);
    return exits;
  }

  // Positions are unique in the process, as lanes may be in different functions at one depth.
  static void assign(Instruction& wait) {
    static uint32_t count = 0;
    wait.setOperand(0, ConstantInt::get(wait.getOperand(0)->getType(), ++count << kWaitBits | positionOf(wait)));
  }

  // Numbers the waits in a loop, or with null in the function. Returns the last.
  Instruction* number(Loop* loop) {
    Instruction *last = nullptr, *top = polling_.lookup(loop);
    for (BasicBlock* block : order_) {
      Loop* inner = loops_.getLoopFor(block);
      if (inner == loop) {
        for (Instruction& instruction : *block) {
          if (isWait(instruction) && &instruction != top) assign(*(last = &instruction));
        }
      } else if (inner && inner->getHeader() == block && inner->getParentLoop() == loop) {
        if (Instruction* innerLast = number(inner)) last = innerLast;
      }
    }
    if (!top && loop && last && !endsIteration(*last, *loop))
      top = insertWait(loop->getHeader()->getFirstInsertionPt(), kStep);
    if (top) assign(*(last = top));
    return last;
  }

  // Whether every lane that goes round again has just passed this wait, which then keeps iterations apart itself.
  bool endsIteration(Instruction& wait, Loop& loop) const {
    SmallVector<BasicBlock*> latches;
    loop.getLoopLatches(latches);
    return loops_.getLoopFor(wait.getParent()) == &loop &&
           all_of(latches, [&](BasicBlock* latch) { return dominators_.dominates(wait.getParent(), latch); });
  }

  DominatorTree dominators_;
  LoopInfo loops_;
  std::vector<BasicBlock*> order_;
  DenseMap<Loop*, Instruction*> polling_;
};

void makeReducible(Function& function) {
  ReversePostOrderTraversal<Function*> order(&function);
  if (containsIrreducibleCFG<const BasicBlock*>(order, LoopInfo(DominatorTree(function)))) {
    runPasses(function, "lower-switch,fix-irreducible");
  }
}

}  // namespace

bool isWait(const Instruction& instruction) {
  auto* call = dyn_cast<CallInst>(&instruction);
  return call && call->getCalledOperand()->getName() == "portfarm_wait";
}

Wait kindOf(const Instruction& wait) { return waitAt(positionOf(wait)); }

Convergence placeWaits(Module& unit, Convergence indirect) {
  for (Function& function : unit) {
    if (!function.isDeclaration()) waitAtMemory(function);
  }
  const Summaries summaries(unit, indirect);
  Convergence whole = summaries.whole();
  for (Function& function : unit) {
    if (!summaries.of(function).waits) continue;
    makeReducible(function);
    waitAtCalls(function, summaries);
    const Positions positions(function, summaries);
    whole.polls |= any_of(instructions(function), isPoll);
  }
  return whole;
}

}  // namespace portfarm
