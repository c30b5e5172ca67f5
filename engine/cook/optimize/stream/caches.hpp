// A decoder's caches, kept in place.
#pragma once

#include "engine/cook/graph/graph.hpp"
#include "engine/cook/graph/limits.hpp"

namespace jink::optimize {

// Each pair's output must be its input joined with what is new, along one length that they all share. The pairs leave
// the graph's ports, and that length becomes a count in the kept state.
graph::Graph keep_caches(const graph::Graph& source, const std::vector<graph::StatePorts>& pairs,
                         const graph::Limits& limits);

}  // namespace jink::optimize
