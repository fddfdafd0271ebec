// cuRAND's numbers from rocRAND's XORWOW and Philox engines. The engines are the same, but for XORWOW's seeding; the
// libraries differ in how they turn words into floats.
#pragma once

#include <math.h>
#include <rocrand/rocrand_philox4x32_10.h>
#include <rocrand/rocrand_xorwow.h>

#include "../platform.h"

namespace portfarm {
namespace random {

using Xorwow = rocrand_state_xorwow;
using Philox = rocrand_state_philox4x32_10;

// Of an odd number, modulo 2^32, by Newton's method.
constexpr unsigned inverse(unsigned odd, unsigned guess = 1, int steps = 5) {
  return steps ? inverse(odd, guess * (2 - odd * guess), steps - 1) : guess;
}

// Each library scrambles either half of a seed by an exclusive or and a product. This undoes rocRAND's and does
// cuRAND's.
PORTFARM_HOST_DEVICE unsigned long long seed_for(const Xorwow*, unsigned long long seed) {
  constexpr unsigned low = 1099087573u * inverse(1228688033u), high = 2591861531u * inverse(2073658381u);
  return ((unsigned(seed) ^ 0xaad26b49u) * low ^ 0x2c7f967fu) |
         uint64_t((unsigned(seed >> 32) ^ 0xf7dcefddu) * high ^ 0xa03697cbu) << 32;
}
PORTFARM_HOST_DEVICE unsigned long long seed_for(const Philox*, unsigned long long seed) { return seed; }

// The middle of the word's step, as a share of `range`.
PORTFARM_HOST_DEVICE float middle(unsigned word, float range = 1) {
  const float step = range / 4294967296.f;
  return fmaf(float(word), step, step / 2);
}

template <class Engine>
PORTFARM_HOST_DEVICE double middle_of_53_bits(Engine& engine) {
  const uint64_t low = engine(), high = engine();
  return (double(low ^ high << 21) + 0.5) / 9007199254740992.;
}

// Box and Muller's pair of normal numbers.
template <class Engine>
PORTFARM_HOST_DEVICE void normal_pair(Engine& engine, float* pair) {
  const float radius = sqrtf(-2 * logf(middle(engine()))), angle = middle(engine(), 6.2831855f);
  pair[0] = radius * sinf(angle), pair[1] = radius * cosf(angle);
}

template <class Engine>
PORTFARM_HOST_DEVICE void normal_pair(Engine& engine, double* pair) {
  const double radius = sqrt(-2 * log(middle_of_53_bits(engine))), half_turns = 2 * middle_of_53_bits(engine);
#ifdef __HIP_DEVICE_COMPILE__
  sincospi(half_turns, pair, pair + 1);
#else
  pair[0] = sin(half_turns * 3.141592653589793), pair[1] = cos(half_turns * 3.141592653589793);
#endif
  pair[0] *= radius, pair[1] *= radius;
}

PORTFARM_HOST_DEVICE float log_normal(float normal, float mean, float spread) { return expf(mean + spread * normal); }
PORTFARM_HOST_DEVICE double log_normal(double normal, double mean, double spread) {
  return exp(mean + spread * normal);
}

}  // namespace random
}  // namespace portfarm
