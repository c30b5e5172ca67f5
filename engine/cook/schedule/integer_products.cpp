// Products of bytes are the integer_matmul primitive, over a window view if they are convolutions.
#include <algorithm>
#include <bit>

#include "engine/cook/schedule/constants.hpp"
#include "engine/cook/schedule/scheduler.hpp"
#include "linalg/integer_isa.hpp"

namespace jink::graph {
namespace {

using linalg::divide_up;
using linalg::panel_width;
using linalg::quad;

// `weights` are [outputs, k], where k is a number of segments of `depth` each.
Tensor packed_quads(const Tensor& weights, std::int64_t depth) {
  const std::int64_t outputs = weights.shape()[0], segments = weights.count() / outputs / depth;
  const std::int64_t quads = divide_up<std::int64_t>(depth, quad);
  const Shape shape{divide_up<std::int64_t>(outputs, panel_width), segments * quads * linalg::quad_bytes};
  const auto data = allocate_bytes(static_cast<std::size_t>(element_count(shape)));
  const std::byte* from = weights.bytes().data();
  for (std::int64_t output = 0; output < outputs; ++output) {
    std::byte* to = data.get() + output / panel_width * shape[1] + output % panel_width * quad;
    for (std::int64_t segment = 0; segment < segments; ++segment, to += quads * linalg::quad_bytes) {
      for (std::int64_t k = 0; k < depth; ++k) to[k / quad * linalg::quad_bytes + k % quad] = *from++;
    }
  }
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
    input.append(shape[index], shape[index] > 1 ? x.stride(axis) * (slides ? op.strides[index - 2] : 1) : 0);
    if (!slides) continue;
    const std::int64_t window = weights.shape()[index];
    taps.append(window, window > 1 ? x.stride(axis) * op.dilations[index - 2] : 0);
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
  draft_.emit(kernels::Primitive::integer_matmul, 1, operands,
              {std::bit_cast<std::int32_t>(op.low), std::bit_cast<std::int32_t>(op.high), op.zero});
}

}  // namespace jink::graph
