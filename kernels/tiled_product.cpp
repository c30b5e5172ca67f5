// Checks a product with whole-number weights, and chooses its strips for a row count.
#include "kernels/tiled_product.hpp"

#include <limits>

#include "kernels/define.hpp"
#include "kernels/sliding.hpp"

namespace jink::kernels {
namespace {

using linalg::divide_up;
using linalg::panel_width;

constexpr std::int32_t most_segments = 1 << 16;

// The input has the output's M axes, then the S axes, then one more.
Loops segment_loops(const StepSpec& spec, std::size_t input) {
  const std::size_t rank = spec.operands[0].axes.size();
  return {spec.operands.subspan(input, 1), rank - 1, spec.operands[input].axes.size() - rank};
}

// For one line of each panel of a strip. Loads take time too, and a small tile waits for its own sums.
float strip_cycles(const linalg::NarrowTiles& set, int rows, int panels) {
  const auto cycles = [&](int tile_rows) { return 4 * tile_rows * panels + tile_rows + panels + 8; };
  const int most = set.most_rows[panels - 1], rest = rows % most;
  const int quarters = rows / most * cycles(most) + (rest > 0 ? cycles(set.tile_for(rest, panels).rows) : 0);
  return static_cast<float>(quarters) / 4 * set.cycles_per_line;
}

}  // namespace

const char* TiledProduct::prepare_rows(const StepSpec& spec) {
  constexpr int most_columns = 1 << 24;
  Layout layouts[row_roles];
  for (int role = 0; role < row_roles; ++role) layouts[role] = spec.operands[operand[role]];
  const std::size_t rank = layouts[output].axes.size();
  for (int role = 0; role < row_roles; ++role) {
    const auto axes = layouts[role].axes;
    if (axes.empty() || axes.size() < rank || (role != input && axes.size() > rank)) return wrong_shapes;
    if (!is_contiguous(axes.back())) return wrong_shapes;
  }
  const Loops loops(layouts, 0, rank - 1);
  columns = layouts[output].axes.back().extent;
  if (!loops || columns > most_columns || layouts[residual].axes.back().extent != columns) return wrong_shapes;
  if (layouts[next_values].axes.back().extent != columns) return wrong_shapes;
  if (has(residual) && layouts[residual].type != Type::f32) return wrong_types;
  panels = divide_up(columns, panel_width);
  positions.assign(loops, 1);
  if (tiles->sliding != nullptr && !has(residual)) {
    sliding_line = sliding_line_of(loops, layouts[input].axes.back().extent, panels, most_sliding_rows);
  }
  if (std::int64_t{loops.positions()} * panels >= std::int64_t{1} << 26) return wrong_shapes;  // Units stay countable.

  for (const Role role : {offsets, scale, bias}) {
    if (!has(role)) continue;
    const Layout& layout = spec.operands[operand[role]];
    if (layout.type != (role == offsets ? Type::i32 : Type::f32)) return wrong_types;
    if (layout.axes.size() != 1 || layout.axes[0] != Axis{panels * panel_width, 1}) return wrong_shapes;
  }
  return nullptr;
}

std::size_t TiledProduct::segment_table_bytes(const StepSpec& spec, std::size_t input_operand) {
  if (spec.operands.size() <= input_operand) return 0;
  const std::int32_t count = std::min(segment_loops(spec, input_operand).positions(), most_segments);
  return sizeof(std::int32_t) * static_cast<std::size_t>(count);
}

const char* TiledProduct::prepare_segments(const StepSpec& spec) {
  const Layout& x = spec.operands[operand[input]];
  const Loops segments = segment_loops(spec, operand[input]);
  const auto size = static_cast<std::int32_t>(size_of(x.type));
  constexpr std::int64_t most_terms = 1 << 24;
  if (!segments || segments.positions() > most_segments) return wrong_shapes;
  if (std::int64_t{segments.positions()} * x.axes.back().extent > most_terms) return wrong_shapes;
  segment_count = segments.positions();
  depth = x.axes.back().extent * size;
  terms = segment_count * x.axes.back().extent;
  const std::span table(table_after<std::int32_t>(this), static_cast<std::size_t>(segment_count));
  segments.list_offsets(table.data());
  for (std::int32_t& offset : table) offset *= size;
  return nullptr;
}

const char* TiledProduct::prepare_weights(const StepSpec& spec, std::int64_t bytes) {
  const Layout& packed = spec.operands[operand[weights]];
  if (packed.type != Type::i8) return wrong_types;
  if (packed.axes.size() != 2 || packed.axes[0].extent != panels || packed.axes[1].extent != bytes ||
      packed.axes[1].stride != 1) {
    return wrong_shapes;
  }
  panel_bytes = panels > 1 ? packed.axes[0].stride : 0;
  lines = packed.axes[1].extent / linalg::line_bytes;
  return nullptr;
}

bool TiledProduct::prepare_activation(const linalg::Activation& wanted, const linalg::Isa& table) {
  if (!activation.prepare(wanted, table)) return false;
  const bool clamps = wanted.function == linalg::Function::clamp;
  low = clamps ? activation.activation.first : -std::numeric_limits<float>::infinity();
  high = clamps ? activation.activation.second : std::numeric_limits<float>::infinity();
  if (!clamps && wanted.function != linalg::Function::copy) {
    activation.map = table.maps[static_cast<int>(wanted.function)];
  }
  return true;
}

Binding TiledProduct::bind(std::uint32_t rows) const {
  const std::int64_t total = std::int64_t{positions.positions()} * rows;
  const int most = quantize_next != nullptr ? most_listed_rows / 3 : most_listed_rows;
  const auto even_rows = static_cast<int>(divide_up(total, divide_up<std::int64_t>(total, most)));
  int best = 1;
  float least_cycles = std::numeric_limits<float>::infinity();
  for (int width = 1; width <= std::min<int>(tiles->most_panels, panels); ++width) {
    const int whole = panels / width, rest = panels % width;
    const float cycles = static_cast<float>(whole) * strip_cycles(*tiles, even_rows, width) +
                         (rest > 0 ? strip_cycles(*tiles, even_rows, rest) : 0);
    if (cycles > least_cycles) continue;
    least_cycles = cycles;
    best = width;
  }
  const int tile_rows = tiles->most_rows[best - 1];
  const int block_rows = sliding_line != 0 ? sliding_block_rows(sliding_line, most_sliding_rows)
                                           : std::min(divide_up(even_rows, tile_rows) * tile_rows, most_listed_rows);
  const Strips strips = {.panels = static_cast<std::uint16_t>(best),
                         .block_rows = static_cast<std::uint16_t>(block_rows)};
  const auto blocks = static_cast<std::uint32_t>(divide_up<std::int64_t>(total, block_rows));
  const float finishing = static_cast<float>(total * panels) * (3 + activation.cycles_per_vector());
  const bool is_one_row = total == 1 && panels <= most_row_panels && !has(zeros);
  return {.run = is_one_row ? run_one_row : run_rows,
          .variant = std::bit_cast<std::uint32_t>(strips),
          .units = blocks * units_per_block(strips),
          .cycles = 60 + least_cycles * static_cast<float>(lines) * static_cast<float>(blocks) + finishing};
}

std::uint64_t TiledProduct::operations() const {
  return std::uint64_t{2} * positions.positions() * static_cast<std::uint64_t>(columns) *
         static_cast<std::uint64_t>(terms);
}

void TiledProduct::describe(const char* form, const char* tiles_name, std::uint32_t variant,
                            std::span<char> text) const {
  const auto strips = std::bit_cast<Strips>(variant);
  char activation_text[16];
  activation.describe(activation_text);
  print(text, "%ux%dx%d %s%s%s%s, %s %d wide", positions.positions(), terms, columns, form,
        has(residual) ? " residual" : "", activation_text, quantize_next != nullptr ? " quantize" : "", tiles_name,
        strips.panels * panel_width);
}

}  // namespace jink::kernels
