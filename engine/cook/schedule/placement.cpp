#include "engine/cook/schedule/placement.hpp"

#include <algorithm>

#include "linalg/isa.hpp"

namespace jink::graph {
namespace {

// How many nodes ahead a producer looks for its destination.
constexpr int full_reach = 8;

Order inverse(const Order& order) {
  Order result(order.size());
  for (std::size_t i = 0; i < order.size(); ++i)
    result[static_cast<std::size_t>(order[i])] = static_cast<std::int64_t>(i);
  return result;
}

}  // namespace

Placement::Placement(const Graph& graph, Draft& draft)
    : graph_(graph),
      draft_(draft),
      views_(graph.values.size()),
      offers_(graph.values.size()),
      readers_(graph.values.size()),
      concat_starts_(graph.values.size()) {
  for (const Length& length : graph.lengths) known_lengths_.push_back(!length.from_data);
  for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
    const Value value = graph.inputs[i].value;
    set_view(value, draft.port(Space::input, i, graph[value].type, graph[value].shape));
  }
  for (std::size_t i = 0; i < graph.outputs.size(); ++i) {
    const Value value = graph.outputs[i].value;
    outputs_.push_back(draft.port(Space::output, i, graph[value].type, graph[value].shape));
    offer(value, outputs_.back());
  }
  std::vector<int> depths(graph.values.size());
  int depth = 0;
  for (const Node& node : graph.nodes) {
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      if (depths[index_of(node.inputs[i])] == depth) readers_[index_of(node.inputs[i])].push_back({&node, i});
    }
    depth += static_cast<int>(std::holds_alternative<RepeatBegin>(node.op)) -
             static_cast<int>(std::holds_alternative<RepeatEnd>(node.op));
    for (const Value output : node.outputs) depths[index_of(output)] = depth;
    if (const auto* concat = std::get_if<Concat>(&node.op)) {
      Extents& starts = concat_starts_[index_of(node.outputs[0])] = {0};
      for (const Value part : node.inputs)
        starts.push_back(starts.back() + graph[part].shape[static_cast<std::size_t>(concat->axis)]);
    }
  }
}

bool Placement::is_known(const Shape& shape) const {
  return std::ranges::all_of(shape, [&](const Extent& extent) {
    return std::ranges::all_of(lengths_in(extent), [&](const Length& length) { return known_lengths_[length.index]; });
  });
}

bool Placement::is_known(const View& view) const { return is_known(view.strides) && is_known(Shape{view.offset}); }

View Placement::view(Value value) {
  std::optional<View>& view = views_[index_of(value)];
  if (!view) view = draft_.weights(graph_[value].constant.value());
  return *view;
}

View Placement::place(Value value, const Order& order, const Suits& suits) {
  std::optional<View> view = destination(value, order, full_reach);
  if (!view || !is_known(*view) || !suits(*view))
    view = draft_.allocate(graph_[value].type, graph_[value].shape, order);
  set_view(value, *view);
  return *view;
}

View Placement::place_joined(const Node& node, const Order& order) { return place_joined(node, order, full_reach); }

View Placement::place_joined(const Node& node, const Order& order, int reach) {
  const Value value = node.outputs[0];
  std::optional<View>& view = views_[index_of(value)];
  if (!view) {
    view = destination(value, order, reach);
    if (!view || !is_known(*view) || view->innermost_stride(order) != 1) view = allocate_joined(value, order);
  }
  return *view;
}

// Convolutions read channels last. Otherwise the appended axis is outermost, so that what is new lies together.
View Placement::place_kept(const Node& node, const Order& order) {
  if (const auto known = kept_.find(&node); known != kept_.end()) return known->second;
  const auto& op = std::get<Append>(node.op);
  Shape shape = graph_[node.outputs[0]].shape;
  shape[op.axis] = op.capacity;
  Order own = order;
  std::erase(own, op.axis);
  if (op.period > 0 && op.axis > 1 && order.back() == op.axis) own = with_innermost(own, 1);
  own.insert(own.begin(), op.axis);
  return kept_[&node] = draft_.keep(graph_[node.outputs[0]].type, shape, own);
}

