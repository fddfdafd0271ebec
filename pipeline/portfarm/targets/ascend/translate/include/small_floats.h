// Half and bfloat16, over the compiler's own types, so that the IR shows each rounding.
#pragma once

#define PORTFARM_ARITHMETIC(T, P, op, name)                                                     \
  PORTFARM_BOTH T operator op(const T& a, const T& b) { return float(a) op float(b); }          \
  PORTFARM_BOTH T& operator op##=(T& a, const T& b) { return a = a op b; }                      \
  PORTFARM_BOTH P operator op(const P& a, const P& b) { return {a.x op b.x, a.y op b.y}; }      \
  PORTFARM_BOTH P& operator op##=(P& a, const P& b) { return a = a op b; }                      \
  PORTFARM_BOTH T __h##name(T a, T b) { return a op b; }                                        \
  PORTFARM_BOTH T __h##name##_rn(T a, T b) { return a op b; }                                   \
  PORTFARM_BOTH P __h##name##2(P a, P b) { return a op b; }
#define PORTFARM_COMPARISON(T, op, name)                                                \
  PORTFARM_BOTH bool operator op(const T& a, const T& b) { return float(a) op float(b); } \
  PORTFARM_BOTH bool __h##name(T a, T b) { return a op b; }
#define PORTFARM_FUNCTION(T, P, name)                     \
  __device__ inline T h##name(T a) { return name##f(a); } \
  __device__ inline P h2##name(P a) { return {h##name(a.x), h##name(a.y)}; }
#define PORTFARM_SMALL_SHUFFLE(T, P, name)                                                                      \
  __device__ inline T name(unsigned mask, T a, int other, int width = 32) { return name(mask, float(a), other, width); } \
  __device__ inline P name(unsigned mask, P a, int other, int width = 32) {                                     \
    return {name(mask, a.x, other, width), name(mask, a.y, other, width)};                                      \
  }

