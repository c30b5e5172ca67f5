// Proves that a model treats the rows of a batch one by one, whatever their number.
#pragma once

#include <stdexcept>
#include <vector>

#include "engine/cook/graph/graph.hpp"
#include "engine/cook/signature.hpp"

namespace jink::cook {

// The message names the node or the output where the proof fails.
struct RowsMayMix : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct RowPlace {
  Batching batching;
  std::size_t axis = 0;
};

// `batch` is one of the graph's lengths. Shows that each row is what the graph computes from that row's inputs with a
// batch of 1, and returns where the rows lie in each output. Otherwise throws RowsMayMix.
std::vector<RowPlace> find_rows(const graph::Graph& graph, const graph::Length& batch);

}  // namespace jink::cook
