// What the test programs of Matmul share: matrices on the device, and tilings.
#pragma once

#include "bench.h"
#include "lib/matmul_intf.h"
#include "tiling/tiling_api.h"

constexpr CubeFormat ND = CubeFormat::ND, NZ = CubeFormat::NZ;
template <class T, CubeFormat format = ND, bool transposed = false>
using InGlobal = MatmulType<TPosition::GM, format, T, transposed>;

template <class T>
constexpr auto kDataType = std::is_same_v<T, half>         ? matmul_tiling::DataType::DT_FLOAT16
                           : std::is_same_v<T, bfloat16_t> ? matmul_tiling::DataType::DT_BF16
                           : std::is_same_v<T, int8_t>     ? matmul_tiling::DataType::DT_INT8
                           : std::is_same_v<T, int32_t>    ? matmul_tiling::DataType::DT_INT32
                                                           : matmul_tiling::DataType::DT_FLOAT;

template <class A, class B, class C, class Bias>
matmul_tiling::MultiCoreMatmulTiling tilerOf(int m, int n, int k, int cores, bool bias) {
  using Position = matmul_tiling::TPosition;
  using Format = matmul_tiling::CubeFormat;
  matmul_tiling::MultiCoreMatmulTiling tiler(*platform_ascendc::PlatformAscendCManager::GetInstance());
  tiler.SetDim(cores);
  tiler.SetAType(Position(A::pos), Format(A::format), kDataType<typename A::T>, A::isTrans);
  tiler.SetBType(Position(B::pos), Format(B::format), kDataType<typename B::T>, B::isTrans);
  tiler.SetCType(Position(C::pos), Format(C::format), kDataType<typename C::T>);
  tiler.SetBiasType(Position::GM, Format::ND, kDataType<typename Bias::T>);
  tiler.SetOrgShape(m, n, k);
  tiler.SetShape(m, n, k);
  tiler.EnableBias(bias);
  return tiler;
}

// Small integers, so that every order of summing gives the same.
inline int entry(int seed, int row, int column) { return (row * 7919u + column * 104729u + seed) * 2654435761u >> 29; }
inline int dot(int row, int column, int k) {
  int sum = 0;
  for (int i = 0; i < k; ++i) sum += (entry(1, row, i) - 3) * (entry(2, i, column) - 3);
  return sum;
}

// As stored: `rows` x `columns`, row after row, or in strips of `strip` columns.
struct Stored {
  int rows, columns, strip;
  __host__ __aicore__ size_t at(int row, int column) const {
    return strip ? column / strip * strip * rows + row * strip + column % strip : row * columns + column;
  }
};

template <class Kind>
Stored storedAs(int rows, int columns, int strip = 32 / sizeof(typename Kind::T)) {
  return {Kind::isTrans ? columns : rows, Kind::isTrans ? rows : columns, Kind::format == NZ ? strip : 0};
}

inline uint8_t* onDevice(size_t bytes) {
  void* address;
  aclrtMalloc(&address, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
  return static_cast<uint8_t*>(address);
}

template <class Kind>
uint8_t* matrix(int seed, int rows, int columns) {
  using T = typename Kind::T;
  const Stored stored = storedAs<Kind>(rows, columns);
  const size_t bytes = sizeof(T) * rows * columns;
  T* values = static_cast<T*>(malloc(bytes));
  for (int i = 0; i < rows * columns; ++i) {
    const int row = i / columns, column = i % columns;
    values[Kind::isTrans ? stored.at(column, row) : stored.at(row, column)] = float(entry(seed, row, column) - 3);
  }
  uint8_t* address = onDevice(bytes);
  aclrtMemcpy(address, bytes, values, bytes, ACL_MEMCPY_HOST_TO_DEVICE);
  free(values);
  return address;
}

template <class Kind, class Wanted>
void expect(const uint8_t* address, int rows, int columns, Wanted wanted) {
  using T = typename Kind::T;
  const size_t bytes = sizeof(T) * rows * columns;
  T* values = static_cast<T*>(malloc(bytes));
  aclrtSynchronizeStream(stream);
  aclrtMemcpy(values, bytes, address, bytes, ACL_MEMCPY_DEVICE_TO_HOST);
  int wrong = 0;
  for (int i = 0; i < rows * columns; ++i) {
    const T value = values[storedAs<Kind>(rows, columns, 16).at(i / columns, i % columns)];
    wrong += float(value) != float(T(float(wanted(i / columns, i % columns))));
  }
  wrong ? ::printf("%d wrong of %d x %d in %s\n", wrong, rows, columns, __PRETTY_FUNCTION__) : puts("checked");
  free(values);
}
