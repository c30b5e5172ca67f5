// NEON's lanes for conversions.hpp and integer_tile.hpp. Each source file that includes this gets its own copy.
#pragma once

#include <arm_neon.h>

#include <cstring>

#include "linalg/generic/integer_tile.hpp"

namespace jink::linalg {
namespace {

struct NeonLanes {
  static constexpr int width = 4;

  // Structs, because MSVC's vector types are all one type and cannot be told apart by overloads.
  struct Ints {
    int32x4_t lanes;
  };
  struct Floats {
    float32x4_t lanes;
  };

  static JINK_INLINE int8x8_t load_word(const void* from) {
    std::int32_t word = 0;
    std::memcpy(&word, from, sizeof word);
    return vreinterpret_s8_s32(vdup_n_s32(word));
  }

  static JINK_INLINE Ints load(const std::int32_t* from) { return {vld1q_s32(from)}; }
  static JINK_INLINE Ints widen(const std::uint8_t* from) {
    return {vmovl_s16(vget_low_s16(vreinterpretq_s16_u16(vmovl_u8(vreinterpret_u8_s8(load_word(from))))))};
  }
  static JINK_INLINE Ints widen(const std::int8_t* from) {
    return {vmovl_s16(vget_low_s16(vmovl_s8(load_word(from))))};
  }
  static JINK_INLINE void store(std::int32_t* to, Ints x) { vst1q_s32(to, x.lanes); }
  static JINK_INLINE void store(std::int16_t* to, Ints x) { vst1_s16(to, vmovn_s32(x.lanes)); }
  static JINK_INLINE void store(std::uint8_t* to, Ints x) {
    const int16x4_t halves = vmovn_s32(x.lanes);
    const std::int32_t word = vget_lane_s32(vreinterpret_s32_s8(vmovn_s16(vcombine_s16(halves, halves))), 0);
    std::memcpy(to, &word, sizeof word);
  }

  static JINK_INLINE Ints splat(std::int32_t x) { return {vdupq_n_s32(x)}; }
  static JINK_INLINE Ints add(Ints a, Ints b) { return {vaddq_s32(a.lanes, b.lanes)}; }
  static JINK_INLINE Ints multiply(Ints a, Ints b) { return {vmulq_s32(a.lanes, b.lanes)}; }
  static JINK_INLINE Ints multiply_small(Ints a, Ints b) { return multiply(a, b); }
  static JINK_INLINE Ints max(Ints a, Ints b) { return {vmaxq_s32(a.lanes, b.lanes)}; }
  static JINK_INLINE Ints bit_and(Ints a, Ints b) { return {vandq_s32(a.lanes, b.lanes)}; }
  static JINK_INLINE std::int32_t largest(Ints x) { return vmaxvq_s32(x.lanes); }
  static JINK_INLINE std::int32_t total(Ints x) { return vaddvq_s32(x.lanes); }

  static JINK_INLINE Floats load(const float* from) { return {vld1q_f32(from)}; }
  static JINK_INLINE void store(float* to, Floats x) { vst1q_f32(to, x.lanes); }
  // These two take from one to three lanes.
  static JINK_INLINE Floats load(const float* from, int count) {
    float32x4_t x = vld1q_lane_f32(from, vdupq_n_f32(0), 0);
    if (count > 1) x = vld1q_lane_f32(from + 1, x, 1);
    if (count > 2) x = vld1q_lane_f32(from + 2, x, 2);
    return {x};
  }
  static JINK_INLINE void store(float* to, Floats x, int count) {
    vst1q_lane_f32(to, x.lanes, 0);
    if (count > 1) vst1q_lane_f32(to + 1, x.lanes, 1);
    if (count > 2) vst1q_lane_f32(to + 2, x.lanes, 2);
  }

  static JINK_INLINE Floats splat(float x) { return {vdupq_n_f32(x)}; }
  static JINK_INLINE Floats add(Floats a, Floats b) { return {vaddq_f32(a.lanes, b.lanes)}; }
  static JINK_INLINE Floats multiply(Floats a, Floats b) { return {vmulq_f32(a.lanes, b.lanes)}; }
  static JINK_INLINE Floats divide(Floats a, Floats b) { return {vdivq_f32(a.lanes, b.lanes)}; }
  static JINK_INLINE Floats clamp(Floats x, Floats low, Floats high) {
    return {vminq_f32(vmaxq_f32(x.lanes, low.lanes), high.lanes)};
  }
  static JINK_INLINE Floats without_nan(Floats x) { return x; }  // It passes the clamp, and converts to 0.

  static JINK_INLINE Floats to_floats(Ints x) { return {vcvtq_f32_s32(x.lanes)}; }
  static JINK_INLINE Ints round(Floats x) { return {vcvtnq_s32_f32(x.lanes)}; }
  static JINK_INLINE Ints truncate(Floats x) { return {vcvtq_s32_f32(x.lanes)}; }
  static JINK_INLINE Ints bits(Floats x) { return {vreinterpretq_s32_f32(x.lanes)}; }

  struct Nibbles {
    int8x16_t low, high;
  };
  static JINK_INLINE Nibbles unpack(const std::byte* from) {
    const uint8x16_t both = vld1q_u8(reinterpret_cast<const std::uint8_t*>(from));
    return {vreinterpretq_s8_u8(vandq_u8(both, vdupq_n_u8(0xF))), vreinterpretq_s8_u8(vshrq_n_u8(both, 4))};
  }
  static JINK_INLINE int8x16_t bytes_of(Ints x) { return vreinterpretq_s8_s32(x.lanes); }
};

}  // namespace
}  // namespace jink::linalg
