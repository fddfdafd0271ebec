// The host's side: memory, symbols, streams, graphs and queries.
#include <thread>
#include <vector>

#include "harness.h"

__global__ void add(int* values, int amount) { values[blockIdx.x * blockDim.x + threadIdx.x] += amount; }

CHECKED(properties) {
  hipDeviceProp_t card;
  OK(hipGetDeviceProperties(&card, 0));
  EXPECT(card.warpSize, 64);
  EXPECT(card.sharedMemPerBlock, 65536);
  EXPECT(strncmp(card.gcnArchName, "gfx942", 6), 0);
  int units;
  OK(hipDeviceGetAttribute(&units, hipDeviceAttributeMultiprocessorCount, 0));
  EXPECT(units, 304);
  EXPECT(hipSetDevice(1), hipErrorInvalidDevice);
  OK(hipSetDevice(0));
  EXPECT(hipPeekAtLastError(), hipErrorInvalidDevice);
  EXPECT(strcmp(hipGetErrorString(hipGetLastError()), "invalid device ordinal"), 0);
  OK(hipGetLastError());
}

__global__ void __launch_bounds__(128) readShared(int* out) {
  __shared__ int memory[5000];
  if (*out) memory[*out] = 1;
  __syncthreads();
  *out = memory[threadIdx.x];
}

CHECKED(occupancy) {
  hipFuncAttributes attributes;
  OK(hipFuncGetAttributes(&attributes, (void*)readShared));
  EXPECT(attributes.sharedSizeBytes, 20000);
  EXPECT(attributes.maxThreadsPerBlock, 128);
  int blocks, threads;
  OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, readShared, 128, 0));
  EXPECT(blocks, 3);
  OK(hipOccupancyMaxPotentialBlockSize(&blocks, &threads, add));
  EXPECT(threads, 1024);
  EXPECT(blocks, 608);
}

CHECKED(fresh_memory_is_poisoned) {
  for (size_t bytes : {size_t(4), size_t(1) << 20, size_t(40) << 30}) {
    for (int reuse = 0; reuse < 2; ++reuse) {
      char* memory;
      int last;
      OK(hipMalloc(&memory, bytes));
      OK(hipMemcpy(&last, memory + bytes - 4, 4, hipMemcpyDeviceToHost));
      EXPECT(last, 0x5a5a5a5a);
      OK(hipMemset(memory + bytes - 4, 0, 4));
      OK(hipFree(memory));
    }
  }
  int* out = zeros<int>(1);
  readShared<<<1, 1>>>(out);
  finish();
  EXPECT(*out, 0x5a5a5a5a);
}

CHECKED(bad_calls_return_errors) {
  char host[64], *device;
  EXPECT(hipMalloc(&device, size_t(1) << 40), hipErrorOutOfMemory);
  OK(hipMalloc(&device, 32));
  EXPECT(hipMemcpy(device, host, 33, hipMemcpyHostToDevice), hipErrorInvalidValue);
  EXPECT(hipMemcpy(nullptr, host, 1, hipMemcpyHostToDevice), hipErrorInvalidValue);
  EXPECT(hipMemcpy2D(device, 4, host, 8, 8, 2, hipMemcpyHostToDevice), hipErrorInvalidPitchValue);
  EXPECT(hipMemset(host, 0, 1), hipErrorInvalidValue);
  EXPECT(hipFree(device + 1), hipErrorInvalidValue);
  OK(hipFree(device));
  EXPECT(hipFree(device), hipErrorInvalidValue);
  EXPECT(hipStreamSynchronize((hipStream_t)host), hipErrorInvalidHandle);
}

