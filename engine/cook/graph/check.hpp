#pragma once

#include "engine/cook/graph/graph.hpp"

namespace jink::graph {

// Throws an Error unless the graph keeps the rules of graph.hpp and ops.hpp: each value is made once and before it is
// read, has the type and shape that its node gives it, and stays inside its repeat. Unused values are allowed.
void check(const Graph& graph);

}  // namespace jink::graph
