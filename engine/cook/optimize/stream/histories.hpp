// State that the source passes in and out, kept in place instead.
#pragma once

#include "engine/cook/graph/graph.hpp"
#include "engine/cook/graph/limits.hpp"

namespace jink::optimize {

// The pairs leave the graph's ports, and become kept state. One that only holds the ends of signals becomes rings.
graph::Graph keep_histories(const graph::Graph& source, const std::vector<graph::StatePorts>& pairs,
                            const graph::Limits& limits);

}  // namespace jink::optimize
