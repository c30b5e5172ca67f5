// What the products with whole-number weights share. A step lists the addresses of a block of rows, sums a strip of
// columns with one tile after another, and finishes each tile's sums while they are still in the cache.
#pragma once

#include "kernels/activation.hpp"
#include "kernels/nest.hpp"
#include "linalg/integer_isa.hpp"

namespace jink::kernels {

// Each kernel derives from this and fills it in its `prepare`. The segments' offsets follow, so none may add a field.
struct TiledProduct {
  enum Role : std::uint8_t {
    // These have the M axes, and so an address for each row.
    output,
    input,
    grids,
    residual,
    next_values,  // The output again, quantized for the product that reads it.
    next_grids,
    // These are the same for all rows.
    weights,
    offsets,
    scale,
    bias,
    zeros,
    role_count,
  };
  static constexpr int row_roles = weights;
  static constexpr int most_listed_rows = 72;
  static constexpr int most_sliding_rows = 80;
  static constexpr int most_row_panels = 32;  // For `run_one_row`.

  // A Binding's `variant`. A unit is one block of rows by one strip, or by all strips if the step quantizes its rows.
  struct Strips {
    std::uint16_t panels;
    std::uint16_t block_rows;
  };

  const linalg::IntegerIsa* isa;
  const linalg::NarrowTiles* tiles;
  void (*finish)(const linalg::FinishJob& job);
  void (*quantize_next)(const linalg::QuantizeJob& job) = nullptr;
  float next_levels = 0;
  PreparedActivation activation = {};  // Its map is all that `low` and `high` cannot do.
  float low, high, zero = 0;

  int columns;
  int panels;
  int depth;  // As in linalg::SumJob, like the next four.
  int segment_count;
  std::int32_t panel_bytes;
  std::int32_t zeros_panel_stride = 0;
  std::int32_t zeros_block_stride = 0;
  std::int32_t terms;  // Of one sum.
  std::int32_t lines;  // Of one panel.

  std::uint8_t sliding_line = 0;          // The pixels in a line of the output if the sliding tile runs it, or else 0.
  std::uint8_t operand[role_count] = {};  // 0, which is the output's, where absent.
  Nest<row_roles> positions;

  bool has(Role role) const { return operand[role] != 0; }

  // These return null, or what is wrong. Call them in this order, once `operand` and `tiles` are set.
  const char* prepare_rows(const StepSpec& spec);                         // Also checks the arrays by column.
  const char* prepare_segments(const StepSpec& spec);                     // Not for blocks.
  const char* prepare_weights(const StepSpec& spec, std::int64_t bytes);  // Of one panel.

  bool prepare_activation(const linalg::Activation& wanted, const linalg::Isa& table);

  static std::size_t segment_table_bytes(const StepSpec& spec, std::size_t input_operand);

  Binding bind(std::uint32_t rows) const;
  std::uint64_t operations() const;

  // `form` names the arithmetic, and `tiles_name` the instruction set.
  void describe(const char* form, const char* tiles_name, std::uint32_t variant, std::span<char> text) const;

  std::uint32_t units_per_block(Strips strips) const {
    return quantize_next != nullptr ? 1 : static_cast<std::uint32_t>(linalg::divide_up<int>(panels, strips.panels));
  }

  // tiled_product_rows.cpp
  struct Rows;
  static RunUnits run_rows;
  static RunUnits run_one_row;  // A dense layer on a single row, whose sums are all finished at once.
};

}  // namespace jink::kernels
