// AVX2, whose products come in pairs: of 16-bit numbers into 32 bits, or of bytes into 16 bits, which may saturate.
#include "linalg/generic/avx2_lanes.hpp"
#include "linalg/generic/conversions.hpp"

namespace jink::linalg {
namespace {

// The sum is held, or else the compiler puts off the additions and runs out of registers.
JINK_INLINE __m256i add_pairs(__m256i sums, __m256i a, __m256i b) {
  sums = _mm256_add_epi32(sums, _mm256_madd_epi16(a, b));
  JINK_HOLD(sums);
  return sums;
}

struct Shorts : Avx2Words<false> {
  static JINK_INLINE Sums dot(Sums sums, Word inputs, Weights weights) { return add_pairs(sums, inputs, weights); }
};

struct PairedBytes : Avx2Words<true> {
  static JINK_INLINE Sums dot(Sums sums, Word inputs, Weights weights) {
    return add_pairs(sums, _mm256_maddubs_epi16(inputs, weights), _mm256_set1_epi16(1));
  }
};

// With any weights, the even and the odd bytes are multiplied as 16-bit numbers.
struct Bytes : Avx2Words<true> {
  struct Halves {
    Ints even, odd;
  };
  using Weights = Halves;
  using Word = Halves;

  static JINK_INLINE Weights load_weights(const std::byte* from) {
    const Ints bytes = load_bytes(from);
    return {_mm256_srai_epi16(_mm256_slli_epi16(bytes, 8), 8), _mm256_srai_epi16(bytes, 8)};
  }
  static JINK_INLINE Word spread(std::uint32_t word) {
    const Ints bytes = Avx2Words::spread(word);
    return {bit_and(bytes, _mm256_set1_epi16(0xff)), _mm256_srli_epi16(bytes, 8)};
  }
  static JINK_INLINE Sums dot(Sums sums, Word inputs, Weights weights) {
    return add_pairs(add_pairs(sums, inputs.even, weights.even), inputs.odd, weights.odd);
  }
};

struct Blocks : Avx2Lanes {
  static JINK_INLINE Ints dot(Ints sums, Ints low, Ints high, Nibbles weights) {
    const Ints fours =
        _mm256_add_epi16(_mm256_maddubs_epi16(weights.low, low), _mm256_maddubs_epi16(weights.high, high));
    return add_pairs(sums, fours, _mm256_set1_epi16(1));
  }
};

constexpr NarrowTiles byte_tiles = make_narrow_tiles<IntegerLoop, Bytes, UpTo<1, 2>, UpTo<4, 1>>(3);
constexpr NarrowTiles paired_byte_tiles =
    make_narrow_tiles<IntegerLoop, PairedBytes, UpTo<1, 3>, UpTo<2, 1>, UpTo<4, 1>, UpTo<5, 1>>(2);
constexpr NarrowTiles short_tiles =
    make_narrow_tiles<IntegerLoop, Shorts, UpTo<1, 3>, UpTo<2, 2>, UpTo<4, 1>, UpTo<6, 1>>(1.3F);
constexpr NarrowTiles block_tiles = make_narrow_tiles<IntegerBlockLoop, Blocks, UpTo<1, 2>, UpTo<3, 1>>(4);

}  // namespace

constinit const Conversions avx2_conversions = make_conversions<Avx2Lanes>();

constinit const IntegerIsa avx2_integers = {.name = "avx2",
                                            .tiles = {&byte_tiles, &paired_byte_tiles, &short_tiles},
                                            .block_tiles = &block_tiles,
                                            .conversions = &avx2_conversions};

}  // namespace jink::linalg
