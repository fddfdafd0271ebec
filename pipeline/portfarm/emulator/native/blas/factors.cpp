// LU factors of batches of square matrices, and what is solved with them. A null list of pivots means no pivoting.
#include <algorithm>
#include <numeric>
#include <vector>

#include "blas/handle.h"

namespace portfarm::blas {
namespace {

// LAPACK has no such routine. Returns the first step whose pivot is zero, from 1.
template <class T>
int factoriseInOrder(int n, T* a, size_t step) {
  int singular = 0;
  for (int k = 0; k < n; ++k) {
    const T pivot = a[k * step + k];
    if (pivot == T() && !singular) singular = k + 1;
    for (int row = k + 1; row < n && pivot != T(); ++row) a[k * step + row] /= pivot;
    for (int column = k + 1; column < n; ++column) {
      for (int row = k + 1; row < n; ++row) a[column * step + row] -= a[k * step + row] * a[column * step + k];
    }
  }
  return singular;
}

template <class T>
void solve(const char* routine, Transpose how, int n, int columns, T* a, int aStep, const int* pivots, T* b,
           int bStep) {
  std::vector<int> inOrder(pivots ? 0 : n);
  std::iota(inOrder.begin(), inOrder.end(), 1);
  int info;
  onHost(routine, how, n, columns, a, aStep, pivots ? pivots : inOrder.data(), b, bStep, &info);
}

// Returns the first zero on the diagonal, from 1, if there is no inverse.
template <class T>
int invert(const char* solver, int n, T* a, size_t aStep, const int* pivots, T* c, size_t cStep) {
  for (int k = 0; k < n; ++k) {
    if (a[k * aStep + k] == T()) return k + 1;
    std::fill_n(c + k * cStep, n, T());
    c[k * cStep + k] = T(1);
  }
  solve(solver, kAsItIs, n, n, a, aStep, pivots, c, cStep);
  return 0;
}

int* pivotsOf(int* all, size_t matrix, int n) { return all ? all + matrix * n : nullptr; }

}  // namespace

#define FACTORS(S, T)                                                                                                  \
  ROUTINE(S##getrfBatched)(Handle * h, int n, T** a, int aStep, int* pivots, int* info, int count) {                   \
    if (n < 0 || count < 0 || aStep < n) return kInvalidValue;                                                         \
    return enqueue(h, #S "getrfBatched", [=] {                                                                         \
      for (int at = 0; n && at < count; ++at) {                                                                        \
        int singular = pivots ? 0 : factoriseInOrder(n, a[at], aStep);                                                 \
        if (pivots) onHost(#S "getrf", n, n, a[at], aStep, pivotsOf(pivots, at, n), &singular);                        \
        if (info) info[at] = singular;                                                                                 \
      }                                                                                                                \
    });                                                                                                                \
  }                                                                                                                    \
  ROUTINE(S##getrsBatched)(Handle * h, Transpose how, int n, int columns, T** a, int aStep, int* pivots, T** b,        \
                           int bStep, int* info, int count) {                                                          \
    if (!info || std::min({n, columns, count}) < 0 || std::min(aStep, bStep) < n) return kInvalidValue;                \
    *info = 0;                                                                                                         \
    return enqueue(h, #S "getrsBatched", [=] {                                                                         \
      for (int at = 0; n && at < count; ++at)                                                                          \
        solve(#S "getrs", how, n, columns, a[at], aStep, pivotsOf(pivots, at, n), b[at], bStep);                       \
    });                                                                                                                \
  }                                                                                                                    \
  ROUTINE(S##getriBatched)(Handle * h, int n, T** a, int aStep, int* pivots, T** c, int cStep, int* info, int count) { \
    if (!info || n < 0 || count < 0 || std::min(aStep, cStep) < n) return kInvalidValue;                               \
    return enqueue(h, #S "getriBatched", [=] {                                                                         \
      for (int at = 0; n && at < count; ++at)                                                                          \
        info[at] = invert(#S "getrs", n, a[at], aStep, pivotsOf(pivots, at, n), c[at], cStep);                         \
    });                                                                                                                \
  }
FACTORS(S, float)
FACTORS(D, double)
FACTORS(C, std::complex<float>)
FACTORS(Z, std::complex<double>)

}  // namespace portfarm::blas
