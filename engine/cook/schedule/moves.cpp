// Views, joins and indexing: the nodes that only move elements, if anything.
#include <algorithm>
#include <cstring>

#include "engine/cook/schedule/scheduler.hpp"

namespace jink::graph {
namespace {

using kernels::Primitive;

// An order for the result of a reshape that has to copy. It keeps the innermost axis innermost, where that axis
// survives.
Order order_after_reshape(const View& from, const Shape& shape) {
  Order order = natural_order(shape.size());
  const std::int64_t innermost = from.order().back();
  const Extent wanted = dense_strides(from.shape)[static_cast<std::size_t>(innermost)];
  const Extents strides = dense_strides(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (strides[axis] != wanted || shape[axis] == 1) continue;
    Order kept = with_innermost(order, static_cast<std::int64_t>(axis));
    if (View::dense(0, from.type, shape, kept).reshape(from.shape)) return kept;
  }
  return order;
}

// The axes that have more than one element or any padding, as they lie in memory.
Order padded_axes(const Pad& pad, const View& padded) {
  Order order = padded.order();
  std::erase_if(order,
                [&](std::size_t axis) { return padded.shape[axis] == 1 && pad.before[axis] + pad.after[axis] == 0; });
  return order;
}

// `view` over the shape of the indices, with the indexed axis moved to the end.
View indexed(const View& view, int axis, const Shape& shape, const Order& order) {
  View positions = view.slice(axis, 0, 1);
  for (std::size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] == 1) positions.strides[i] = 0;
  }
  return positions.broadcast(shape).pick(order).append(view.extent(axis), view.stride(axis));
}

}  // namespace

void Scheduler::emit(const Reshape& op, const Node& node) {
  const View from = view(node.inputs[0]);
  if (auto reshaped = from.reshape(op.shape)) return placement_.set_view(node.outputs[0], std::move(*reshaped));
  const Order order = order_after_reshape(from, op.shape);
  const View to = placement_.place(node.outputs[0], order,
                                   [&](const View& place) { return place.reshape(from.shape).has_value(); });
  draft_.copy(to.reshape(from.shape).value(), from);
}

void Scheduler::emit(const Transpose& op, const Node& node) {
  placement_.set_view(node.outputs[0], view(node.inputs[0]).pick(op.order));
}

void Scheduler::emit(const Slice& op, const Node& node) {
  View part = view(node.inputs[0]);
  for (std::size_t axis = 0; axis < op.shape.size(); ++axis) {
    part = part.slice(static_cast<std::int64_t>(axis), op.starts[axis], op.shape[axis], op.steps[axis]);
  }
  placement_.set_view(node.outputs[0], std::move(part));
}

void Scheduler::emit(const Broadcast& op, const Node& node) {
  placement_.set_view(node.outputs[0], view(node.inputs[0]).broadcast(op.shape));
}

// A copy of integers, since one of floats need not keep the bits of a NaN or of a subnormal number.
void Scheduler::emit(const Reinterpret& op, const Node& node) {
  View from = view(node.inputs[0]);
  View to = place(node.outputs[0], from.order());
  from.type = to.type = is_float(op.type) ? from.type : op.type;
  draft_.copy(to, from);
}

// Copies in the parts that their producers did not write in place.
View Scheduler::join(const Node& node) {
  const Value value = node.outputs[0];
  const Shape& shape = graph_[value].shape;
  const bool feeds_windows = std::ranges::any_of(placement_.readers(value), [this](const Placement::Read& read) {
    return read.input == 0 && wants_channels_last(*read.node);
  });
  const Value largest = *std::ranges::max_element(
      node.inputs, {}, [this](Value part) { return graph_[part].constant ? 0 : most_elements(graph_[part].shape); });
  // The largest part says nothing about the axes in which it has a single element, so those keep their places.
  Order order = natural_order(shape.size());
  const View model = view(largest);
  Order known = model.order();
  std::erase_if(known, [&](std::int64_t axis) { return model.stride(axis) == 0; });
  auto next = known.begin();
  for (std::int64_t& axis : order) {
    if (model.stride(axis) != 0) axis = *next++;
  }
  View joined = placement_.place_joined(node, feeds_windows ? channels_last(shape.size()) : order);
  for (std::size_t i = 0; i < node.inputs.size(); ++i)
    draft_.copy(placement_.part_of(node, i, joined), view(node.inputs[i]));
  return joined;
}

