// What a graph shows about how an input is used, so that a role is never taken from a name alone.
#pragma once

#include "engine/cook/graph/graph.hpp"

namespace jink::cook {

bool depends_on(const graph::Graph& graph, graph::Value result, graph::Value input);

// Whether the input is used as the noise of a Gaussian policy, `mean + deviation * input`, and in no other way. Each of
// its elements must move one element of the sum. An exploration rate fails this: it is compared with a draw, or scales
// a draw or a whole vector, or is subtracted from 1.
bool is_used_as_noise(const graph::Graph& graph, graph::Value input);

}  // namespace jink::cook
