#pragma once

#include <cstdint>

#include "engine/cook/graph/graph.hpp"

namespace jink::test {

// A small graph of the ops and idioms that the optimizer looks for, wired at random. It is well conditioned: what
// jumps, such as a comparison, reads only values that no rewrite may round differently.
//
// With `has_lengths`, one or two axes of each input vary.
graph::Graph random_graph(std::uint32_t seed, bool has_lengths = false);

}  // namespace jink::test
