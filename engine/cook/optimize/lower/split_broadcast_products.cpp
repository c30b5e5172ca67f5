// A layer over a concat, of which a part is the same at every position, computes that part's share once:
// [a b] [A; B] = a A + b B.
#include "engine/cook/optimize/arithmetic.hpp"
#include "engine/cook/optimize/passes.hpp"
#include "engine/cook/optimize/product.hpp"
#include "engine/cook/optimize/views.hpp"

namespace jink::optimize {
namespace {

constexpr std::int64_t min_saved_products = 2048;  // Worth one more step.

// `product` over the given parts of its input, which start at the given channels.
Product over_parts(Rewriter& graph, Product product, const Values& parts, const Ints& starts) {
  Values weights;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const std::int64_t channels = graph.shape(parts[i])[product.channel_axis];
    weights.push_back(slice(graph, product.weights, product.weights_input_axis, starts[i], channels));
  }
  product.x = concat(graph, parts, product.channel_axis);
  product.weights = concat(graph, weights, product.weights_input_axis);
  return product;
}

Rewrite split_product(Rewriter& graph, const Node& node) {
  const auto product = as_product(graph, node);
  const auto join = product && graph.uses(product->x) == 1 ? graph.find<Concat>(product->x) : Found<Concat>{};
  if (!join || join->axis != product->channel_axis || join.node->inputs.size() < 2) return {};
  if (product->groups() > 1 || !product->is_linear()) return {};
  if (!has_own_weights(graph, *product) || !mixes_only_channels(graph, *product)) return {};

  const int axis = join->axis;
  Values parts = join.node->inputs;
  Ints starts{0};
  for (Value part : parts) starts.push_back(starts.back() + graph.shape(part)[axis]);
  for (std::int64_t i = 0; i < std::ssize(parts); ++i) {
    const auto spread = graph.find<Broadcast>(parts[i]);
    if (!spread || graph.shape(spread.input())[axis] != spread->shape[axis]) continue;
    const std::int64_t repeats = graph.typical_count(parts[i]) - graph.typical_count(spread.input());
    if (repeats < min_saved_products / graph.shape(node.outputs[0])[axis]) continue;

    const Value shared = add(graph, over_parts(graph, *product, {spread.input()}, {starts[i]}));
    parts.erase(parts.begin() + i);
    starts.erase(starts.begin() + i);
    Product rest = over_parts(graph, *product, parts, starts);
    rest.bias.reset();
    return apply(graph, Function::add, {add(graph, rest), shared});
  }
  return {};
}

}  // namespace

void split_broadcast_products(Rewriter& graph) { graph.sweep(split_product); }

}  // namespace jink::optimize
