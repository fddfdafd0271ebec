"""Element-wise kernels, transposes and gathers, translated and run on the model."""

import struct

import numpy as np
import pytest

from support.translated import Library, Same

KERNELS = r"""
#include <cuda_fp16.h>
#include <cstdint>
#define EACH(i, n) for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < (n); i += blockDim.x * gridDim.x)
__global__ void scale(float* y, const float* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = 2 * x[i];
}
__global__ void smooth(float* y, const float* x, int n) {
  EACH(i, n) y[i] = (i > 0 ? x[i - 1] : 0.f) + x[i] + (i != n - 1 ? x[i + 1] : 0.f);
}
__global__ void add_bias(float* y, const float* bias, int rows, int cols) {
  EACH(i, rows * cols) y[i] += bias ? bias[i % cols] : 1.f;
}
__global__ void keep_positive(float* y, const float* x, int n) { EACH(i, n) if (x[i] > 0) y[i] = x[i]; }
__global__ void integers(int* quotient, int* mixed, const int* a, const int* b, int n) {
  EACH(i, n) {
    quotient[i] = a[i] / b[i];
    mixed[i] = a[i] > b[i] ? (a[i] ^ b[i]) >> 3 : a[i] % 7 + (b[i] & 255) + i;
  }
}
__global__ void narrow(uint8_t* bytes, int16_t* shorts, const uint16_t* a, const int8_t* b, int n) {
  EACH(i, n) { bytes[i] = a[i] + b[i]; shorts[i] = a[i] * 3 - b[i]; }
}
__global__ void rotate_pairs(half* x, const float* angle, int pairs) {
  EACH(i, pairs) {
    float a = x[2 * i], b = x[2 * i + 1], c = cosf(angle[i]), s = sinf(angle[i]);
    x[2 * i] = a * c - b * s;
    x[2 * i + 1] = a * s + b * c;
  }
}
__global__ void many_inputs(float* y, const float* x, int n) {
  EACH(i, n) y[i] = x[i] * x[i + 1] - x[i + 2] * x[i + 3] + x[i + 4] / (2 + x[i + 5]) + x[i + 6] * x[i + 7] * x[i + 9];
}
struct Line { float slope; int count; float offset; };
__global__ void by_value(float* y, Line line) { EACH(i, line.count) y[i] = i * line.slope + line.offset; }
__global__ void streams(float* y, const float* x, const float* weight, int tokens, int copies, int dim) {
  EACH(i, tokens * copies * dim) y[i] = weight[i / dim % copies] * x[i / dim / copies * dim + i % dim];
}
__global__ void flip(float* y, const float* x, int rows, int cols) {
  EACH(i, rows * cols) y[i % cols * rows + i / cols] = x[i];
}
__global__ void swap_heads(int64_t* y, const int64_t* x, int a, int b, int d) {
  EACH(i, a * b * d) y[(i / d % b * a + i / d / b) * d + i % d] = x[i];
}
__global__ void padded_lookup(float* y, const float* table, const int* ids, int dim) {
  int id = ids[blockIdx.x];
  for (int d = threadIdx.x; d < dim; d += blockDim.x) y[blockIdx.x * dim + d] = id < 0 ? 0.f : table[id * dim + d];
}
__global__ void pitched(char* y, int pitch, int cols) {
  for (int c = threadIdx.x; c < cols; c += blockDim.x) ((float*)(y + blockIdx.x * pitch))[c] += 1;
}
__global__ void edges(float* y, float* z, const float* x, int n) {
  EACH(i, n) { y[i] = fmaxf(x[i], 0.5f); z[i] = sinf(x[i]); }
}
__global__ void reverse(float* y, const float* x, int n) { EACH(i, n) y[n - 1 - i] = x[i] - x[max(i - 2, 0)]; }
__global__ void swap_channels(char3* to, const char3* from, int n) {
  EACH(i, n) to[i] = make_char3(from[i].z, from[i].y / 2, from[i].x);
}
__global__ void labelled(float* y, const float* x, const int* labels, int rows, int cols) {
  EACH(i, rows) y[i] = expf(x[i * cols + labels[i]]);
}
"""
SIZES = (1, 67, 9001)
random = np.random.default_rng(7)


