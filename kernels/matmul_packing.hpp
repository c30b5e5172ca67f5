// Lays weights out as `matmul` and `depthwise` read them, on every instruction set.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/type.hpp"
#include "linalg/isa.hpp"

namespace jink::kernels {

// What the tiles for a weight type read.
constexpr Type element_type(linalg::WeightType weights) {
  constexpr Type types[linalg::weight_type_count] = {Type::f32, Type::f16, Type::i8};
  return types[static_cast<int>(weights)];
}

// A matrix [K, N] whose element [k][n] is data[k_offsets[k] + n * column_stride]. Its type is f32, f16 or i8.
struct WeightMatrix {
  const std::byte* data;
  Type type;
  std::span<const std::int64_t> k_offsets;
  std::int64_t columns;
  std::int64_t column_stride;
};

// The elements from one panel to the next: `depth` rows, and one more where panels would share their cache sets.
std::int64_t panel_stride(std::int64_t depth, Type type);

// For tiles: to[n / 16 * panel_stride + k * 16 + n % 16] = matrix[k][n]. The rest of `to` should be zero, and stays so.
void pack_panels(std::byte* to, const WeightMatrix& matrix);

// The elements from one column to the next: `depth`, rounded up to whole panels.
std::int64_t column_stride(std::int64_t depth);

// For dot products, of f32: to[n * column_stride + k] = matrix[k][n]. The rest of `to` should be zero, and stays so.
void pack_columns(std::byte* to, const WeightMatrix& matrix);

}  // namespace jink::kernels
