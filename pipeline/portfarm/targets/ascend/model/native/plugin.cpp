// The compiler's plugin. It refuses the scalar code that a core cannot run, shows the model every access and call
// of device code, and turns each kernel into a stub that launches it.
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/PassPlugin.h>

#include <cstdio>
#include <fstream>
#include <set>

#include "portfarm/kernel_types.h"

using namespace llvm;

namespace {

struct Cores {
  unsigned cubes = 0, vectors = 1;
  bool stated = false;
  bool mixed = true;  // Only then can cores signal one another. CANN infers it where no type is stated.
};

Cores coresOf(uint64_t type, bool stated) {
  switch (type) {
    case KERNEL_TYPE_AIV_ONLY: return {0, 1, stated, !stated};
    case KERNEL_TYPE_AIC_ONLY: return {1, 0, stated, !stated};
    case KERNEL_TYPE_MIX_AIV_1_0: return {0, 1, stated};
    case KERNEL_TYPE_MIX_AIC_1_0: return {1, 0, stated};
    case KERNEL_TYPE_MIX_AIC_1_1: return {1, 1, stated};
    default: return {1, 2, stated};
  }
}

bool involves(const Instruction& instruction, bool (Type::*is)() const) {
  return (instruction.getType()->*is)() ||
         any_of(instruction.operands(), [&](const Use& use) { return (use->getType()->*is)(); });
}

bool computes(const Instruction& instruction) { return isa<BinaryOperator, UnaryOperator, CmpInst>(instruction); }

bool isPrint(const User* user) {
  const auto* call = dyn_cast<CallBase>(user);
  return call && call->getCalledOperand()->getName() == "printf";
}

// The model's own functions have no line tables.
bool isUsers(const Function* function) { return function && !function->isDeclaration() && function->getSubprogram(); }

class DeviceCode {
 public:
  explicit DeviceCode(Module& module) : module_(module), builder_(module.getContext()) {}

  void convert() {
    readAnnotations();
    for (auto& [kernel, cores] : kernels_) {
      SmallPtrSet<Function*, 32> seen;
      findCores(*kernel, cores, seen);
      findWorkspace(*kernel);
      visit(*kernel);
    }
    for (Function* function : reached_) instrument(*function);
    for (auto& [kernel, cores] : kernels_) makeStub(*kernel, cores);
    if (!refused_.empty()) module_.getContext().emitError("the cores cannot run this file's device code");
  }

 private:
  void readAnnotations() {
    GlobalVariable* table = module_.getNamedGlobal("llvm.global.annotations");
    if (!table) return;
    DenseMap<Function*, Cores> stated;
    for (const Use& use : table->getInitializer()->operands()) {
      auto* entry = cast<Constant>(use.get());
      auto* function = dyn_cast<Function>(entry->getOperand(0));
      StringRef text;
      if (!function || !getConstantStringInfo(entry->getOperand(1), text) || !text.consume_front("ascend.")) continue;
      marked_.insert(function);
      if (text == "kernel" && !function->isDeclaration()) kernels_.insert({function, {}});
      if (text.consume_front("workspace.")) workspaces_[function] = function->arg_size() - (text.front() - '0');
      if (text == "vector") stated[function] = coresOf(KERNEL_TYPE_AIV_ONLY, true);
      if (text == "cube") stated[function] = coresOf(KERNEL_TYPE_AIC_ONLY, true);
      if (text.consume_front("mix."))
        stated[function] = {unsigned(text.front() - '0'), unsigned(text.back() - '0'), true};
    }
    for (auto& [kernel, cores] : kernels_) cores = stated.lookup(kernel);
    table->eraseFromParent();
  }

  void findCores(Function& function, Cores& cores, SmallPtrSetImpl<Function*>& seen) {
    if (!seen.insert(&function).second) return;
    for (Instruction& instruction : instructions(function)) {
      auto* call = dyn_cast<CallBase>(&instruction);
      Function* callee = call ? call->getCalledFunction() : nullptr;
      if (!callee) continue;
      if (callee->getName() != "portfarm_ascend_type") {
        findCores(*callee, cores, seen);
      } else if (!all_of(call->args(), IsaPred<ConstantInt>)) {
        refuse(instruction, "the kernel's type must be a constant");
      } else if (!cores.stated) {
        auto number = [&](int index) { return cast<ConstantInt>(call->getArgOperand(index))->getZExtValue(); };
        cores = coresOf(number(0), number(1));
      }
    }
  }

