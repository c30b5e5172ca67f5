// Each side of a Choose becomes a guard around the nodes that only it needs, and the copies of its results.
#include "engine/cook/schedule/branches.hpp"

#include <algorithm>

#include "engine/cook/graph/op_extents.hpp"
#include "engine/cook/schedule/scheduler.hpp"

namespace jink::graph {
namespace {

// The whole graph, a side of a Choose or the body of a repeat. They nest, and a parent is made before its children.
struct Region {
  std::size_t parent;
  std::size_t body;        // The nearest region that is no side: this one or an ancestor.
  Branches::Nodes* nodes;  // A repeat's are listed with those around it.
};

constexpr std::size_t unread = SIZE_MAX;

std::size_t common_region(const std::vector<Region>& regions, std::size_t a, std::size_t b) {
  if (a == unread || b == unread) return std::min(a, b);
  while (a != b) (a > b ? a : b) = regions[std::max(a, b)].parent;
  return a;
}

}  // namespace

// From the last node to the first, each goes to the innermost region that holds all its readers.
Branches find_branches(const Graph& graph) {
  Branches branches;
  std::vector<Region> regions{{.parent = 0, .body = 0, .nodes = &branches.always}};
  std::vector<std::size_t> read_in(graph.values.size(), unread);
  const auto read = [&](Value value, std::size_t region) {
    read_in[index_of(value)] = common_region(regions, read_in[index_of(value)], region);
  };
  for (const Port& output : graph.outputs) read(output.value, 0);

  std::size_t body = 0;
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    std::size_t region = defined_length(node->op) || std::holds_alternative<Append>(node->op) ? body : unread;
    for (const Value output : node->outputs) region = common_region(regions, region, read_in[index_of(output)]);
    if (region == unread) region = body;
    while (regions[region].body != body) region = regions[region].parent;  // No node moves into a repeat.
    if (std::holds_alternative<RepeatBegin>(node->op)) {
      region = regions[body].parent;
      body = regions[region].body;
    }
    regions[region].nodes->push_back(&*node);
    if (std::holds_alternative<RepeatEnd>(node->op)) {
      regions.push_back({.parent = region, .body = regions.size(), .nodes = regions[region].nodes});
      region = body = regions.size() - 1;
    }
    const auto* choose = std::get_if<Choose>(&node->op);
    for (std::size_t i = 0; i < node->inputs.size(); ++i) {
      const bool begins_side = choose && i > 0 && (i - 1) % choose->shapes.size() == 0;
      if (begins_side)
        regions.push_back({.parent = region, .body = body, .nodes = &branches.sides[&*node][i > 1 ? 1 : 0]});
      read(node->inputs[i], choose && i > 0 ? regions.size() - 1 : region);
    }
  }
  std::ranges::reverse(branches.always);
  for (auto& entry : branches.sides) std::ranges::for_each(entry.second, std::ranges::reverse);
  return branches;
}

void Scheduler::emit(const Choose& op, const Node& node) {
  const View condition = view(node.inputs[0]);
  const View opposite = draft_.allocate(Type::boolean, {}, {});
  kernels::ExpressionParameters is_false{.domain = kernels::Domain::f32};
  is_false.constants.push_back(0);
  is_false.instructions.push_back({.function = Function::equal, .result = 0, .arguments = {1, 2, 0}});
  draft_.emit(is_false, 1, {opposite, condition});

  std::vector<View> results;
  for (const Value output : node.outputs) results.push_back(place_densely(output));
  for (std::size_t side = 0; side < 2; ++side) {
    const auto values = std::span(node.inputs).subspan(1 + side * op.shapes.size(), op.shapes.size());
    const Branches::Nodes& own = branches_.sides.at(&node)[side];
    for (std::size_t i = 0; i < values.size(); ++i) {
      const bool is_own = std::ranges::any_of(own, [&](const Node* each) { return each->outputs[0] == values[i]; });
      if (is_own && graph_[values[i]].shape == op.shapes[i]) placement_.offer(values[i], results[i]);
    }
    const std::size_t guard = draft_.steps.size();
    draft_.emit(Guard{}, {side == 0 ? condition : opposite});
    emit_nodes(own);
    draft_.name = node.name;
    for (std::size_t i = 0; i < values.size(); ++i) draft_.copy(results[i], view(values[i]).broadcast(op.shapes[i]));
    draft_.end_region(guard);
  }
}

}  // namespace jink::graph
