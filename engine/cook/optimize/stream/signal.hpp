// Turns a model of a whole signal into one that takes it a block at a time.
#pragma once

#include <optional>

#include "engine/cook/graph/graph.hpp"
#include "engine/cook/graph/limits.hpp"

namespace jink::optimize {

struct BlockSize {
  std::int64_t least, most;
};

struct StreamedPort {
  std::optional<std::size_t> axis;  // Along which the blocks join. None for a port that is no stream.
  std::int64_t delay = 0;           // How many elements come before the source's first.
};

struct Streamed {
  graph::Graph graph;
  std::vector<StreamedPort> inputs, outputs;
};

// Refuses, by name, a node that needs the whole of `time`.
Streamed stream_signal(const graph::Graph& source, const graph::Length& time, BlockSize block,
                       const graph::Limits& limits);

}  // namespace jink::optimize
