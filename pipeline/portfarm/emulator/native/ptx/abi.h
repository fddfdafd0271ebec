// What the front end and the device folder's ptx_ functions agree on.
#pragma once

#include <stdint.h>

namespace portfarm::ptx {

enum Rounding : uint32_t { kNearest, kToZero, kDown, kUp, kNearestAway };
enum Arithmetic : uint32_t { kAdd, kMultiply, kFuse, kDivide, kRoot };
enum Shuffle : uint32_t { kShuffleUp, kShuffleDown, kButterfly, kByIndex };
enum Reduction : uint32_t { kSum, kLeast, kMost, kAnd, kOr, kXor };

// Which part of a matrix a warp's registers hold. It is cut into bands of rows, and each band into tiles of 8 rows,
// taken down and then across. Four lanes share a row of a tile, and each holds `run` neighbours.
struct Fragment {
  uint32_t rows, columns, run, band;

  struct Place {
    uint32_t row, column;
  };
  constexpr Place place(uint32_t lane, uint32_t element) const {
    const uint32_t tile = element / run % (rows * columns / (32 * run));
    const uint32_t down = band / 8, across = columns / (4 * run);
    return {tile / (down * across) * band + tile % down * 8 + lane / 4,
            (tile / down % across * 4 + lane % 4) * run + element % run};
  }
};

// A barrier in shared memory. The phase is the top bit, where the front end puts a parity.
struct BarrierObject {
  uint64_t due : 21, expected : 21;
  int64_t bytes : 21;
  uint64_t phase : 1;
};

// A fetch from a texture, or an access to a surface.
struct Lookup {
  enum Kind : uint32_t { kSample, kFetch, kGatherRed, kGatherGreen, kGatherBlue, kGatherAlpha, kTrap, kClamp, kZero };
  Kind kind;
  uint32_t dimensions, isCube, layer;
  uint32_t place[3];  // Floats to sample or gather, and otherwise integers.
  uint32_t channels[4];
};

// The cuda folder's services.
#pragma GCC visibility push(default)
extern "C" {
void portfarm_texture(uint64_t texture, Lookup* lookup);
// Moves `bytes` between the surface and the lookup's channels.
void portfarm_surface(uint64_t surface, Lookup* lookup, uint32_t bytes, bool writes);
// Both return what was there before.
uint64_t portfarm_update_barrier(BarrierObject* barrier, int32_t due, int32_t expected, int32_t bytes);
uint16_t portfarm_add_bf16(uint16_t* address, uint16_t addend);
}
#pragma GCC visibility pop

}  // namespace portfarm::ptx
