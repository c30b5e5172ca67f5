// AVX-VNNI, whose one instruction adds a word's products to each of eight sums.
#include "linalg/generic/avx2_lanes.hpp"

namespace jink::linalg {
namespace {

// With the intrinsics, GCC 12 copies each sum to another register and back.
#if defined(__GNUC__) && !defined(__clang__)
JINK_INLINE __m256i add_bytes(__m256i sums, __m256i unsigned_bytes, __m256i signed_bytes) {
  __asm__("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums) : "x"(unsigned_bytes), "x"(signed_bytes));
  return sums;
}
JINK_INLINE __m256i add_shorts(__m256i sums, __m256i a, __m256i b) {
  __asm__("%{vex%} vpdpwssd %2, %1, %0" : "+x"(sums) : "x"(a), "x"(b));
  return sums;
}
#else
JINK_INLINE __m256i add_bytes(__m256i sums, __m256i unsigned_bytes, __m256i signed_bytes) {
  return _mm256_dpbusd_avx_epi32(sums, unsigned_bytes, signed_bytes);
}
JINK_INLINE __m256i add_shorts(__m256i sums, __m256i a, __m256i b) { return _mm256_dpwssd_avx_epi32(sums, a, b); }
#endif

struct Bytes : Avx2Words<true> {
  static JINK_INLINE Sums dot(Sums sums, Word inputs, Weights weights) { return add_bytes(sums, inputs, weights); }
};

struct Shorts : Avx2Words<false> {
  static JINK_INLINE Sums dot(Sums sums, Word inputs, Weights weights) { return add_shorts(sums, inputs, weights); }
};

struct Blocks : Avx2Lanes {
  static JINK_INLINE Ints dot(Ints sums, Ints low, Ints high, Nibbles weights) {
    return add_bytes(add_bytes(sums, weights.low, low), weights.high, high);
  }
};

template <class Product>
constexpr NarrowTiles word_tiles =
    make_narrow_tiles<IntegerLoop, Product, UpTo<1, 4>, UpTo<2, 2>, UpTo<4, 1>, UpTo<6, 1>>(1);
constexpr NarrowTiles block_tiles = make_narrow_tiles<IntegerBlockLoop, Blocks, UpTo<1, 2>, UpTo<4, 1>>(3);

}  // namespace

constinit const IntegerIsa avx2_vnni_integers = {.name = "avx2 vnni",
                                                 .tiles = {&word_tiles<Bytes>, &word_tiles<Bytes>, &word_tiles<Shorts>},
                                                 .block_tiles = &block_tiles,
                                                 .conversions = &avx2_conversions};

}  // namespace jink::linalg
