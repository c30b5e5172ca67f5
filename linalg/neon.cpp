// AArch64 NEON: 32 registers of a quarter of a panel each.
#include <arm_neon.h>

#include <cstring>
#include <xsimd/xsimd.hpp>

#include "linalg/generic/table.hpp"

namespace jink::linalg {
namespace {

// xsimd divides floats and takes their roots from NEON's estimates, which are not exactly rounded.
struct ExactBatch : xsimd::batch<float, xsimd::neon64> {
  using batch::batch;
  ExactBatch() = default;
  JINK_INLINE ExactBatch(batch lanes) : batch(lanes) {}

  friend JINK_INLINE ExactBatch operator/(ExactBatch a, ExactBatch b) { return vdivq_f32(a, b); }
  friend JINK_INLINE ExactBatch sqrt(ExactBatch a) { return vsqrtq_f32(a); }
};

struct Neon {
  using Batch = ExactBatch;
  static constexpr int width = 4;
  static constexpr bool is_tuned = true;

  using Tiles = TileShapes<TileFamily<1, 4>, TileFamily<2, 3>, TileFamily<3, 2>, TileFamily<4, 1>, TileFamily<5, 1>>;
  using WideningTiles = TileShapes<TileFamily<1, 4>, TileFamily<2, 2>, TileFamily<4, 1>>;

  static JINK_INLINE uint32x4_t bits(Batch x) { return vreinterpretq_u32_f32(x); }
  static JINK_INLINE Batch floats(uint32x4_t x) { return vreinterpretq_f32_u32(x); }

  static JINK_INLINE Batch load_first(const float* from, int count) {
    if (count == width) return vld1q_f32(from);
    float32x4_t x = vdupq_n_f32(0);
    if (count > 0) x = vld1q_lane_f32(from, x, 0);
    if (count > 1) x = vld1q_lane_f32(from + 1, x, 1);
    if (count > 2) x = vld1q_lane_f32(from + 2, x, 2);
    return x;
  }
  static JINK_INLINE void store_first(float* to, Batch x, int count) {
    if (count == width) return vst1q_f32(to, x);
    if (count > 0) vst1q_lane_f32(to, x, 0);
    if (count > 1) vst1q_lane_f32(to + 1, x, 1);
    if (count > 2) vst1q_lane_f32(to + 2, x, 2);
  }
  static JINK_INLINE Batch widen(const std::uint16_t* from) {
    return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(from)));
  }
  static JINK_INLINE Batch widen(const std::int8_t* from) {
    std::int32_t four = 0;
    std::memcpy(&four, from, sizeof four);
    return vcvtq_f32_s32(vmovl_s16(vget_low_s16(vmovl_s8(vreinterpret_s8_s32(vdup_n_s32(four))))));
  }
  static JINK_INLINE Batch hold(Batch x) { return x; }

  static JINK_INLINE Batch fma(Batch a, Batch b, Batch c) { return vfmaq_f32(c, a, b); }
  static JINK_INLINE Batch max(Batch a, Batch b) { return vmaxq_f32(a, b); }
  static JINK_INLINE Batch min(Batch a, Batch b) { return vminq_f32(a, b); }

  static JINK_INLINE unsigned lane_bits(uint32x4_t mask) {
    static constexpr std::uint32_t values[width] = {1, 2, 4, 8};
    return vaddvq_u32(vandq_u32(mask, vld1q_u32(values)));
  }
  static JINK_INLINE Batch from_bits(std::uint32_t x) { return floats(vdupq_n_u32(x)); }
  static JINK_INLINE Batch add_bits(Batch a, Batch b) { return floats(vaddq_u32(bits(a), bits(b))); }
  template <int Bits>
  static JINK_INLINE Batch shift_left(Batch x) {
    return floats(vshlq_n_u32(bits(x), Bits));
  }
  template <int Bits>
  static JINK_INLINE Batch shift_right(Batch x) {
    return floats(vshrq_n_u32(bits(x), Bits));
  }

  template <int Distance>
  static JINK_INLINE Batch swap(Batch x) {
    if constexpr (Distance == 2) return vextq_f32(x, x, 2);
    return vrev64q_f32(x);
  }
  static JINK_INLINE void interleave(Batch a, Batch b, Batch& low, Batch& high) {
    low = vzip1q_f32(a, b);
    high = vzip2q_f32(a, b);
  }
};

}  // namespace

constinit const Isa neon_isa = make_isa<Neon>(IsaId::neon);

}  // namespace jink::linalg
