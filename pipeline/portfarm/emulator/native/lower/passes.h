// The steps of lowering, in the order that they are applied to a unit: a module with one kernel and what it calls.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include <map>

#include "engine/kernel.h"
#include "engine/trace.h"

namespace portfarm {
using namespace llvm;

constexpr unsigned kGlobalSpace = 1, kSharedSpace = 3, kConstantSpace = 4, kPrivateSpace = 5;

// Starts the symbol of each function whose address is taken.
constexpr char kPointerPrefix[] = "pointer.";

// A snapshot, so that the caller may add and erase instructions.
template <class T = Instruction>
std::vector<T*> instructionsOf(Function& function) {
  std::vector<T*> found;
  for (Instruction& instruction : instructions(function)) {
    if (auto* wanted = dyn_cast<T>(&instruction)) found.push_back(wanted);
  }
  return found;
}

inline StringRef calleeOf(const Instruction& instruction) {
  auto* call = dyn_cast<CallInst>(&instruction);
  return call ? call->getCalledOperand()->getName() : "";
}

inline void replaceInstruction(Instruction& old, Value* value) {
  if (!old.getType()->isVoidTy()) old.replaceAllUsesWith(value);
  old.eraseFromParent();
}

// jit.cpp
void useHostTarget(Module& unit);
void runPasses(Module& unit, const char* pipeline);
void runPasses(Function& function, const char* pipeline);
void emit(Module& unit, bool isVectorCode = false);
void* addressOf(const std::string& symbol);

// builtins.cpp: the functions of the device folder, and the engine's services.
bool hasBuiltin(Module& unit, StringRef name);
FunctionCallee builtin(Module& unit, StringRef name);
// Arguments and result are reinterpreted between types of one size.
Value* callBuiltin(IRBuilder<>& builder, StringRef name, ArrayRef<Value*> arguments, Type* result = nullptr);
Value* reinterpret(IRBuilder<>& builder, Value* value, Type* type);
// Reports `what` if the instruction is ever reached.
void replaceWithGap(Instruction& instruction, const Twine& what);
void inlineBuiltins(Module& unit);

// arithmetic.cpp: makes explicit what the card does where IR leaves a choice.
void lowerArithmetic(Function& function);

// amdgcn.cpp and assembly.cpp
void lowerAmdgcnCalls(Function& function);
bool lowerAssembly(CallInst& call);

// matrix_cores.cpp
Value* lowerMatrixProduct(CallInst& call);  // Null if `call` is none that the emulator has.

// retarget.cpp
void retarget(Function& function);
void relaxMemory(Function& function);
bool staysInBlock(const Instruction& atomic);

// lockstep.cpp, hazards.cpp and progress.cpp. `indirect` describes the functions that a pointer may lead to.
Convergence placeWaits(Module& unit, Convergence indirect);
std::vector<Instruction*> memoryHazards(Function& function);
bool isWait(const Instruction& instruction);
Wait kindOf(const Instruction& wait);
inline bool isBarrier(const Instruction& instruction) { return isWait(instruction) && kindOf(instruction) == kBarrier; }
inline bool isPoll(const Instruction& instruction) { return isWait(instruction) && kindOf(instruction) == kPoll; }
Value* differ(IRBuilder<>& builder, Value* a, Value* b);
void markProgress(ArrayRef<BasicBlock*> loop, BasicBlock& header);
void markWrites(BasicBlock& block);

// checks.cpp
void addChecks(Module& unit, Sites& sites);
void dropShuffleMarks(Module& unit);

// widen.cpp: makes portfarm_kernel run a wavefront, in blocks of this shape. If it cannot, the unit is spoilt.
bool widen(Module& unit, Kernel& kernel, Dim block);

// context.cpp
struct SharedLayout {
  std::map<std::string, uint64_t> offsets;
  std::vector<SharedArray> arrays;
  uint64_t bytes = 0;
};
void lowerSharedMemory(Module& unit, SharedLayout& layout);
void unpackArguments(Function& function, Kernel& kernel);
void passThread(Module& unit);

}  // namespace portfarm
