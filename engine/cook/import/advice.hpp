// Collects the facts that a model needs from the user, so that one message can ask for all of them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/cook/graph/error.hpp"
#include "engine/cook/graph/graph.hpp"

namespace jink::cook {

class Advice {
 public:
  bool is_empty() const { return remedies_.empty(); }

  // The dimension that was taken for the batch is none, for this reason.
  void add_no_batch(const graph::Length& batch, const std::string& reason);
  void add_bound(const graph::Error& cause);

  // Without a graph that was imported with them open, only the user can name sizes that work.
  void add_unsized(const std::vector<graph::Length>& unsized, const graph::Graph* graph);

  graph::Error error() const;

 private:
  std::optional<graph::Error> bound_error_;
  graph::Fault fault_ = graph::Fault::bad_option;
  std::vector<std::string> reasons_;
  std::vector<graph::Remedy> remedies_;
};

inline constexpr std::int64_t suggested_bound = 1024;

}  // namespace jink::cook
