// cuRAND's numbers, in kernels and through the host's calls.
#include <curand_kernel.h>

#include "draws.h"

void draw_without_kernels(curandGenerator_t generator, size_t many);

template <class State>
__global__ void in_kernel(unsigned long long seed) {
  State state;
  curand_init(seed, 1234567, 89, &state);
  printf("word %u", curand(&state));
  printf(", uniform %.9g", curand_uniform(&state));
  printf(" %.15g", curand_uniform_double(&state));
  for (int i = 0; i < 3; ++i) printf(", normal %.5g", 9 + curand_normal(&state));
  for (int i = 0; i < 2; ++i) printf(", %.12g", curand_normal_double(&state));
  printf(", log %.12g", curand_log_normal_double(&state, 1, 0.5));
  printf(", pairs %.5g", curand_log_normal2(&state, 1, 0.5f).y);
  printf(" %.12g\n", curand_normal2_double(&state).y);
  if constexpr (sizeof state != sizeof(curandState)) {
    printf("fours %.9g", curand_uniform4(&state).z);
    printf(" %.15g", curand_uniform4_double(&state).w);
    printf(" %.5g", 9 + curand_normal4(&state).w);
    printf(" %.12g\n", curand_normal4_double(&state).z);
  }
}

__global__ void sobol(unsigned* directions) {
  curandStateSobol32 state;
  curand_init(directions, 1000, &state);
  printf("sobol %.9g\n", curand_uniform(&state));
}

int main() {
  in_kernel<curandState><<<1, 1>>>(0x123456789abcdefull);
  in_kernel<curandStatePhilox4_32_10_t><<<1, 1>>>(42);
  curandDirectionVectors32_t* directions;
  unsigned* copy;
  CHECK(curandGetDirectionVectors32(&directions, CURAND_DIRECTION_VECTORS_32_JOEKUO6));
  CHECK(cudaMalloc(&copy, sizeof *directions) ||
        cudaMemcpy(copy, directions[5], sizeof *directions, cudaMemcpyDefault));
  sobol<<<1, 1>>>(copy);
  CHECK(cudaDeviceSynchronize());

  curandGenerator_t g;
  for (const curandRngType_t type : {CURAND_RNG_PSEUDO_DEFAULT, CURAND_RNG_PSEUDO_PHILOX4_32_10}) {
    const size_t many = type == CURAND_RNG_PSEUDO_DEFAULT ? 10000 : 270000;
    CHECK(curandCreateGenerator(&g, type));
    draw_each(g, false, many);
    draw_without_kernels(g, 10);
    draw_each(g, false, 10);
    CHECK(curandSetPseudoRandomGeneratorSeed(g, 77) || curandSetGeneratorOffset(g, 1000003));
    draw_each(g, false, many);
    CHECK(curandDestroyGenerator(g) || curandCreateGeneratorHost(&g, type) || curandSetGeneratorOffset(g, 300001));
    draw_each(g, true, many);
    CHECK(curandDestroyGenerator(g));
  }
  CHECK(curandCreateGenerator(&g, CURAND_RNG_QUASI_SOBOL32) || curandSetQuasiRandomGeneratorDimensions(g, 3));
  show<unsigned>("sobol", false, 3000, 16, [=](auto* out, size_t n) { return curandGenerate(g, out, n); });
}
