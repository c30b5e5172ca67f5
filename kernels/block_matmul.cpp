// Products with blocks of 4-bit weights, whose inputs are floats or bytes.
#include "kernels/define.hpp"
#include "kernels/integer_matmul_packing.hpp"
#include "kernels/primitives.hpp"
#include "kernels/tiled_product.hpp"

namespace jink::kernels {
namespace {

struct BlockMatMul : TiledProduct {
  using Parameters = BlockMatMulParameters;

  const char* tiles_name;

  const char* prepare(const StepSpec& spec, const Parameters& parameters, const linalg::Isa& table) {
    std::uint8_t next = 1;
    for (const Role role : {input, weights, zeros, bias}) operand[role] = next++;
    if (parameters.has_grids) operand[grids] = next++;
    if (parameters.has_residual) operand[residual] = next++;
    if (!has_counts(spec, 1, next - 1U)) return wrong_counts;
    const Layout &y = spec.operands[output], &x = spec.operands[operand[input]];
    if (y.type != Type::f32 || x.type != (has(grids) ? Type::i8 : Type::f32)) return wrong_types;
    if (!prepare_activation(parameters.activation, table)) return wrong_parameter;
    isa = &linalg::integers_for(table);
    tiles = has(grids) ? isa->block_tiles : table.block_tiles;
    if (const char* problem = prepare_rows(spec)) return problem;
    if (x.axes.size() != y.axes.size()) return wrong_shapes;
    terms = x.axes.back().extent;
    if (const char* problem = prepare_blocks(spec)) return problem;

    tiles_name = has(grids) ? isa->name : name_of(table.id);
    finish = isa->conversions->from_blocks;
    return prepare_weights(spec, block_panel_bytes(segment_count, depth));
  }

  const char* prepare_blocks(const StepSpec& spec) {
    const Layout& points = spec.operands[operand[zeros]];
    if (points.type != Type::i8) return wrong_types;
    if (points.axes.size() != 3 || points.axes[0].extent != panels || points.axes[2] != Axis{linalg::panel_width, 1}) {
      return wrong_shapes;
    }
    zeros_panel_stride = panels > 1 ? points.axes[0].stride : 0;
    zeros_block_stride = points.axes[1].stride;
    segment_count = points.axes[1].extent;
    depth = terms / segment_count;
    if (terms % segment_count != 0 || !is_block_size(depth)) return wrong_shapes;
    if (!has(grids)) return nullptr;
    const Layout& found = spec.operands[operand[grids]];
    if (found.type != Type::i32) return wrong_types;
    return found.axes.back().extent == 2 * segment_count ? nullptr : wrong_shapes;
  }

  void describe(std::uint32_t variant, std::span<char> text) const {
    TiledProduct::describe(has(grids) ? "int8 by int4" : "f32 by int4", tiles_name, variant, text);
  }
};

}  // namespace

constinit const Kernel block_matmul_kernel = define_kernel<BlockMatMul>("block_matmul");

}  // namespace jink::kernels
