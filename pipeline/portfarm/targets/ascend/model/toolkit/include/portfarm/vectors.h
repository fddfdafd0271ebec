// The vector unit's instructions. Most come in three forms: over a count of elements, or over repeats of 256 bytes
// whose lanes are chosen by a count or by two words of bits.
#pragma once

namespace AscendC {

struct UnaryRepeatParams {
  UnaryRepeatParams() {}
  UnaryRepeatParams(uint16_t toBlock, uint16_t fromBlock, uint8_t toRepeat, uint8_t fromRepeat)
      : dstBlkStride(toBlock), srcBlkStride(fromBlock), dstRepStride(toRepeat), srcRepStride(fromRepeat) {}
  uint16_t dstBlkStride = 1, srcBlkStride = 1;
  uint8_t dstRepStride = 8, srcRepStride = 8;
};

struct BinaryRepeatParams {
  BinaryRepeatParams() {}
  BinaryRepeatParams(uint8_t toBlock, uint8_t aBlock, uint8_t bBlock, uint8_t toRepeat, uint8_t aRepeat,
                     uint8_t bRepeat)
      : dstBlkStride(toBlock),
        src0BlkStride(aBlock),
        src1BlkStride(bBlock),
        dstRepStride(toRepeat),
        src0RepStride(aRepeat),
        src1RepStride(bRepeat) {}
  uint8_t dstBlkStride = 1, src0BlkStride = 1, src1BlkStride = 1;
  uint8_t dstRepStride = 8, src0RepStride = 8, src1RepStride = 8;
};

struct CopyRepeatParams {
  CopyRepeatParams() {}
  CopyRepeatParams(uint16_t toBlock, uint16_t fromBlock, uint16_t toRepeat, uint16_t fromRepeat)
      : dstStride(toBlock), srcStride(fromBlock), dstRepeatSize(toRepeat), srcRepeatSize(fromRepeat) {}
  uint16_t dstStride = 1, srcStride = 1, dstRepeatSize = 8, srcRepeatSize = 8;
};

struct BrcbRepeatParams {
  BrcbRepeatParams() {}
  BrcbRepeatParams(uint16_t toBlock, uint16_t toRepeat) : dstBlkStride(toBlock), dstRepStride(toRepeat) {}
  uint16_t dstBlkStride = 1, dstRepStride = 8;
};

}  // namespace AscendC

namespace portfarm::ascend {

// Either kind of mask.
struct Mask {
  template <class Count, std::enable_if_t<std::is_convertible_v<Count, uint64_t>, int> = 0>
  Mask(Count lanes) : shape{Shape::kLanes, int64_t(lanes)} {}
  Mask(const uint64_t bits[]) : shape{Shape::kBits, 0, {bits[0], bits[1]}} {}

  Shape over(bool set, int64_t repeats, Shape::Stride to, Shape::Stride a = {}, Shape::Stride b = {}) const {
    return {set ? shape.kind : Shape::kMaskRegister, shape.count, {shape.bits[0], shape.bits[1]}, repeats, {to, a, b}};
  }
  Shape over(bool set, int64_t repeats, const AscendC::UnaryRepeatParams& p) const {
    return over(set, repeats, {p.dstBlkStride, p.dstRepStride}, {p.srcBlkStride, p.srcRepStride});
  }
  Shape over(bool set, int64_t repeats, const AscendC::BinaryRepeatParams& p) const {
    return over(set, repeats, {p.dstBlkStride, p.dstRepStride}, {p.src0BlkStride, p.src0RepStride},
                {p.src1BlkStride, p.src1RepStride});
  }

  Shape shape;
};

inline Shape first(int64_t count) { return {Shape::kCount, count}; }
inline Source scalar(const void* value) { return {nullptr, value}; }

}  // namespace portfarm::ascend

