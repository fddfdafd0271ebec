// What the runtime folder needs to know of HIP.
#pragma once

#pragma GCC visibility push(default)
#include <hip/hip_runtime_api.h>
#pragma GCC visibility pop

#define gpuStreamObject ihipStream_t
#define gpuEventObject ihipEvent_t
#define gpuGraphObject ihipGraph
#define gpuNodeObject hipGraphNode
#define gpuInstanceObject hipGraphExec
#define gpuPoolObject ihipMemPoolHandle_t

namespace portfarm {

using CooperativeBytes = unsigned;
constexpr int kRuntimeVersion = HIP_VERSION;
constexpr int kLeastPriority = 1, kGreatestPriority = -1;
constexpr int kLimits = hipLimitRange;
constexpr size_t kPrintFifoBytes = 1 << 20;
constexpr size_t kPitchAlignment = 256;
constexpr hipError_t kNoContext = hipErrorInvalidContext;
constexpr hipMemcpyKind kExtraCopyKind = hipMemcpyDeviceToDeviceNoCU;

}  // namespace portfarm
