// A product on several rows: lists the addresses of a block of them, and runs tiles over it.
#include "kernels/gaps.hpp"
#include "kernels/matmul.hpp"
#include "kernels/sliding.hpp"
#include "linalg/generic/compiler.hpp"

namespace jink::kernels {
namespace {

using linalg::divide_up;
using linalg::panel_width;
using linalg::TileJob;
using Role = MatMul::Role;

// Which part of the prefetching falls to a block of rows. With no parts, it does none.
struct Share {
  std::uint32_t part;
  std::uint32_t parts;
};

class RowBlock {
 public:
  // `origin` holds the address of each role's operand, for the group and for the first row that shares its weights.
  RowBlock(const MatMul& step, const Call& call, std::byte* const* origin, Cut cut)
      : step_(step), call_(call), origin_(origin), cut_(cut) {}

  // Lists the positions [first, last), which continue from one row of the call into the next.
  void list(std::int64_t first, std::int64_t last) {
    const std::int64_t per_row = step_.positions.positions();
    for (std::int64_t row = first < per_row ? 0 : first / per_row; row * per_row < last; ++row) {
      Run<3> run;
      for (int role = 0; role < 3; ++role) {
        run.stride[role] = call_.row_stride[step_.operand[role]];
        run.at[role] = origin_[role] + row * run.stride[role];
      }
      run.count = 1;
      step_.positions.walk_positions(run, static_cast<std::uint32_t>(std::max(first - row * per_row, std::int64_t{0})),
                                     static_cast<std::uint32_t>(std::min(last - row * per_row, per_row)),
                                     [&](const Run<3>& next) { append(next); });
    }
  }

  void append(const Run<3>& run) {
    const auto list = [&](auto* rows, Role role) {
      list_evenly(rows, run.floats(role), run.float_stride(role), run.count);
    };
    list(outputs_ + count_, Role::output);
    list(inputs_ + count_, Role::input);
    if (step_.has(Role::residual)) list(residuals_ + count_, Role::residual);
    count_ += run.count;
  }

  // Runs the tile columns [first, last) over the listed rows.
  JINK_NOINLINE void run(int first, int last, Share share) {
    first *= cut_.tile_panels;
    last = std::min(last * cut_.tile_panels, step_.panels);
    if (first >= last) return;
    TileJob job = step_.common_job();
    if (step_.method == Method::dots) {
      step_.isa->dots(aim(job, first, last - first));
    } else if (step_.sliding_line != 0) {
      slide(aim(job, 0, 1));
    } else {
      pad();
      for (int panel = first; panel < last; panel += cut_.tile_panels) {
        const int count = std::min<int>(cut_.tile_panels, last - panel);
        aim(job, panel, count);
        look_ahead(job, count, share);
        run_tiles(job, count);
      }
      if (step_.method == Method::tiles_with_gaps) mend_gaps(*step_.isa, aim(job, first, last - first));
    }
    if (step_.activation.map != nullptr) activate(first * panel_width, std::min(last * panel_width, step_.columns));
  }

 private:
  // Repeats the last row, for a tile that has more rows than are left.
  void pad() {
    for (int row = count_; row < count_ + cut_.tile_rows - 1; ++row) {
      outputs_[row] = outputs_[count_ - 1];
      inputs_[row] = inputs_[count_ - 1];
      if (step_.has(Role::residual)) residuals_[row] = residuals_[count_ - 1];
    }
  }

  // At all the rows, and the panels [first, first + count).
  TileJob& aim(TileJob& job, int first, int count) const {
    step_.aim(job, origin_, first, count);
    job.inputs = inputs_;
    job.outputs = outputs_;
    job.residuals = step_.has(Role::residual) ? residuals_ : nullptr;
    job.rows = count_;
    return job;
  }

  // How often one tile prefetches.
  std::uintptr_t steps_ahead(int tile_panels) const {
    return static_cast<std::uintptr_t>(step_.depth * step_.segment_count) *
           static_cast<std::uintptr_t>(linalg::prefetches_per_k(tile_panels));
  }

