#include "kernels/recurrent.hpp"

#include "engine/cook/schedule/scheduler.hpp"

namespace jink::graph {

void Scheduler::emit(const Recurrent& op, const Node& node) {
  const View inputs = contiguous(view(node.inputs[0]), 2, {0, 1, 2});
  const View initial = contiguous(view(node.inputs[1]), 1, {0, 1});
  const View weights = view(node.inputs[2]);
  const View states = place(node.outputs[0], {0, 1, 2});
  kernels::RecurrentParameters parameters{.cell = op.cell};
  for (std::size_t gate = 0; gate < op.gate_columns.size(); ++gate) {
    parameters.gate_columns[gate] = static_cast<std::int32_t>(op.gate_columns[gate]);
  }
  const Order by_sequence{1, 0, 2};
  draft_.emit(parameters, 1, {states.pick(by_sequence), inputs.pick(by_sequence), initial, weights});
}

}  // namespace jink::graph
