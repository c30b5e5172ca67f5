// Folds a scale or a shift that follows a product, such as a batch norm, into its weights and its bias.
#include <algorithm>
#include <cmath>

#include "engine/cook/optimize/affine.hpp"
#include "engine/cook/optimize/arithmetic.hpp"
#include "engine/cook/optimize/passes.hpp"
#include "engine/cook/optimize/rounding.hpp"
#include "engine/cook/optimize/views.hpp"

namespace jink::optimize {
namespace {

std::optional<Product> find_linear_product(const Rewriter& graph, Value value) {
  auto product = find_sole_product(graph, value);
  return product && product->is_linear() && !product->scale ? product : std::nullopt;
}

std::optional<Affine> as_affine_for(const Rewriter& graph, const Node& node, const Product& product) {
  return as_affine(graph, node, product.channel_axis, graph.shape(product.weights)[product.weights_output_axis]);
}

bool may_fold(const Rewriter& graph, const Product& product, const Affine& affine) {
  // A sum starts from its bias, so each term would be rounded to the precision of a large one. That is also how
  // `x + 12582912 - 12582912` rounds on purpose.
  constexpr double max_shift = 4096;
  if (std::ranges::any_of(affine.shift, [](double shift) { return std::abs(shift) > max_shift; })) return false;
  if (!affine.rounds()) return true;
  const bool is_exact = has_exact_sums(graph, product);
  const bool is_own_bias = !product.bias && !affine.scales();  // One more term of the same sum.
  return (is_own_bias && !is_exact) || is_harmless(graph, {.source_is_exact = is_exact});
}

Rewrite fold(Rewriter& graph, Product product, const Affine& affine) {
  auto bias = read_bias(graph, product);
  if (!bias || !may_fold(graph, product, affine)) return {};
  if (affine.scales()) {
    if (!has_own_weights(graph, product)) return {};
    product.weights = scale_outputs(graph, product, affine.scale);
  }
  for (std::size_t i = 0; i < bias->size(); ++i) (*bias)[i] = (*bias)[i] * affine.scale[i] + affine.shift[i];
  if (product.bias || affine.shifts()) product.bias = make_bias(graph, *bias);
  return add(graph, product);
}

Rewrite fold_into_product(Rewriter& graph, const Node& node) {
  for (Value operand : node.inputs) {
    const auto product = find_linear_product(graph, operand);
    const auto affine = product ? as_affine_for(graph, node, *product) : std::nullopt;
    if (affine && affine->x == operand) return fold(graph, *product, *affine);
  }
  return {};
}

// (product + y) + c = (product + c) + y
Rewrite fold_past_sum(Rewriter& graph, const Node& node) {
  const Value x = node.inputs[0];
  const Node* sum =
      applies(node, Function::add) && graph.uses(x) == 1 ? find_applied(graph, x, Function::add) : nullptr;
  for (int side = 0; sum && is_harmless(graph) && side < 2; ++side) {
    const auto product = find_linear_product(graph, sum->inputs[side]);
    if (!product || graph.shape(sum->inputs[side]) != graph.shape(x)) continue;
    const auto affine = as_affine_for(graph, node, *product);
    const Rewrite shifted = affine ? fold(graph, *product, *affine) : std::nullopt;
    if (shifted) return apply(graph, Function::add, {*shifted, sum->inputs[1 - side]});
  }
  return {};
}

// The product behind some transposes and reshapes, if a number that scales `value` can go into its weights.
bool takes_scale(const Rewriter& graph, Value value, const Affine& affine) {
  constexpr int max_views = 3;
  for (int view = 0; view < max_views && graph.uses(value) == 1; ++view) {
    const Node* node = graph.producer(value);
    if (node && is_reordering(node->op)) value = node->inputs[0];
  }
  const auto product = find_linear_product(graph, value);
  return product && has_own_weights(graph, *product) && read_bias(graph, *product) && may_fold(graph, *product, affine);
}

// A positive number passes a clamp, as in a hard sigmoid, and any number passes the product of attention's scores.
Rewrite move_scale_up(Rewriter& graph, const Node& node) {
  if (!applies(node, Function::multiply) && !applies(node, Function::divide)) return {};
  const Node* before = graph.uses(node.inputs[0]) == 1 ? graph.producer(node.inputs[0]) : nullptr;
  const auto affine = before ? as_affine(graph, node, std::nullopt, 1) : std::nullopt;
  if (!affine) return {};
  const double factor = affine->scale[0];

  auto clamp = as_activation(graph, *before);
  if (clamp && clamp->function == Function::clamp && factor > 0 && takes_scale(graph, before->inputs[0], *affine)) {
    clamp->first = static_cast<float>(clamp->first * factor);
    clamp->second = static_cast<float>(clamp->second * factor);
    return apply(graph, *clamp, scaled(graph, before->inputs[0], factor));
  }
  if (!std::holds_alternative<MatMul>(before->op) || before->inputs.size() > 2) return {};
  if (std::get<MatMul>(before->op).epilogue != Epilogue{}) return {};
  Values operands = before->inputs;
  for (Value& operand : operands) {
    if (!takes_scale(graph, operand, *affine)) continue;
    operand = scaled(graph, operand, factor);
    return graph.add(before->op, operands, before->name);
  }
  return {};
}

Rewrite fold_output_scale(Rewriter& graph, const Node& node) {
  if (!std::holds_alternative<Elementwise>(node.op)) return {};
  return first_of<fold_into_product, fold_past_sum, move_scale_up>(graph, node);
}

}  // namespace

void fold_output_scales(Rewriter& graph) { graph.sweep(first_of<sink_view, fold_output_scale>); }

}  // namespace jink::optimize
