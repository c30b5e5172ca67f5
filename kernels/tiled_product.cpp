#include "kernels/tiled_product.hpp"

#include <limits>

#include "kernels/define.hpp"
#include "kernels/sliding.hpp"

namespace jink::kernels {
namespace {

using linalg::divide_up;
using linalg::max_narrow_rows;
using linalg::panel_width;

constexpr std::int32_t most_segments = 1 << 16;
constexpr int most_listed_rows = 72;
constexpr int most_sliding_rows = 80;
constexpr int most_row_panels = 32;  // For the path of a single row.

// A Binding's `variant`. A unit is one block of rows by one strip, or by all strips if the step quantizes its rows.
struct Strips {
  std::uint16_t panels;
  std::uint16_t block_rows;
};

// The input has the output's M axes, then the S axes, then one more.
Loops segment_loops(const StepSpec& spec, std::size_t input) {
  const std::size_t rank = spec.operands[0].axes.size();
  return {spec.operands.subspan(input, 1), rank - 1, spec.operands[input].axes.size() - rank};
}

const linalg::NarrowTile& tile_for(const linalg::NarrowTiles& set, int rows, int panels) {
  return set.tiles[set.fitting[std::min<int>(rows, set.most_rows[panels - 1]) - 1][panels - 1]];
}

// For one line of each panel of a strip. Loads take time too, and a small tile waits for its own sums.
float strip_cycles(const linalg::NarrowTiles& set, int rows, int panels) {
  const auto cycles = [&](int tile_rows) { return 4 * tile_rows * panels + tile_rows + panels + 8; };
  const int most = set.most_rows[panels - 1], rest = rows % most;
  const int quarters = rows / most * cycles(most) + (rest > 0 ? cycles(tile_for(set, rest, panels).rows) : 0);
  return static_cast<float>(quarters) / 4 * set.cycles_per_line;
}

linalg::SumJob sum_job(const TiledProduct& step, std::int32_t* sums) {
  return {.sums = sums,
          .segments = table_after<std::int32_t>(&step),
          .segment_count = step.segment_count,
          .depth = step.depth,
          .panel_bytes = step.panel_bytes,
          .zeros_panel_stride = step.zeros_panel_stride,
          .zeros_block_stride = step.zeros_block_stride};
}

// Turns a job to the panels [first, first + count).
void aim(linalg::SumJob& job, const TiledProduct& step, const Call& call, std::ptrdiff_t first, int count) {
  job.weights = call.data[step.operand[TiledProduct::weights]] + first * step.panel_bytes;
  job.zeros = reinterpret_cast<const std::int8_t*>(call.data[step.operand[TiledProduct::zeros]]) +
              first * step.zeros_panel_stride;
  // The next strip, or the next layer, unless the weights end: a prefetch from an unmapped page is slow.
  const std::ptrdiff_t strip_bytes = job.panel_bytes * count;
  const auto end = reinterpret_cast<std::uintptr_t>(job.weights) + 2 * static_cast<std::uintptr_t>(strip_bytes);
  job.ahead = end <= reinterpret_cast<std::uintptr_t>(call.weights_end) ? strip_bytes : 0;
}

linalg::FinishJob finish_job(const TiledProduct& step, const Call& call, const std::int32_t* sums, int first_panel,
                             int panel_count) {
  const int column = first_panel * panel_width;
  const auto by_column = [&](TiledProduct::Role role) {
    return step.has(role) ? call.data[step.operand[role]] + std::ptrdiff_t{column} * 4 : nullptr;
  };
  return {.sums = sums,
          .first_column = column,
          .columns = std::min(panel_count * panel_width, step.columns - column),
          .offsets = reinterpret_cast<const std::int32_t*>(by_column(TiledProduct::offsets)),
          .scale = reinterpret_cast<const float*>(by_column(TiledProduct::scale)),
          .bias = reinterpret_cast<const float*>(by_column(TiledProduct::bias)),
          .low = step.low,
          .high = step.high,
          .zero = step.zero};
}

// A dense layer on a single row, whose sums are all finished at once.
void run_one_row(const void* prepared, std::uint32_t variant, const Call& call, std::uint32_t begin,
                 std::uint32_t end) {
  using Role = TiledProduct::Role;
  const auto& step = *static_cast<const TiledProduct*>(prepared);
  const int width = std::bit_cast<Strips>(variant).panels, first = static_cast<int>(begin) * width;
  const int last = step.quantize_next != nullptr ? step.panels : std::min(static_cast<int>(end) * width, step.panels);
  if (begin >= end) return;
  const auto list_of = [&](Role role) { return &call.data[step.operand[role]]; };

  alignas(64) std::int32_t sums[most_row_panels * panel_width];
  linalg::SumJob job = sum_job(step, sums);
  job.inputs = list_of(Role::input);
  for (int done = 0; done < last - first; done += width) {
    const int count = std::min(width, last - first - done);
    const int before = call.backwards ? last - first - done - count : done;
    aim(job, step, call, first + before, count);
    job.sums = sums + std::ptrdiff_t{before} * panel_width;
    tile_for(*step.tiles, 1, count).run(job);
  }

  linalg::FinishJob ending = finish_job(step, call, sums, first, last - first);
  ending.outputs = list_of(Role::output);
  ending.grids = list_of(Role::grids);
  ending.residuals = step.has(Role::residual) ? list_of(Role::residual) : nullptr;
  ending.rows = 1;
  step.finish(ending);
  std::byte* const y = *list_of(Role::output);
  if (step.activation.map != nullptr) {
    step.activation.finish(reinterpret_cast<float*>(y) + ending.first_column, 0, 1, ending.columns);
  }
  if (step.quantize_next == nullptr) return;
  step.quantize_next({.values = *list_of(Role::next_values),
                      .grids = *list_of(Role::next_grids),
                      .floats = y,
                      .lines = 1,
                      .count = step.columns,
                      .levels = step.next_levels});
}

}  // namespace

// Rows come in runs, within which they are evenly spaced.
struct TiledProduct::Rows {
  std::byte* at[row_roles][most_sliding_rows + max_narrow_rows];
  std::uint8_t run_ends[most_sliding_rows];
  int count = 0;
  int run_count = 0;

