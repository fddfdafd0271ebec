// NVRTC's calls over hipRTC, which compiles for the current device. What it gives is a code object.
#pragma once

#include <hip/hiprtc.h>

#include "common.h"

// hipify's choice is bitcode, which no module can be loaded from.
#define pf_nvrtcGetCUBIN hiprtcGetCode
#define pf_nvrtcGetCUBINSize hiprtcGetCodeSize

#if PORTFARM_ON_NVIDIA || !defined(__cplusplus)

#define pf_nvrtcCreateProgram(program, source, name, count, headers, names) \
  hiprtcCreateProgram(program, source, name, count, (const char**)(headers), (const char**)(names))
#define pf_nvrtcCompileProgram(program, count, options) hiprtcCompileProgram(program, count, (const char**)(options))

#else

#include <string>
#include <vector>

namespace portfarm {

// Adds clang's words for one of NVRTC's options, whose value may be the next word. One that is not known is passed on,
// for hipRTC to refuse.
inline void add_rtc_option(std::vector<std::string>& words, const char* const*& at, const char* const* end) {
  struct Rule {
    const char *names, *becomes;
    bool has_value;
  };
  static const Rule rules[] = {
      {" gpu-architecture arch maxrregcount ptxas-options Xptxas diag-suppress ", nullptr, true},
      {" include-path I ", "-I", true},
      {" define-macro D ", "-D", true},
      {" undefine-macro U ", "-U", true},
      {" pre-include include ", "-include", true},
      {" use_fast_math ", "-fgpu-approx-transcendentals", false},
      {" use_fast_math ftz=true ", "-fgpu-flush-denormals-to-zero", false},
      {" fmad=false ", "-ffp-contract=off", false},
      {" disable-warnings ", "-w", false},
      {" std=c++20 ", "-std=c++20", false},
      {" std=c++03 std=c++11 std=c++14 std=c++17 ", "-std=c++17", false},
      {" fmad=true ftz=false prec-div=true prec-div=false prec-sqrt=true prec-sqrt=false generate-line-info lineinfo"
       " device-debug G restrict extra-device-vectorization device-as-default-execution-space default-device ",
       nullptr, false},
  };
  const std::string word = *at++;
  const size_t dashes = word.find_first_not_of('-');
  const std::string whole = dashes == std::string::npos ? "" : word.substr(dashes);
  const size_t equals = whole.find('=');
  bool known = false;
  for (const Rule& rule : rules) {
    if (!strstr(rule.names, (" " + (rule.has_value ? whole.substr(0, equals) : whole) + " ").c_str())) continue;
    known = true;
    std::string value;
    if (rule.has_value) value = equals != std::string::npos ? whole.substr(equals + 1) : at != end ? *at++ : "";
    if (rule.becomes) words.push_back(rule.becomes + value);
  }
  if (!known) words.push_back(word);
}

}  // namespace portfarm

// Before ROCm 7, hipRTC's own header defines part of <type_traits>, which ours include. So it is given another
// namespace, that `std` falls back on. NVRTC also has `assert` without a header.
inline hiprtcResult pf_nvrtcCreateProgram(hiprtcProgram* program, const char* source, const char* name, int count,
                                          const char* const* headers, const char* const* names) {
  if (!source) return HIPRTC_ERROR_INVALID_INPUT;
  std::string text = R"(#undef std
namespace pf_rtc {} namespace std { using namespace pf_rtc; }
#if !defined(assert) && defined(NDEBUG)
#define assert(...) void()
#elif !defined(assert)
#define assert(...) ((__VA_ARGS__) ? void() : __assert_fail(#__VA_ARGS__, __FILE__, __LINE__, __PRETTY_FUNCTION__))
#endif
#line 1
)";
  text += source + (strncmp(source, "\xef\xbb\xbf", 3) ? 0 : 3);
  return hiprtcCreateProgram(program, text.c_str(), name, count, (const char**)headers, (const char**)names);
}

// A kernel's file is converted with the rest of the project, and may then include these headers.
inline hiprtcResult pf_nvrtcCompileProgram(hiprtcProgram program, int count, const char* const* options) {
  const std::string here = __FILE__;
  std::vector<std::string> words = {"-I" + here.substr(0, here.rfind("portfarm/")) + "."};
  if (HIP_VERSION_MAJOR < 7) words.push_back("-Dstd=pf_rtc");
  for (const char* const* at = options; at != options + count;) portfarm::add_rtc_option(words, at, options + count);
  std::vector<const char*> pointers;
  for (const std::string& word : words) pointers.push_back(word.c_str());
  return hiprtcCompileProgram(program, int(pointers.size()), pointers.data());
}

#endif
