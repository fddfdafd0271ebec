// Each cuBLAS routine that the emulator has, on fractions. A line is a routine's status and a weighted sum of all
// the memory that it was given, to set beside a card's.
#include <cublas_v2.h>

#include <cstdio>
#include <cstring>
#include <initializer_list>

constexpr int m = 6, n = 5, k = 4, step = 8, stride = 72, size = 2 * stride;

template <class T>
struct Scalar {
  using Type = T;
};
template <>
struct Scalar<cuComplex> : Scalar<float> {};
template <>
struct Scalar<cuDoubleComplex> : Scalar<double> {};

// Three arrays, of two matrices each. The first has a heavy diagonal, so that it is well conditioned.
template <class T>
struct Operands {
  using Real = typename Scalar<T>::Type;
  static constexpr int parts = sizeof(T) / sizeof(Real);

  Operands() {
    cudaMallocManaged(&a, 3 * size * sizeof(T));
    cudaMallocManaged(&lists, 6 * sizeof(T*));
    b = a + size, c = b + size;
    for (int i = 0; i < 6; ++i) lists[i] = a + i * stride;
    const Real factors[] = {Real(1.5f), Real(0.25f), Real(-0.75f), Real(0.5f)};
    memcpy(&alpha, factors, sizeof(T)), memcpy(&beta, factors + 2, sizeof(T));
    reset();
  }

  void reset() {
    for (int i = 0; i < 3 * size * parts; ++i) {
      const bool diagonal = i / parts < stride && i / parts % (step + 1) == 0;
      reinterpret_cast<Real*>(a)[i] = Real((i * 37 % 61 - 20) / 32.f + 4 * diagonal);
    }
  }

  void report(const char* name, cublasStatus_t status) {
    cudaDeviceSynchronize();
    double sum = 0;
    for (int i = 0; i < 3 * size * parts; ++i) sum += double(reinterpret_cast<Real*>(a)[i]) * (1 + i * 7 % 13);
    printf("%s: %d %.17g\n", name, status, sum);
    reset();
  }

  T *a, *b, *c, **lists, alpha, beta;
};

#define CALL(routine, ...) o.report(#routine, cublas##routine(blas, __VA_ARGS__))
#define A o.a, step
#define B o.b, step
#define OUT o.c, step
#define N CUBLAS_OP_N
#define ADJOINT CUBLAS_OP_C
#define LOWER CUBLAS_FILL_MODE_LOWER
#define UPPER CUBLAS_FILL_MODE_UPPER

