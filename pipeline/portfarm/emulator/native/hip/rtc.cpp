// ROCm's runtime has a copy of hipRTC. Here those names lead to the real library, which needs no card.
#include <dlfcn.h>

#include "engine/trace.h"
#include "runtime/api.h"

PORTFARM_EXPORT void* portfarm_rtc(const char* name) {
  static void* const library = dlopen("libhiprtc.so", RTLD_LAZY);
  void* const function = library ? dlsym(library, name) : nullptr;
  if (!function) portfarm::gap(std::string("the emulator lacks ") + name + ", as the toolchain has no libhiprtc.so");
  return function;
}
