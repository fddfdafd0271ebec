// As in ROCm, a context is a device, and neither making nor popping one changes the current device.
#include <vector>

#include "runtime/api.h"

using namespace portfarm;

namespace {

thread_local std::vector<hipCtx_t> contextStack;

hipCtx_t contextOf(int device) { return reinterpret_cast<hipCtx_t>(uintptr_t(device) + 1); }
int deviceIn(hipCtx_t context) { return reinterpret_cast<uintptr_t>(context) - 1; }

}  // namespace

hipError_t hipDevicePrimaryCtxRetain(hipCtx_t* context, hipDevice_t device) {
  return giveFor(device, context, contextOf(device));
}
hipError_t hipDevicePrimaryCtxRelease(hipDevice_t device) { return checkDevice(device); }
hipError_t hipDevicePrimaryCtxReset(hipDevice_t) { return hipSuccess; }

hipError_t hipCtxCreate(hipCtx_t* context, unsigned, hipDevice_t device) {
  const hipError_t error = hipDevicePrimaryCtxRetain(context, device);
  if (!error) contextStack.push_back(*context);
  return error;
}

hipError_t hipCtxDestroy(hipCtx_t context) {
  if (!contextStack.empty() && contextStack.back() == context) contextStack.pop_back();
  return report(context ? hipSuccess : hipErrorInvalidValue);
}

hipError_t hipCtxPushCurrent(hipCtx_t context) {
  if (!context) return report(hipErrorInvalidContext);
  contextStack.push_back(context);
  return hipSetDevice(deviceIn(context));
}

hipError_t hipCtxPopCurrent(hipCtx_t* context) {
  if (contextStack.empty()) return report(hipErrorInvalidContext);
  if (context) *context = contextStack.back();
  contextStack.pop_back();
  return hipSuccess;
}

hipError_t hipCtxSetCurrent(hipCtx_t context) {
  if (!contextStack.empty()) contextStack.pop_back();
  return context ? hipCtxPushCurrent(context) : hipSuccess;
}

hipError_t hipCtxGetCurrent(hipCtx_t* context) { return give(context, contextOf(currentDevice())); }
hipError_t hipCtxGetDevice(hipDevice_t* device) { return hipGetDevice(device); }
hipError_t hipCtxSynchronize() { return report(hipErrorNotSupported); }
