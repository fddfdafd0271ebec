// Routines on vectors whose real type is named at run time. They work in double.
#include <cmath>

#include "blas/types.h"

namespace portfarm::blas {
namespace {

struct Vector {
  // With a negative step, the first element is the last in memory.
  long long place(int index, int count) const { return (step < 0 ? index + 1LL - count : index) * step; }

  double get(int index = 0, int count = 1) const {
    double value;
    withRealType(type, [&]<class T>(T) { value = static_cast<T*>(start)[place(index, count)]; });
    return value;
  }

  void set(double value, int index = 0, int count = 1) const {
    withRealType(type, [&]<class T>(T) { static_cast<T*>(start)[place(index, count)] = T(value); });
  }

  void* start;
  DataType type;
  int step = 1;
};

double dot(int n, Vector x, Vector y) {
  double sum = 0;
  for (int at = 0; at < n; ++at) sum += x.get(at, n) * y.get(at, n);
  return sum;
}

// Calls `work` with the value of `alpha`.
template <class Work>
Status scaled(const Handle* handle, const char* name, Vector alpha, Work work) {
  Status status;
  withRealType(alpha.type, [&]<class T>(T) {
    status = enqueue(handle, name, [work, factor = Scalar<T>(handle, alpha.start)] { work(factor.get()); });
  });
  return status;
}

}  // namespace

#define VECTOR(x) void *x, DataType x##Type, int x##Step
#define ELEMENTS(x) (Vector{x, x##Type, x##Step})

ROUTINE(DotEx)(Handle* h, int n, VECTOR(x), VECTOR(y), void* result, DataType type) {
  if (!result) return kInvalidValue;
  return enqueue(h, "DotEx", [=] { Vector{result, type}.set(dot(n, ELEMENTS(x), ELEMENTS(y))); });
}

ROUTINE(Nrm2Ex)(Handle* h, int n, VECTOR(x), void* result, DataType type) {
  if (!result) return kInvalidValue;
  return enqueue(h, "Nrm2Ex", [=] {
    double norm = 0;
    for (int at = 0; at < n && xStep > 0; ++at) norm = std::hypot(norm, ELEMENTS(x).get(at, n));
    Vector{result, type}.set(norm);
  });
}

ROUTINE(AxpyEx)(Handle* h, int n, void* alpha, DataType type, VECTOR(x), VECTOR(y)) {
  return scaled(h, "AxpyEx", {alpha, type}, [=](double factor) {
    for (int at = 0; at < n && factor; ++at)
      ELEMENTS(y).set(factor * ELEMENTS(x).get(at, n) + ELEMENTS(y).get(at, n), at, n);
  });
}

ROUTINE(ScalEx)(Handle* h, int n, void* alpha, DataType type, VECTOR(x)) {
  return scaled(h, "ScalEx", {alpha, type}, [=](double factor) {
    for (int at = 0; at < n && xStep > 0; ++at) ELEMENTS(x).set(factor * ELEMENTS(x).get(at, n), at, n);
  });
}

}  // namespace portfarm::blas
