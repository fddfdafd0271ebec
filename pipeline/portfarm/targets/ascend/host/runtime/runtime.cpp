// CUDA's runtime calls, over ACL. It is one translation unit, as every port's build compiles it.
#include "devices.h"
#include "launches.h"
#include "memory.h"
#include "streams.h"
