// The vector unit's reductions: of everything, and of each pair, block or repeat.
#pragma once

namespace AscendC {

enum class ReduceType { SUM, MAX, MIN };

template <class T>
void ReduceSum(const LocalTensor<T>& to, const LocalTensor<T>& from, const LocalTensor<T>& scratch, int32_t count) {
  model::reduce("ReduceSum", model::Op::Add, to.view, from.view, scratch.view, model::first(count), false);
}
template <class T>
void ReduceSum(const LocalTensor<T>& to, const LocalTensor<T>& from, const LocalTensor<T>& scratch, model::Mask mask,
               int32_t repeats, int32_t stride) {
  model::reduce("ReduceSum", model::Op::Add, to.view, from.view, scratch.view,
                mask.over(true, repeats, {}, {1, uint32_t(stride)}), false);
}

template <class T>
T GetReduceRepeatSumSpr() {
  T sum;
  model::lastSum(&sum, model::typeOf<T>());
  return sum;
}
template <class T>
T GetAccVal() {
  return GetReduceRepeatSumSpr<T>();
}

#define PORTFARM_EXTREME(Name, op)                                                                                 \
  template <class T>                                                                                               \
  void Name(const LocalTensor<T>& to, const LocalTensor<T>& from, const LocalTensor<T>& scratch, int32_t count,    \
            bool withIndex = false) {                                                                              \
    model::reduce(#Name, model::Op::op, to.view, from.view, scratch.view, model::first(count), withIndex);         \
  }                                                                                                                \
  template <class T>                                                                                               \
  void Name(const LocalTensor<T>& to, const LocalTensor<T>& from, const LocalTensor<T>& scratch, model::Mask mask, \
            int32_t repeats, int32_t stride, bool withIndex = false) {                                             \
    model::reduce(#Name, model::Op::op, to.view, from.view, scratch.view,                                          \
                  mask.over(true, repeats, {}, {1, uint32_t(stride)}), withIndex);                                 \
  }
PORTFARM_EXTREME(ReduceMax, Max)
PORTFARM_EXTREME(ReduceMin, Min)

#define PORTFARM_SPANS(Name, op, span, order)           \
  model::reduceSpans(                                   \
      #Name, op, model::Span::span, to.view, from.view, \
      mask.over(setsMask, repeats, {1, uint32_t(toStride)}, {uint32_t(blockStride), uint32_t(repeatStride)}), order)
#define PORTFARM_STRIDES int32_t toStride, int32_t blockStride, int32_t repeatStride
// These take the repeats before the mask, and those below after it.
#define PORTFARM_WITHIN_REPEATS(Name, op, span)                                                      \
  template <class T, bool setsMask = true>                                                           \
  void Name(const LocalTensor<T>& to, const LocalTensor<T>& from, int32_t repeats, model::Mask mask, \
            PORTFARM_STRIDES) {                                                                      \
    PORTFARM_SPANS(Name, model::Op::op, span, ReduceOrder::ORDER_ONLY_VALUE);                        \
  }
PORTFARM_WITHIN_REPEATS(BlockReduceSum, Add, kBlock)
PORTFARM_WITHIN_REPEATS(BlockReduceMax, Max, kBlock)
PORTFARM_WITHIN_REPEATS(BlockReduceMin, Min, kBlock)
PORTFARM_WITHIN_REPEATS(PairReduceSum, Add, kPair)

#define PORTFARM_OPERANDS const LocalTensor<T>&to, const LocalTensor<T>&from, model::Mask mask, int32_t repeats
template <class T, bool setsMask = true>
void WholeReduceSum(PORTFARM_OPERANDS, PORTFARM_STRIDES) {
  PORTFARM_SPANS(WholeReduceSum, model::Op::Add, kRepeat, ReduceOrder::ORDER_ONLY_VALUE);
}
template <class T, bool setsMask = true>
void WholeReduceMax(PORTFARM_OPERANDS, PORTFARM_STRIDES, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {
  PORTFARM_SPANS(WholeReduceMax, model::Op::Max, kRepeat, order);
}
template <class T, bool setsMask = true>
void WholeReduceMin(PORTFARM_OPERANDS, PORTFARM_STRIDES, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {
  PORTFARM_SPANS(WholeReduceMin, model::Op::Min, kRepeat, order);
}

#define PORTFARM_OP \
  (kind == ReduceType::SUM ? model::Op::Add : kind == ReduceType::MAX ? model::Op::Max : model::Op::Min)
template <ReduceType kind, class T, class = T, bool setsMask = true>
void ReducePairElem(PORTFARM_OPERANDS, PORTFARM_STRIDES) {
  static_assert(kind == ReduceType::SUM, "pairs can only be summed");
  PORTFARM_SPANS(ReducePairElem, PORTFARM_OP, kPair, ReduceOrder::ORDER_ONLY_VALUE);
}
template <ReduceType kind, class T, class = T, bool setsMask = true>
void ReduceDataBlock(PORTFARM_OPERANDS, PORTFARM_STRIDES) {
  PORTFARM_SPANS(ReduceDataBlock, PORTFARM_OP, kBlock, ReduceOrder::ORDER_ONLY_VALUE);
}
template <ReduceType kind, class T, class = T, bool setsMask = true>
void ReduceRepeat(PORTFARM_OPERANDS, PORTFARM_STRIDES, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {
  PORTFARM_SPANS(ReduceRepeat, PORTFARM_OP, kRepeat, kind == ReduceType::SUM ? ReduceOrder::ORDER_ONLY_VALUE : order);
}

#undef PORTFARM_OP
#undef PORTFARM_OPERANDS
#undef PORTFARM_WITHIN_REPEATS
#undef PORTFARM_STRIDES
#undef PORTFARM_SPANS
#undef PORTFARM_EXTREME

}  // namespace AscendC
