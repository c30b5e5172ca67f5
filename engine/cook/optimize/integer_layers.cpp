#include "engine/cook/optimize/integer_layers.hpp"

#include <algorithm>
#include <tuple>

#include "engine/cook/schedule/constants.hpp"
#include "linalg/isa.hpp"

namespace jink::optimize {
namespace {

using Span = ScaledProduct::Span;

// A smaller layer would spend more on quantizing than on its sums.
constexpr std::int64_t least_integer_terms = 16;
constexpr std::int64_t least_integer_outputs = 8;

// The work of one row.
struct LayerWork {
  double positions, terms, outputs;
  double quantized_elements, quantized_lines;
};

// Cycles on a core with two vector units, between AVX2's and AVX-512's.
struct FormCosts {
  double per_product;  // Where there are rows enough to share each weight.
  double per_weight;   // To fetch it from the second-level cache.
  bool quantizes;
};
constexpr FormCosts f32_costs = {.per_product = 1.0 / 30, .per_weight = 1.0 / 8};
constexpr FormCosts int16_costs = {.per_product = 1.0 / 52, .per_weight = 1.0 / 16, .quantizes = true};
constexpr FormCosts int8_costs = {.per_product = 1.0 / 90, .per_weight = 1.0 / 32, .quantizes = true};
constexpr FormCosts f32_block_costs = {.per_product = 1.0 / 26, .per_weight = 1.0 / 14};
constexpr FormCosts int8_block_costs = {.per_product = 1.0 / 64, .per_weight = 1.0 / 48, .quantizes = true};

// For one row alone, plus one row of a batch of eight.
double estimate_cycles(const LayerWork& work, const FormCosts& costs) {
  double sum = 0;
  for (const double rows : {1, 8}) {
    const double products = rows * work.positions * costs.per_product;
    sum += work.terms * work.outputs * std::max(products, costs.per_weight) / rows;
    if (!costs.quantizes) continue;
    sum += 100 / rows + 25 * work.quantized_lines + (work.quantized_elements + work.positions * work.outputs) / 7;
  }
  return sum;
}

// One grid for a whole image spares quantizing each pixel for every window that holds it. But along a length, a result
// would then depend on how much of the signal the run has.
Span span_for(const Rewriter& graph, const Product& product) {
  const Shape& shape = graph.shape(product.x);
  const bool is_fixed = std::all_of(shape.begin() + 1, shape.end(), [](const Extent& each) { return each.is_fixed(); });
  const bool has_window = product.conv() && most_elements(std::span(graph.shape(product.weights)).subspan(2)) > 1;
  return has_window && is_fixed ? Span::image : Span::position;
}

LayerWork work_of(const Rewriter& graph, const Node& node, const Layer& layer) {
  const std::int64_t positions = graph.typical_count(node.outputs[0]) / layer.outputs;
  return {.positions = static_cast<double>(positions),
          .terms = static_cast<double>(layer.terms),
          .outputs = static_cast<double>(panels_for(layer.outputs) * linalg::panel_width),
          .quantized_elements = static_cast<double>(positions * layer.terms),
          .quantized_lines = static_cast<double>(positions)};
}

std::optional<Layer> as_block_layer(const Rewriter& graph, const Node& node) {
  const auto* op = std::get_if<BlockProduct>(&node.op);
  if (op == nullptr || op->rounds_inputs) return {};
  const Shape& shape = graph.shape(node.inputs[1]);
  Layer layer{.weights = node.inputs[1], .name = node.name, .terms = shape[1] * shape[2], .outputs = shape[0]};
  LayerWork work = work_of(graph, node, layer);
  work.quantized_lines *= static_cast<double>(shape[1].most());
  layer.cycles = {estimate_cycles(work, f32_block_costs), std::nullopt, estimate_cycles(work, int8_block_costs)};
  return layer;
}

std::optional<Layer> as_layer(const Rewriter& graph, const Node& node) {
  const std::optional<Product> product = as_product(graph, node);
  if (!product) return as_block_layer(graph, node);
  if (!is_plain_layer(graph, *product)) return {};
  const Tensor& weights = *graph.find_constant(product->weights);
  const std::int64_t outputs = weights.shape()[product->weights_output_axis], terms = weights.count() / outputs;
  if (terms < least_integer_terms || terms > most_integer_terms || outputs < least_integer_outputs) return {};
  if (weights.type() == Type::f32 && !is_finite(weights)) return {};

  Layer layer{.weights = product->weights, .name = node.name, .terms = terms, .outputs = outputs};
  LayerWork work = work_of(graph, node, layer);
  if (span_for(graph, *product) == Span::image) {
    work.quantized_elements = static_cast<double>(graph.typical_count(product->x));
    work.quantized_lines = 1;
  }
  FormCosts floats = f32_costs;
  if (const int patch = product->conv() ? product->conv()->winograd : 0; patch != 0) {
    const double points = (patch + 2) * (patch + 2), overhead = 1.6;  // The transforms, and ragged patches.
    floats.per_product *= overhead * points / (9 * patch * patch);
    floats.per_weight *= points / 9;
  }
  layer.cycles = {estimate_cycles(work, floats), std::nullopt, estimate_cycles(work, int8_costs)};
  if (weights.type() != Type::i8) layer.cycles[1] = estimate_cycles(work, int16_costs);
  return layer;
}

// Weights that are bytes already stay as they are.
RoundedWeights round_layer(const Rewriter& graph, const Product& product, LayerPrecision precision) {
  Tensor weights = by_output(product, *graph.find_constant(product.weights));
  if (product.scale) return {weights, graph.find_constant(*product.scale)->reshaped({weights.shape()[0]})};
  if (weights.type() != Type::f32) weights = Tensor::from_doubles(weights.shape(), weights.to_doubles(), Type::f32);
  return precision == LayerPrecision::int16 ? round_to_shorts(weights) : round_to_bytes(weights, true);
}

}  // namespace

IntegerLayers::IntegerLayers(Graph graph, const Limits& limits) : graph_(std::move(graph)), limits_(limits) {
  const Rewriter reader(graph_, limits);
  std::map<std::tuple<Value, int, std::optional<Value>>, std::size_t> by_weights;
  for (const Node* node : reader.nodes()) {
    std::optional<Layer> layer = as_layer(reader, *node);
    if (!layer) continue;
    const Product product = as_product(reader, *node).value_or(Product{});
    const auto [entry, is_new] =
        by_weights.try_emplace({layer->weights, product.weights_output_axis, product.scale}, layers_.size());
    layer_of_[node->outputs[0]] = entry->second;
    if (is_new) {
      layers_.push_back(std::move(*layer));
      continue;
    }
    for (std::size_t form = 0; form < layer->cycles.size(); ++form) {
      if (layer->cycles[form]) *layers_[entry->second].cycles[form] += *layer->cycles[form];
    }
  }
}

Graph IntegerLayers::with(std::span<const LayerPrecision> precisions) {
  Rewriter rewriter(graph_, limits_);
  std::map<std::size_t, std::pair<Value, Value>> constants;  // By layer, so that shared weights stay shared.
  rewriter.sweep([&](Rewriter& graph, const Node& node) -> Rewrite {
    const auto found = node.outputs.empty() ? layer_of_.end() : layer_of_.find(node.outputs[0]);
    if (found == layer_of_.end() || precisions[found->second] == LayerPrecision::f32) return {};
    const std::size_t layer = found->second;
    const std::optional<Product> product = as_product(graph, node);
    if (!product) {
      BlockProduct op = std::get<BlockProduct>(node.op);
      op.rounds_inputs = true;
      return graph.add(op, node.inputs);
    }
    const auto [weights, is_new] = rounded_.try_emplace({layer, precisions[layer]});
    if (is_new) weights->second = round_layer(graph, *product, precisions[layer]);
    if (!constants.contains(layer)) {
      constants[layer] = {graph.constant(weights->second.values), graph.constant(weights->second.scale)};
    }
    const auto [values, scale] = constants[layer];
    return add_scaled_product(graph, *product, span_for(graph, *product), values, scale);
  });
  return rewriter.graph();
}

}  // namespace jink::optimize
