// Finds where a decoder joins what is new to its caches.
#pragma once

#include <set>
#include <vector>

#include "engine/cook/graph/graph.hpp"

namespace jink::optimize {

struct CacheJoins {
  std::set<graph::Value> results;          // Of each concat of a cache and what is new.
  std::set<const graph::Node*> unpacking;  // The nodes that cut the caches out of the state's inputs.
  graph::Length past;                      // How many tokens those hold.
};

// Refuses a pair whose output is anything but its input joined with what is new, or whose input has another reader.
CacheJoins find_cache_joins(const graph::Graph& graph, const std::vector<graph::StatePorts>& pairs);

}  // namespace jink::optimize
