// What nvcc gives the host code of a .cu file without being asked.
#pragma once

#include <assert.h>
#include <ctype.h>
#include <stdio.h>

#include <type_traits>

// For device lambdas, which stay in the host's files for the sake of what they capture, and are never called there.
extern const uint3 threadIdx, blockIdx;
extern const dim3 blockDim, gridDim;
extern const int warpSize;
#define PORTFARM_THROUGH(name) template <class T, class... Rest> std::remove_cv_t<T>(name)(T*, Rest...);
#define PORTFARM_OF(name) template <class T, class... Rest> T(name)(T, Rest...);
PORTFARM_THROUGH(atomicAdd) PORTFARM_THROUGH(atomicSub) PORTFARM_THROUGH(atomicMin) PORTFARM_THROUGH(atomicMax)
PORTFARM_THROUGH(atomicAnd) PORTFARM_THROUGH(atomicOr) PORTFARM_THROUGH(atomicExch) PORTFARM_THROUGH(atomicCAS)
PORTFARM_THROUGH(__ldg) PORTFARM_OF(__fdividef) PORTFARM_OF(__saturatef) PORTFARM_OF(__fmaf_rn) PORTFARM_OF(__fadd_rn)
PORTFARM_OF(__fmul_rn) PORTFARM_OF(__frcp_rn) PORTFARM_OF(__fsqrt_rn) PORTFARM_OF(__frsqrt_rn)
#undef PORTFARM_THROUGH
#undef PORTFARM_OF

namespace portfarm {

// Not a plain template of two types, so that std::min and a project's own rank above it.
template <class A, class B>
using Promoted = std::enable_if_t<std::is_convertible_v<A, double> && !std::is_class_v<A> && !std::is_class_v<B>,
                                  decltype(A() + B())>;

}  // namespace portfarm

template <class A, class B>
constexpr portfarm::Promoted<A, B>(min)(A a, B b) {
  const portfarm::Promoted<A, B> x = a, y = b;
  return x < y || y != y ? x : y;
}

template <class A, class B>
constexpr portfarm::Promoted<A, B>(max)(A a, B b) {
  const portfarm::Promoted<A, B> x = a, y = b;
  return x > y || y != y ? x : y;
}

// Templates, as a newer C library has some of these itself.
#define PORTFARM_ON_HOST(name, expression)                          \
  template <class = void> double name(double x) { return expression; } \
  template <class = void> float name(float x) { return float(name(double(x))); } \
  template <class = void> float name##f(float x) { return float(name(double(x))); }
PORTFARM_ON_HOST(rsqrt, 1 / sqrt(x))
PORTFARM_ON_HOST(rcbrt, 1 / cbrt(x))
PORTFARM_ON_HOST(sinpi, sin(M_PI* remainder(x, 2)))
PORTFARM_ON_HOST(cospi, cos(M_PI* remainder(x, 2)))
PORTFARM_ON_HOST(normcdf, erfc(-x* M_SQRT1_2) / 2)
#undef PORTFARM_ON_HOST
