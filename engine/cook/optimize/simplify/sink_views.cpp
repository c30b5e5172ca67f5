// Moves transposes and reshapes after the element-wise nodes that read them. There they meet and cancel, and leave a
// product next to its bias, and the nodes of a pattern next to each other.
#include <algorithm>
#include <utility>

#include "engine/cook/optimize/arithmetic.hpp"
#include "engine/cook/optimize/passes.hpp"
#include "engine/cook/optimize/views.hpp"

namespace jink::optimize {
namespace {

// Views that pile up beyond this do not cancel, and each node after them would have to pass them all.
constexpr int max_views = 4;

bool has_too_many_views(const Rewriter& graph, Value value) {
  for (int view = 0; view <= max_views; ++view) {
    const Node* node = graph.producer(value);
    if (!node || !is_reordering(node->op)) return false;
    value = node->inputs[0];
  }
  return true;
}

// How much a node gains from taking the axes of whatever lies behind an operand's views.
enum class Pull { none, pointwise, product };

std::pair<Pull, std::size_t> pull_of(const Rewriter& graph, Value operand) {
  const Node* node = graph.producer(operand);
  bool is_sole_use = graph.uses(operand) == 1;
  for (int view = 0; view < max_views && node && is_reordering(node->op); ++view) {
    is_sole_use = is_sole_use && graph.uses(node->inputs[0]) == 1;
    node = graph.producer(node->inputs[0]);
  }
  if (!node) return {Pull::none, 0};
  const bool is_product = std::holds_alternative<MatMul>(node->op) || std::holds_alternative<Conv>(node->op);
  const Pull pull = is_product && is_sole_use ? Pull::product : is_pointwise(node->op) ? Pull::pointwise : Pull::none;
  return {pull, graph.position(node->outputs[0])};
}

// The operand of the node's own shape with the strongest pull, and of those the latest.
std::optional<Value> find_leader(const Rewriter& graph, const Node& node) {
  std::optional<Value> leader;
  for (Value operand : node.inputs) {
    if (graph.find_constant(operand) || graph.shape(operand) != graph.shape(node.outputs[0])) continue;
    if (!leader || pull_of(graph, operand) > pull_of(graph, *leader)) leader = operand;
  }
  return leader;
}

// Undoing the view on another large operand adds a view, and may add a copy where it merges axes.
bool pays_to_sink(const Rewriter& graph, const Node& node, const Node& view) {
  const Shape& before = graph.shape(view.inputs[0]);
  const Shape& after = graph.shape(view.outputs[0]);
  const bool is_free = std::holds_alternative<Transpose>(view.op) || !joins_axes(after, before);
  const Pull pull = pull_of(graph, view.outputs[0]).first;
  if (pull == Pull::product || (pull == Pull::pointwise && is_free)) return true;
  return std::ranges::all_of(node.inputs, [&](Value operand) {
    const Node* other = graph.producer(operand);
    return graph.find_constant(operand) || graph.shape(operand) != after ||
           (other && other->op == view.op && graph.shape(other->inputs[0]) == before);
  });
}

Rewrite sink_below_pointwise(Rewriter& graph, const Node& node) {
  if (!is_pointwise(node.op)) return {};
  const auto leader = find_leader(graph, node);
  const Node* view = leader ? graph.producer(*leader) : nullptr;
  if (!view || !is_reordering(view->op) || has_too_many_views(graph, *leader)) return {};
  if (!pays_to_sink(graph, node, *view)) return {};
  const auto* turn = std::get_if<Transpose>(&view->op);
  const Op undo = turn ? Op(Transpose{inverse(turn->order)}) : Op(Reshape{graph.shape(view->inputs[0])});
  const Rewrite result = apply_to_views(graph, node, undo);
  return result ? Rewrite(graph.add(view->op, {*result})) : std::nullopt;
}

// A statistic follows the tensor that it describes, so that both keep the same axes.
Rewrite sink_below_reduce(Rewriter& graph, const Node& node) {
  const auto* reduce = std::get_if<Reduce>(&node.op);
  const Node* view = reduce ? graph.producer(node.inputs[0]) : nullptr;
  if (!view || !is_reordering(view->op)) return {};
  const Value x = view->inputs[0];
  const auto* turn = std::get_if<Transpose>(&view->op);
  Ints axes;
  for (std::int64_t axis : reduce->axes) {
    if (graph.shape(node.inputs[0])[axis] == 1) continue;
    const auto before = axis_before(graph, *view, static_cast<int>(axis));
    if (!before) return {};
    axes.push_back(*before);
  }
  if (axes.empty()) return {};
  std::ranges::sort(axes);
  const Value result = graph.add(Reduce{reduce->reduction, axes}, {x});
  return turn ? transpose(graph, result, turn->order) : reshape(graph, result, graph.shape(node.outputs[0]));
}

}  // namespace

Rewrite sink_view(Rewriter& graph, const Node& node) {
  return first_of<collapse_view, sink_below_pointwise, sink_below_reduce>(graph, node);
}

void sink_views(Rewriter& graph) { graph.sweep(sink_view); }

}  // namespace jink::optimize
