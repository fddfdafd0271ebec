// Barriers and operations across a wavefront's lanes, as the CDNA3 instruction set defines them.
#include "device/thread.h"

static inline uint32_t ownLane() { return portfarm_self()->lane; }
static inline bool isActive(const Exchange& lanes, uint32_t lane) {
  return lane < kLanes && (lanes.active >> lane & 1);
}

static inline uint32_t readOrZero(uint32_t value, uint32_t source) {
  const Exchange& lanes = exchange(value);
  portfarm_mark_shuffle(isActive(lanes, source) ? kLanes : source);
  return isActive(lanes, source) ? lanes.values[source] : 0;
}

static inline uint32_t permuteQuad(uint32_t lane, uint32_t selectors) {
  return (lane & ~3u) | (selectors >> 2 * (lane & 3) & 3);
}

// The lane that a DPP control reads, or kLanes where it reads none.
static inline uint32_t dppSource(uint32_t lane, uint32_t control) {
  const uint32_t row = lane & ~15u, column = lane & 15, count = control & 15;
  if (control <= 0xff) return permuteQuad(lane, control);
  switch (control & ~15u) {
    case 0x100: return column + count < 16 ? lane + count : kLanes;  // row_shl
    case 0x110: return column >= count ? lane - count : kLanes;      // row_shr
    case 0x120: return row | ((column - count) & 15);                // row_ror
    case 0x150: return row | count;                                  // row_newbcast
  }
  switch (control) {
    case 0x130: return lane + 1;                  // wave_shl
    case 0x134: return (lane + 1) % kLanes;       // wave_rol
    case 0x138: return lane ? lane - 1 : kLanes;  // wave_shr
    case 0x13c: return (lane - 1) % kLanes;       // wave_ror
    case 0x140: return lane ^ 15;                 // row_mirror
    case 0x141: return lane ^ 7;                  // row_half_mirror
    case 0x142: return row ? row - 1 : kLanes;    // row_bcast:15
    case 0x143: return lane >= 32 ? 31 : kLanes;  // row_bcast:31
  }
  portfarm_gap("this DPP control");
}

extern "C" {

void llvm_amdgcn_s_barrier() { portfarm_wait(kBarrier, 0); }
void llvm_amdgcn_wave_barrier() { exchange(0); }

uint64_t llvm_amdgcn_ballot_i64(bool vote) { return exchange(vote).nonzero; }
uint32_t llvm_amdgcn_ballot_i32(bool vote) { return uint32_t(exchange(vote).nonzero); }
bool llvm_amdgcn_inverse_ballot_i64(uint64_t mask) { return mask >> ownLane() & 1; }

// The matrix cores use every lane's registers, active or not.
uint32_t portfarm_lane_of_whole_wavefront() {
  if (exchange(0).active != ~0ull) portfarm_gap("a matrix product by part of a wavefront");
  return ownLane();
}

uint32_t llvm_amdgcn_mbcnt_lo(uint32_t mask, uint32_t base) {
  const uint32_t lane = ownLane();
  if (mask == ~0u) return base + (lane < 32 ? lane : 32);
  return base + __builtin_popcountll(mask & ((1ull << lane) - 1));
}

uint32_t llvm_amdgcn_mbcnt_hi(uint32_t mask, uint32_t base) {
  const uint32_t lane = ownLane();
  if (mask == ~0u) return base + (lane < 32 ? 0 : lane - 32);
  return base + __builtin_popcountll(uint64_t(mask) << 32 & ((1ull << lane) - 1));
}

uint32_t llvm_amdgcn_readfirstlane(uint32_t value) {
  const Exchange& lanes = exchange(value);
  return lanes.values[__builtin_ctzll(lanes.active)];
}

// The card reads whatever an inactive lane's register holds.
uint32_t llvm_amdgcn_readlane(uint32_t value, uint32_t source) {
  const Exchange& lanes = exchange(value);
  return isActive(lanes, source % kLanes) ? lanes.values[source % kLanes] : 0x01010101u * kPoison;
}

uint32_t llvm_amdgcn_writelane(uint32_t value, uint32_t target, uint32_t old) {
  return ownLane() == target % kLanes ? value : old;
}

uint32_t llvm_amdgcn_ds_bpermute(uint32_t address, uint32_t value) { return readOrZero(value, address / 4 % kLanes); }

// Where several lanes send to one, the highest wins.
uint32_t llvm_amdgcn_ds_permute(uint32_t address, uint32_t value) {
  const Exchange& targets = exchange(address / 4 % kLanes);
  uint32_t source = kLanes;
  for (uint32_t lane = 0; lane < kLanes; ++lane) {
    if (isActive(targets, lane) && targets.values[lane] == ownLane()) source = lane;
  }
  return readOrZero(value, source);
}

uint32_t llvm_amdgcn_ds_swizzle(uint32_t value, uint32_t pattern) {
  const uint32_t lane = ownLane();
  if (pattern >= 0xc000) portfarm_gap("ds_swizzle's rotate and FFT modes");
  if (pattern >= 0x8000) return readOrZero(value, permuteQuad(lane, pattern));
  return readOrZero(value, (lane & 32) | ((((lane & pattern) | pattern >> 5) ^ pattern >> 10) & 31));
}

uint32_t llvm_amdgcn_update_dpp(uint32_t old, uint32_t value, uint32_t control, uint32_t rows, uint32_t banks,
                                bool zeroOutOfBounds) {
  const Exchange& lanes = exchange(value);
  const uint32_t lane = ownLane(), source = dppSource(lane, control);
  if (!(rows >> lane / 16 & 1) || !(banks >> lane % 16 / 4 & 1)) return old;
  if (isActive(lanes, source)) return lanes.values[source];
  return zeroOutOfBounds ? 0 : old;
}

uint32_t llvm_amdgcn_mov_dpp(uint32_t value, uint32_t control, uint32_t rows, uint32_t banks, bool zeroOutOfBounds) {
  return llvm_amdgcn_update_dpp(value, value, control, rows, banks, zeroOutOfBounds);
}
}
