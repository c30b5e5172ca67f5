#include <doctest/doctest.h>

#include <algorithm>
#include <cstring>
#include <string>

#include "kernels/matmul_packing.hpp"
#include "kernels/type.hpp"
#include "tests/linalg/fixtures.hpp"

namespace jink::test {
namespace {

using namespace linalg;

// Random weights [depth][columns] of the tile's type, packed, beside their values as floats.
struct Weights {
  std::ptrdiff_t size, stride;
  std::vector<float> values;
  GuardedBytes packed;

  Weights(const Tile& tile, int depth, int columns, RandomNumbers& numbers)
      : size(4 >> static_cast<int>(tile.weights)),
        stride(panel_stride(depth, kernels::element_type(tile.weights))),
        packed(static_cast<std::size_t>(tile.panels * stride * size)) {
    std::vector<std::byte> plain;
    const auto add = [&](auto stored, float value) {
      const auto bytes = std::as_bytes(std::span(&stored, 1));
      for (const std::byte byte : bytes) plain.push_back(byte);
      values.push_back(value);
    };
    std::vector<std::int64_t> offsets;
    for (int i = 0; i < depth * columns; ++i) {
      const float value = numbers.next();
      const auto small = static_cast<std::int8_t>(numbers.bits());
      if (i % columns == 0) offsets.push_back(i);
      if (size == 4) add(value, value);
      if (size == 2) add(kernels::to_half(value), kernels::from_half(kernels::to_half(value)));
      if (size == 1) add(small, small);
    }
    kernels::pack_panels(packed.data(), {.data = plain.data(),
                                         .type = kernels::element_type(tile.weights),
                                         .k_offsets = offsets,
                                         .columns = columns,
                                         .column_stride = 1});
  }
};

float activated(float x, const Activation& activation) {
  if (activation.function == Function::clamp) return std::clamp(x, activation.first, activation.second);
  return activation.function == Function::leaky_relu && x < 0 ? x * activation.first : x;
}

// Counts the outputs whose bits differ from the plain formula's.
int wrong_outputs(const Tile& tile, int rows, int columns, RandomNumbers& numbers) {
  const int depth = 1 + numbers.below(4);
  const std::vector<std::int32_t> segments = numbers.below(2) != 0 ? std::vector{0} : std::vector{5, 0, 2};
  const int line = segments[0] + depth;
  const int total_depth = depth * static_cast<int>(segments.size());
  const Weights weights(tile, total_depth, columns, numbers);
  const GuardedFloats input(rows * line, numbers), output(rows * columns, numbers), residual(rows * columns, numbers);
  const GuardedFloats bias(tile.panels * panel_width, numbers), scale(tile.panels * panel_width, numbers);
  const bool has_bias = numbers.below(4) != 0, has_residual = numbers.below(2) != 0, scaled = weights.size == 1;
  const Activation activations[] = {{}, {Function::clamp, 0, 1.5F}, {Function::leaky_relu, 0.1F}};
  const Activation activation = activations[numbers.below(3)];

  std::vector<const float*> inputs, residuals;
  std::vector<float*> outputs;
  for (int row = 0; row < divide_up<int>(rows, tile.rows) * tile.rows; ++row) {
    inputs.push_back(&input[std::min(row, rows - 1) * line]);
    outputs.push_back(&output[std::min(row, rows - 1) * columns]);
    residuals.push_back(&residual[std::min(row, rows - 1) * columns]);
  }
  tile.run({inputs.data(), outputs.data(), has_residual ? residuals.data() : nullptr, rows, segments.data(),
            static_cast<int>(segments.size()), depth, weights.packed.data(), weights.stride * weights.size,
            has_bias ? bias.data() : nullptr, scale.data(), 0, columns, activation});

  int wrong = 0;
  for (int i = 0; i < rows * columns; ++i) {
    const int column = i % columns;
    const float start = has_bias ? bias[column] : 0;
    float sum = scaled ? 0 : start;
    for (int k = 0; k < total_depth; ++k) {
      sum = exact_fma(input[i / columns * line + segments[k / depth] + k % depth], weights.values[k * columns + column],
                      sum);
    }
    if (scaled) sum = exact_fma(sum, scale[column], start);
    if (has_residual) sum += residual[i];
    wrong += !same_bits(output[i], activated(sum + 0.0F, activation));
  }
  return wrong;
}

TEST_CASE("every tile equals the plain formula at every edge size") {
  const FloatMode mode;
  RandomNumbers numbers;
  for (const Isa* isa : available_isas()) {
    for (const Tile& tile : std::span(isa->tiles, static_cast<std::size_t>(isa->tile_count))) {
      int wrong = 0;
      for (int edge = 0; edge < panel_width; ++edge) {
        wrong += wrong_outputs(tile, 1 + edge % (2 * tile.rows), tile.panels * panel_width - edge, numbers);
      }
      INFO(std::string(name_of(isa->id)), " ", int{tile.rows}, "x", tile.panels * panel_width, " of type ",
           static_cast<int>(tile.weights));
      CHECK(wrong == 0);
    }
  }
}

TEST_CASE("every part of a tile has a tile that fits it") {
  for (const Isa* isa : available_isas()) {
    for (const Tile& tile : std::span(isa->tiles, static_cast<std::size_t>(isa->tile_count))) {
      for (int part = 0; part < tile.rows * tile.panels; ++part) {
        const int rows = 1 + part % tile.rows, panels = 1 + part / tile.rows;
        const Tile& fitting = isa->tiles[isa->fitting_tile[static_cast<int>(tile.weights)][rows - 1][panels - 1]];
        REQUIRE((fitting.weights == tile.weights && fitting.panels == panels && fitting.rows >= rows &&
                 fitting.rows <= tile.rows));
      }
    }
  }
}

}  // namespace
}  // namespace jink::test
