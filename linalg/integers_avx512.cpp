// AVX-512 VNNI, whose one instruction adds a word's products to each of a panel's sums.
#if defined(__GNUC__) && !defined(__clang__)
// GCC 12 warns about the deliberately undefined vectors inside its own intrinsics.
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>

#include "linalg/generic/conversions.hpp"
#include "linalg/generic/integer_tile.hpp"
#include "linalg/generic/sliding_tile.hpp"

namespace jink::linalg {
namespace {

// With the intrinsics, GCC 12 copies each sum to another register and back.
#if defined(__GNUC__) && !defined(__clang__)
JINK_INLINE __m512i add_bytes(__m512i sums, __m512i unsigned_bytes, __m512i signed_bytes) {
  __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(unsigned_bytes), "v"(signed_bytes));
  return sums;
}
JINK_INLINE __m512i add_shorts(__m512i sums, __m512i a, __m512i b) {
  __asm__("vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
  return sums;
}
#else
JINK_INLINE __m512i add_bytes(__m512i sums, __m512i unsigned_bytes, __m512i signed_bytes) {
  return _mm512_dpbusd_epi32(sums, unsigned_bytes, signed_bytes);
}
JINK_INLINE __m512i add_shorts(__m512i sums, __m512i a, __m512i b) { return _mm512_dpwssd_epi32(sums, a, b); }
#endif

struct Avx512Lanes {
  static constexpr int width = 16;
  using Ints = __m512i;
  using Floats = __m512;

  static JINK_INLINE __mmask16 first(int count) { return static_cast<__mmask16>((1U << count) - 1); }
  static JINK_INLINE __m128i load_bytes(const void* from) { return _mm_loadu_si128(static_cast<const __m128i*>(from)); }

  static JINK_INLINE Ints load(const std::int32_t* from) { return _mm512_loadu_si512(from); }
  static JINK_INLINE Ints widen(const std::uint8_t* from) { return _mm512_cvtepu8_epi32(load_bytes(from)); }
  static JINK_INLINE Ints widen(const std::int8_t* from) { return _mm512_cvtepi8_epi32(load_bytes(from)); }
  static JINK_INLINE void store(std::int32_t* to, Ints x) { _mm512_storeu_si512(to, x); }
  static JINK_INLINE void store(std::int16_t* to, Ints x) {
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), _mm512_cvtepi32_epi16(x));
  }
  static JINK_INLINE void store(std::uint8_t* to, Ints x) {
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to), _mm512_cvtepi32_epi8(x));
  }

  static JINK_INLINE Ints splat(std::int32_t x) { return _mm512_set1_epi32(x); }
  static JINK_INLINE Ints add(Ints a, Ints b) { return _mm512_add_epi32(a, b); }
  static JINK_INLINE Ints multiply(Ints a, Ints b) { return _mm512_mullo_epi32(a, b); }
  static JINK_INLINE Ints multiply_small(Ints a, Ints b) { return _mm512_madd_epi16(a, b); }
  static JINK_INLINE Ints max(Ints a, Ints b) { return _mm512_max_epi32(a, b); }
  static JINK_INLINE Ints bit_and(Ints a, Ints b) { return _mm512_and_si512(a, b); }
  static JINK_INLINE std::int32_t largest(Ints x) { return _mm512_reduce_max_epi32(x); }
  static JINK_INLINE std::int32_t total(Ints x) { return _mm512_reduce_add_epi32(x); }

  static JINK_INLINE Floats load(const float* from) { return _mm512_loadu_ps(from); }
  static JINK_INLINE Floats load(const float* from, int count) { return _mm512_maskz_loadu_ps(first(count), from); }
  static JINK_INLINE void store(float* to, Floats x) { _mm512_storeu_ps(to, x); }
  static JINK_INLINE void store(float* to, Floats x, int count) { _mm512_mask_storeu_ps(to, first(count), x); }

  static JINK_INLINE Floats splat(float x) { return _mm512_set1_ps(x); }
  static JINK_INLINE Floats add(Floats a, Floats b) { return _mm512_add_ps(a, b); }
  static JINK_INLINE Floats multiply(Floats a, Floats b) { return _mm512_mul_ps(a, b); }
  static JINK_INLINE Floats divide(Floats a, Floats b) { return _mm512_div_ps(a, b); }
  static JINK_INLINE Floats clamp(Floats x, Floats low, Floats high) {
    return _mm512_min_ps(high, _mm512_max_ps(low, x));
  }
  static JINK_INLINE Floats without_nan(Floats x) {
    return _mm512_maskz_mov_ps(_mm512_cmp_ps_mask(x, x, _CMP_ORD_Q), x);
  }

  static JINK_INLINE Floats to_floats(Ints x) { return _mm512_cvtepi32_ps(x); }
  static JINK_INLINE Ints round(Floats x) { return _mm512_cvtps_epi32(x); }
  static JINK_INLINE Ints truncate(Floats x) { return _mm512_cvttps_epi32(x); }
  static JINK_INLINE Ints bits(Floats x) { return _mm512_castps_si512(x); }
};

template <bool OfBytes>
struct Words : Avx512Lanes {
  static constexpr bool is_ragged = OfBytes;
  static constexpr bool recenters = false;
  using Sums = Ints;
  using Weights = Ints;
  using Word = Ints;

  static JINK_INLINE Sums no_sums() { return _mm512_setzero_si512(); }
  static JINK_INLINE Weights load_weights(const std::byte* from) { return _mm512_loadu_si512(from); }
  static JINK_INLINE Word spread(std::uint32_t word) { return splat(static_cast<std::int32_t>(word)); }
  static JINK_INLINE Sums dot(Sums sums, Word inputs, Weights weights) {
    return OfBytes ? add_bytes(sums, inputs, weights) : add_shorts(sums, inputs, weights);
  }
};

struct Blocks : Avx512Lanes {
  struct Nibbles {
    Ints low, high;
  };
  static JINK_INLINE Nibbles unpack(const std::byte* from) {
    const Ints both = _mm512_loadu_si512(from), mask = splat(std::int32_t{0x0F0F0F0F});
    return {bit_and(both, mask), bit_and(_mm512_srli_epi32(both, 4), mask)};
  }
  static JINK_INLINE Ints dot(Ints sums, Ints low, Ints high, Nibbles weights) {
    return add_bytes(add_bytes(sums, weights.low, low), weights.high, high);
  }
};

template <bool OfBytes>
constexpr NarrowTiles word_tiles =
    make_narrow_tiles<IntegerLoop, Words<OfBytes>, UpTo<1, 4>, UpTo<2, 4>, UpTo<4, 4>, UpTo<6, 4>, UpTo<8, 3>>(
        0.5F, sliding_integer_tile<Words<OfBytes>, OfBytes ? 4 : 2>);
constexpr NarrowTiles block_tiles = make_narrow_tiles<IntegerBlockLoop, Blocks, UpTo<1, 4>, UpTo<4, 4>>(1.5F);
constexpr Conversions conversions = make_conversions<Avx512Lanes>();

}  // namespace

constinit const IntegerIsa avx512_vnni_integers = {.name = "avx512 vnni",
                                                   .tiles = {&word_tiles<true>, &word_tiles<true>, &word_tiles<false>},
                                                   .block_tiles = &block_tiles,
                                                   .conversions = &conversions};

}  // namespace jink::linalg
