// Moves a view that stands between element-wise nodes to the operands of the first, so that one expression can hold
// both. The gates of a cell, activated together and then sliced, are the usual case.
#include <algorithm>
#include <vector>

#include "engine/cook/optimize/arithmetic.hpp"
#include "engine/cook/optimize/passes.hpp"
#include "engine/cook/optimize/readers.hpp"
#include "engine/cook/optimize/views.hpp"

namespace jink::optimize {
namespace {

// Joining axes may be a copy, which would then be made of every operand.
bool is_free(const Rewriter& graph, const Node& node) {
  const auto* op = std::get_if<Reshape>(&node.op);
  if (!op) return std::holds_alternative<Slice>(node.op) || std::holds_alternative<Transpose>(node.op);
  return !joins_axes(graph.shape(node.inputs[0]), op->shape);
}

// The element-wise results that can be computed view by view, with nothing left over and nothing done twice.
std::vector<bool> find_divisible(const Rewriter& graph) {
  const Readers readers(graph);
  std::vector<bool> divisible(graph.value_count());
  std::vector<bool> wanted(graph.value_count());  // Views that only element-wise nodes read.
  const auto is_wanted_view = [&](const Node* node) { return node && wanted[index_of(node->outputs[0])]; };

  const std::vector<const Node*> nodes = graph.nodes();
  for (auto next = nodes.rbegin(); next != nodes.rend(); ++next) {
    const Node& node = **next;
    if (!is_view(node.op) && !is_pointwise(node.op)) continue;
    const Value value = node.outputs[0];
    const auto users = readers.of(value);
    const auto is_close = [&](const Node* user) {
      return user && (is_view(user->op) || is_pointwise(user->op)) && graph.scope(*user) == graph.scope(node);
    };
    if (!std::ranges::all_of(users, is_close)) continue;
    if (is_view(node.op)) {
      const auto wants = [&](const Node* user) { return is_pointwise(user->op) || is_wanted_view(user); };
      wanted[index_of(value)] = is_free(graph, node) && std::ranges::all_of(users, wants);
      continue;
    }
    Extent elements = 0;
    for (const Node* user : users) elements += graph.count(user->outputs[0]);
    const bool follows = users.size() == 1 && divisible[index_of(users[0]->outputs[0])];
    divisible[index_of(value)] =
        always_at_most(elements, graph.count(value)) && (follows || std::ranges::all_of(users, is_wanted_view));
  }
  return divisible;
}

}  // namespace

void lift_views(Rewriter& graph) {
  const std::vector<bool> divisible = find_divisible(graph);
  graph.sweep([&](Rewriter&, const Node& node) -> Rewrite {
    const Node* before = is_view(node.op) ? graph.producer(node.inputs[0]) : nullptr;
    if (!before || !is_pointwise(before->op)) return collapse_view(graph, node);
    // What this sweep has made stands in for one view of a divisible value.
    const std::size_t index = index_of(node.inputs[0]);
    const bool lifts = index < divisible.size() ? divisible[index] : graph.uses(node.inputs[0]) == 1;
    return lifts && is_free(graph, node) ? apply_to_views(graph, *before, node.op) : std::nullopt;
  });
}

}  // namespace jink::optimize
