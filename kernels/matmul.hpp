// A prepared `matmul` step: a dense layer, a convolution or a batched product. matmul.cpp prepares and binds it.
#pragma once

#include "kernels/activation.hpp"
#include "kernels/define.hpp"
#include "kernels/nest.hpp"
#include "kernels/primitives.hpp"
#include "kernels/tile_choice.hpp"

namespace jink::kernels {

// The segments' offsets follow.
struct MatMul {
  using Parameters = MatMulParameters;

  // The operands by role. The output stands in for one that is absent.
  enum Role : std::uint8_t { output, input, residual, weights, scale, bias, role_count };

  const linalg::Isa* isa;
  PreparedActivation activation;
  int columns;
  int panels;
  int depth;  // Of one segment.
  int segment_count;
  std::int32_t panel_bytes;    // Or from column to column, for dots.
  std::int32_t skipped_bytes;  // As in TileJob.
  linalg::WeightType weight_type;
  Method method;
  bool shared;                       // Whether the rows of a call can share a tile.
  std::uint8_t sliding_line;         // The pixels in a line of the output if the sliding tile runs it, or else 0.
  std::uint8_t operand[role_count];  // 0 where absent.
  Nest<3> positions;                 // The M axes.
  Nest<role_count> groups;           // The G axes.

  static std::size_t table_bytes(const StepSpec& spec);
  const char* prepare(const StepSpec& spec, const Parameters& parameters, const linalg::Isa& table);
  bool choose_weight_type(const Parameters& parameters, Type type);
  const char* check_columns(const Layout* layouts, std::size_t group_axes);
  Binding bind(std::uint32_t rows) const;
  std::uint64_t operations() const;
  void describe(std::uint32_t variant, std::span<char> text) const;

  // matmul_blocks.cpp
  static RunUnits run;        // Any product.
  static RunUnits run_dense;  // A dense layer on the rows of one block, which is all that most policies are.

  // matmul_row.cpp
  static RunUnits run_one_row;  // The same for a single row.

  bool has(Role role) const { return operand[role] != 0; }

  std::int64_t product_rows(std::uint32_t rows) const {
    return std::int64_t{positions.positions()} * (shared ? rows : 1);
  }
  std::int64_t product_count(std::uint32_t rows) const {
    return std::int64_t{groups.positions()} * (shared ? 1 : rows);
  }
  std::int64_t units_per_product(Cut cut, std::uint32_t rows) const {
    return linalg::divide_up<std::int64_t>(product_rows(rows), cut.block_rows) *
           linalg::divide_up<int>(panels, cut.tile_panels);
  }

  // What all of the step's tiles have in common.
  linalg::TileJob common_job() const {
    return {.segments = table_after<std::int32_t>(this),
            .segment_count = segment_count,
            .depth = depth,
            .panel_bytes = panel_bytes,
            .activation = activation.activation,
            .skipped_bytes = skipped_bytes};
  }

  // Turns a job to the panels [first, first + count). `origin` holds the group's weights, scale and bias, by role.
  void aim(linalg::TileJob& job, std::byte* const* origin, int first, int count) const {
    const int column = first * linalg::panel_width;
    const auto per_column = [&](Role role) {
      return has(role) ? reinterpret_cast<const float*>(origin[role]) + column : nullptr;
    };
    job.weights = origin[weights] + std::ptrdiff_t{method == Method::dots ? column : first} * panel_bytes;
    job.bias = per_column(bias);
    job.scale = per_column(scale);
    job.first_column = column;
    job.columns = std::min(count * linalg::panel_width, columns - column);
  }
};

}  // namespace jink::kernels
