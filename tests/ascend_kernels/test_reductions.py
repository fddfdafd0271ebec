"""Rows, whole arrays and matrix products, translated and run on the model."""

from itertools import pairwise

import numpy as np
import pytest

from support.translated import Library

KERNELS = r"""
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cub/cub.cuh>
#include <cuda_fp16.h>
namespace cg = cooperative_groups;
#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)
__global__ void softmax_in_place(float* x, int rows, int cols) {
  if (THREAD >= rows) return;
  float* row = x + THREAD * cols, most = row[0], sum = 0;
  for (int c = 1; c < cols; ++c) most = fmaxf(most, row[c]);
  for (int c = 0; c < cols; ++c) sum += row[c] = expf(row[c] - most);
  for (int c = 0; c < cols; ++c) row[c] /= sum;
}
__global__ void causal_softmax(float* y, const float* x, int rows) {
  auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  int row = blockIdx.x * warp.meta_group_size() + warp.meta_group_rank();
  if (row >= rows) return;
  float sum = 0;
  for (int c = warp.thread_rank(); c <= row; c += warp.size()) sum += expf(x[row * rows + c]);
  sum = cg::reduce(warp, sum, cg::plus<float>());
  for (int c = warp.thread_rank(); c < rows; c += 32) y[row * rows + c] = c <= row ? expf(x[row * rows + c]) / sum : 0;
}
__global__ void ragged_means(float* y, const float* x, const int* starts, int rows) {
  if (THREAD >= rows) return;
  float sum = 0;
  for (int at = starts[THREAD]; at < starts[THREAD + 1]; ++at) sum += x[at];
  y[THREAD] = sum / max(1, starts[THREAD + 1] - starts[THREAD]);
}
__global__ void column_sums(float* y, const float* x, int rows, int cols) {
  if (THREAD < cols) for (int r = 0; r < rows; ++r) y[THREAD] += x[r * cols + THREAD];
}
__global__ void column_atomics(float* y, const float* x, int rows, int cols) {
  if (THREAD < rows * cols) atomicAdd(y + THREAD % cols, x[THREAD]);
}
__global__ void largest(int* y, const int* x, int n) {
  extern __shared__ int best[];
  best[threadIdx.x] = THREAD < n ? x[THREAD] : INT_MIN;
  for (int s = blockDim.x / 2; s; s /= 2) {
    __syncthreads();
    if (threadIdx.x < s && best[threadIdx.x + s] > best[threadIdx.x]) best[threadIdx.x] = best[threadIdx.x + s];
  }
  if (!threadIdx.x) atomicMax(y, best[0]);
}
__global__ void gemm(float* c, const half* a, const half* b, int m, int n, int k, float alpha, float beta) {
  int row = blockIdx.y, col = THREAD, batch = blockIdx.z;
  if (col >= n) return;
  float sum = 0;
  for (int i = 0; i < k; ++i) sum += (float)a[(batch * k + i) * m + row] * (float)b[col * k + i];
  c[(batch * m + row) * n + col] = alpha * sum + beta * c[(batch * m + row) * n + col];
}
__global__ void one_pass(float* y, const float* x, int cols, float rate) {
  x += blockIdx.x * cols, y += blockIdx.x * cols;
  float most = -1e30f, sum = 0;
  for (int c = threadIdx.x; c < cols; c += 32) {
    float old = most;
    most = fmaxf(most, x[c]);
    sum = sum * expf(rate * (old - most)) + expf(rate * (x[c] - most));
  }
  for (int by = 16; by; by /= 2) {
    float other = __shfl_xor_sync(~0u, most, by), theirs = __shfl_xor_sync(~0u, sum, by), both = fmaxf(most, other);
    sum = sum * expf(rate * (most - both)) + theirs * expf(rate * (other - both));
    most = both;
  }
  for (int c = threadIdx.x; c < cols; c += 32) y[c] = expf(rate * (x[c] - most)) / sum;
}
__global__ void statistics(float* variance, long* place, const float* x, int cols) {
  float mean = 0, squares = 0, most = -INFINITY;
  int at = -1;
  for (int c = 0; c < cols; ++c) {
    float value = x[THREAD * cols + c], step = value - mean;
    mean += step / (c + 1);
    squares += step * (value - mean);
    if (value > most) most = value, at = c;
  }
  variance[THREAD] = squares / cols;
  place[THREAD] = at;
}
__global__ void least(float* y, const float* x, int n) {
  __shared__ float total;
  if (!threadIdx.x) total = 0;
  __syncthreads();
  for (int i = threadIdx.x; i < n; i += blockDim.x) atomicAdd(&total, x[blockIdx.x * n + i]);
  __syncthreads();
  int *bits = (int*)y, old = *bits, expected;
  do old = atomicCAS(bits, expected = old, __float_as_int(fminf(total, __int_as_float(old))));
  while (old != expected);
}
__global__ void in_registers(float* c, const float* a, const float* b, int m, int n, int k) {
  __shared__ float left[4][33], right[4][16];
  int t = threadIdx.x, row = blockIdx.y * 16, col = blockIdx.x * 16;
  float sums[2][2] = {};
  for (int at = 0; at < k; at += 4) {
    for (int i = t; i < 128; i += 64)
      left[i % 4][i / 4] = row + i / 4 < m && at + i % 4 < k ? a[(row + i / 4) * k + at + i % 4] : 0;
    right[t / 16][t % 16] = at + t / 16 < k && col + t % 16 < n ? b[(at + t / 16) * n + col + t % 16] : 0;
    __syncthreads();
    for (int d = 0; d < 4; ++d)
      for (int i = 0; i < 2; ++i)
        for (int j = 0; j < 2; ++j) sums[i][j] += left[d][t / 8 * 2 + i] * right[d][t % 8 * 2 + j];
    __syncthreads();
  }
  row += t / 8 * 2, col += t % 8 * 2;
  for (int i = 0; i < 2; ++i)
    for (int j = 0; j < 2; ++j)
      if (row + i < m && col + j < n) c[(row + i) * n + col + j] = sums[i][j];
}
__global__ void peak(float* y, const float* x, int n) {
  using Block = cub::BlockReduce<float, 1024>;
  __shared__ Block::TempStorage storage;
  float most = 0;
  for (int i = THREAD; i < n; i += blockDim.x * gridDim.x) most = fmaxf(most, fabsf(x[i]));
  most = Block(storage).Reduce(most, cub::Max(), blockDim.x);
  if (!threadIdx.x) atomicMax((int*)y, __float_as_int(most));
}
__global__ void loop_styles(float* y, const float* x, int cols) {
  const float* row = x + THREAD * cols;
  float a = 0, b = 0, c = 0, d = 0, lost = 0;
  for (const float* p = row; p != row + cols; ++p) {
    float term = *p - lost, next = a + term;
    lost = (next - a) - term, a = next;
  }
  for (int k = cols - 1; k >= 0; --k) b += row[k] * k;
  int k = 0;
  do c += row[k] * row[k]; while (++k < cols);
  for (k = 0; k + 1 < cols; k += 2) d += row[k] - row[k + 1];
  for (; k < cols; ++k) d += row[k];
  reinterpret_cast<float4*>(y)[THREAD] = make_float4(a, b / cols, c / cols, d);
}
void launch(float* x, unsigned threads) {
  causal_softmax<<<1, 128>>>(x, x, 1);
  one_pass<<<1, 32>>>(x, x, 1, 1);
  peak<<<1, 100>>>(x, x, 1);
  least<<<1, 64>>>(x, x, 1);
  in_registers<<<1, 64>>>(x, x, x, 1, 1, 1);
  largest<<<1, threads>>>(nullptr, nullptr, 1);
}
"""
random = np.random.default_rng(11)


