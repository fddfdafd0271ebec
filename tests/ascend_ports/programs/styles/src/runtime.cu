// Each line that it prints is what CUDA's documents promise.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdio>
#include <thread>
#include <vector>

#define EXPECT(condition) printf("%s: %s\n", (condition) ? "holds" : "BROKEN", #condition)

__global__ void bump(const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[i] + 1;
}

__constant__ int table[4];
constexpr int n = 1000;
constexpr size_t bytes = n * sizeof(float);

struct Held {
  Held() { cudaMalloc(&memory, bytes); }
  ~Held() { cudaFree(memory); }
  float* memory;
} held;

void run(const float* x, float* y, cudaStream_t stream = 0) { bump<<<4, 256, 0, stream>>>(x, y, n); }

float last_of(const float* x) {
  float last = -1;
  cudaMemcpy(&last, x + n - 1, sizeof last, cudaMemcpyDefault);
  return last;
}

void streams(float* a, float* b) {
  cudaStream_t blocking, apart;
  cudaEvent_t start, done;
  cudaStreamCreate(&blocking);
  cudaStreamCreateWithFlags(&apart, cudaStreamNonBlocking);
  cudaEventCreate(&start);
  cudaEventCreate(&done);
  float *pinned, milliseconds = -1;
  cudaMallocHost(&pinned, bytes);

  cudaEventRecord(start);
  cudaMemset(a, 0, bytes);
  run(a, b, blocking);
  run(b, a);
  EXPECT(last_of(a) == 2);
  run(a, b, blocking);
  cudaEventRecord(done, blocking);
  cudaStreamWaitEvent(apart, done);
  run(b, a, apart);
  cudaMemcpyAsync(pinned, a, bytes, cudaMemcpyDeviceToHost, apart);
  cudaStreamSynchronize(apart);
  EXPECT(pinned[n - 1] == 4);
  EXPECT(cudaEventElapsedTime(&milliseconds, start, done) == cudaSuccess && milliseconds >= 0);

  std::vector<float> pageable(n, 7);
  cudaMemcpyAsync(a, pageable.data(), bytes, cudaMemcpyHostToDevice, blocking);
  pageable.assign(n, 0);
  std::thread([&] { run(a, b, blocking); }).join();
  EXPECT(last_of(b) == 8);
  EXPECT(!cudaStreamDestroy(blocking) && !cudaStreamDestroy(apart) && !cudaEventDestroy(start) && !cudaFreeHost(pinned));
}

void host_memory(float* a) {
  float *managed, *mapped, *alias;
  cudaMallocManaged(&managed, 2 * bytes);
  cudaHostAlloc(&mapped, bytes, cudaHostAllocMapped);
  cudaHostGetDevicePointer(&alias, mapped, 0);
  for (int i = 0; i < n; ++i) managed[i] = i;
  run(managed, managed + n);
  run(managed + n, alias);
  cudaDeviceSynchronize();
  EXPECT(managed[n - 1] == 999 && managed[2 * n - 1] == 1000 && mapped[n - 1] == 1001);
  cudaMemcpy2D(a, 16, managed, 40, 8, 3, cudaMemcpyHostToDevice);
  cudaMemcpy(mapped, a + 9, sizeof(float), cudaMemcpyDeviceToHost);
  EXPECT(mapped[0] == 21);
  const int given[2] = {5, 6};
  int back[4];
  cudaMemcpyToSymbol(table, given, sizeof given, sizeof(int));
  cudaMemcpyFromSymbol(back, table, sizeof back);
  EXPECT(back[0] == 0 && back[2] == 6);
  EXPECT(!cudaFree(managed) && !cudaFreeHost(mapped));
}

void errors(float* a) {
  std::vector<float> host(2 * n);
  void* huge;
  EXPECT(cudaGetLastError() == cudaSuccess);
  EXPECT(cudaMemcpy(host.data(), a, 2 * bytes, cudaMemcpyDeviceToHost) == cudaErrorInvalidValue);
  EXPECT(cudaPeekAtLastError() == cudaErrorInvalidValue && cudaGetLastError() && !cudaGetLastError());
  EXPECT(cudaMalloc(&huge, size_t(1) << 50) == cudaErrorMemoryAllocation);
  EXPECT(cudaFree(a + 1) == cudaErrorInvalidValue && cudaSetDevice(99) == cudaErrorInvalidDevice);
  bump<<<1, 2048>>>(a, a, n);
  EXPECT(cudaGetLastError() == cudaErrorInvalidConfiguration);
  cudaDeviceProp properties;
  cudaGetDeviceProperties(&properties, 0);
  EXPECT(properties.multiProcessorCount > 0 && properties.maxThreadsPerBlock == 1024 && properties.totalGlobalMem > 0);
}

void types() {
  EXPECT(__half2float(__float2half(2049.0f)) == 2048 && __half2float(__float2half(2051.0f)) == 2052);
  EXPECT(__half_as_ushort(__float2half(65520.0f)) == 0x7c00 && __half_as_ushort(__float2half(6e-8f)) == 1);
  EXPECT(float(__nv_bfloat16(257.0f)) == 256 && float(half(2048.0f) + half(1.0f)) == 2048);
  EXPECT(alignof(float4) == 16 && sizeof(float3) == 12 && alignof(half2) == 4 && make_int2(1, 2).y == dim3(1, 2).y);
  EXPECT(min(3, 4u) == 3 && max(0.5f, 0.25) == 0.5 && rsqrtf(4) == 0.5f);
}

int main() {
  float* a;
  cudaMalloc(&a, bytes);
  streams(a, held.memory);
  host_memory(a);
  errors(a);
  types();
}