void Scheduler::emit(const Concat& /*op*/, const Node& node) { join(node); }

void Scheduler::emit(const Pad& op, const Node& node) {
  pads_[node.outputs[0]] = &op;
  kernels::BorderParameters border;
  View rest = join(node);
  std::memcpy(&border.value_bits, Tensor::scalar(rest.type, op.value).bytes().data(), size_of(rest.type));
  const Order order = padded_axes(op, rest);
  std::vector<View> slabs;
  // A step with an empty operand is skipped, so a slab that may be empty has one of its own.
  const auto add_slab = [&](const View& slab) {
    if (element_count(slab.shape).least() > 0) return slabs.push_back(slab);
    draft_.emit(border, 1, {slab});
  };
  for (const std::int64_t axis : order) {
    const Extent& before = op.before[static_cast<std::size_t>(axis)];
    const Extent& after = op.after[static_cast<std::size_t>(axis)];
    if (before != 0) add_slab(rest.slice(axis, 0, before).pick(order));
    if (after != 0) add_slab(rest.slice(axis, rest.extent(axis) - after, after).pick(order));
    rest = rest.slice(axis, before, rest.extent(axis) - before - after);
    if (slabs.empty() || (slabs.size() + 2 <= kernels::max_operands && axis != order.back())) continue;
    draft_.emit(border, static_cast<int>(slabs.size()), slabs);
    slabs.clear();
  }
}

void Scheduler::emit(const Gather& op, const Node& node) {
  if (is_tied_table(op, node)) return gather_from_panels(node);
  const View data = view(node.inputs[0]);
  const View indices = view(node.inputs[1]);
  const auto index_rank = static_cast<std::int64_t>(indices.rank());
  Order order;
  View source = data.pick({});
  View spread = indices.pick({});
  for (const std::int64_t axis : data.order()) {
    for (std::int64_t i = 0; i < (axis == op.axis ? index_rank : 1); ++i) {
      order.push_back(axis > op.axis ? axis + index_rank - 1 : axis + i);
      const Extent extent = axis == op.axis ? indices.extent(i) : data.extent(axis);
      if (extent == 1) continue;
      source.append(extent, axis == op.axis ? Extent(0) : data.stride(axis));
      spread.append(extent, axis == op.axis ? indices.stride(i) : Extent(0));
    }
  }
  source.append(data.extent(op.axis), data.stride(op.axis));
  const View output = place(node.outputs[0], order);
  draft_.emit(Primitive::gather, 1, {output.pick(without_units(order, output.shape)), source, spread});
}

void Scheduler::emit(const GatherElements& op, const Node& node) {
  const View indices = view(node.inputs[1]);
  const View output = place(node.outputs[0], natural_order(indices.rank()));
  const Order order = without_units(natural_order(indices.rank()), indices.shape);
  draft_.emit(Primitive::gather, 1,
              {output.pick(order), indexed(view(node.inputs[0]), op.axis, indices.shape, order), indices.pick(order)});
}

void Scheduler::emit(const Scatter& op, const Node& node) {
  const View indices = view(node.inputs[1]);
  const View output = place(node.outputs[0], natural_order(indices.rank()));
  const Order order = without_units(natural_order(indices.rank()), indices.shape);
  draft_.copy(output, view(node.inputs[0]));
  draft_.emit(kernels::ScatterParameters{.combine = op.combine}, 1,
              {indexed(output, op.axis, indices.shape, order), view(node.inputs[2]).pick(order), indices.pick(order)});
}

}  // namespace jink::graph
