// Baseline NEON, with widening products.
#include "linalg/generic/conversions.hpp"
#include "linalg/generic/neon_lanes.hpp"

namespace jink::linalg {
namespace {

// Multiplies 16-bit numbers, `Count` to a word, over pairs of registers.
template <int Count>
struct Widening {
  static constexpr int width = 8;
  static constexpr bool is_ragged = Count == word_bytes;
  static constexpr bool recenters = false;
  struct Sums {
    int32x4_t low, high;
  };
  struct Weights {
    int16x8_t at[Count];
  };
  using Word = int16x4_t;

  static JINK_INLINE Sums no_sums() { return {vdupq_n_s32(0), vdupq_n_s32(0)}; }
  template <int K = 0>
  static JINK_INLINE Sums dot(Sums sums, Word inputs, const Weights& weights) {
    sums = {vmlal_lane_s16(sums.low, vget_low_s16(weights.at[K]), inputs, K),
            vmlal_high_lane_s16(sums.high, weights.at[K], inputs, K)};
    if constexpr (K + 1 < Count) sums = dot<K + 1>(sums, inputs, weights);
    return sums;
  }
  static JINK_INLINE void store(std::int32_t* to, Sums sums) {
    vst1q_s32(to, sums.low);
    vst1q_s32(to + 4, sums.high);
  }
};

struct Bytes : Widening<4> {
  static JINK_INLINE Weights load_weights(const std::byte* from) {
    const int8x8x4_t bytes = vld4_s8(reinterpret_cast<const std::int8_t*>(from));
    return {{vmovl_s8(bytes.val[0]), vmovl_s8(bytes.val[1]), vmovl_s8(bytes.val[2]), vmovl_s8(bytes.val[3])}};
  }
  static JINK_INLINE Word spread(std::uint32_t word) {
    return vreinterpret_s16_u16(vget_low_u16(vmovl_u8(vreinterpret_u8_u32(vdup_n_u32(word)))));
  }
};

struct Shorts : Widening<2> {
  static JINK_INLINE Weights load_weights(const std::byte* from) {
    const int16x8x2_t shorts = vld2q_s16(reinterpret_cast<const std::int16_t*>(from));
    return {{shorts.val[0], shorts.val[1]}};
  }
  static JINK_INLINE Word spread(std::uint32_t word) { return vreinterpret_s16_u32(vdup_n_u32(word)); }
};

// Four products of a nibble and a byte fit 16 bits.
struct Blocks : NeonLanes {
  static JINK_INLINE Ints dot(Ints sums, Ints low, Ints high, Nibbles weights) {
    const int16x8_t first = vmlal_s8(vmull_s8(vget_low_s8(weights.low), vget_low_s8(bytes_of(low))),
                                     vget_low_s8(weights.high), vget_low_s8(bytes_of(high)));
    const int16x8_t second = vmlal_high_s8(vmull_high_s8(weights.low, bytes_of(low)), weights.high, bytes_of(high));
    return {vpadalq_s16(sums.lanes, vpaddq_s16(first, second))};
  }
};

constexpr NarrowTiles byte_tiles = make_narrow_tiles<IntegerLoop, Bytes, UpTo<1, 2>, UpTo<4, 1>>(8);
constexpr NarrowTiles block_tiles = make_narrow_tiles<IntegerBlockLoop, Blocks, UpTo<1, 1>, UpTo<4, 1>>(14);

}  // namespace

constinit const Conversions neon_conversions = make_conversions<NeonLanes>();
constinit const NarrowTiles neon_short_tiles =
    make_narrow_tiles<IntegerLoop, Shorts, UpTo<1, 3>, UpTo<2, 2>, UpTo<4, 1>, UpTo<5, 1>>(4);

constinit const IntegerIsa neon_integers = {.name = "neon",
                                            .tiles = {&byte_tiles, &byte_tiles, &neon_short_tiles},
                                            .block_tiles = &block_tiles,
                                            .conversions = &neon_conversions};

}  // namespace jink::linalg
