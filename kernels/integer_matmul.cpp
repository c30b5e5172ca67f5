// Products of bytes: sums each tile exactly, then scales it to floats or bytes while it is still in the cache.
#include "kernels/define.hpp"
#include "kernels/integer_matmul_packing.hpp"
#include "kernels/nest.hpp"
#include "kernels/primitives.hpp"
#include "linalg/integer_isa.hpp"

namespace jink::kernels {
namespace {

using linalg::divide_up;
using linalg::max_integer_rows;
using linalg::panel_width;

constexpr std::int32_t max_segments = 1 << 16;

enum Role : std::uint8_t { output, input, weights, offset, scale, bias, role_count };

// The rows that wait for a tile to fill.
struct Pending {
  std::byte* outputs[max_integer_rows];
  const std::uint8_t* inputs[max_integer_rows];
  int count = 0;
};

// The segments' offsets follow. A unit is one of the nest's units for one strip of columns, with the strips outermost.
struct IntegerMatMul {
  using Parameters = IntegerMatMulParameters;

  const linalg::IntegerIsa* isa;
  int columns;
  int strip_panels;
  int strips;
  int depth;  // Of one segment.
  int segment_count;
  std::int32_t panel_bytes;
  float low, high, zero;
  bool to_floats;
  Nest<2> positions;

  // The input has the output's M axes, then the S axes, then one more.
  static Loops segments_of(const StepSpec& spec) {
    const std::size_t rank = spec.operands[output].axes.size();
    return {spec.operands.subspan(input, 1), rank - 1, spec.operands[input].axes.size() - rank};
  }

  static std::size_t table_bytes(const StepSpec& spec) {
    if (spec.operands.size() < 2) return 0;
    return sizeof(std::int32_t) * static_cast<std::size_t>(std::min(segments_of(spec).positions(), max_segments));
  }

  const char* prepare(const StepSpec& spec, const Parameters& parameters, const linalg::Isa& table) {
    if (!has_counts(spec, 1, role_count - 1)) return wrong_counts;
    const Layout &y = spec.operands[output], &x = spec.operands[input];
    to_floats = y.type == Type::f32;
    if ((!to_floats && y.type != Type::u8 && y.type != Type::i8) || x.type != Type::u8) return wrong_types;
    if (!read_bounds(parameters)) return wrong_parameter;
    if (y.axes.empty() || x.axes.size() < y.axes.size()) return wrong_shapes;
    const Loops loops(spec.operands.first(2), 0, y.axes.size() - 1), segments = segments_of(spec);
    if (!loops || !segments || segments.positions() > max_segments) return wrong_shapes;
    if (!is_contiguous(y.axes.back()) || !is_contiguous(x.axes.back())) return wrong_shapes;
    columns = y.axes.back().extent;
    depth = x.axes.back().extent;
    segment_count = segments.positions();
    if (const char* problem = check_constants(spec)) return problem;

    isa = &linalg::integers_for(table);
    const int panels = spec.operands[weights].axes[0].extent;
    strips = divide_up(panels, isa->panels);
    strip_panels = divide_up(panels, strips);
    segments.list_offsets(table_after<std::int32_t>(this));
    const auto products = static_cast<float>(spec.operands[weights].axes[1].extent) * static_cast<float>(strip_panels);
    constexpr std::int32_t whole_tiles = 24;
    positions.assign(loops, products / isa->products_per_cycle + 4 * static_cast<float>(strip_panels), whole_tiles);
    const double most_units = static_cast<double>(positions.bind(nullptr, max_plan_rows).units) * strips;
    if (most_units >= 0x1p31) positions.make_one_unit();
    return nullptr;
  }

  bool read_bounds(const Parameters& parameters) {
    low = parameters.low;
    high = parameters.high;
    if (parameters.zero < -128 || parameters.zero > 255) return false;
    zero = static_cast<float>(parameters.zero);
    return low <= high && (to_floats || (low >= -256 && high <= 256));
  }

