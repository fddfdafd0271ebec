#pragma once

#include "cuda_fp16.h"

PORTFARM_SMALL_FLOAT(__nv_bfloat16, __nv_bfloat162, __bf16, bfloat16)
using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;
