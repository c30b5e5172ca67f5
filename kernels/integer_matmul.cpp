// Products of integers: on the grids that a source fixed, or on grids that the run finds for its inputs.
#include "kernels/define.hpp"
#include "kernels/integer_matmul_packing.hpp"
#include "kernels/primitives.hpp"
#include "kernels/tiled_product.hpp"

namespace jink::kernels {
namespace {

using linalg::Factors;
using linalg::Rounding;

bool is_grid(const Layout& layout) {
  return layout.type == Type::i32 && !layout.axes.empty() && layout.axes.back() == Axis{2, 1};
}

// Whether `values` can hold what the parameters make.
bool suits(const QuantizeParameters& parameters, const Layout& values) {
  const int most_levels = parameters.rounding == Rounding::shorts ? 32767 : 127;
  const bool has_levels = parameters.levels >= 1 && parameters.levels <= most_levels;
  const Type type = quantized_type(parameters.rounding);
  return values.type == type && (has_levels || type == Type::u8);
}

struct Quantize {
  using Parameters = QuantizeParameters;
  enum Role : std::uint8_t { values, grids, floats };

  void (*quantize)(const linalg::QuantizeJob& job);
  float levels;
  int count;
  Type type;
  Nest<3> nest;

  const char* prepare(const StepSpec& spec, const Parameters& parameters, const linalg::Isa& isa) {
    if (!has_counts(spec, 2, 1)) return wrong_counts;
    const Layout& y = spec.operands[values];
    if (!suits(parameters, y)) return wrong_parameter;
    const std::size_t rank = y.axes.size();
    if (rank == 0 || spec.operands[grids].axes.size() != rank || spec.operands[floats].axes.size() != rank) {
      return wrong_shapes;
    }
    const Loops loops(spec.operands, 0, rank - 1);
    count = y.axes.back().extent;
    if (!loops || !is_contiguous(y.axes.back()) || !is_grid(spec.operands[grids]) ||
        !ends_in_floats(spec.operands[floats], count)) {
      return wrong_shapes;
    }
    quantize = linalg::integers_for(isa).conversions->quantize[static_cast<int>(parameters.rounding)];
    levels = static_cast<float>(parameters.levels);
    type = y.type;
    nest.assign(loops, 30 + 3 * static_cast<float>(count) / static_cast<float>(isa.width));
    return nullptr;
  }

  void run(const Call& call, std::uint32_t begin, std::uint32_t end) const {
    nest.walk(call, begin, end, [&](const Run<3>& lines) {
      quantize({.values = lines.at[values],
                .grids = lines.at[grids],
                .floats = lines.at[floats],
                .values_stride = lines.stride[values],
                .grids_stride = lines.stride[grids],
                .floats_stride = lines.stride[floats],
                .lines = lines.count,
                .count = count,
                .levels = levels});
    });
  }

  Binding bind(std::uint32_t rows) const { return nest.bind(run_step<Quantize>, rows); }
  std::uint64_t operations() const { return std::uint64_t{2} * nest.positions() * static_cast<std::uint64_t>(count); }
  void describe(std::uint32_t /*variant*/, std::span<char> text) const {
    print(text, "%ux%d to %s", nest.positions(), count, name_of(type));
  }
};

// Once the roles have their operands.
const char* prepare_integers(TiledProduct& step, const StepSpec& spec, Factors factors, const linalg::Isa& isa) {
  const Type type = factors == Factors::shorts ? Type::i16 : Type::u8;
  if (spec.operands[step.operand[TiledProduct::input]].type != type) return wrong_types;
  step.isa = &linalg::integers_for(isa);
  step.tiles = step.isa->tiles[static_cast<int>(factors)];
  if (const char* problem = step.prepare_rows(spec)) return problem;
  if (const char* problem = step.prepare_segments(spec)) return problem;
  if (factors == Factors::shorts && step.depth % linalg::word_bytes != 0) return wrong_shapes;
  return step.prepare_weights(spec, word_panel_bytes(step.segment_count, step.depth));
}

struct IntegerMatMul : TiledProduct {
  using Parameters = IntegerMatMulParameters;

