// Runs a product with whole-number weights.
#include "kernels/define.hpp"
#include "kernels/sliding.hpp"
#include "kernels/tiled_product.hpp"

namespace jink::kernels {
namespace {

using linalg::max_narrow_rows;
using linalg::panel_width;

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

linalg::FinishJob finish_job(const TiledProduct& step, const Call& call, void* sums, int first_panel, int panel_count) {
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

}  // namespace

void TiledProduct::run_one_row(const void* prepared, std::uint32_t variant, const Call& call, std::uint32_t begin,
                               std::uint32_t end) {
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
    step.tiles->tile_for(1, count).run(job);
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

// Rows come in runs, within which they are evenly spaced.
struct TiledProduct::Rows {
  static_assert(most_listed_rows <= most_sliding_rows);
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
      const linalg::NarrowTile& tile = step.tiles->tile_for(count - row, panel_count);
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
};

// Units are numbered for the rows that the call has, so a padded plan's last units are empty.
void TiledProduct::run_rows(const void* prepared, std::uint32_t variant, const Call& call, std::uint32_t begin,
                            std::uint32_t end) {
  const auto& step = *static_cast<const TiledProduct*>(prepared);
  const auto strips = std::bit_cast<Strips>(variant);
  const std::uint32_t per_block = step.units_per_block(strips);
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

}  // namespace jink::kernels
