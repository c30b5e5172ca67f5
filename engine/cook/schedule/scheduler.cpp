#include "engine/cook/schedule/scheduler.hpp"

#include "engine/cook/graph/error.hpp"
#include "engine/cook/graph/op_extents.hpp"
#include "engine/cook/schedule/dense_chains.hpp"

namespace jink::graph {

Scheduler::Scheduler(Graph graph)
    : graph_(std::move(graph)),
      placement_(graph_, draft_),
      branches_(find_branches(graph_)),
      reads_left_(graph_.values.size()) {
  for (const Port& output : graph_.outputs) ++reads_left_[index_of(output.value)];
  for (const Node& node : graph_.nodes) {
    for (const Value input : node.inputs) ++reads_left_[index_of(input)];
    const auto* product = std::get_if<MatMul>(&node.op);
    if (!product || !product->transposed) continue;
    const std::optional<Tensor>& weights = graph_[node.inputs[1]].constant;
    if (weights) transposed_weights_.emplace(weights->bytes().data(), weights->shape().back());
  }
}

void Scheduler::emit_nodes(const std::vector<const Node*>& nodes) {
  for (const Node* node : nodes) {
    draft_.name = node->name;
    try {
      std::visit([&](const auto& op) { emit(op, *node); }, node->op);
    } catch (const NeedsFixedSize& error) {
      throw error.within(fmt::format("node '{}'", node->name)).at_node(node->name);
    }
    if (const Length* length = defined_length(node->op)) placement_.mark_known(*length);
    for (const Value input : node->inputs) {
      if (--reads_left_[index_of(input)] == 0) graph_.values[index_of(input)].constant.reset();
    }
  }
}

Program Scheduler::run() && {
  emit_nodes(branches_.always);
  for (std::size_t i = 0; i < graph_.outputs.size(); ++i) {
    const Port& output = graph_.outputs[i];
    draft_.name = output.name;
    const auto stays = [&](const StatePorts& state) {
      return state.is_kept && state.output == i && graph_.inputs[state.input].value == output.value;
    };
    if (std::ranges::any_of(graph_.states, stays)) continue;
    if (element_count(graph_[output.value].shape) != 0) draft_.copy(placement_.output(i), view(output.value));
  }
  chain_dense_layers(draft_);
  Program program = finish(std::move(draft_), graph_);
  program.lengths = std::move(graph_.lengths);
  program.conditions = std::move(graph_.conditions);
  return program;
}

Program schedule(Graph graph) { return Scheduler(std::move(graph)).run(); }

}  // namespace jink::graph
