#include "engine/cook/schedule/scheduler.hpp"

namespace jink::graph {

Scheduler::Scheduler(Graph graph) : graph_(std::move(graph)), placement_(graph_, draft_) {}

Program Scheduler::run() && {
  std::vector<int> reads_left(graph_.values.size());
  for (const Port& output : graph_.outputs) ++reads_left[index_of(output.value)];
  for (const Node& node : graph_.nodes) {
    for (const Value input : node.inputs) ++reads_left[index_of(input)];
  }
  for (const Node& node : graph_.nodes) {
    draft_.name = node.name;
    std::visit([&](const auto& op) { emit(op, node); }, node.op);
    for (const Value input : node.inputs) {
      if (--reads_left[index_of(input)] == 0) graph_.values[index_of(input)].constant.reset();
    }
  }
  for (std::size_t i = 0; i < graph_.outputs.size(); ++i) {
    const Port& output = graph_.outputs[i];
    draft_.name = output.name;
    if (element_count(graph_[output.value].shape) > 0) draft_.copy(placement_.output(i), view(output.value));
  }
  return finish(std::move(draft_));
}

Program schedule(Graph graph) { return Scheduler(std::move(graph)).run(); }

}  // namespace jink::graph
