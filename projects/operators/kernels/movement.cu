// Kernels that only move data.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>

template <class T>
__global__ void transpose_direct(T* dst, const T* src, int rows, int cols) {
  int c = blockIdx.x * blockDim.x + threadIdx.x;
  int r = blockIdx.y * blockDim.y + threadIdx.y;
  if (r < rows && c < cols) dst[c * rows + r] = src[r * cols + c];
}

const int TILE = 32;
const int TILE_STEP = 8;

// Through a padded tile, so that both sides are coalesced. The block is TILE by TILE_STEP.
__global__ void transpose_tiled(float* dst, const float* src, int rows, int cols) {
  __shared__ float tile[TILE][TILE + 1];

  int x = blockIdx.x * TILE + threadIdx.x;
  int y = blockIdx.y * TILE + threadIdx.y;
  for (int j = 0; j < TILE; j += TILE_STEP)
    if (x < cols && y + j < rows) tile[threadIdx.y + j][threadIdx.x] = src[(y + j) * cols + x];

  __syncthreads();

  x = blockIdx.y * TILE + threadIdx.x;
  y = blockIdx.x * TILE + threadIdx.y;
  for (int j = 0; j < TILE; j += TILE_STEP)
    if (x < rows && y + j < cols) dst[(y + j) * rows + x] = tile[threadIdx.x][threadIdx.y + j];
}

// A block a token.
__global__ void embedding_lookup(float* out, const float* table, const int* ids, int dim) {
  const float* from = table + (size_t)ids[blockIdx.x] * dim;
  float* to = out + (size_t)blockIdx.x * dim;
  for (int d = threadIdx.x; d < dim; d += blockDim.x) to[d] = from[d];
}

// A thread an element.
template <class T, class Index>
__global__ void index_select_rows(T* out, const T* in, const Index* index, int64_t picked, int64_t width) {
  int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= picked * width) return;
  int64_t row = i / width, col = i % width;
  out[i] = in[index[row] * width + col];
}
