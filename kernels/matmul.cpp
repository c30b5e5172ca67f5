// Dense layers, convolutions and batched products: lists the addresses of a block of rows, and runs tiles over it.
#include "kernels/activation.hpp"
#include "kernels/define.hpp"
#include "kernels/gaps.hpp"
#include "kernels/nest.hpp"
#include "kernels/primitives.hpp"
#include "kernels/tile_choice.hpp"
#include "linalg/float_mode.hpp"
#include "linalg/generic/compiler.hpp"

namespace jink::kernels {
namespace {

using linalg::divide_up;
using linalg::panel_width;
using linalg::TileJob;
using linalg::WeightType;

constexpr std::int32_t max_segments = 1 << 20;
constexpr int max_sparse_depth = 6144;  // Its list is on the stack.

// The operands by role. The output stands in for one that is absent.
enum Role : std::uint8_t { output, input, residual, weights, scale, bias, role_count };

// Which part of the prefetching falls to a block of rows. With no parts, it does none.
struct Share {
  std::uint32_t part;
  std::uint32_t parts;
  const std::byte* weights_end;
};

struct RowList {
  float* outputs[max_block_rows + linalg::max_tile_rows];
  const float* inputs[max_block_rows + linalg::max_tile_rows];
  const float* residuals[max_block_rows + linalg::max_tile_rows];
  int count = 0;

  void append(const Run<3>& run, bool has_residual) {
    const auto list = [&](auto* rows, Role role) {
      float* next = run.floats(role);
      const std::ptrdiff_t stride = run.float_stride(role);
      for (int i = 0, length = run.count; i < length; ++i) rows[i] = next + i * stride;
    };
    list(outputs + count, output);
    list(inputs + count, input);
    if (has_residual) list(residuals + count, residual);
    count += run.count;
  }

  // Repeats the last row, for a tile that has more rows than are left.
  void pad(int more, bool has_residual) {
    std::fill_n(outputs + count, more, outputs[count - 1]);
    std::fill_n(inputs + count, more, inputs[count - 1]);
    if (has_residual) std::fill_n(residuals + count, more, residuals[count - 1]);
  }
};

// The segments' offsets follow.
struct MatMul {
  using Parameters = MatMulParameters;

  const linalg::Isa* isa;
  PreparedActivation activation;
  int columns;
  int panels;
  int depth;  // Of one segment.
  int segment_count;
  std::int32_t panel_bytes;    // Or from column to column, for dots.
  std::int32_t skipped_bytes;  // As in TileJob.
  WeightType weight_type;
  Method method;
  bool shared;                       // Whether the rows of a call can share a tile.
  std::uint8_t operand[role_count];  // 0 where absent.
  Nest<3> positions;                 // The M axes.
  Nest<role_count> groups;           // The G axes.

  // The K axes of the input, less the contiguous run at their end.
  static Loops segments_of(const StepSpec& spec, int& run) {
    const std::size_t first = spec.operands[0].axes.size() - 1;
    Loops loops(spec.operands.subspan(1, 1), first, spec.operands[1].axes.size() - first);
    run = loops.innermost().strides[0] == 1 ? loops.take_innermost().extent : 1;
    return loops;
  }

  static std::size_t table_bytes(const StepSpec& spec) {
    if (spec.operands.size() < 2) return 0;
    int run = 0;
    return sizeof(std::int32_t) * static_cast<std::size_t>(std::min(segments_of(spec, run).positions(), max_segments));
  }

  const char* prepare(const StepSpec& spec, const Parameters& parameters, const linalg::Isa& table) {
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
    return check_columns(layouts, group_axes);
  }

  // False where no tile reads such weights.
  bool choose_weight_type(const Parameters& parameters, Type type) {
    if (parameters.method != Method::tiles && type != Type::f32) return false;
    switch (parameters.encoding) {
      case WeightEncoding::floats:
        weight_type = type == Type::f16 ? WeightType::f16 : WeightType::f32;
        return type == Type::f32 || type == Type::f16;
      case WeightEncoding::scaled_bytes: weight_type = WeightType::i8; return type == Type::i8;
    }
    return false;
  }

