// Launches, and the search for a template's operator.
#pragma once

#include <cxxabi.h>

#include "recording.h"

namespace portfarm {
namespace {

thread_local Launch* configured = nullptr;

bool is_valid(dim3 grid, dim3 block) {
  const bool fits = grid.x <= INT_MAX && grid.y <= 65535 && grid.z <= 65535 && block.x <= 1024 && block.y <= 1024;
  return fits && block.z <= 64 && grid.x && grid.y && grid.z && block.x * block.y * block.z - 1 < 1024;
}

// Whether `local`, the name of a type in a function, starts with the signature. Demanglers differ in their spaces.
bool is_within(const char* local, const char* signature) {
  if (strncmp(signature, "void ", 5) == 0) signature += 5;
  if (strncmp(local, "void ", 5) == 0) local += 5;
  for (;; ++local, ++signature) {
    local += strspn(local, " ");
    signature += strspn(signature, " ");
    if (!*signature) return strncmp(local, "::", 2) == 0;
    if (*local != *signature) return false;
  }
}

}  // namespace

Launch::Launch(dim3 grid, dim3 block, size_t, cudaStream_t stream)
    : grid(grid), block(block), stream(stream), outer(std::exchange(configured, this)) {}

Launch::~Launch() {
  Launch** link = &configured;
  while (*link && *link != this) link = &(*link)->outer;
  if (*link) *link = outer;
}

// A type that is local to the function _Z<name> is mangled as Z<name>E<its own name>.
const Operator& find(const char* mangled_local_type, const Operator* operators) {
  const char* const local = mangled_local_type + (*mangled_local_type == '*');
  for (const Operator* each = operators; each->name; ++each) {
    if (strncmp(each->symbol, "_Z", 2) != 0) continue;
    const size_t length = strlen(each->symbol + 1);
    if (strncmp(local, each->symbol + 1, length) == 0 && strncmp(local + length, "EUl", 3) == 0) return *each;
  }
  char* const readable = abi::__cxa_demangle(local, nullptr, nullptr, nullptr);
  for (const Operator* each = operators; readable && each->name; ++each) {
    if (is_within(readable, each->signature)) return free(readable), *each;
  }
  stop("no operator was made for the kernel %s", readable ? readable : local);
}

void launch_with(const char* name, Launcher* launcher, const Argument* given, size_t count) {
  if (!configured) stop("the kernel of %s was called, and not launched", name);
  const Launch& launch = *std::exchange(configured, configured->outer);
  serve_on(launch.stream, [&](CUstream_st& stream) {
    if (!is_valid(launch.grid, launch.block)) return cudaErrorInvalidConfiguration;
    const uint32_t shape[6] = {launch.grid.x, launch.grid.y, launch.grid.z, launch.block.x, launch.block.y, launch.block.z};
    Arguments arguments(given, count);
    // A recording goes on past a refusal, to learn of later launches. No result is judged from one: that takes a trace.
    const char* const recording = getenv("PORTFARM_TRACE") ? nullptr : getenv("PORTFARM_LAUNCHES");
    if (recording) record(recording, name, shape, arguments);
    const char* const reason = launcher(shape, shape + 3, stream.acl, arguments.values);
    if (reason && !recording) {
      stop("%s refused a grid of %ux%ux%u and blocks of %ux%ux%u: %s", name, shape[0], shape[1], shape[2], shape[3],
           shape[4], shape[5], reason);
    }
    stream.busy = true;
    arguments.take_back(stream);
    return cudaSuccess;
  });
}

}  // namespace portfarm
