// Checks the BLAS routines against loops, on small whole numbers that every type holds exactly.
#include <cublas_v2.h>
#include <cuda_fp16.h>

#include <cstdio>

constexpr int m = 5, n = 3, k = 4, step = 7, size = 64;

template <class T>
T* numbers(int seed) {
  T* values;
  cudaMallocManaged(&values, 2 * size * sizeof(T));
  for (int i = 0; i < 2 * size; ++i) values[i] = T(float((i * 7 + seed) % 5 - 2));
  return values;
}

void verdict(const char* name, cublasStatus_t status, bool right) {
  printf("%s: %s\n", name, status == CUBLAS_STATUS_SUCCESS && right ? "PASS" : "FAIL");
}

// Whether `c` is twice the first factor times the transposed second, less what it held.
template <class T>
bool is_product(const T* c, int batch = 0) {
  const float *a = numbers<float>(1) + batch * size, *b = numbers<float>(2) + batch * size;
  float* wanted = numbers<float>(3) + batch * size;
  cudaDeviceSynchronize();
  for (int row = 0; row < m; ++row) {
    for (int column = 0; column < n; ++column) {
      float& sum = wanted[column * step + row] *= -1;
      for (int i = 0; i < k; ++i) sum += 2 * a[i * step + row] * b[i * step + column];
    }
  }
  for (int i = 0; i < size; ++i) {
    if (float(c[batch * size + i]) != wanted[i]) return false;
  }
  return true;
}

#define SHAPE blas, CUBLAS_OP_N, CUBLAS_OP_T, m, n, k

