// Tensor cores and barriers of every kind. Each line is a checksum of all that a kernel wrote, to set beside a card's.
// With an argument, it prints the words themselves.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cuda_bf16.h>
#include <mma.h>

#include <cstdio>
#include <cuda/barrier>
#include <cuda/pipeline>

namespace cg = cooperative_groups;
using namespace nvcuda;
using Rows = wmma::row_major;
using Columns = wmma::col_major;

constexpr int cells = 2048;

__host__ __device__ unsigned mix(unsigned z) {
  z = (z ^ z >> 15) * 2654435761u + 1;
  return z ^ z >> 13;
}

// Which element of its matrix each lane holds, since programs that scale or mask a fragment rely on it. Then the
// product, of whole numbers that every type sums exactly.
template <class In, class Stored, class Sum, int m, int n, int k, class Left, class Right>
__global__ void fragments(unsigned* out) {
  __shared__ __align__(32) Stored inputs[2048];
  __shared__ __align__(32) Sum sums[1024];
  for (int i = threadIdx.x; i < 2048; i += 32) inputs[i] = int(mix(i) % 11);
  for (int i = threadIdx.x; i < 1024; i += 32) sums[i] = int(mix(i + 5000) % 99) - 40;
  __syncwarp();
  wmma::fragment<wmma::matrix_a, m, n, k, In, Left> a;
  wmma::fragment<wmma::matrix_b, m, n, k, In, Right> b;
  wmma::fragment<wmma::accumulator, m, n, k, Sum> c;
  const auto order = std::is_same_v<Left, Rows> ? wmma::mem_row_major : wmma::mem_col_major;
  wmma::load_matrix_sync(a, inputs, 32);
  wmma::load_matrix_sync(b, inputs + 1024, 32);
  wmma::load_matrix_sync(c, sums, 32, order);
  wmma::mma_sync(c, a, b, c);
  for (int i = 0; i < a.num_elements; ++i) out[threadIdx.x * 16 + i] = int(a.x[i]);
  for (int i = 0; i < b.num_elements; ++i) out[512 + threadIdx.x * 16 + i] = int(b.x[i]);
  for (int i = 0; i < c.num_elements; ++i) out[1024 + threadIdx.x * 16 + i] = int(c.x[i]);
  __syncwarp();
  wmma::store_matrix_sync(sums, c, 32, order);
  __syncwarp();
  for (int i = threadIdx.x; i < 512; i += 32) out[1536 + i] = int(sums[i]) * 1000 + int(sums[i + 512]);
}

// A register's elements have these bits in common, and random ones under the mask, so that sums are exact.
struct Pattern {
  unsigned common, mask;
};
constexpr Pattern halves{0x3c003c00, 0x83008300}, bfloats{0x3f803f80, 0x80608060}, floats{0x3f800000, 0x80600000},
    e4m3{0x38383838, 0x84848484}, e5m2{0x3c3c3c3c, 0x82828282}, integers{0, ~0u}, extremes{0x7fff0000, 0xffff};

#define REGISTER(pattern, i) "r"(pattern.common | (mix(threadIdx.x * 16 + i) & pattern.mask))
#define PRODUCT(name, form, lists, in, sum)                                                                      \
  __global__ void name(unsigned* out) {                                                                          \
    constexpr Pattern p = in, q = sum;                                                                           \
    unsigned d[4] = {};                                                                                          \
    asm volatile("mma.sync.aligned." form " " lists ";"                                                          \
                 : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])                                                \
                 : REGISTER(p, 0), REGISTER(p, 1), REGISTER(p, 2), REGISTER(p, 3), REGISTER(p, 4), REGISTER(p, 5), \
                   REGISTER(q, 6), REGISTER(q, 7), REGISTER(q, 8), REGISTER(q, 9));                              \
    for (int i = 0; i < 4; ++i) out[threadIdx.x * 4 + i] = d[i];                                                 \
  }
