// Draws from the host's generators. Each compiler builds its own copy.
#include <cuda_runtime.h>
#include <curand.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(call) (int(call) ? (printf("%s FAILED\n", #call), exit(1)) : void())

// The first two values, the last two, and a sum that depends on every value's place.
template <class T, class Draw>
static void show(const char* name, bool on_host, size_t count, int digits, Draw draw) {
  std::vector<T> values(count);
  T* out = values.data();
  if (!on_host) CHECK(cudaMalloc(&out, count * sizeof(T)));
  CHECK(draw(out, count));
  if (!on_host) CHECK(cudaMemcpy(values.data(), out, count * sizeof(T), cudaMemcpyDeviceToHost) || cudaFree(out));
  double sum = 0;
  for (size_t i = 0; i < count; ++i) sum += double(values[i]) * (i % 7 + 1);
  printf("%s: %.*g %.*g %.*g %.*g, sum %.*g\n", name, digits, double(values[0]), digits, double(values[1]), digits,
         double(values[count - 2]), digits, double(values[count - 1]), digits, sum);
}

static void draw_each(curandGenerator_t g, bool on_host, size_t many) {
  show<unsigned>("words", on_host, many + 3, 16, [=](auto* out, size_t n) { return curandGenerate(g, out, n); });
  show<float>("uniform", on_host, 6, 9, [=](auto* out, size_t n) { return curandGenerateUniform(g, out, n); });
  show<float>("normal", on_host, many + 2, 5,
              [=](auto* out, size_t n) { return curandGenerateNormal(g, out, n, 9, 1); });
  show<double>("double", on_host, many + 1, 12,
               [=](auto* out, size_t n) { return curandGenerateUniformDouble(g, out, n); });
  show<double>("normal double", on_host, many + 6, 12,
               [=](auto* out, size_t n) { return curandGenerateNormalDouble(g, out, n, 9, 2); });
  show<float>("log", on_host, 4, 5, [=](auto* out, size_t n) { return curandGenerateLogNormal(g, out, n, 1, .5f); });
  show<double>("log double", on_host, 4, 12,
               [=](auto* out, size_t n) { return curandGenerateLogNormalDouble(g, out, n, 1, .5); });
  show<float>("uniform", on_host, many, 9, [=](auto* out, size_t n) { return curandGenerateUniform(g, out, n); });
}
