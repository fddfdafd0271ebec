// Everything that the emulator reports. Kernels have C names, which the trace repeats.
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cassert>
#include <thread>

#include "harness.h"

static int* deviceInts(int count) {
  int* memory;
  OK(hipMalloc(&memory, count * sizeof(int)));
  OK(hipMemset(memory, 0, count * sizeof(int)));
  return memory;
}

extern "C" {
__global__ void __launch_bounds__(256) idle() {}

__global__ void store(int* pointer) {
  if (blockIdx.x == 3) *pointer = 1;
}

__global__ void asserts(int limit) { assert(threadIdx.x < limit); }
__global__ void traps() { __builtin_trap(); }

__global__ void wrongMask(int* out) {
  if (threadIdx.x < 40) out[threadIdx.x] = __shfl_sync(~0ull, 1, 0);
}

__device__ int descend(volatile int* stop) { return *stop ? 0 : descend(stop) - descend(stop); }
__global__ void overflows(int* out) {
  __syncthreads();
  *out = descend(out);
}

__global__ void spinLock(int* lock) {
  while (atomicCAS(lock, 0, 1)) {
  }
  lock[1] += 1;
  atomicExch(lock, 0);
}

__global__ void waitForFlag(volatile int* flag) {
  while (!*flag) {
  }
}

__global__ void counts(volatile unsigned long long* count) {
  while (*count != ~0ull) *count = *count + 1;
}

__global__ void sometimesUnknown(int* out, int choice) {
#if __HIP_DEVICE_COMPILE__
  using Four = float __attribute__((ext_vector_type(4)));
  if (choice == 1) *out = __builtin_amdgcn_mfma_f32_4x4x1f32(*out, 1, Four{}, 0, 0, 0)[0];
  if (choice == 2) asm volatile("v_not_b32 %0, %0" : "+v"(*out));
#endif
}
}

SCENARIO(many_launches) {
  for (int i = 0; i < 100000; ++i) idle<<<1, 1>>>();
  if (fork() == 0) exit(0);
  wait(nullptr);
}

SCENARIO(killed) {
  idle<<<1, 1>>>();
  raise(SIGKILL);
}

SCENARIO(host_crash) {
  for (int i = 0; i < 3; ++i) idle<<<1, 1>>>();
  raise(SIGSEGV);
}

SCENARIO(too_much_shared_memory) { idle<<<1, 1, 98304>>>(); }
SCENARIO(opting_in_to_too_much) {
  (void)hipFuncSetAttribute((void*)idle, hipFuncAttributeMaxDynamicSharedMemorySize, 98304);
}
SCENARIO(too_many_threads) { idle<<<1, dim3(32, 33)>>>(); }
SCENARIO(beyond_launch_bounds) { idle<<<1, 257>>>(); }
SCENARIO(too_long_a_grid) { idle<<<1 << 24, 256>>>(); }
SCENARIO(empty_grid) { idle<<<0, 1>>>(); }

SCENARIO(error_ignored) {
  for (int i = 0; i < 10000; ++i) idle<<<1, 257>>>();
  idle<<<1, 1>>>();
}

SCENARIO(error_read_only) {
  idle<<<1, 257>>>();
  EXPECT(hipGetLastError(), hipErrorLaunchFailure);
}

SCENARIO(error_read_after_another_was_lost) {
  idle<<<1, 257>>>();
  idle<<<1, 258>>>();
  EXPECT(hipGetLastError(), hipErrorLaunchFailure);
  idle<<<1, 1>>>();
}

SCENARIO(error_read_then_retried) {
  idle<<<1, 257>>>();
  EXPECT(hipGetLastError(), hipErrorLaunchFailure);
  idle<<<1, 1>>>();
}

SCENARIO(error_returned_then_retried) {
  EXPECT(hipLaunchKernel((void*)idle, 1, 257, nullptr, 0, nullptr), hipErrorLaunchFailure);
  idle<<<1, 1>>>();
}

SCENARIO(errors_read_in_turn) {
  for (int threads = 1024; idle<<<1, threads>>>(), hipGetLastError(); threads /= 2) {
  }
}

SCENARIO(null_pointer) { store<<<8, 64>>>(nullptr); }
SCENARIO(assertion) { asserts<<<1, 64>>>(63); }
SCENARIO(trap) { traps<<<1, 1>>>(); }
SCENARIO(wrong_mask) { wrongMask<<<1, 64>>>(deviceInts(64)); }
SCENARIO(stack_overflow) { overflows<<<1, 2>>>(deviceInts(1)); }
SCENARIO(spin_lock) { spinLock<<<4, 128>>>(zeros<int>(2)); }
SCENARIO(flag_never_set) { waitForFlag<<<3, 64>>>(deviceInts(1)); }

SCENARIO(flag_set_by_the_host) {
  int* flag = zeros<int>(1);
  waitForFlag<<<1, 1>>>(flag);
  *flag = 1;
}

SCENARIO(unknown_but_not_reached) { sometimesUnknown<<<1, 64>>>(deviceInts(1), 0); }
SCENARIO(unknown_intrinsic) { sometimesUnknown<<<1, 64>>>(deviceInts(1), 1); }
SCENARIO(unknown_assembly) { sometimesUnknown<<<1, 64>>>(deviceInts(1), 2); }
SCENARIO(unknown_call) { (void)hipGraphicsUnregisterResource(nullptr); }

SCENARIO(endless_kernel) {
  auto* count = zeros<unsigned long long>(1);
  std::thread([count] {
    while (*(volatile unsigned long long*)count == 0) usleep(1000);
    kill(getpid(), SIGTERM);
  }).detach();
  counts<<<1, 1>>>(count);
}

SCENARIO(endless_host) {
  const auto start = std::chrono::steady_clock::now();
  idle<<<1, 1>>>();
  std::this_thread::sleep_for((std::chrono::steady_clock::now() - start) * 4);
  kill(getpid(), SIGTERM);
}
