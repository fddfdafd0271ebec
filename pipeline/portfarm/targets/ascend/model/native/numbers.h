// The chip's element types.
#pragma once

#include <bit>
#include <cmath>
#include <cstring>
#include <initializer_list>

#include "portfarm/calls.h"

namespace portfarm::ascend {

using enum Type;

inline uint32_t sizeOf(Type type) {
  static constexpr uint8_t kSizes[] = {1, 1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 8};
  return kSizes[int(type)];
}

inline const char* nameOf(Type type) {
  static constexpr const char* kNames[] = {"a structure", "int8_t",   "uint8_t", "int16_t",  "uint16_t",
                                           "int32_t",     "uint32_t", "int64_t", "uint64_t", "half",
                                           "bfloat16_t",  "float",    "double"};
  return kNames[int(type)];
}

inline bool isFloating(Type type) { return type >= kHalf; }

struct Types {
  constexpr Types(std::initializer_list<Type> types) {
    for (const Type type : types) bits |= 1 << int(type);
  }
  bool has(Type type) const { return bits >> int(type) & 1; }
  uint32_t bits = 0;
};

// Faults unless the instruction `name` takes `type`.
void requireType(const char* name, Type type, Types taken);

inline float fromHalf(uint16_t bits) {
  const uint32_t size = uint32_t(bits & 0x7fff) << 13, sign = uint32_t(bits & 0x8000) << 16;
  const uint32_t finite = std::bit_cast<uint32_t>(std::bit_cast<float>(size) * 0x1p112f);
  return std::bit_cast<float>((size >= 0x0f800000 ? size | 0x7f800000 : finite) | sign);
}

inline uint16_t toHalf(float value) {
  const uint32_t bits = std::bit_cast<uint32_t>(value), size = bits & 0x7fffffff;
  const uint32_t tiny = std::bit_cast<uint32_t>(std::bit_cast<float>(size) + 0.5f) - 0x3f000000;
  const uint32_t normal = (size - 0x38000000 + 0xfff + (size >> 13 & 1)) >> 13;
  const uint32_t huge = size > 0x7f800000 ? 0x7e00 : 0x7c00;
  return (size >= 0x47800000 ? huge : size < 0x38800000 ? tiny : normal) | (bits >> 16 & 0x8000);
}

inline float fromBrain(uint16_t bits) { return std::bit_cast<float>(uint32_t(bits) << 16); }

inline uint16_t toBrain(float value) {
  const uint32_t bits = std::bit_cast<uint32_t>(value);
  return value != value ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

// Both pass NaN on, unlike fmax and fmin.
inline float larger(float a, float b) { return a > b || a != a ? a : b; }
inline float smaller(float a, float b) { return a < b || a != a ? a : b; }

// Between `count` elements of a floating type and floats, or of an integer type of up to 32 bits and int64_t.
void widen(float* to, const void* from, Type type, size_t count);
void widen(int64_t* to, const void* from, Type type, size_t count);
void narrow(void* to, const float* from, Type type, size_t count);
void narrow(void* to, const int64_t* from, Type type, size_t count);
// Any pair that Cast takes.
void convert(void* to, Type toType, const void* from, Type fromType, AscendC::RoundMode mode, size_t count);

}  // namespace portfarm::ascend
