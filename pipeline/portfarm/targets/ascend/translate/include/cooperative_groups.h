#pragma once

namespace cooperative_groups {

struct thread_block {
  __device__ static void sync() {}
  __device__ static unsigned thread_rank() { return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); }
  __device__ static unsigned size() { return blockDim.x * blockDim.y * blockDim.z; }
  __device__ static unsigned num_threads() { return size(); }
  __device__ static dim3 group_index() { return blockIdx; }
  __device__ static dim3 thread_index() { return threadIdx; }
  __device__ static dim3 group_dim() { return blockDim; }
  __device__ static dim3 dim_threads() { return blockDim; }
};

extern "C" __device__ void grid_sync();

struct grid_group {
  __device__ static void sync() { grid_sync(); }
  __device__ static unsigned block_rank() { return blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z); }
  __device__ static unsigned num_blocks() { return gridDim.x * gridDim.y * gridDim.z; }
  __device__ static size_t thread_rank() { return size_t{block_rank()} * thread_block::size() + thread_block::thread_rank(); }
  __device__ static size_t size() { return size_t{num_blocks()} * thread_block::size(); }
  __device__ static size_t num_threads() { return size(); }
};

// A structure goes word by word.
#define PORTFARM_TILE_SHUFFLE(name)                                                         \
  template <typename T> __device__ static T name(T value, int other) {                      \
    if constexpr (__is_class(T) && sizeof(T) % 4 == 0 && alignof(T) >= 4) {                 \
      int words[sizeof(T) / 4];                                                             \
      __builtin_memcpy(words, &value, sizeof(T));                                           \
      for (int& word : words) word = __##name##_sync(~0u, word, other, Size);               \
      __builtin_memcpy(&value, words, sizeof(T));                                           \
      return value;                                                                         \
    } else {                                                                                \
      return __##name##_sync(~0u, value, other, Size);                                      \
    }                                                                                       \
  }

template <unsigned Size, typename Parent = void>
struct thread_block_tile {
  __device__ static void sync() {}
  __device__ static unsigned thread_rank() { return thread_block::thread_rank() % Size; }
  __device__ static constexpr unsigned size() { return Size; }
  __device__ static constexpr unsigned num_threads() { return Size; }
  __device__ static unsigned meta_group_rank() { return thread_block::thread_rank() / Size; }
  __device__ static unsigned meta_group_size() { return (thread_block::size() + Size - 1) / Size; }
  PORTFARM_TILE_SHUFFLE(shfl)
  PORTFARM_TILE_SHUFFLE(shfl_up)
  PORTFARM_TILE_SHUFFLE(shfl_down)
  PORTFARM_TILE_SHUFFLE(shfl_xor)
};

__device__ inline thread_block this_thread_block() { return {}; }
__device__ inline grid_group this_grid() { return {}; }
template <unsigned Size> __device__ thread_block_tile<Size> tiled_partition(const thread_block&) { return {}; }
template <typename Group> __device__ void sync(const Group& group) { group.sync(); }

template <typename T> struct plus { __device__ T operator()(T a, T b) const { return a + b; } };
template <typename T> struct less { __device__ T operator()(T a, T b) const { return a < b ? a : b; } };
template <typename T> struct greater { __device__ T operator()(T a, T b) const { return a < b ? b : a; } };

template <unsigned Size, typename T, typename Fold>
__device__ T reduce(const thread_block_tile<Size>& tile, T value, Fold fold) {
  for (unsigned step = Size / 2; step > 0; step /= 2) value = fold(value, tile.shfl_xor(value, step));
  return value;
}

}  // namespace cooperative_groups
