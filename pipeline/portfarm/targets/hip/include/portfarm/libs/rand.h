// cuRAND's host API over hipRAND. Define PORTFARM_HIPRAND_GENERATORS for hipRAND's own numbers, which C always gets.
#pragma once

#include "platform.h"

#if PORTFARM_ON_NVIDIA

#include <curand.h>

#define HIPRAND_H_

#else

#ifndef __cplusplus
typedef struct {  // hipRAND's header names it, and HIP defines it only for C++.
  unsigned short x;
} __half;
#endif
#include <hiprand/hiprand.h>

#if defined(__cplusplus) && !defined(PORTFARM_HIPRAND_GENERATORS)
extern "C++" {
#include "rand/generators.h"
}
#else
#define curandCreateGenerator hiprandCreateGenerator
#define curandCreateGeneratorHost hiprandCreateGeneratorHost
#define curandDestroyGenerator hiprandDestroyGenerator
#define curandSetStream hiprandSetStream
#define curandSetPseudoRandomGeneratorSeed hiprandSetPseudoRandomGeneratorSeed
#define curandSetGeneratorOffset hiprandSetGeneratorOffset
#define curandSetGeneratorOrdering hiprandSetGeneratorOrdering
#define curandGenerate hiprandGenerate
#define curandGenerateUniform hiprandGenerateUniform
#define curandGenerateUniformDouble hiprandGenerateUniformDouble
#define curandGenerateNormal hiprandGenerateNormal
#define curandGenerateNormalDouble hiprandGenerateNormalDouble
#define curandGenerateLogNormal hiprandGenerateLogNormal
#define curandGenerateLogNormalDouble hiprandGenerateLogNormalDouble
#endif

#define CURAND_VER_MAJOR 10
#define CURAND_VER_MINOR 3
#define CURAND_VER_PATCH 10
#define CURAND_VERSION 10310

static inline hiprandStatus_t curandGetScrambleConstants32(unsigned** constants) {
  return hiprandGetScrambleConstants32((const unsigned**)constants);
}

static inline hiprandStatus_t curandGetScrambleConstants64(unsigned long long** constants) {
  return hiprandGetScrambleConstants64((const unsigned long long**)constants);
}

#endif
