// Nodes where lengths and data meet: extents as numbers, lengths from numbers, and lists whose length the data decide.
#include "engine/cook/schedule/scheduler.hpp"

namespace jink::graph {

void Scheduler::emit(const ValidIndices& op, const Node& node) {
  const View indices = view(node.inputs[0]);
  const Order order = without_units(indices.order(), indices.shape);
  std::vector<View> operands{indices.pick(order)};
  if (node.inputs.size() > 1) operands.push_back(view(node.inputs[1]));
  draft_.emit(CheckIndex{.low = -op.extent, .high = op.extent, .text = op.source}, operands);
  if (!op.from_front) return placement_.set_view(node.outputs[0], indices);

  const View extent = draft_.allocate(Type::i64, {}, {});
  draft_.emit(WriteExtent{op.extent}, {extent});
  kernels::ExpressionParameters wrap{.domain = kernels::Domain::i64};
  wrap.instructions.push_back({.function = Function::modulo, .result = 0, .arguments = {1, 2, 0}});
  View spread = extent;
  for (const std::int64_t axis : order) spread.append(indices.extent(axis), 0);
  draft_.emit(wrap, 1, {place(node.outputs[0], indices.order()).pick(order), operands[0], spread});
}

void Scheduler::emit(const Measure& op, const Node& node) {
  View element = place_densely(node.outputs[0]).pick({});
  for (const Extent& value : op.values) {
    draft_.emit(WriteExtent{value}, {element});
    element.offset += 1;
  }
}

void Scheduler::emit(const Iota& /*op*/, const Node& node) {
  draft_.emit(kernels::Primitive::range, 1, {place_densely(node.outputs[0])});
}

void Scheduler::emit(const NewLength& op, const Node& node) {
  const View number = view(node.inputs[0]);
  draft_.emit(SetLength{.length = static_cast<std::uint32_t>(op.length.index),
                        .is_capacity = op.counts_cache,
                        .text = op.counts_cache ? "the cache is full" : ""},
              {number});
  placement_.set_view(node.outputs[0], number);
}

void Scheduler::emit(const TruePositions& /*op*/, const Node& node) {
  draft_.emit(kernels::Primitive::nonzero, 2,
              {place_densely(node.outputs[0]), place_densely(node.outputs[1]), view(node.inputs[0])});
}

void Scheduler::emit(const Suppress& op, const Node& node) {
  const Shape scratch{kernels::suppress_scratch(graph_[node.inputs[0]].shape[1].most())};
  std::vector<View> operands{place_densely(node.outputs[0]), place_densely(node.outputs[1]),
                             draft_.allocate(Type::f32, scratch, {0})};
  for (const Value input : node.inputs) operands.push_back(view(input));
  draft_.emit(kernels::SuppressParameters{.centered = op.centered}, 3, operands);
}

}  // namespace jink::graph
