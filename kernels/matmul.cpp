// Checks a `matmul` step, and chooses its tiles for a row count.
#include "kernels/matmul.hpp"

#include "kernels/sliding.hpp"

namespace jink::kernels {
namespace {

using linalg::panel_width;
using linalg::WeightType;

constexpr std::int32_t max_segments = 1 << 20;

// The K axes of the input, less the contiguous run at their end.
Loops segments_of(const StepSpec& spec, int& run) {
  const std::size_t first = spec.operands[0].axes.size() - 1;
  Loops loops(spec.operands.subspan(1, 1), first, spec.operands[1].axes.size() - first);
  run = loops.innermost().strides[0] == 1 ? loops.take_innermost().extent : 1;
  return loops;
}

// For a step with more units than a Binding can count.
void run_whole(const void* prepared, std::uint32_t variant, const Call& call, std::uint32_t begin, std::uint32_t end) {
  if (begin < end) MatMul::run(prepared, variant, call, 0, ~0U);
}

}  // namespace

std::size_t MatMul::table_bytes(const StepSpec& spec) {
  if (spec.operands.size() < 2) return 0;
  int run = 0;
  return sizeof(std::int32_t) * static_cast<std::size_t>(std::min(segments_of(spec, run).positions(), max_segments));
}

const char* MatMul::prepare(const StepSpec& spec, const Parameters& parameters, const linalg::Isa& table) {
  std::uint8_t next = 3;
  operand[output] = 0;
  operand[input] = 1;
  operand[weights] = 2;
  operand[scale] = parameters.encoding == WeightEncoding::scaled_bytes ? next++ : 0;
  operand[bias] = parameters.has_bias ? next++ : 0;
  operand[residual] = parameters.has_residual ? next++ : 0;
  if (spec.outputs != 1 || spec.operands.size() != next) return wrong_counts;
  Layout layouts[role_count];
  for (int role = 0; role < role_count; ++role) layouts[role] = spec.operands[operand[role]];
  const std::size_t rank = layouts[output].axes.size();
  const std::size_t group_axes = parameters.group_axes;
  if (group_axes >= rank || !activation.prepare(parameters.activation, table)) return wrong_parameter;
  if (!choose_weight_type(parameters, layouts[weights].type) || layouts[input].type != Type::f32) return wrong_types;
  isa = &table;
  shared = parameters.shared_weights;
  method = parameters.method;

  const Loops group_loops(layouts, 0, group_axes);
  const Loops position_loops(std::span(layouts, 3), group_axes, rank - 1 - group_axes);
  const Loops segments = segments_of(spec, depth);
  if (!group_loops || !position_loops || !segments || segments.positions() > max_segments) return wrong_shapes;
  groups.assign(group_loops, 1);
  positions.assign(position_loops, 1);
  segment_count = segments.positions();
  segments.list_offsets(table_after<std::int32_t>(this));
  if (const char* problem = check_columns(layouts, group_axes)) return problem;
  const bool may_slide = table.sliding_tile != nullptr && method == Method::tiles && weight_type == WeightType::f32 &&
                         skipped_bytes == 0 && !has(residual);
  sliding_line = may_slide ? sliding_line_of(position_loops, depth, panels, max_block_rows) : 0;
  return nullptr;
}

// False where no tile reads such weights.
bool MatMul::choose_weight_type(const Parameters& parameters, Type type) {
  if (parameters.method != Method::tiles && type != Type::f32) return false;
  switch (parameters.encoding) {
    case WeightEncoding::floats:
      weight_type = type == Type::f16 ? WeightType::f16 : WeightType::f32;
      return type == Type::f32 || type == Type::f16;
    case WeightEncoding::scaled_bytes: weight_type = WeightType::i8; return type == Type::i8;
  }
  return false;
}

const char* MatMul::check_columns(const Layout* layouts, std::size_t group_axes) {
  const Type type = layouts[weights].type;
  const auto packed = layouts[weights].axes.subspan(group_axes);
  const int depth_in_rows = method == Method::dots ? (depth - 1) / panel_width + 1 : depth;
  if (packed.size() != 3 || packed[1].extent != depth_in_rows * segment_count || packed[2] != Axis{panel_width, 1})
    return wrong_shapes;
  const bool is_dense = is_panel_rows(packed[1], packed[1].extent);
  if (!is_dense && (method != Method::tiles || type != Type::f32 || packed[1].stride < 0)) return wrong_shapes;
  skipped_bytes = is_dense ? 0 : (packed[1].stride - panel_width) * static_cast<std::int32_t>(sizeof(float));
  columns = layouts[output].axes.back().extent;
  panels = (columns - 1) / panel_width + 1;
  panel_bytes = packed[0].extent > 1 ? packed[0].stride * static_cast<std::int32_t>(size_of(type)) : 0;
  const auto ends_in = [&](Role role, std::size_t rank, std::int64_t count) {
    return layouts[role].axes.size() == rank && ends_in_floats(layouts[role], count);
  };
  const std::size_t rank = layouts[output].axes.size();
  bool agree = packed[0].extent == (method == Method::dots ? columns : panels) && ends_in(output, rank, columns) &&
               ends_in(residual, rank, columns);
  for (const Role role : {scale, bias})
    agree &= !has(role) || ends_in(role, group_axes + 1, std::int64_t{panels} * panel_width);
  const double outputs = static_cast<double>(groups.positions()) * positions.positions() * columns;
  return agree && outputs < 0x1p31 ? nullptr : wrong_shapes;
}

Binding MatMul::bind(std::uint32_t rows) const {
  const ProductShape shape{weight_type, product_rows(rows), panels, depth * segment_count,
                           skipped_bytes != 0 ? linalg::max_skipping_rows : linalg::max_tile_rows};
  const linalg::Tile& tile = choose_tile(*isa, shape);
  const bool is_dense = shared && groups.positions() == 1 && positions.positions() == 1 && rows <= max_block_rows;
  Cut cut = cut_product(tile, shape);
  if (is_dense) cut.block_rows = max_block_rows;
  if (sliding_line != 0) cut.block_rows = static_cast<std::uint8_t>(sliding_block_rows(sliding_line, max_block_rows));

  const float vectors = static_cast<float>(shape.rows) * static_cast<float>(columns) / static_cast<float>(isa->width);
  const float cycles =
      30 + (method == Method::dots ? dots_cycles(*isa, shape, columns) : product_cycles(*isa, tile, shape)) +
      vectors * activation.cycles_per_vector();
  const std::int64_t units = units_per_product(cut, rows) * product_count(rows);
  const bool countable = units < std::int64_t{1} << 31;
  const bool is_plain_row = rows == 1 && method != Method::tiles_with_gaps;
  return {is_dense ? (is_plain_row ? run_one_row : run_dense) : (countable ? run : run_whole),
          std::bit_cast<std::uint32_t>(cut), countable ? static_cast<std::uint32_t>(units) : 1,
          cycles * static_cast<float>(product_count(rows))};
}

std::uint64_t MatMul::operations() const {
  return std::uint64_t{2} * groups.positions() * positions.positions() * static_cast<std::uint64_t>(columns) *
         static_cast<std::uint64_t>(depth * segment_count);
}

void MatMul::describe(std::uint32_t variant, std::span<char> text) const {
  static constexpr const char* widening[] = {"", " f16", " i8"};
  const auto cut = std::bit_cast<Cut>(variant);
  char group_text[16] = "";
  if (groups.positions() > 1) print(group_text, "%u of ", groups.positions());
  char activation_text[16];
  activation.describe(activation_text);
  char tile_text[16] = "dots";
  if (method != Method::dots) print(tile_text, "%dx%d", cut.tile_rows, cut.tile_panels * panel_width);
  if (sliding_line != 0) print(tile_text, "%s", "sliding");
  print(text, "%s%ux%dx%d%s%s%s, %s %s", group_text, positions.positions(), depth * segment_count, columns,
        widening[static_cast<int>(weight_type)], has(residual) ? " residual" : "", activation_text, name_of(isa->id),
        tile_text);
}

constinit const Kernel matmul_kernel = define_kernel<MatMul>("matmul");

}  // namespace jink::kernels