CHECKED(pitched_copies) {
  char in[2][3][5], out[2][2][2], corner[3][4];
  for (int i = 0; i < 30; ++i) in[i / 15][i / 5 % 3][i % 5] = i;
  hipPitchedPtr box;
  OK(hipMalloc3D(&box, {5, 3, 2}));
  EXPECT(box.pitch, 256);
  hipMemcpy3DParms copy = {};
  copy.srcPtr = {in, 5, 5, 3}, copy.dstPtr = box, copy.extent = {5, 3, 2}, copy.kind = hipMemcpyHostToDevice;
  OK(hipMemcpy3D(&copy));
  copy.srcPtr = box, copy.srcPos = {3, 1, 0}, copy.dstPtr = {out, 2, 2, 2}, copy.extent = {2, 2, 2};
  copy.kind = hipMemcpyDeviceToHost;
  OK(hipMemcpy3D(&copy));
  for (int i = 0; i < 8; ++i) EXPECT(out[i / 4][i / 2 % 2][i % 2], in[i / 4][1 + i / 2 % 2][3 + i % 2]);
  OK(hipMemset2D(box.ptr, box.pitch, 99, 2, 2));
  OK(hipMemcpy2D(corner, 4, box.ptr, box.pitch, 4, 3, hipMemcpyDeviceToHost));
  for (int i = 0; i < 12; ++i) EXPECT(corner[i / 4][i % 4], i < 8 && i % 4 < 2 ? 99 : in[0][i / 4][i % 4]);
}

CHECKED(kinds_of_memory) {
  int *pinned, *mapped, *pooled, registered[1] = {5};
  OK(hipHostMalloc(&pinned, 4));
  OK(hipHostGetDevicePointer((void**)&mapped, pinned, 0));
  OK(hipHostRegister(registered, 4, 0));
  OK(hipMallocAsync(&pooled, 4, nullptr));
  OK(hipMemcpyAsync(pooled, registered, 4, hipMemcpyDefault));
  OK(hipMemcpyAsync(pinned, pooled, 4, hipMemcpyDefault));
  add<<<1, 1>>>(mapped, 2);
  finish();
  EXPECT(*pinned, 7);
  hipPointerAttribute_t attributes;
  OK(hipPointerGetAttributes(&attributes, pinned));
  EXPECT(attributes.type, hipMemoryTypeHost);
  OK(hipPointerGetAttributes(&attributes, pooled));
  EXPECT(attributes.type, hipMemoryTypeDevice);
  OK(hipFreeAsync(pooled, nullptr));
  OK(hipHostUnregister(registered));
  OK(hipHostFree(pinned));
}

__constant__ int table[4] = {1, 2, 3, 4};
__device__ int total;
static __device__ int* where = &total;
__managed__ int bonus = 100;

__global__ void sumTable() { atomicAdd(where, table[threadIdx.x] + bonus); }

CHECKED(variables) {
  int value = 30;
  size_t bytes;
  EXPECT(bonus++, 100);
  OK(hipMemcpyToSymbol((const void*)&table, &value, 4, 8));
  sumTable<<<1, 4>>>();
  OK(hipMemcpyFromSymbol(&value, (const void*)&total, 4));
  EXPECT(value, 37 + 404);
  OK(hipMemcpyFromSymbol(&value, (const void*)&bonus, 4));
  EXPECT(value, 101);
  OK(hipGetSymbolSize(&bytes, table));
  EXPECT(bytes, 16);
  EXPECT(hipMemcpyToSymbol((const void*)&table, &value, 4, 13), hipErrorInvalidValue);
  EXPECT(hipMemcpyToSymbol((const void*)&value, &value, 4), hipErrorInvalidSymbol);
}

void twice(void* value) { *static_cast<int*>(value) *= 2; }

CHECKED(streams_and_events) {
  int* value = zeros<int>(1);
  hipStream_t stream;
  hipEvent_t start, stop;
  float milliseconds;
  OK(hipStreamCreate(&stream));
  OK(hipEventCreate(&start));
  OK(hipEventCreate(&stop));
  OK(hipEventRecord(start, stream));
  add<<<1, 1, 0, stream>>>(value, 3);
  OK(hipLaunchHostFunc(stream, twice, value));
  OK(hipStreamAddCallback(stream, [](hipStream_t, hipError_t, void* data) { twice(data); }, value, 0));
  EXPECT(hipEventElapsedTime(&milliseconds, start, stop), hipErrorInvalidHandle);
  OK(hipEventRecord(stop, stream));
  OK(hipEventSynchronize(stop));
  OK(hipEventElapsedTime(&milliseconds, start, stop));
  EXPECT(milliseconds > 0, true);
  EXPECT(*value, 12);
}

