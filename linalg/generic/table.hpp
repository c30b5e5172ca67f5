// Fills an instruction set's table from the generic loops.
#pragma once

// With this, xxHash's functions are static and use the vectors that the source file is compiled for.
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "linalg/generic/block_tile.hpp"
#include "linalg/generic/cells.hpp"
#include "linalg/generic/dots.hpp"
#include "linalg/generic/lines.hpp"
#include "linalg/generic/maps.hpp"
#include "linalg/generic/moves.hpp"
#include "linalg/generic/sliding_tile.hpp"
#include "linalg/generic/tile.hpp"
#include "linalg/generic/vector.hpp"
#include "linalg/generic/windows.hpp"
#include "linalg/generic/winograd.hpp"
#include "linalg/generic/zeros.hpp"
#include "linalg/isa.hpp"
#include "linalg/tile_cost.hpp"

namespace jink::linalg {

// `Arch::Tiles` lists the shapes for f32 weights, and `Arch::WideningTiles` those for f16 and i8.
template <class Arch>
struct TileList {
  using V = Vector<Arch>;
  static constexpr int count = Arch::Tiles::count + 2 * Arch::WideningTiles::count;
  Tile tiles[count] = {};

  // As wide as the tiles of one row, which come first.
  constexpr int sparse_panels() const {
    int panels = 0;
    while (panels < max_sparse_panels && tiles[panels].rows == 1) ++panels;
    return panels;
  }

  constexpr TileList() {
    Tile* next = Arch::Tiles::template list<V, float>(tiles, WeightType::f32);
    next = Arch::WideningTiles::template list<V, std::uint16_t>(next, WeightType::f16);
    Arch::WideningTiles::template list<V, std::int8_t>(next, WeightType::i8);
    for (Tile& tile : tiles) estimate_cycles(tile, V::width, V::is_tuned);
  }
};

template <class Arch>
constexpr TileList<Arch> tile_list;

template <class V, int Panels>
constexpr void set_sparse_tiles(Isa& isa) {
  if constexpr (Panels > 1) set_sparse_tiles<V, Panels - 1>(isa);
  isa.sparse_tiles[Panels - 1] = TileLoop<V, float, 1, Panels, TileKind::sparse>::run;
  isa.sparse_panels = Panels;
}

template <class V, Reduction... Kinds>
constexpr void set_reductions(Isa& isa) {
  ((isa.pool[static_cast<int>(Kinds)] = slide<V, Pooling<V, Kinds>, 4, 1>), ...);
  ((isa.reduce[static_cast<int>(Kinds)] = reduce_lines<V, Kinds>), ...);
}

// The tiles may have vectors of their own.
template <class Arch, class TileArch = Arch>
constexpr Isa make_isa(IsaId id) {
  using V = Vector<Arch>;
  Isa isa{};
  isa.id = id;
  isa.width = V::width;
  isa.tiles = tile_list<TileArch>.tiles;
  isa.tile_count = TileList<TileArch>::count;
  for (int index = isa.tile_count - 1; index >= 0; --index) {  // Each type's tiles are listed by ascending rows.
    const Tile& tile = isa.tiles[index];
    for (int row = 0; row < tile.rows; ++row) {
      isa.fitting_tile[static_cast<int>(tile.weights)][row][tile.panels - 1] = static_cast<std::uint8_t>(index);
    }
  }
  set_sparse_tiles<Vector<TileArch>, tile_list<TileArch>.sparse_panels()>(isa);
  isa.count_zeros = count_zeros<V>;
  isa.list_nonzeros = list_nonzeros<V>;
  if constexpr (V::width == panel_width) isa.sliding_tile = sliding_float_tile<V>;
  isa.dots = dots<V>;
  isa.block_tiles = &block_tiles<V>;
  isa.blend = blend<V>;
  isa.widen_halves = widen_halves<V>;
  set_maps<V>(isa);
  isa.cells[static_cast<int>(Cell::lstm)] = run_cell<V, Cell::lstm>;
  isa.cells[static_cast<int>(Cell::gru)] = run_cell<V, Cell::gru>;
  isa.depthwise = depthwise<V>;
  set_reductions<V, Reduction::sum, Reduction::mean, Reduction::product, Reduction::min, Reduction::max>(isa);
  isa.patch_to_points[0] = patch_to_points<V, 2>;
  isa.patch_to_points[1] = patch_to_points<V, 4>;
  isa.points_to_patch[0] = points_to_patch<V, 2>;
  isa.points_to_patch[1] = points_to_patch<V, 4>;
  isa.softmax = softmax_lines<V>;
  isa.normalize = normalize_lines<V>;
  isa.copy = copy_lines<V>;
  isa.splat = splat_lines<V>;
  isa.transpose = transpose_lines<V>;
  isa.hash = [](const void* data, std::size_t size) -> std::uint64_t { return XXH3_64bits(data, size); };
  return isa;
}

}  // namespace jink::linalg
