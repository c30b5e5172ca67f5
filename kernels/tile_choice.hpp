// The cost model that picks a tile for a product.
#pragma once

#include <cstdint>

#include "linalg/isa.hpp"

namespace jink::kernels {

struct ProductShape {
  linalg::WeightType weights;
  std::int64_t rows;
  int panels;
  int depth;  // The whole of K.
  int most_tile_rows = linalg::max_tile_rows;
};

// The smallest tile with exactly these panels and at least these rows, which must not exceed some one tile's.
inline const linalg::Tile& fitting_tile(const linalg::Isa& isa, linalg::WeightType weights, int rows, int panels) {
  return isa.tiles[isa.fitting_tile[static_cast<int>(weights)][rows - 1][panels - 1]];
}

// An estimate for covering the product with `tile`, and its ragged edges with the smaller tiles that fit them.
float product_cycles(const linalg::Isa& isa, const linalg::Tile& tile, const ProductShape& shape);

float dots_cycles(const linalg::Isa& isa, const ProductShape& shape, int columns);

const linalg::Tile& choose_tile(const linalg::Isa& isa, const ProductShape& shape);

inline constexpr int max_block_rows = 96;

// How a plan cuts a product: a matmul Binding's `variant`. A unit is one block of rows by one tile's panels.
struct Cut {
  std::uint8_t tile_rows;
  std::uint8_t tile_panels;
  std::uint8_t block_rows;
  bool columns_outermost;  // Passes over the weights once, and over the input many times.
};

Cut cut_product(const linalg::Tile& tile, const ProductShape& shape);

}  // namespace jink::kernels