#define PORTFARM_SMALL_FLOAT(T, P, Native, word)                                                      \
  struct T {                                                                                          \
    Native value;                                                                                     \
    T() = default;                                                                                    \
    template <typename N, typename = char[__is_arithmetic(N) ? 1 : -1]> \
    PORTFARM_BOTH constexpr T(N number) : value(float(number)) {}                                     \
    PORTFARM_BOTH operator float() const { return value; }                                            \
  };                                                                                                  \
  struct __align__(4) P {                                                                             \
    T x, y;                                                                                           \
  };                                                                                                  \
  PORTFARM_ARITHMETIC(T, P, +, add) PORTFARM_ARITHMETIC(T, P, -, sub)                                 \
  PORTFARM_ARITHMETIC(T, P, *, mul) PORTFARM_ARITHMETIC(T, P, /, div)                                 \
  PORTFARM_COMPARISON(T, ==, eq) PORTFARM_COMPARISON(T, !=, ne) PORTFARM_COMPARISON(T, <, lt)         \
  PORTFARM_COMPARISON(T, <=, le) PORTFARM_COMPARISON(T, >, gt) PORTFARM_COMPARISON(T, >=, ge)         \
  PORTFARM_FUNCTION(T, P, ceil) PORTFARM_FUNCTION(T, P, cos) PORTFARM_FUNCTION(T, P, exp)             \
  PORTFARM_FUNCTION(T, P, exp2) PORTFARM_FUNCTION(T, P, floor) PORTFARM_FUNCTION(T, P, log)           \
  PORTFARM_FUNCTION(T, P, log2) PORTFARM_FUNCTION(T, P, rint) PORTFARM_FUNCTION(T, P, rsqrt)          \
  PORTFARM_FUNCTION(T, P, sin) PORTFARM_FUNCTION(T, P, sqrt) PORTFARM_FUNCTION(T, P, tanh)            \
  PORTFARM_FUNCTION(T, P, trunc)                                                                      \
  PORTFARM_SMALL_SHUFFLE(T, P, __shfl_sync) PORTFARM_SMALL_SHUFFLE(T, P, __shfl_up_sync)              \
  PORTFARM_SMALL_SHUFFLE(T, P, __shfl_down_sync) PORTFARM_SMALL_SHUFFLE(T, P, __shfl_xor_sync)        \
  PORTFARM_BOTH T operator-(const T& a) { return -float(a); }                                         \
  PORTFARM_BOTH P operator-(const P& a) { return {-a.x, -a.y}; }                                      \
  PORTFARM_BOTH T __hneg(T a) { return -a; }                                                          \
  PORTFARM_BOTH P __hneg2(P a) { return -a; }                                                         \
  PORTFARM_BOTH T __habs(T a) { return fabsf(a); }                                                    \
  PORTFARM_BOTH P __habs2(P a) { return {__habs(a.x), __habs(a.y)}; }                                 \
  PORTFARM_BOTH T __hmax(T a, T b) { return fmaxf(a, b); }                                            \
  PORTFARM_BOTH T __hmin(T a, T b) { return fminf(a, b); }                                            \
  PORTFARM_BOTH P __hmax2(P a, P b) { return {__hmax(a.x, b.x), __hmax(a.y, b.y)}; }                  \
  PORTFARM_BOTH P __hmin2(P a, P b) { return {__hmin(a.x, b.x), __hmin(a.y, b.y)}; }                  \
  PORTFARM_BOTH P __h2div(P a, P b) { return a / b; }                                                 \
  PORTFARM_BOTH T hrcp(T a) { return 1.0f / float(a); }                                               \
  PORTFARM_BOTH P h2rcp(P a) { return {hrcp(a.x), hrcp(a.y)}; }                                       \
  PORTFARM_BOTH bool __hisnan(T a) { return a != a; }                                                 \
  PORTFARM_BOTH T __hfma(T a, T b, T c) { return fmaf(a, b, c); }                                     \
  PORTFARM_BOTH P __hfma2(P a, P b, P c) { return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)}; }   \
  PORTFARM_BOTH T __hfma_relu(T a, T b, T c) { return __hmax(__hfma(a, b, c), 0); }                   \
  PORTFARM_BOTH P __hfma2_relu(P a, P b, P c) { return __hmax2(__hfma2(a, b, c), {0, 0}); }           \
  PORTFARM_BOTH float __##word##2float(T a) { return a; }                                             \
  PORTFARM_BOTH T __float2##word(float a) { return a; }                                               \
  PORTFARM_BOTH T __float2##word##_rn(float a) { return a; }                                          \
  PORTFARM_BOTH T __double2##word(double a) { return a; }                                             \
  PORTFARM_BOTH T __int2##word##_rn(int a) { return a; }                                              \
  PORTFARM_BOTH int __##word##2int_rn(T a) { return rintf(a); }                                       \
  PORTFARM_BOTH int __##word##2int_rz(T a) { return float(a); }                                       \
  PORTFARM_BOTH unsigned short __##word##_as_ushort(T a) { return __builtin_bit_cast(unsigned short, a); } \
  PORTFARM_BOTH T __ushort_as_##word(unsigned short a) { return __builtin_bit_cast(T, a); }           \
  PORTFARM_BOTH P make_##word##2(T a, T b) { return {a, b}; }                                         \
  PORTFARM_BOTH P __halves2##word##2(T a, T b) { return {a, b}; }                                     \
  PORTFARM_BOTH P __##word##2##word##2(T a) { return {a, a}; }                                        \
  PORTFARM_BOTH P __float2##word##2_rn(float a) { return {a, a}; }                                    \
  PORTFARM_BOTH P __floats2##word##2_rn(float a, float b) { return {a, b}; }                          \
  PORTFARM_BOTH P __float22##word##2_rn(float2 a) { return {a.x, a.y}; }                              \
  PORTFARM_BOTH float2 __##word##22float2(P a) { return {a.x, a.y}; }                                 \
  PORTFARM_BOTH T __low2##word(P a) { return a.x; }                                                   \
  PORTFARM_BOTH T __high2##word(P a) { return a.y; }                                                  \
  PORTFARM_BOTH float __low2float(P a) { return a.x; }                                                \
  PORTFARM_BOTH float __high2float(P a) { return a.y; }                                               \
  PORTFARM_BOTH P __lowhigh2highlow(P a) { return {a.y, a.x}; }                                       \
  extern "C" __device__ Native portfarm_atomicAdd_##word(Native*, Native);                            \
  __device__ inline T atomicAdd(T* to, T a) { return float(portfarm_atomicAdd_##word(&to->value, a.value)); } \
  __device__ inline P atomicAdd(P* to, P a) { return {atomicAdd(&to->x, a.x), atomicAdd(&to->y, a.y)}; }
