// Prints nothing. With a drift, the port's last value is off by one bit.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

#define CHECK(call) (int(call) ? exit(1) : void())

constexpr int kCount = 100'000;

__global__ void add(float* values, int drift) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  values[i] += i;
#ifdef __HIP_PLATFORM_AMD__
  if (i == kCount - 1) values[i] = __int_as_float(__float_as_int(values[i]) + drift);
#endif
}

// Adds to another process's memory.
void serve(int pipe) {
  cudaIpcMemHandle_t handle;
  void* values;
  CHECK(read(pipe, &handle, sizeof handle) != sizeof handle);
  CHECK(cudaIpcOpenMemHandle(&values, handle, cudaIpcMemLazyEnablePeerAccess));
  add<<<kCount / 100, 100>>>(static_cast<float*>(values), 0);
  exit(cudaDeviceSynchronize() || cudaIpcCloseMemHandle(values));
}

int main(int, char** argv) {
  const std::string way = argv[1];
  int ends[2], status;
  CHECK(pipe(ends));
  if (way == "shared" && !fork()) serve(ends[0]);
  static float back[kCount];
  float* values;
  CHECK(way == "managed" ? cudaMallocManaged(&values, sizeof back) : cudaMalloc(&values, sizeof back));
  CHECK(cudaMemset(values, 0, sizeof back));
  add<<<kCount / 100, 100>>>(values, atoi(argv[2]));
  CHECK(cudaDeviceSynchronize());
  if (way == "shared") {
    cudaIpcMemHandle_t handle;
    CHECK(cudaIpcGetMemHandle(&handle, values) || write(ends[1], &handle, sizeof handle) != sizeof handle);
    CHECK(wait(&status) < 0 || status);
  }
  if (way == "managed" || way == "kept") return 0;
  CHECK(cudaMemcpy(back, values, sizeof back, cudaMemcpyDeviceToHost) || back[7] != (way == "shared" ? 14 : 7));
}
