#pragma once

#include "vector_types.h"

#include <__clang_cuda_builtin_vars.h>

#define PORTFARM_INDEX(type)                                              \
  __device__ inline type::operator dim3() const { return {x, y, z}; } \
  __device__ inline type::operator uint3() const { return {x, y, z}; }
PORTFARM_INDEX(__cuda_builtin_threadIdx_t)
PORTFARM_INDEX(__cuda_builtin_blockIdx_t)
PORTFARM_INDEX(__cuda_builtin_blockDim_t)
PORTFARM_INDEX(__cuda_builtin_gridDim_t)

// The translator runs a block in lockstep, which is the meaning of any kernel that has no race.
__device__ inline void __syncwarp(unsigned = ~0u) {}
__device__ inline void __threadfence() {}
__device__ inline void __threadfence_block() {}
extern "C" {
__device__ int __syncthreads_count(int);
__device__ int __syncthreads_and(int);
__device__ int __syncthreads_or(int);
__device__ unsigned __activemask();
__device__ unsigned __ballot_sync(unsigned, int);
__device__ int __any_sync(unsigned, int);
__device__ int __all_sync(unsigned, int);
__device__ long long clock64();
__device__ void __trap();
}

#define PORTFARM_SHUFFLE(name, T)                                                        \
  extern "C" __device__ T portfarm_##name##_##T(T, int, int);                            \
  __device__ inline T __##name##_sync(unsigned, T value, int other, int width = 32) { \
    return portfarm_##name##_##T(value, other, width);                                   \
  }
#define PORTFARM_SHUFFLES(T) \
  PORTFARM_SHUFFLE(shfl, T) PORTFARM_SHUFFLE(shfl_up, T) PORTFARM_SHUFFLE(shfl_down, T) PORTFARM_SHUFFLE(shfl_xor, T)
#define PORTFARM_ATOMIC(name, T)                            \
  extern "C" __device__ T portfarm_##name##_##T(T*, T); \
  __device__ inline T name(T* address, T value) { return portfarm_##name##_##T(address, value); }
#define PORTFARM_INTEGER_ATOMICS(T)                                                                           \
  PORTFARM_ATOMIC(atomicAdd, T) PORTFARM_ATOMIC(atomicMax, T) PORTFARM_ATOMIC(atomicMin, T)                   \
  PORTFARM_ATOMIC(atomicExch, T) PORTFARM_ATOMIC(atomicAnd, T) PORTFARM_ATOMIC(atomicOr, T)                   \
  PORTFARM_ATOMIC(atomicXor, T) PORTFARM_ATOMIC(atomicInc, T) PORTFARM_ATOMIC(atomicDec, T)                   \
  extern "C" __device__ T portfarm_atomicCAS_##T(T*, T, T);                                                   \
  __device__ inline T atomicCAS(T* address, T old, T value) { return portfarm_atomicCAS_##T(address, old, value); } \
  __device__ inline T atomicSub(T* address, T value) { return atomicAdd(address, -value); }
using PortfarmLong = long long;
using PortfarmUnsignedLong = unsigned long long;
PORTFARM_SHUFFLES(int)
PORTFARM_SHUFFLES(unsigned)
PORTFARM_SHUFFLES(long)
PORTFARM_SHUFFLES(size_t)
PORTFARM_SHUFFLES(PortfarmLong)
PORTFARM_SHUFFLES(PortfarmUnsignedLong)
PORTFARM_SHUFFLES(float)
PORTFARM_SHUFFLES(double)
PORTFARM_INTEGER_ATOMICS(int)
PORTFARM_INTEGER_ATOMICS(unsigned)
PORTFARM_INTEGER_ATOMICS(PortfarmUnsignedLong)
PORTFARM_ATOMIC(atomicAdd, float)
PORTFARM_ATOMIC(atomicAdd, double)
PORTFARM_ATOMIC(atomicExch, float)

#define PORTFARM_WARP_FOLD(name, folded)                                          \
  template <typename T> __device__ T __reduce_##name##_sync(unsigned mask, T a) { \
    for (int step = 16; step > 0; step /= 2) {                                    \
      T b = __shfl_xor_sync(mask, a, step);                                       \
      a = folded;                                                                 \
    }                                                                             \
    return a;                                                                     \
  }
PORTFARM_WARP_FOLD(add, a + b)
PORTFARM_WARP_FOLD(max, max(a, b))
PORTFARM_WARP_FOLD(min, min(a, b))

#define PORTFARM_LOAD(name) template <typename T> __device__ T name(const T* address) { return *address; }
#define PORTFARM_STORE(name) template <typename T, typename V> __device__ void name(T* to, V value) { *to = value; }
PORTFARM_LOAD(__ldg) PORTFARM_LOAD(__ldca) PORTFARM_LOAD(__ldcg) PORTFARM_LOAD(__ldcs) PORTFARM_LOAD(__ldlu)
PORTFARM_STORE(__stwb) PORTFARM_STORE(__stcg) PORTFARM_STORE(__stcs) PORTFARM_STORE(__stwt)
