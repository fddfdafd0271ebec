// What the runtime knows, and how its calls begin and fail.
#pragma once

// Newer releases of ACL have a dim3 of their own.
#define dim3 acl_dim3
#include <acl/acl.h>
#undef dim3

#include <cuda_runtime.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

#include <map>

struct CUstream_st {
  aclrtStream acl;
  int device;
  bool blocking;  // Whether it takes turns with the null stream.
  bool busy;      // Whether it was given work since it was last waited for.
  CUstream_st* next;
};

namespace portfarm {
namespace {

constexpr int kMostDevices = 64;

struct Allocation {
  enum Kind { kDevice, kPinned, kManaged, kRegistered };
  char* start;
  size_t size;
  Kind kind;
  int device;

  size_t left_from(const void* place) const { return size - static_cast<size_t>(static_cast<const char*>(place) - start); }
};

// Calls may come from constructors and destructors of the program's statics, so none of this has either.
pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
enum { kFresh, kRunning, kEnded } stage = kFresh;
int device_count = 0;
CUstream_st* streams[kMostDevices];  // Of each open device, a list that starts with its null stream.
thread_local int chosen_device = 0, bound_device = -1;
thread_local cudaError_t last_error = cudaSuccess;

std::map<const char*, Allocation>& allocations() {
  static auto* const all = new std::map<const char*, Allocation>;
  return *all;
}

// The one that holds `place`, or that ends there.
const Allocation* allocation_at(const void* place) {
  auto after = allocations().upper_bound(static_cast<const char*>(place));
  if (after == allocations().begin()) return nullptr;
  const Allocation& found = (--after)->second;
  return static_cast<const char*>(place) <= found.start + found.size ? &found : nullptr;
}

// Under Portfarm the reason goes to the launch trace too, so that a script that hides the exit status cannot pass.
[[noreturn]] __attribute__((format(printf, 1, 2))) void stop(const char* format, ...) {
  char text[2048];
  va_list values;
  va_start(values, format);
  vsnprintf(text, sizeof text, format, values);
  va_end(values);
  fflush(stdout);
  fprintf(stderr, "portfarm: %s\n", text);
  const char* const path = getenv("PORTFARM_TRACE");
  if (FILE* const trace = path ? fopen(path, "a") : nullptr) {
    for (char* c = text; *c; ++c) *c = *c == '"' ? '\'' : *c == '\\' || *c < ' ' || *c > '~' ? ' ' : *c;
    fprintf(trace, "{\"event\":\"fault\",\"detail\":\"%s\"}\n", text);
    fclose(trace);
  }
  _Exit(70);
}

// CUDA's own errors are found before ACL is called. So this one is not the program's to handle, nor to ignore.
void must(aclError error, const char* call) {
  if (error == ACL_SUCCESS) return;
  const char* const detail = aclGetRecentErrMsg();
  stop("%.*s failed with ACL error %d: %s", static_cast<int>(strcspn(call, "(")), call, error, detail ? detail : "");
}
#define MUST(call) portfarm::must(call, #call)

void bind(int device) {
  if (bound_device != device) MUST(aclrtSetDevice(device));
  bound_device = device;
}

void wait_for(CUstream_st& stream) {
  if (!stream.busy) return;
  const int before = bound_device;
  bind(stream.device);
  MUST(aclrtSynchronizeStream(stream.acl));
  stream.busy = false;
  if (before >= 0) bind(before);
}

void wait_for_device(int device) {
  for (CUstream_st* stream = streams[device]; stream; stream = stream->next) wait_for(*stream);
}

void wait_for_all() {
  for (int device = 0; device < device_count; ++device) wait_for_device(device);
}

CUstream_st* new_stream(bool blocking) {
  auto* const stream = new CUstream_st{nullptr, chosen_device, blocking, false, nullptr};
  MUST(aclrtCreateStream(&stream->acl));
  return stream;
}

void end() {
  pthread_mutex_lock(&mutex);
  for (int device = 0; device < device_count; ++device) {
    if (!streams[device]) continue;
    bind(device);
    wait_for_device(device);
    for (CUstream_st* stream = streams[device]; stream; stream = stream->next) MUST(aclrtDestroyStream(stream->acl));
    MUST(aclrtResetDevice(device));
  }
  MUST(aclFinalize());
  stage = kEnded;
  pthread_mutex_unlock(&mutex);
}

void begin() {
  if (stage == kFresh) {
    uint32_t count = 0;
    MUST(aclInit(nullptr));
    MUST(aclrtGetDeviceCount(&count));
    device_count = count < kMostDevices ? static_cast<int>(count) : kMostDevices;
  }
  bind(chosen_device);
  if (!streams[chosen_device]) streams[chosen_device] = new_stream(true);
  if (stage == kFresh) atexit(end);  // After ACL has registered its own handlers, so that it runs before them.
  stage = kRunning;
}

// Runs one of CUDA's calls. After the end only destructors call, and all that they would release is gone.
template <class Body>
cudaError_t serve(Body body) {
  pthread_mutex_lock(&mutex);
  const cudaError_t error = stage == kEnded ? cudaSuccess : (begin(), body());
  pthread_mutex_unlock(&mutex);
  if (error != cudaSuccess) last_error = error;
  return error;
}

// The stream that a handle means, once the work that CUDA would order before its next has ended. Null for a bad handle.
CUstream_st* take_turn(cudaStream_t handle) {
  if (!handle || handle == cudaStreamLegacy || handle == cudaStreamPerThread) {
    CUstream_st* const null_stream = streams[chosen_device];
    for (CUstream_st* other = null_stream->next; other; other = other->next) {
      if (other->blocking) wait_for(*other);
    }
    return null_stream;
  }
  for (int device = 0; device < device_count; ++device) {
    for (CUstream_st* stream = streams[device]; stream; stream = stream->next) {
      if (stream != handle) continue;
      if (stream->blocking) wait_for(*streams[device]);
      bind(device);
      return stream;
    }
  }
  return nullptr;
}

template <class Body>
cudaError_t serve_on(cudaStream_t handle, Body body) {
  return serve([&] {
    CUstream_st* const stream = take_turn(handle);
    return stream ? body(*stream) : cudaErrorInvalidResourceHandle;
  });
}

}  // namespace
}  // namespace portfarm
