// A layer whose weights are a blend of constant experts, with shares g that the run computes:
//
//     x (g1 W1 + ... + gE WE)  =  [g1 x, ..., gE x] [W1; ...; WE]
//
// The left side builds and packs a matrix for each row. The right is an ordinary layer, whose weights all rows share.
//
// A layer that is picked from a small table is the same, with one share of 1. One row then skips the weights of the
// other experts, whose inputs are zeros.
#include <algorithm>
#include <cmath>

#include "engine/cook/optimize/arithmetic.hpp"
#include "engine/cook/optimize/passes.hpp"
#include "engine/cook/optimize/rounding.hpp"
#include "engine/cook/optimize/views.hpp"

namespace jink::optimize {
namespace {

constexpr std::int64_t most_blended_positions = 4;  // For more, one blend costs less than a longer sum at each.
constexpr std::int64_t most_picked_experts = 8;     // A batch of rows multiplies by them all.

struct Blend {
  Value shares;   // One element for each expert: f32, or bool where one expert is picked.
  Value experts;  // A constant [experts, ...], where the rest is the shape of the blend.
};

Shape for_each_expert(const Extent& experts, Shape shape) {
  shape.insert(shape.begin(), experts);
  return shape;
}

// A vector times a constant matrix, or the sum of a constant's slices times their shares.
std::optional<Blend> find_weighted_sum(Rewriter& graph, Value value) {
  std::optional<Value> shares, table;
  int axis = 0;  // Of the experts in the table.
  if (const auto product = graph.find<MatMul>(value); product && product.node->inputs.size() == 2) {
    shares = product.input(0);
    table = product.input(1);
    axis = graph.rank(value) - (product->transposed ? 1 : 2);
  } else if (const auto sum = graph.find<Reduce>(value); sum && sum->reduction == Reduction::sum) {
    const Node* terms = find_applied(graph, sum.input(), Function::multiply);
    if (!terms || sum->axes.size() != 1 || graph.uses(sum.input()) != 1) return {};
    const bool is_table_first = graph.find_constant(terms->inputs[0]) != nullptr;
    shares = terms->inputs[is_table_first ? 1 : 0];
    table = terms->inputs[is_table_first ? 0 : 1];
    axis = static_cast<int>(sum->axes[0]);
    if (graph.shape(*shares)[axis] != graph.count(*shares)) return {};
  }
  if (!table || !graph.find_constant(*table) || graph.type(*table) != Type::f32) return {};
  const Extent experts = graph.shape(*table)[axis];
  if (graph.count(*shares) != experts || graph.count(*table) != experts * graph.count(value)) return {};
  Ints order = identity_order(graph.rank(*table));
  std::rotate(order.begin(), order.begin() + axis, order.begin() + axis + 1);
  const Value stacked = transpose(graph, *table, order);
  return Blend{.shares = *shares, .experts = reshape(graph, stacked, for_each_expert(experts, graph.shape(value)))};
}

// One slice of a constant, which is finite so that the other slices add nothing.
std::optional<Blend> find_pick(Rewriter& graph, Value value) {
  const auto pick = graph.find<Gather>(value);
  const Tensor* table = graph.find_constant(pick.input(0));
  if (pick->axis != 0 || !table || table->type() != Type::f32 || graph.count(pick.input(1)) != 1) return {};
  const std::int64_t experts = table->shape()[0];
  if (experts > most_picked_experts || !std::ranges::all_of(table->floats(), [](float x) { return std::isfinite(x); }))
    return {};
  Ints identity(experts * experts);
  for (std::int64_t i = 0; i < experts; ++i) identity[i * experts + i] = 1;
  const Value flags = graph.constant(Tensor::from_ints({experts, experts}, identity, Type::boolean));
  return Blend{.shares = graph.add(Gather{.axis = 0}, {flags, pick.input(1)}),
               .experts = reshape(graph, pick.input(0), for_each_expert(experts, graph.shape(value)))};
}

// Looks back through reshapes and transposes, and applies them to each expert.
std::optional<Blend> find_blend(Rewriter& graph, Value value, int levels = 4) {
  const Node* node = graph.producer(value);
  if (!node || graph.uses(value) != 1 || !graph.shape(value).is_fixed()) return {};
  if (std::holds_alternative<Gather>(node->op)) return find_pick(graph, value);
  if (!is_reordering(node->op)) return find_weighted_sum(graph, value);
  std::optional<Blend> blend = levels > 0 ? find_blend(graph, node->inputs[0], levels - 1) : std::nullopt;
  if (!blend) return {};
  if (const auto* turn = std::get_if<Transpose>(&node->op)) {
    Ints order{0};
    for (const std::int64_t axis : turn->order) order.push_back(axis + 1);
    blend->experts = transpose(graph, blend->experts, order);
  } else {
    blend->experts = reshape(graph, blend->experts, for_each_expert(graph.count(blend->shares), graph.shape(value)));
  }
  return blend;
}

Rewrite blend_output(Rewriter& graph, const Node& node) {
  const auto* op = std::get_if<MatMul>(&node.op);
  if (!op || op->epilogue != Epilogue{} || !graph.shape(node.outputs[0]).is_fixed()) return {};
  const Shape& result = graph.shape(node.outputs[0]);
  const std::int64_t depth = graph.shape(node.inputs[0]).back();

  // The blend is on the right, or else on the left of one column.
  for (const int side : {1, 0}) {
    const Value x = node.inputs[1 - side], matrix = node.inputs[side];
    const std::int64_t positions = graph.count(x) / depth, columns = graph.count(matrix) / depth;
    if (positions > (side == 1 ? most_blended_positions : 1) || positions * columns != element_count(result)) continue;
    if (result[result.size() - (side == 1 ? 1 : 2)] != columns) continue;
    if (graph.find_constant(x)) continue;  // Then `matrix` is the data, and no blend of weights.
    const std::optional<Blend> blend = find_blend(graph, matrix);
    if (!blend || !is_harmless(graph)) continue;

    const std::int64_t experts = graph.count(blend->shares);
    const bool is_depth_last = side == 0 || op->transposed;
    Value weights =
        reshape(graph, blend->experts, is_depth_last ? Shape{experts, columns, depth} : Shape{experts, depth, columns});
    if (is_depth_last) weights = transpose(graph, weights, {0, 2, 1});
    weights = reshape(graph, weights, {experts * depth, columns});
    if (!graph.find_constant(weights)) return {};
    const Value lines = reshape(graph, x, {positions, 1, depth});
    const Value shares = reshape(graph, blend->shares, {1, experts, 1});
    const Value terms = graph.type(shares) == Type::boolean
                            ? apply(graph, Function::select, {shares, lines, number_for(graph, lines, 0)})
                            : apply(graph, Function::multiply, {lines, shares});
    const Value sums = graph.add(MatMul{}, {reshape(graph, terms, {positions, experts * depth}), weights});
    return reshape(graph, sums, result);
  }
  return {};
}

}  // namespace

void blend_outputs(Rewriter& graph) { graph.sweep(first_of<blend_output, collapse_view>); }

}  // namespace jink::optimize
