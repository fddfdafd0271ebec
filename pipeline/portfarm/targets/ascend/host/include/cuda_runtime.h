/* CUDA's names, for host code that runs over ACL. The device code has moved to ../operators. */
#pragma once

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define __global__
#define __device__
#define __host__
#define __constant__
#define __shared__
#define __grid_constant__
#define __launch_bounds__(...)
#define __maxnreg__(...)
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)

#include "portfarm/vectors.h"
#include "runtime_api.h"

#ifdef __cplusplus
extern "C++" {
#include "portfarm/launch.h"
#ifdef __CUDACC__
#include "portfarm/builtins.h"
#endif
}
#endif
