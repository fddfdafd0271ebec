// Portfarm's own model of Ascend C on the Atlas A2, in host C++. It is not CANN, and holds none of CANN's code.
#pragma once

#include <type_traits>

#include "portfarm/calls.h"
#include "portfarm/kernel_types.h"
#include "portfarm/language.h"

// The compiler's plugin knows the model's functions from a kernel's own by their lack of line tables.
#pragma clang attribute push(__attribute__((nodebug)), apply_to = hasType(functionType))
// clang-format off
#include "portfarm/tensors.h"
#include "portfarm/system.h"
#include "portfarm/pipes.h"
#include "portfarm/copies.h"
#include "portfarm/vectors.h"
#include "portfarm/reductions.h"
#include "portfarm/maths.h"
// clang-format on
#pragma clang attribute pop
