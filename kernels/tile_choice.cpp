#include "kernels/tile_choice.hpp"

#include <algorithm>
#include <span>

#include "kernels/nest.hpp"
#include "linalg/tile_cost.hpp"

namespace jink::kernels {
namespace {

using linalg::Tile;

float tile_cycles(const Tile& tile, int depth) {
  return tile.cycles_per_k * static_cast<float>(depth) + tile.fixed_cycles;
}

}  // namespace

float product_cycles(const linalg::Isa& isa, const Tile& tile, const ProductShape& shape) {
  const std::int64_t whole_tiles = shape.rows / tile.rows;
  const auto last_rows = static_cast<int>(shape.rows % tile.rows);
  const auto column_of_tiles = [&](int panels) {
    const auto cycles = [&](int rows) {
      return tile_cycles(fitting_tile(isa, tile.weights, rows, panels), shape.depth);
    };
    return static_cast<float>(whole_tiles) * cycles(tile.rows) + (last_rows > 0 ? cycles(last_rows) : 0);
  };
  const int whole = shape.panels / tile.panels;
  const int rest = shape.panels % tile.panels;
  return static_cast<float>(whole) * column_of_tiles(tile.panels) + (rest > 0 ? column_of_tiles(rest) : 0);
}

float dots_cycles(const linalg::Isa& isa, const ProductShape& shape, int columns) {
  const float per_vector = isa.id == linalg::IsaId::portable ? linalg::model_core::emulated_fma_cycles
                                                             : 2 / linalg::model_core::loads_per_cycle;
  return static_cast<float>(shape.rows * columns) *
         (8 + per_vector * static_cast<float>(shape.depth) / static_cast<float>(isa.width));
}

const Tile& choose_tile(const linalg::Isa& isa, const ProductShape& shape) {
  const Tile* best = &fitting_tile(isa, shape.weights, 1, 1);
  float least = product_cycles(isa, *best, shape);
  for (const Tile& tile : std::span(isa.tiles, static_cast<std::size_t>(isa.tile_count))) {
    if (tile.weights != shape.weights || tile.panels > shape.panels || tile.rows >= 2 * shape.rows) continue;
    if (tile.rows > shape.most_tile_rows) continue;
    const float cycles = product_cycles(isa, tile, shape);
    if (cycles < least) {
      least = cycles;
      best = &tile;
    }
  }
  return *best;
}

Cut cut_product(const Tile& tile, const ProductShape& shape) {
  const int tiles =
      std::clamp(static_cast<int>(2 * cycles_per_unit / tile_cycles(tile, shape.depth)), 1, max_block_rows / tile.rows);
  constexpr std::int64_t most_cached_weights = 96 << 10;
  const std::int64_t columns = std::int64_t{shape.panels} * linalg::panel_width;
  return {tile.rows, tile.panels, static_cast<std::uint8_t>(tiles * tile.rows),
          columns * shape.depth > most_cached_weights && columns * 4 > shape.rows};
}

}  // namespace jink::kernels