#define SMALL "{%0, %1}, {%4}, {%8}, {%10, %11}"
#define MEDIUM "{%0, %1, %2, %3}, {%4, %5}, {%8}, {%10, %11, %12, %13}"
#define LARGE "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%10, %11, %12, %13}"
#define PRODUCTS(X)                                                                                              \
  X(half_8, "m16n8k8.row.col.f16.f16.f16.f16", "{%0, %1}, {%4, %5}, {%8}, {%10, %11}", halves, halves)           \
  X(half_16, "m16n8k16.row.col.f16.f16.f16.f16", "{%0, %1}, {%4, %5, %6, %7}, {%8, %9}, {%10, %11}", halves, halves) \
  X(half_float_8, "m16n8k8.row.col.f32.f16.f16.f32", MEDIUM, halves, floats)                                     \
  X(half_float_16, "m16n8k16.row.col.f32.f16.f16.f32", LARGE, halves, floats)                                    \
  X(bfloat_8, "m16n8k8.row.col.f32.bf16.bf16.f32", MEDIUM, bfloats, floats)                                      \
  X(bfloat_16, "m16n8k16.row.col.f32.bf16.bf16.f32", LARGE, bfloats, floats)                                     \
  X(tf32_4, "m16n8k4.row.col.f32.tf32.tf32.f32", MEDIUM, floats, floats)                                         \
  X(tf32_8, "m16n8k8.row.col.f32.tf32.tf32.f32", LARGE, floats, floats)                                          \
  X(tf32_low_bits, "m16n8k8.row.col.f32.tf32.tf32.f32", LARGE, (Pattern{0x3f800000, 0x80601fff}), floats)        \
  X(e4m3_32, "m16n8k32.row.col.f32.e4m3.e4m3.f32", LARGE, e4m3, floats)                                          \
  X(e5m2_32, "m16n8k32.row.col.f32.e5m2.e5m2.f32", LARGE, e5m2, floats)                                          \
  X(bytes_8_16, "m8n8k16.row.col.s32.s8.s8.s32", SMALL, integers, integers)                                      \
  X(bytes_16, "m16n8k16.row.col.s32.u8.s8.s32", MEDIUM, integers, integers)                                      \
  X(bytes_wrap, "m16n8k32.row.col.s32.s8.u8.s32", LARGE, integers, extremes)                                     \
  X(bytes_saturate, "m16n8k32.row.col.satfinite.s32.s8.u8.s32", LARGE, integers, extremes)                       \
  X(nibbles_8_32, "m8n8k32.row.col.s32.s4.s4.s32", SMALL, integers, integers)                                    \
  X(nibbles_32, "m16n8k32.row.col.s32.u4.s4.s32", MEDIUM, integers, integers)                                    \
  X(nibbles_64, "m16n8k64.row.col.s32.s4.u4.s32", LARGE, integers, integers)
PRODUCTS(PRODUCT)
PRODUCT(rounded, "m16n8k16.row.col.f32.f16.f16.f32", LARGE, (Pattern{0x30003000, 0x0fff0fff}), (Pattern{0x3f800000, 0x7fffff}))

__global__ void matrix_moves(unsigned* out) {
  __shared__ __align__(16) unsigned rows[32][4];
  const int t = threadIdx.x;
  for (int i = 0; i < 4; ++i) rows[t][i] = mix(t * 4 + i);
  __syncwarp();
  const unsigned row = __cvta_generic_to_shared(rows[t * 5 % 32]);
  unsigned r[8];
  asm volatile(
      "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%8];"
      "ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%1, %2}, [%8];"
      "ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%3, %4, %5, %6}, [%8];"
      "movmatrix.sync.aligned.m8n8.trans.b16 %7, %2; bar.warp.sync -1;"
      "stmatrix.sync.aligned.m8n8.x4.shared.b16 [%8], {%7, %5, %0, %4}; bar.warp.sync -1;"
      "stmatrix.sync.aligned.m8n8.x2.trans.shared.b16 [%8], {%1, %3}; bar.warp.sync -1;"
      : "=&r"(r[0]), "=&r"(r[1]), "=&r"(r[2]), "=&r"(r[3]), "=&r"(r[4]), "=&r"(r[5]), "=&r"(r[6]), "=&r"(r[7])
      : "r"(row)
      : "memory");
  for (int i = 0; i < 12; ++i) out[t * 12 + i] = i < 8 ? r[i] : rows[t][i - 8];
}

// Each half of the block has a barrier to itself, and meets it a different number of times.
__global__ void two_teams(unsigned* out) {
  __shared__ unsigned passed[128];
  const unsigned t = threadIdx.x, team = t / 64;
  unsigned value = mix(t);
  for (unsigned round = 0; round < 2 + team; ++round) {
    passed[t] = value;
    asm volatile("bar.sync %0, 64;" ::"r"(team + 1) : "memory");
    value = mix(value + passed[t ^ 37]);
    asm volatile("bar.sync %0, 64;" ::"r"(team + 1) : "memory");
  }
  out[blockIdx.x * 128 + t] = value;
}

using Barrier = cuda::barrier<cuda::thread_scope_block>;

// A warp drops out after each round.
__global__ void leaving_a_barrier(unsigned* out) {
  __shared__ Barrier barrier;
  __shared__ unsigned passed[4][128];
  const unsigned t = threadIdx.x;
  if (!t) init(&barrier, 128);
  __syncthreads();
  unsigned value = mix(t);
  for (unsigned round = 0; round <= t / 32; ++round) {
    passed[round][t] = value;
    barrier.wait(barrier.arrive());
    value = mix(value + passed[round][127 - t % 32]);
  }
  out[blockIdx.x * 128 + t] = value;
  barrier.arrive_and_drop();
}

