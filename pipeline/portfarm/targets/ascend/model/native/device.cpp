// ACL's calls for the device, its context and errors. The model has one device.
#include "acl/acl.h"
#include "chip.h"
#include "memory.h"
#include "probe/trace.h"

namespace portfarm::ascend {
namespace {

bool initialised;
int theContext;
thread_local aclrtContext context;
thread_local aclError lastError;
thread_local char lastMessage[256];
thread_local bool messageIsNew;

template <class T, class Value>
aclError answer(const char* call, T* to, Value value) {
  if (!to) return failure(ACL_ERROR_INVALID_PARAM, call, "the pointer is null");
  *to = value;
  return ACL_SUCCESS;
}

aclError noDevice(const char* call) { return failure(ACL_ERROR_RT_CONTEXT_NULL, call, "this thread has no device"); }
aclError badDevice(const char* call) { return failure(ACL_ERROR_RT_INVALID_DEVICEID, call, "there is no such device"); }

}  // namespace

bool hasDevice() { return context; }

int failure(int code, const char* call, const char* why) {
  snprintf(lastMessage, sizeof lastMessage, "%s: %s", call, why);
  messageIsNew = true;
  return lastError = code;
}

extern "C" {

aclError aclInit(const char*) {
  const std::lock_guard lock(runtimeMutex());
  return std::exchange(initialised, true) ? failure(ACL_ERROR_REPEAT_INITIALIZE, __func__, "it was called before") : 0;
}

aclError aclFinalize() {
  const std::lock_guard lock(runtimeMutex());
  initialised = false;
  return ACL_SUCCESS;
}

const char* aclGetRecentErrMsg() { return std::exchange(messageIsNew, false) ? lastMessage : nullptr; }

aclError aclrtPeekAtLastError(aclrtLastErrLevel) {
  Trace::get().errors_were_read();
  return lastError;
}

aclError aclrtGetLastError(aclrtLastErrLevel) {
  Trace::get().errors_were_read();
  return std::exchange(lastError, ACL_SUCCESS);
}

float aclFloat16ToFloat(aclFloat16 value) { return fromHalf(value); }
aclFloat16 aclFloatToFloat16(float value) { return toHalf(value); }
const char* aclrtGetSocName() { return chip().name; }
aclError aclrtGetDeviceCount(uint32_t* count) { return answer(__func__, count, 1); }
aclError aclrtGetRunMode(aclrtRunMode* mode) { return answer(__func__, mode, ACL_HOST); }
aclError aclrtGetDevice(int32_t* device) { return context ? answer(__func__, device, 0) : noDevice(__func__); }

aclError aclrtSetDevice(int32_t device) {
  if (device) return badDevice(__func__);
  Trace::get().device(text("%s (Portfarm's model)", chip().name));
  context = &theContext;
  return ACL_SUCCESS;
}

aclError aclrtResetDevice(int32_t device) {
  if (device) return badDevice(__func__);
  const std::lock_guard lock(runtimeMutex());
  waitForAll();
  context = nullptr;
  return ACL_SUCCESS;
}

aclError aclrtCreateContext(aclrtContext* made, int32_t device) {
  const aclError error = aclrtSetDevice(device);
  return error ? error : answer(__func__, made, context);
}

aclError aclrtSetCurrentContext(aclrtContext chosen) {
  return chosen == &theContext ? aclrtSetDevice(0)
                               : failure(ACL_ERROR_INVALID_PARAM, __func__, "there is no such context");
}

aclError aclrtDestroyContext(aclrtContext chosen) { return aclrtSetCurrentContext(chosen); }
aclError aclrtGetCurrentContext(aclrtContext* found) {
  return context ? answer(__func__, found, context) : noDevice(__func__);
}

aclError aclrtGetDeviceInfo(uint32_t device, aclrtDevAttr attribute, int64_t* value) {
  if (device) return badDevice(__func__);
  switch (attribute) {
    case ACL_DEV_ATTR_AICORE_CORE_NUM:
    case ACL_DEV_ATTR_CUBE_CORE_NUM: return answer(__func__, value, chip().cubeCores);
    case ACL_DEV_ATTR_VECTOR_CORE_NUM: return answer(__func__, value, 2 * chip().cubeCores);
    case ACL_DEV_ATTR_TOTAL_GLOBAL_MEM_SIZE: return answer(__func__, value, chip().memoryBytes);
    case ACL_DEV_ATTR_L2_CACHE_SIZE: return answer(__func__, value, chip().l2Bytes);
  }
  lacks(text("attribute %d of aclrtGetDeviceInfo", attribute).c_str());
}

aclError aclGetDeviceCapability(uint32_t device, aclDeviceInfo attribute, int64_t* value) {
  return aclrtGetDeviceInfo(device,
                            attribute == ACL_DEVICE_INFO_AI_CORE_NUM       ? ACL_DEV_ATTR_AICORE_CORE_NUM
                            : attribute == ACL_DEVICE_INFO_VECTOR_CORE_NUM ? ACL_DEV_ATTR_VECTOR_CORE_NUM
                                                                           : ACL_DEV_ATTR_L2_CACHE_SIZE,
                            value);
}

aclError aclrtGetMemInfo(aclrtMemAttr, size_t* available, size_t* total) {
  const std::lock_guard lock(runtimeMutex());
  if (!context) return noDevice(__func__);
  const aclError error = answer(__func__, total, chip().memoryBytes);
  return error ? error : answer(__func__, available, *total - allocatedBytes());
}

}  // extern "C"
}  // namespace portfarm::ascend
