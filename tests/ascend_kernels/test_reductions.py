"""Rows, whole arrays and matrix products, translated and run on the model."""

import numpy as np
import pytest

from support.translated import Library

KERNELS = r"""
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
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
void launch(float* x, unsigned threads) {
  causal_softmax<<<1, 128>>>(x, x, 1);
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
    right = [x[a:b].sum(dtype=float) / max(1, b - a) for a, b in zip(starts, starts[1:], strict=False)]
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
