// The portable path for WebAssembly, whose plain SIMD has no fused multiply-add. It gives the bits of one.
//
// The product of two floats is exact in double, so only the sum is rounded before the rounding to float. Rounding twice
// goes wrong only where the sum lands exactly between two floats, and those rare sums take a slower way.
#include "linalg/wasm_lanes.hpp"

namespace jink::linalg {
namespace {

JINK_INLINE v128_t low_pair(v128_t x) { return wasm_f64x2_promote_low_f32x4(x); }
JINK_INLINE v128_t high_pair(v128_t x) { return wasm_f64x2_promote_low_f32x4(wasm_i64x2_shuffle(x, x, 1, 1)); }
JINK_INLINE v128_t to_floats(v128_t low, v128_t high) {
  return wasm_i64x2_shuffle(wasm_f32x4_demote_f64x2_zero(low), wasm_f32x4_demote_f64x2_zero(high), 0, 2);
}

// An inexact sum goes to whichever neighbour has an odd last bit, which is never between two floats.
JINK_INLINE v128_t sum_rounded_to_odd(v128_t product, v128_t c) {
  const v128_t sum = wasm_f64x2_add(product, c);
  const v128_t from_c = wasm_f64x2_sub(sum, product);
  const v128_t error = wasm_f64x2_add(wasm_f64x2_sub(product, wasm_f64x2_sub(sum, from_c)), wasm_f64x2_sub(c, from_c));
  const v128_t outward = wasm_v128_xor(error, wasm_v128_and(sum, wasm_f64x2_const_splat(-0.0)));
  const v128_t too_small = wasm_f64x2_gt(outward, wasm_f64x2_const_splat(0));
  const v128_t too_large = wasm_f64x2_lt(outward, wasm_f64x2_const_splat(0));
  const v128_t truncated = wasm_i64x2_add(sum, too_large);  // A mask is -1.
  return wasm_v128_or(truncated, wasm_u64x2_shr(wasm_v128_or(too_small, too_large), 63));
}

JINK_NOINLINE v128_t fused_near_tie(v128_t a, v128_t b, v128_t c) {
  return to_floats(sum_rounded_to_odd(wasm_f64x2_mul(low_pair(a), low_pair(b)), low_pair(c)),
                   sum_rounded_to_odd(wasm_f64x2_mul(high_pair(a), high_pair(b)), high_pair(c)));
}

struct ExactWasm : WasmLanes {
  static constexpr bool is_tuned = false;

  using Tiles = TileShapes<TileFamily<1, 1>, TileFamily<2, 1>>;
  using WideningTiles = TileShapes<TileFamily<1, 1>>;

  static JINK_INLINE Batch fma(Batch a, Batch b, Batch c) {
    const v128_t low = wasm_f64x2_add(wasm_f64x2_mul(low_pair(a.bits), low_pair(b.bits)), low_pair(c.bits));
    const v128_t high = wasm_f64x2_add(wasm_f64x2_mul(high_pair(a.bits), high_pair(b.bits)), high_pair(c.bits));
    const v128_t sums = to_floats(low, high);

    // On a tie, the 29 bits that a float lacks are a one and then zeros.
    const v128_t tails = wasm_i32x4_shl(wasm_i32x4_shuffle(low, high, 0, 2, 4, 6), 3);
    const v128_t on_tie = wasm_i32x4_eq(tails, wasm_i32x4_const_splat(INT32_MIN));

    // A denormal lacks more bits, so every sum in (0, 2^-126] counts. The addition moves just those doubles' upper
    // words, without their signs, to the bottom of the signed range.
    constexpr int smallest_normal = (1023 - 126) << 21;
    const v128_t heads = wasm_i32x4_shl(wasm_i32x4_shuffle(low, high, 1, 3, 5, 7), 1);
    const v128_t is_tiny = wasm_i32x4_lt(wasm_i32x4_add(heads, wasm_i32x4_const_splat(INT32_MAX)),
                                         wasm_i32x4_const_splat(INT32_MIN + smallest_normal));
    if (wasm_v128_any_true(wasm_v128_or(on_tie, is_tiny))) [[unlikely]] {
      return fused_near_tie(a.bits, b.bits, c.bits);
    }
    return sums;
  }
};

// That multiply-add is long, so only the tiles have it inline.
struct CompactWasm : ExactWasm {
  JINK_NOINLINE static Batch fma(Batch a, Batch b, Batch c) { return ExactWasm::fma(a, b, c); }
};

constexpr Isa make_portable_isa() {
  Isa isa = make_isa<CompactWasm>(IsaId::portable);
  isa.tiles = tile_list<ExactWasm>.tiles;
  set_sparse_tiles<Vector<ExactWasm>, tile_list<ExactWasm>.sparse_panels()>(isa);
  return isa;
}

}  // namespace

constinit const Isa portable_isa = make_portable_isa();

}  // namespace jink::linalg
