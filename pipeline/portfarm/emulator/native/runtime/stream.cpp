// Streams and events. Work runs as it is submitted, which is one of the orders that a card may choose.
#include <algorithm>
#include <map>
#include <mutex>
#include <optional>

#include "engine/activity.h"
#include "engine/copies.h"
#include "engine/history.h"
#include "engine/print.h"
#include "runtime/graph.h"

namespace portfarm {
namespace {

// A place in a capture: what the next operation must follow.
struct CapturePoint {
  gpuGraph_t graph = nullptr;
  std::vector<gpuGraphNode_t> after = {};
};

}  // namespace
}  // namespace portfarm

struct gpuStreamObject {
  unsigned flags = 0;
  int priority = 0;
  std::optional<int> device = {};  // The default streams follow the current one.
  portfarm::CapturePoint capture = {};
  bool beganCapture = false;
};

struct gpuEventObject {
  unsigned flags;
  std::optional<uint64_t> time = {};
  portfarm::CapturePoint capture = {};
};

namespace portfarm {
namespace {

// The objects that handles stand for.
template <class T>
class Handles {
 public:
  gpuError_t create(T** handle, T value) {
    if (!handle) return report(gpuErrorInvalidValue);
    auto object = std::make_unique<T>(std::move(value));
    *handle = object.get();
    objects[*handle] = std::move(object);
    return gpuSuccess;
  }

  gpuError_t destroy(T* handle) { return report(objects.erase(handle) ? gpuSuccess : gpuErrorInvalidHandle); }
  T* find(T* handle) const { return objects.contains(handle) ? handle : nullptr; }

  std::map<T*, std::unique_ptr<T>> objects;
};

std::mutex handleMutex;
Handles<gpuStreamObject>& streams = *new Handles<gpuStreamObject>;
Handles<gpuEventObject>& events = *new Handles<gpuEventObject>;
gpuStreamObject& nullStream = *new gpuStreamObject;

gpuStreamObject* findStream(gpuStream_t handle) {
  static thread_local gpuStreamObject& perThread = *new gpuStreamObject;
  if (!handle || handle == gpuStreamLegacy) return &nullStream;
  return handle == gpuStreamPerThread ? &perThread : streams.find(handle);
}

Queue queueOf(const gpuStreamObject& stream) {
  return {&stream == &nullStream ? nullptr : &stream, !(stream.flags & gpuStreamNonBlocking)};
}

gpuError_t waitOnHost(const void* streamOrEvent) {
  flushPrints();
  keepVisible();
  awaitOnHost(streamOrEvent);
  return gpuSuccess;
}

template <class Action>
gpuError_t withStream(gpuStream_t handle, Action action) {
  const std::lock_guard lock(handleMutex);
  gpuStreamObject* stream = findStream(handle);
  return report(stream ? action(*stream) : gpuErrorInvalidHandle);
}

gpuError_t waitForEvent(gpuEvent_t event) {
  const std::lock_guard lock(handleMutex);
  return report(events.find(event) ? waitOnHost(event) : gpuErrorInvalidHandle);
}

// It runs on the caller's thread. If it hangs waiting for the caller, that is the emulator's doing.
Operation hostOperation(bool valid, std::function<void()> call) {
  if (!valid) return {gpuErrorInvalidValue};
  return {gpuSuccess, [call = std::move(call)] {
            const Emulating emulating;
            flushPrints();
            call();
          }};
}

void leaveCapture(gpuGraph_t graph) {
  for (const auto& [handle, stream] : streams.objects) {
    if (stream->capture.graph == graph) stream->capture = {};
  }
  for (const auto& [handle, event] : events.objects) {
    if (event->capture.graph == graph) event->capture = {};
  }
}

}  // namespace

gpuError_t submit(gpuStream_t handle, Operation operation) {
  bool captured = false;
  Queue queue;
  const gpuError_t error = withStream(handle, [&](gpuStreamObject& stream) {
    CapturePoint& capture = stream.capture;
    queue = queueOf(stream);
    captured = capture.graph && !operation.error;
    if (captured) capture.after = {capture.graph->add(operation.run, capture.after)};
    return operation.error;
  });
  if (error || captured) return error;
  const Work work(queue);
  operation.run();
  return gpuSuccess;
}

gpuError_t submitAndWait(Operation operation) {
  flushPrints();
  keepVisible();
  if (operation.error) return report(operation.error);
  awaitDevice();
  const Work work({});
  operation.run();
  awaitDevice();
  return gpuSuccess;
}

gpuError_t describeCapture(gpuStream_t handle, gpuStreamCaptureStatus* status, unsigned long long* id) {
  return withStream(handle, [&](gpuStreamObject& stream) {
    if (id) *id = reinterpret_cast<uintptr_t>(stream.capture.graph);
    return give(status, stream.capture.graph ? gpuStreamCaptureStatusActive : gpuStreamCaptureStatusNone);
  });
}

bool hasStreams() {
  const std::lock_guard lock(handleMutex);
  return !streams.objects.empty();
}

}  // namespace portfarm

using namespace portfarm;

gpuError_t gpuStreamCreateWithPriority(gpuStream_t* stream, unsigned flags, int priority) {
  const std::lock_guard lock(handleMutex);
  return streams.create(stream, {flags, std::clamp(priority, kGreatestPriority, kLeastPriority), currentDevice()});
}

