// Every kind of matrix product, and sums of matrices. Narrow types are widened for the host's BLAS.
#include <algorithm>
#include <vector>

#include "blas/types.h"

namespace portfarm::blas {
namespace {

// The type of the two scalars.
DataType scalarType(int compute, DataType result) {
#ifdef PORTFARM_CUDA
  const DataType real = compute / 2 == 32 ? kHalf : compute / 2 == 35 ? kDouble : compute / 2 == 36 ? kInt : kFloat;
#else
  const DataType real = compute < 2 ? kHalf : compute < 7 ? kFloat : compute < 9 ? kDouble : kInt;
#endif
  return result == kComplex || result == kDoubleComplex ? result : real;
}

struct Matrices {
  static constexpr long long kListed = INT64_MIN;  // For `stride`, where `start` is a list of addresses.

  template <class T>
  T* at(int index) const {
    return stride == kListed ? static_cast<T**>(start)[index] : static_cast<T*>(start) + index * stride;
  }

  // A copy of one, with no gaps.
  std::vector<double> widened(int index, int rows, int columns) const {
    std::vector<double> wide(size_t(rows) * columns);
    withRealType(type, [&]<class T>(T) {
      for (size_t place = 0; place < wide.size(); ++place)
        wide[place] = at<T>(index)[place / rows * step + place % rows];
    });
    return wide;
  }

  void* start;
  DataType type;
  int step;
  long long stride = 0;
};

struct Product {
  template <class T>
  Status native(const Handle* handle, const char* name, const char* onThisHost) const {
    return enqueue(handle, name, [=, *this, alpha = Scalar<T>(handle, alpha), beta = Scalar<T>(handle, beta)] {
      for (int at = 0; at < count; ++at)
        onHost(onThisHost, left, right, m, n, k, alpha, a.at<T>(at), a.step, b.at<T>(at), b.step, beta, c.at<T>(at),
               c.step);
    });
  }

  void widely(int at, double alpha, double beta) const {
    const int aRows = left == kAsItIs ? m : k, bRows = right == kAsItIs ? k : n;
    const std::vector<double> x = a.widened(at, aRows, m + k - aRows), y = b.widened(at, bRows, k + n - bRows);
    std::vector<double> z = c.widened(at, m, n);
    onHost("Dgemm", left, right, m, n, k, &alpha, x.data(), std::max(aRows, 1), y.data(), std::max(bRows, 1), &beta,
           z.data(), std::max(m, 1));
    withRealType(c.type, [&]<class T>(T) {
      for (size_t place = 0; place < z.size(); ++place) c.at<T>(at)[place / m * c.step + place % m] = T(z[place]);
    });
  }

  Status run(const Handle* handle, const char* name, DataType scalars) const {
    if (std::min({m, n, k, count}) < 0 || a.step < (left == kAsItIs ? m : k) || b.step < (right == kAsItIs ? k : n) ||
        c.step < m)
      return kInvalidValue;
    if (a.type == scalars && b.type == scalars && c.type == scalars) {
      if (scalars == kFloat) return native<float>(handle, name, "Sgemm");
      if (scalars == kDouble) return native<double>(handle, name, "Dgemm");
      if (scalars == kComplex) return native<std::complex<float>>(handle, name, "Cgemm");
      if (scalars == kDoubleComplex) return native<std::complex<double>>(handle, name, "Zgemm");
    }
    Status status;
    withRealType(scalars, [&]<class T>(T) {
      status = enqueue(handle, name, [*this, alpha = Scalar<T>(handle, alpha), beta = Scalar<T>(handle, beta)] {
        for (int at = 0; at < count; ++at) widely(at, alpha.get(), beta.get());
      });
    });
    return status;
  }

