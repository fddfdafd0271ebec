// Wavefronts: who is active, what they exchange, and when they wait.
#include <hip/hip_cooperative_groups.h>

#include "harness.h"

using Mask = unsigned long long;

template <class Predicate>
Mask lanesWhere(Predicate predicate) {
  Mask mask = 0;
  for (int lane = 0; lane < 64; ++lane) mask |= Mask(bool(predicate(lane))) << lane;
  return mask;
}

__global__ void ballotInLoop(Mask* inside, Mask* after, int step) {
  const int lane = threadIdx.x;
  for (int round = 0; round < lane % 5; round += step) {
    if ((lane + round) % 2) inside[round * 64 + lane] = __ballot(1);
  }
  after[lane] = __ballot(1);
}

CHECKED(ballot_in_a_divergent_loop) {
  Mask *inside = zeros<Mask>(4 * 64), *after = zeros<Mask>(64);
  ballotInLoop<<<1, 64>>>(inside, after, 1);
  finish();
  for (int round = 0; round < 4; ++round) {
    const Mask votes = lanesWhere([&](int lane) { return round < lane % 5 && (lane + round) % 2; });
    for (int lane = 0; lane < 64; ++lane) EXPECT(inside[round * 64 + lane], votes >> lane & 1 ? votes : 0);
  }
  for (int lane = 0; lane < 64; ++lane) EXPECT(after[lane], ~0ull);
}

template <class Pointer>
__global__ void reduceInStep(int* out) {
  __shared__ int memory[128];
  const int t = threadIdx.x;
  memory[t] = t + blockIdx.x;
  __syncthreads();
  Pointer partial = memory;
  if (t < 64) {
    partial[t] += partial[t + 64];
    partial[t] += partial[t + 32];
    partial[t] += partial[t + 16];
    partial[t] += partial[t + 8];
    partial[t] += partial[t + 4];
    partial[t] += partial[t + 2];
    partial[t] += partial[t + 1];
  }
  if (t == 0) out[blockIdx.x] = partial[0];
}

CHECKED(volatile_warp_reduction) {
  int* out = zeros<int>(5);
  reduceInStep<volatile int*><<<5, 128>>>(out);
  finish();
  for (int block = 0; block < 5; ++block) EXPECT(out[block], 127 * 64 + 128 * block);
}

__global__ void sumThroughGlobalMemory(int* terms, int count, int* total) {
  terms[threadIdx.x] = threadIdx.x;
  if (threadIdx.x) return;
  int sum = 0;
  for (int lane = 0; lane < count; ++lane) sum += terms[lane];
  *total = sum;
}

CHECKED(one_lane_reads_what_its_wavefront_wrote_to_global_memory) {
  int* total = zeros<int>(1);
  sumThroughGlobalMemory<<<1, 64>>>(zeros<int>(64), 64, total);
  finish();
  EXPECT(*total, 63 * 32);
}

