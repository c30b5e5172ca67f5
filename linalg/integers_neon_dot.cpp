// NEON with dot products, whose one instruction adds a word's products to each of four sums.
#include "linalg/generic/neon_lanes.hpp"

namespace jink::linalg {
namespace {

// Both factors must be signed, so the inputs are taken less 128.
struct Bytes : NeonLanes {
  static constexpr bool is_ragged = true;
  static constexpr bool recenters = true;
  using Sums = Ints;
  using Weights = int8x16_t;
  using Word = int8x16_t;

  static JINK_INLINE Sums no_sums() { return splat(std::int32_t{0}); }
  static JINK_INLINE Weights load_weights(const std::byte* from) {
    return vld1q_s8(reinterpret_cast<const std::int8_t*>(from));
  }
  static JINK_INLINE Word spread(std::uint32_t word) {
    return veorq_s8(vreinterpretq_s8_u32(vdupq_n_u32(word)), vdupq_n_s8(-128));
  }
  static JINK_INLINE Sums dot(Sums sums, Word inputs, Weights weights) {
    return {vdotq_s32(sums.lanes, inputs, weights)};
  }
  static JINK_INLINE Sums subtract(Sums a, Sums b) { return {vsubq_s32(a.lanes, b.lanes)}; }
};

struct Blocks : NeonLanes {
  static JINK_INLINE Ints dot(Ints sums, Ints low, Ints high, Nibbles weights) {
    return {vdotq_s32(vdotq_s32(sums.lanes, weights.low, bytes_of(low)), weights.high, bytes_of(high))};
  }
};

constexpr NarrowTiles byte_tiles = make_narrow_tiles<IntegerLoop, Bytes, UpTo<1, 2>, UpTo<2, 1>, UpTo<4, 1>>(3);
constexpr NarrowTiles block_tiles = make_narrow_tiles<IntegerBlockLoop, Blocks, UpTo<1, 2>, UpTo<4, 1>>(7);

}  // namespace

constinit const IntegerIsa neon_dot_integers = {.name = "neon dot",
                                                .tiles = {&byte_tiles, &byte_tiles, &neon_short_tiles},
                                                .block_tiles = &block_tiles,
                                                .conversions = &neon_conversions};

}  // namespace jink::linalg