  Transpose left, right;
  int m, n, k;
  const void *alpha, *beta;
  Matrices a, b, c;
  int count = 1;
};

// A matrix whose factor is zero is not read.
template <class T>
Status addMatrices(const Handle* handle, const char* name, Product sum) {
  return enqueue(handle, name, [sum, alpha = Scalar<T>(handle, sum.alpha), beta = Scalar<T>(handle, sum.beta)] {
    for (size_t column = 0; int(column) < sum.n; ++column) {
      for (size_t row = 0; int(row) < sum.m; ++row) {
        auto term = [&](T factor, const Matrices& of, Transpose how) {
          return factor ? factor * of.at<T>(0)[how == kAsItIs ? column * of.step + row : row * of.step + column] : 0;
        };
        sum.c.at<T>(0)[column * sum.c.step + row] =
            term(alpha.get(), sum.a, sum.left) + term(beta.get(), sum.b, sum.right);
      }
    }
  });
}

}  // namespace

#define SHAPE Handle *h, Transpose left, Transpose right, int m, int n, int k, const void *alpha
#define PRODUCT(...) (Product{left, right, m, n, k, alpha, beta, __VA_ARGS__})
#define LISTED(x, type) {x, type, x##Step, Matrices::kListed}
#define STRIDED(x, type) {x, type, x##Step, x##Stride}

#define PRODUCTS(S, type)                                                                                              \
  ROUTINE(S##gemm)(SHAPE, void* a, int aStep, void* b, int bStep, const void* beta, void* c, int cStep) {              \
    return PRODUCT({a, type, aStep}, {b, type, bStep}, {c, type, cStep}).run(h, #S "gemm", type);                      \
  }                                                                                                                    \
  ROUTINE(S##gemmBatched)(SHAPE, void* a, int aStep, void* b, int bStep, const void* beta, void* c, int cStep,         \
                          int count) {                                                                                 \
    return PRODUCT(LISTED(a, type), LISTED(b, type), LISTED(c, type), count).run(h, #S "gemmBatched", type);           \
  }                                                                                                                    \
  ROUTINE(S##gemmStridedBatched)(SHAPE, void* a, int aStep, long long aStride, void* b, int bStep, long long bStride,  \
                                 const void* beta, void* c, int cStep, long long cStride, int count) {                 \
    return PRODUCT(STRIDED(a, type), STRIDED(b, type), STRIDED(c, type), count).run(h, #S "gemmStridedBatched", type); \
  }
PRODUCTS(H, kHalf)
PRODUCTS(S, kFloat)
PRODUCTS(D, kDouble)
PRODUCTS(C, kComplex)
PRODUCTS(Z, kDoubleComplex)

#define TYPED(x) void *x, DataType x##Type, int x##Step

ROUTINE(SgemmEx)(SHAPE, TYPED(a), TYPED(b), const void* beta, TYPED(c)) {
  return PRODUCT({a, aType, aStep}, {b, bType, bStep}, {c, cType, cStep}).run(h, "SgemmEx", kFloat);
}

ROUTINE(GemmEx)(SHAPE, TYPED(a), TYPED(b), const void* beta, TYPED(c), int compute) {
  return PRODUCT({a, aType, aStep}, {b, bType, bStep}, {c, cType, cStep}).run(h, "GemmEx", scalarType(compute, cType));
}

ROUTINE(GemmBatchedEx)(SHAPE, TYPED(a), TYPED(b), const void* beta, TYPED(c), int count, int compute) {
  return PRODUCT(LISTED(a, aType), LISTED(b, bType), LISTED(c, cType), count)
      .run(h, "GemmBatchedEx", scalarType(compute, cType));
}

ROUTINE(GemmStridedBatchedEx)(SHAPE, TYPED(a), long long aStride, TYPED(b), long long bStride, const void* beta,
                              TYPED(c), long long cStride, int count, int compute) {
  return PRODUCT(STRIDED(a, aType), STRIDED(b, bType), STRIDED(c, cType), count)
      .run(h, "GemmStridedBatchedEx", scalarType(compute, cType));
}

#define SUM(S, T, type)                                                                                               \
  ROUTINE(S##geam)(Handle * h, Transpose left, Transpose right, int m, int n, T* alpha, void* a, int aStep, T* beta,  \
                   void* b, int bStep, void* c, int cStep) {                                                          \
    return addMatrices<T>(h, #S "geam",                                                                               \
                          {left, right, m, n, 0, alpha, beta, {a, type, aStep}, {b, type, bStep}, {c, type, cStep}}); \
  }
SUM(S, float, kFloat)
SUM(D, double, kDouble)

}  // namespace portfarm::blas
