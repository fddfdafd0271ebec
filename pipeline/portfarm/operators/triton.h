// Launches a kernel that Triton has compiled, so that the machine with the card needs no Triton.
#pragma once

#include <fstream>
#include <iterator>

#include "driver.h"

namespace portfarm_operators {

struct Parameter {
  int tensor;  // Its place in the trial, or -1 for a scalar.
  uint64_t bits;
};

struct Compiled {
  const char* file;
  const char* name;
  unsigned int threads;
  unsigned int shared;
  size_t scratch;  // Bytes for each block.
  std::vector<Parameter> parameters;
};

#if defined(__HIP_PLATFORM_AMD__) || defined(__HIP_PLATFORM_NVIDIA__)

inline void* allocate(size_t bytes) {
  void* memory = nullptr;
  check(hipMalloc(&memory, bytes), "allocating Triton's scratch memory");
  return memory;
}

inline void launch_image(const void* image, const Compiled& kernel, dim3 grid, void** parameters) {
  hipModule_t module;
  hipFunction_t function;
  check(hipModuleLoadData(&module, image), "loading the kernel");
  check(hipModuleGetFunction(&function, module, kernel.name), "finding the kernel");
#ifdef __HIP_PLATFORM_NVIDIA__
  cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, static_cast<int>(kernel.shared));
#endif
  check(hipModuleLaunchKernel(function, grid.x, grid.y, grid.z, kernel.threads, 1, 1, kernel.shared, nullptr,
                              parameters, nullptr),
        "the launch");
  check(hipDeviceSynchronize(), "the kernel");
}

#else

inline void* allocate(size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "allocating Triton's scratch memory");
  return memory;
}

inline void launch_image(const void* image, const Compiled& kernel, dim3 grid, void** parameters) {
  cudaLibrary_t library;
  cudaKernel_t function;
  check(cudaLibraryLoadData(&library, image, nullptr, nullptr, 0, nullptr, nullptr, 0), "loading the kernel");
  check(cudaLibraryGetKernel(&function, library, kernel.name), "finding the kernel");
  const void* handle = reinterpret_cast<const void*>(function);
  check(cudaFuncSetAttribute(handle, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(kernel.shared)),
        "the kernel's shared memory");
  check(cudaLaunchKernel(handle, grid, dim3(kernel.threads), parameters, kernel.shared, nullptr), "the launch");
  check(cudaDeviceSynchronize(), "the kernel");
}

#endif

inline void launch_compiled(const Compiled& kernel, const Trial& trial) {
  std::ifstream file(kernel.file, std::ios::binary);
  const std::vector<char> image((std::istreambuf_iterator<char>(file)), std::istreambuf_iterator<char>());
  require(!image.empty(), kernel.file, "cannot be read");
  // A parameter takes as many of its word's first bytes as it needs.
  std::vector<uint64_t> words;
  for (const Parameter& each : kernel.parameters) {
    words.push_back(each.tensor < 0 ? each.bits : reinterpret_cast<uint64_t>(trial.tensor<char>(each.tensor)));
  }
  // Triton adds two parameters: scratch memory for the kernel, and for its profiler.
  const size_t scratch = kernel.scratch * trial.grid.x * trial.grid.y * trial.grid.z;
  words.push_back(scratch ? reinterpret_cast<uint64_t>(allocate(scratch)) : 0);
  words.push_back(0);
  std::vector<void*> parameters;
  for (uint64_t& word : words) parameters.push_back(&word);
  launch_image(image.data(), kernel, trial.grid, parameters.data());
}

}  // namespace portfarm_operators
