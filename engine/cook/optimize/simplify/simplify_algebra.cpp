// The identities that exporters leave unused, and one spelling for what they write in several: a constant comes second,
// a constant that holds one number has one element, and a subtracted number is added.
//
// The sign of a zero may change. NaN and infinity keep their meaning, but for `fill_like` here and `cast(x > 0) * x` in
// find_activations.cpp.
#include <algorithm>
#include <cmath>

#include "engine/cook/optimize/arithmetic.hpp"
#include "engine/cook/optimize/passes.hpp"
#include "engine/cook/optimize/rounding.hpp"
#include "engine/cook/optimize/views.hpp"

namespace jink::optimize {
namespace {

bool is_signed(Type type) { return type == Type::i8 || type == Type::i16 || type == Type::i32 || type == Type::i64; }

// Whether `to` holds every value of `from`, and a later cast treats that value as it would have.
bool widens(Type from, Type to) {
  if (from == Type::boolean) return true;
  if (to == Type::boolean || kernels::size_of(to) <= kernels::size_of(from)) return false;
  return kernels::is_float(from) == kernels::is_float(to) && (is_signed(to) || !is_signed(from));
}

Rewrite simplify_cast(Rewriter& graph, const Node& node) {
  const auto* cast = std::get_if<Cast>(&node.op);
  if (!cast) return {};
  const Value x = node.inputs[0];
  if (graph.type(x) == cast->type) return x;
  const Node* choice = graph.uses(x) == 1 ? find_applied(graph, x, Function::select) : nullptr;
  if (choice && graph.are_constants({choice->inputs[1], choice->inputs[2]})) {
    const Values choices{choice->inputs[0], graph.add(*cast, {choice->inputs[1]}),
                         graph.add(*cast, {choice->inputs[2]})};
    return apply(graph, Function::select, choices);
  }
  const auto inner = graph.find<Cast>(x);
  if (!inner || !widens(graph.type(inner.input()), inner->type)) return {};
  return graph.type(inner.input()) == cast->type ? inner.input() : graph.add(*cast, {inner.input()});
}

// Operands broadcast by themselves, and what does not vary along an axis is computed once.
Rewrite shrink_operands(Rewriter& graph, const Node& node) {
  if (!std::holds_alternative<Elementwise>(node.op) || graph.are_constants(node.inputs)) return {};
  Values operands = node.inputs;
  for (Value& operand : operands) {
    if (const auto inner = graph.find<Broadcast>(operand)) {
      operand = inner.input();
    } else if (const auto number = graph.count(operand) != 1 ? find_number(graph, operand) : std::nullopt) {
      operand = number_for(graph, operand, *number);
    }
  }
  if (operands == node.inputs) return {};
  return broadcast(graph, graph.add(node.op, operands), graph.shape(node.outputs[0]));
}

Rewrite put_constant_second(Rewriter& graph, const Node& node) {
  const auto* op = std::get_if<Elementwise>(&node.op);
  const bool commutes = op && linalg::is_commutative(op->function);
  if (!commutes || !graph.find_constant(node.inputs[0]) || graph.find_constant(node.inputs[1])) return {};
  return graph.add(node.op, {node.inputs[1], node.inputs[0]});
}

// `x * 0 + c` is how a script gives c the shape of x. A NaN in x is not lost, since x has other uses.
Rewrite fill_like(Rewriter& graph, const Node& node) {
  if (!applies(node, Function::add) || !graph.find_constant(node.inputs[1])) return {};
  const auto zeros = find_with_number(graph, node.inputs[0], Function::multiply);
  if (!zeros || zeros->number != 0 || graph.uses(zeros->x) == 1 || !graph.find<MatMul>(zeros->x)) return {};
  return broadcast(graph, node.inputs[1], graph.shape(node.outputs[0]));
}

Rewrite simplify_sum(Rewriter& graph, Value x, float number) {
  if (number == 0) return x;
  // Large numbers are added and taken away in order to round, and a small one must not vanish in a larger.
  constexpr float small = 16;
  const auto inner = find_with_number(graph, x, Function::add);
  if (!inner || std::abs(inner->number) > small || graph.uses(x) > 1 || !is_harmless(graph)) return {};
  const float sum = inner->number + number;
  if (sum - number != inner->number || sum - inner->number != number) return {};
  return apply(graph, Function::add, inner->x, sum);
}

Rewrite simplify_product(Rewriter& graph, Value x, float number) {
  if (number == 1) return x;
  const auto cast = graph.find<Cast>(x);
  if (number == 0 && cast && !kernels::is_float(graph.type(cast.input()))) {
    return broadcast(graph, number_for(graph, x, 0), graph.shape(x));
  }
  const auto inner = find_with_number(graph, x, Function::multiply);
  if (!inner || graph.uses(x) > 1 || !std::isnormal(inner->number * number)) return {};
  const bool rounds_anew = !is_power_of_two(inner->number) && !is_power_of_two(number);
  if (rounds_anew && !is_harmless(graph)) return {};
  return rounds_anew ? scaled(graph, inner->x, inner->number * number)
                     : apply(graph, Function::multiply, inner->x, inner->number * number);
}

// Other divisors stay, since `floor(x / 49)` must be 1 at 49. Next to a product they go into its weights.
Rewrite simplify_quotient(Rewriter& graph, Value x, float number) {
  if (!is_power_of_two(number) || !std::isnormal(1 / number)) return {};
  return scaled(graph, x, 1 / number);
}

// Whether the value is known to be +0 or more, or else NaN. A variance plus an epsilon is the usual case.
bool is_never_negative(const Rewriter& graph, Value value, int reach = 6) {
  if (const auto number = find_number(graph, value)) return !std::signbit(*number);
  const Node* node = reach > 0 ? graph.producer(value) : nullptr;
  if (!node) return false;
  if (applies(*node, Function::abs) || applies(*node, Function::sigmoid)) return true;
  if (applies(*node, Function::multiply) && node->inputs[0] == node->inputs[1]) return true;
  const bool keeps_sign = is_view(node->op) || std::holds_alternative<Reduce>(node->op) ||
                          applies(*node, Function::add) || applies(*node, Function::multiply) ||
                          applies(*node, Function::divide);
  return keeps_sign &&
         std::ranges::all_of(node->inputs, [&](Value x) { return is_never_negative(graph, x, reach - 1); });
}

// pow(x, 0.5), which unlike sqrt gives +0 for -0, and infinity for minus infinity.
Value half_power(Rewriter& graph, Value x) {
  if (is_never_negative(graph, x)) return apply(graph, Function::sqrt, {x});
  const Value size = apply(graph, Function::abs, {x});
  const Value is_lowest = apply(graph, Function::equal, x, -INFINITY);
  const Value root = apply(graph, Function::sqrt, {apply(graph, Function::select, {is_lowest, size, x})});
  return apply(graph, Function::abs, {root});
}

Rewrite simplify_power(Rewriter& graph, Value x, float exponent) {
  const auto times = [&](Value a, Value b) { return apply(graph, Function::multiply, {a, b}); };
  const float size = std::abs(exponent);
  const bool rounds_once = exponent == 0.5F || exponent == 2 || size == 1;
  if (!rounds_once && !is_harmless(graph)) return {};
  Value power = x;
  if (size == 0.5F) {
    power = half_power(graph, x);
  } else if (size == 2 || size == 3 || size == 4) {
    power = times(x, x);
    if (size > 2) power = times(power, size == 3 ? x : power);
  } else if (size != 1) {
    return {};
  }
  if (exponent > 0) return power;
  return apply(graph, Function::divide, {number_for(graph, x, 1), power});
}

Rewrite simplify_with_number(Rewriter& graph, const Node& node) {
  const auto* op = std::get_if<Elementwise>(&node.op);
  if (op && op->function == Function::copy) return node.inputs[0];
  if (!op || node.inputs.size() != 2) return {};
  const auto found = find_with_number(graph, node.outputs[0], op->function);
  if (!found) return {};
  switch (op->function) {
    case Function::add: return simplify_sum(graph, found->x, found->number);
    case Function::subtract: return apply(graph, Function::add, found->x, -found->number);
    case Function::multiply: return simplify_product(graph, found->x, found->number);
    case Function::divide: return simplify_quotient(graph, found->x, found->number);
    case Function::power: return simplify_power(graph, found->x, found->number);
    default: return {};
  }
}

Rewrite join_clamps(Rewriter& graph, const Node& node) {
  const auto outer = as_activation(graph, node);
  if (!outer || outer->function != Function::clamp || graph.uses(node.inputs[0]) > 1) return {};
  const Node* before = graph.producer(node.inputs[0]);
  const auto inner = before ? as_activation(graph, *before) : std::nullopt;
  if (!inner || inner->function != Function::clamp) return {};
  const auto limit = [&](float bound) { return std::clamp(bound, outer->first, outer->second); };
  return apply(graph, {Function::clamp, limit(inner->first), limit(inner->second)}, before->inputs[0]);
}

}  // namespace

Rewrite simplify_arithmetic(Rewriter& graph, const Node& node) {
  if (!is_pointwise(node.op)) return {};
  return first_of<simplify_cast, shrink_operands, put_constant_second, fill_like, simplify_with_number, join_clamps>(
      graph, node);
}

void simplify_algebra(Rewriter& graph) { graph.sweep(simplify_arithmetic); }

}  // namespace jink::optimize