  // Clang marks the variable that holds a parameter, and not the parameter.
  void findWorkspace(Function& kernel) {
    for (Instruction& instruction : kernel.getEntryBlock()) {
      auto* mark = dyn_cast<IntrinsicInst>(&instruction);
      StringRef text;
      if (!mark || mark->getIntrinsicID() != Intrinsic::var_annotation) continue;
      if (!getConstantStringInfo(mark->getArgOperand(1), text) || text != "ascend.workspace") continue;
      for (User* user : mark->getArgOperand(0)->users()) {
        auto* store = dyn_cast<StoreInst>(user);
        auto* argument = store ? dyn_cast<Argument>(store->getValueOperand()) : nullptr;
        if (argument) workspaces_[&kernel] = argument->getArgNo();
      }
    }
  }

  void refuse(const Instruction& instruction, const Twine& why) {
    const DebugLoc& place = instruction.getDebugLoc();
    if (!refused_.insert({instruction.getFunction(), place ? place.getLine() : 0}).second) return;
    // Clang would look for the line in the preprocessed text, and name the wrong one.
    if (place) errs() << place->getFilename() << ":" << place.getLine() << ":" << place.getCol() << ": ";
    errs() << "error: " << why << "\n";
  }

  void visit(Function& function) {
    if (!reached_.insert(&function)) return;
    active_.insert(&function);
    for (Instruction& instruction : instructions(function)) {
      checkTypes(instruction);
      if (auto* call = dyn_cast<CallBase>(&instruction)) checkCall(*call);
    }
    active_.erase(&function);
  }

  void checkTypes(const Instruction& instruction) {
    if (isa<FPExtInst>(instruction) && instruction.hasOneUse() && isPrint(instruction.user_back())) return;
    const bool converts = isa<CastInst>(instruction) && !isa<BitCastInst>(instruction);
    const bool works = computes(instruction) || isa<IntrinsicInst>(instruction);
    if ((works || converts) && involves(instruction, &Type::isDoubleTy)) {
      refuse(instruction, "double: a core cannot compute in double precision; give each literal the suffix f");
    } else if (works && involves(instruction, &Type::isHalfTy)) {
      refuse(instruction, "scalar-type: the scalar unit cannot compute or compare in half; widen to float");
    } else if ((works || converts) && involves(instruction, &Type::isBFloatTy)) {
      refuse(instruction, "scalar-type: the scalar unit has no bfloat16_t; use ToFloat and ToBfloat16");
    } else if (isa<UIToFPInst, FPToUIInst>(instruction) && !instruction.getOperand(0)->getType()->isIntegerTy(1)) {
      refuse(instruction, "scalar-type: the scalar unit cannot cast between unsigned and floating types");
    }
  }

  void checkCall(CallBase& call) {
    Function* callee = call.getCalledFunction();
    if (!callee) return refuse(call, "language: a core cannot call through a pointer, a virtual function or asm");
    const std::string name = demangle(callee->getName());
    if (active_.contains(callee)) return refuse(call, "language: a core cannot recurse, as " + name + " does");
    if (kernels_.contains(callee)) return refuse(call, "language: a core cannot call the kernel " + name);
    if (callee->isDeclaration() ? !isOnCore(*callee, name) : isUsers(callee) && !isForCore(*callee)) {
      return refuse(call,
                    "language: " + name + " is a host function, which a core cannot call; a core's are __aicore__");
    }
    if (isUsers(callee)) visit(*callee);
  }

  // Lambdas and the members that the compiler writes take their caller's side, and so does what is constexpr.
  bool isForCore(const Function& function) const {
    if (marked_.contains(&function)) return true;
    const StringRef name = function.getSubprogram()->getName();
    ItaniumPartialDemangler symbol;
    const std::string mangled = function.getName().str();
    if (!symbol.partialDemangle(mangled.c_str()) && symbol.isCtorOrDtor()) return !function.hasExternalLinkage();
    const std::string whole = demangle(mangled);
    if (function.getName().starts_with("_ZSt") || function.getName().starts_with("_ZNSt")) {
      return name == "sqrt" || name == "abs" || name == "fabs" ||
             function.getName().starts_with("_ZNSt14numeric_limits");
    }
    const bool lambda = StringRef(whole).contains("$_") || StringRef(whole).contains("'lambda");
    return name == "operator=" || (lambda && name.starts_with("operator()")) || isConstexpr(*function.getSubprogram());
  }

