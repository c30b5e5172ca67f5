// Products of bytes are the integer_matmul primitive, over a window view if they are convolutions.
#include <algorithm>

#include "engine/cook/schedule/constants.hpp"
#include "engine/cook/schedule/scheduler.hpp"
#include "kernels/integer_matmul_packing.hpp"

namespace jink::graph {
namespace {

using linalg::divide_up;
using linalg::panel_width;

// `weights` are [outputs, k], where k is a number of segments of `depth` each.
Tensor packed_quads(const Tensor& weights, std::int64_t depth) {
  const std::int64_t outputs = weights.shape()[0], segments = weights.count() / outputs / depth;
  const Shape shape{divide_up<std::int64_t>(outputs, panel_width), kernels::quad_panel_bytes(segments, depth)};
  const auto data = allocate_bytes(static_cast<std::size_t>(element_count(shape)));
  kernels::pack_quads(data.get(),
                      {.data = weights.bytes().data(), .outputs = outputs, .segments = segments, .depth = depth});
  return {Type::i8, shape, data};
}

Tensor in_whole_panels(const Tensor& per_column) {
  const std::int64_t count = divide_up<std::int64_t>(per_column.count(), panel_width) * panel_width;
  const auto data = allocate_bytes(static_cast<std::size_t>(count) * size_of(per_column.type()));
  std::ranges::copy(per_column.bytes(), data.get());
  return {per_column.type(), {count}, data};
}

// Ends the view in its longest contiguous run, which may be one element.
View ending_in_run(View view, std::size_t first_axis) {
  std::int64_t run = 1;
  while (view.rank() > first_axis && (view.strides.back() == run || view.shape.back() == 1)) {
    run *= view.shape.back();
    view.shape.pop_back();
    view.strides.pop_back();
  }
  return view.append(run, 1);
}

}  // namespace

void Scheduler::emit(const IntegerProduct& op, const Node& node) {
  const Tensor& weights = graph_[node.inputs[1]].constant.value();
  const Shape& shape = graph_[node.outputs[0]].shape;
  const bool convolves = !op.strides.empty();
  const Order order = convolves ? channels_last(shape.size()) : natural_order(shape.size());
  const std::int64_t channel_axis = order.back();
  View x = view(node.inputs[0]);
  if (!x.is_contiguous_along(channel_axis) && wants_channels_last(node)) x = draft_.rearrange(x, order);
  const View output = placement_.place(node.outputs[0], order,
                                       [&](const View& place) { return place.is_contiguous_along(channel_axis); });

  // The positions, and one output's taps in the axes of the weights.
  View input = x.pick({});
  View taps = x.pick({}).append(1, 0).append(x.extent(channel_axis), x.stride(channel_axis));
  for (const std::int64_t axis : std::span(order).first(order.size() - 1)) {
    const bool slides = convolves && axis >= 2;
    const auto index = static_cast<std::size_t>(axis);
    input.append(shape[index], x.stride(axis) * (slides ? op.strides[index - 2] : 1));
    if (!slides) continue;
    const std::int64_t window = weights.shape()[index];
    taps.append(window, x.stride(axis) * op.dilations[index - 2]);
  }

  // k runs through the window in the order that the input lies in memory.
  Order weight_order = taps.order();
  std::erase(weight_order, 0);
  for (const std::int64_t axis : without_units(weight_order, taps.shape))
    input.append(taps.extent(axis), taps.stride(axis));
  weight_order.insert(weight_order.begin(), 0);
  input = ending_in_run(std::move(input), shape.size() - 1);

  const Tensor packed = packed_quads(rearranged(weights, weight_order), input.shape.back());
  std::vector<View> operands{output.pick(order), input, draft_.weights(packed, BlobLayout::quads)};
  for (const Value per_column : std::span(node.inputs).subspan(2)) {
    operands.push_back(draft_.weights(in_whole_panels(graph_[per_column].constant.value())));
  }
  draft_.emit(kernels::IntegerMatMulParameters{.low = op.low, .high = op.high, .zero = op.zero}, 1, operands);
}

}  // namespace jink::graph