  // Has the job fetch its share of the panels after its own, which are the next tile's or else the next layer's. Left
  // to itself, the first tile to read them would wait for memory while the others leave it idle. It stops where the
  // weights do: a prefetch from an unmapped page walks the page tables every time, and slows a tile fourfold.
  void look_ahead(TileJob& job, int tile_panels, Share share) const {
    constexpr std::uintptr_t cache_line = 64;
    job.ahead = reinterpret_cast<std::uintptr_t>(origin_[Role::weights]);
    job.ahead_step = 0;
    if (!step_.shared || share.parts == 0 || cut_.tile_rows <= 2) return;
    const auto bytes = static_cast<std::uintptr_t>(step_.panel_bytes) * static_cast<std::uintptr_t>(tile_panels);
    const std::uintptr_t own_bytes = share.parts == 1 ? bytes : bytes / share.parts;
    const auto tiles = static_cast<std::uintptr_t>(divide_up<int>(count_, cut_.tile_rows));
    const std::uintptr_t steps = steps_ahead(tile_panels) * tiles;
    const auto end = reinterpret_cast<std::uintptr_t>(call_.weights_end);
    const auto first = reinterpret_cast<std::uintptr_t>(job.weights) + bytes + own_bytes * share.part;
    if (first >= end) return;
    job.ahead = first;
    job.ahead_step = own_bytes >= steps * cache_line ? cache_line : own_bytes / steps + 1;
    if (job.ahead_step * steps > end - first) job.ahead_step = (end - first) / steps;
  }

  void run_tiles(TileJob& job, int tile_panels) const {
    const auto tile_for = [&](int rows) { return fitting_tile(*step_.isa, step_.weight_type, rows, tile_panels).run; };
    if (count_ > cut_.tile_rows) {
      const int whole_tiles = count_ / cut_.tile_rows;
      job.rows = whole_tiles * cut_.tile_rows;
      tile_for(cut_.tile_rows)(job);
      job.inputs += job.rows;
      job.outputs += job.rows;
      if (job.residuals != nullptr) job.residuals += job.rows;
      job.ahead += job.ahead_step * steps_ahead(tile_panels) * static_cast<std::uintptr_t>(whole_tiles);
      job.rows = count_ - job.rows;
    }
    if (job.rows > 0) tile_for(job.rows)(job);
  }

  void slide(TileJob& job) const {
    const float* inputs[linalg::sliding::stretches];
    float* outputs[linalg::sliding::rows];
    job.inputs = inputs;
    job.outputs = outputs;
    for_each_sliding_tile(count_, step_.sliding_line, [&](const int* starts) {
      for (std::ptrdiff_t stretch = 0; stretch < linalg::sliding::stretches; ++stretch) {
        inputs[stretch] = inputs_[starts[stretch]];
        std::copy_n(outputs_ + starts[stretch], linalg::sliding::pixels, outputs + stretch * linalg::sliding::pixels);
      }
      step_.isa->sliding_tile(job);
    });
  }

  // Takes rows that are evenly spaced together.
  void activate(int first_column, int last_column) const {
    for (int row = 0, next = 1; row < count_; row = next++) {
      const std::ptrdiff_t stride = next < count_ ? outputs_[next] - outputs_[row] : 0;
      while (next < count_ && outputs_[next] - outputs_[next - 1] == stride) ++next;
      step_.activation.finish(outputs_[row] + first_column, stride, next - row, last_column - first_column);
    }
  }

