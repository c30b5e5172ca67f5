// Who reads each value, for passes that look ahead. It describes the graph as it was before their sweep.
#pragma once

#include <span>
#include <vector>

#include "engine/cook/optimize/rewriter.hpp"

namespace jink::optimize {

class Readers {
 public:
  explicit Readers(const Rewriter& graph) : readers_(graph.value_count()) {
    for (const Node* node : graph.nodes()) {
      for (Value input : node->inputs) {
        auto& readers = readers_[index_of(input)];
        if (readers.empty() || readers.back() != node) readers.push_back(node);
      }
    }
    for (const Port& output : graph.outputs()) readers_[index_of(output.value)].push_back(nullptr);
  }

  // Each node once, in the order of running, and then null if the value is an output of the graph.
  std::span<const Node* const> of(Value value) const { return readers_[index_of(value)]; }

 private:
  std::vector<std::vector<const Node*>> readers_;
};

}  // namespace jink::optimize
