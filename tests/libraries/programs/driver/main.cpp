// Loads kernels from files that nvcc made, and from source at run time.
#include <cuda.h>
#include <nvrtc.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <string>

#define CHECK(call) (int(call) ? (printf("%s FAILED\n", #call), exit(1)) : void())

static CUdeviceptr values;

static void show(const char* what) {
  int back[64];
  CHECK(cuCtxSynchronize() || cuMemcpyDtoH(back, values, sizeof back));
  printf("%s result: %d %d %d\n", what, back[0], back[1], back[63]);
}

static std::string compile(const char* source) {
  nvrtcProgram program;
  const char* const options[] = {"--gpu-architecture=sm_90", "--define-macro", "STEP=5", "-DSIGN=-1", "--std=c++14"};
  CHECK(nvrtcCreateProgram(&program, source, "made.cu", 0, nullptr, nullptr));
  size_t bytes;
  if (nvrtcCompileProgram(program, 5, options) != NVRTC_SUCCESS) return "";
  CHECK(nvrtcGetCUBINSize(program, &bytes));
  std::string code(bytes, 0);
  CHECK(nvrtcGetCUBIN(program, &code[0]) || nvrtcDestroyProgram(&program));
  return code;
}

// Bytes that are read as fractions, filtered and wrapped; and integers, of which only a part is copied in.
static void make_textures(CUtexObject* plane, CUtexObject* volume, const int* numbers) {
  const unsigned char bytes[2][8] = {{9, 0, 51, 102, 255}, {9, 255, 204, 0, 51}};
  const CUDA_ARRAY_DESCRIPTOR flat = {4, 2, CU_AD_FORMAT_UNSIGNED_INT8, 1};
  const CUDA_ARRAY3D_DESCRIPTOR deep = {2, 2, 3, CU_AD_FORMAT_SIGNED_INT32, 1, 0};
  CUDA_RESOURCE_DESC resource = {};
  CUDA_TEXTURE_DESC sampling = {};
  CUDA_MEMCPY2D rows = {};
  CUDA_MEMCPY3D box = {};
  CHECK(cuArrayCreate(&rows.dstArray, &flat) || cuArray3DCreate(&box.dstArray, &deep));
  rows.srcMemoryType = box.srcMemoryType = CU_MEMORYTYPE_HOST;
  rows.dstMemoryType = box.dstMemoryType = CU_MEMORYTYPE_ARRAY;
  rows.srcHost = bytes, rows.srcPitch = 8, rows.srcXInBytes = 1, rows.WidthInBytes = 4, rows.Height = 2;
  box.srcHost = numbers, box.srcPitch = 16, box.srcHeight = 4, box.srcY = box.srcZ = 1;
  box.WidthInBytes = 8, box.Height = 2, box.Depth = 3;
  CHECK(cuMemcpy2D(&rows) || cuMemcpy3D(&box));
  resource.resType = CU_RESOURCE_TYPE_ARRAY, resource.res.array.hArray = box.dstArray;
  sampling.flags = CU_TRSF_READ_AS_INTEGER;
  CHECK(cuTexObjectCreate(volume, &resource, &sampling, nullptr));
  resource.res.array.hArray = rows.dstArray;
  sampling.flags = CU_TRSF_NORMALIZED_COORDINATES, sampling.filterMode = CU_TR_FILTER_MODE_LINEAR;
  CHECK(cuTexObjectCreate(plane, &resource, &sampling, nullptr));
}

static size_t shared_for(int threads) { return threads * 4; }