__global__ void permuteStructs(const int* places, int* out) {
  struct Triple {
    int parts[3];
  };
  __shared__ Triple triples[32];
  triples[threadIdx.x] = {{0, 1, int(threadIdx.x)}};
  __syncthreads();
  triples[places[threadIdx.x]] = triples[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = triples[threadIdx.x].parts[2 + places[31]];
}

CHECKED(a_warp_reads_all_its_structs_before_it_writes_one) {
  int *places = zeros<int>(32), *out = zeros<int>(32);
  finish();
  for (int t = 0; t < 32; ++t) places[t] = 31 - t;
  permuteStructs<<<1, 32>>>(places, out);
  finish();
  for (int t = 0; t < 32; ++t) EXPECT(out[t], 31 - t);
}

__global__ void reverseWithoutBarrier(int* out) {
  __shared__ int memory[128];
  memory[threadIdx.x] = threadIdx.x;
  out[threadIdx.x] = memory[blockDim.x - 1 - threadIdx.x];
}

CHECKED(shared_memory_is_in_step_within_a_wavefront_only) {
  int* out = zeros<int>(128);
  reverseWithoutBarrier<<<1, 64>>>(out);
  finish();
  for (int t = 0; t < 64; ++t) EXPECT(out[t], 63 - t);
  reverseWithoutBarrier<<<1, 128>>>(out);
  finish();
  EXPECT(out[0], 0x5a5a5a5a);
}

__global__ void shuffles(double* out) {
  const int t = threadIdx.x + blockDim.x * threadIdx.y;
  double* row = out + 6 * t;
  row[0] = __shfl_down(t, 1);
  row[1] = __shfl_up(t + 0.5, 3, 32);
  row[2] = __shfl_xor(float(t), 33);
  row[3] = __shfl(t * (1ll << 33), 5, 16);
  row[4] = __lane_id();
  row[5] = __popcll(__ballot(t % 3 == 0));
}

CHECKED(shuffles_span_64_lanes) {
  double* out = zeros<double>(6 * 128);
  shuffles<<<1, dim3(16, 8)>>>(out);
  finish();
  for (int t = 0; t < 128; ++t) {
    const double* row = out + 6 * t;
    EXPECT(row[0], t % 64 == 63 ? t : t + 1);
    EXPECT(row[1], (t % 32 < 3 ? t : t - 3) + 0.5);
    EXPECT(row[2], t ^ 33);
    EXPECT(row[3], (t / 16 * 16 + 5) * (1ll << 33));
    EXPECT(row[4], t % 64);
    EXPECT(row[5], t < 64 ? 22 : 21);
  }
}

__global__ void masked(Mask* out) {
  const int lane = threadIdx.x;
  const Mask half = 0xffffffffull << lane / 32 * 32;
  out[lane] = __shfl_sync(half, lane, 1, 32);
  out[64 + lane] = __match_any_sync(~0ull, lane % 3);
  if (lane >= 40) return;
  out[128 + lane] = __activemask();
  out[192 + lane] = __shfl_down(lane, 1);
}

CHECKED(masks_and_lanes_that_have_left) {
  Mask* out = zeros<Mask>(256);
  masked<<<1, 64>>>(out);
  finish();
  for (int lane = 0; lane < 64; ++lane) {
    EXPECT(out[lane], lane / 32 * 32 + 1);
    EXPECT(out[64 + lane], lanesWhere([&](int other) { return other % 3 == lane % 3; }));
  }
  EXPECT(out[128], (1ull << 40) - 1);
  EXPECT(out[192 + 38], 39);
  EXPECT(out[192 + 39], 0);
}

__global__ void laneMoves(int* out) {
  const int lane = threadIdx.x, value = 100 + lane;
  int* row = out + 8 * lane;
  row[0] = __builtin_amdgcn_update_dpp(-1, value, 0x112, 0xf, 0xf, false);
  row[1] = __builtin_amdgcn_update_dpp(-1, value, 0x101, 0x5, 0xf, true);
  row[2] = __builtin_amdgcn_update_dpp(-1, value, 0x142, 0xa, 0xf, false);
  row[3] = __builtin_amdgcn_mov_dpp(value, 0x1b, 0xf, 0xf, false);
  row[4] = __builtin_amdgcn_ds_swizzle(value, 0x401f);
  row[5] = __builtin_amdgcn_ds_permute((lane + 1) * 4, value);
  row[6] = __builtin_amdgcn_readlane(value, 7);
  if (lane >= 9) row[7] = __builtin_amdgcn_readfirstlane(value);
}

CHECKED(dpp_swizzle_and_permute) {
  int* out = zeros<int>(8 * 64);
  laneMoves<<<1, 64>>>(out);
  finish();
  for (int lane = 0; lane < 64; ++lane) {
    const int* row = out + 8 * lane;
    EXPECT(row[0], lane % 16 < 2 ? -1 : 98 + lane);
    EXPECT(row[1], lane / 16 % 2 ? -1 : lane % 16 == 15 ? 0 : 101 + lane);
    EXPECT(row[2], lane / 16 % 2 ? 99 + lane / 16 * 16 : -1);
    EXPECT(row[3], 100 + (lane ^ 3));
    EXPECT(row[4], 100 + (lane ^ 16));
    EXPECT(row[5], 100 + (lane + 63) % 64);
    EXPECT(row[6], 107);
    EXPECT(row[7], lane >= 9 ? 109 : 0);
  }
}

__global__ void barrierAfterExits(int* out, int live) {
  __shared__ char odd[3];
  extern __shared__ int dynamic[];
  const int t = threadIdx.x;
  if (t >= live) return;
  if (t < 3) odd[t] = t;
  dynamic[t] = t;
  __syncthreads();
  out[t] = dynamic[live - 1 - t] + odd[t % 3];
}

CHECKED(barrier_with_exited_threads) {
  int* out = zeros<int>(256);
  barrierAfterExits<<<1, 256, 256 * sizeof(int)>>>(out, 150);
  finish();
  for (int t = 0; t < 150; ++t) EXPECT(out[t], 149 - t + t % 3);
}

__global__ void barrierVotes(int* out) {
  const int t = threadIdx.x;
  int* row = out + 4 * t;
  row[0] = __syncthreads_count(t % 7 == 0);
  row[1] = __syncthreads_and(t != 70);
  row[2] = __syncthreads_and(t < 5000);
  row[3] = __syncthreads_or(t == 70);
}

CHECKED(barriers_that_vote) {
  int* out = zeros<int>(4 * 1024);
  for (int threads : {1024, 200, 71}) {
    barrierVotes<<<1, threads>>>(out);
    finish();
    for (int t = 0; t < threads; ++t) {
      EXPECT(out[4 * t], (threads + 6) / 7);
      EXPECT(out[4 * t + 1] * 100 + out[4 * t + 2] * 10 + out[4 * t + 3], 11);
    }
  }
}

__device__ __noinline__ Mask vote(bool yes) { return __ballot(yes); }
__device__ __noinline__ Mask voteAtDepth(int depth) { return depth ? voteAtDepth(depth - 1) ^ vote(true) : 0; }
__device__ Mask voteAgainst(bool yes) { return ~__ballot(yes); }
__device__ Mask (*voters[])(bool) = {vote, voteAgainst};

__global__ void voteInCalls(Mask* out) {
  const int lane = threadIdx.x;
  if (lane % 2) out[lane] = vote(lane < 32);
  out[64 + lane] = __ballot(1);
  out[128 + lane] = voteAtDepth(lane % 3);
  out[192 + lane] = voters[lane / 32](true);
}

CHECKED(calls_keep_lanes_together) {
  Mask* out = zeros<Mask>(256);
  voteInCalls<<<1, 64>>>(out);
  finish();
  EXPECT(out[1], 0xaaaaaaaa);
  for (int lane = 0; lane < 64; ++lane) EXPECT(out[64 + lane], ~0ull);
  EXPECT(out[128 + 2], lanesWhere([](int lane) { return lane % 3 == 1; }));
  EXPECT(out[192], 0xffffffff);
  EXPECT(out[255], 0xffffffff);
}

__global__ void jumpIntoLoop(Mask* out, int rounds) {
  const int lane = threadIdx.x;
  int count = 0;
  if (lane % 2) goto second;
first:
  count += __ballot(1) >> lane & 1;
second:
  count += 2 * (__ballot(1) >> lane & 1);
  if (--rounds) goto first;
  out[lane] = count + __popcll(__ballot(1));
}

CHECKED(a_loop_with_two_entries) {
  Mask* out = zeros<Mask>(64);
  jumpIntoLoop<<<1, 64>>>(out, 3);
  finish();
  for (int lane = 0; lane < 64; ++lane) EXPECT(out[lane], 64 + 9 - lane % 2);
}

__global__ void atomics(int* counts, float* sum, double* largest, int* order) {
  __shared__ unsigned ticket;
  const int t = blockIdx.x * blockDim.x + threadIdx.x;
  if (threadIdx.x == 0) ticket = 0;
  __syncthreads();
  atomicAdd(&counts[0], atomicInc(&ticket, 9) == 0);
  atomicMax(&counts[1], t);
  atomicAdd(sum, 0.5f);
  atomicMax(largest, -1.0 + t);
  order[atomicAdd(&counts[2], 1)] += 1;
  for (int seen = 0, assumed = -1; seen != assumed;) assumed = seen, seen = atomicCAS(&counts[3], assumed, assumed + 2);
}

CHECKED(atomics_across_blocks) {
  int *counts = zeros<int>(4), *order = zeros<int>(5000);
  float* sum = zeros<float>(1);
  double* largest = zeros<double>(1);
  atomics<<<50, 100>>>(counts, sum, largest, order);
  finish();
  EXPECT(counts[0], 500);
  EXPECT(counts[1], 4999);
  EXPECT(counts[3], 10000);
  EXPECT(*sum, 2500);
  EXPECT(*largest, 4998);
  for (int i = 0; i < 5000; ++i) EXPECT(order[i], 1);
}

__global__ void lockPerWavefront(int* lock, volatile int* count) {
  if (threadIdx.x % 64) return;
  while (atomicCAS(lock, 0, 1)) {
  }
  *count = *count + 1;
  __threadfence();
  atomicExch(lock, 0);
}

CHECKED(a_spin_lock_between_wavefronts) {
  int* memory = zeros<int>(2);
  lockPerWavefront<<<40, 256>>>(memory, memory + 1);
  finish();
  EXPECT(memory[1], 160);
}

__global__ void rotateAcrossGrid(int* values, int* out) {
  const auto grid = cooperative_groups::this_grid();
  const auto tile = cooperative_groups::tiled_partition<8>(cooperative_groups::this_thread_block());
  const int t = grid.thread_rank();
  values[t] = tile.shfl(t, 0);
  grid.sync();
  out[t] = values[grid.size() - 1 - t];
}

CHECKED(cooperative_launch) {
  int *values = zeros<int>(304 * 64), *out = zeros<int>(304 * 64);
  void* arguments[] = {&values, &out};
  OK(hipLaunchCooperativeKernel((void*)rotateAcrossGrid, 304, 64, arguments, 0, nullptr));
  finish();
  for (int t = 0; t < 304 * 64; ++t) EXPECT(out[t], (304 * 64 - 1 - t) / 8 * 8);
  EXPECT(hipLaunchCooperativeKernel((void*)rotateAcrossGrid, 304 * 33, 64, arguments, 0, nullptr),
         hipErrorCooperativeLaunchTooLarge);
}

__global__ void pollBriefly(volatile int* flag, int* out) {
  int tries = 0;
  while (!*flag && tries < 3000000) ++tries;
  *out = tries;
}

CHECKED(a_bounded_spin_is_no_deadlock) {
  int* memory = zeros<int>(2);
  pollBriefly<<<1, 1>>>(memory, memory + 1);
  finish();
  EXPECT(memory[1], 3000000);
}

__global__ void waitBehindFence(int* flag) {
  if (threadIdx.x == 64) *flag = 1;
  if (threadIdx.x != 0) return;
  while (!*flag) __threadfence();
  flag[1] = 2;
}

CHECKED(a_plain_flag_behind_a_fence) {
  int* memory = zeros<int>(2);
  waitBehindFence<<<1, 128>>>(memory);
  finish();
  EXPECT(memory[1], 2);
}

template <class T, int kCount>
using Vector = T __attribute__((ext_vector_type(kCount)));

__host__ __device__ int leftAt(int row, int k) { return (row * 7 + k * 3) % 11 - 5; }
__host__ __device__ int rightAt(int k, int column) { return (k * 5 + column * 13) % 17 - 8; }

// The layouts are those of AMD's tables: a lane holds kTerms of a row of A and of a column of B, and rows of D in fours.
template <int kSide, int kTerms, class Term, class Sum>
__global__ void multiplyBlocks(Sum* out) {
  const int own = threadIdx.x % kSide, group = threadIdx.x / kSide;
  const auto rowOf = [&](int place) { return kSide == 16 ? 4 * group + place : 8 * (place / 4) + 4 * group + place % 4; };
  Vector<Term, kTerms> a, b;
  for (int k = 0; k < kTerms; ++k) a[k] = leftAt(own, group * kTerms + k), b[k] = rightAt(group * kTerms + k, own);
  Vector<Sum, kSide * kSide / 64> d;
  for (int place = 0; place < kSide * kSide / 64; ++place) d[place] = 100 * rowOf(place) + own;
  if constexpr (kTerms == 1) {
    d = __builtin_amdgcn_mfma_f32_32x32x2f32(a[0], b[0], d, 0, 0, 0);
  } else if constexpr (kTerms == 8) {
    d = __builtin_amdgcn_mfma_i32_16x16x32_i8(__builtin_bit_cast(long, a), __builtin_bit_cast(long, b), d, 0, 0, 0);
  } else if constexpr (__is_same(Term, _Float16)) {
    d = __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, d, 0, 0, 0);
  } else {
    using Bits = Vector<short, 4>;
    d = __builtin_amdgcn_mfma_f32_16x16x16bf16_1k(__builtin_bit_cast(Bits, a), __builtin_bit_cast(Bits, b), d, 0, 0, 0);
  }
  for (int place = 0; place < kSide * kSide / 64; ++place) out[rowOf(place) * kSide + own] = d[place];
}

template <int kSide, int kTerms, class Term, class Sum>
void checkProduct() {
  Sum* out = zeros<Sum>(kSide * kSide);
  multiplyBlocks<kSide, kTerms, Term><<<1, 64>>>(out);
  finish();
  for (int at = 0; at < kSide * kSide; ++at) {
    int sum = 100 * (at / kSide) + at % kSide;
    for (int k = 0; k < 64 / kSide * kTerms; ++k) sum += leftAt(at / kSide, k) * rightAt(k, at % kSide);
    EXPECT(out[at], sum);
  }
}

CHECKED(matrix_cores) {
  checkProduct<16, 4, _Float16, float>();
  checkProduct<16, 4, __bf16, float>();
  checkProduct<16, 8, signed char, int>();
  checkProduct<32, 1, float, float>();
}
