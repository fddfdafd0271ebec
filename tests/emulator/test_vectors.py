"""Random kernels give the same bits as vector code that they give as threads."""

import random

import pytest

from support.emulated import Workbench

KERNELS = 16
BLOCKS = ["64", "100", "16, 8", "32, 3", "8, 4, 3", "48, 2", "128"]

HEAD = """
#include "harness.h"
constexpr unsigned kCount = 4096;
struct Triple { unsigned a; short b; char c; };
struct Data { unsigned words[kCount]; uint4 quads[kCount]; float reals[kCount]; Triple triples[kCount]; };
#define KERNEL(name) __global__ void name(const Data* in, uint2* out, int n)
#define START \\
  __shared__ unsigned tile[128]; \\
  const unsigned x = threadIdx.x, y = threadIdx.y, t = x + blockDim.x * (y + blockDim.y * threadIdx.z); \\
  const unsigned all = blockDim.x * blockDim.y * blockDim.z, i = blockIdx.x * all + t; \\
  unsigned s = in->words[i], own[8] = {};
#define END out[i] = {s, own[s % 8]};
void run(void (*kernel)(const Data*, uint2*, int), dim3 block, int blocks = 3) {
  Data* in = zeros<Data>(1);
  for (unsigned i = 0; i < kCount; ++i) {
    const unsigned word = in->words[i] = i * 2654435761u >> 7;
    in->quads[i] = {word, word / 3, word / 5, i};
    in->reals[i] = int(word % 2001 - 1000) / 64.f;
    in->triples[i] = {word, short(word >> 3), char(word >> 9)};
  }
  const int count = blocks * block.x * block.y * block.z;
  uint2* out = zeros<uint2>(count);
  kernel<<<blocks, block>>>(in, out, 5);
  finish();
  unsigned long long sum = 0;
  for (int i = 0; i < count; ++i) sum = sum * 1000003 + out[i].x + 7ull * out[i].y;
  printf("%llu\\n", sum);
}
KERNEL(busy) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int step = 0; step < 4000 * n; ++step) out[i].x = out[i].x * 33 + in->words[(i + step) % kCount];
}
SCENARIO(busy) { run(busy, 64, 400); }
"""
INDICES = [
    *("i", "x", "y", "t / 32", "t % 32", "x & 15", "x >> 4", "2 * i + 1", "3 * x + y", "7 * t", "1000 - i"),
    *("i + n", "n", "blockIdx.x", "s % kCount", "(unsigned char)(i + 200)", "(short)(x + n)", "t ^ 5"),
]
CONDITIONS = ["s % 3", "n > 4", "n < 2", "t < 64", "t >= 32", "x < 16", "y == 1", "i % 5 == 0", "t > 47", "x == n"]
SIMPLE = [
    "s = s * 31 + in->words[{index}];",
    "{{ const uint4 q = in->quads[{index}]; s += q.x ^ q.y * q.w; }}",
    "{{ const Triple q = in->triples[{index}]; s += q.b + q.c; }}",
    "s += int(expf(in->reals[{index}]) + sqrtf(s % 99));",
    "s ^= __float_as_uint(float(in->reals[{index}] / (1.0 + s % 7)));",
    "if (i > 2) s += in->words[i - 3];",
    "if (const unsigned d = in->words[{index}] % 3) s += s / d;",
    "own[({index}) % 8] += s;",
    "s += __shfl_xor(s, n) + __popcll(__ballot(s & 1));",
    "out[i].x = s;",
]
NESTED = [
    "if ({condition}) {{ {body} }}",
    "if ({condition}) {{ {body} }} else {{ s ^= in->words[{index}]; }}",
    "for (int k = 0; k < n; ++k) {{ s += in->words[i + k]; {body} }}",
    "for (unsigned k = t; k < 200; k += all) {{ s += in->words[k]; if ({condition}) continue; {body} }}",
    "{{ unsigned k = 0; do ++k; while (in->words[i + k] % 3); do s += in->words[k]; while (++k < 9); }}",
    "for (int k = 0; k < n; ++k) {{ {body} if ({condition}) break; s += k; }}",
]
EXCHANGES = [
    "__syncthreads(); tile[t] = s; __syncthreads(); s += tile[({index}) % all];",
    "__syncthreads(); tile[t] = 0; __syncthreads(); atomicAdd(tile + ({index}) % 9, s); __syncthreads(); s += tile[t];",
    "__syncthreads(); ((volatile unsigned*)tile)[t] = s; s += ((volatile unsigned*)tile)[t & ~3];",
    "s += atomicAdd(&out[i].y, s); s ^= atomicMax(&out[i & ~1].x, s); __syncthreads();",
]


def statements(chance, depth, kinds):
    return " ".join(
        chance.choice(kinds + NESTED * 2 * (depth > 0)).format(
            index=chance.choice(INDICES),
            condition=chance.choice(CONDITIONS),
            body=statements(chance, depth - 1, SIMPLE) if depth else "",
        )
        for _ in range(chance.randint(2, 3))
    )


def program(seeds):
    kernels, launches = [], []
    for seed in seeds:
        chance = random.Random(seed)
        kernels.append(f"KERNEL(k{seed}) {{ START {statements(chance, 2, SIMPLE + EXCHANGES * 2)} END }}")
        launches.append(f"run(k{seed}, dim3({BLOCKS[seed % len(BLOCKS)]}));")
    return "\n".join([HEAD, *kernels, f"SCENARIO(all) {{ {' '.join(launches)} }}"])


@pytest.fixture(scope="module")
def bench(rocm, tmp_path_factory):
    folder = tmp_path_factory.mktemp("vectors")
    (folder / "random.hip").write_text(program(range(KERNELS)))
    return Workbench(rocm, folder).build("$HIPCC random.hip -o random")


def test_vectors_and_threads_agree(bench):
    threads, vectors = (bench.run(f"PORTFARM_EMU_VECTORS={choice} ./random all") for choice in ("never", "only"))
    assert (threads.exit_code, len(set(threads.output.split()))) == (0, KERNELS + 1), threads.output
    assert vectors.output == threads.output


def test_a_launch_that_changes_to_vectors_midway_runs_each_block_once(bench):
    changing, vectors = bench.run("./random busy"), bench.run("PORTFARM_EMU_VECTORS=only ./random busy")
    assert (changing.exit_code, changing.output) == (0, vectors.output)
