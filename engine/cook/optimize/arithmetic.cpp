#include "engine/cook/optimize/arithmetic.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace jink::optimize {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();

}  // namespace

bool is_pointwise(const Op& op) {
  return std::holds_alternative<Elementwise>(op) || std::holds_alternative<Cast>(op) ||
         std::holds_alternative<Quantize>(op) || std::holds_alternative<Dequantize>(op);
}

bool applies(const Node& node, Function function) {
  const auto* op = std::get_if<Elementwise>(&node.op);
  return op && op->function == function;
}

const Node* find_applied(const Rewriter& graph, Value value, Function function) {
  const Node* node = graph.producer(value);
  return node && applies(*node, function) ? node : nullptr;
}

std::optional<float> find_number(const Rewriter& graph, Value value) {
  const Tensor* tensor = graph.find_constant(value);
  if (!tensor || tensor->type() != Type::f32) return {};
  const auto elements = tensor->floats();
  const auto is_same = [first = elements[0]](float x) { return x == first && std::signbit(x) == std::signbit(first); };
  if (!std::ranges::all_of(elements, is_same)) return {};
  return elements[0];
}

std::optional<WithNumber> find_with_number(const Rewriter& graph, Value value, Function function) {
  const Node* node = find_applied(graph, value, function);
  if (!node || graph.shape(node->inputs[0]) != graph.shape(value)) return {};
  const auto number = find_number(graph, node->inputs[1]);
  if (!number) return {};
  return WithNumber{node->inputs[0], *number};
}

Linear find_linear(const Rewriter& graph, Value value) {
  constexpr int max_steps = 4;
  Linear linear{value};
  for (int step = 0; step < max_steps; ++step) {
    if (const auto sum = find_with_number(graph, linear.x, Function::add)) {
      linear = {sum->x, linear.scale, linear.shift + linear.scale * sum->number};
    } else if (const auto product = find_with_number(graph, linear.x, Function::multiply)) {
      linear = {product->x, linear.scale * product->number, linear.shift};
    } else if (const auto quotient = find_with_number(graph, linear.x, Function::divide)) {
      linear = {quotient->x, linear.scale / quotient->number, linear.shift};
    } else if (const Node* negation = find_applied(graph, linear.x, Function::negate)) {
      linear = {negation->inputs[0], -linear.scale, linear.shift};
    }
  }
  return linear;
}

bool is_near(double value, double exact) { return std::abs(value - exact) <= 3e-6 * std::abs(exact); }

std::optional<Activation> as_activation(const Rewriter& graph, const Node& node) {
  const auto* op = std::get_if<Elementwise>(&node.op);
  const Value output = node.outputs[0];
  if (!op || graph.type(output) != Type::f32 || graph.shape(node.inputs[0]) != graph.shape(output)) return {};
  if (node.inputs.size() == 1) {
    return linalg::is_transcendental(op->function) ? std::optional(Activation{op->function}) : std::nullopt;
  }
  const auto first = find_number(graph, node.inputs[1]);
  const auto last = find_number(graph, node.inputs.back());
  if (!first || !last) return {};
  switch (op->function) {
    case Function::max: return Activation{Function::clamp, *first, infinity};
    case Function::min: return Activation{Function::clamp, -infinity, *first};
    case Function::clamp: return Activation{Function::clamp, std::min(*first, *last), *last};
    case Function::leaky_relu:
    case Function::elu: return Activation{op->function, *first};
    default: return {};
  }
}

Value number_for(Rewriter& graph, Value x, double number) {
  return graph.constant(Tensor::from_floats(Shape(graph.rank(x), 1), {static_cast<float>(number)}));
}

Value apply(Rewriter& graph, Function function, const Values& arguments) {
  return graph.add(Elementwise{function}, arguments);
}

Value apply(Rewriter& graph, Function function, Value x, double number) {
  return apply(graph, function, {x, number_for(graph, x, number)});
}

Value apply(Rewriter& graph, const Activation& activation, Value x) {
  const auto [function, first, second] = activation;
  if (function == Function::copy) return x;
  if (linalg::arity(function) == 1) return apply(graph, function, {x});
  if (linalg::arity(function) == 2) return apply(graph, function, x, first);
  if (second == infinity) return apply(graph, Function::max, x, first);
  if (first == -infinity) return apply(graph, Function::min, x, second);
  return apply(graph, function, {x, number_for(graph, x, first), number_for(graph, x, second)});
}

Value scaled(Rewriter& graph, Value x, double factor) {
  return std::abs(factor - 1) <= std::numeric_limits<float>::epsilon() ? x
                                                                       : apply(graph, Function::multiply, x, factor);
}

}  // namespace jink::optimize
