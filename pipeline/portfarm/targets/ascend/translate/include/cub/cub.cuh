// CUB's reductions over a block and a warp, by their meaning.
#pragma once

namespace cub {

struct Sum { template <typename T> __device__ T operator()(T a, T b) const { return a + b; } };
struct Max { template <typename T> __device__ T operator()(T a, T b) const { return a < b ? b : a; } };
struct Min { template <typename T> __device__ T operator()(T a, T b) const { return b < a ? b : a; } };

enum BlockReduceAlgorithm { BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY, BLOCK_REDUCE_RAKING, BLOCK_REDUCE_WARP_REDUCTIONS };

// The first thread gets the result.
template <typename T, int X, BlockReduceAlgorithm = BLOCK_REDUCE_WARP_REDUCTIONS, int Y = 1, int Z = 1>
struct BlockReduce {
  struct TempStorage { T each[X * Y * Z]; };
  __device__ BlockReduce() : storage(own()) {}
  __device__ BlockReduce(TempStorage& given) : storage(given) {}

  template <typename Fold> __device__ T Reduce(T value, Fold fold, int valid = X * Y * Z) {
    const int thread = threadIdx.x + (Y > 1 ? X * threadIdx.y : 0) + (Z > 1 ? X * Y * threadIdx.z : 0);
    storage.each[thread] = value;
    __syncthreads();
    if (thread != 0) return value;
    T total = storage.each[0];
    for (int other = 1; other < min(valid, X * Y * Z); ++other) total = fold(total, storage.each[other]);
    return total;
  }
  template <int N, typename Fold> __device__ T Reduce(T (&values)[N], Fold fold) {
    T total = values[0];
    for (int at = 1; at < N; ++at) total = fold(total, values[at]);
    return Reduce(total, fold);
  }
  __device__ T Sum(T value, int valid = X * Y * Z) { return Reduce(value, cub::Sum(), valid); }
  template <int N> __device__ T Sum(T (&values)[N]) { return Reduce(values, cub::Sum()); }

 private:
  __device__ static TempStorage& own() {
    __shared__ TempStorage shared;
    return shared;
  }
  TempStorage& storage;
};

// The first lane gets the result.
template <typename T, int Lanes = 32>
struct WarpReduce {
  static_assert((Lanes & (Lanes - 1)) == 0, "only a power of two of lanes has a translation");
  struct TempStorage {};
  __device__ WarpReduce(TempStorage&) {}

  template <typename Fold> __device__ T Reduce(T value, Fold fold) {
    for (int by = Lanes / 2; by > 0; by /= 2) value = fold(value, __shfl_down_sync(~0u, value, by, Lanes));
    return value;
  }
  __device__ T Sum(T value) { return Reduce(value, cub::Sum()); }
};

}  // namespace cub