#define PRODUCTS(S)                                                                                            \
  CALL(S##gemm, ADJOINT, N, m, n, k, &o.alpha, A, B, &o.beta, OUT);                                                    \
  CALL(S##gemmBatched, N, N, m, n, k, &o.alpha, o.lists, step, o.lists + 2, step, &o.beta, o.lists + 4, step, 2); \
  CALL(S##gemmStridedBatched, N, CUBLAS_OP_T, m, n, k, &o.alpha, A, stride, B, 0, &o.beta, OUT, stride, 2)

// Results go to device memory, where the sum sees them.
#define EVERY_TYPE(S, s, Norm, dot)                                                             \
  PRODUCTS(S);                                                                                  \
  CALL(S##axpy, m, &o.alpha, o.a, 2, o.b, -3);                                                  \
  CALL(S##scal, m, &o.alpha, o.a, 2);                                                           \
  CALL(S##copy, m, o.a, -1, o.b, 2);                                                            \
  CALL(S##swap, m, o.a, 3, o.b, 1);                                                             \
  CALL(S##gemv, ADJOINT, m, n, &o.alpha, A, o.b, 2, &o.beta, o.c, 1);                                 \
  CALL(S##trmv, UPPER, ADJOINT, CUBLAS_DIAG_UNIT, m, A, o.b, 2);                                      \
  CALL(S##trsv, LOWER, N, CUBLAS_DIAG_NON_UNIT, m, A, o.b, 1);                                  \
  CALL(S##symm, CUBLAS_SIDE_RIGHT, UPPER, m, n, &o.alpha, A, B, &o.beta, OUT);                    \
  CALL(S##syrk, LOWER, CUBLAS_OP_T, n, k, &o.alpha, A, &o.beta, OUT);                             \
  CALL(S##trsm, CUBLAS_SIDE_LEFT, UPPER, ADJOINT, CUBLAS_DIAG_NON_UNIT, m, n, &o.alpha, A, B);        \
  int most, least;                                                                              \
  cublasI##s##amax(blas, 50, o.b, 2, &most), cublasI##s##amin(blas, 50, o.b, 2, &least);        \
  printf("I" #s "amax: %d %d\n", most, least);                                                  \
  cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE);                                       \
  CALL(Norm##nrm2, m, o.a, 2, reinterpret_cast<decltype(o)::Real*>(o.c));                       \
  CALL(Norm##asum, m, o.a, 2, reinterpret_cast<decltype(o)::Real*>(o.c));                       \
  CALL(dot, m, o.a, 2, o.b, 1, o.c);                                                            \
  cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_HOST)

// The second matrix has no heavy diagonal, so its rows are swapped.
#define FACTORS(S)                                                                              \
  for (int* pivots : {numbers + 2, static_cast<int*>(nullptr)}) {                               \
    const int count = pivots ? 2 : 1;                                                           \
    int info;                                                                                   \
    CALL(S##getrfBatched, k, o.lists, step, pivots, numbers, count);                            \
    cublas##S##getrfBatched(blas, k, o.lists, step, pivots, numbers, 1);                        \
    CALL(S##getrsBatched, ADJOINT, k, 3, o.lists, step, pivots, o.lists + 2, step, &info, 1);   \
    cublas##S##getrfBatched(blas, k, o.lists, step, pivots, numbers, 1);                        \
    CALL(S##getriBatched, k, o.lists, step, pivots, o.lists + 4, step, numbers, 1);             \
  }

#define REAL_TYPE(S)                                                \
  CALL(S##rot, m, o.a, 1, o.b, 2, &o.alpha, &o.beta);               \
  CALL(S##ger, m, n, &o.alpha, o.a, 1, o.b, 2, OUT);                  \
  CALL(S##symv, LOWER, m, &o.alpha, A, o.b, 1, &o.beta, o.c, 2);    \
  CALL(S##geam, CUBLAS_OP_T, N, m, n, &o.alpha, A, &o.beta, B, OUT)

#define TYPED(x, type) o.x, type, step
#define MIXED(type)                                                                                                 \
  const float alpha = 1.5f, beta = -0.75f;                                                                          \
  CALL(GemmEx, N, N, m, n, k, &alpha, TYPED(a, type), TYPED(b, type), &beta, TYPED(c, type), CUBLAS_COMPUTE_32F,    \
       CUBLAS_GEMM_DEFAULT);                                                                                        \
  CALL(AxpyEx, m, &alpha, CUDA_R_32F, o.a, type, 2, o.b, type, -3, CUDA_R_32F);                                     \
  CALL(ScalEx, m, &beta, CUDA_R_32F, o.a, type, 2, CUDA_R_32F);                                                     \
  cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE);                                                           \
  CALL(DotEx, m, o.a, type, 2, o.b, type, -1, o.c, type, CUDA_R_32F);                                               \
  CALL(Nrm2Ex, m, o.a, type, 2, o.c, type, CUDA_R_32F);                                                             \
  cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_HOST);                                                             \
  CALL(GemmStridedBatchedEx, ADJOINT, N, m, n, k, &alpha, TYPED(a, type), stride, TYPED(b, type), stride, &beta,          \
       TYPED(c, type), stride, 2, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT)

int main() {
  cublasHandle_t blas;
  cublasCreate(&blas);
  int* numbers;
  cudaMallocManaged(&numbers, (2 + 2 * k) * sizeof(int));
  {
    Operands<float> o;
    EVERY_TYPE(S, s, S, Sdot);
    FACTORS(S);
    REAL_TYPE(S);
    CALL(Sgemm, N, N, m, n, 0, &o.alpha, A, B, &o.beta, OUT);
    CALL(Sgemm, N, N, -1, n, k, &o.alpha, A, B, &o.beta, OUT);
    CALL(Sscal, m, &o.alpha, o.a, -1);
  }
  {
    Operands<double> o;
    EVERY_TYPE(D, d, D, Ddot);
    FACTORS(D);
    REAL_TYPE(D);
  }
  {
    Operands<cuComplex> o;
    EVERY_TYPE(C, c, Sc, Cdotu);
    FACTORS(C);
  }
  {
    Operands<cuDoubleComplex> o;
    EVERY_TYPE(Z, z, Dz, Zdotc);
    FACTORS(Z);
  }
  {
    Operands<__half> o;
    PRODUCTS(H);
    MIXED(CUDA_R_16F);
  }
  {
    Operands<__nv_bfloat16> o;
    MIXED(CUDA_R_16BF);
  }
  cublasDestroy(blas);
}