  void append(const TiledProduct& step, const Run<row_roles>& run) {
    for (int role = 0; role < row_roles; ++role) {
      if (role == output || step.operand[role] != 0)
        list_evenly(at[role] + count, run.at[role], run.stride[role], run.count);
    }
    count += run.count;
    run_ends[run_count++] = static_cast<std::uint8_t>(count);
  }

  // Lists the positions [first, last), which continue from one row of the call into the next.
  void list(const TiledProduct& step, const Call& call, std::int64_t first, std::int64_t last) {
    const auto from_row = [&](std::int64_t row, std::int64_t rows) {
      Run<row_roles> run;
      for (int role = 0; role < row_roles; ++role) {
        run.stride[role] = call.row_stride[step.operand[role]];
        run.at[role] = call.data[step.operand[role]] + row * run.stride[role];
      }
      run.count = static_cast<int>(rows);
      return run;
    };
    const std::int64_t per_row = step.positions.positions();
    if (per_row == 1) return append(step, from_row(first, last - first));
    for (std::int64_t row = first / per_row; row * per_row < last; ++row) {
      Run<row_roles> origin = from_row(row, 1);
      step.positions.walk_positions(origin,
                                    static_cast<std::uint32_t>(std::max(first - row * per_row, std::int64_t{0})),
                                    static_cast<std::uint32_t>(std::min(last - row * per_row, per_row)),
                                    [&](const Run<row_roles>& run) { append(step, run); });
    }
  }

  // Repeats the last row, for a tile that has more rows than are left.
  void pad(const TiledProduct& step) {
    std::fill_n(at[input] + count, max_narrow_rows - 1, at[input][count - 1]);
    if (step.has(grids)) std::fill_n(at[grids] + count, max_narrow_rows - 1, at[grids][count - 1]);
  }

  void multiply(const TiledProduct& step, const Call& call, int first_panel, int panel_count) const {
    alignas(64) std::int32_t sums[max_narrow_rows * linalg::sums_stride];
    linalg::SumJob job = sum_job(step, sums);
    aim(job, step, call, first_panel, panel_count);
    linalg::FinishJob ending = finish_job(step, call, sums, first_panel, panel_count);
    for (int row = 0; row < count; row += ending.rows) {
      const linalg::NarrowTile& tile = tile_for(*step.tiles, count - row, panel_count);
      job.inputs = at[input] + row;
      job.grids = at[grids] + row;
      tile.run(job);
      job.ahead = 0;
      finish(step, ending, row, std::min(tile.rows, count - row));
    }
  }