int main() {
  CUdevice device;
  CUcontext context, popped;
  CUctxCreateParams parameters = {};
  CHECK(cuInit(0) || cuDeviceGet(&device, 0) || cuCtxCreate(&context, &parameters, 0, device));
  CHECK(cuCtxPopCurrent(&popped) || popped != context || cuCtxPushCurrent(context));
  int start[64];
  for (int i = 0; i < 64; ++i) start[i] = i;
  CHECK(cuMemAlloc(&values, sizeof start) || cuMemcpyHtoD(values, static_cast<const int*>(start), sizeof start));

  CUmodule module;
  CUfunction function;
  struct {
    char factor;
    CUdeviceptr values;
    double more;
  } packed = {3, values, 10};
  void* arguments[] = {&packed.factor, &packed.values, &packed.more};
  CHECK(cuModuleLoad(&module, "absent.ptx") != CUDA_ERROR_FILE_NOT_FOUND || !cuModuleLoadData(&module, "no module"));
  CHECK(cuModuleLoad(&module, "kernels.ptx") ||
        cuModuleGetFunction(&function, module, "absent") != CUDA_ERROR_NOT_FOUND);
  CHECK(cuModuleGetFunction(&function, module, "scale"));
  CHECK(cuLaunchKernel(function, 1, 1, 1, 64, 1, 1, 0, nullptr, arguments, nullptr));
  show("file");
  int blocks, threads;
  CHECK(cuOccupancyMaxPotentialBlockSize(&blocks, &threads, function, shared_for, 0, 256) || threads != 256);
  CHECK(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 50000) || cuModuleUnload(module));

  std::ifstream file("kernels.fatbin", std::ios::binary);
  CHECK(cuModuleLoadData(&module, std::string(std::istreambuf_iterator<char>(file), {}).c_str()));
  CUdeviceptr bias;
  size_t bytes;
  CHECK(cuModuleGetGlobal(&bias, &bytes, module, "bias") || bytes != 4 || cuMemsetD32(bias, 1000, 1));
  bytes = sizeof packed;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes, CU_LAUNCH_PARAM_END};
  CHECK(cuModuleGetFunction(&function, module, "scale"));
  CHECK(cuLaunchKernel(function, 1, 1, 1, 64, 1, 1, 0, nullptr, nullptr, extra));
  show("memory");

  CUtexObject plane, volume;
  make_textures(&plane, &volume, start);
  void* textured[] = {&values, &plane, &volume};
  CHECK(cuModuleGetFunction(&function, module, "sample"));
  CHECK(cuLaunchKernel(function, 1, 1, 1, 64, 1, 1, 0, nullptr, textured, nullptr));
  show("textures");
  CHECK(cuTexObjectDestroy(plane) || cuTexObjectDestroy(volume));

  CHECK(compile("not a program").size());
  const std::string code = compile("extern \"C\" __global__ void step(int* x) { x[threadIdx.x] += SIGN * STEP; }");
  CHECK(cuModuleLoadData(&module, code.data()) || cuModuleGetFunction(&function, module, "step"));
  CHECK(cuLaunchKernel(function, 1, 1, 1, 64, 1, 1, 0, nullptr, arguments + 1, nullptr));
  show("compiled");
  CHECK(cuMemFree(values));

  // One piece of memory, mapped twice in a row.
  CUmemAllocationProp kind = {};
  kind.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  kind.location = {CU_MEM_LOCATION_TYPE_DEVICE, device};
  const CUmemAccessDesc access = {kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUmemGenericAllocationHandle memory;
  CHECK(cuMemGetAllocationGranularity(&bytes, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  CHECK(cuMemAddressReserve(&values, 2 * bytes, 0, 0, 0) || cuMemCreate(&memory, bytes, &kind, 0));
  packed.values = values + bytes;
  CHECK(cuMemMap(values, bytes, 0, memory, 0) || cuMemMap(packed.values, bytes, 0, memory, 0) || cuMemRelease(memory));
  CHECK(cuMemSetAccess(values, 2 * bytes, &access, 1) || cuMemcpyHtoD(values, start, sizeof start));
  CHECK(cuLaunchKernel(function, 1, 1, 1, 64, 1, 1, 0, nullptr, arguments + 1, nullptr));
  show("mapped");
  CHECK(cuMemUnmap(values, 2 * bytes) || cuMemAddressFree(values, 2 * bytes) || cuCtxDestroy(context));
}
