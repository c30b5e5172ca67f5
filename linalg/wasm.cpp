// WebAssembly with relaxed SIMD, whose multiply-add is fused wherever the CPU beneath has such an instruction. The
// tiles are shaped for x86, where a browser has 15 registers of a quarter of a panel each. A tile of three rows would
// spill.
#include "linalg/features.hpp"
#include "linalg/wasm_lanes.hpp"

namespace jink::linalg {
namespace {

struct RelaxedWasm : WasmLanes {
  static constexpr bool is_tuned = true;

  using Tiles = TileShapes<TileFamily<1, 3>, TileFamily<2, 1>>;
  using WideningTiles = TileShapes<TileFamily<1, 2>, TileFamily<2, 1>>;

  static JINK_INLINE Batch fma(Batch a, Batch b, Batch c) { return wasm_f32x4_relaxed_madd(a.bits, b.bits, c.bits); }
};

}  // namespace

constinit const Isa wasm_isa = make_isa<RelaxedWasm>(IsaId::wasm);

// (1 + 2^-12)^2 is 1 + 2^-11 + 2^-24, and a product that is rounded by itself loses the last term.
bool relaxed_multiply_add_is_fused() {
  const volatile float factor = 1 + 0x1p-12F;
  const WasmBatch rest = RelaxedWasm::fma(WasmBatch(factor), WasmBatch(factor), WasmBatch(-1 - 0x1p-11F));
  return wasm_f32x4_extract_lane(rest.bits, 0) == 0x1p-24F;
}

}  // namespace jink::linalg