  // The IR does not say, so this looks at the line of its name and at the one before.
  static bool isConstexpr(const DISubprogram& function) {
    std::ifstream file(function.getFilename().str());
    std::string before, line;
    for (unsigned number = 1; number <= function.getLine() && file; ++number)
      std::getline(file, (before.swap(line), line));
    const StringRef head = StringRef(before).rtrim();
    return StringRef(line).contains("constexpr") ||
           (head.contains("constexpr") && !head.ends_with(";") && !head.ends_with("}"));
  }

  static bool isOnCore(const Function& function, StringRef name) {
    if (!function.isIntrinsic())
      return name.starts_with("portfarm") || name == "sqrtf" || name == "printf" || name == "_ZSt9terminatev";
    if (!function.getReturnType()->isFloatingPointTy()) return true;
    return is_contained({Intrinsic::sqrt, Intrinsic::fabs, Intrinsic::minnum, Intrinsic::maxnum, Intrinsic::fmuladd},
                        function.getIntrinsicID());
  }

  void noteSite(const Instruction& instruction) {
    const DebugLoc& place = instruction.getDebugLoc();
    if (!place || !place.getLine()) return;
    const std::string text = (place->getFilename() + ":" + Twine(place.getLine())).str();
    Constant*& site = sites_[text];
    if (!site) site = builder_.CreateGlobalString(text);
    builder_.CreateStore(site, module_.getOrInsertGlobal("portfarm_ascend_site", builder_.getPtrTy()));
  }

  void redirect(Instruction& instruction, unsigned operand, Value* size, bool write) {
    Value* address = instruction.getOperand(operand);
    const Value* object = getUnderlyingObject(address);
    const auto* argument = dyn_cast<Argument>(object);
    if (isa<AllocaInst, GlobalVariable>(object) || (argument && argument->hasByValAttr())) return;
    noteSite(instruction);
    Type *pointer = builder_.getPtrTy(), *word = builder_.getInt64Ty();
    const FunctionCallee access = module_.getOrInsertFunction("portfarm_ascend_access", pointer, pointer, word, word);
    instruction.setOperand(operand, builder_.CreateCall(access, {address, size, builder_.getInt64(write)}));
  }

