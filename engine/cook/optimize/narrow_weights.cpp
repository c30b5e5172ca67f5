// Stores f32 weights as f16, as i8 with a scale for each output, or in blocks of 4 bits: those of products, and the
// tables that embeddings are looked up in.
#include <algorithm>
#include <cmath>
#include <map>

#include "engine/cook/optimize/narrow_layer.hpp"
#include "engine/cook/optimize/optimize.hpp"
#include "engine/cook/optimize/passes.hpp"
#include "engine/cook/optimize/views.hpp"
#include "engine/cook/schedule/constants.hpp"
#include "linalg/float_mode.hpp"

namespace jink::optimize {
namespace {

std::optional<Tensor> to_halves(const Tensor& weights) {
  constexpr float largest_half = 65504;
  const std::span<const float> numbers = weights.floats();
  if (!std::ranges::all_of(numbers, [](float number) { return std::abs(number) <= largest_half; })) return {};
  const auto data = allocate_uninitialized(numbers.size() * sizeof(std::uint16_t));
  std::ranges::transform(numbers, reinterpret_cast<std::uint16_t*>(data.get()), kernels::to_half);
  return Tensor(Type::f16, weights.shape(), data);
}

class Narrower {
 public:
  explicit Narrower(WeightFormat format) : format_(format) {}

  Rewrite narrow_product(Rewriter& graph, const Node& node) {
    std::optional<Product> product = as_product(graph, node);
    const Tensor* weights = product ? graph.find_constant(product->weights) : nullptr;
    if (!weights || weights->type() != Type::f32) return {};
    if (product->has_gaps()) return {};  // Only f32 can mark a gap.
    // A depthwise convolution has few weights, and runs on floats.
    if (product->groups() > 1 && weights->shape()[0] == product->groups() && weights->shape()[1] == 1) return {};

    const int axis = product->weights_output_axis;
    const bool takes_blocks = format_ == WeightFormat::int4 && !product->conv() && is_plain_layer(graph, *product) &&
                              weights->shape()[product->weights_input_axis] >= least_block_terms;
    const auto [entry, is_new] = known_.try_emplace({product->weights, axis, takes_blocks});
    if (is_new && is_finite(*weights)) {
      entry->second = takes_blocks ? blocks(graph, by_output(*product, *weights)) : elements(graph, *weights, axis);
    }
    const Values& parts = entry->second;
    if (parts.empty()) return {};
    if (takes_blocks) return add_block_product(graph, *product, {parts[0], parts[1], parts[2]}, false);
    product->weights = parts[0];
    if (parts.size() > 1) product->scale = parts[1];
    if (Conv* conv = product->conv()) conv->winograd = 0;  // It needs more weights, all f32.
    return add(graph, *product);
  }

  // Only the lines that are looked up are widened.
  Rewrite narrow_table(Rewriter& graph, const Node& node) {
    const auto* gather = std::get_if<Gather>(&node.op);
    const Tensor* table = gather && gather->axis == 0 ? graph.find_constant(node.inputs[0]) : nullptr;
    if (!table || table->type() != Type::f32 || table->shape().size() != 2) return {};
    const std::int64_t lines = table->shape()[0], width = table->shape()[1];
    if (width < least_table_width || table->count() < least_table_elements) return {};

    const bool takes_blocks = format_ == WeightFormat::int4 && width >= least_block_table_width;
    const auto [entry, is_new] = known_.try_emplace({node.inputs[0], 0, takes_blocks});
    if (is_new && is_finite(*table)) entry->second = takes_blocks ? blocks(graph, *table) : elements(graph, *table, 0);
    const Values& parts = entry->second;
    if (parts.empty()) return {};
    has_tables = true;
    const Value indices = node.inputs[1];
    if (takes_blocks) return look_up_blocks(graph, {parts[0], parts[1], parts[2]}, indices, width);
    const Value found = graph.add(Cast{Type::f32}, {graph.add(*gather, {parts[0], indices})});
    if (parts.size() == 1) return found;
    const Value scale = graph.add(*gather, {reshape(graph, parts[1], {lines, 1}), indices});
    return graph.add(Elementwise{Function::multiply}, {found, scale});
  }

  bool has_tables = false;

 private:
  static constexpr std::int64_t least_block_terms = 32;

  // A small table saves little, and may hold exact data. A narrow one may hold the sines of rotary positions, which
  // 4 bits would ruin.
  static constexpr std::int64_t least_table_width = 16;
  static constexpr std::int64_t least_table_elements = 1 << 14;
  static constexpr std::int64_t least_block_table_width = 192;

  static Values blocks(Rewriter& graph, const Tensor& matrix) {
    const BlockValues made = add_constants(graph, round_to_blocks(matrix));
    return {made.values, made.scales, made.zeros};
  }

  // The weights in their own shape, and their scales along `axis` if they need any.
  Values elements(Rewriter& graph, const Tensor& weights, int axis) const {
    if (format_ == WeightFormat::f16) {
      const std::optional<Tensor> halves = to_halves(weights);
      return halves ? Values{graph.constant(*halves)} : Values{};
    }
    Ints order = identity_order(static_cast<int>(weights.shape().size()));
    std::swap(order[0], order[axis]);
    const RoundedWeights bytes = round_to_bytes(axis == 0 ? weights : rearranged(weights, order), false);
    return {graph.constant(axis == 0 ? bytes.values : rearranged(bytes.values, order)), graph.constant(bytes.scale)};
  }

  WeightFormat format_;
  std::map<std::tuple<Value, int, bool>, Values> known_;  // So that shared weights stay shared.
};

}  // namespace

Graph narrow_weights(Graph source, WeightFormat format, const Options& options) {
  const linalg::FloatMode float_mode;
  Rewriter rewriter(std::move(source), options.limits);
  Narrower narrower(format);
  rewriter.sweep([&](Rewriter& graph, const Node& node) {
    const Rewrite product = narrower.narrow_product(graph, node);
    return product ? product : narrower.narrow_table(graph, node);
  });
  if (narrower.has_tables) fuse_expressions(rewriter);
  return rewriter.graph();
}

}  // namespace jink::optimize
