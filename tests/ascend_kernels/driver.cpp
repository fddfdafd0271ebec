// Reads launches from `jobs`, and writes to `results` what each leaves in memory: on the model, then by the reference.
// The file that includes this one defines kKernels.
#include <cstdio>
#include <cstring>
#include <vector>

namespace {

using Bytes = std::vector<char>;

uint32_t word(FILE* file) {
  uint32_t value = ~0u;
  return fread(&value, 4, 1, file) == 1 ? value : ~0u;
}

void put(FILE* file, const void* data, uint32_t size) {
  fwrite(&size, 4, 1, file);
  fwrite(data, 1, size, file);
}

void say(FILE* file, const char* refusal) { put(file, refusal ? refusal : "", refusal ? strlen(refusal) : 0); }

}  // namespace

int main() {
  aclrtStream stream = nullptr;
  if (aclInit(nullptr) || aclrtSetDevice(0) || aclrtCreateStream(&stream)) return 2;
  FILE *jobs = fopen("jobs", "rb"), *results = fopen("results", "wb");
  for (uint32_t kernel; (kernel = word(jobs)) != ~0u;) {
    uint32_t shape[6];
    for (uint32_t& size : shape) size = word(jobs);
    const uint32_t count = word(jobs);
    std::vector<Bytes> data(count);
    std::vector<void*> device(count), host(count), forDevice(count), forHost(count);
    for (uint32_t at = 0; at < count; ++at) {
      const uint32_t pointer = word(jobs);  // From 2 up, an earlier one.
      const size_t size = word(jobs);
      data[at].resize(size);
      if (fread(data[at].data(), 1, size, jobs) != size) return 2;
      if (pointer && size) {
        aclrtMalloc(&device[at], size, ACL_MEM_MALLOC_HUGE_FIRST);
        aclrtMemcpy(device[at], size, data[at].data(), size, ACL_MEMCPY_HOST_TO_DEVICE);
        host[at] = data[at].data();
      }
      forDevice[at] = pointer ? static_cast<void*>(&device[pointer > 1 ? pointer - 2 : at]) : data[at].data();
      forHost[at] = pointer ? static_cast<void*>(&host[pointer > 1 ? pointer - 2 : at]) : data[at].data();
    }
    const char* refusal = kKernels[kernel].launch(shape, shape + 3, stream, forDevice.data());
    if (aclrtSynchronizeStream(stream)) return 1;
    say(results, refusal);
    if (!refusal && kKernels[kernel].reference(shape, shape + 3, forHost.data())) return 3;
    for (uint32_t at = 0; at < count; ++at) {
      if (!device[at]) continue;
      Bytes back(data[at].size());
      aclrtMemcpy(back.data(), back.size(), device[at], back.size(), ACL_MEMCPY_DEVICE_TO_HOST);
      aclrtFree(device[at]);
      put(results, back.data(), back.size());
      put(results, data[at].data(), data[at].size());
    }
    fflush(results);
  }
  return 0;
}
