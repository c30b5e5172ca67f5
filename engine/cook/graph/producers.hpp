// Which node gives each value.
#pragma once

#include <vector>

#include "engine/cook/graph/graph.hpp"

namespace jink::graph {

// By value. Null for inputs and constants.
inline std::vector<const Node*> find_producers(const Graph& graph) {
  std::vector<const Node*> producers(graph.values.size());
  for (const Node& node : graph.nodes) {
    for (const Value output : node.outputs) producers[index_of(output)] = &node;
  }
  return producers;
}

}  // namespace jink::graph
