// Libraries that only kernels use. The host's code may name their namespaces, and nothing in them.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

// Programs rely on CUB to bring these in.
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <iostream>
#include <limits>
#include <vector>

namespace cub {}
namespace nvcuda::wmma {}
