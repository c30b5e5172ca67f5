// Proves that a model treats the rows of a batch one by one, from the structure of its graphs.
#pragma once

#include <span>
#include <stdexcept>
#include <vector>

#include "engine/cook/graph/graph.hpp"
#include "engine/cook/signature.hpp"

namespace jink::cook {

// The message names the node or the output where the proof fails.
struct RowsMayMix : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// `one` and `many` are imports of a source at a batch of 1 and of `rows`. Shows that each row of `many` is what `one`
// computes from that row's inputs, and returns where the rows lie in each output. Otherwise throws RowsMayMix.
std::vector<Slot> find_rows(const graph::Graph& one, const graph::Graph& many, std::int64_t rows);

}  // namespace jink::cook
