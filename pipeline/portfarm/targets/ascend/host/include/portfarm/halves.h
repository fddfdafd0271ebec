// What cuda_fp16.h and cuda_bf16.h give to host code.
#pragma once

#include <type_traits>

#include "../cuda_runtime.h"
#include "narrow.h"

// The operators are templates that take nothing but T itself, so that `x * 2.0f` is plain arithmetic on floats.
#define PORTFARM_ONLY(T) template <class U> std::enable_if_t<std::is_same_v<U, T>, T>
#define PORTFARM_ARITHMETIC(T, op, name)                                 \
  PORTFARM_ONLY(T) operator op(U a, U b) { return float(a) op float(b); } \
  PORTFARM_ONLY(T)& operator op##=(U& a, std::common_type_t<U> b) { return a = a op b; } \
  inline T __h##name(T a, T b) { return a op b; }

#define PORTFARM_HALVES(T, T2, name, fraction)                                                           \
  struct T##_raw { unsigned short x; };                                                                  \
  struct T {                                                                                             \
    T() = default;                                                                                       \
    constexpr T(T##_raw raw) : __x(raw.x) {}                                                             \
    template <class U, class = std::enable_if_t<std::is_arithmetic_v<U>>>                                \
    T(U value) : __x(portfarm::Narrow<fraction>::from(static_cast<double>(value))) {}                    \
    operator float() const { return portfarm::Narrow<fraction>::widen(__x); }                            \
    operator T##_raw() const { return {__x}; }                                                           \
    unsigned short __x;                                                                                  \
  };                                                                                                     \
  struct __align__(4) T2 {                                                                               \
    T2() = default;                                                                                      \
    constexpr T2(T low, T high) : x(low), y(high) {}                                                     \
    T x, y;                                                                                              \
  };                                                                                                     \
  PORTFARM_ARITHMETIC(T, +, add)                                                                         \
  PORTFARM_ARITHMETIC(T, -, sub)                                                                         \
  PORTFARM_ARITHMETIC(T, *, mul)                                                                         \
  PORTFARM_ARITHMETIC(T, /, div)                                                                         \
  PORTFARM_ONLY(T) operator-(U a) { return -float(a); }                                                  \
  inline T __float2##name(float x) { return x; }                                                         \
  inline T __float2##name##_rn(float x) { return x; }                                                    \
  inline T __double2##name(double x) { return x; }                                                       \
  inline T __int2##name##_rn(int x) { return x; }                                                        \
  inline float __##name##2##float(T x) { return x; }                                                     \
  inline T __ushort_as_##name(unsigned short bits) { return T##_raw{bits}; }                             \
  inline unsigned short __##name##_as_ushort(T x) { return x.__x; }                                      \
  inline T2 make_##name##2(T x, T y) { return {x, y}; }                                                  \
  inline T2 __halves2##name##2(T x, T y) { return {x, y}; }                                              \
  inline T2 __float2##name##2_rn(float x) { return {x, x}; }                                             \
  inline T2 __floats2##name##2_rn(float x, float y) { return {x, y}; }                                   \
  inline T2 __float22##name##2_rn(float2 v) { return {v.x, v.y}; }                                       \
  inline float2 __##name##22##float2(T2 v) { return {v.x, v.y}; }                                        \
  inline float __low2float(T2 v) { return v.x; }                                                         \
  inline float __high2float(T2 v) { return v.y; }