__global__ void barrier_states(unsigned* out) {
  __shared__ unsigned long long object;
  if (threadIdx.x + blockIdx.x) return;
  asm volatile(
      "{ .reg .b64 state; .reg .pred p; mbarrier.init.shared.b64 [%5], 7;"
      "mbarrier.arrive.noComplete.shared.b64 state, [%5], 2; mbarrier.pending_count.b64 %0, state;"
      "mbarrier.arrive_drop.noComplete.shared.b64 state, [%5], 1; mbarrier.pending_count.b64 %1, state;"
      "mbarrier.test_wait.shared.b64 p, [%5], state; selp.u32 %2, 1, 0, p; mbarrier.arrive.shared.b64 _, [%5], 4;"
      "mbarrier.test_wait.shared.b64 p, [%5], state; selp.u32 %3, 1, 0, p;"
      "mbarrier.arrive.noComplete.shared.b64 state, [%5], 1; mbarrier.pending_count.b64 %4, state; }"
      : "=&r"(out[0]), "=&r"(out[1]), "=&r"(out[2]), "=&r"(out[3]), "=&r"(out[4])
      : "r"(unsigned(__cvta_generic_to_shared(&object)))
      : "memory");
}

__global__ void staged_copies(unsigned* out) {
  __shared__ Barrier barrier;
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  __shared__ __align__(16) unsigned staged[2][128];
  const cg::thread_block block = cg::this_thread_block();
  const unsigned t = threadIdx.x;
  unsigned *own = out + blockIdx.x * 512, value = 0;
  for (int i = t; i < 512; i += 128) own[i] = mix(i + blockIdx.x);
  if (!t) init(&barrier, 128);
  asm volatile("fence.proxy.async;" ::: "memory");
  block.sync();
  cuda::memcpy_async(block, staged[0], own, cuda::aligned_size_t<16>(512), barrier);
  barrier.arrive_and_wait();
  value += staged[0][127 - t];
  cg::memcpy_async(block, staged[1], own + 128, 512);
  cg::wait(block);
  value += staged[1][t ^ 77];
  auto pipeline = cuda::make_pipeline(block, &state);
  for (int fetched = 0, used = 0; used < 4; ++used) {
    for (; fetched < min(4, used + 2); ++fetched) {
      pipeline.producer_acquire();
      cuda::memcpy_async(block, staged[fetched % 2], own + 128 * fetched, 512, pipeline);
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    value = mix(value + staged[used % 2][(t + 50) % 128]);
    pipeline.consumer_release();
  }
  block.sync();
  own[t] = value;
}

__global__ void split_grid_barrier(unsigned* out) {
  const cg::grid_group grid = cg::this_grid();
  const auto pair = cg::tiled_partition<64>(cg::this_thread_block());
  const unsigned rank = grid.thread_rank();
  unsigned value = mix(rank);
  for (int round = 0; round < 3; ++round) {
    out[round * 512 + rank] = value;
    auto token = grid.barrier_arrive();
    value += cg::reduce(pair, value, cg::bit_xor<unsigned>());
    grid.barrier_wait(std::move(token));
    value += out[round * 512 + (rank + 131) % grid.size()];
  }
  out[1536 + rank] = value;
}

static bool verbose;

const unsigned* results(void (*kernel)(unsigned*), int threads) {
  static unsigned values[cells], *out;
  if (!out) cudaMalloc(&out, sizeof values);
  cudaMemset(out, 0, sizeof values);
  void* arguments[] = {&out};
  cudaLaunchCooperativeKernel((void*)kernel, threads == 32 ? 1 : 3, threads, arguments);
  if (cudaMemcpy(values, out, sizeof values, cudaMemcpyDeviceToHost) || cudaGetLastError()) printf("failed ");
  return values;
}

void run(const char* name, void (*kernel)(unsigned*), int threads = 32) {
  const unsigned* values = results(kernel, threads);
  unsigned sum = 0;
  printf("%s:", name);
  for (int i = 0; i < cells; ++i) {
    sum = mix(sum + values[i]);
    if (verbose) printf(" %x", values[i]);
  }
  printf(" %08x\n", sum);
}

#define FRAGMENTS(...) run(#__VA_ARGS__, fragments<__VA_ARGS__>)
#define SHAPES(In, Sum)                             \
  FRAGMENTS(In, In, Sum, 16, 16, 16, Rows, Columns); \
  FRAGMENTS(In, In, Sum, 32, 8, 16, Columns, Rows);  \
  FRAGMENTS(In, In, Sum, 8, 32, 16, Rows, Rows)
#define RUN(name, ...) run(#name, name);

int main(int count, char**) {
  verbose = count > 1;
  SHAPES(half, float);
  SHAPES(__nv_bfloat16, float);
  SHAPES(unsigned char, int);
  FRAGMENTS(half, half, half, 16, 16, 16, Columns, Rows);
  FRAGMENTS(half, half, half, 8, 32, 16, Columns, Columns);
  FRAGMENTS(wmma::precision::tf32, float, float, 16, 16, 8, Columns, Rows);
  FRAGMENTS(double, double, double, 8, 8, 4, Rows, Columns);
  PRODUCTS(RUN)
  run("matrix_moves", matrix_moves);
  run("two_teams", two_teams, 128);
  run("leaving_a_barrier", leaving_a_barrier, 128);
  run("barrier_states", barrier_states, 128);
  run("staged_copies", staged_copies, 128);
  run("split_grid_barrier", split_grid_barrier, 128);
  const unsigned* sums = results(rounded, 32);
  printf("rounded:");
  for (int i = 0; i < 32; ++i) printf(" %08x", sums[i]);
  printf("\n");
}
