// The library's functions over tensors. Each works in scratch space: the caller's, or what no buffer has taken.
#pragma once

namespace AscendC {

#define PORTFARM_CALL(Name, a, b, scratch, count) \
  model::libraryCall(#Name, model::Op::Name, to.view, a, b, scratch, count)
#define PORTFARM_FUNCTION(Name, ...) \
  template <class T, bool = false>   \
  void Name(const LocalTensor<T>& to, __VA_ARGS__)
#define PORTFARM_SCRATCH const LocalTensor<uint8_t>& scratch
// The operands are the last arguments. `whole` is the one whose size stands for a missing count.
#define PORTFARM_COUNTED(Name, a, b, ...)                                                             \
  PORTFARM_FUNCTION(Name, __VA_ARGS__, uint32_t count) { PORTFARM_CALL(Name, a, b, nullptr, count); } \
  PORTFARM_FUNCTION(Name, __VA_ARGS__, PORTFARM_SCRATCH, uint32_t count) {                            \
    PORTFARM_CALL(Name, a, b, &scratch.view, count);                                                  \
  }
#define PORTFARM_ALL_FORMS(Name, a, b, whole, ...)                                              \
  PORTFARM_COUNTED(Name, a, b, __VA_ARGS__)                                                     \
  PORTFARM_FUNCTION(Name, __VA_ARGS__) { PORTFARM_CALL(Name, a, b, nullptr, whole.GetSize()); } \
  PORTFARM_FUNCTION(Name, __VA_ARGS__, PORTFARM_SCRATCH) { PORTFARM_CALL(Name, a, b, &scratch.view, whole.GetSize()); }
#define PORTFARM_UNARY(Name) PORTFARM_ALL_FORMS(Name, {&x.view}, {}, x, const LocalTensor<T>& x)
#define PORTFARM_ROUNDING(Name) PORTFARM_COUNTED(Name, {&x.view}, {}, const LocalTensor<T>& x)
#define PORTFARM_BINARY(Name) \
  PORTFARM_ALL_FORMS(Name, {&x.view}, {&y.view}, x, const LocalTensor<T>& x, const LocalTensor<T>& y)
#define PORTFARM_WITHOUT_SCRATCH(Name)                               \
  PORTFARM_FUNCTION(Name, const LocalTensor<T>& x, uint32_t count) { \
    PORTFARM_CALL(Name, {&x.view}, {}, nullptr, count);              \
  }
#define PORTFARM_CLAMP(Name)                                                                    \
  PORTFARM_FUNCTION(Name, const LocalTensor<T>& x, T limit, uint32_t count) {                   \
    PORTFARM_CALL(Name, {&x.view}, model::scalar(&limit), nullptr, count);                      \
  }                                                                                             \
  PORTFARM_FUNCTION(Name, const LocalTensor<T>& x, PORTFARM_SCRATCH, T limit, uint32_t count) { \
    PORTFARM_CALL(Name, {&x.view}, model::scalar(&limit), &scratch.view, count);                \
  }

PORTFARM_UNARY(Tanh)
PORTFARM_UNARY(Sin)
PORTFARM_UNARY(Cos)
PORTFARM_UNARY(Tan)
PORTFARM_UNARY(Asin)
PORTFARM_UNARY(Acos)
PORTFARM_UNARY(Atan)
PORTFARM_UNARY(Sinh)
PORTFARM_UNARY(Cosh)
PORTFARM_UNARY(Asinh)
PORTFARM_UNARY(Acosh)
PORTFARM_UNARY(Atanh)
PORTFARM_UNARY(Erf)
PORTFARM_UNARY(Erfc)
PORTFARM_UNARY(Log2)
PORTFARM_UNARY(Trunc)
PORTFARM_UNARY(Frac)
PORTFARM_UNARY(Sign)
PORTFARM_UNARY(Sigmoid)
PORTFARM_ROUNDING(Lgamma)
PORTFARM_ROUNDING(Floor)
PORTFARM_ROUNDING(Ceil)
PORTFARM_ROUNDING(Round)
PORTFARM_ROUNDING(Gelu)
PORTFARM_WITHOUT_SCRATCH(Log)
PORTFARM_WITHOUT_SCRATCH(Log10)
PORTFARM_WITHOUT_SCRATCH(Silu)
PORTFARM_CLAMP(ClampMax)
PORTFARM_CLAMP(ClampMin)
PORTFARM_BINARY(Fmod)
PORTFARM_BINARY(Xor)
PORTFARM_BINARY(Power)
PORTFARM_ALL_FORMS(Power, {&x.view}, model::scalar(&y), x, const LocalTensor<T>& x, const T& y)
PORTFARM_ALL_FORMS(Power, model::scalar(&x), {&y.view}, y, const T& x, const LocalTensor<T>& y)

#undef PORTFARM_CLAMP
#undef PORTFARM_WITHOUT_SCRATCH
#undef PORTFARM_BINARY
#undef PORTFARM_ROUNDING
#undef PORTFARM_UNARY
#undef PORTFARM_ALL_FORMS
#undef PORTFARM_COUNTED
#undef PORTFARM_SCRATCH
#undef PORTFARM_FUNCTION
#undef PORTFARM_CALL

}  // namespace AscendC
