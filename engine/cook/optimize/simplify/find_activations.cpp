// Finds activations that are spelled out in smaller nodes, so that a product's epilogue can take them.
#include <cmath>
#include <numbers>
#include <optional>

#include "engine/cook/optimize/arithmetic.hpp"
#include "engine/cook/optimize/passes.hpp"
#include "engine/cook/optimize/rounding.hpp"

namespace jink::optimize {
namespace {

// Whether value = scale * x + shift. x may itself be linear in something else.
bool is_linear_in(const Rewriter& graph, Value value, Value x, double scale, double shift) {
  const Linear found = find_linear(graph, value);
  const Linear base = find_linear(graph, x);
  return found.x == base.x && is_near(found.scale, scale * base.scale) &&
         is_near(found.shift, scale * base.shift + shift);
}

// Whether the condition is x > 0, or else x < 0. At 0 itself the activations agree, so either comparison serves.
std::optional<bool> tests_sign(const Rewriter& graph, Value condition, Value x) {
  const Node* test = graph.producer(condition);
  if (!test || !(applies(*test, Function::less) || applies(*test, Function::less_equal))) return {};
  if (test->inputs[1] == x && find_number(graph, test->inputs[0]) == 0.0F) return true;
  if (test->inputs[0] == x && find_number(graph, test->inputs[1]) == 0.0F) return false;
  return {};
}

// x * gate = factor * activation(x)
struct Gated {
  Activation activation;
  double factor;
};

std::optional<Gated> find_gate(const Rewriter& graph, Value x, Value gate) {
  const auto [inner, scale, shift] = find_linear(graph, gate);
  const Node* node = graph.producer(inner);
  if (!node || node->inputs.empty() || graph.shape(inner) != graph.shape(x)) return {};
  const Value argument = node->inputs[0];
  if (applies(*node, Function::erf) && shift == scale && is_linear_in(graph, argument, x, 1 / std::numbers::sqrt2, 0)) {
    return Gated{{Function::gelu}, 2 * scale};
  }
  if (shift != 0) return {};
  if (applies(*node, Function::sigmoid) && argument == x) return Gated{{Function::swish}, scale};
  if (std::holds_alternative<Cast>(node->op) && tests_sign(graph, argument, x) == true) {
    return Gated{{Function::clamp, 0, INFINITY}, scale};  // At minus infinity this gives 0, where the product gave NaN.
  }
  const auto clamp = as_activation(graph, *node);
  if (clamp && is_harmless(graph) && clamp->function == Function::clamp && clamp->first == 0 &&
      std::isnormal(clamp->second) && is_linear_in(graph, argument, x, clamp->second / 6.0, clamp->second / 2.0)) {
    return Gated{{Function::hard_swish}, scale * clamp->second};
  }
  return {};
}

Rewrite find_gated(Rewriter& graph, const Node& node) {
  if (!applies(node, Function::multiply)) return {};
  for (int side = 0; side < 2; ++side) {
    const Value operand = node.inputs[side];
    const WithNumber itself{operand, 1};
    for (const auto& [x, factor] : {itself, find_with_number(graph, operand, Function::multiply).value_or(itself)}) {
      const auto gated = find_gate(graph, x, node.inputs[1 - side]);
      if (!gated || graph.shape(x) != graph.shape(node.outputs[0])) continue;
      const double total = gated->factor * factor;
      if (total != 1 && !is_harmless(graph)) continue;
      return scaled(graph, apply(graph, gated->activation, x), is_near(total, 1) ? 1 : total);
    }
  }
  return {};
}

// The x of 1 + exp(x).
Rewrite find_one_plus_exp(const Rewriter& graph, Value value) {
  const auto sum = find_with_number(graph, value, Function::add);
  const Node* power = sum && sum->number == 1 ? find_applied(graph, sum->x, Function::exp) : nullptr;
  return power ? Rewrite(power->inputs[0]) : std::nullopt;
}

// log(1 + exp(x)), 1 / (1 + exp(-x)) and x / (1 + exp(-x))
Rewrite find_exponential(Rewriter& graph, const Node& node) {
  if (!applies(node, Function::log) && !applies(node, Function::divide)) return {};
  const Rewrite exponent = find_one_plus_exp(graph, node.inputs.back());
  if (!exponent || graph.shape(*exponent) != graph.shape(node.outputs[0])) return {};
  if (applies(node, Function::log)) return apply(graph, Function::softplus, {*exponent});
  const Linear negated = find_linear(graph, *exponent);
  if (negated.scale != -1 || negated.shift != 0) return {};
  if (node.inputs[0] == negated.x) return apply(graph, Function::swish, {negated.x});
  if (find_number(graph, node.inputs[0]) == 1.0F) return apply(graph, Function::sigmoid, {negated.x});
  return {};
}

// max(x, slope * x), and a select between the two by the sign of x.
Rewrite find_leaky_relu(Rewriter& graph, const Node& node) {
  const bool selects = applies(node, Function::select);
  if (!selects && !applies(node, Function::max)) return {};
  for (int side = 0; side < 2; ++side) {
    const Value x = node.inputs.end()[side - 2];
    const auto leak = find_with_number(graph, node.inputs.end()[-1 - side], Function::multiply);
    if (!leak || leak->x != x || graph.shape(x) != graph.shape(node.outputs[0])) continue;
    if (selects ? tests_sign(graph, node.inputs[0], x) == (side == 0) : leak->number > 0 && leak->number < 1) {
      return apply(graph, Function::leaky_relu, x, leak->number);
    }
  }
  return {};
}

Rewrite find_activation(Rewriter& graph, const Node& node) {
  if (graph.type(node.outputs[0]) != Type::f32) return {};
  return first_of<find_gated, find_exponential, find_leaky_relu>(graph, node);
}

}  // namespace

void find_activations(Rewriter& graph) { graph.sweep(first_of<simplify_arithmetic, find_activation>); }

}  // namespace jink::optimize