  const char* check_columns(const Layout* layouts, std::size_t group_axes) {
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

  bool has(Role role) const { return operand[role] != 0; }

  // Of a column that starts a panel.
  std::ptrdiff_t weights_offset(int column) const {
    return std::ptrdiff_t{method == Method::dots ? column : column / panel_width} * panel_bytes;
  }

  // The job for the panels [first, first + count) of the listed rows. `origin` holds the group's weights, scale and
  // bias.
  TileJob job_for(const RowList& rows, std::byte* const* origin, int first, int count) const {
    const int column = first * panel_width;
    const auto per_column = [&](Role role) {
      return has(role) ? reinterpret_cast<const float*>(origin[role]) + column : nullptr;
    };
    return {.inputs = rows.inputs,
            .outputs = rows.outputs,
            .residuals = has(residual) ? rows.residuals : nullptr,
            .rows = rows.count,
            .segments = table_after<std::int32_t>(this),
            .segment_count = segment_count,
            .depth = depth,
            .weights = origin[weights] + weights_offset(column),
            .panel_bytes = panel_bytes,
            .bias = per_column(bias),
            .scale = per_column(scale),
            .first_column = column,
            .columns = std::min(count * panel_width, columns - column),
            .activation = activation.activation,
            .ahead = reinterpret_cast<std::uintptr_t>(origin[weights]),
            .skipped_bytes = skipped_bytes};
  }

  // How often one tile prefetches.
  std::uintptr_t steps_ahead(int tile_panels) const {
    return static_cast<std::uintptr_t>(depth * segment_count) *
           static_cast<std::uintptr_t>(linalg::prefetches_per_k(tile_panels));
  }

  // Has the job fetch its share of the panels after its own, which are the next tile's or else the next layer's. Left
  // to itself, the first tile to read them would wait for memory while the others leave it idle. It stops where the
  // weights do: a prefetch from an unmapped page walks the page tables every time, and slows a tile fourfold.
  void look_ahead(TileJob& job, int tile_rows, int tile_panels, Share share) const {
    constexpr std::uintptr_t cache_line = 64;
    const auto bytes = static_cast<std::uintptr_t>(panel_bytes) * static_cast<std::uintptr_t>(tile_panels);
    const std::uintptr_t steps = steps_ahead(tile_panels) * static_cast<std::uintptr_t>(divide_up(job.rows, tile_rows));
    const auto end = reinterpret_cast<std::uintptr_t>(share.weights_end);
    const auto first = reinterpret_cast<std::uintptr_t>(job.weights) + bytes + bytes / share.parts * share.part;
    if (first >= end) return;
    job.ahead = first;
    job.ahead_step = std::min(bytes / share.parts / steps + 1, cache_line);
    if (job.ahead_step * steps > end - first) job.ahead_step = (end - first) / steps;
  }

  void run_tiles(TileJob job, int tile_rows, int tile_panels) const {
    const int rows = job.rows;
    if (rows > tile_rows) {
      job.rows = rows / tile_rows * tile_rows;
      fitting_tile(*isa, weight_type, tile_rows, tile_panels).run(job);
      job.inputs += job.rows;
      job.outputs += job.rows;
      if (has(residual)) job.residuals += job.rows;
      job.ahead += job.ahead_step * steps_ahead(tile_panels) * static_cast<std::uintptr_t>(job.rows / tile_rows);
      job.rows = rows - job.rows;
    }
    if (job.rows > 0) fitting_tile(*isa, weight_type, job.rows, tile_panels).run(job);
  }

  // One row is bound by reading the weights, and need not read those of an input that is zero.
  bool is_sparse(const RowList& rows) const {
    return method == Method::skipping_tiles && rows.count == 1 && segment_count == 1 && depth <= max_sparse_depth &&
           4 * isa->count_zeros(rows.inputs[0], depth) >= depth;
  }

  JINK_NOINLINE void run_sparse(const RowList& rows, std::byte* const* origin, int first, int last) const {
    constexpr std::uint32_t nonzero_bits = linalg::flushes_denormals ? 0x7F800000 : 0x7FFFFFFF;
    std::uint16_t nonzeros[max_sparse_depth];
    int count = 0;
    for (int k = 0; k < depth; ++k) {
      nonzeros[count] = static_cast<std::uint16_t>(k);
      count += (std::bit_cast<std::uint32_t>(rows.inputs[0][k]) & nonzero_bits) != 0;
    }
    while (first < last) {
      const int tile_panels = divide_up(last - first, divide_up(last - first, isa->sparse_panels));
      TileJob job = job_for(rows, origin, first, tile_panels);
      job.nonzeros = nonzeros;
      job.depth = count;
      isa->sparse_tiles[tile_panels - 1](job);
      first += tile_panels;
    }
  }

  // Runs the tile columns [first, last) over the listed rows.
  void run_block(RowList& rows, std::byte* const* origin, Cut cut, int first, int last, Share share) const {
    first *= cut.tile_panels;
    last = std::min(last * cut.tile_panels, panels);
    if (first >= last) return;
    if (method == Method::dots) {
      isa->dots(job_for(rows, origin, first, last - first));
    } else if (is_sparse(rows)) {
      run_sparse(rows, origin, first, last);
    } else {
      if (rows.count > 1) rows.pad(cut.tile_rows - 1, has(residual));
      for (int panel = first; panel < last; panel += cut.tile_panels) {
        const int count = std::min<int>(cut.tile_panels, last - panel);
        TileJob job = job_for(rows, origin, panel, count);
        if (shared && share.parts > 0 && cut.tile_rows > 2) look_ahead(job, cut.tile_rows, count, share);
        run_tiles(job, cut.tile_rows, count);
      }
      if (method == Method::tiles_with_gaps) mend_gaps(*isa, job_for(rows, origin, first, last - first));
    }
    if (activation.map != nullptr) activate(rows, first * panel_width, std::min(last * panel_width, columns));
  }

  // Takes rows that are evenly spaced together.
  void activate(const RowList& rows, int first_column, int last_column) const {
    for (int row = 0, next = 1; row < rows.count; row = next++) {
      const std::ptrdiff_t stride = next < rows.count ? rows.outputs[next] - rows.outputs[row] : 0;
      while (next < rows.count && rows.outputs[next] - rows.outputs[next - 1] == stride) ++next;
      activation.finish(rows.outputs[row] + first_column, stride, next - row, last_column - first_column);
    }
  }

  // A dense layer on the rows of one block, which is all that most policies are.
  static void run_dense(const void* prepared, std::uint32_t variant, const Call& call, std::uint32_t begin,
                        std::uint32_t end) {
    const auto& step = *static_cast<const MatMul*>(prepared);
    std::byte* origin[role_count];
    for (int role = 0; role < role_count; ++role) origin[role] = call.data[step.operand[role]];
    RowList rows;
    rows.append({{origin[output], origin[input], origin[residual]},
                 {call.row_stride[0], call.row_stride[1], call.row_stride[step.operand[residual]]},
                 static_cast<int>(call.rows)},
                step.has(residual));
    step.run_block(rows, origin, std::bit_cast<Cut>(variant), static_cast<int>(begin), static_cast<int>(end),
                   {0, 1, call.weights_end});
  }

  // The same for one row, which needs no list of rows. The job is made once, and moves from tile to tile.
  static void run_one_row(const void* prepared, std::uint32_t variant, const Call& call, std::uint32_t begin,
                          std::uint32_t end) {
    const auto& step = *static_cast<const MatMul*>(prepared);
    const auto floats = [&](Role role) { return reinterpret_cast<float*>(call.data[step.operand[role]]); };
    float* const y = floats(output);
    const float *const x = floats(input), *const added = floats(residual);
    const int tile_columns = std::bit_cast<Cut>(variant).tile_panels * panel_width;
    const int first = static_cast<int>(begin) * tile_columns;
    const int last = std::min(static_cast<int>(end) * tile_columns, step.columns);
    if (first >= last) return;
    TileJob job{.inputs = &x,
                .outputs = &y,
                .residuals = step.has(residual) ? &added : nullptr,
                .rows = 1,
                .segments = table_after<std::int32_t>(&step),
                .segment_count = step.segment_count,
                .depth = step.depth,
                .panel_bytes = step.panel_bytes,
                .activation = step.activation.activation,
                .skipped_bytes = step.skipped_bytes};
    for (int column = first; column < last; column += tile_columns) {
      job.weights = call.data[step.operand[weights]] + step.weights_offset(column);
      job.bias = step.has(bias) ? floats(bias) + column : nullptr;
      job.first_column = column;
      job.columns = std::min(tile_columns, last - column);
      const int panels = divide_up(job.columns, panel_width);
      (step.method == Method::dots ? step.isa->dots : fitting_tile(*step.isa, step.weight_type, 1, panels).run)(job);
    }
    if (step.activation.map != nullptr) step.activation.finish(y + first, 0, 1, last - first);
  }

  // Lists the positions [first, last), which continue from one row of the call into the next.
  void list_rows(RowList& rows, const Call& call, std::byte* const* origin, std::int64_t first,
                 std::int64_t last) const {
    const std::int64_t per_row = positions.positions();
    for (std::int64_t row = first / per_row; row * per_row < last; ++row) {
      Run<3> run{{}, {}, 1};
      for (int role = 0; role < 3; ++role) run.at[role] = origin[role] + row * call.row_stride[operand[role]];
      positions.walk_positions(run, static_cast<std::uint32_t>(std::max(first - row * per_row, std::int64_t{0})),
                               static_cast<std::uint32_t>(std::min(last - row * per_row, per_row)),
                               [&](const Run<3>& next) { rows.append(next, has(residual)); });
    }
  }

  // The units [begin, end) of one product of `total` rows.
  void run_product(const Call& call, std::byte* const* origin, Cut cut, std::int64_t total, std::uint32_t begin,
                   std::uint32_t end) const {
    const auto tile_columns = static_cast<std::uint32_t>(divide_up<int>(panels, cut.tile_panels));
    const auto blocks = static_cast<std::uint32_t>(divide_up<std::int64_t>(total, cut.block_rows));
    while (begin < end) {
      const std::int64_t block = cut.columns_outermost ? begin % blocks : begin / tile_columns;
      const std::uint32_t column = cut.columns_outermost ? begin / blocks : begin % tile_columns;
      const std::uint32_t count = cut.columns_outermost ? 1 : std::min(end - begin, tile_columns - column);
      RowList rows;
      list_rows(rows, call, origin, block * cut.block_rows, std::min((block + 1) * cut.block_rows, total));
      const Share share = cut.columns_outermost ? Share{static_cast<std::uint32_t>(block), blocks, call.weights_end}
                                                : Share{0, block == 0 || block + 1 == blocks, call.weights_end};
      run_block(rows, origin, cut, static_cast<int>(column), static_cast<int>(column + count), share);
      begin += count;
    }
  }

  std::int64_t product_rows(std::uint32_t rows) const {
    return std::int64_t{positions.positions()} * (shared ? rows : 1);
  }
  std::int64_t product_count(std::uint32_t rows) const {
    return std::int64_t{groups.positions()} * (shared ? 1 : rows);
  }
  std::int64_t units_per_product(Cut cut, std::uint32_t rows) const {
    return divide_up<std::int64_t>(product_rows(rows), cut.block_rows) * divide_up<int>(panels, cut.tile_panels);
  }

  // Units are numbered for the rows that the call has, so a padded plan's last units are empty.
  static void run(const void* prepared, std::uint32_t variant, const Call& call, std::uint32_t begin,
                  std::uint32_t end) {
    const auto& step = *static_cast<const MatMul*>(prepared);
    const auto cut = std::bit_cast<Cut>(variant);
    const std::int64_t units = step.units_per_product(cut, call.rows);
    const std::int64_t last = std::min<std::int64_t>(end, units * step.product_count(call.rows));
    for (std::int64_t product = begin / units; product * units < last; ++product) {
      const auto group = static_cast<std::uint32_t>(product % step.groups.positions());
      const std::int64_t row = product / step.groups.positions();
      Run<role_count> first{{}, {}, 1};
      for (int role = 0; role < role_count; ++role)
        first.at[role] = call.data[step.operand[role]] + row * call.row_stride[step.operand[role]];
      step.groups.walk_positions(first, group, group + 1, [&](const Run<role_count>& origin) {
        step.run_product(call, origin.at, cut, step.product_rows(call.rows),
                         static_cast<std::uint32_t>(std::max(begin - product * units, std::int64_t{0})),
                         static_cast<std::uint32_t>(std::min(last - product * units, units)));
      });
    }
  }

  static void run_whole(const void* prepared, std::uint32_t variant, const Call& call, std::uint32_t begin,
                        std::uint32_t end) {
    if (begin < end) run(prepared, variant, call, 0, ~0U);
  }

  Binding bind(std::uint32_t rows) const {
    const ProductShape shape{weight_type, product_rows(rows), panels, depth * segment_count,
                             skipped_bytes != 0 ? linalg::max_skipping_rows : linalg::max_tile_rows};
    const linalg::Tile& tile = choose_tile(*isa, shape);
    const bool is_dense = shared && groups.positions() == 1 && positions.positions() == 1 && rows <= max_block_rows;
    Cut cut = cut_product(tile, shape);
    if (is_dense) cut.block_rows = max_block_rows;

    const float vectors = static_cast<float>(shape.rows) * static_cast<float>(columns) / static_cast<float>(isa->width);
    const float cycles =
        30 + (method == Method::dots ? dots_cycles(*isa, shape, columns) : product_cycles(*isa, tile, shape)) +
        vectors * activation.cycles_per_vector();
    const std::int64_t units = units_per_product(cut, rows) * product_count(rows);
    const bool countable = units < std::int64_t{1} << 31;
    const bool is_plain_row = rows == 1 && !has(scale) && (method == Method::tiles || method == Method::dots);
    return {is_dense ? (is_plain_row ? run_one_row : run_dense) : (countable ? run : run_whole),
            std::bit_cast<std::uint32_t>(cut), countable ? static_cast<std::uint32_t>(units) : 1,
            cycles * static_cast<float>(product_count(rows))};
  }

  std::uint64_t operations() const {
    return std::uint64_t{2} * groups.positions() * positions.positions() * static_cast<std::uint64_t>(columns) *
           static_cast<std::uint64_t>(depth * segment_count);
  }

  void describe(std::uint32_t variant, std::span<char> text) const {
    static constexpr const char* widening[] = {"", " f16", " i8"};
    const auto cut = std::bit_cast<Cut>(variant);
    char group_text[16] = "";
    if (groups.positions() > 1) print(group_text, "%u of ", groups.positions());
    char activation_text[16];
    activation.describe(activation_text);
    char tile_text[16] = "dots";
    if (method != Method::dots) print(tile_text, "%dx%d", cut.tile_rows, cut.tile_panels * panel_width);
    print(text, "%s%ux%dx%d%s%s%s, %s %s", group_text, positions.positions(), depth * segment_count, columns,
          widening[static_cast<int>(weight_type)], has(residual) ? " residual" : "", activation_text, name_of(isa->id),
          tile_text);
  }
};

}  // namespace

constinit const Kernel matmul_kernel = define_kernel<MatMul>("matmul");

}  // namespace jink::kernels
