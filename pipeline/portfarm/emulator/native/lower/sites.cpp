#include "lower/sites.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Analysis/Loads.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/Support/Path.h>

namespace portfarm {
namespace {

std::string pathOf(const DILocation& location) {
  SmallString<128> path(sys::path::is_absolute(location.getFilename()) ? "" : location.getDirectory());
  sys::path::append(path, location.getFilename());
  sys::path::remove_dots(path, true);
  return path.str().str();
}

// A header of the toolchain's or of Portfarm's.
bool isLibrary(StringRef path) {
  const StringRef marks[] = {"/portfarm_hip/",   "/include/hip/",    "/include/rocprim/",
                             "/include/hipcub/", "/include/thrust/", "/include/cccl/",
                             "/include/c++/",    "/lib/clang/",      "-linux/include/"};
  return path.starts_with("/usr/include/") || path.starts_with("/usr/local/cuda") || path.starts_with("/opt/rocm") ||
         any_of(marks, [&](StringRef mark) { return path.contains(mark); });
}

// The innermost line that the program's author wrote, or failing that a library's.
const DILocation* sourceOf(const Instruction& instruction) {
  const DILocation* fallback = nullptr;
  for (const DILocation* at = instruction.getDebugLoc(); at; at = at->getInlinedAt()) {
    if (!at->getLine()) continue;
    if (!isLibrary(pathOf(*at))) return at;
    if (!fallback) fallback = at;
  }
  return fallback;
}

// An instruction that the compiler has moved or merged has no line. Those that it works with may.
std::string placeOf(const Instruction& instruction) {
  SmallVector<const Value*> related{&instruction};
  append_range(related, instruction.operand_values());
  append_range(related, instruction.users());
  for (const Value* value : related) {
    auto* near = dyn_cast<Instruction>(value);
    if (const DILocation* at = near ? sourceOf(*near) : nullptr) {
      return "`" + pathOf(*at) + ":" + std::to_string(at->getLine()) + "`";
    }
  }
  return Site().place;
}

// Where `value` was loaded from: an object, and an offset into it.
std::pair<const Value*, int64_t> loadedFrom(const Value* value) {
  while (isa<IntToPtrInst, PtrToIntInst>(value)) value = cast<CastInst>(value)->getOperand(0);
  auto* load = dyn_cast<LoadInst>(value);
  if (!load) return {value, -1};
  int64_t offset = 0;
  return {GetPointerBaseWithConstantOffset(load->getPointerOperand(), offset, load->getDataLayout()), offset};
}

bool needsNoCheck(const Value* origin) {
  if (auto* variable = dyn_cast<GlobalVariable>(origin)) return variable->getAddressSpace() != kSharedSpace;
  const auto [holder, offset] = loadedFrom(origin);
  return isSelf(origin) || isKernelArguments(origin) || (isSelf(holder) && offset == offsetof(Thread, block));
}

// Whether `value` has an effect whenever it is computed, as far as a few steps show.
bool isSurelyUsed(const Instruction& value, const PostDominatorTree& after, unsigned steps) {
  return any_of(value.uses(), [&](const Use& use) {
    auto* user = cast<Instruction>(use.getUser());
    if (!after.dominates(user->getParent(), value.getParent())) return false;
    if (isa<SelectInst>(user) && (use.getOperandNo() || user->getType()->isIntegerTy(1))) return false;
    if (user->getType()->isIntegerTy(1) && user->isBitwiseLogicOp()) return false;
    return user->mayHaveSideEffects() || user->isTerminator() || !steps || isSurelyUsed(*user, after, steps - 1);
  });
}

bool maybeSpeculative(LoadInst& load) {
  return load.isSimple() && isDereferenceablePointer(load.getPointerOperand(), load.getType(), load.getDataLayout()) &&
         !isSurelyUsed(load, PostDominatorTree(*load.getFunction()), 6);
}

// A look at a value before an atomic update of it, as in a compare-and-swap loop.
bool feedsAtomic(const LoadInst& load) {
  return any_of(load.getPointerOperand()->users(), [&](const User* user) {
    return isa<AtomicCmpXchgInst>(user) ||
           (isa<AtomicRMWInst>(user) &&
            !is_contained({AtomicRMWInst::Add, AtomicRMWInst::FAdd, AtomicRMWInst::UIncWrap},
                          cast<AtomicRMWInst>(user)->getOperation()));
  });
}

}  // namespace

bool isSelf(const Value* value) {
  auto* call = dyn_cast<CallInst>(value);
  return call && call->getCalledOperand()->getName() == "portfarm_self";
}

bool isKernelArguments(const Value* value) {
  auto* argument = dyn_cast<Argument>(value);
  return argument && argument->getParent()->getName() == "portfarm_kernel";
}

std::optional<int64_t> argumentOf(const MemoryUse& use) {
  const auto [holder, offset] = loadedFrom(use.origin);
  return isKernelArguments(holder) ? std::optional(offset) : std::nullopt;
}

SmallVector<MemoryUse, 2> memoryUsesOf(Instruction& instruction) {
  SmallVector<MemoryUse, 2> uses;
  auto add = [&](Value* pointer, Value* bytes, MaybeAlign alignment, Site::Kind kind) {
    const Value* origin = getUnderlyingObject(pointer, 0);
    if (!needsNoCheck(origin)) uses.push_back({&instruction, pointer, bytes, alignment.valueOrOne(), kind, origin});
  };
  auto sizeOf = [&](Value* value) {
    const uint64_t bytes = instruction.getDataLayout().getTypeStoreSize(value->getType());
    return ConstantInt::get(Type::getInt64Ty(instruction.getContext()), bytes);
  };
  if (auto* load = dyn_cast<LoadInst>(&instruction)) {
    add(load->getPointerOperand(), sizeOf(load), load->getAlign(), Site::kRead);
  } else if (auto* store = dyn_cast<StoreInst>(&instruction)) {
    add(store->getPointerOperand(), sizeOf(store->getValueOperand()), store->getAlign(), Site::kWrite);
  } else if (auto* update = dyn_cast<AtomicRMWInst>(&instruction)) {
    add(update->getPointerOperand(), sizeOf(update), update->getAlign(), Site::kUpdate);
  } else if (auto* swap = dyn_cast<AtomicCmpXchgInst>(&instruction)) {
    add(swap->getPointerOperand(), sizeOf(swap->getNewValOperand()), swap->getAlign(), Site::kUpdate);
  } else if (auto* fill = dyn_cast<MemIntrinsic>(&instruction)) {
    if (auto* copy = dyn_cast<MemTransferInst>(fill)) {
      add(copy->getRawSource(), copy->getLength(), copy->getSourceAlign(), Site::kRead);
    }
    add(fill->getRawDest(), fill->getLength(), fill->getDestAlign(), Site::kWrite);
  }
  return uses;
}

uint32_t SiteTable::add(const Instruction& instruction, Site site, const Value* origin) {
  const DILocation* location = instruction.getDebugLoc();
  const void* identity = location && location->getLine() ? static_cast<const void*>(location) : &instruction;
  const unsigned traits = site.kind << 3 | site.atomic << 2 | site.isVolatile << 1 | site.speculative;
  const auto [entry, isNew] = known_.try_emplace({identity, origin, traits, site.barriers}, sites_.all.size());
  if (isNew) {
    site.place = placeOf(instruction);
    sites_.all.push_back(std::move(site));
  }
  return entry->second;
}

uint32_t SiteTable::add(const MemoryUse& use) {
  Site site = {.kind = use.kind, .atomic = use.instruction->isAtomic(), .isVolatile = use.instruction->isVolatile()};
  if (auto* load = dyn_cast<LoadInst>(use.instruction); load && isa<GlobalVariable>(use.origin)) {
    site.speculative = maybeSpeculative(*load);
  }
  if (auto* load = dyn_cast<LoadInst>(use.instruction)) site.atomic |= feedsAtomic(*load);
  site.global = use.pointer->getType()->getPointerAddressSpace() == kGlobalSpace;
  if (isa<GlobalVariable>(use.origin)) site.array = use.origin->getName();
  site.argument = argumentOf(use);
  return add(*use.instruction, std::move(site), use.origin);
}

}  // namespace portfarm
