// Takes a block of rows through all the layers while it is in the first-level cache.
#include "kernels/dense_chain.hpp"

#include <array>
#include <cstring>

#include "kernels/activation.hpp"
#include "kernels/define.hpp"
#include "kernels/tile_choice.hpp"
#include "linalg/generic/compiler.hpp"

namespace jink::kernels {
namespace {

using linalg::divide_up;
using linalg::panel_width;
using linalg::part_list_rows;
using linalg::Tile;
using linalg::WeightType;

constexpr int block_rows = part_list_rows - linalg::max_tile_rows;  // A unit, and whole tiles of every instruction set.
constexpr std::uint8_t absent = ChainedLayer::absent;
constexpr std::int32_t one_segment[] = {0};

// A Binding's `variant`: for each layer, the index of its tile.
using TileChoices = std::array<std::uint8_t, DenseChainParameters::max_layers>;

// The length of a contiguous line of floats, or 0 for any other operand.
int line_length(const StepSpec& spec, std::size_t operand) {
  if (operand >= spec.operands.size() || spec.operands[operand].axes.size() != 1) return 0;
  const Layout& line = spec.operands[operand];
  return ends_in_floats(line, line.axes[0].extent) ? line.axes[0].extent : 0;
}

// The rows [first, first + count) of a call.
struct Block {
  const Call& call;
  std::ptrdiff_t first;
  int count;

  float* row(std::uint8_t operand, int index) const {
    return reinterpret_cast<float*>(call.data[operand] + (first + index) * call.row_stride[operand]);
  }

  // Repeats the last row, for a tile that has more rows than are left.
  void list(float** rows, std::uint8_t operand, int padded_count) const {
    for (int i = 0; i < padded_count; ++i) rows[i] = row(operand, std::min(i, count - 1));
  }
};

struct Layer {
  PreparedActivation activation;
  int columns;
  int depth;
  std::int32_t panel_bytes;  // Or from column to column, for dots.
  bool by_dots;
  std::uint8_t output, weights, bias, residual, part_count;
  std::uint8_t parts[ChainedLayer::max_parts];
  std::int32_t part_depths[ChainedLayer::max_parts + 1];  // They end in 0.

  JINK_COLD const char* prepare(const StepSpec& spec, const ChainedLayer& given, const linalg::Isa& isa) {
    by_dots = given.by_dots;
    weights = given.weights;
    bias = given.bias;
    residual = given.residual;
    part_count = static_cast<std::uint8_t>(given.parts.count);
    if (part_count == 0 || (by_dots && part_count > 1) || weights >= spec.operands.size()) return wrong_parameter;
    if (!activation.prepare(given.activation, isa)) return wrong_parameter;

    std::int64_t total_depth = 0;
    for (int part = 0; part < part_count; ++part) {
      parts[part] = given.parts.storage[part];
      total_depth += part_depths[part] = line_length(spec, parts[part]);
      if (part_depths[part] == 0) return wrong_shapes;
    }
    part_depths[part_count] = 0;
    columns = line_length(spec, output);
    if (columns == 0 || total_depth * columns > DenseChainParameters::max_layer_weights) return wrong_shapes;
    depth = static_cast<int>(total_depth);
    if (bias != absent && line_length(spec, bias) != panels() * panel_width) return wrong_shapes;
    if (residual != absent && line_length(spec, residual) != columns) return wrong_shapes;

    const auto packed = spec.operands[weights].axes;
    if (packed.size() != 3 || !ends_in_floats(spec.operands[weights], panel_width)) return wrong_shapes;
    if (packed[0].extent != (by_dots ? columns : panels())) return wrong_shapes;
    panel_bytes = packed[0].extent > 1 ? packed[0].stride * std::int32_t{sizeof(float)} : 0;
    return is_panel_rows(packed[1], by_dots ? divide_up(depth, panel_width) : depth) ? nullptr : wrong_shapes;
  }

  int panels() const { return divide_up(columns, panel_width); }

  // For the first strip of columns.
  linalg::TileJob first_job(const Call& call) const {
    return {.segments = one_segment,
            .segment_count = 1,
            .depth = part_depths[0],
            .weights = call.data[weights],
            .panel_bytes = panel_bytes,
            .bias = bias != absent ? reinterpret_cast<const float*>(call.data[bias]) : nullptr,
            .activation = activation.activation,
            .later_depths = part_count > 1 ? part_depths + 1 : nullptr};
  }

