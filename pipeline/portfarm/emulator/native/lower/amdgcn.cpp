// Replaces the card's intrinsics, and calls to the driver's services, with builtins.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>

#include "lower/passes.h"

namespace portfarm {
namespace {

std::string builtinName(StringRef name) {
  std::string result = name.ltrim('_').str();
  std::ranges::replace(result, '.', '_');
  return result;
}

// Moves between lanes take any type, a register at a time. `data` lists the operands that have that type.
Value* moveByWords(IRBuilder<>& builder, CallInst& call, ArrayRef<unsigned> data) {
  const std::string name = builtinName(Intrinsic::getBaseName(call.getIntrinsicID()));
  const unsigned bits = call.getDataLayout().getTypeSizeInBits(call.getType());
  Type *exact = builder.getIntNTy(bits), *padded = builder.getIntNTy(alignTo(bits, 32));
  Value* result = Constant::getNullValue(padded);
  for (unsigned offset = 0; offset < bits; offset += 32) {
    SmallVector<Value*> arguments(call.args());
    for (unsigned index : data) {
      Value* whole = builder.CreateZExt(reinterpret(builder, builder.CreateFreeze(arguments[index]), exact), padded);
      arguments[index] = builder.CreateTrunc(builder.CreateLShr(whole, offset), builder.getInt32Ty());
    }
    Value* word = builder.CreateZExt(callBuiltin(builder, name, arguments), padded);
    result = builder.CreateOr(result, builder.CreateShl(word, offset));
  }
  return reinterpret(builder, builder.CreateTrunc(result, exact), call.getType());
}

Value* compareAcrossLanes(IRBuilder<>& builder, CallInst& call) {
  const auto predicate = CmpInst::Predicate(cast<ConstantInt>(call.getOperand(2))->getZExtValue());
  Value* vote = builder.CreateCmp(predicate, call.getOperand(0), call.getOperand(1));
  return builder.CreateTrunc(callBuiltin(builder, "llvm_amdgcn_ballot_i64", {vote}), call.getType());
}

// Null if there is no builtin for it.
Value* translate(CallInst& call, Function& callee) {
  IRBuilder<> builder(&call);
  switch (callee.getIntrinsicID()) {
    case Intrinsic::amdgcn_readlane:
    case Intrinsic::amdgcn_readfirstlane:
    case Intrinsic::amdgcn_mov_dpp: return moveByWords(builder, call, {0});
    case Intrinsic::amdgcn_update_dpp: return moveByWords(builder, call, {0, 1});
    case Intrinsic::amdgcn_writelane: return moveByWords(builder, call, {0, 2});
    case Intrinsic::amdgcn_icmp:
    case Intrinsic::amdgcn_fcmp: return compareAcrossLanes(builder, call);
  }
  if (Value* product = lowerMatrixProduct(call)) return product;
  const std::string name = builtinName(callee.getName());
  if (!hasBuiltin(*call.getModule(), name)) return nullptr;
  return callBuiltin(builder, name, SmallVector<Value*>(call.args()), call.getType());
}

// Intrinsics that mean on the host what they mean on the card.
bool isPortable(const Function& callee) {
  if (!callee.isIntrinsic() || callee.isTargetIntrinsic()) return false;
  return !is_contained({Intrinsic::vastart, Intrinsic::read_register, Intrinsic::write_register,
                        Intrinsic::fptrunc_round, Intrinsic::get_fpenv, Intrinsic::set_fpenv},
                       callee.getIntrinsicID());
}

// The launch's dimensions are read from memory, which lets them be hoisted out of the loop over threads.
void markDispatchLoads(Function& function) {
  for (LoadInst* load : instructionsOf<LoadInst>(function)) {
    auto* source = dyn_cast<IntrinsicInst>(getUnderlyingObject(load->getPointerOperand()));
    if (source && load->getPointerAddressSpace() == kConstantSpace) {
      load->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(load->getContext(), {}));
    }
  }
}

}  // namespace

void lowerAmdgcnCalls(Function& function) {
  markDispatchLoads(function);
  for (CallInst* call : instructionsOf<CallInst>(function)) {
    if (call->isInlineAsm()) {
      if (lowerAssembly(*call)) continue;
      replaceWithGap(
          *call, Twine("the inline assembly \"") + cast<InlineAsm>(call->getCalledOperand())->getAsmString() + "\"");
    } else if (auto* callee = dyn_cast<Function>(call->getCalledOperand()); callee && callee->isDeclaration()) {
      if (Value* value = translate(*call, *callee)) {
        replaceInstruction(*call, value);
      } else if (!isPortable(*callee)) {
        replaceWithGap(*call, callee->getName());
      }
    }
  }
}

}  // namespace portfarm
