// What ROCm calls each error.
#include "runtime/api.h"

namespace portfarm {
namespace {

#define PORTFARM_ERROR(error, description) {error, #error, description}
constexpr ErrorText kErrorTexts[] = {
    PORTFARM_ERROR(hipSuccess, "no error"),
    PORTFARM_ERROR(hipErrorInvalidValue, "invalid argument"),
    PORTFARM_ERROR(hipErrorOutOfMemory, "out of memory"),
    PORTFARM_ERROR(hipErrorNotInitialized, "initialization error"),
    PORTFARM_ERROR(hipErrorInvalidConfiguration, "invalid configuration argument"),
    PORTFARM_ERROR(hipErrorInvalidPitchValue, "invalid pitch argument"),
    PORTFARM_ERROR(hipErrorInvalidSymbol, "invalid device symbol"),
    PORTFARM_ERROR(hipErrorInvalidDevicePointer, "invalid device pointer"),
    PORTFARM_ERROR(hipErrorInvalidMemcpyDirection, "invalid copy direction for memcpy"),
    PORTFARM_ERROR(hipErrorInvalidDeviceFunction, "invalid device function"),
    PORTFARM_ERROR(hipErrorNoDevice, "no ROCm-capable device is detected"),
    PORTFARM_ERROR(hipErrorInvalidDevice, "invalid device ordinal"),
    PORTFARM_ERROR(hipErrorInvalidImage, "device kernel image is invalid"),
    PORTFARM_ERROR(hipErrorInvalidContext, "invalid device context"),
    PORTFARM_ERROR(hipErrorFileNotFound, "file not found"),
    PORTFARM_ERROR(hipErrorNoBinaryForGpu, "no kernel image is available for execution on the device"),
    PORTFARM_ERROR(hipErrorUnsupportedLimit, "limit is not supported on this architecture"),
    PORTFARM_ERROR(hipErrorInvalidHandle, "invalid resource handle"),
    PORTFARM_ERROR(hipErrorIllegalState, "the operation cannot be performed in the present state"),
    PORTFARM_ERROR(hipErrorNotFound, "named symbol not found"),
    PORTFARM_ERROR(hipErrorNotReady, "device not ready"),
    PORTFARM_ERROR(hipErrorIllegalAddress, "an illegal memory access was encountered"),
    PORTFARM_ERROR(hipErrorLaunchOutOfResources, "too many resources requested for launch"),
    PORTFARM_ERROR(hipErrorHostMemoryAlreadyRegistered, "part or all of the requested memory range is already mapped"),
    PORTFARM_ERROR(hipErrorHostMemoryNotRegistered, "pointer does not correspond to a registered memory region"),
    PORTFARM_ERROR(hipErrorLaunchFailure, "unspecified launch failure"),
    PORTFARM_ERROR(hipErrorCooperativeLaunchTooLarge, "too many blocks in cooperative launch"),
    PORTFARM_ERROR(hipErrorNotSupported, "operation not supported"),
    PORTFARM_ERROR(hipErrorStreamCaptureUnsupported, "operation not permitted when stream is capturing"),
    PORTFARM_ERROR(hipErrorStreamCaptureUnmatched, "the capture was not initiated in this stream"),
    PORTFARM_ERROR(hipErrorGraphExecUpdateFailure,
                   "the graph update was not performed because it included changes which violated constraints specific "
                   "to instantiated graph update"),
};
#undef PORTFARM_ERROR

}  // namespace

ErrorText textOf(hipError_t error) {
  for (const ErrorText& text : kErrorTexts) {
    if (text.error == error) return text;
  }
  return {error, "hipErrorUnknown", "unknown error"};
}

}  // namespace portfarm

using namespace portfarm;

hipError_t hipExtGetLastError() { return hipGetLastError(); }
hipError_t hipDrvGetErrorName(hipError_t error, const char** name) { return give(name, textOf(error).name); }
hipError_t hipDrvGetErrorString(hipError_t error, const char** text) { return give(text, textOf(error).description); }