std::optional<bool> Placement::is_read_as_weights(const Node& node) const {
  const auto& op = std::get<Append>(node.op);
  const ValueInfo& result = graph_[node.outputs[0]];
  if (op.period > 0 || result.type != Type::f32 || op.axis + 2 != std::ssize(result.shape)) return std::nullopt;
  std::optional<bool> transposed;
  for (const Read& read : readers(node.outputs[0])) {
    const auto* product = std::get_if<MatMul>(&read.node->op);
    if (!product || read.input != 1 || transposed.value_or(product->transposed) != product->transposed)
      return std::nullopt;
    transposed = product->transposed;
  }
  const auto reads = [&](const Node& other) { return std::ranges::count(other.inputs, node.outputs[0]); };
  std::size_t all_reads = 0;
  for (const Node& other : graph_.nodes) all_reads += reads(other);
  const bool is_output = std::ranges::count(graph_.outputs, node.outputs[0], &Port::value) > 0;
  return all_reads == readers(node.outputs[0]).size() && !is_output ? transposed : std::nullopt;
}

// A depthwise convolution loads each vector of its input several times, so there every pixel starts on a cache line.
View Placement::allocate_joined(Value value, const Order& order) {
  const ValueInfo& info = graph_[value];
  const bool feeds_depthwise = std::ranges::any_of(readers(value), [&](const Read& read) {
    const auto* conv = std::get_if<Conv>(&read.node->op);
    return conv != nullptr && read.input == 0 && conv->groups == info.shape[1];
  });
  if (!feeds_depthwise || order.back() != 1 || info.shape[1].least() < linalg::panel_width)
    return draft_.allocate(info.type, info.shape, order);
  Shape padded = info.shape;
  padded[1] = divide_up(padded[1], linalg::panel_width) * linalg::panel_width;
  return draft_.allocate(info.type, padded, order).slice(1, 0, info.shape[1]);
}

View Placement::part_of(const Node& node, std::size_t input, const View& joined) const {
  const Shape& shape = graph_[node.inputs[input]].shape;
  if (const auto* concat = std::get_if<Concat>(&node.op)) {
    return joined.slice(concat->axis, concat_starts_[index_of(node.outputs[0])][input],
                        shape[static_cast<std::size_t>(concat->axis)]);
  }
  View part = joined;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    part = part.slice(static_cast<std::int64_t>(axis), std::get<Pad>(node.op).before[axis], shape[axis]);
  }
  return part;
}

std::optional<View> Placement::destination(Value value, const Order& order, int reach) {
  const std::optional<View>& offer = offers_[index_of(value)];
  if (reach == 0 || (offer && offer->innermost_stride(order) == 1)) return offer;
  for (const Read& read : readers(value)) {
    if (auto view = destination_through(read, order, reach - 1)) return view;
  }
  return offer;
}

std::optional<View> Placement::destination_through(const Read& read, const Order& order, int reach) {
  const Node& node = *read.node;
  if (!is_known(graph_[node.outputs[0]].shape)) return std::nullopt;
  if (std::holds_alternative<Concat>(node.op) || std::holds_alternative<Pad>(node.op)) {
    return part_of(node, read.input, place_joined(node, order, reach));
  }
  const ValueInfo& input = graph_[node.inputs[read.input]];
  if (const auto* append = std::get_if<Append>(&node.op); append && !is_read_as_weights(node)) {
    return place_kept(node, order).slice(append->axis, append->first + append->kept, input.shape[append->axis]);
  }
  if (const auto* transpose = std::get_if<Transpose>(&node.op)) {
    const View transposed = View::dense(0, input.type, input.shape, order).pick(transpose->order);
    if (const auto view = destination(node.outputs[0], transposed.order(), reach))
      return view->pick(inverse(transpose->order));
  } else if (const auto* reshape = std::get_if<Reshape>(&node.op)) {
    const auto reshaped = View::dense(0, input.type, input.shape, order).reshape(reshape->shape);
    if (!reshaped) {
      // The reshape would have to copy, unless the producer can write in the order of its result.
      const Order natural = natural_order(input.shape.size());
      if (View::dense(0, input.type, input.shape, natural).innermost_stride(order) != 1) return std::nullopt;
      const auto view = destination(node.outputs[0], natural_order(reshape->shape.size()), reach);
      const auto onward = view ? view->reshape(input.shape) : std::nullopt;
      return onward ? onward : draft_.allocate(input.type, input.shape, natural);
    }
    if (const auto view = destination(node.outputs[0], reshaped->order(), reach)) return view->reshape(input.shape);
  }
  return std::nullopt;
}

}  // namespace jink::graph
