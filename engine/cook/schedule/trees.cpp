#include "kernels/trees.hpp"

#include "engine/cook/schedule/scheduler.hpp"

namespace jink::graph {

void Scheduler::emit(const Trees& op, const Node& node) {
  const View x = view(node.inputs[0]), nodes = view(node.inputs[1]), leaves = view(node.inputs[2]);
  const View keys = draft_.allocate(nodes.type, x.shape, {0, 1});
  const kernels::TreesParameters parameters{.trees = static_cast<std::int32_t>(op.trees),
                                            .depth = static_cast<std::int32_t>(op.depth),
                                            .reduction = op.reduction};
  draft_.emit(parameters, 2, {place(node.outputs[0], {0, 1}), keys, x, nodes, leaves});
}

}  // namespace jink::graph
