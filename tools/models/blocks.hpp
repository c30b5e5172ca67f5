// A streaming model takes a signal a block at a time. These cut the arrays of a longer signal, and join what comes out.
#pragma once

#include <map>

#include "jink/jink.hpp"
#include "tools/arrays/array.hpp"

namespace jink::tools {

// The arrays of each run in turn, with blocks as long as the model takes. For any other model that is one run.
std::vector<Arrays> cut_into_blocks(const Model& model, Arrays arrays);

class BlockJoiner {
 public:
  explicit BlockJoiner(const Model& model) : model_(model) {}

  // Appends a run's streams, without what comes before the source's first element. Other outputs replace the last
  // run's.
  void add(Arrays outputs);

  // What has been added since the last call.
  Arrays take();

 private:
  const Model& model_;
  std::map<std::string, std::int64_t> dropped_;  // How much of each stream's delay has passed.
  std::vector<Arrays> runs_;
};

}  // namespace jink::tools
