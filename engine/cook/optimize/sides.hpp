// Which side of a branch each node belongs to. Nodes of different sides must not be joined: what both sides need runs
// whichever is taken, and so does all that it reads.
#pragma once

#include <vector>

#include "engine/cook/schedule/branches.hpp"

namespace jink::optimize {

// For each value, a number that is equal for those of one side. It is 0 for what always runs.
inline std::vector<int> find_sides(const graph::Graph& source) {
  std::vector<int> side_of(source.values.size());
  const graph::Branches branches = graph::find_branches(source);
  int number = 0;
  for (const auto& [choice, sides] : branches.sides) {
    for (const graph::Branches::Nodes& nodes : sides) {
      ++number;
      for (const graph::Node* node : nodes) {
        for (const graph::Value output : node->outputs) side_of[index_of(output)] = number;
      }
    }
  }
  return side_of;
}

}  // namespace jink::optimize
