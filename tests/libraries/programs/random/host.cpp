#include "draws.h"

void draw_without_kernels(curandGenerator_t generator, size_t many) { draw_each(generator, false, many); }
