// Searched after the toolchain's own folders. TileLang's templates include rocWMMA, which Debian's ROCm lacks, though
// they use nothing of it but these headers.
#pragma once

#include <hip/hip_bfloat16.h>

#include <algorithm>
#include <limits>