void check_products(cublasHandle_t blas) {
  const float two = 2, minus = -1;
  const double wide[] = {2, -1};
  const int whole[] = {2, -1};
  const __half halves[] = {__float2half(2), __float2half(-1)};
  float* c = numbers<float>(3);
  cublasStatus_t status = cublasSgemm(SHAPE, &two, numbers<float>(1), step, numbers<float>(2), step, &minus, c, step);
  verdict("Sgemm", status, is_product(c));
  status = cublasSgemm(SHAPE, &two, c, m - 1, c, step, &minus, c, step);
  verdict("a short column", CUBLAS_STATUS_SUCCESS, status == CUBLAS_STATUS_INVALID_VALUE);

  double* d = numbers<double>(3);
  status = cublasDgemmStridedBatched(SHAPE, wide, numbers<double>(1), step, size, numbers<double>(2), step, size,
                                     wide + 1, d, step, size, 2);
  verdict("DgemmStridedBatched", status, is_product(d) && is_product(d, 1));

  __half** lists;
  cudaMallocManaged(&lists, 6 * sizeof *lists);
  for (int i = 0; i < 3; ++i) lists[2 * i] = numbers<__half>(i + 1), lists[2 * i + 1] = lists[2 * i] + size;
  status = cublasHgemmBatched(SHAPE, halves, lists, step, lists + 2, step, halves + 1, lists + 4, step, 2);
  verdict("HgemmBatched", status, is_product(lists[4]) && is_product(lists[4], 1));

  c = numbers<float>(3);
  status = cublasGemmEx(SHAPE, &two, lists[0], CUDA_R_16F, step, lists[2], CUDA_R_16F, step, &minus, c, CUDA_R_32F, step,
                        CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
  verdict("GemmEx of halves", status, is_product(c));

  int* sums = numbers<int>(3);
  status = cublasGemmEx(SHAPE, whole, numbers<signed char>(1), CUDA_R_8I, step, numbers<signed char>(2), CUDA_R_8I, step,
                        whole + 1, sums, CUDA_R_32I, step, CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT);
  verdict("GemmEx of bytes", status, is_product(sums));
}

void check_vectors(cublasHandle_t blas) {
  const float start[] = {3, -4, 1, 2}, one = 1, zero = 0;
  float *x = numbers<float>(0), *y = numbers<float>(0), result = 0, back[2];
  int place = 0;
  cublasSetVector(4, sizeof(float), start, 1, x, 1);
  cublasStatus_t status = cublasSnrm2(blas, 2, x, 1, &result);
  verdict("Snrm2", status, result == 5);
  status = cublasSdot(blas, 2, x, 2, x + 1, 2, &result);
  verdict("Sdot", status, result == -10);
  status = cublasIsamax(blas, 4, x, 1, &place);
  verdict("Isamax", status, place == 2);
  status = cublasSgemv(blas, CUBLAS_OP_T, 2, 2, &one, x, 2, x + 2, 1, &zero, y, 2);
  cublasGetVector(2, sizeof(float), y, 2, back, 1);
  verdict("Sgemv", status, back[0] == -5 && back[1] == 5);
  status = cublasStrsv(blas, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, CUBLAS_DIAG_UNIT, 2, x, 2, y, 2);
  cudaDeviceSynchronize();
  verdict("Strsv", status, y[0] == -5 && y[2] == -15);
  status = cublasSgeam(blas, CUBLAS_OP_T, CUBLAS_OP_N, 2, 2, &one, x, 2, &zero, x, 2, y, 2);
  cudaDeviceSynchronize();
  verdict("Sgeam", status, y[1] == 1 && y[2] == -4);
  status = cublasSgemv(blas, CUBLAS_OP_N, 2, 2, &one, x, 1, x, 1, &zero, y, 1);
  verdict("a short column of a matrix", CUBLAS_STATUS_SUCCESS, status == CUBLAS_STATUS_INVALID_VALUE);
  cuComplex product, *z = reinterpret_cast<cuComplex*>(x);
  status = cublasCdotc(blas, 1, z, 1, z + 1, 1, &product);
  verdict("Cdotc", status, product.x == -5 && product.y == 10);
}

// The matrix is (1 2; 2 6), whose rows pivoting swaps, and its inverse is (3 -1; -1 0.5).
void check_factors(cublasHandle_t blas) {
  const float start[] = {1, 2, 2, 6};
  float *a = numbers<float>(0), *c = numbers<float>(0), **lists;
  int *pivots = numbers<int>(0), *info = pivots + 2, refusal;
  cudaMallocManaged(&lists, 2 * sizeof *lists);
  lists[0] = a, lists[1] = c;
  cublasSetVector(4, sizeof(float), start, 1, a, 1);
  cublasStatus_t status = cublasSgetrfBatched(blas, 2, lists, 2, pivots, info, 1);
  cudaDeviceSynchronize();
  verdict("SgetrfBatched", status, !*info && pivots[0] == 2 && a[1] == 0.5f && a[3] == -1);
  status = cublasSgetriBatched(blas, 2, lists, 2, pivots, lists + 1, 2, info, 1);
  cudaDeviceSynchronize();
  verdict("SgetriBatched", status, !*info && c[0] == 3 && c[1] == -1 && c[3] == 0.5f);
  status = cublasSgetrsBatched(blas, CUBLAS_OP_N, 2, 1, lists, 2, pivots, lists + 1, 2, &refusal, 1);
  cudaDeviceSynchronize();
  verdict("SgetrsBatched", status, !refusal && c[0] == 10 && c[1] == -3.5f);
  __half product, *x = numbers<__half>(0);
  status = cublasDotEx(blas, 3, x, CUDA_R_16F, 1, x, CUDA_R_16F, -1, &product, CUDA_R_16F, CUDA_R_32F);
  verdict("DotEx", status, float(product) == -8);
}

// A scalar on the host is read at the call, and one on the device each time that the graph runs.
void check_capture(cublasHandle_t blas) {
  float *x = numbers<float>(3), factor = 2;
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t instance;
  cudaStreamCreate(&stream);
  cublasSetStream(blas, stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cublasSscal(blas, 1, &factor, x, 1);
  cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE);
  const cublasStatus_t status = cublasSaxpy(blas, 1, x + 1, x + 2, 1, x, 1);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiateWithFlags(&instance, graph, 0);
  factor = 100, x[0] = 1, x[1] = 3, x[2] = 5;
  for (int round = 0; round < 2; ++round) cudaGraphLaunch(instance, stream);
  cudaDeviceSynchronize();
  verdict("a graph", status, x[0] == 49);
}

int main() {
  cublasHandle_t blas;
  cublasCreate(&blas);
  check_products(blas);
  check_vectors(blas);
  check_factors(blas);
  check_capture(blas);
  cublasDestroy(blas);
}
