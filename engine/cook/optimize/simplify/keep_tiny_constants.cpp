// A run takes any number below 2^-126, the smallest normal one, as zero. That would lose the epsilon of
// `p * log(p + 1e-38)`, and give NaN. So such a constant is raised to 2^-126, and what would show the difference, such
// as a logarithm or a division, is corrected for it.
//
// The cook flushes these numbers too, so this file reads them as bits.
#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "engine/cook/optimize/arithmetic.hpp"
#include "engine/cook/optimize/passes.hpp"

namespace jink::optimize {
namespace {

constexpr float smallest_normal = std::numeric_limits<float>::min();

// number / 2^-126 if the number is denormal, and otherwise 0.
float denormal_fraction(float number) {
  const std::uint32_t magnitude = std::bit_cast<std::uint32_t>(number) & 0x7FFFFFFF;
  return magnitude < 1U << 23 ? std::copysign(static_cast<float>(magnitude) * 0x1p-23F, number) : 0;
}

bool is_denormal(float number) { return denormal_fraction(number) != 0; }
float raised(float number) { return is_denormal(number) ? std::copysign(smallest_normal, number) : number; }

// The same fraction, for a constant of one element.
float find_fraction(const Rewriter& graph, Value value) {
  const Tensor* tensor = graph.find_constant(value);
  return tensor && tensor->type() == Type::f32 && tensor->count() == 1 ? denormal_fraction(tensor->floats()[0]) : 0;
}

Values raise_all(Rewriter& graph, Values operands) {
  for (Value& operand : operands) {
    const Tensor* tensor = graph.find_constant(operand);
    if (!tensor || tensor->type() != Type::f32 || std::ranges::none_of(tensor->floats(), is_denormal)) continue;
    std::vector<float> numbers(tensor->floats().size());
    std::ranges::transform(tensor->floats(), numbers.begin(), raised);
    operand = graph.constant(Tensor::from_floats(tensor->shape(), std::move(numbers)));
  }
  return operands;
}

// log(y), sqrt(y) or a / y, where y is x + epsilon or max(x, epsilon).
Rewrite correct_reader(Rewriter& graph, const Node& node) {
  const bool is_log = applies(node, Function::log);
  const bool is_root = applies(node, Function::sqrt);
  const Node* guard =
      is_log || is_root || applies(node, Function::divide) ? graph.producer(node.inputs.back()) : nullptr;
  if (!guard ||
      !(applies(*guard, Function::add) || applies(*guard, Function::max) || applies(*guard, Function::clamp))) {
    return {};
  }
  const double fraction = std::max(find_fraction(graph, guard->inputs[0]), find_fraction(graph, guard->inputs[1]));
  if (fraction <= 0) return {};

  Values operands = node.inputs;
  const Value y = operands.back() = graph.add(guard->op, raise_all(graph, guard->inputs), guard->name);
  const double amount = is_log ? std::log(fraction) : (is_root ? std::sqrt(fraction) : 1 / fraction);
  const Value is_epsilon = apply(graph, Function::equal, y, smallest_normal);
  const Value correction =
      apply(graph, Function::select, {is_epsilon, number_for(graph, y, amount), number_for(graph, y, is_log ? 0 : 1)});
  return apply(graph, is_log ? Function::add : Function::multiply, {graph.add(node.op, operands), correction});
}

// A tiny factor or divisor is applied in two normal parts.
Rewrite split_factor(Rewriter& graph, const Node& node, Function function) {
  const std::size_t side = function == Function::multiply && graph.find_constant(node.inputs[0]) ? 0 : 1;
  const float fraction = find_fraction(graph, node.inputs[side]);
  if (fraction == 0) return {};
  return apply(graph, function, apply(graph, function, node.inputs[1 - side], fraction), smallest_normal);
}

Rewrite raise_constants(Rewriter& graph, const Node& node) {
  if (const auto* normalize = std::get_if<Normalize>(&node.op); normalize && is_denormal(normalize->epsilon)) {
    return graph.add(Normalize{normalize->axes, raised(normalize->epsilon), normalize->centered}, node.inputs);
  }
  const auto* op = std::get_if<Elementwise>(&node.op);
  if (!op) return {};
  if (op->function == Function::multiply || op->function == Function::divide) {
    return split_factor(graph, node, op->function);
  }
  const Values operands = raise_all(graph, node.inputs);
  return operands == node.inputs ? std::nullopt : Rewrite(graph.add(*op, operands));
}

}  // namespace

void keep_tiny_constants(Rewriter& graph) {
  graph.sweep(correct_reader);
  graph.sweep(raise_constants);
}

}  // namespace jink::optimize
