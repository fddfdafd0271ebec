#pragma once

#include "portfarm/halves.h"

PORTFARM_HALVES(__half, __half2, half, 10)
using half = __half;
using half2 = __half2;
