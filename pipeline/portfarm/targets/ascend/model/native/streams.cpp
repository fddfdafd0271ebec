#include "streams.h"

#include <chrono>
#include <cstring>
#include <list>
#include <optional>
#include <set>

#include "acl/acl.h"
#include "report.h"

namespace portfarm::ascend {
namespace {

struct Event {
  Progress progress;
  std::optional<std::chrono::steady_clock::time_point> time;
};

struct Delivery {
  uint64_t stream, task;
  uint8_t* to;
  std::vector<uint8_t> bytes;
};

struct Streams {
  Stream standard{0};
  uint64_t made = 0;
  std::set<Stream*> streams;
  std::set<Event*> events;
  Progress host, issued;
  std::list<Delivery> deliveries;
};

Streams& state = *new Streams;

void learn(Progress& progress, const Progress& other) {
  for (const auto& [stream, task] : other) progress[stream] = std::max(progress[stream], task);
}

template <class Condition>
void deliver(Condition isDue) {
  std::erase_if(state.deliveries, [&](const Delivery& delivery) {
    return isDue(delivery) && memcpy(delivery.to, delivery.bytes.data(), delivery.bytes.size());
  });
}

template <class Function>
aclError withStream(const char* call, aclrtStream handle, Function function) {
  const std::lock_guard lock(runtimeMutex());
  if (!hasDevice()) return failure(ACL_ERROR_RT_CONTEXT_NULL, call, "this thread has no device");
  Stream* stream = streamOf(handle);
  return stream ? function(*stream) : failure(ACL_ERROR_RT_STREAM_CONTEXT, call, "there is no such stream");
}

template <class Function>
aclError withEvent(const char* call, aclrtEvent handle, Function function) {
  const std::lock_guard lock(runtimeMutex());
  auto* event = static_cast<Event*>(handle);
  return state.events.contains(event) ? function(*event)
                                      : failure(ACL_ERROR_INVALID_PARAM, call, "there is no such event");
}

}  // namespace

std::recursive_mutex& runtimeMutex() {
  static auto* const mutex = new std::recursive_mutex;
  return *mutex;
}

Stream* streamOf(void* handle) {
  auto* stream = static_cast<Stream*>(handle);
  return !handle ? &state.standard : state.streams.contains(stream) ? stream : nullptr;
}

void beginTask(Stream& stream) { stream.progress[stream.id] = ++state.issued[stream.id]; }

void orderUse(std::vector<Pending>& pending, Stream* stream, Pending use) {
  std::erase_if(pending, [](const Pending& each) { return each.task <= state.host[each.stream]; });
  for (const Pending& earlier : pending) {
    if (!earlier.range.meets(use.range) || !(earlier.write || use.write)) continue;
    if (stream && earlier.task <= stream->progress[earlier.stream]) continue;
    fault("stream", "%s %s memory that %s may still be %s; %s", use.name, use.write ? "changes" : "reads", earlier.name,
          earlier.write ? "writing" : "reading",
          stream ? "they are on different streams, with no event between"
                 : "it does not wait, so synchronise the stream first");
  }
  if (!stream) return;
  use.stream = stream->id;
  use.task = stream->progress[stream->id];
  std::erase_if(pending, [&](const Pending& each) {
    return each.stream == use.stream && each.write <= use.write && each.range.start >= use.range.start &&
           each.range.end <= use.range.end;
  });
  pending.push_back(use);
}

void waitFor(const Progress& progress) {
  learn(state.host, progress);
  deliver([](const Delivery& delivery) { return delivery.task <= state.host[delivery.stream]; });
}

void waitForAll() { waitFor(state.issued); }

void deliverLater(Stream& stream, void* to, std::vector<uint8_t> bytes) {
  state.deliveries.push_back({stream.id, stream.progress[stream.id], static_cast<uint8_t*>(to), std::move(bytes)});
}

void deliverNow(const void* address, uint64_t size) {
  const auto* start = static_cast<const uint8_t*>(address);
  deliver([&](const Delivery& each) { return each.to < start + size && start < each.to + each.bytes.size(); });
}

extern "C" {

aclError aclrtCreateStream(aclrtStream* handle) {
  return withStream(__func__, nullptr, [&](Stream&) {
    if (!handle) return failure(ACL_ERROR_INVALID_PARAM, "aclrtCreateStream", "the pointer is null");
    *handle = *state.streams.insert(new Stream{++state.made}).first;
    return ACL_SUCCESS;
  });
}

aclError aclrtCreateStreamWithConfig(aclrtStream* handle, uint32_t, uint32_t) { return aclrtCreateStream(handle); }

aclError aclrtDestroyStream(aclrtStream handle) {
  if (!handle) return failure(ACL_ERROR_INVALID_PARAM, __func__, "the stream is null");
  return withStream(__func__, handle, [](Stream& stream) {
    waitFor(stream.progress);
    state.streams.erase(&stream);
    delete &stream;
    return ACL_SUCCESS;
  });
}

aclError aclrtSynchronizeStream(aclrtStream handle) {
  return withStream(__func__, handle, [](Stream& stream) { return waitFor(stream.progress), ACL_SUCCESS; });
}

aclError aclrtSynchronizeStreamWithTimeout(aclrtStream handle, int32_t) { return aclrtSynchronizeStream(handle); }

aclError aclrtSynchronizeDevice() {
  return withStream(__func__, nullptr, [](Stream&) { return waitForAll(), ACL_SUCCESS; });
}

aclError aclrtStreamQuery(aclrtStream handle, aclrtStreamStatus* status) {
  if (!status) return failure(ACL_ERROR_INVALID_PARAM, __func__, "the pointer is null");
  *status = ACL_STREAM_STATUS_COMPLETE;
  return aclrtSynchronizeStream(handle);
}

aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) {
  return withStream(__func__, stream, [&](Stream& waiter) {
    return withEvent("aclrtStreamWaitEvent", event,
                     [&](Event& it) { return learn(waiter.progress, it.progress), ACL_SUCCESS; });
  });
}

aclError aclrtCreateEvent(aclrtEvent* handle) {
  return withStream(__func__, nullptr, [&](Stream&) {
    if (!handle) return failure(ACL_ERROR_INVALID_PARAM, "aclrtCreateEvent", "the pointer is null");
    *handle = *state.events.insert(new Event).first;
    return ACL_SUCCESS;
  });
}

aclError aclrtCreateEventWithFlag(aclrtEvent* handle, uint32_t) { return aclrtCreateEvent(handle); }

aclError aclrtDestroyEvent(aclrtEvent handle) {
  return withEvent(__func__, handle, [](Event& event) {
    state.events.erase(&event);
    delete &event;
    return ACL_SUCCESS;
  });
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
  return withStream(__func__, stream, [&](Stream& marked) {
    return withEvent("aclrtRecordEvent", event, [&](Event& it) {
      it = {marked.progress, std::chrono::steady_clock::now()};
      return ACL_SUCCESS;
    });
  });
}

aclError aclrtSynchronizeEvent(aclrtEvent handle) {
  return withEvent(__func__, handle, [](Event& event) { return waitFor(event.progress), ACL_SUCCESS; });
}

aclError aclrtQueryEventStatus(aclrtEvent handle, aclrtEventRecordedStatus* status) {
  if (!status) return failure(ACL_ERROR_INVALID_PARAM, __func__, "the pointer is null");
  *status = ACL_EVENT_RECORDED_STATUS_COMPLETE;
  return aclrtSynchronizeEvent(handle);
}

aclError aclrtEventElapsedTime(float* milliseconds, aclrtEvent start, aclrtEvent end) {
  const char* call = __func__;
  if (!milliseconds) return failure(ACL_ERROR_INVALID_PARAM, call, "the pointer is null");
  return withEvent(call, start, [&](Event& first) {
    return withEvent(call, end, [&](Event& last) {
      if (!first.time || !last.time)
        return failure(ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID, call, "an event was never recorded");
      *milliseconds = std::chrono::duration<float, std::milli>(*last.time - *first.time).count();
      return ACL_SUCCESS;
    });
  });
}

}  // extern "C"
}  // namespace portfarm::ascend
