// How much scratch space the library's functions need at least, and how much they can use.
#pragma once

#include <vector>

#include "portfarm/calls.h"

namespace ge {
class Shape {
 public:
  Shape() {}
  explicit Shape(const std::vector<int64_t>& sides) {
    for (const int64_t side : sides) size_ *= side;
  }
  int64_t GetShapeSize() const { return size_; }

 private:
  int64_t size_ = 1;
};
}  // namespace ge

namespace portfarm::ascend {
inline uint32_t leastScratchFor(Op op, uint32_t typeSize) {
  return leastScratch(op, typeSize == 2 ? Type::kHalf : Type::kFloat);
}

// The least serves one repeat at a time, and the most all of them at once.
inline uint32_t mostScratchFor(uint32_t least, const ge::Shape& shape, uint32_t typeSize) {
  return least * ((shape.GetShapeSize() * typeSize + 255) / 256);
}
}  // namespace portfarm::ascend

namespace AscendC {

namespace model = ::portfarm::ascend;
using TensorShape = ge::Shape;

#define PORTFARM_SIZES(Name, op)                                                                           \
  inline void Get##Name##MaxMinTmpSize(const TensorShape& shape, uint32_t typeSize, bool /*reusesSource*/, \
                                       uint32_t& most, uint32_t& least) {                                  \
    least = model::leastScratchFor(model::Op::op, typeSize);                                               \
    most = model::mostScratchFor(least, shape, typeSize);                                                  \
  }
#define PORTFARM_OWN(Name) PORTFARM_SIZES(Name, Name)
// clang-format off
PORTFARM_OWN(Acos) PORTFARM_OWN(Acosh) PORTFARM_OWN(Asin) PORTFARM_OWN(Asinh) PORTFARM_OWN(Atan) PORTFARM_OWN(Atanh)
PORTFARM_OWN(Ceil) PORTFARM_OWN(Cos) PORTFARM_OWN(Cosh) PORTFARM_OWN(Erf) PORTFARM_OWN(Erfc) PORTFARM_OWN(Floor)
PORTFARM_OWN(Fmod) PORTFARM_OWN(Frac) PORTFARM_OWN(Lgamma) PORTFARM_OWN(Log) PORTFARM_OWN(Log10) PORTFARM_OWN(Log2)
PORTFARM_OWN(Sigmoid) PORTFARM_OWN(Sign) PORTFARM_OWN(Sin) PORTFARM_OWN(Sinh) PORTFARM_OWN(Tan) PORTFARM_OWN(Tanh)
PORTFARM_OWN(Trunc) PORTFARM_OWN(Xor) PORTFARM_SIZES(Clamp, ClampMax)
#undef PORTFARM_OWN
#undef PORTFARM_SIZES

inline uint32_t GetGeluMinTmpSize(const TensorShape&, uint32_t typeSize) {
  return model::leastScratchFor(model::Op::Gelu, typeSize);
}
// clang-format on

inline uint32_t GetGeluMaxTmpSize(const TensorShape& shape, uint32_t typeSize) {
  return model::mostScratchFor(GetGeluMinTmpSize(shape, typeSize), shape, typeSize);
}

inline void GetPowerMaxMinTmpSize(const TensorShape& base, const TensorShape& exponent, bool whole, uint32_t typeSize,
                                  bool /*reusesSource*/, uint32_t& most, uint32_t& least) {
  least = whole ? model::leastScratch(model::Op::Power, model::Type::kI32)
                : model::leastScratchFor(model::Op::Power, typeSize);
  most = model::mostScratchFor(least, base.GetShapeSize() > 1 ? base : exponent, typeSize);
}

}  // namespace AscendC
