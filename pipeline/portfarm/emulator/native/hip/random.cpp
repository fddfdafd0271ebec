// hipRAND and rocRAND themselves run here. rocRAND has each generator for the host too, with the same numbers, and the
// host's can write the emulated device's memory. This definition is found before rocRAND's own.
#include <dlfcn.h>

#include "engine/trace.h"
#include "runtime/api.h"

PORTFARM_EXPORT int rocrand_create_generator(void** generator, int type) {
  void* const library = dlopen("librocrand.so.1", RTLD_LAZY | RTLD_NOLOAD);
  void* const onHost = library ? dlsym(library, "rocrand_create_generator_host") : nullptr;
  if (!onHost) portfarm::gap("the emulator lacks random numbers from a rocRAND that has no generators for the host");
  return reinterpret_cast<decltype(&rocrand_create_generator)>(onHost)(generator, type);
}