gpuError_t gpuStreamCreateWithFlags(gpuStream_t* stream, unsigned flags) {
  return gpuStreamCreateWithPriority(stream, flags, 0);
}
gpuError_t gpuStreamCreate(gpuStream_t* stream) { return gpuStreamCreateWithFlags(stream, gpuStreamDefault); }

gpuError_t gpuStreamDestroy(gpuStream_t stream) {
  const std::lock_guard lock(handleMutex);
  return streams.destroy(stream);
}

gpuError_t gpuDeviceGetStreamPriorityRange(int* least, int* greatest) {
  if (least) *least = kLeastPriority;
  if (greatest) *greatest = kGreatestPriority;
  return gpuSuccess;
}

gpuError_t gpuStreamGetFlags(gpuStream_t handle, unsigned* flags) {
  return withStream(handle, [&](gpuStreamObject& stream) { return give(flags, stream.flags); });
}

gpuError_t gpuStreamGetPriority(gpuStream_t handle, int* priority) {
  return withStream(handle, [&](gpuStreamObject& stream) { return give(priority, stream.priority); });
}

gpuError_t gpuStreamGetDevice(gpuStream_t handle, int* device) {
  return withStream(handle,
                    [&](gpuStreamObject& stream) { return give(device, stream.device.value_or(currentDevice())); });
}

gpuError_t gpuStreamSynchronize(gpuStream_t handle) {
  return withStream(handle, [](gpuStreamObject& stream) {
    return stream.capture.graph ? gpuErrorStreamCaptureUnsupported : waitOnHost(queueOf(stream).stream);
  });
}

gpuError_t gpuStreamQuery(gpuStream_t stream) { return gpuStreamSynchronize(stream); }

gpuError_t gpuLaunchHostFunc(gpuStream_t stream, gpuHostFn_t function, void* data) {
  return submit(stream, hostOperation(function, [=] { function(data); }));
}

gpuError_t gpuStreamAddCallback(gpuStream_t stream, gpuStreamCallback_t callback, void* data, unsigned flags) {
  return submit(stream, hostOperation(callback && !flags, [=] { callback(stream, gpuSuccess, data); }));
}

gpuError_t gpuEventCreateWithFlags(gpuEvent_t* event, unsigned flags) {
  const std::lock_guard lock(handleMutex);
  return events.create(event, {flags});
}

gpuError_t gpuEventCreate(gpuEvent_t* event) { return gpuEventCreateWithFlags(event, gpuEventDefault); }

gpuError_t gpuEventDestroy(gpuEvent_t event) {
  const std::lock_guard lock(handleMutex);
  return events.destroy(event);
}

gpuError_t gpuEventRecord(gpuEvent_t event, gpuStream_t handle) {
  return withStream(handle, [&](gpuStreamObject& stream) {
    if (!events.find(event)) return gpuErrorInvalidHandle;
    event->capture = stream.capture;
    event->time = nanoseconds();
    recordEvent(event, queueOf(stream));
    return gpuSuccess;
  });
}

gpuError_t gpuEventRecordWithFlags(gpuEvent_t event, gpuStream_t stream, unsigned) {
  return gpuEventRecord(event, stream);
}
gpuError_t gpuEventSynchronize(gpuEvent_t event) { return waitForEvent(event); }
gpuError_t gpuEventQuery(gpuEvent_t event) { return waitForEvent(event); }

gpuError_t gpuEventElapsedTime(float* milliseconds, gpuEvent_t start, gpuEvent_t stop) {
  const std::lock_guard lock(handleMutex);
  for (gpuEvent_t event : {start, stop}) {
    if (!events.find(event) || !event->time || (event->flags & gpuEventDisableTiming))
      return report(gpuErrorInvalidHandle);
  }
  return give(milliseconds, int64_t(*stop->time - *start->time) / 1e6);
}

// Waiting for an event that was recorded in a capture draws the stream into it.
gpuError_t gpuStreamWaitEvent(gpuStream_t handle, gpuEvent_t event, unsigned) {
  return withStream(handle, [&](gpuStreamObject& stream) {
    if (!events.find(event)) return gpuErrorInvalidHandle;
    awaitEvent(queueOf(stream), event);
    if (!event->capture.graph) return gpuSuccess;
    stream.capture.graph = event->capture.graph;
    std::ranges::copy(event->capture.after, std::back_inserter(stream.capture.after));
    return gpuSuccess;
  });
}

gpuError_t gpuStreamBeginCapture(gpuStream_t handle, gpuStreamCaptureMode) {
  return withStream(handle, [](gpuStreamObject& stream) {
    if (&stream == &nullStream) return gpuErrorStreamCaptureUnsupported;
    if (stream.capture.graph) return gpuErrorIllegalState;
    stream.beganCapture = true;
    return gpuGraphCreate(&stream.capture.graph, 0);
  });
}

gpuError_t gpuStreamEndCapture(gpuStream_t handle, gpuGraph_t* graph) {
  return withStream(handle, [&](gpuStreamObject& stream) {
    if (!stream.capture.graph) return gpuErrorIllegalState;
    if (!std::exchange(stream.beganCapture, false)) return gpuErrorStreamCaptureUnmatched;
    const gpuGraph_t captured = std::exchange(stream.capture, {}).graph;
    leaveCapture(captured);
    return give(graph, captured);
  });
}

gpuError_t gpuStreamIsCapturing(gpuStream_t stream, gpuStreamCaptureStatus* status) {
  return describeCapture(stream, status, nullptr);
}
