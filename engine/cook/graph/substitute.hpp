#pragma once

#include <map>

#include "engine/cook/graph/graph.hpp"
#include "engine/cook/graph/limits.hpp"

namespace jink::graph {

// The graph with some lengths, by index, fixed at these sizes, and folded again. The lengths that it still uses are
// numbered afresh, and the rest go.
Graph fix_lengths(const Graph& graph, const std::map<std::size_t, std::int64_t>& sizes, const Limits& limits);

}  // namespace jink::graph