def floats(*shape):
    return random.uniform(-1, 1, shape).astype(np.float32)


@pytest.fixture(scope="module")
def library(rocm, tmp_path_factory):
    return Library(rocm, tmp_path_factory.mktemp("reductions"), KERNELS)


def softmax(x):
    return np.exp(x.astype(float)) / np.exp(x.astype(float)).sum(1, keepdims=True)


@pytest.mark.parametrize("shape", [(1, 1), (45, 67), (2, 30_001), (2, 100_003)])
def test_a_row_is_read_before_it_is_overwritten(library, shape):
    x = floats(*shape) * 8
    library.expect("softmax_in_place", 1, 64, x, *shape, gives={0: softmax(x)})


@pytest.mark.parametrize("cols", [1000, 30_001])
def test_a_row_that_fits_is_read_once_for_all_passes(library, cols):
    x = floats(8, cols)
    (work,) = library.expect("softmax_in_place", 1, 64, x, 8, cols, gives={0: softmax(x)}).work.values()
    assert work["bytes_read"] + work["bytes_written"] <= 1.1 * 2 * x.nbytes
    assert work["scalar_accesses"] < x.size / 100


def test_rows_whose_length_depends_on_the_row(library):
    x = floats(70, 70)
    right = softmax(np.where(np.tri(70), x, -np.inf))
    library.expect("causal_softmax", 18, 128, floats(70, 70), x, 70, gives={0: right})


