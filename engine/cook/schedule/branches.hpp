// Finds the nodes that only one side of a Choose needs, so that they can be skipped with it.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "engine/cook/graph/graph.hpp"

namespace jink::graph {

// Each of a graph's nodes is in one of these lists, in the graph's order.
struct Branches {
  using Nodes = std::vector<const Node*>;

  Nodes always;
  std::map<const Node*, std::array<Nodes, 2>> sides;  // By Choose: if its condition is true, and if it is false.
};

Branches find_branches(const Graph& graph);

}  // namespace jink::graph
