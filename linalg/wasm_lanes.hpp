// WebAssembly's 128-bit vectors, for both of its tables. They differ only in their multiply-add and their tiles. Each
// source file that includes this gets its own copy, compiled with its own flags.
#pragma once

#include <wasm_simd128.h>

#include "linalg/generic/table.hpp"

namespace jink::linalg {
namespace {

// A mask has all bits of a lane set, or none.
struct WasmBatch {
  v128_t bits;

  WasmBatch() = default;
  JINK_INLINE WasmBatch(v128_t lanes) : bits(lanes) {}  // NOLINT(google-explicit-constructor)
  JINK_INLINE explicit WasmBatch(float x) : bits(wasm_f32x4_splat(x)) {}

  static JINK_INLINE WasmBatch load_unaligned(const float* from) { return wasm_v128_load(from); }
  JINK_INLINE void store_unaligned(float* to) const { wasm_v128_store(to, bits); }

  friend JINK_INLINE WasmBatch operator+(WasmBatch a, WasmBatch b) { return wasm_f32x4_add(a.bits, b.bits); }
  friend JINK_INLINE WasmBatch operator-(WasmBatch a, WasmBatch b) { return wasm_f32x4_sub(a.bits, b.bits); }
  friend JINK_INLINE WasmBatch operator*(WasmBatch a, WasmBatch b) { return wasm_f32x4_mul(a.bits, b.bits); }
  friend JINK_INLINE WasmBatch operator/(WasmBatch a, WasmBatch b) { return wasm_f32x4_div(a.bits, b.bits); }
  friend JINK_INLINE WasmBatch operator==(WasmBatch a, WasmBatch b) { return wasm_f32x4_eq(a.bits, b.bits); }
  friend JINK_INLINE WasmBatch operator<(WasmBatch a, WasmBatch b) { return wasm_f32x4_lt(a.bits, b.bits); }
  friend JINK_INLINE WasmBatch operator<=(WasmBatch a, WasmBatch b) { return wasm_f32x4_le(a.bits, b.bits); }
  friend JINK_INLINE WasmBatch operator&(WasmBatch a, WasmBatch b) { return wasm_v128_and(a.bits, b.bits); }
  friend JINK_INLINE WasmBatch operator|(WasmBatch a, WasmBatch b) { return wasm_v128_or(a.bits, b.bits); }
  friend JINK_INLINE WasmBatch operator^(WasmBatch a, WasmBatch b) { return wasm_v128_xor(a.bits, b.bits); }
  friend JINK_INLINE WasmBatch sqrt(WasmBatch a) { return wasm_f32x4_sqrt(a.bits); }
  friend JINK_INLINE WasmBatch select(WasmBatch mask, WasmBatch a, WasmBatch b) {
    return wasm_v128_bitselect(a.bits, b.bits, mask.bits);
  }
};

struct WasmLanes {
  using Batch = WasmBatch;
  static constexpr int width = 4;

  static JINK_INLINE Batch load_first(const float* from, int count) {
    return count == width ? wasm_v128_load(from) : load_few(from, count);
  }

  // These two are out of line, since only a ragged edge needs them and a page pays for every byte of code.
  JINK_NOINLINE static v128_t load_few(const float* from, int count) {
    if (count < 2) return count == 0 ? wasm_i32x4_const_splat(0) : wasm_v128_load32_zero(from);
    const v128_t two = wasm_v128_load64_zero(from);
    return count == 2 ? two : wasm_v128_load32_lane(from + 2, two, 2);
  }
  JINK_NOINLINE static void store_first(float* to, Batch x, int count) {
    if (count == width) return wasm_v128_store(to, x.bits);
    if (count == 1) wasm_v128_store32_lane(to, x.bits, 0);
    if (count > 1) wasm_v128_store64_lane(to, x.bits, 0);
    if (count > 2) wasm_v128_store32_lane(to + 2, x.bits, 2);
  }

  // There is no instruction for halves. Small ones are made by an integer conversion, since denormal floats are slow.
  static JINK_INLINE Batch widen(const std::uint16_t* from) {
    const v128_t half = wasm_u32x4_load16x4(from);
    const v128_t size = wasm_v128_and(half, wasm_i32x4_const_splat(0x7FFF));
    const v128_t moved = wasm_i32x4_add(wasm_i32x4_shl(size, 13), wasm_i32x4_const_splat(0x38000000));
    const v128_t is_infinite_or_nan = wasm_i32x4_gt(size, wasm_i32x4_const_splat(0x7BFF));
    const v128_t normal = wasm_v128_or(moved, wasm_v128_and(is_infinite_or_nan, wasm_i32x4_const_splat(0x7F800000)));
    const v128_t small = wasm_f32x4_mul(wasm_f32x4_convert_i32x4(size), wasm_f32x4_const_splat(0x1p-24F));
    const v128_t sign = wasm_i32x4_shl(wasm_v128_xor(half, size), 16);
    return wasm_v128_or(wasm_v128_bitselect(small, normal, wasm_i32x4_lt(size, wasm_i32x4_const_splat(0x400))), sign);
  }
  static JINK_INLINE Batch widen(const std::int8_t* from) {
    const v128_t shorts = wasm_i16x8_extend_low_i8x16(wasm_v128_load32_zero(from));
    return wasm_f32x4_convert_i32x4(wasm_i32x4_extend_low_i16x8(shorts));
  }
  static JINK_INLINE Batch hold(Batch x) { return x; }

  // These "pseudo" forms are one instruction on x86, and give `b` where either is NaN.
  static JINK_INLINE Batch max(Batch a, Batch b) { return wasm_f32x4_pmax(b.bits, a.bits); }
  static JINK_INLINE Batch min(Batch a, Batch b) { return wasm_f32x4_pmin(b.bits, a.bits); }

  static JINK_INLINE unsigned lane_bits(Batch mask) { return wasm_i32x4_bitmask(mask.bits); }
  static JINK_INLINE Batch from_bits(std::uint32_t x) { return wasm_u32x4_splat(x); }
  static JINK_INLINE Batch add_bits(Batch a, Batch b) { return wasm_i32x4_add(a.bits, b.bits); }
  template <int Bits>
  static JINK_INLINE Batch shift_left(Batch x) {
    return wasm_i32x4_shl(x.bits, Bits);
  }
  template <int Bits>
  static JINK_INLINE Batch shift_right(Batch x) {
    return wasm_u32x4_shr(x.bits, Bits);
  }

  template <int Distance>
  static JINK_INLINE Batch swap(Batch x) {
    return wasm_i32x4_shuffle(x.bits, x.bits, Distance, 1 ^ Distance, 2 ^ Distance, 3 ^ Distance);
  }
  static JINK_INLINE void interleave(Batch a, Batch b, Batch& low, Batch& high) {
    low = wasm_i32x4_shuffle(a.bits, b.bits, 0, 4, 1, 5);
    high = wasm_i32x4_shuffle(a.bits, b.bits, 2, 6, 3, 7);
  }
};

}  // namespace

}  // namespace jink::linalg
