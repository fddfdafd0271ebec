// cuRAND's XORWOW and Philox generators for the host's calls, with cuRAND's numbers in cuRAND's order.
//
// The handle is hipRAND's, and serves for every other generator, ordering and distribution. In a file that hipcc
// compiles, a kernel makes the numbers. In any other the host does, and they are copied to the device.
#pragma once

#include <map>
#include <mutex>
#include <type_traits>
#include <vector>

#include "numbers.h"

namespace portfarm {
namespace random {

// Numbers come from a fixed set of subsequences in turn, a few slots from each.
template <class Engine>
struct Order {
  static constexpr unsigned streams = std::is_same<Engine, Xorwow>::value ? 4096 : 65536;
  static constexpr unsigned slots = std::is_same<Engine, Xorwow>::value ? 1 : 4;
  static constexpr unsigned round = streams * slots;
};

struct Generator {
  bool philox, for_host, usual_order;
  unsigned long long seed, offset;
  hipStream_t stream;
  bool started;
  unsigned slot;  // The next one, within a round.
  // The engines are where they were last used.
  std::vector<uint4> on_host;
  void* on_device;
};

// Distributions. One step gives `count` values.
struct Words {
  using Value = unsigned;
  static constexpr unsigned count = 1;
  template <class Engine>
  PORTFARM_HOST_DEVICE void operator()(Engine& engine, Value* out) const {
    *out = engine();
  }
};

template <class T>
struct Uniform {
  using Value = T;
  static constexpr unsigned count = 1;
  template <class Engine>
  PORTFARM_HOST_DEVICE void operator()(Engine& engine, Value* out) const {
    *out = sizeof(T) == 4 ? T(middle(engine())) : T(middle_of_53_bits(engine));
  }
};

template <class T>
struct Normal {
  using Value = T;
  static constexpr unsigned count = 2;
  T mean, spread;
  bool exponential;
  template <class Engine>
  PORTFARM_HOST_DEVICE void operator()(Engine& engine, Value* out) const {
    normal_pair(engine, out);
    for (int i = 0; i < 2; ++i) out[i] = exponential ? log_normal(out[i], mean, spread) : mean + spread * out[i];
  }
};

// One call's work. A slot is one value, but for XORWOW's pairs.
template <class Engine, class Distribution>
struct Batch {
  using Turns = Order<Engine>;
  static constexpr unsigned turn = Turns::slots > Distribution::count ? Turns::slots : Distribution::count;
  static constexpr unsigned slot_values = turn / Turns::slots;

  Distribution distribution;
  typename Distribution::Value* out;
  size_t first, end;  // In values, from the start of the round.

