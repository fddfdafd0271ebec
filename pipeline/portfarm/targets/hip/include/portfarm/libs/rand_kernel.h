// cuRAND's device API over hipRAND.
#pragma once

#include "rand.h"

#if PORTFARM_ON_NVIDIA

#include <curand_kernel.h>

#else

#include <hiprand/hiprand_kernel.h>
#include <math.h>

#include "rand/numbers.h"

#define CURAND_2POW32 (4294967296.f)
#define CURAND_2POW32_DOUBLE (4294967296.)
#define CURAND_2POW32_INV (2.3283064e-10f)
#define CURAND_2POW32_INV_DOUBLE (2.3283064365386963e-10)
#define CURAND_2POW53_INV_DOUBLE (1.1102230246251565e-16)
#define CURAND_2PI (6.2831855f)
#define CURAND_2PI_DOUBLE (6.2831853071795860)
#define CURAND_PI_DOUBLE (3.1415926535897932)
#define CURAND_2POW32_INV_2PI (CURAND_2POW32_INV * CURAND_2PI)

#define curand4 hiprand4

// The bare Philox function of Salmon and others, which has no seeding to differ in.
PORTFARM_HOST_DEVICE uint4 curand_Philox4x32_10(uint4 counter, uint2 key) {
  for (int round = 0; round < 10; ++round) {
    const uint64_t first = uint64_t{0xD2511F53u} * counter.x, second = uint64_t{0xCD9E8D57u} * counter.z;
    counter = make_uint4(unsigned(second >> 32) ^ counter.y ^ key.x, unsigned(second),
                         unsigned(first >> 32) ^ counter.w ^ key.y, unsigned(first));
    key = make_uint2(key.x + 0x9E3779B9u, key.y + 0xBB67AE85u);
  }
  return counter;
}

namespace portfarm {
namespace random {

// XORWOW and Philox give cuRAND's numbers. The other generators are hipRAND's.
template <class State>
constexpr bool is_ours = std::is_base_of<Xorwow, State>::value || std::is_base_of<Philox, State>::value;

// The second of a pair waits in the state.
template <class State>
PORTFARM_DEVICE float normal(State* state, float) {
  using Spare = rocrand_device::detail::engine_boxmuller_helper<typename State::base>;
  if (Spare::has_float(state)) return Spare::get_float(state);
  float pair[2];
  normal_pair(*state, pair);
  Spare::save_float(state, pair[1]);
  return pair[0];
}

// rocRAND's get_double returns a float, so the value is read from the protected state.
template <class Engine>
struct Opened : Engine {
  static PORTFARM_DEVICE double spare(const Engine* engine) { return (engine->*&Opened::m_state).boxmuller_double; }
};

template <class State>
PORTFARM_DEVICE double normal(State* state, double) {
  using Spare = rocrand_device::detail::engine_boxmuller_helper<typename State::base>;
  if (Spare::has_double(state)) {
    const double spare = Opened<typename State::base>::spare(state);
    Spare::get_double(state);
    return spare;
  }
  double pair[2];
  normal_pair(*state, pair);
  Spare::save_double(state, pair[1]);
  return pair[0];
}

// Two or four values, each put through `shape`.
template <class Vector, class T, class State, class Shape>
PORTFARM_DEVICE Vector normals(State* state, Shape shape) {
  T values[sizeof(Vector) / sizeof(T)];
  for (unsigned i = 0; i < sizeof(Vector) / sizeof(T); i += 2) normal_pair(*state, values + i);
  for (T& value : values) value = shape(value);
  return bit_cast<Vector>(values);
}

}  // namespace random
}  // namespace portfarm

template <class State>
PORTFARM_DEVICE void curand_init(unsigned long long seed, unsigned long long subsequence, unsigned long long offset,
                                 State* state) {
  if constexpr (portfarm::random::is_ours<State>) seed = portfarm::random::seed_for(state, seed);
  hiprand_init(seed, subsequence, offset, state);
}

// Sobol's generators, plain and scrambled.
template <class Word, class State>
PORTFARM_DEVICE void curand_init(Word* directions, unsigned long long offset, State* state) {
  hiprand_init(directions, offset, state);
}
template <class Word, class State>
PORTFARM_DEVICE void curand_init(Word* directions, portfarm::identity_t<Word> scramble, unsigned long long offset,
                                 State* state) {
  hiprand_init(directions, scramble, offset, state);
}

