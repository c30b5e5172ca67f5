// From a source and the caller's options to the graph of one row.
#pragma once

#include <string>
#include <vector>

#include "engine/cook/options.hpp"
#include "engine/cook/signature.hpp"

namespace jink::cook {

struct Imported {
  graph::Graph graph;
  std::vector<Slot> inputs, outputs;
  std::vector<std::string> notes;
};

// One row of the model, and how rows make up its tensors. Refuses a model whose rows might affect each other.
Imported import_row(Source& source, const Options& options);

// The model with its open batch dimension fixed at `rows`.
graph::Graph import_batch(Source& source, const Options& options, std::int64_t rows);

}  // namespace jink::cook