  static std::size_t table_bytes(const StepSpec& spec) { return segment_table_bytes(spec, 1); }

  const char* prepare(const StepSpec& spec, const Parameters& parameters, const linalg::Isa& table) {
    if (!has_counts(spec, 1, 5)) return wrong_counts;
    std::uint8_t next = 1;
    for (const Role role : {input, weights, offsets, scale, bias}) operand[role] = next++;
    const Type type = spec.operands[output].type;
    if (type != Type::f32 && type != Type::u8 && type != Type::i8) return wrong_types;
    low = parameters.low;
    high = parameters.high;
    zero = static_cast<float>(parameters.zero);
    if (!(low <= high) || zero < -128 || zero > 255) return wrong_parameter;
    if (type != Type::f32 && (low < -256 || high > 256)) return wrong_parameter;
    const linalg::Conversions& conversions = *linalg::integers_for(table).conversions;
    finish = type == Type::f32 ? conversions.fixed_to_floats : conversions.fixed_to_bytes;
    const bool is_paired = parameters.paired.count > 0 && parameters.paired.storage[0];
    return prepare_integers(*this, spec, is_paired ? Factors::paired_bytes : Factors::bytes, table);
  }

  void describe(std::uint32_t variant, std::span<char> text) const {
    const char* form = finish == isa->conversions->fixed_to_floats ? "to f32" : "to bytes";
    TiledProduct::describe(form, isa->name, variant, text);
  }
};

struct ScaledMatMul : TiledProduct {
  using Parameters = ScaledMatMulParameters;

  static std::size_t table_bytes(const StepSpec& spec) { return segment_table_bytes(spec, spec.outputs == 3 ? 3 : 1); }

  const char* prepare(const StepSpec& spec, const Parameters& parameters, const linalg::Isa& table) {
    const bool of_bytes = parameters.factors != Factors::shorts, quantizes = spec.outputs == 3;
    std::uint8_t next = 1;
    if (quantizes) {
      for (const Role role : {next_values, next_grids}) operand[role] = next++;
    }
    for (const Role role : {input, grids, weights, scale, bias}) operand[role] = next++;
    if (of_bytes) operand[offsets] = next++;
    if (parameters.has_residual) operand[residual] = next++;
    if ((spec.outputs != 1 && !quantizes) || spec.operands.size() != next) return wrong_counts;
    if (spec.operands[output].type != Type::f32) return wrong_types;
    if (!is_grid(spec.operands[operand[grids]])) return wrong_shapes;
    if (!prepare_activation(parameters.activation, table)) return wrong_parameter;

    const linalg::Conversions& conversions = *linalg::integers_for(table).conversions;
    finish = of_bytes ? conversions.from_bytes : conversions.from_shorts;
    if (quantizes) {
      if (!suits(parameters.next, spec.operands[operand[next_values]])) return wrong_parameter;
      if (!is_grid(spec.operands[operand[next_grids]])) return wrong_shapes;
      quantize_next = conversions.quantize[static_cast<int>(parameters.next.rounding)];
      next_levels = static_cast<float>(parameters.next.levels);
    }
    return prepare_integers(*this, spec, parameters.factors, table);
  }

  void describe(std::uint32_t variant, std::span<char> text) const {
    TiledProduct::describe(has(offsets) ? "int8" : "int16", isa->name, variant, text);
  }
};

static_assert(sizeof(IntegerMatMul) == sizeof(TiledProduct) && sizeof(ScaledMatMul) == sizeof(TiledProduct));

}  // namespace

constinit const Kernel quantize_kernel = define_kernel<Quantize>("quantize");
constinit const Kernel integer_matmul_kernel = define_kernel<IntegerMatMul>("integer_matmul");
constinit const Kernel scaled_matmul_kernel = define_kernel<ScaledMatMul>("scaled_matmul");

}  // namespace jink::kernels
