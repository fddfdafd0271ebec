// Memory and events that processes share.
#include <fcntl.h>
#include <unistd.h>

#include <cstring>

#include "engine/activity.h"
#include "engine/history.h"
#include "engine/trace.h"
#include "runtime/api.h"

namespace portfarm {
namespace {

// What a handle holds. Another process reaches the file through /proc.
struct Exported {
  pid_t process;
  SharedPlace place;
  size_t bytes;
};

template <class Handle>
gpuError_t giveHandle(Handle* handle, const Exported& exported) {
  static_assert(sizeof(Exported) <= sizeof(Handle));
  if (const gpuError_t error = give(handle, Handle{})) return error;
  memcpy(handle, &exported, sizeof exported);
  return gpuSuccess;
}

template <class Handle>
gpuError_t readHandle(const Handle& handle, Exported& exported) {
  memcpy(&exported, &handle, sizeof exported);
  return report(!exported.process ? gpuErrorInvalidValue : exported.process == getpid() ? kNoContext : gpuSuccess);
}

// The checks do not see what the other process writes.
void assumeWritten(const void* pointer) {
  const Allocation allocation = *allocationAt(pointer);
  if (allocation.notes) markWritten(allocation, allocation.base, allocation.bytes);
}

}  // namespace
}  // namespace portfarm

using namespace portfarm;

gpuError_t gpuIpcGetMemHandle(gpuIpcMemHandle_t* handle, void* pointer) {
  const std::optional<Allocation> found = allocationAt(pointer);
  if (!found || found->kind != Memory::kDevice) return report(gpuErrorInvalidValue);
  const Emulating emulating;
  const std::optional<SharedPlace> place = share(found->base);
  if (!place) gap("this machine cannot share " + std::to_string(found->bytes) + " bytes between processes");
  assumeWritten(pointer);
  return giveHandle(handle, {getpid(), *place, found->bytes});
}

gpuError_t gpuIpcOpenMemHandle(void** pointer, gpuIpcMemHandle_t handle, unsigned) {
  Exported exported;
  if (!pointer) return report(gpuErrorInvalidValue);
  if (const gpuError_t error = readHandle(handle, exported)) return error;
  announceDevice();
  const std::string path = "/proc/" + std::to_string(exported.process) + "/fd/" + std::to_string(exported.place.file);
  exported.place.file = open(path.c_str(), O_RDWR | O_CLOEXEC);
  if (exported.place.file < 0 && errno == ENOENT) return report(gpuErrorInvalidValue);
  *pointer = exported.place.file < 0 ? nullptr : attach(exported.place, exported.bytes, currentDevice());
  if (!*pointer) gap("this machine does not let a process map the memory of another");
  assumeWritten(*pointer);
  return gpuSuccess;
}

gpuError_t gpuIpcCloseMemHandle(void* pointer) { return pointer ? gpuFree(pointer) : report(gpuErrorInvalidValue); }

// Work runs as it is submitted, so whatever another process has recorded in an event is done.
gpuError_t gpuIpcGetEventHandle(gpuIpcEventHandle_t* handle, gpuEvent_t event) {
  const gpuError_t error = gpuEventQuery(event);
  return error ? error : giveHandle(handle, {getpid(), {}, 0});
}

gpuError_t gpuIpcOpenEventHandle(gpuEvent_t* event, gpuIpcEventHandle_t handle) {
  Exported exported;
  const gpuError_t error = readHandle(handle, exported);
  return error ? error : gpuEventCreateWithFlags(event, gpuEventDisableTiming | gpuEventInterprocess);
}