def floats(*shape):
    return random.uniform(-1, 1, shape).astype(np.float32)


@pytest.fixture(scope="module")
def library(rocm, tmp_path_factory):
    return Library(rocm, tmp_path_factory.mktemp("elementwise"), KERNELS)


def test_a_grid_that_is_too_small_leaves_the_rest_as_cuda_does(library):
    y, x = floats(1000), floats(1000)
    library.expect("scale", 3, 100, y, x, 1000, gives={0: np.concatenate([2 * x[:300], y[300:]])})


@pytest.mark.parametrize("n", SIZES)
def test_a_guarded_neighbour_is_not_read(library, n):
    x = floats(n)
    padded = np.pad(x, 1)
    library.expect("smooth", 4, 64, floats(n), x, n, gives={0: padded[:-2] + x + padded[2:]})


def test_a_null_pointer_is_not_read(library):
    y, bias = floats(5, 301), floats(301)
    library.expect("add_bias", 4, 64, y, bias, 5, 301, gives={0: y + bias})
    library.expect("add_bias", 4, 64, y, None, 5, 301, gives={0: y + 1})


def test_a_store_that_data_decides_leaves_the_other_elements(library):
    y, x = floats(777), floats(777)
    library.expect("keep_positive", 4, 64, y, x, 777, gives={0: np.where(x > 0, x, y)})


def test_integers_are_exact_over_their_whole_range(library):
    a = random.integers(-(2**31) + 1, 2**31 - 1, 5000)
    b = random.integers(1, 2**31 - 1, 5000) >> random.integers(0, 31, 5000) | 1
    b *= random.choice([-1, 1], 5000)
    quotient = np.abs(a) // np.abs(b) * np.sign(a * b)
    mixed = np.where(a > b, (a ^ b) >> 3, np.fmod(a, 7) + (b & 255) + np.arange(5000))
    outputs = np.zeros((2, 5000), np.int32)
    library.expect("integers", 4, 64, *outputs, a.astype("i4"), b.astype("i4"), 5000, gives={0: quotient, 1: mixed})


def test_narrow_integers_wrap(library):
    a, b = random.integers(0, 65536, 333), random.integers(-128, 128, 333)
    gives = {0: (a + b).astype("u1"), 1: (a * 3 - b).astype("i2")}
    outputs = np.zeros(333, "u1"), np.zeros(333, "i2")
    library.expect("narrow", 4, 64, *outputs, a.astype("u2"), b.astype("i1"), 333, gives=gives)


@pytest.mark.parametrize("pairs", SIZES)
def test_interleaved_pairs_in_place(library, pairs):
    x, angle = floats(pairs, 2).astype(np.float16), floats(pairs)
    turned = (x[:, 0] + 1j * x[:, 1].astype(float)) * np.exp(1j * angle)
    gives = {0: np.stack([turned.real, turned.imag], 1)}
    library.expect("rotate_pairs", 4, 64, x, angle, pairs, gives=gives, within=1e-3)


def test_more_inputs_than_a_core_has_queues(library):
    x = floats(5009)
    at = [x[k : k + 5000] for k in range(10)]
    right = at[0] * at[1] - at[2] * at[3] + at[4] / (2 + at[5]) + at[6] * at[7] * at[9]
    library.expect("many_inputs", 4, 64, floats(5000), x, 5000, gives={0: right})


def test_a_structure_by_value(library):
    library.expect("by_value", 4, 64, floats(99), struct.pack("fif", 0.5, 99, 3), gives={0: np.arange(99) / 2 + 3})


