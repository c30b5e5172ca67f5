// The portable path for the target's baseline, which on x86 has no fused multiply-add.
#include "linalg/generic/portable.hpp"

#if defined(__x86_64__) || defined(_M_X64)
#include <emmintrin.h>
#endif

namespace jink::linalg {
namespace {

#if defined(__x86_64__) || defined(_M_X64)

// The product of two floats is exact in double, so only the sum is rounded before the rounding to float. Rounding twice
// goes wrong only where the sum lands exactly between two floats. There, the sum's own error says which side it is on,
// and the sum moves one step that way.
JINK_INLINE __m128d sum_off_tie(__m128d product, __m128d c) {
  const __m128d sum = _mm_add_pd(product, c);
  const __m128d from_c = _mm_sub_pd(sum, product);
  const __m128d error = _mm_add_pd(_mm_sub_pd(product, _mm_sub_pd(sum, from_c)), _mm_sub_pd(c, from_c));
  const __m128d outward = _mm_xor_pd(error, _mm_and_pd(sum, _mm_set1_pd(-0.0)));
  const __m128i away = _mm_castpd_si128(_mm_cmpgt_pd(outward, _mm_setzero_pd()));
  const __m128i back = _mm_castpd_si128(_mm_cmplt_pd(outward, _mm_setzero_pd()));

  // Rounds to odd, so that the other lane cannot move onto a tie. A mask is -1.
  const __m128i truncated = _mm_add_epi64(_mm_castpd_si128(sum), back);
  return _mm_castsi128_pd(_mm_or_si128(truncated, _mm_srli_epi64(_mm_or_si128(away, back), 63)));
}

JINK_INLINE __m128d low_pair(__m128 x) { return _mm_cvtps_pd(x); }
JINK_INLINE __m128d high_pair(__m128 x) { return _mm_cvtps_pd(_mm_movehl_ps(x, x)); }
JINK_INLINE __m128 to_floats(__m128d low, __m128d high) { return _mm_movelh_ps(_mm_cvtpd_ps(low), _mm_cvtpd_ps(high)); }

JINK_NOINLINE __m128 fused_near_tie(__m128d low_product, __m128d high_product, __m128 c) {
  return to_floats(sum_off_tie(low_product, low_pair(c)), sum_off_tie(high_product, high_pair(c)));
}

JINK_INLINE __m128 fused_floats(__m128 a, __m128 b, __m128 c) {
  const __m128d low_product = _mm_mul_pd(low_pair(a), low_pair(b));
  const __m128d high_product = _mm_mul_pd(high_pair(a), high_pair(b));
  const __m128d low = _mm_add_pd(low_product, low_pair(c));
  const __m128d high = _mm_add_pd(high_product, high_pair(c));

  // On a tie, the 29 bits that a float lacks are a one and then zeros.
  const __m128i tails = _mm_castps_si128(_mm_shuffle_ps(_mm_castpd_ps(low), _mm_castpd_ps(high), 0x88));
  if (_mm_movemask_epi8(_mm_cmpeq_epi32(_mm_slli_epi32(tails, 3), _mm_set1_epi32(INT32_MIN))) != 0) [[unlikely]] {
    return fused_near_tie(low_product, high_product, c);
  }
  return to_floats(low, high);
}

JINK_INLINE Lanes fused(Lanes a, Lanes b, Lanes c) {
  const auto vector = [](Lanes x) { return __builtin_bit_cast(__m128, x); };
  return __builtin_bit_cast(Lanes, fused_floats(vector(a), vector(b), vector(c)));
}

// That is twenty instructions, so only the tiles get copies of it.
JINK_NOINLINE Lanes fused_by_call(Lanes a, Lanes b, Lanes c) { return fused(a, b, c); }

struct TileArch : Portable<fused> {
  using Tiles = TileShapes<TileFamily<1, 1>, TileFamily<2, 1>>;
};
using Arch = Portable<fused_by_call>;

#else

JINK_INLINE Lanes fused(Lanes a, Lanes b, Lanes c) {
  return Lanes::each([&](int i) { return std::fma(a.at[i], b.at[i], c.at[i]); });
}

using TileArch = Portable<fused>;
using Arch = TileArch;

#endif

}  // namespace

constinit const Isa portable_isa = make_isa<Arch, TileArch>(IsaId::portable);

}  // namespace jink::linalg
