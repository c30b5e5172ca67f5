// AVX2's lanes for conversions.hpp and integer_tile.hpp. Each source file that includes this gets its own copy.
#pragma once

#include <immintrin.h>

#include "linalg/generic/integer_tile.hpp"

namespace jink::linalg {
namespace {

struct Avx2Lanes {
  static constexpr int width = 8;
  using Ints = __m256i;
  using Floats = __m256;

  static JINK_INLINE Ints load_bytes(const void* from) { return _mm256_loadu_si256(static_cast<const Ints*>(from)); }
  static JINK_INLINE Ints load(const std::int32_t* from) { return load_bytes(from); }
  static JINK_INLINE Ints widen(const std::uint8_t* from) { return _mm256_cvtepu8_epi32(_mm_loadu_si64(from)); }
  static JINK_INLINE Ints widen(const std::int8_t* from) { return _mm256_cvtepi8_epi32(_mm_loadu_si64(from)); }
  static JINK_INLINE void store(std::int32_t* to, Ints x) { _mm256_storeu_si256(reinterpret_cast<Ints*>(to), x); }
  static JINK_INLINE void store(std::int16_t* to, Ints x) {
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to), _mm_packs_epi32(low_half(x), high_half(x)));
  }
  static JINK_INLINE void store(std::uint8_t* to, Ints x) {
    const Ints fours = _mm256_shuffle_epi8(x, _mm256_set1_epi32(0x0c080400));
    _mm_storeu_si64(to, _mm_unpacklo_epi32(low_half(fours), high_half(fours)));
  }

  static JINK_INLINE Ints splat(std::int32_t x) { return _mm256_set1_epi32(x); }
  static JINK_INLINE Ints add(Ints a, Ints b) { return _mm256_add_epi32(a, b); }
  static JINK_INLINE Ints multiply(Ints a, Ints b) { return _mm256_mullo_epi32(a, b); }
  // `a` is from 0 to 127, and `b` fits 16 bits.
  static JINK_INLINE Ints multiply_small(Ints a, Ints b) { return _mm256_madd_epi16(a, b); }
  static JINK_INLINE Ints max(Ints a, Ints b) { return _mm256_max_epi32(a, b); }
  static JINK_INLINE Ints bit_and(Ints a, Ints b) { return _mm256_and_si256(a, b); }

  static JINK_INLINE std::int32_t largest(Ints x) {
    __m128i half = _mm_max_epi32(low_half(x), high_half(x));
    half = _mm_max_epi32(half, _mm_shuffle_epi32(half, 0x4E));
    return _mm_cvtsi128_si32(_mm_max_epi32(half, _mm_shuffle_epi32(half, 0xB1)));
  }
  static JINK_INLINE std::int32_t total(Ints x) {
    __m128i half = _mm_add_epi32(low_half(x), high_half(x));
    half = _mm_add_epi32(half, _mm_shuffle_epi32(half, 0x4E));
    return _mm_cvtsi128_si32(_mm_add_epi32(half, _mm_shuffle_epi32(half, 0xB1)));
  }

  static JINK_INLINE Floats load(const float* from) { return _mm256_loadu_ps(from); }
  static JINK_INLINE Floats load(const float* from, int count) {
    return _mm256_maskload_ps(from, _mm256_cmpgt_epi32(splat(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7)));
  }
  static JINK_INLINE void store(float* to, Floats x) { _mm256_storeu_ps(to, x); }
  // Less than a whole vector, in pieces, because a masked store is microcoded on the Zen 2 of consoles.
  static JINK_INLINE void store(float* to, Floats x, int count) {
    __m128 rest = _mm256_castps256_ps128(x);
    if ((count & 4) != 0) {
      _mm_storeu_ps(to, rest);
      rest = _mm256_extractf128_ps(x, 1);
    }
    if ((count & 2) != 0) {
      _mm_storeu_si64(to + (count & 4), _mm_castps_si128(rest));
      rest = _mm_movehl_ps(rest, rest);
    }
    if ((count & 1) != 0) _mm_store_ss(to + (count & 6), rest);
  }

  static JINK_INLINE Floats splat(float x) { return _mm256_set1_ps(x); }
  static JINK_INLINE Floats add(Floats a, Floats b) { return _mm256_add_ps(a, b); }
  static JINK_INLINE Floats multiply(Floats a, Floats b) { return _mm256_mul_ps(a, b); }
  static JINK_INLINE Floats divide(Floats a, Floats b) { return _mm256_div_ps(a, b); }
  // A NaN in `x` stays.
  static JINK_INLINE Floats clamp(Floats x, Floats low, Floats high) {
    return _mm256_min_ps(high, _mm256_max_ps(low, x));
  }
  static JINK_INLINE Floats without_nan(Floats x) { return _mm256_and_ps(_mm256_cmp_ps(x, x, _CMP_ORD_Q), x); }

  static JINK_INLINE Floats to_floats(Ints x) { return _mm256_cvtepi32_ps(x); }
  static JINK_INLINE Ints round(Floats x) { return _mm256_cvtps_epi32(x); }
  static JINK_INLINE Ints truncate(Floats x) { return _mm256_cvttps_epi32(x); }
  static JINK_INLINE Ints bits(Floats x) { return _mm256_castps_si256(x); }

  struct Nibbles {
    Ints low, high;
  };
  static JINK_INLINE Nibbles unpack(const std::byte* from) {
    const Ints both = load_bytes(from), mask = _mm256_set1_epi8(0xF);
    return {bit_and(both, mask), bit_and(_mm256_srli_epi32(both, 4), mask)};
  }

 private:
  static JINK_INLINE __m128i low_half(Ints x) { return _mm256_castsi256_si128(x); }
  static JINK_INLINE __m128i high_half(Ints x) { return _mm256_extracti128_si256(x, 1); }
};

// What the products share that take words and weights as they lie. Each adds its `dot`.
template <bool IsRagged>
struct Avx2Words : Avx2Lanes {
  static constexpr bool is_ragged = IsRagged;
  static constexpr bool recenters = false;
  using Sums = Ints;
  using Weights = Ints;
  using Word = Ints;

  static JINK_INLINE Sums no_sums() { return _mm256_setzero_si256(); }
  static JINK_INLINE Weights load_weights(const std::byte* from) { return load_bytes(from); }
  static JINK_INLINE Word spread(std::uint32_t word) { return splat(static_cast<std::int32_t>(word)); }
};

}  // namespace
}  // namespace jink::linalg