CHECKED(a_captured_graph) {
  int* value = zeros<int>(1);
  hipStream_t first, second;
  hipEvent_t event;
  hipGraph_t graph;
  hipGraphExec_t instance;
  OK(hipStreamCreate(&first));
  OK(hipStreamCreate(&second));
  OK(hipEventCreate(&event));
  OK(hipStreamBeginCapture(first, hipStreamCaptureModeGlobal));
  add<<<1, 1, 0, first>>>(value, 1);
  OK(hipEventRecord(event, first));
  OK(hipStreamWaitEvent(second, event));
  OK(hipLaunchHostFunc(second, twice, value));
  OK(hipEventRecord(event, second));
  OK(hipStreamWaitEvent(first, event));
  OK(hipStreamEndCapture(first, &graph));
  EXPECT(*value, 0);
  OK(hipGraphInstantiate(&instance, graph, nullptr, nullptr, 0));
  OK(hipGraphDestroy(graph));
  for (hipStream_t stream : {first, first}) OK(hipGraphLaunch(instance, stream));
  finish();
  EXPECT(*value, 6);
}

CHECKED(a_built_graph) {
  int *value = zeros<int>(1), amount = 1;
  void* arguments[] = {&value, &amount};
  const hipKernelNodeParams kernel = {1, nullptr, (void*)add, 1, arguments, 0};
  const hipHostNodeParams host = {twice, value};
  hipGraph_t graph;
  hipGraphNode_t last, first;
  hipGraphExec_t instance;
  OK(hipGraphCreate(&graph, 0));
  OK(hipGraphAddHostNode(&last, graph, nullptr, 0, &host));
  OK(hipGraphAddKernelNode(&first, graph, nullptr, 0, &kernel));
  OK(hipGraphAddDependencies(graph, &first, &last, 1));
  OK(hipGraphInstantiateWithFlags(&instance, graph, 0));
  amount = 10;
  OK(hipGraphLaunch(instance, nullptr));
  OK(hipGraphExecKernelNodeSetParams(instance, first, &kernel));
  OK(hipGraphLaunch(instance, nullptr));
  finish();
  EXPECT(*value, 24);
}

CHECKED(launches_from_many_threads) {
  int* values = zeros<int>(4 * 256);
  std::vector<std::thread> threads;
  for (int t = 0; t < 4; ++t) {
    threads.emplace_back([=] {
      for (int i = 0; i < 200; ++i) add<<<8, 32, 0, hipStreamPerThread>>>(values + 256 * t, t);
      finish();
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (int i = 0; i < 4 * 256; ++i) EXPECT(values[i], i / 256 * 200);
}

CHECKED(large_fills_and_copies_change_only_their_own_bytes) {
  constexpr size_t kBytes = 300 << 20, kPart = (33 << 20) + 7, kStart = 4099;
  unsigned char* memory;
  OK(hipMalloc(&memory, kBytes));
  auto expectRun = [&](size_t start, int inside, int around) {
    for (size_t at : {start - 1, start, start + kPart / 2, start + kPart - 1, start + kPart}) {
      unsigned char byte;
      OK(hipMemcpy(&byte, memory + at, 1, hipMemcpyDeviceToHost));
      EXPECT(byte, at - start < kPart ? inside : around);
    }
  };
  for (int value : {0, 3}) {
    OK(hipMemset(memory + kStart, value, kPart));
    expectRun(kStart, value, 0x5a);
  }
  OK(hipMemcpy(memory + 2 * kPart, memory + kStart, kPart, hipMemcpyDeviceToDevice));
  expectRun(2 * kPart, 3, 0x5a);
  OK(hipMemcpy(memory + kStart, memory + kStart, kPart, hipMemcpyDeviceToDevice));
  expectRun(kStart, 3, 0x5a);
}
