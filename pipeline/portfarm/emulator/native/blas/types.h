// The types that the "Ex" routines name at run time.
#pragma once

#include <string>

#include "blas/handle.h"
#include "brain_float.h"

namespace portfarm::blas {

// Both vendors' numbers for them.
enum DataType { kFloat, kDouble, kHalf, kByte, kComplex, kDoubleComplex, kInt = 10, kBrainFloat = 14 };

// Calls `action` with a value of the type.
template <class Action>
void withRealType(DataType type, Action action) {
  switch (type) {
    case kFloat: return action(float());
    case kDouble: return action(double());
    case kHalf: return action(_Float16());
    case kByte: return action(int8_t());
    case kInt: return action(int32_t());
    case kBrainFloat: return action(BrainFloat());
    default: portfarm_lacks(("a BLAS routine of data type " + std::to_string(type)).c_str());
  }
}

}  // namespace portfarm::blas
