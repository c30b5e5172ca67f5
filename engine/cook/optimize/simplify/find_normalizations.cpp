// Finds layer normalization, RMS normalization and softmax where they are spelled out.
#include <optional>

#include "engine/cook/optimize/arithmetic.hpp"
#include "engine/cook/optimize/passes.hpp"
#include "engine/cook/optimize/rounding.hpp"

namespace jink::optimize {
namespace {

// A statistic often loses its reduced axes and gets them back. The callers compare shapes in the end.
Value skip_reshape(const Rewriter& graph, Value value) {
  const auto reshaped = graph.find<Reshape>(value);
  return reshaped ? reshaped.input() : value;
}

// The axes along which `statistic` is a reduction of `x`, for an x that it broadcasts against. Empty if it is not.
Ints reduced_axes(const Rewriter& graph, Value statistic, Reduction reduction, Value x) {
  const auto reduce = graph.find<Reduce>(statistic);
  return reduce && reduce->reduction == reduction && reduce.input() == x ? reduce->axes : Ints{};
}

struct Deviation {
  Value of;
  Normalize op;
};

// value = sqrt(mean(of * of) + epsilon)
std::optional<Deviation> find_deviation(const Rewriter& graph, Value value, const Shape& shape) {
  const Node* root = find_applied(graph, skip_reshape(graph, value), Function::sqrt);
  if (!root || !is_harmless(graph)) return {};
  const Linear variance = find_linear(graph, skip_reshape(graph, root->inputs[0]));
  const Value statistic = skip_reshape(graph, variance.x);
  const auto reduce = graph.find<Reduce>(statistic);
  if (!reduce || graph.shape(statistic) != shape || graph.type(statistic) != Type::f32) return {};

  const Extent terms = graph.count(reduce.input()) / graph.count(statistic);
  const bool is_mean = (reduce->reduction == Reduction::mean && variance.scale == 1) ||
                       (reduce->reduction == Reduction::sum && terms.is_fixed() &&
                        is_near(variance.scale * static_cast<double>(terms.constant()), 1));
  const Node* square = find_applied(graph, reduce.input(), Function::multiply);
  const bool has_epsilon = variance.shift >= 0 && variance.shift <= 1;
  if (!is_mean || !has_epsilon || !square || square->inputs[0] != square->inputs[1]) return {};
  return Deviation{square->inputs[0], {reduce->axes, static_cast<float>(variance.shift), false}};
}

std::optional<Deviation> find_inverse_deviation(const Rewriter& graph, Value value) {
  const Node* quotient = find_applied(graph, skip_reshape(graph, value), Function::divide);
  if (!quotient || find_number(graph, quotient->inputs[0]) != 1.0F) return {};
  return find_deviation(graph, quotient->inputs[1], graph.shape(value));
}

Value normalize(Rewriter& graph, Deviation deviation) {
  const Node* difference = find_applied(graph, deviation.of, Function::subtract);
  deviation.op.centered = difference && reduced_axes(graph, difference->inputs[1], Reduction::mean,
                                                     difference->inputs[0]) == deviation.op.axes;
  return graph.add(deviation.op, {deviation.op.centered ? difference->inputs[0] : deviation.of});
}

// d / deviation(d), or d * (1 / deviation(d))
Rewrite find_scaling(Rewriter& graph, const Node& node) {
  if (applies(node, Function::divide)) {
    const auto deviation = find_deviation(graph, node.inputs[1], graph.shape(node.inputs[1]));
    if (deviation && deviation->of == node.inputs[0]) return normalize(graph, *deviation);
  }
  for (int side = 0; side < 2 && applies(node, Function::multiply); ++side) {
    const auto deviation = find_inverse_deviation(graph, node.inputs[1 - side]);
    if (deviation && deviation->of == node.inputs[side]) return normalize(graph, *deviation);
  }
  return {};
}

// TensorFlow's: x * factor + (beta - mean * factor), with factor = (1 / deviation) * gamma.
Rewrite find_distributed_scaling(Rewriter& graph, const Node& node) {
  if (!applies(node, Function::add)) return {};
  const Node* stretched = find_applied(graph, node.inputs[0], Function::multiply);
  const Node* offset = find_applied(graph, node.inputs[1], Function::subtract);
  const Node* moved = offset ? find_applied(graph, offset->inputs[1], Function::multiply) : nullptr;
  if (!stretched || !moved || stretched->inputs[1] != moved->inputs[1]) return {};
  const Node* factor = find_applied(graph, moved->inputs[1], Function::multiply);
  const auto deviation = find_inverse_deviation(graph, factor ? factor->inputs[0] : moved->inputs[1]);
  const Node* difference = deviation ? find_applied(graph, deviation->of, Function::subtract) : nullptr;
  if (!difference || difference->inputs != Values{stretched->inputs[0], moved->inputs[0]}) return {};
  Value result = normalize(graph, *deviation);
  if (factor) result = apply(graph, Function::multiply, {result, factor->inputs[1]});
  return apply(graph, Function::add, {result, offset->inputs[0]});
}

// e / sum(e), with e = exp(x - max(x))
Rewrite find_softmax(Rewriter& graph, const Node& node) {
  if (!applies(node, Function::divide)) return {};
  const Node* power = find_applied(graph, node.inputs[0], Function::exp);
  const Node* shifted = power ? find_applied(graph, power->inputs[0], Function::subtract) : nullptr;
  if (!shifted || graph.type(node.outputs[0]) != Type::f32) return {};
  const Value x = shifted->inputs[0];
  const Ints axes = reduced_axes(graph, node.inputs[1], Reduction::sum, node.inputs[0]);
  if (axes.size() != 1 || axes != reduced_axes(graph, shifted->inputs[1], Reduction::max, x)) return {};
  return graph.add(Softmax{static_cast<int>(axes[0])}, {x});
}

}  // namespace

void find_normalizations(Rewriter& graph) {
  graph.sweep(first_of<find_scaling, find_distributed_scaling, find_softmax>);
}

}  // namespace jink::optimize
