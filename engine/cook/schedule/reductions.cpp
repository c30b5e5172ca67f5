// Nodes that work along axes: pools, reductions, softmax, normalization, running sums, resampling, top-k and draws.
#include <algorithm>

#include "engine/cook/schedule/scheduler.hpp"
#include "kernels/sample.hpp"

namespace jink::graph {
namespace {

using kernels::Primitive;

bool contains(const Ints& axes, std::int64_t axis) { return std::ranges::count(axes, axis) > 0; }

// The view's own order, with `axes` moved to the end.
Order ending_in(const View& view, const Ints& axes) {
  Order order = view.order();
  std::ranges::stable_sort(order, {}, [&](std::int64_t axis) { return contains(axes, axis); });
  return order;
}

// The view in `order`, with its last `count` axes as one contiguous line, if they are.
std::optional<View> as_lines(const View& view, const Order& order, std::size_t count) {
  const View ordered = view.pick(order);
  Shape shape(ordered.shape.begin(), ordered.shape.end() - static_cast<std::ptrdiff_t>(count));
  shape.push_back(element_count(std::span(ordered.shape).last(count)));
  std::optional<View> lines = ordered.reshape(shape);
  return lines && lines->is_contiguous_along(std::ssize(shape) - 1) ? lines : std::nullopt;
}

}  // namespace

void Scheduler::emit(const Pool& op, const Node& node) {
  View x = view(node.inputs[0]);
  if (wants_channels_last(node)) x = contiguous(x, 1, channels_last(x.rank()));
  const Order order = x.order();
  const View output = place(node.outputs[0], order);
  const Order kept = without_units(order, output.shape);
  View windows = x.pick({});
  for (const std::int64_t axis : kept)
    windows.append(output.extent(axis), x.stride(axis) * op.strides[static_cast<std::size_t>(axis)]);
  for (const std::int64_t axis : without_units(order, op.window)) {
    windows.append(op.window[static_cast<std::size_t>(axis)],
                   x.stride(axis) * op.dilations[static_cast<std::size_t>(axis)]);
  }
  draft_.emit(kernels::ReduceParameters{.reduction = op.reduction}, 1, {output.pick(kept), windows});
}

// Lanes run across the outputs where the innermost axis is kept, and along each output's elements where it is not.
void Scheduler::emit(const Reduce& op, const Node& node) {
  View x = view(node.inputs[0]);
  const Order order = ending_in(x, op.axes);
  const bool across = x.rank() > 0 && !contains(op.axes, x.order().back()) && x.innermost_stride(x.order()) == 1;
  constexpr std::int64_t most_to_read_singly = 64;
  constexpr std::int64_t most_taps_to_turn = 4;  // Such as the two parts of a complex number.
  if (!across && most_elements(x.shape) > most_to_read_singly) {
    if (most_elements(x.shape) <= most_taps_to_turn * most_elements(graph_[node.outputs[0]].shape)) {
      Order turned = order;
      std::rotate(turned.begin(), turned.end() - std::ssize(op.axes), turned.end());
      x = draft_.rearrange(x, turned);
    } else if (!as_lines(x, order, op.axes.size())) {
      x = draft_.rearrange(x, order);
    }
  }
  // Axes that vary are reduced as one, so that the kernel finds the same loops, and sums in the same way,
  // at every length.
  const auto as_one = [&] {
    const View ordered = x.pick(order);
    Shape merged(ordered.shape.begin(), ordered.shape.end() - std::ssize(op.axes));
    merged.push_back(element_count(std::span(ordered.shape).last(op.axes.size())));
    return ordered.reshape(merged);
  };
  const std::optional<View> merged = x.shape.is_fixed() ? x : as_one();
  if (!merged || (x.rank() > 0 && !merged->strides.back().is_fixed() && merged->strides.back().least() <= 1))
    x = draft_.rearrange(x, order);
  const View output = place(node.outputs[0], x.order());
  const Order kept = without_units(order, output.shape);
  draft_.emit(kernels::ReduceParameters{.reduction = op.reduction}, 1,
              {output.pick(kept), x.pick(without_units(order, x.shape))});
}

// The output and the input, each with `axes` as one contiguous line at its end.
std::vector<View> Scheduler::line_operands(const Ints& axes, const Node& node) {
  View x = view(node.inputs[0]);
  const Order order = ending_in(x, axes);
  const auto lines = [&](const View& view) { return as_lines(view, order, axes.size()); };
  if (!lines(x)) x = draft_.rearrange(x, order);
  const View output =
      placement_.place(node.outputs[0], order, [&](const View& place) { return lines(place).has_value(); });
  return {lines(output).value(), lines(x).value()};
}

void Scheduler::emit(const Softmax& op, const Node& node) {
  draft_.emit(kernels::SoftmaxParameters{.log = op.log}, 1, line_operands({op.axis}, node));
}

void Scheduler::emit(const Normalize& op, const Node& node) {
  draft_.emit(kernels::NormalizeParameters{.epsilon = op.epsilon, .centered = op.centered}, 1,
              line_operands(op.axes, node));
}

void Scheduler::emit(const Accumulate& op, const Node& node) {
  const View x = view(node.inputs[0]);
  const Order order = ending_in(x, {op.axis});
  draft_.emit(kernels::AccumulateParameters{.reduction = op.reduction}, 1,
              {place(node.outputs[0], x.order()).pick(order), x.pick(order)});
}

// Lanes run along the innermost axis, so that is never the resampled one if a long enough other exists.
void Scheduler::emit(const Resample& op, const Node& node) {
  View x = view(node.inputs[0]);
  constexpr std::int64_t least_lanes = 4;
  if (const Order now = x.order(); now.back() == op.axis || x.extent(now.back()).most() < least_lanes) {
    const auto other = std::find_if(now.begin(), now.end(), [&](std::int64_t axis) {
      return axis != op.axis && x.extent(axis).most() >= least_lanes;
    });
    if (other != now.end()) x = contiguous(x, *other, with_innermost(now, *other));
  }
  const View output = place(node.outputs[0], x.order());
  const Order order = without_units(x.order(), output.shape);
  const auto table = [&](Tensor entries) {
    View along = draft_.weights(std::move(entries)).pick({});
    for (const std::int64_t axis : order) along.append(output.extent(axis), axis == op.axis ? op.taps : 0);
    return along.append(op.taps, 1);
  };
  const Shape entries{std::ssize(op.indices)};
  const View source =
      x.slice(op.axis, 0, 1).broadcast(output.shape).pick(order).append(x.extent(op.axis), x.stride(op.axis));
  draft_.emit(Primitive::resample, 1,
              {output.pick(order), source, table(Tensor::from_ints(entries, op.indices, Type::i32)),
               table(Tensor::from_floats(entries, op.weights))});
}

void Scheduler::emit(const TopK& op, const Node& node) {
  const View x = view(node.inputs[0]);
  const Order order = ending_in(x, {op.axis});
  const auto output = [&](Value value) {
    return placement_.place(value, order, [&](const View& place) { return place.is_contiguous_along(op.axis); })
        .pick(order);
  };
  draft_.emit(kernels::TopKParameters{.largest = op.largest}, 2,
              {output(node.outputs[0]), output(node.outputs[1]), x.pick(order)});
}

void Scheduler::emit(const Sample& op, const Node& node) {
  std::vector<View> inputs, operands;
  for (const Value input : node.inputs) inputs.push_back(contiguous(view(input), 0, {0}));
  for (const Value output : node.outputs) operands.push_back(place_densely(output));
  operands.insert(operands.end(), inputs.begin(), inputs.end());
  draft_.emit(kernels::SampleParameters{.ordinal = op.ordinal, .normalizes = op.normalizes, .penalty = op.penalty},
              static_cast<int>(node.outputs.size()), operands);
}

}  // namespace jink::graph
