// Graphs as text for people, which is free to change.
#pragma once

#include <string>

#include "engine/cook/graph/graph.hpp"

namespace jink::graph {

std::string describe(const Op& op);  // "matmul + bias + tanh"

// A drawing in the DOT language. Constants are listed in the nodes that read them, and each repeat is a cluster.
std::string to_graphviz(const Graph& graph);

}  // namespace jink::graph
