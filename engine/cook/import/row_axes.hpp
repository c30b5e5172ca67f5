// Along which axes an op treats each position on its own.
#pragma once

#include <optional>

#include "engine/cook/graph/graph.hpp"

namespace jink::cook {

// The axis of the node's outputs that an axis of one of its inputs becomes. Nothing where positions along that axis
// affect each other, or are not treated alike. A Slice or a Concat keeps its axes: the caller checks where it cuts.
// Not for Reshape or the ends of a repeat.
std::optional<int> output_axis(const graph::Graph& graph, const graph::Node& node, std::size_t input, int axis);

// The axis that a gather or a scatter indexes.
std::optional<int> indexed_axis(const graph::Op& op);

}  // namespace jink::cook
