// Runs an operator's cases on the device and on the host, and compares the two.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "acl/acl.h"
#include "narrow.h"

#ifdef PORTFARM_CPU_MODE
// The ACL of CANN's CPU mode lacks these two. That mode stands for a 910B1.
aclError aclrtGetDevice(int32_t* device) { return *device = 0, ACL_SUCCESS; }
aclError aclrtGetDeviceInfo(uint32_t, aclrtDevAttr attribute, int64_t* value) {
  return *value = attribute == ACL_DEV_ATTR_VECTOR_CORE_NUM ? 48 : 24, ACL_SUCCESS;
}
#endif

namespace harness {

using Launcher = const char*(const uint32_t grid[3], const uint32_t block[3], aclrtStream stream, void** arguments);
using Reference = const char*(const uint32_t grid[3], const uint32_t block[3], void** arguments);
using Bytes = std::vector<unsigned char>;

enum class Sums { kNo, kYes };
enum Element { kFloat32, kFloat64, kFloat16, kBfloat16, kInteger, kUnknown };

struct Operator {
  const char* name;
  Launcher* launcher;
  Reference* reference;
  Sums sums;  // Sums may be taken in another order.
};

struct Buffer {
  const char* name;
  Element element;
  size_t bytes;
  double low, high;  // Of random values. NaN poisons it.
  const char* file;  // Or its contents, repeated as need be.
};

inline Buffer drawn(const char* name, Element element, size_t bytes, double low, double high) {
  return {name, element, bytes, low, high, nullptr};
}
inline Buffer poisoned(const char* name, Element element, size_t bytes) { return drawn(name, element, bytes, NAN, NAN); }
inline Buffer stored(const char* name, Element element, size_t bytes, const char* file) {
  return {name, element, bytes, 0, 0, file};
}

struct Pointer {
  size_t offset_in_argument, buffer, offset;
};

struct Argument {
  Bytes bytes;
  std::vector<Pointer> pointers;
};

inline Argument pointer(size_t buffer, size_t offset) { return {Bytes(sizeof(void*)), {{0, buffer, offset}}}; }

template <typename T>
Argument scalar(T value) {
  const auto* const first = reinterpret_cast<const unsigned char*>(&value);
  return {Bytes(first, first + sizeof value), {}};
}

struct Case {
  uint32_t grid[3], block[3];
  std::vector<Buffer> buffers;
  std::vector<Argument> arguments;
};

// Units in the last place are 1.2e-7, 9.8e-4 and 7.8e-3 of a float, a half and a bfloat16. The card has no double.
inline double tolerance(Element element, Sums sums) {
  return element == kFloat16 ? 2e-3 : element == kBfloat16 ? 1.6e-2 : sums == Sums::kYes ? 1e-4 : 1e-5;
}

inline size_t size_of(Element element) {
  return element == kFloat64 ? 8 : element == kFloat16 || element == kBfloat16 ? 2 : element == kInteger ? 1 : 4;
}

template <typename T>
T load(const unsigned char* place) {
  T value;
  std::memcpy(&value, place, sizeof value);
  return value;
}

inline double value_at(const unsigned char* place, Element element) {
  if (element == kInteger) return *place;
  if (element == kFloat16) return portfarm::Narrow<10>::widen(load<uint16_t>(place));
  if (element == kBfloat16) return portfarm::Narrow<7>::widen(load<uint16_t>(place));
  return element == kFloat64 ? load<double>(place) : load<float>(place);
}

inline void store(unsigned char* place, Element element, double value) {
  const float single = static_cast<float>(value);
  if (element == kFloat64) return void(std::memcpy(place, &value, sizeof value));
  if (element == kFloat32) return void(std::memcpy(place, &single, sizeof single));
  const uint16_t bits = element == kFloat16 ? portfarm::Narrow<10>::from(value) : portfarm::Narrow<7>::from(value);
  std::memcpy(place, &bits, sizeof bits);
}

[[noreturn]] inline void fail(const std::string& why) {
  std::printf("FAILED: %s\n", why.c_str());
  std::exit(1);
}

inline void must(aclError error, const char* what) {
  if (error != ACL_SUCCESS) fail(std::string(what) + " gave ACL error " + std::to_string(error));
}

inline Bytes contents(const Buffer& buffer, const std::string& data, uint64_t& seed) {
  Bytes bytes(buffer.bytes, 0xff);  // As any kind of float, a NaN.
  if (buffer.file) {
    const std::string path = data + "/" + buffer.file;
    std::FILE* const file = std::fopen(path.c_str(), "rb");
    const size_t length = file ? std::fread(bytes.data(), 1, bytes.size(), file) : 0;
    if (length == 0) fail("cannot read " + path + "; name the folder test/data as the test's argument");
    std::fclose(file);
    for (size_t at = length; at < bytes.size(); ++at) bytes[at] = bytes[at - length];
  } else if (!std::isnan(buffer.low)) {
    for (size_t at = 0, size = size_of(buffer.element); at + size <= bytes.size(); at += size) {
      seed = seed * 6364136223846793005u + 1442695040888963407u;
      const double share = std::ldexp(static_cast<double>(seed >> 11), -53);
      store(&bytes[at], buffer.element, buffer.low + (buffer.high - buffer.low) * share);
    }
  }
  return bytes;
}

// Calls `function` with the case's arguments, pointing into `buffers`.
template <typename Function>
const char* call(const Case& test, const std::vector<void*>& buffers, Function function) {
  std::vector<Argument> arguments = test.arguments;
  std::vector<void*> addresses;
  for (Argument& argument : arguments) {
    for (const Pointer& each : argument.pointers) {
      const char* const address = static_cast<const char*>(buffers[each.buffer]) + each.offset;
      std::memcpy(&argument.bytes[each.offset_in_argument], &address, sizeof address);
    }
    addresses.push_back(argument.bytes.data());
  }
  return function(addresses.data());
}

// The root mean square of what the reference wrote. A result far below it has lost its digits to cancellation.
inline double scale_of(const Bytes& before, const Bytes& expected, Element element) {
  double squares = 0, count = 0;
  for (size_t at = 0, size = size_of(element); at + size <= expected.size(); at += size) {
    const double value = value_at(&expected[at], element);
    if (std::isfinite(value) && std::memcmp(&before[at], &expected[at], size)) squares += value * value, ++count;
  }
  return count ? std::sqrt(squares / count) : 0;
}

inline std::string difference(const Buffer& buffer, const Bytes& before, const Bytes& expected, const Bytes& actual,
                              Sums sums) {
  if (expected == actual) return "";
  const Element element = buffer.element == kUnknown && buffer.bytes % 4 ? kInteger : buffer.element;
  const size_t size = size_of(element);
  const double scale = element == kUnknown ? 0 : scale_of(before, expected, element);
  for (size_t at = 0; at + size <= expected.size(); at += size) {
    if (!std::memcmp(&expected[at], &actual[at], size)) continue;
    const double wanted = value_at(&expected[at], element), got = value_at(&actual[at], element);
    // Small integers read as subnormal floats.
    const bool is_float = element == kUnknown ? std::isnormal(static_cast<float>(wanted)) : element != kInteger;
    const bool both_wrote = std::memcmp(&before[at], &expected[at], size) && std::memcmp(&before[at], &actual[at], size);
    const bool close = std::isfinite(wanted) && std::fabs(got - wanted) <= tolerance(element, sums) * (std::fabs(wanted) + scale);
    if (is_float && (close || (both_wrote && std::isnan(wanted) && std::isnan(got)))) continue;
    char text[160];
    std::snprintf(text, sizeof text, " has %.9g at %s %zu, where the reference has %.9g", got,
                  element == kInteger ? "byte" : "element", at / size, wanted);
    return buffer.name + std::string(text);
  }
  return "";
}

// Returns whether the reference changed anything.
inline bool run_case(const Operator& tested, const Case& test, const std::string& data, aclrtStream stream,
                     const std::string& title) {
  uint64_t seed = 1;
  std::vector<Bytes> before;
  for (const Buffer& buffer : test.buffers) before.push_back(contents(buffer, data, seed));
  std::vector<Bytes> expected = before;
  std::vector<void*> on_host, on_device;
  for (Bytes& bytes : expected) {
    void* memory = nullptr;
    must(aclrtMalloc(&memory, bytes.size(), ACL_MEM_MALLOC_HUGE_FIRST), "aclrtMalloc");
    must(aclrtMemcpy(memory, bytes.size(), bytes.data(), bytes.size(), ACL_MEMCPY_HOST_TO_DEVICE), "aclrtMemcpy");
    on_host.push_back(bytes.data());
    on_device.push_back(memory);
  }
  if (const char* why = call(test, on_device, [&](void** all) { return tested.launcher(test.grid, test.block, stream, all); })) {
    fail(title + ": the launch was refused: " + why);
  }
  must(aclrtSynchronizeStream(stream), "the kernel");
  if (const char* why = call(test, on_host, [&](void** all) { return tested.reference(test.grid, test.block, all); })) {
    fail(title + ": the reference has no answer: " + why);
  }
  for (size_t index = 0; index < expected.size(); ++index) {
    Bytes actual(expected[index].size());
    must(aclrtMemcpy(actual.data(), actual.size(), on_device[index], actual.size(), ACL_MEMCPY_DEVICE_TO_HOST), "aclrtMemcpy");
    must(aclrtFree(on_device[index]), "aclrtFree");
    const std::string found = difference(test.buffers[index], before[index], expected[index], actual, tested.sums);
    if (!found.empty()) fail(title + ": " + found);
  }
  return expected != before;
}

inline int run(const Operator& tested, const std::vector<Case>& cases, const std::string& data) {
  const std::string name = tested.name;
  if (cases.empty()) fail("no launch of " + name + " is known, so it has no shapes to be tested on");
  aclrtStream stream = nullptr;
  must(aclInit(nullptr), "aclInit");
  must(aclrtSetDevice(0), "aclrtSetDevice");
  must(aclrtCreateStream(&stream), "aclrtCreateStream");
  bool wrote = false;
  for (size_t index = 0; index < cases.size(); ++index) {
    wrote |= run_case(tested, cases[index], data, stream, name + ", case " + std::to_string(index + 1));
  }
  must(aclrtDestroyStream(stream), "aclrtDestroyStream");
  must(aclrtResetDevice(0), "aclrtResetDevice");
  must(aclFinalize(), "aclFinalize");
  if (!wrote) fail("the reference of " + name + " changed nothing in any case, so nothing was tested");
  std::printf("PASSED: %s agrees with its reference in %zu of %zu cases\n", tested.name, cases.size(), cases.size());
  return 0;
}

}  // namespace harness
