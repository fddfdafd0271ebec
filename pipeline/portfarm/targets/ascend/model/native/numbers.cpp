#include "numbers.h"

#include <algorithm>

#include "report.h"

namespace portfarm::ascend {
namespace {

using enum AscendC::RoundMode;
using AscendC::RoundMode;

template <class To, class From, class Function>
void each(void* to, const void* from, size_t count, Function function) {
  for (size_t i = 0; i < count; ++i) {
    From value;
    memcpy(&value, static_cast<const char*>(from) + i * sizeof value, sizeof value);
    const To result = function(value);
    memcpy(static_cast<char*>(to) + i * sizeof result, &result, sizeof result);
  }
}

template <class Function>
void withInteger(Type type, Function function) {
  switch (type) {
    case kI8: return function(int8_t());
    case kU8: return function(uint8_t());
    case kI16: return function(int16_t());
    case kU16: return function(uint16_t());
    case kI32: return function(int32_t());
    case kU32: return function(uint32_t());
    default: return function(int64_t());
  }
}

template <class Real>
Real whole(Real value, RoundMode mode) {
  switch (mode) {
    case CAST_FLOOR: return std::floor(value);
    case CAST_CEIL: return std::ceil(value);
    case CAST_ROUND: return std::round(value);
    case CAST_TRUNC: return std::trunc(value);
    case CAST_ODD: return value == std::trunc(value) ? value : 2 * std::floor(value / 2) + 1;
    default: return std::nearbyint(value);
  }
}

// The value of `type` that `value` rounds to.
float rounded(long double value, Type type, RoundMode mode) {
  if (!std::isfinite(value) || value == 0) return value;
  const int digits = type == kHalf ? 11 : type == kBrain ? 8 : 24;
  const int step = std::max(std::ilogb(value), type == kHalf ? -14 : -126) + 1 - digits;
  const long double result = std::ldexp(whole(std::ldexp(value, -step), mode), step);
  const bool inwards = mode == CAST_TRUNC || mode == CAST_ODD || mode == (value > 0 ? CAST_FLOOR : CAST_CEIL);
  return type == kHalf && inwards ? std::clamp<long double>(result, -65504, 65504) : result;
}

int64_t saturated(float value) {
  return value != value ? 0 : value >= 0x1p63f ? INT64_MAX : value <= -0x1p63f ? INT64_MIN : int64_t(value);
}

}  // namespace

void requireType(const char* name, Type type, Types taken) {
  if (taken.has(type)) return;
  std::string list;
  for (int each = 0; each <= int(kDouble); ++each) {
    if (taken.has(Type(each))) list += (list.empty() ? "" : ", ") + std::string(nameOf(Type(each)));
  }
  fault(type == kDouble ? "double" : "type", "%s takes %s, and not %s", name, list.c_str(), nameOf(type));
}

void widen(float* to, const void* from, Type type, size_t count) {
  if (type == kHalf) return each<float, uint16_t>(to, from, count, [](uint16_t x) { return fromHalf(x); });
  if (type == kBrain) return each<float, uint16_t>(to, from, count, [](uint16_t x) { return fromBrain(x); });
  memcpy(to, from, count * sizeof(float));
}

void narrow(void* to, const float* from, Type type, size_t count) {
  if (type == kHalf) return each<uint16_t, float>(to, from, count, [](float x) { return toHalf(x); });
  if (type == kBrain) return each<uint16_t, float>(to, from, count, [](float x) { return toBrain(x); });
  memcpy(to, from, count * sizeof(float));
}

void widen(int64_t* to, const void* from, Type type, size_t count) {
  withInteger(type, [&]<class T>(T) { each<int64_t, T>(to, from, count, [](T x) { return x; }); });
}

void narrow(void* to, const int64_t* from, Type type, size_t count) {
  withInteger(type, [&]<class T>(T) { each<T, int64_t>(to, from, count, [](int64_t x) { return T(x); }); });
}

void convert(void* to, Type toType, const void* from, Type fromType, RoundMode mode, size_t count) {
  constexpr size_t kStep = 256;
  const bool nearest = mode == CAST_NONE || mode == CAST_RINT;
  for (size_t done = 0; done < count; done += kStep) {
    const size_t n = std::min(kStep, count - done);
    const void* source = static_cast<const char*>(from) + done * sizeOf(fromType);
    void* destination = static_cast<char*>(to) + done * sizeOf(toType);
    float reals[kStep];
    int64_t integers[kStep];
    if (isFloating(fromType)) {
      widen(reals, source, fromType, n);
      if (!isFloating(toType) || toType == fromType) {
        for (size_t i = 0; i < n; ++i) reals[i] = whole(reals[i], mode);
      } else if (!nearest) {
        for (size_t i = 0; i < n; ++i) reals[i] = rounded(reals[i], toType, mode);
      }
      if (!isFloating(toType)) std::transform(reals, reals + n, integers, saturated);
    } else {
      widen(integers, source, fromType, n);
      for (size_t i = 0; i < n && isFloating(toType); ++i) {
        reals[i] = nearest ? float(integers[i]) : rounded(integers[i], toType, mode);
      }
    }
    if (isFloating(toType)) {
      narrow(destination, reals, toType, n);
      continue;
    }
    withInteger(toType, [&]<class T>(T) {
      each<T, int64_t>(destination, integers, n, [](int64_t x) {
        return T(std::clamp<int64_t>(x, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
      });
    });
  }
}

void castScalar(void* to, Type toType, const void* from, Type fromType, RoundMode mode) {
  const bool taken = toType == kHalf ? mode == CAST_ODD : mode >= CAST_RINT && mode <= CAST_ROUND;
  if (!taken) fault("type", "ScalarCast has no such rounding from float to %s", nameOf(toType));
  convert(to, toType, from, fromType, mode, 1);
}

}  // namespace portfarm::ascend
