// The words that Ascend C adds to C++. The compiler's stand-in reads this before every file.
#pragma once

#include <stddef.h>
#include <stdint.h>

// The digit says which parameter, from the end, is the workspace.
#if defined(HAVE_WORKSPACE) && defined(HAVE_TILING)
#define __global__ __attribute__((annotate("ascend.kernel"), annotate("ascend.workspace.2")))
#elif defined(HAVE_WORKSPACE)
#define __global__ __attribute__((annotate("ascend.kernel"), annotate("ascend.workspace.1")))
#else
#define __global__ __attribute__((annotate("ascend.kernel")))
#endif
#define __aicore__ __attribute__((annotate("ascend.device")))
#define __vector__ __attribute__((annotate("ascend.vector")))
#define __cube__ __attribute__((annotate("ascend.cube")))
#define __mix__(cubes, vectors) __attribute__((annotate("ascend.mix." #cubes "." #vectors)))
#define __schedmode__(mode)
#define __kfc_workspace__ __attribute__((annotate("ascend.workspace")))
#define __host__
#define __gm__
#define __ubuf__
#define __forceinline__ inline
#define __NPU_ARCH__ 2201
#define __CCE_AICORE__ 220

using half = _Float16;
using bfloat16_t = __bf16;

enum pipe_t { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_ALL, PIPE_FIX = 10 };
enum event_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };

// What `<<<blocks, second, stream>>>` becomes.
extern "C" void portfarm_ascend_configure(uint32_t blocks, uint64_t second, void* stream);
// ACL's code for how the thread's last launch went.
extern "C" int portfarm_ascend_launch_status();

namespace portfarm::ascend {
inline void configure(uint32_t blocks, const void* l2Control = nullptr, void* stream = nullptr) {
  portfarm_ascend_configure(blocks, reinterpret_cast<uintptr_t>(l2Control), stream);
}
template <class Size, class = decltype(Size() % 1)>
void configure(uint32_t blocks, Size dynamicBytes, void* stream = nullptr) {
  portfarm_ascend_configure(blocks, dynamicBytes, stream);
}
}  // namespace portfarm::ascend