  const char* check_constants(const StepSpec& spec) {
    constexpr int most_columns = 1 << 24;
    if (columns > most_columns) return wrong_shapes;
    const int panels = divide_up(columns, panel_width);
    const std::int64_t bytes = quad_panel_bytes(segment_count, depth);
    const Layout &packed = spec.operands[weights], &offsets = spec.operands[offset];
    if (packed.type != Type::i8 || offsets.type != Type::i32) return wrong_types;
    const auto is_per_column = [&](const Layout& layout) {
      return layout.axes.size() == 1 && layout.axes[0] == Axis{panels * panel_width, 1};
    };
    if (packed.axes.size() != 2 || packed.axes[0].extent != panels || packed.axes[1].extent != bytes ||
        packed.axes[1].stride != 1 || !std::ranges::all_of(spec.operands.subspan(offset), is_per_column)) {
      return wrong_shapes;
    }
    panel_bytes = panels > 1 ? packed.axes[0].stride : 0;
    return spec.operands[scale].type == Type::f32 && spec.operands[bias].type == Type::f32 ? nullptr : wrong_types;
  }

  // The constants are row 0's: the step is only made for those that all rows share.
  void flush(const Call& call, Pending& rows, int column, int width) const {
    const int index = divide_up(width, panel_width) - 1;
    const linalg::IntegerTile& tile = rows.count > 1 ? isa->many_rows[index] : isa->one_row[index];
    std::fill(rows.inputs + rows.count, rows.inputs + tile.rows, rows.inputs[0]);
    alignas(64) std::int32_t sums[max_integer_rows * linalg::sums_stride];
    tile.run(
        {sums, rows.inputs, table_after<std::int32_t>(this), segment_count, depth,
         reinterpret_cast<const std::int8_t*>(call.data[weights]) + std::ptrdiff_t{column / panel_width} * panel_bytes,
         panel_bytes});
    (to_floats ? isa->store_floats : isa->store_bytes)(
        {rows.outputs, sums, rows.count, width, reinterpret_cast<const std::int32_t*>(call.data[offset]) + column,
         reinterpret_cast<const float*>(call.data[scale]) + column,
         reinterpret_cast<const float*>(call.data[bias]) + column, low, high, zero});
    rows.count = 0;
  }

  void run_strip(const Call& call, int strip, std::uint32_t begin, std::uint32_t end) const {
    const int column = strip * strip_panels * panel_width,
              width = std::min(strip_panels * panel_width, columns - column);
    const int tile_rows = isa->many_rows[divide_up(width, panel_width) - 1].rows;
    const std::ptrdiff_t column_bytes = std::ptrdiff_t{column} * (to_floats ? 4 : 1);
    Pending rows;
    positions.walk(call, begin, end, [&](const Run<2>& run) {
      for (int i = 0; i < run.count; ++i) {
        rows.outputs[rows.count] = run.at[output] + i * run.stride[output] + column_bytes;
        rows.inputs[rows.count] = reinterpret_cast<const std::uint8_t*>(run.at[input] + i * run.stride[input]);
        if (++rows.count == tile_rows) flush(call, rows, column, width);
      }
    });
    if (rows.count > 0) flush(call, rows, column, width);
  }

  static void run(const void* prepared, std::uint32_t per_strip, const Call& call, std::uint32_t begin,
                  std::uint32_t end) {
    const auto& step = *static_cast<const IntegerMatMul*>(prepared);
    for (std::uint32_t strip = begin / per_strip; strip * per_strip < end; ++strip) {
      const std::uint32_t first = strip * per_strip;
      step.run_strip(call, static_cast<int>(strip), std::max(begin, first) - first, std::min(end - first, per_strip));
    }
  }

  Binding bind(std::uint32_t rows) const {
    const Binding strip = positions.bind(run, rows);
    return {run, strip.units, strip.units * static_cast<std::uint32_t>(strips),
            strip.cycles * static_cast<float>(strips)};
  }

  std::uint64_t operations() const {
    return std::uint64_t{2} * positions.positions() * static_cast<std::uint64_t>(columns) *
           static_cast<std::uint64_t>(depth * segment_count);
  }

  void describe(std::uint32_t /*variant*/, std::span<char> text) const {
    print(text, "%ux%dx%d to %s, %s %dx%d", positions.positions(), depth * segment_count, columns,
          to_floats ? "f32" : "bytes", isa->name, isa->many_rows[strip_panels - 1].rows, strip_panels * panel_width);
  }
};

}  // namespace

constinit const Kernel integer_matmul_kernel = define_kernel<IntegerMatMul>("integer_matmul");

}  // namespace jink::kernels
