// AVX2 with FMA and F16C: 16 registers of half a panel each.
#include <immintrin.h>

#include <xsimd/xsimd.hpp>

#include "linalg/generic/table.hpp"

namespace jink::linalg {
namespace {

struct Avx2 {
  using Batch = xsimd::batch<float, xsimd::avx2>;
  static constexpr int width = 8;
  static constexpr bool is_tuned = true;

  using Tiles = TileShapes<TileFamily<1, 5>, TileFamily<2, 3>, TileFamily<3, 2>, TileFamily<4, 1>, TileFamily<5, 1>,
                           TileFamily<6, 1>>;
  using WideningTiles = TileShapes<TileFamily<1, 4>, TileFamily<2, 2>, TileFamily<4, 1>, TileFamily<6, 1>>;

  static JINK_INLINE __m256i bits(Batch x) { return _mm256_castps_si256(x); }
  static JINK_INLINE Batch floats(__m256i x) { return _mm256_castsi256_ps(x); }

  static JINK_INLINE Batch load_first(const float* from, int count) {
    const __m256i mask = _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    return _mm256_maskload_ps(from, mask);
  }
  // In pieces, because a masked store is microcoded on the Zen 2 of consoles.
  static JINK_INLINE void store_first(float* to, Batch x, int count) {
    if (count == width) return _mm256_storeu_ps(to, x);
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
  static JINK_INLINE Batch widen(const std::uint16_t* from) {
    return _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
  }
  static JINK_INLINE Batch widen(const std::int8_t* from) {
    return _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadu_si64(from)));
  }
  static JINK_INLINE Batch hold(__m256 x) {
    JINK_HOLD(x);
    return x;
  }

  static JINK_INLINE Batch fma(Batch a, Batch b, Batch c) { return _mm256_fmadd_ps(a, b, c); }
  static JINK_INLINE Batch max(Batch a, Batch b) { return _mm256_max_ps(a, b); }
  static JINK_INLINE Batch min(Batch a, Batch b) { return _mm256_min_ps(a, b); }

  static JINK_INLINE unsigned lane_bits(__m256 mask) { return static_cast<unsigned>(_mm256_movemask_ps(mask)); }
  static JINK_INLINE Batch from_bits(std::uint32_t x) { return floats(_mm256_set1_epi32(static_cast<int>(x))); }
  static JINK_INLINE Batch add_bits(Batch a, Batch b) { return floats(_mm256_add_epi32(bits(a), bits(b))); }
  template <int Bits>
  static JINK_INLINE Batch shift_left(Batch x) {
    return floats(_mm256_slli_epi32(bits(x), Bits));
  }
  template <int Bits>
  static JINK_INLINE Batch shift_right(Batch x) {
    return floats(_mm256_srli_epi32(bits(x), Bits));
  }

  template <int Distance>
  static JINK_INLINE Batch swap(Batch x) {
    if constexpr (Distance == 4) return _mm256_permute2f128_ps(x, x, 1);
    return _mm256_permute_ps(x, Distance == 2 ? 0x4E : 0xB1);
  }
  static JINK_INLINE void interleave(Batch a, Batch b, Batch& low, Batch& high) {
    const __m256 first = _mm256_unpacklo_ps(a, b);
    const __m256 second = _mm256_unpackhi_ps(a, b);
    low = _mm256_permute2f128_ps(first, second, 0x20);
    high = _mm256_permute2f128_ps(first, second, 0x31);
  }
};

}  // namespace

constinit const Isa avx2_isa = make_isa<Avx2>(IsaId::avx2);

}  // namespace jink::linalg