namespace AscendC {

enum class MaskMode : uint8_t { NORMAL, COUNTER };

inline void SetMaskCount() { model::setMaskCounts(true); }
inline void SetMaskNorm() { model::setMaskCounts(false); }
inline void ResetMask() { model::setMask(~0ul, ~0ul); }
template <class T, MaskMode = MaskMode::NORMAL>
void SetVectorMask(uint64_t high, uint64_t low) {
  model::setMask(high, low);
}
template <class T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(int32_t length) {
  mode == MaskMode::COUNTER ? model::setMask(0, length) : model::setMaskLength(length);
}

#define PORTFARM_LIST(...) __VA_ARGS__
// Declares `Name(operands, count)` and `Name(operands, mask, repeats, strides)`. `call` may use `shape`.
#define PORTFARM_FORMS(Name, types, operands, Strides, call)                                     \
  template <PORTFARM_LIST types>                                                                 \
  void Name(PORTFARM_LIST operands, int32_t count) {                                             \
    const model::Shape shape = model::first(count);                                              \
    call;                                                                                        \
  }                                                                                              \
  template <PORTFARM_LIST types, bool setsMask = true>                                           \
  void Name(PORTFARM_LIST operands, model::Mask mask, uint8_t repeats, const Strides& strides) { \
    const model::Shape shape = mask.over(setsMask, repeats, strides);                            \
    call;                                                                                        \
  }
#define PORTFARM_UNARY(Name)                                                                              \
  PORTFARM_FORMS(Name, (class T), (const LocalTensor<T>& to, const LocalTensor<T>& a), UnaryRepeatParams, \
                 model::elementWise(#Name, model::Op::Name, to.view, {&a.view}, {}, shape))
#define PORTFARM_BINARY(Name, op)                                                                               \
  PORTFARM_FORMS(Name, (class T), (const LocalTensor<T>& to, const LocalTensor<T>& a, const LocalTensor<T>& b), \
                 BinaryRepeatParams, model::elementWise(#Name, model::Op::op, to.view, {&a.view}, {&b.view}, shape))
#define PORTFARM_WITH_SCALAR(Name, op)                                                                                \
  PORTFARM_FORMS(Name, (class T), (const LocalTensor<T>& to, const LocalTensor<T>& a, const T& b), UnaryRepeatParams, \
                 model::elementWise(#Name, model::Op::op, to.view, {&a.view}, model::scalar(&b), shape))

PORTFARM_UNARY(Abs)
PORTFARM_UNARY(Exp)
PORTFARM_UNARY(Ln)
PORTFARM_UNARY(Sqrt)
PORTFARM_UNARY(Rsqrt)
PORTFARM_UNARY(Reciprocal)
PORTFARM_UNARY(Relu)
PORTFARM_UNARY(Not)
PORTFARM_BINARY(Add, Add)
PORTFARM_BINARY(Sub, Sub)
PORTFARM_BINARY(Mul, Mul)
PORTFARM_BINARY(Div, Div)
PORTFARM_BINARY(Max, Max)
PORTFARM_BINARY(Min, Min)
PORTFARM_BINARY(And, And)
PORTFARM_BINARY(Or, Or)
PORTFARM_BINARY(AddRelu, AddRelu)
PORTFARM_BINARY(SubRelu, SubRelu)
PORTFARM_BINARY(FusedMulAdd, FusedMulAdd)
PORTFARM_BINARY(FusedMulAddRelu, FusedMulAddRelu)
PORTFARM_BINARY(MulAddRelu, FusedMulAddRelu)
PORTFARM_WITH_SCALAR(Adds, Add)
PORTFARM_WITH_SCALAR(Muls, Mul)
PORTFARM_WITH_SCALAR(Maxs, Max)
PORTFARM_WITH_SCALAR(Mins, Min)
PORTFARM_WITH_SCALAR(LeakyRelu, LeakyRelu)
PORTFARM_WITH_SCALAR(ShiftLeft, ShiftLeft)
PORTFARM_WITH_SCALAR(ShiftRight, ShiftRight)

PORTFARM_FORMS(MulAddDst, (class T, class U),
               (const LocalTensor<T>& to, const LocalTensor<U>& a, const LocalTensor<U>& b), BinaryRepeatParams,
               model::elementWise("MulAddDst", model::Op::MulAddDst, to.view, {&a.view}, {&b.view}, shape))
PORTFARM_FORMS(Axpy, (class T, class U), (const LocalTensor<T>& to, const LocalTensor<U>& a, const U& b),
               UnaryRepeatParams,
               model::elementWise("Axpy", model::Op::MulAddDst, to.view, {&a.view}, model::scalar(&b), shape))
PORTFARM_FORMS(Cast, (class T, class U), (const LocalTensor<T>& to, const LocalTensor<U>& from, RoundMode mode),
               UnaryRepeatParams, model::cast(to.view, from.view, mode, shape))
PORTFARM_FORMS(Compare, (class T, class U),
               (const LocalTensor<U>& to, const LocalTensor<T>& a, const LocalTensor<T>& b, CMPMODE mode),
               BinaryRepeatParams, model::compare("Compare", &to.view, a.view, {&b.view}, mode, shape))
PORTFARM_FORMS(CompareScalar, (class T, class U),
               (const LocalTensor<U>& to, const LocalTensor<T>& a, T b, CMPMODE mode), UnaryRepeatParams,
               model::compare("CompareScalar", &to.view, a.view, model::scalar(&b), mode, shape))
PORTFARM_FORMS(Compares, (class T, class U), (const LocalTensor<U>& to, const LocalTensor<T>& a, T b, CMPMODE mode),
               UnaryRepeatParams, model::compare("Compares", &to.view, a.view, model::scalar(&b), mode, shape))
PORTFARM_FORMS(Select, (class T, class U),
               (const LocalTensor<T>& to, const LocalTensor<U>& bits, const LocalTensor<T>& a, const LocalTensor<T>& b,
                SELMODE mode),
               BinaryRepeatParams, model::select(to.view, bits.view, a.view, {&b.view}, mode, shape))
PORTFARM_FORMS(Select, (class T, class U),
               (const LocalTensor<T>& to, const LocalTensor<U>& bits, const LocalTensor<T>& a, T b, SELMODE mode),
               BinaryRepeatParams, model::select(to.view, bits.view, a.view, model::scalar(&b), mode, shape))

template <class T, bool = true>
void Compare(const LocalTensor<T>& a, const LocalTensor<T>& b, CMPMODE mode, model::Mask mask,
             const BinaryRepeatParams& strides) {
  model::compare("Compare", nullptr, a.view, {&b.view}, mode, mask.over(true, 1, strides));
}
template <class T>
void GetCmpMask(const LocalTensor<T>& to) {
  model::storeComparison(to.view);
}

#define PORTFARM_FILL(Name)                                                                                    \
  template <class T>                                                                                           \
  void Name(const LocalTensor<T>& to, const T& value, int32_t count) {                                         \
    model::elementWise(#Name, model::Op::Name, to.view, model::scalar(&value), {}, model::first(count));       \
  }                                                                                                            \
  template <class T, bool setsMask = true>                                                                     \
  void Name(const LocalTensor<T>& to, const T& value, model::Mask mask, uint8_t repeats, uint16_t blockStride, \
            uint8_t repeatStride) {                                                                            \
    model::elementWise(#Name, model::Op::Name, to.view, model::scalar(&value), {},                             \
                       mask.over(setsMask, repeats, model::Shape::Stride{blockStride, repeatStride}));         \
  }
PORTFARM_FILL(Duplicate)
PORTFARM_FILL(CreateVecIndex)

template <class T, bool setsMask = true>
void Copy(const LocalTensor<T>& to, const LocalTensor<T>& from, model::Mask mask, uint8_t repeats,
          const CopyRepeatParams& p) {
  model::elementWise("Copy", model::Op::Copy, to.view, {&from.view}, {},
                     mask.over(setsMask, repeats, {p.dstStride, p.dstRepeatSize}, {p.srcStride, p.srcRepeatSize}));
}

template <class T>
void Gather(const LocalTensor<T>& to, const LocalTensor<T>& from, const LocalTensor<uint32_t>& offsets, uint32_t base,
            uint32_t count) {
  model::gather(to.view, from.view, offsets.view, base, model::first(count));
}
template <class T>
void Gather(const LocalTensor<T>& to, const LocalTensor<T>& from, const LocalTensor<uint32_t>& offsets, uint32_t base,
            model::Mask mask, uint8_t repeats, uint16_t repeatStride) {
  model::gather(to.view, from.view, offsets.view, base,
                mask.over(true, repeats, model::Shape::Stride{1, repeatStride}));
}

template <class T>
void Brcb(const LocalTensor<T>& to, const LocalTensor<T>& from, uint8_t repeats, const BrcbRepeatParams& p) {
  model::broadcastBlocks(to.view, from.view, repeats, {p.dstBlkStride, p.dstRepStride});
}

template <class T>
void Transpose(const LocalTensor<T>& to, const LocalTensor<T>& from) {
  model::transpose(to.view, from.view);
}

#define PORTFARM_ABSENT(Name)  \
  template <class... Operands> \
  void Name(Operands&&...) __attribute__((unavailable("the Atlas A2 has no such instruction")));
PORTFARM_ABSENT(Subs)
PORTFARM_ABSENT(Divs)
PORTFARM_ABSENT(Neg)
PORTFARM_ABSENT(Scatter)
PORTFARM_ABSENT(AtomicAdd)
PORTFARM_ABSENT(AtomicCas)

#undef PORTFARM_ABSENT
#undef PORTFARM_FILL
#undef PORTFARM_WITH_SCALAR
#undef PORTFARM_BINARY
#undef PORTFARM_UNARY
#undef PORTFARM_FORMS
#undef PORTFARM_LIST

}  // namespace AscendC