  const MatMul& step_;
  const Call& call_;
  std::byte* const* origin_;
  Cut cut_;
  int count_ = 0;
  float* outputs_[max_block_rows + linalg::max_tile_rows];
  const float* inputs_[max_block_rows + linalg::max_tile_rows];
  const float* residuals_[max_block_rows + linalg::max_tile_rows];
};

// What each product of a call is cut into.
struct Units {
  Cut cut;
  std::int64_t rows;
  std::uint32_t blocks, tile_columns;
};

// The units [begin, end) of one product.
void run_product(const MatMul& step, const Call& call, std::byte* const* origin, const Units& units,
                 std::uint32_t begin, std::uint32_t end) {
  const Cut cut = units.cut;
  while (begin < end) {
    const std::uint32_t block = cut.columns_outermost ? begin % units.blocks : begin / units.tile_columns;
    const std::uint32_t column = cut.columns_outermost ? begin / units.blocks : begin % units.tile_columns;
    const std::uint32_t count = cut.columns_outermost ? 1 : std::min(end - begin, units.tile_columns - column);
    const std::int64_t first_row = std::int64_t{block} * cut.block_rows;
    RowBlock rows(step, call, origin, cut);
    rows.list(first_row, std::min(first_row + cut.block_rows, units.rows));
    rows.run(static_cast<int>(column), static_cast<int>(column + count),
             cut.columns_outermost ? Share{.part = block, .parts = units.blocks}
                                   : Share{.part = 0, .parts = block == 0 || block + 1 == units.blocks});
    begin += count;
  }
}

}  // namespace

void MatMul::run_dense(const void* prepared, std::uint32_t variant, const Call& call, std::uint32_t begin,
                       std::uint32_t end) {
  const auto& step = *static_cast<const MatMul*>(prepared);
  std::byte* origin[role_count];
  for (int role = 0; role < role_count; ++role) origin[role] = call.data[step.operand[role]];
  RowBlock rows(step, call, origin, std::bit_cast<Cut>(variant));
  rows.append({.at = {origin[output], origin[input], origin[residual]},
               .stride = {call.row_stride[0], call.row_stride[1], call.row_stride[step.operand[residual]]},
               .count = static_cast<int>(call.rows)});
  rows.run(static_cast<int>(begin), static_cast<int>(end), {.part = 0, .parts = 1});
}

// Units are numbered for the rows that the call has, so a padded plan's last units are empty.
void MatMul::run(const void* prepared, std::uint32_t variant, const Call& call, std::uint32_t begin,
                 std::uint32_t end) {
  const auto& step = *static_cast<const MatMul*>(prepared);
  const auto cut = std::bit_cast<Cut>(variant);
  const std::int64_t rows = step.product_rows(call.rows), group_count = step.groups.positions();
  const Units units{.cut = cut,
                    .rows = rows,
                    .blocks = static_cast<std::uint32_t>(divide_up<std::int64_t>(rows, cut.block_rows)),
                    .tile_columns = static_cast<std::uint32_t>(divide_up<int>(step.panels, cut.tile_panels))};
  const std::int64_t each = std::int64_t{units.blocks} * units.tile_columns;
  const std::int64_t last = std::min<std::int64_t>(end, each * step.product_count(call.rows));
  const std::int64_t last_product = divide_up(last, each);
  for (std::int64_t product = begin / each; product < last_product;) {
    const std::int64_t row = product / group_count, row_start = row * group_count;
    Run<role_count> first;
    for (int role = 0; role < role_count; ++role) {
      first.stride[role] = call.row_stride[step.operand[role]];
      first.at[role] = call.data[step.operand[role]] + row * first.stride[role];
    }
    first.count = 1;
    const auto run_groups = [&](const Run<role_count>& run) {
      for (int group = 0; group < run.count; ++group, ++product) {
        std::byte* origin[role_count];
        for (int role = 0; role < role_count; ++role) origin[role] = run.at[role] + group * run.stride[role];
        run_product(step, call, origin, units,
                    static_cast<std::uint32_t>(std::max(begin - product * each, std::int64_t{0})),
                    static_cast<std::uint32_t>(std::min(last - product * each, each)));
      }
    };
    step.groups.walk_positions(first, static_cast<std::uint32_t>(product - row_start),
                               static_cast<std::uint32_t>(std::min(last_product - row_start, group_count)), run_groups);
  }
}

}  // namespace jink::kernels
