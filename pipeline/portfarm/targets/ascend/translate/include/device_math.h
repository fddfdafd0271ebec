// The device's overloads come before the C library's headers, so that namespace std takes them in too.
#pragma once

#define PORTFARM_UNARY(name) __device__ float name##f(float); __device__ double name(double);
#define PORTFARM_BINARY(name) __device__ float name##f(float, float); __device__ double name(double, double);
extern "C" {
PORTFARM_UNARY(acos) PORTFARM_UNARY(acosh) PORTFARM_UNARY(asin) PORTFARM_UNARY(asinh) PORTFARM_UNARY(atan)
PORTFARM_UNARY(atanh) PORTFARM_UNARY(cbrt) PORTFARM_UNARY(ceil) PORTFARM_UNARY(cos) PORTFARM_UNARY(cosh)
PORTFARM_UNARY(cospi) PORTFARM_UNARY(erf) PORTFARM_UNARY(erfc) PORTFARM_UNARY(erfinv) PORTFARM_UNARY(exp)
PORTFARM_UNARY(exp10) PORTFARM_UNARY(exp2) PORTFARM_UNARY(expm1) PORTFARM_UNARY(fabs) PORTFARM_UNARY(floor)
PORTFARM_UNARY(lgamma) PORTFARM_UNARY(log) PORTFARM_UNARY(log10) PORTFARM_UNARY(log1p) PORTFARM_UNARY(log2)
PORTFARM_UNARY(nearbyint) PORTFARM_UNARY(normcdf) PORTFARM_UNARY(rint) PORTFARM_UNARY(round) PORTFARM_UNARY(rsqrt)
PORTFARM_UNARY(sin) PORTFARM_UNARY(sinh) PORTFARM_UNARY(sinpi) PORTFARM_UNARY(sqrt) PORTFARM_UNARY(tan)
PORTFARM_UNARY(tanh) PORTFARM_UNARY(tgamma) PORTFARM_UNARY(trunc)
PORTFARM_BINARY(atan2) PORTFARM_BINARY(copysign) PORTFARM_BINARY(fdim) PORTFARM_BINARY(fmax) PORTFARM_BINARY(fmin)
PORTFARM_BINARY(fmod) PORTFARM_BINARY(hypot) PORTFARM_BINARY(pow) PORTFARM_BINARY(remainder)
__device__ float fmaf(float, float, float);
__device__ double fma(double, double, double);
__device__ float ldexpf(float, int);
__device__ float frexpf(float, int*);
__device__ int printf(const char*, ...);
__device__ void* malloc(__SIZE_TYPE__);
__device__ void free(void*);
__device__ void __assert_fail(const char*, const char*, unsigned, const char*) __attribute__((noreturn));
}
__device__ inline int abs(int x) { return x < 0 ? -x : x; }
__device__ inline long labs(long x) { return x < 0 ? -x : x; }
__device__ inline long lrintf(float x) { return rintf(x); }
__device__ inline long lroundf(float x) { return roundf(x); }
__device__ inline void sincosf(float x, float* s, float* c) { *s = sinf(x), *c = cosf(x); }
__device__ inline void sincos(double x, double* s, double* c) { *s = sin(x), *c = cos(x); }
__device__ inline void* memcpy(void* to, const void* from, __SIZE_TYPE__ n) { return __builtin_memcpy(to, from, n); }
__device__ inline void* memset(void* to, int value, __SIZE_TYPE__ n) { return __builtin_memset(to, value, n); }

#include <limits.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

__device__ inline float rsqrt(float x) { return rsqrtf(x); }
__device__ inline float __expf(float x) { return expf(x); }
__device__ inline float __exp10f(float x) { return exp10f(x); }
__device__ inline float __logf(float x) { return logf(x); }
__device__ inline float __log2f(float x) { return log2f(x); }
__device__ inline float __log10f(float x) { return log10f(x); }
__device__ inline float __sinf(float x) { return sinf(x); }
__device__ inline float __cosf(float x) { return cosf(x); }
__device__ inline float __tanf(float x) { return tanf(x); }
__device__ inline float __tanhf(float x) { return tanhf(x); }
__device__ inline float __powf(float x, float y) { return powf(x, y); }
__device__ inline void __sincosf(float x, float* s, float* c) { sincosf(x, s, c); }
__device__ inline float __saturatef(float x) { return fminf(fmaxf(x, 0.0f), 1.0f); }
__device__ inline float fdividef(float x, float y) { return x / y; }
__device__ inline float __fdividef(float x, float y) { return x / y; }
__device__ inline float __fadd_rn(float x, float y) { return x + y; }
__device__ inline float __fsub_rn(float x, float y) { return x - y; }
__device__ inline float __fmul_rn(float x, float y) { return x * y; }
__device__ inline float __fdiv_rn(float x, float y) { return x / y; }
__device__ inline float __fmaf_rn(float x, float y, float z) { return fmaf(x, y, z); }
__device__ inline float __frcp_rn(float x) { return 1.0f / x; }
__device__ inline float __fsqrt_rn(float x) { return sqrtf(x); }
__device__ inline float __frsqrt_rn(float x) { return rsqrtf(x); }
__device__ inline int __float2int_rn(float x) { return rintf(x); }
__device__ inline int __float2int_rz(float x) { return x; }
__device__ inline int __float2int_rd(float x) { return floorf(x); }
__device__ inline int __float2int_ru(float x) { return ceilf(x); }
__device__ inline float __int2float_rn(int x) { return x; }
__device__ inline float __uint2float_rn(unsigned x) { return x; }
__device__ inline int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
__device__ inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
__device__ inline float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
__device__ inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
__device__ inline int __mul24(int x, int y) { return x * y; }
__device__ inline unsigned __umul24(unsigned x, unsigned y) { return x * y; }
extern "C" {
__device__ int __popc(unsigned);
__device__ int __popcll(unsigned long long);
__device__ int __clz(int);
__device__ int __ffs(int);
__device__ unsigned __brev(unsigned);
__device__ unsigned __umulhi(unsigned, unsigned);
}

#define PORTFARM_EXTREMES(R, A, B)                                        \
  PORTFARM_FOLDED R min(A a, B b) { return (R)a < (R)b ? a : b; } \
  PORTFARM_FOLDED R max(A a, B b) { return (R)a > (R)b ? a : b; }
#define PORTFARM_INTEGER_EXTREMES(T)                    \
  PORTFARM_EXTREMES(T, T, T)                            \
  PORTFARM_EXTREMES(unsigned T, unsigned T, unsigned T) \
  PORTFARM_EXTREMES(unsigned T, T, unsigned T)          \
  PORTFARM_EXTREMES(unsigned T, unsigned T, T)
PORTFARM_INTEGER_EXTREMES(int)
PORTFARM_INTEGER_EXTREMES(long)
PORTFARM_INTEGER_EXTREMES(long long)
#define PORTFARM_FLOAT_EXTREMES(R, A, B)                    \
  PORTFARM_BOTH R min(A a, B b) { return fmin(R(a), R(b)); } \
  PORTFARM_BOTH R max(A a, B b) { return fmax(R(a), R(b)); }
PORTFARM_FLOAT_EXTREMES(float, float, float)
PORTFARM_FLOAT_EXTREMES(double, double, double)
PORTFARM_FLOAT_EXTREMES(double, float, double)
PORTFARM_FLOAT_EXTREMES(double, double, float)