  // A turn that is not used up is made again by the next call.
  PORTFARM_HOST_DEVICE void fill(Engine* engines, unsigned stream) const {
    size_t at = size_t(stream) * turn;
    if (at + turn <= first) at += Turns::streams * turn;
    if (at >= end) return;
    Engine engine = engines[stream];
    for (; at < end; at += Turns::streams * turn) {
      Engine after = engine;
      typename Distribution::Value values[turn];
      for (unsigned i = 0; i < turn; i += Distribution::count) distribution(after, values + i);
      for (unsigned i = 0; i < turn; ++i) {
        if (at + i >= first && at + i < end) out[at + i - first] = values[i];
      }
      if (at + turn <= end) engine = after;
    }
    engines[stream] = engine;
  }
};

// An offset skips one word for each slot.
template <class Engine>
PORTFARM_HOST_DEVICE unsigned long long words_skipped(unsigned long long offset, unsigned stream) {
  using Turns = Order<Engine>;
  return (offset / Turns::round + (stream < offset % Turns::round / Turns::slots)) * Turns::slots;
}

template <class Engine>
void start_on_host(Generator& generator, Engine* engines) {
  const unsigned long long least = words_skipped<Engine>(generator.offset, Order<Engine>::streams);
  Engine engine(seed_for(engines, generator.seed), 0, least);
  for (unsigned stream = 0; stream < Order<Engine>::streams; ++stream, engine.discard_subsequence(1)) {
    engines[stream] = engine;
    for (auto left = words_skipped<Engine>(generator.offset, stream) - least; left; --left) engines[stream]();
  }
}

// Brings the engines to one side, if they are on the other.
inline hipError_t place_engines(Generator& generator, size_t bytes, bool on_device) {
  if (on_device ? generator.on_device != nullptr : !generator.on_host.empty()) return hipSuccess;
  generator.on_host.resize(bytes / sizeof(uint4));
  void* const host = generator.on_host.data();
  hipError_t status = on_device ? hipMalloc(&generator.on_device, bytes) : hipSuccess;
  if (status == hipSuccess && generator.started) {
    status = hipMemcpyWithStream(on_device ? generator.on_device : host, on_device ? host : generator.on_device, bytes,
                                 hipMemcpyDefault, generator.stream);
  }
  if (on_device) {
    generator.on_host.clear();
  } else if (generator.on_device) {
    (void)hipFree(generator.on_device);
    generator.on_device = nullptr;
  }
  return status;
}

template <class Engine, class Distribution>
hipError_t run_on_host(Generator& generator, Batch<Engine, Distribution> batch) {
  const hipError_t status = place_engines(generator, Order<Engine>::streams * sizeof(Engine), false);
  if (status != hipSuccess) return status;
  Engine* const engines = reinterpret_cast<Engine*>(generator.on_host.data());
  if (!generator.started) start_on_host(generator, engines);
  auto* const target = batch.out;
  std::vector<typename Distribution::Value> staged(generator.for_host ? 0 : batch.end - batch.first);
  if (!generator.for_host) batch.out = staged.data();
  for (unsigned stream = 0; stream < Order<Engine>::streams; ++stream) batch.fill(engines, stream);
  if (generator.for_host) return hipSuccess;
  return hipMemcpyWithStream(target, staged.data(), staged.size() * sizeof *target, hipMemcpyDefault, generator.stream);
}

#if PORTFARM_AMD_KERNELS
template <class Engine, class Distribution>
__global__ void generate_kernel(Batch<Engine, Distribution> batch, Engine* engines) {
  batch.fill(engines, blockIdx.x * blockDim.x + threadIdx.x);
}

template <class Engine>
__global__ void seed_kernel(Engine* engines, unsigned long long seed, unsigned long long offset) {
  const unsigned stream = blockIdx.x * blockDim.x + threadIdx.x;
  engines[stream] = Engine(seed_for(engines, seed), stream, words_skipped<Engine>(offset, stream));
}
#endif

template <class Engine, class Distribution>
static hipError_t run(Generator& generator, Batch<Engine, Distribution> batch) {
#if PORTFARM_AMD_KERNELS
  if (!generator.for_host) {
    constexpr unsigned threads = 64, blocks = Order<Engine>::streams / threads;
    const hipError_t status = place_engines(generator, Order<Engine>::streams * sizeof(Engine), true);
    if (status != hipSuccess) return status;
    Engine* engines = static_cast<Engine*>(generator.on_device);
    if (!generator.started)
      seed_kernel<<<blocks, threads, 0, generator.stream>>>(engines, generator.seed, generator.offset);
    void* arguments[] = {&batch, &engines};
    return hipLaunchKernel(reinterpret_cast<const void*>(generate_kernel<Engine, Distribution>), blocks, threads,
                           arguments, 0, generator.stream);
  }
#endif
  return run_on_host(generator, batch);
}

template <class Engine, class Distribution, class Value>
static hiprandStatus_t generate_with(Generator& generator, Distribution distribution, Value* out, size_t count) {
  using Work = Batch<Engine, Distribution>;
  if (count % Distribution::count) return HIPRAND_STATUS_LENGTH_NOT_MULTIPLE;
  if (!count) return HIPRAND_STATUS_SUCCESS;
  if (!generator.started) generator.slot = generator.offset % Order<Engine>::round;
  const size_t first = size_t(generator.slot) * Work::slot_values;
  if (run(generator, Work{distribution, out, first, first + count}) != hipSuccess) return HIPRAND_STATUS_LAUNCH_FAILURE;
  generator.started = true;
  generator.slot = (generator.slot + count / Work::slot_values) % Order<Engine>::round;
  return HIPRAND_STATUS_SUCCESS;
}

struct Generators {
  std::mutex mutex;
  std::map<hiprandGenerator_t, Generator> by_handle;
};
inline Generators& generators() {
  static Generators& all = *new Generators;
  return all;
}

// Null unless it is one of ours.
inline Generator* find(hiprandGenerator_t handle) {
  const std::lock_guard<std::mutex> lock(generators().mutex);
  const auto found = generators().by_handle.find(handle);
  return found == generators().by_handle.end() ? nullptr : &found->second;
}

inline hiprandStatus_t adopt(hiprandStatus_t status, hiprandGenerator_t* handle, hiprandRngType_t type, bool for_host) {
  const bool philox = type == HIPRAND_RNG_PSEUDO_PHILOX4_32_10;
  if (status != HIPRAND_STATUS_SUCCESS) return status;
  const std::lock_guard<std::mutex> lock(generators().mutex);
  generators().by_handle.erase(*handle);
  if (philox || type == HIPRAND_RNG_PSEUDO_DEFAULT || type == HIPRAND_RNG_PSEUDO_XORWOW)
    generators().by_handle[*handle] = {philox, for_host, true, 0, 0, nullptr, false, 0, {}, nullptr};
  return status;
}

// Changes a setting that hipRAND has accepted, and starts the sequence again.
template <class T>
hiprandStatus_t restart(hiprandStatus_t status, hiprandGenerator_t handle, T Generator::* setting, T value) {
  Generator* const ours = status == HIPRAND_STATUS_SUCCESS ? find(handle) : nullptr;
  if (ours) ours->*setting = value, ours->started = false;
  return status;
}

template <class Distribution, class Theirs, class Value, class... Parameters>
static hiprandStatus_t generate(Distribution distribution, Theirs theirs, hiprandGenerator_t handle, Value* out,
                                size_t count, Parameters... parameters) {
  Generator* const ours = find(handle);
  if (!ours || !ours->usual_order) return theirs(handle, out, count, parameters...);
  return ours->philox ? generate_with<Philox>(*ours, distribution, out, count)
                      : generate_with<Xorwow>(*ours, distribution, out, count);
}

}  // namespace random
}  // namespace portfarm

