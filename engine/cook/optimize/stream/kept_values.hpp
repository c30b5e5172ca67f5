// Small values that a graph keeps from run to run, such as counts and recurrent cells. All start as zeros.
#pragma once

#include "engine/cook/graph/copier.hpp"

namespace jink::optimize {

class KeptValues {
 public:
  // Make this once the builder has all the caller's inputs.
  explicit KeptValues(graph::Copier& copier) : copier_(copier) {}

  // The value as the run before left it. Each must be given its next value.
  graph::Value add(graph::Type type, const graph::Shape& shape) {
    if (!shape.is_fixed()) graph::element_count(shape).refuse();
    const graph::Value value = copier_.builder().input(name_of(current_.size()), type, shape);
    current_.push_back(value);
    next_.push_back(value);
    return value;
  }

  void set_next(graph::Value current, graph::Value next) {
    next_[std::ranges::find(current_, current) - current_.begin()] = next;
  }

  graph::Graph finish(std::vector<graph::Port> outputs) {
    for (std::size_t i = 0; i < next_.size(); ++i) outputs.push_back({name_of(i), next_[i]});
    graph::Graph graph = copier_.finish(std::move(outputs));
    for (std::size_t left = next_.size(); left > 0; --left) {
      graph.states.push_back(
          {.input = graph.inputs.size() - left, .output = graph.outputs.size() - left, .is_kept = true});
    }
    return graph;
  }

 private:
  static std::string name_of(std::size_t index) { return fmt::format("kept value {}", index); }

  graph::Copier& copier_;
  graph::Values current_, next_;
};

}  // namespace jink::optimize
