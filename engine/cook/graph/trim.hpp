#pragma once

#include "engine/cook/graph/graph.hpp"

namespace jink::graph {

// Drops the nodes that no output depends on, and releases the constants that nothing reads any more. Values keep their
// numbers. A repeat stays or goes as a whole, with all that it carries, scans and emits. A length that the data
// decide goes, with its conditions, once no extent mentions it.
void trim(Graph& graph);

}  // namespace jink::graph
