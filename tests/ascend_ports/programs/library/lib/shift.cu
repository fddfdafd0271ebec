#include "settings.h"

__global__ void shift(float* x) { x[threadIdx.x] = SCALE * threadIdx.x + OFFSET; }

void launch(float* x) { shift<<<1, 10>>>(x); }
