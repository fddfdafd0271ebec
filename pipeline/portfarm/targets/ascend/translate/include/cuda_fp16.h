#pragma once

#include "small_floats.h"

PORTFARM_SMALL_FLOAT(__half, __half2, _Float16, half)
using half = __half;
using half2 = __half2;