  void instrument(Function& function) {
    auto sizeOf = [&](Type* type) { return builder_.getInt64(module_.getDataLayout().getTypeStoreSize(type)); };
    for (BasicBlock& block : function) {
      const uint64_t operations = count_if(block, computes);
      for (Instruction* instruction : to_vector(make_pointer_range(block))) {
        builder_.SetInsertPoint(instruction);
        if (isa<LoadInst>(instruction)) {
          redirect(*instruction, 0, sizeOf(instruction->getType()), false);
        } else if (isa<StoreInst>(instruction)) {
          redirect(*instruction, 1, sizeOf(instruction->getOperand(0)->getType()), true);
        } else if (auto* bulk = dyn_cast<MemIntrinsic>(instruction)) {
          if (isa<MemTransferInst>(bulk)) redirect(*bulk, 1, bulk->getLength(), false);
          redirect(*bulk, 0, bulk->getLength(), true);
        } else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction)) {
          refuse(*instruction, "language: the Atlas A2 has no scalar atomics");
        } else if (auto* call = dyn_cast<CallBase>(instruction); call && !isa<IntrinsicInst>(call)) {
          if (!isUsers(call->getCalledFunction())) noteSite(*call);
        }
      }
      if (!operations) continue;
      builder_.SetInsertPoint(&block, block.getFirstInsertionPt());
      Value* counter = module_.getOrInsertGlobal("portfarm_ascend_scalars", builder_.getInt64Ty());
      Value* before = builder_.CreateLoad(builder_.getInt64Ty(), counter);
      builder_.CreateStore(builder_.CreateAdd(before, builder_.getInt64(operations)), counter);
    }
  }

  // The kernel keeps its name, packs its arguments, and hands the model an entry that unpacks them on each core.
  void makeStub(Function& kernel, const Cores& cores) {
    LLVMContext& context = module_.getContext();
    Function* body = Function::Create(kernel.getFunctionType(), Function::InternalLinkage, "ascend.body", module_);
    body->setAttributes(kernel.getAttributes());
    body->removeFnAttr(Attribute::AlwaysInline);
    body->addFnAttr(Attribute::NoInline);
    if (kernel.hasPersonalityFn()) body->setPersonalityFn(kernel.getPersonalityFn());
    body->setSubprogram(kernel.getSubprogram());
    kernel.setSubprogram(nullptr);
    body->splice(body->begin(), &kernel);
    for (auto [from, to] : zip(kernel.args(), body->args())) from.replaceAllUsesWith(&to);

    StructType* packed = StructType::get(context, kernel.getFunctionType()->params());
    auto* entryType = FunctionType::get(builder_.getVoidTy(), {builder_.getPtrTy()}, false);
    Function* entry = Function::Create(entryType, Function::InternalLinkage, "ascend.entry", module_);
    IRBuilder<> unpack(BasicBlock::Create(context, "", entry)), pack(BasicBlock::Create(context, "", &kernel));
    Value* arguments = pack.CreateAlloca(packed);
    SmallVector<Value*> values;
    for (Argument& argument : kernel.args()) {
      const unsigned index = argument.getArgNo();
      pack.CreateStore(&argument, pack.CreateStructGEP(packed, arguments, index));
      values.push_back(unpack.CreateLoad(argument.getType(), unpack.CreateStructGEP(packed, entry->getArg(0), index)));
    }
    Type *pointer = pack.getPtrTy(), *number = pack.getInt32Ty();
    const auto workspace = workspaces_.find(&kernel);
    if (workspace != workspaces_.end() && workspace->second < values.size()) {
      Value*& value = values[workspace->second];
      const FunctionCallee take = module_.getOrInsertFunction("portfarm_ascend_workspace", pointer, pointer);
      if (value->getType() == pointer) value = unpack.CreateCall(take, {value});
    }
    unpack.CreateCall(body, values)->setAttributes(body->getAttributes().removeFnAttributes(context));
    unpack.CreateRetVoid();
    pack.CreateCall(module_.getOrInsertFunction("portfarm_ascend_launch", pack.getVoidTy(), pointer, pointer, pointer,
                                                number, number, number),
                    {pack.CreateGlobalString(kernel.getName()), entry, arguments, pack.getInt32(cores.cubes),
                     pack.getInt32(cores.vectors), pack.getInt32(cores.mixed)});
    if (kernel.getReturnType()->isVoidTy()) {
      pack.CreateRetVoid();
    } else {
      pack.CreateUnreachable();
      refuse(body->back().back(), "language: a kernel must return void");
    }
    report(kernel.getName().str());
  }

  static void report(const std::string& kernel) {
    const char* path = getenv("PORTFARM_ASCEND_REPORT");
    if (FILE* file = path ? fopen(path, "a") : nullptr) {
      fprintf(file, "%s\n", kernel.c_str());
      fclose(file);
    }
  }

  Module& module_;
  IRBuilder<> builder_;
  MapVector<Function*, Cores> kernels_;
  DenseMap<Function*, unsigned> workspaces_;  // Which parameter is a kernel's.
  SetVector<Function*> reached_;
  SmallPtrSet<Function*, 32> marked_, active_;
  std::set<std::pair<const Function*, unsigned>> refused_;
  StringMap<Constant*> sites_;
};

struct Conversion : PassInfoMixin<Conversion> {
  PreservedAnalyses run(Module& module, ModuleAnalysisManager&) {
    DeviceCode(module).convert();
    return PreservedAnalyses::none();
  }
  static bool isRequired() { return true; }
};

}  // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "portfarm-ascend", "1", [](PassBuilder& builder) {
            builder.registerPipelineStartEPCallback(
                [](ModulePassManager& passes, OptimizationLevel) { passes.addPass(Conversion()); });
          }};
}
