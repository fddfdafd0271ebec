// Floats of 16 bits, on a host whose compiler may have neither kind.
#pragma once

#include <math.h>
#include <stdint.h>

namespace portfarm {

// With `kFraction` bits after the point: 10 for half, and 7 for bfloat16.
template <int kFraction>
struct Narrow {
  static constexpr int kBias = (1 << (14 - kFraction)) - 1;
  static constexpr int kInfinity = (2 * kBias + 1) << kFraction;

  // Rounds to the nearest, and ties to even.
  static uint16_t from(double value) {
    if (value != value) return 0x7fff;
    const int sign = __builtin_signbit(value) ? 0x8000 : 0;
    const double size = fabs(value);
    if (size >= ldexp(1.0, kBias + 1)) return static_cast<uint16_t>(sign | kInfinity);
    const int exponent = size < ldexp(1.0, 1 - kBias) ? 1 - kBias : ilogb(size);
    const int units = static_cast<int>(nearbyint(ldexp(size, kFraction - exponent)));
    return static_cast<uint16_t>(sign | (((exponent + kBias - 1) << kFraction) + units));
  }

  static float widen(uint16_t bits) {
    const int size = bits & 0x7fff, exponent = size >> kFraction, fraction = size & ((1 << kFraction) - 1);
    const float finite = exponent == 0 ? ldexpf(static_cast<float>(fraction), 1 - kBias - kFraction)
                                       : ldexpf(static_cast<float>(fraction + (1 << kFraction)), exponent - kBias - kFraction);
    const float value = size < kInfinity ? finite : size == kInfinity ? INFINITY : NAN;
    return bits & 0x8000 ? -value : value;
  }
};

}  // namespace portfarm
