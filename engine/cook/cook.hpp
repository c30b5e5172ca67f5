// From a source to a cooked file. Everything here throws graph::Error.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/cook/options.hpp"
#include "engine/cook/source.hpp"

namespace jink::cook {

struct Report {
  std::size_t source_nodes = 0;
  std::size_t steps = 0;
  std::size_t weight_bytes = 0;
  std::size_t arena_bytes = 0;
  std::vector<std::string> notes;
  std::string graphviz;
  std::string accuracy;
  double error = -1;
};

struct Result {
  Bytes file;
  Report report;
};

// The source is released once it is imported, so that its weights are not held beside their packed copies.
Result cook(std::unique_ptr<Source> source, const Options& options);

struct Simplified {
  graph::Graph graph;
  Report report;
};

// The model with its batch dimension fixed at `rows`, for writing in another format.
Simplified simplify(std::unique_ptr<Source> source, const Options& options, std::int64_t rows);

}  // namespace jink::cook