@pytest.mark.parametrize("shape", [(1, 1), (3, 1), (1, 5), (130, 1100)])
def test_a_transpose_from_a_flat_index(library, shape):
    x = floats(*shape)
    launched = library.expect("flip", 4, 64, floats(*shape[::-1]), x, *shape, gives={0: x.T})
    assert library.outcomes["flip"].kind == "transpose"
    assert sum(work["bytes_read"] for work in launched.work.values()) <= max(64, 1.3 * x.nbytes)


def test_a_permutation_moves_64_bit_values_whole(library):
    x = random.integers(-(2**62), 2**62, (5, 3, 37))
    library.expect("swap_heads", 4, 64, np.zeros((3, 5, 37), "i8"), x, 5, 3, 37, gives={0: x.transpose(1, 0, 2)})


def test_a_row_gather_skips_a_padding_index(library):
    table, ids = floats(9, 70), np.array([8, -1, 0, 3, -100000], "i4")
    right = np.where(ids[:, None] < 0, 0, table[ids.clip(0)])
    library.expect("padded_lookup", 5, 32, floats(5, 70), table, ids, 70, gives={0: right})


def test_a_launch_whose_stores_overlap_is_refused(library):
    y = floats(4, 10)
    library.expect("pitched", 4, 32, y, 40, 7, gives={0: y + (np.arange(10) < 7)})
    launched = library.launch("pitched", 4, 32, y, 20, 7)
    assert "its stores to y may overlap" in launched.refusal
    assert np.array_equal(launched.arrays[0], y)


def test_a_pitch_that_would_misalign_the_rows_is_refused(library):
    assert "no multiple of 4 bytes" in library.launch("pitched", 2, 32, floats(4, 10), 42, 7).refusal


def test_a_nan_is_passed_over_and_a_large_angle_is_exact(library):
    x = np.array([np.nan, 0, 65505, -1e5, 3.3e6, 9.9e7], "f4")
    gives = {0: np.fmax(x, 0.5), 1: np.sin(x.astype(float))}
    library.expect("edges", 1, 32, floats(6), floats(6), x, 6, gives=gives, within=2e-6)


def test_one_array_may_be_passed_twice_only_where_that_changes_nothing(library):
    x = floats(9)
    library.expect("scale", 1, 32, x, Same(0), 9, gives={0: 2 * x})
    library.expect("edges", 1, 32, floats(9), x, Same(1), 9, gives={0: np.fmax(x, 0.5), 1: np.sin(x)})
    for name, arguments in (("edges", (x, floats(9), Same(0))), ("smooth", (x, Same(0)))):
        refusal = library.launch(name, 1, 32, *arguments, 9).refusal
        assert refusal == "y and x are the same array, and it was translated for two"


@pytest.mark.parametrize("n", SIZES)
def test_a_reversal_and_a_clamped_index(library, n):
    x = floats(n)
    library.expect("reverse", 4, 64, floats(n), x, n, gives={0: (x - x[(np.arange(n) - 2).clip(0)])[::-1]})


@pytest.mark.parametrize("n", SIZES)
def test_interleaved_bytes(library, n):
    x = random.integers(-128, 128, (n, 3)).astype("i1")
    right = np.trunc(x[:, ::-1] / [1, 2, 1])
    library.expect("swap_channels", 4, 64, np.zeros_like(x), x, n, gives={0: right})


def test_one_element_of_each_row_by_its_label(library):
    x, labels = floats(70, 9), random.integers(0, 9, 70).astype("i4")
    library.expect("labelled", 1, 32, floats(70), x, labels, 70, 9, gives={0: np.exp(x[np.arange(70), labels])})


def test_a_broadcast_moves_each_byte_once_with_no_scalar_loop(library):
    x, weight = floats(320, 515), floats(4)
    right = x[:, None] * weight[:, None]
    launched = library.expect("streams", 9, 256, floats(320, 4, 515), x, weight, 320, 4, 515, gives={0: right})
    (work,) = launched.work.values()
    assert work["bytes_read"] + work["bytes_written"] <= 1.1 * (x.nbytes + right.nbytes)
    assert work["scalar_operations"] < right.size
    assert work["scalar_accesses"] <= 320 * 4