template <class State>
PORTFARM_DEVICE float curand_uniform(State* state) {
  if constexpr (portfarm::random::is_ours<State> || std::is_base_of<rocrand_state_sobol32, State>::value) {
    return portfarm::random::middle((*state)());
  } else {
    return hiprand_uniform(state);
  }
}

// Philox spends only one word on it.
template <class State>
PORTFARM_DEVICE double curand_uniform_double(State* state) {
  if constexpr (std::is_base_of<portfarm::random::Xorwow, State>::value) {
    return portfarm::random::middle_of_53_bits(*state);
  } else if constexpr (portfarm::random::is_ours<State>) {
    return ((*state)() + 1.) * CURAND_2POW32_INV_DOUBLE;
  } else {
    return hiprand_uniform_double(state);
  }
}

PORTFARM_DEVICE float4 curand_uniform4(hiprandStatePhilox4_32_10_t* state) {
  using portfarm::random::middle;
  const uint4 words = hiprand4(state);
  return make_float4(middle(words.x), middle(words.y), middle(words.z), middle(words.w));
}

PORTFARM_DEVICE double2 curand_uniform2_double(hiprandStatePhilox4_32_10_t* state) {
  const double first = portfarm::random::middle_of_53_bits(*state);
  return make_double2(first, portfarm::random::middle_of_53_bits(*state));
}

PORTFARM_DEVICE double4 curand_uniform4_double(hiprandStatePhilox4_32_10_t* state) {
  const double2 first = curand_uniform2_double(state), second = curand_uniform2_double(state);
  return make_double4(first.x, first.y, second.x, second.y);
}

// Defines a normal distribution and its log-normal twin. The last argument makes one from `state`, through `shape`.
#define PORTFARM_NORMALS(Result, T, plain, logarithmic, their_plain, their_logarithmic, ...)                        \
  template <class State>                                                                                            \
  PORTFARM_DEVICE Result plain(State* state) {                                                                      \
    [[maybe_unused]] const auto shape = [](T value) { return value; };                                              \
    if constexpr (portfarm::random::is_ours<State>)                                                                 \
      return __VA_ARGS__;                                                                                           \
    else                                                                                                            \
      return their_plain(state);                                                                                    \
  }                                                                                                                 \
  template <class State>                                                                                            \
  PORTFARM_DEVICE Result logarithmic(State* state, T mean, T spread) {                                              \
    [[maybe_unused]] const auto shape = [=](T value) { return portfarm::random::log_normal(value, mean, spread); }; \
    if constexpr (portfarm::random::is_ours<State>)                                                                 \
      return __VA_ARGS__;                                                                                           \
    else                                                                                                            \
      return their_logarithmic(state, mean, spread);                                                                \
  }
PORTFARM_NORMALS(float, float, curand_normal, curand_log_normal, hiprand_normal, hiprand_log_normal,
                 shape(portfarm::random::normal(state, float())))
PORTFARM_NORMALS(float2, float, curand_normal2, curand_log_normal2, hiprand_normal2, hiprand_log_normal2,
                 portfarm::random::normals<float2, float>(state, shape))
PORTFARM_NORMALS(float4, float, curand_normal4, curand_log_normal4, hiprand_normal4, hiprand_log_normal4,
                 portfarm::random::normals<float4, float>(state, shape))
PORTFARM_NORMALS(double, double, curand_normal_double, curand_log_normal_double, hiprand_normal_double,
                 hiprand_log_normal_double, shape(portfarm::random::normal(state, double())))
PORTFARM_NORMALS(double2, double, curand_normal2_double, curand_log_normal2_double, hiprand_normal2_double,
                 hiprand_log_normal2_double, portfarm::random::normals<double2, double>(state, shape))
PORTFARM_NORMALS(double4, double, curand_normal4_double, curand_log_normal4_double, hiprand_normal4_double,
                 hiprand_log_normal4_double, portfarm::random::normals<double4, double>(state, shape))
#undef PORTFARM_NORMALS

#endif
