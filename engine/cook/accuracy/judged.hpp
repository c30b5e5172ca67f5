// Which values of a model its error is measured on.
#pragma once

#include <string>
#include <vector>

#include "engine/cook/graph/graph.hpp"
#include "engine/cook/signature.hpp"

namespace jink::cook {

struct Judged {
  std::size_t output;  // Of the graph.
  std::string label;   // For people.
};

// Most outputs stand for themselves. One that follows from a choice, such as the best action, changes completely or
// not at all, so the scores behind the choice stand for it. Those are added at the end of the graph's outputs.
std::vector<Judged> expose_judged_values(graph::Graph& graph, const Signature& signature);

// The outputs in front of those that are kept state.
std::span<const graph::Port> shown_outputs(const graph::Graph& graph);
void replace_shown_outputs(graph::Graph& graph, std::span<const graph::Port> shown);

}  // namespace jink::cook
