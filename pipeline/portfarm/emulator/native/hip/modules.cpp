// Code objects that a program loads for itself. A function's handle serves as a kernel's stub does.
#include <fstream>
#include <mutex>
#include <set>
#include <sstream>

#include "image.h"
#include "runtime/launch.h"

using namespace portfarm;

// Never freed, as a graph may still hold its kernels.
struct ihipModule_t {
  const std::string image;
  FatBinary* const binary = registerBinary(image.data());
  std::set<std::string> names = {};
};

namespace {

std::mutex moduleMutex;
std::set<hipModule_t>& loadedModules = *new std::set<hipModule_t>;

// A copy of `name` that lives as long as the module, and whose address stands for that symbol.
const char* symbolIn(hipModule_t module, const char* name) {
  const std::lock_guard lock(moduleMutex);
  return name && loadedModules.contains(module) ? module->names.emplace(name).first->c_str() : nullptr;
}

// Arguments that come in one buffer, laid out as a structure of them would be.
std::optional<std::vector<void*>> unpack(hipFunction_t function, void** extra) {
  if (extra[0] != HIP_LAUNCH_PARAM_BUFFER_POINTER || extra[2] != HIP_LAUNCH_PARAM_BUFFER_SIZE ||
      extra[4] != HIP_LAUNCH_PARAM_END) {
    return std::nullopt;
  }
  std::vector<void*> arguments;
  if (DeviceFunction* found = findFunction(function)) {
    for (const Parameter& parameter : compiled(*found).parameters)
      arguments.push_back(static_cast<char*>(extra[1]) + parameter.offset);
  }
  return arguments;
}

}  // namespace

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  if (!module || !image) return report(hipErrorInvalidValue);
  announceDevice();
  const auto* start = static_cast<const char*>(image);
  const size_t bytes = imageBytes(start);
  if (!bytes) return report(hipErrorInvalidImage);
  if (!readCodeObject(start)) return report(hipErrorNoBinaryForGpu);
  *module = new ihipModule_t{{start, bytes}};
  const std::lock_guard lock(moduleMutex);
  loadedModules.insert(*module);
  return hipSuccess;
}

hipError_t hipModuleLoadDataEx(hipModule_t* module, const void* image, unsigned, hipJitOption*, void**) {
  return hipModuleLoadData(module, image);
}

hipError_t hipModuleLoad(hipModule_t* module, const char* path) {
  if (!path) return report(hipErrorInvalidValue);
  const std::ifstream file(path, std::ios::binary);
  if (!file) return report(hipErrorFileNotFound);
  std::ostringstream image;
  image << file.rdbuf();
  return hipModuleLoadData(module, image.str().c_str());
}

hipError_t hipModuleUnload(hipModule_t module) {
  const std::lock_guard lock(moduleMutex);
  if (!loadedModules.erase(module)) return report(hipErrorNotFound);
  unregisterBinary(module->binary);
  return hipSuccess;
}

hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) {
  const char* symbol = symbolIn(module, name);
  if (!symbol) return report(hipErrorInvalidValue);
  registerFunction(module->binary, symbol, symbol);
  return findFunction(symbol) ? hipGetFuncBySymbol(function, symbol) : report(hipErrorNotFound);
}

hipError_t hipGetFuncBySymbol(hipFunction_t* function, const void* stub) {
  const hipError_t error = checkFunction(stub);
  return error ? error : give(function, static_cast<hipFunction_t>(const_cast<void*>(stub)));
}

hipError_t hipModuleGetGlobal(hipDeviceptr_t* pointer, size_t* bytes, hipModule_t module, const char* name) {
  const char* symbol = symbolIn(module, name);
  if (!symbol) return report(hipErrorInvalidValue);
  registerVariable(module->binary, symbol, symbol);
  const std::optional<std::span<char>> variable = findVariable(symbol);
  if (!variable) return report(hipErrorNotFound);
  if (pointer) *pointer = variable->data();
  if (bytes) *bytes = variable->size();
  return hipSuccess;
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned gridX, unsigned gridY, unsigned gridZ,
                                 unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedBytes,
                                 hipStream_t stream, void** arguments, void** extra) {
  const Configuration launch{{gridX, gridY, gridZ}, {blockX, blockY, blockZ}, sharedBytes, stream};
  if (!extra) return launchKernel(function, launch, arguments);
  std::optional<std::vector<void*>> unpacked = arguments ? std::nullopt : unpack(function, extra);
  return unpacked ? launchKernel(function, launch, unpacked->data())
                  : reportLaunchError(hipErrorInvalidValue, kernelName(function), "was given a bad `extra`", true);
}

hipError_t hipModuleLaunchCooperativeKernel(hipFunction_t function, unsigned gridX, unsigned gridY, unsigned gridZ,
                                            unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedBytes,
                                            hipStream_t stream, void** arguments) {
  return launchKernel(function, {{gridX, gridY, gridZ}, {blockX, blockY, blockZ}, sharedBytes, stream, true},
                      arguments);
}

hipError_t hipModuleOccupancyMaxPotentialBlockSize(int* blocks, int* threads, hipFunction_t function,
                                                   size_t sharedBytes, int limit) {
  return hipOccupancyMaxPotentialBlockSize(blocks, threads, static_cast<const void*>(function), sharedBytes, limit);
}

hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, hipFunction_t function, int threads,
                                                              size_t sharedBytes) {
  return hipOccupancyMaxActiveBlocksPerMultiprocessor(blocks, static_cast<const void*>(function), threads, sharedBytes);
}

hipError_t hipFuncGetAttribute(int* value, hipFunction_attribute attribute, hipFunction_t function) {
  hipFuncAttributes all;
  if (const hipError_t error = hipFuncGetAttributes(&all, function)) return error;
  switch (attribute) {
    case HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return give(value, all.maxThreadsPerBlock);
    case HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: return give(value, all.sharedSizeBytes);
    case HIP_FUNC_ATTRIBUTE_CONST_SIZE_BYTES: return give(value, all.constSizeBytes);
    case HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: return give(value, all.localSizeBytes);
    case HIP_FUNC_ATTRIBUTE_NUM_REGS: return give(value, all.numRegs);
    case HIP_FUNC_ATTRIBUTE_PTX_VERSION: return give(value, all.ptxVersion);
    case HIP_FUNC_ATTRIBUTE_BINARY_VERSION: return give(value, all.binaryVersion);
    case HIP_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: return give(value, all.maxDynamicSharedSizeBytes);
    default: gap("the emulator lacks hipFuncGetAttribute for attribute " + std::to_string(attribute));
  }
}
