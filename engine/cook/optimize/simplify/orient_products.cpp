// Gives a matrix product one form: the weights on the right, where they can be packed, no needless axes of
// extent 1, and a scale on the smaller factor.
#include <algorithm>
#include <utility>

#include "engine/cook/optimize/arithmetic.hpp"
#include "engine/cook/optimize/passes.hpp"
#include "engine/cook/optimize/product.hpp"
#include "engine/cook/optimize/rounding.hpp"
#include "engine/cook/optimize/views.hpp"

namespace jink::optimize {
namespace {

Value swap_last_axes(Rewriter& graph, Value x) {
  Ints order = identity_order(graph.rank(x));
  std::swap(order.end()[-1], order.end()[-2]);
  return transpose(graph, x, order);
}

// W x = (x' W')', and `transposed` spares the weights their transpose.
Rewrite put_weights_right(Rewriter& graph, const Node& node) {
  const auto* matmul = std::get_if<MatMul>(&node.op);
  if (!matmul || matmul->epilogue != Epilogue{} || !graph.find_constant(node.inputs[0])) return {};
  const Value x = node.inputs[1];
  const auto dequantized = graph.find<Dequantize>(x);
  if (graph.find_constant(dequantized ? dequantized.input() : x)) return {};
  const Value rows = matmul->transposed ? x : swap_last_axes(graph, x);
  return swap_last_axes(graph, graph.add(MatMul{.transposed = true}, {rows, node.inputs[0]}));
}

Rewrite drop_unit_axes(Rewriter& graph, const Node& node) {
  if (!std::holds_alternative<MatMul>(node.op) || !graph.find_constant(node.inputs[1])) return {};
  Product product = *as_product(graph, node);
  if (product.residual || !has_shared_weights(graph, product)) return {};
  Shape rows = graph.shape(product.x);
  rows.erase(std::remove(rows.begin(), rows.end() - 1, 1), rows.end() - 1);
  if (rows.size() == 1) rows.insert(rows.begin(), 1);
  if (rows == graph.shape(product.x)) return {};

  const Shape& weights = graph.shape(product.weights);
  product.x = reshape(graph, product.x, rows);
  product.weights = reshape(graph, product.weights, Shape(weights.end() - std::ssize(rows), weights.end()));
  return reshape(graph, add(graph, product), graph.shape(node.outputs[0]));
}

// q (c K) = (c q) K. PyTorch's attention scales the keys, which for a decoder are its whole cache.
Rewrite scale_smaller_factor(Rewriter& graph, const Node& node) {
  if (!std::holds_alternative<MatMul>(node.op) || node.inputs.size() != 2) return {};
  const Value queries = node.inputs[0], keys = node.inputs[1];
  if (graph.uses(keys) != 1 || graph.count(keys).most() < 4 * graph.count(queries).most()) return {};
  const auto turned = graph.find<Transpose>(keys);
  const Value maybe_scaled = turned ? turned.input() : keys;
  const std::optional<WithNumber> scale = find_with_number(graph, maybe_scaled, Function::multiply);
  if (!scale || graph.uses(maybe_scaled) != 1 || !is_harmless(graph)) return {};
  const Value plain = turned ? transpose(graph, scale->x, turned->order) : scale->x;
  return graph.add(node.op, {apply(graph, Function::multiply, queries, scale->number), plain});
}

}  // namespace

void orient_products(Rewriter& graph) {
  graph.sweep(first_of<put_weights_right, drop_unit_axes, scale_smaller_factor>);
}

}  // namespace jink::optimize
