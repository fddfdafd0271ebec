// Streams and events. Where one stream must follow another, the host waits for that one.
#pragma once

#include "state.h"

using namespace portfarm;

struct CUevent_st {
  aclrtEvent acl;
  bool timed, recorded;
};

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return serve([&] {
    if (!stream) return cudaErrorInvalidValue;
    *stream = new_stream(!(flags & cudaStreamNonBlocking));
    (*stream)->next = std::exchange(streams[chosen_device]->next, *stream);
    return cudaSuccess;
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t handle) {
  return serve_on(handle, [](CUstream_st& stream) {
    CUstream_st* before = streams[stream.device];
    if (before == &stream) return cudaErrorInvalidResourceHandle;
    while (before->next != &stream) before = before->next;
    wait_for(stream);
    MUST(aclrtDestroyStream(stream.acl));
    before->next = stream.next;
    delete &stream;
    return cudaSuccess;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t handle) {
  return serve_on(handle, [](CUstream_st& stream) { return wait_for(stream), cudaSuccess; });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t event, unsigned) { return cudaEventSynchronize(event); }

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return serve([&] {
    if (!event) return cudaErrorInvalidValue;
    *event = new CUevent_st{nullptr, !(flags & cudaEventDisableTiming), false};
    MUST(aclrtCreateEvent(&(*event)->acl));
    return cudaSuccess;
  });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return serve([&] {
    if (const cudaError_t error = cudaEventSynchronize(event)) return error;
    MUST(aclrtDestroyEvent(event->acl));
    delete event;
    return cudaSuccess;
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t handle) {
  return serve_on(handle, [&](CUstream_st& stream) {
    if (!event) return cudaErrorInvalidResourceHandle;
    MUST(aclrtRecordEvent(event->acl, stream.acl));
    event->recorded = stream.busy = true;
    return cudaSuccess;
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return serve([&] {
    if (!event) return cudaErrorInvalidResourceHandle;
    if (event->recorded) MUST(aclrtSynchronizeEvent(event->acl));
    return cudaSuccess;
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return serve([&] {
    for (const cudaEvent_t event : {start, end}) {
      if (!event || !event->recorded || !event->timed) return cudaErrorInvalidResourceHandle;
      MUST(aclrtSynchronizeEvent(event->acl));
    }
    MUST(aclrtEventElapsedTime(milliseconds, start->acl, end->acl));
    return cudaSuccess;
  });
}