def test_a_block_other_than_the_one_it_was_translated_for_is_refused(library):
    refusal = library.launch("causal_softmax", 1, 48, floats(1), floats(1), 1).refusal
    assert refusal == "it was translated for blocks of 128 threads"


def test_rows_whose_length_depends_on_data(library):
    starts, x = np.array([0, 0, 5, 5000, 5001], "i4"), floats(5001)
    right = [x[a:b].sum(dtype=float) / max(1, b - a) for a, b in pairwise(starts)]
    library.expect("ragged_means", 1, 32, floats(4), x, starts, 4, gives={0: np.array(right)})


@pytest.mark.parametrize("name", ["column_sums", "column_atomics"])
@pytest.mark.parametrize("shape", [(1, 1), (83, 301)])
def test_sums_down_columns(library, name, shape):
    y, x = floats(shape[1]), floats(*shape)
    library.expect(name, 100, 256, y, x, *shape, gives={0: y + x.sum(0, dtype=float)}, within=1e-5)


@pytest.mark.parametrize("block", [32, 256, 1024])
def test_one_translation_of_a_tree_serves_each_power_of_two(library, block):
    x = random.integers(-(2**31), -5, 50_001).astype("i4")
    y = np.array([-(2**31)], "i4")
    library.expect("largest", -(-x.size // block), block, y, x, x.size, gives={0: x.max()})


def test_a_tree_that_would_drop_values_is_not_taken_for_a_whole_reduction(library):
    refusal = library.launch("largest", 1, 96, np.zeros(1, "i4"), np.zeros(96, "i4"), 96).refusal
    assert refusal.startswith("it was translated for blocks of ")


@pytest.mark.parametrize(("m", "n", "k"), [(1, 1, 1), (37, 70, 45)])
def test_a_batch_of_transposed_products_with_work_after_them(library, m, n, k):
    c, a, b = floats(2, m, n), floats(2, k, m).astype("f2"), floats(n, k).astype("f2")
    right = 0.5 * a.transpose(0, 2, 1).astype(float) @ b.T.astype(float) + 2 * c
    library.expect("gemm", (3, m, 2), 32, c, a, b, m, n, k, 0.5, 2.0, gives={0: right}, within=1e-5)
    assert library.outcomes["gemm"].kind == "matrix multiply"


@pytest.mark.parametrize("cols", [1, 31, 3000])
def test_a_softmax_of_one_pass(library, cols):
    x = floats(3, cols) * 400
    library.expect("one_pass", 3, 32, floats(3, cols), x, cols, 0.5, gives={0: softmax(x / 2)})


def test_a_running_variance_and_the_first_place_of_a_maximum(library):
    x = np.round(floats(6, 2500) * 20) + 100
    gives = {0: x.var(1, dtype=float), 1: x.argmax(1)}
    library.expect("statistics", 2, 3, floats(6), np.zeros(6, "i8"), x, 2500, gives=gives)


def test_atomics_in_shared_memory_and_a_loop_round_compare_and_swap(library):
    x = floats(50, 100)
    library.expect("least", 50, 64, np.ones(1, "f4"), x, 100, gives={0: x.sum(1, dtype=float).min()})


def test_a_product_tiled_in_shared_memory_and_registers_goes_to_the_cube(library):
    a, b = floats(21, 35), floats(35, 18)
    library.expect("in_registers", (2, 2), 64, floats(21, 18), a, b, 21, 18, 35, gives={0: a @ b}, within=1e-5)
    assert library.outcomes["in_registers"].kind == "matrix multiply"


def test_a_maximum_by_cub_and_an_atomic_on_its_bits(library):
    x = floats(70_001) * 50
    library.expect("peak", 7, 100, np.zeros(1, "f4"), x, x.size, gives={0: abs(x).max()}, within=0)


@pytest.mark.parametrize("cols", [1, 2, 301])
def test_loops_compensated_downwards_tested_last_and_with_a_remainder(library, cols):
    x, k = floats(5, cols), np.arange(cols)
    right = np.stack([x.sum(1), (x * k).mean(1), (x * x).mean(1), (x * (-1.0) ** k).sum(1)], 1)
    library.expect("loop_styles", 1, 5, floats(5, 4), x, cols, gives={0: right}, within=1e-5)
