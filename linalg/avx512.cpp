// AVX-512F: 32 registers of one panel each.
#if defined(__GNUC__) && !defined(__clang__)
// GCC 12 warns about the deliberately undefined vectors inside its own intrinsics.
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>

#include <xsimd/xsimd.hpp>

#include "linalg/generic/table.hpp"

namespace jink::linalg {
namespace {

struct Avx512 {
  using Batch = xsimd::batch<float, xsimd::avx512f>;
  static constexpr int width = 16;
  static constexpr bool is_tuned = true;

  using Tiles = TileShapes<TileFamily<1, 8>, TileFamily<2, 6>, TileFamily<4, 6>, TileFamily<6, 4>, TileFamily<8, 3>>;
  using WideningTiles = TileShapes<TileFamily<1, 8>, TileFamily<4, 4>, TileFamily<8, 3>>;

  static JINK_INLINE __m512i bits(Batch x) { return _mm512_castps_si512(x); }
  static JINK_INLINE Batch floats(__m512i x) { return _mm512_castsi512_ps(x); }
  static JINK_INLINE __mmask16 first(int count) { return static_cast<__mmask16>((1U << count) - 1); }

  static JINK_INLINE Batch load_first(const float* from, int count) {
    return _mm512_maskz_loadu_ps(first(count), from);
  }
  static JINK_INLINE void store_first(float* to, Batch x, int count) { _mm512_mask_storeu_ps(to, first(count), x); }
  static JINK_INLINE Batch widen(const std::uint16_t* from) {
    return _mm512_cvtph_ps(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(from)));
  }
  static JINK_INLINE Batch widen(const std::int8_t* from) {
    return _mm512_cvtepi32_ps(_mm512_cvtepi8_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from))));
  }
  static JINK_INLINE Batch hold(__m512 x) {
    JINK_HOLD(x);
    return x;
  }

  static JINK_INLINE Batch fma(Batch a, Batch b, Batch c) { return _mm512_fmadd_ps(a, b, c); }
  static JINK_INLINE Batch max(Batch a, Batch b) { return _mm512_max_ps(a, b); }
  static JINK_INLINE Batch min(Batch a, Batch b) { return _mm512_min_ps(a, b); }

  static JINK_INLINE unsigned lane_bits(Batch::batch_bool_type mask) { return mask.data; }
  static JINK_INLINE Batch from_bits(std::uint32_t x) { return floats(_mm512_set1_epi32(static_cast<int>(x))); }
  static JINK_INLINE Batch add_bits(Batch a, Batch b) { return floats(_mm512_add_epi32(bits(a), bits(b))); }
  template <int Bits>
  static JINK_INLINE Batch shift_left(Batch x) {
    return floats(_mm512_slli_epi32(bits(x), Bits));
  }
  template <int Bits>
  static JINK_INLINE Batch shift_right(Batch x) {
    return floats(_mm512_srli_epi32(bits(x), Bits));
  }

  template <int Distance>
  static JINK_INLINE Batch swap(Batch x) {
    if constexpr (Distance == 8) return _mm512_shuffle_f32x4(x, x, 0x4E);
    if constexpr (Distance == 4) return _mm512_shuffle_f32x4(x, x, 0xB1);
    return _mm512_permute_ps(x, Distance == 2 ? 0x4E : 0xB1);
  }
  static JINK_INLINE void interleave(Batch a, Batch b, Batch& low, Batch& high) {
    const __m512i order = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    low = _mm512_permutex2var_ps(a, order, b);
    high = _mm512_permutex2var_ps(a, _mm512_add_epi32(order, _mm512_set1_epi32(8)), b);
  }
};

}  // namespace

constinit const Isa avx512_isa = make_isa<Avx512>(IsaId::avx512);

}  // namespace jink::linalg
