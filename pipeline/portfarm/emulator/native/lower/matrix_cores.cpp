// The matrix cores' products of one square block, D = A B + C, as the CDNA3 instruction set lays them over a wavefront.
//
// With `side` rows, the wavefront falls into groups of that many lanes. Lane i of each group holds some consecutive
// terms of A's row i and of B's column i. It gets parts of D's column i, four rows at a time, in turn with the others.
#include <llvm/IR/IntrinsicsAMDGPU.h>

#include "lower/passes.h"

namespace portfarm {
namespace {

struct MatrixProduct {
  unsigned side;
  Type* term;
};

std::optional<MatrixProduct> matrixProductOf(IRBuilder<>& builder, Intrinsic::ID intrinsic) {
  switch (intrinsic) {
    case Intrinsic::amdgcn_mfma_f32_16x16x4f32: return MatrixProduct{16, builder.getFloatTy()};
    case Intrinsic::amdgcn_mfma_f32_32x32x2f32: return MatrixProduct{32, builder.getFloatTy()};
    case Intrinsic::amdgcn_mfma_f32_16x16x16f16: return MatrixProduct{16, builder.getHalfTy()};
    case Intrinsic::amdgcn_mfma_f32_32x32x8f16: return MatrixProduct{32, builder.getHalfTy()};
    case Intrinsic::amdgcn_mfma_f32_16x16x16bf16_1k: return MatrixProduct{16, builder.getBFloatTy()};
    case Intrinsic::amdgcn_mfma_f32_32x32x8bf16_1k: return MatrixProduct{32, builder.getBFloatTy()};
    case Intrinsic::amdgcn_mfma_i32_16x16x32_i8: return MatrixProduct{16, builder.getInt8Ty()};
    case Intrinsic::amdgcn_mfma_i32_32x32x16_i8: return MatrixProduct{32, builder.getInt8Ty()};
  }
  return std::nullopt;
}

// The terms of `factor` that `lane` holds, as floats or 32-bit integers.
SmallVector<Value*> termsIn(IRBuilder<>& builder, Value* factor, Value* lane, Type* term) {
  const unsigned bits = factor->getType()->getPrimitiveSizeInBits(), width = term->getPrimitiveSizeInBits();
  Value* whole = builder.CreateBitCast(builder.CreateFreeze(factor), builder.getIntNTy(bits));
  SmallVector<Value*> terms;
  for (unsigned offset = 0; offset < bits; offset += 32) {
    Value* own = builder.CreateTrunc(builder.CreateLShr(whole, offset), builder.getInt32Ty());
    Value* word = callBuiltin(builder, "llvm_amdgcn_ds_bpermute", {builder.CreateShl(lane, 2), own});
    for (unsigned shift = 0; shift < 32; shift += width) {
      Value* part = builder.CreateLShr(word, shift);
      if (term->isBFloatTy()) {
        terms.push_back(builder.CreateBitCast(builder.CreateShl(part, 16), builder.getFloatTy()));
        continue;
      }
      part = builder.CreateBitCast(builder.CreateTrunc(part, builder.getIntNTy(width)), term);
      terms.push_back(term->isIntegerTy() ? builder.CreateSExt(part, builder.getInt32Ty())
                                          : builder.CreateFPExt(part, builder.getFloatTy()));
    }
  }
  return terms;
}

}  // namespace

Value* lowerMatrixProduct(CallInst& call) {
  IRBuilder<> builder(&call);
  const auto product = matrixProductOf(builder, call.getIntrinsicID());
  // The last three operands ask for parts of the factors to be broadcast.
  const auto isZero = [](Value* operand) { return cast<Constant>(operand)->isNullValue(); };
  if (!product || !all_of(drop_begin(call.args(), 3), isZero)) return nullptr;

  const unsigned side = product->side, groups = 64 / side;
  Value* lane = callBuiltin(builder, "portfarm_lane_of_whole_wavefront", {});
  Value* column = builder.CreateURem(lane, builder.getInt32(side));
  Value* firstRow = builder.CreateShl(builder.CreateUDiv(lane, builder.getInt32(side)), 2);
  Value* sums = call.getOperand(2);
  for (unsigned group = 0; group < groups; ++group) {
    const auto termsOf = [&](unsigned operand, Value* base, unsigned more) {
      Value* holder = builder.CreateAdd(base, builder.getInt32(group * side + more));
      return termsIn(builder, call.getOperand(operand), holder, product->term);
    };
    const SmallVector<Value*> right = termsOf(1, column, 0);
    for (unsigned place = 0; place < side / groups; ++place) {
      const SmallVector<Value*> left = termsOf(0, firstRow, place / 4 * 4 * groups + place % 4);
      Value* sum = builder.CreateExtractElement(sums, place);
      for (auto [a, b] : zip_equal(left, right)) {
        sum = product->term->isIntegerTy() ? builder.CreateAdd(builder.CreateMul(a, b), sum)
                                           : builder.CreateFMA(a, b, sum);
      }
      sums = builder.CreateInsertElement(sums, sum, place);
    }
  }
  return sums;
}

}  // namespace portfarm