inline hiprandStatus_t curandCreateGenerator(hiprandGenerator_t* handle, hiprandRngType_t type) {
  return portfarm::random::adopt(hiprandCreateGenerator(handle, type), handle, type, false);
}

inline hiprandStatus_t curandCreateGeneratorHost(hiprandGenerator_t* handle, hiprandRngType_t type) {
  return portfarm::random::adopt(hiprandCreateGeneratorHost(handle, type), handle, type, true);
}

inline hiprandStatus_t curandDestroyGenerator(hiprandGenerator_t handle) {
  if (const portfarm::random::Generator* ours = portfarm::random::find(handle)) {
    if (ours->on_device) (void)hipFree(ours->on_device);
    const std::lock_guard<std::mutex> lock(portfarm::random::generators().mutex);
    portfarm::random::generators().by_handle.erase(handle);
  }
  return hiprandDestroyGenerator(handle);
}

inline hiprandStatus_t curandSetStream(hiprandGenerator_t handle, hipStream_t stream) {
  if (portfarm::random::Generator* ours = portfarm::random::find(handle)) ours->stream = stream;
  return hiprandSetStream(handle, stream);
}

inline hiprandStatus_t curandSetPseudoRandomGeneratorSeed(hiprandGenerator_t handle, unsigned long long seed) {
  using namespace portfarm::random;
  return restart(hiprandSetPseudoRandomGeneratorSeed(handle, seed), handle, &Generator::seed, seed);
}

inline hiprandStatus_t curandSetGeneratorOffset(hiprandGenerator_t handle, unsigned long long offset) {
  using namespace portfarm::random;
  return restart(hiprandSetGeneratorOffset(handle, offset), handle, &Generator::offset, offset);
}

inline hiprandStatus_t curandSetGeneratorOrdering(hiprandGenerator_t handle, hiprandOrdering_t order) {
  const bool usual = order != HIPRAND_ORDERING_PSEUDO_SEEDED && order != HIPRAND_ORDERING_PSEUDO_DYNAMIC;
  return portfarm::random::restart(hiprandSetGeneratorOrdering(handle, order), handle,
                                   &portfarm::random::Generator::usual_order, usual);
}

// As templates, these bring no kernel into a file that does not call them.
#define PORTFARM_UNIFORM(name, theirs, Type, Distribution)                                             \
  template <class T = Type>                                                                            \
  static hiprandStatus_t name(hiprandGenerator_t handle, portfarm::identity_t<T>* out, size_t count) { \
    return portfarm::random::generate(portfarm::random::Distribution{}, theirs, handle, out, count);   \
  }
#define PORTFARM_NORMAL(name, theirs, Type, exponential)                                                        \
  template <class T = Type>                                                                                     \
  static hiprandStatus_t name(hiprandGenerator_t handle, portfarm::identity_t<T>* out, size_t count, Type mean, \
                              Type spread) {                                                                    \
    const portfarm::random::Normal<T> distribution{mean, spread, exponential};                                  \
    return portfarm::random::generate(distribution, theirs, handle, out, count, mean, spread);                  \
  }
PORTFARM_UNIFORM(curandGenerate, hiprandGenerate, unsigned, Words)
PORTFARM_UNIFORM(curandGenerateUniform, hiprandGenerateUniform, float, Uniform<T>)
PORTFARM_UNIFORM(curandGenerateUniformDouble, hiprandGenerateUniformDouble, double, Uniform<T>)
PORTFARM_NORMAL(curandGenerateNormal, hiprandGenerateNormal, float, false)
PORTFARM_NORMAL(curandGenerateNormalDouble, hiprandGenerateNormalDouble, double, false)
PORTFARM_NORMAL(curandGenerateLogNormal, hiprandGenerateLogNormal, float, true)
PORTFARM_NORMAL(curandGenerateLogNormalDouble, hiprandGenerateLogNormalDouble, double, true)
#undef PORTFARM_UNIFORM
#undef PORTFARM_NORMAL