  // With `OneRow`, the compiler drops all that only several rows need.
  template <bool OneRow>
  JINK_INLINE void run(const linalg::Isa& isa, const Tile& tile, const Block& block) const {
    const int rows = OneRow ? 1 : block.count, padded_rows = OneRow ? 1 : rows + tile.rows - 1;
    float *inputs[ChainedLayer::max_parts * part_list_rows], *outputs[part_list_rows], *residuals[part_list_rows];
    for (std::ptrdiff_t part = 0; part < part_count; ++part) {
      block.list(inputs + part * part_list_rows, parts[part], padded_rows);
    }
    block.list(outputs, output, padded_rows);
    if (residual != absent) block.list(residuals, residual, padded_rows);

    linalg::TileJob job = first_job(block.call);
    if (!OneRow) job.ahead = reinterpret_cast<std::uintptr_t>(job.weights);
    const auto run_rows = [&](int first, int count) {
      job.inputs = inputs + first;
      job.outputs = outputs + first;
      job.residuals = residual != absent ? residuals + first : nullptr;
      job.rows = count;
      const int tile_rows = OneRow ? 1 : std::min<int>(count, tile.rows);
      (by_dots ? isa.dots
               : fitting_tile(isa, WeightType::f32, tile_rows, (job.columns - 1) / panel_width + 1).run)(job);
    };
    const int strip_columns = by_dots ? columns : tile.panels * panel_width;
    const int in_whole_tiles = OneRow || by_dots ? rows : rows / tile.rows * tile.rows;
    for (;;) {
      job.columns = std::min(strip_columns, columns - job.first_column);
      if (in_whole_tiles > 0) run_rows(0, in_whole_tiles);
      if (in_whole_tiles < rows) run_rows(in_whole_tiles, rows - in_whole_tiles);
      job.first_column += strip_columns;
      if (job.first_column >= columns) break;
      job.weights += std::ptrdiff_t{tile.panels} * panel_bytes;
      if (job.bias != nullptr) job.bias += strip_columns;
    }
    if (activation.map != nullptr) activation.finish(outputs[0], block.call.row_stride[output] >> 2, rows, columns);
  }
};

// The layers follow.
struct DenseChain {
  using Parameters = DenseChainParameters;

  const linalg::Isa* isa;
  std::size_t layer_count;

  static std::size_t table_bytes(const StepSpec& spec) {
    return std::min(static_cast<std::size_t>(spec.outputs), Parameters::max_layers) * sizeof(Layer);
  }

  std::span<const Layer> layers() const { return {table_after<Layer>(this), layer_count}; }

  JINK_COLD const char* prepare(const StepSpec& spec, const Parameters& parameters, const linalg::Isa& table) {
    isa = &table;
    layer_count = parameters.layers.count;
    if (layer_count == 0 || std::cmp_not_equal(spec.outputs, layer_count)) return wrong_counts;
    for (std::size_t index = 0; index < layer_count; ++index) {
      Layer& layer = *new (table_after<Layer>(this) + index) Layer;
      layer.output = static_cast<std::uint8_t>(index);
      if (const char* problem = layer.prepare(spec, parameters.layers.storage[index], table)) return problem;
    }
    return nullptr;
  }

  template <bool OneRow>
  static void run(const void* prepared, std::uint32_t variant, const Call& call, std::uint32_t begin,
                  std::uint32_t end) {
    const auto& step = *static_cast<const DenseChain*>(prepared);
    const auto choices = std::bit_cast<TileChoices>(variant);
    for (std::uint32_t first = begin * block_rows; first < std::min(end * block_rows, call.rows); first += block_rows) {
      const Block block{.call = call,
                        .first = OneRow ? 0 : static_cast<std::ptrdiff_t>(first),
                        .count = OneRow ? 1 : std::min(static_cast<int>(call.rows - first), block_rows)};
      for (const Layer& layer : step.layers())
        layer.run<OneRow>(*step.isa, step.isa->tiles[choices[layer.output]], block);
    }
  }

  JINK_COLD Binding bind(std::uint32_t rows) const {
    const int rows_at_once = std::min(static_cast<int>(rows), block_rows);
    TileChoices choices{};
    float cycles = 0;
    for (const Layer& layer : layers()) {
      const ProductShape shape{
          .weights = WeightType::f32, .rows = rows_at_once, .panels = layer.panels(), .depth = layer.depth};
      const Tile& tile = choose_tile(*isa, shape);
      choices[layer.output] = static_cast<std::uint8_t>(&tile - isa->tiles);
      const int vectors = rows_at_once * divide_up(layer.columns, isa->width);
      cycles += (layer.by_dots ? dots_cycles(*isa, shape, layer.columns) : product_cycles(*isa, tile, shape)) +
                static_cast<float>(vectors) * layer.activation.cycles_per_vector();
    }
    return {.run = rows == 1 ? run<true> : run<false>,
            .variant = std::bit_cast<std::uint32_t>(choices),
            .units = divide_up<std::uint32_t>(rows, block_rows),
            .cycles = 30 + cycles * static_cast<float>(rows) / static_cast<float>(rows_at_once)};
  }

  JINK_COLD std::uint64_t operations() const {
    std::uint64_t total = 0;
    for (const Layer& layer : layers()) total += 2 * static_cast<std::uint64_t>(layer.depth * layer.columns);
    return total;
  }

  void describe(std::uint32_t /*variant*/, std::span<char> text) const {
    if (text.empty()) return;
    text[0] = '\0';
    const auto rest = [&] { return text.subspan(std::strlen(text.data())); };
    for (const Layer& layer : layers()) {
      for (int part = 0; part < layer.part_count; ++part)
        print(rest(), part > 0 ? "+%d" : "%d", layer.part_depths[part]);
      print(rest(), "x%d%s", layer.columns, layer.residual != absent ? " residual" : "");
      layer.activation.describe(rest());
      print(rest(), "%s", ", ");
    }
    print(rest(), "%s", name_of(isa->id));
  }
};

}  // namespace

constinit const Kernel dense_chain_kernel = define_kernel<DenseChain>("dense_chain");

}  // namespace jink::kernels