  JINK_NOINLINE void slide(const TiledProduct& step, const Call& call) const {
    alignas(64) std::int32_t sums[linalg::sliding::rows * linalg::sums_stride];
    const std::byte* inputs[linalg::sliding::stretches];
    linalg::SumJob job = sum_job(step, sums);
    job.inputs = inputs;
    aim(job, step, call, 0, 1);
    linalg::FinishJob ending = finish_job(step, call, sums, 0, 1);
    for_each_sliding_tile(count, step.sliding_line, [&](const int* starts) {
      for (int stretch = 0; stretch < linalg::sliding::stretches; ++stretch)
        inputs[stretch] = at[input][starts[stretch]];
      step.tiles->sliding(job);
      for (std::ptrdiff_t stretch = 0; stretch < linalg::sliding::stretches; ++stretch) {
        ending.sums = sums + stretch * linalg::sliding::pixels * linalg::sums_stride;
        finish(step, ending, starts[stretch], linalg::sliding::pixels);
      }
    });
  }

  void finish(const TiledProduct& step, linalg::FinishJob& ending, int first_row, int rows) const {
    ending.outputs = at[output] + first_row;
    ending.grids = at[grids] + first_row;
    ending.residuals = step.has(residual) ? at[residual] + first_row : nullptr;
    ending.rows = rows;
    step.finish(ending);
  }

  // Applies the activation's map to some columns, and then quantizes the rows if the step does that.
  void complete(const TiledProduct& step, int first_column, int last_column) const {
    for (int run = 0, first = 0; run < run_count; first = run_ends[run++]) {
      const int length = run_ends[run] - first;
      const auto stride = [&](Role role) { return length > 1 ? at[role][first + 1] - at[role][first] : 0; };
      if (step.activation.map != nullptr) {
        step.activation.finish(reinterpret_cast<float*>(at[output][first]) + first_column, stride(output) / 4, length,
                               last_column - first_column);
      }
      if (step.quantize_next == nullptr) continue;
      step.quantize_next({.values = at[next_values][first],
                          .grids = at[next_grids][first],
                          .floats = at[output][first],
                          .values_stride = stride(next_values),
                          .grids_stride = stride(next_grids),
                          .floats_stride = stride(output),
                          .lines = length,
                          .count = step.columns,
                          .levels = step.next_levels});
    }
  }

  static std::uint32_t units_per_block(const TiledProduct& step, Strips strips) {
    return step.quantize_next != nullptr ? 1 : static_cast<std::uint32_t>(divide_up<int>(step.panels, strips.panels));
  }

  // Units are numbered for the rows that the call has, so a padded plan's last units are empty.
  static void run(const void* prepared, std::uint32_t variant, const Call& call, std::uint32_t begin,
                  std::uint32_t end) {
    const auto& step = *static_cast<const TiledProduct*>(prepared);
    const auto strips = std::bit_cast<Strips>(variant);
    const std::uint32_t per_block = units_per_block(step, strips);
    const std::int64_t total = std::int64_t{step.positions.positions()} * call.rows;
    for (std::uint32_t block = begin == 0 ? 0 : begin / per_block; block * per_block < end; ++block) {
      const std::int64_t first_row = std::int64_t{block} * strips.block_rows;
      const std::uint32_t first = std::max(begin, block * per_block) - block * per_block;
      const std::uint32_t last = std::min(end - block * per_block, per_block);
      if (first_row >= total || first >= last) return;
      Rows rows;
      rows.list(step, call, first_row, std::min(first_row + strips.block_rows, total));
      if (rows.count > 1) rows.pad(step);
      const int first_panel = static_cast<int>(first) * strips.panels;
      const int last_panel = last == per_block ? step.panels : static_cast<int>(last) * strips.panels;
      for (int panel = first_panel; panel < last_panel; panel += strips.panels) {
        step.sliding_line != 0 ? rows.slide(step, call)
                               : rows.multiply(step, call, panel, std::min<int>(strips.panels, last_panel - panel));
      }
      rows.complete(step, first_panel * panel_width, std::min(last_panel * panel_width, step.columns));
    }
  }
};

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
  return {.run = is_one_row ? run_one_row : Rows::run,
          .variant = std::bit_cast<std::uint32_t>(strips),
          .units = blocks * Rows::units_per_block(*this, strips),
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
