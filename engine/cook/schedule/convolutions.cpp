// A convolution is a product over a view of its windows, unless it is depthwise.
#include <algorithm>

#include "engine/cook/schedule/constants.hpp"
#include "engine/cook/schedule/scheduler.hpp"
#include "linalg/isa.hpp"

namespace jink::graph {
namespace {

using linalg::panel_width;

// Appends a convolution's output positions to `view`, which is over the input `x`.
void append_pixels(View& view, const View& x, const Conv& op, const Shape& output) {
  view.append(x.shape[0], x.strides[0]);
  for (std::size_t axis = 2; axis < x.rank(); ++axis) view.append(output[axis], x.strides[axis] * op.strides[axis - 2]);
}

// One output's taps, as a view [C / groups, window...] of the input.
View taps_of(const View& x, const Conv& op, const Shape& weights) {
  View taps = x.pick({}).append(weights[1], x.strides[1]);
  for (std::size_t axis = 2; axis < x.rank(); ++axis)
    taps.append(weights[axis], x.strides[axis] * op.dilations[axis - 2]);
  return taps;
}

// [N, groups * columns, spatial...] as [groups, N, spatial..., columns].
View by_group(const View& view, std::int64_t groups) {
  const Extent columns = view.shape[1] / groups;
  View result = view.pick({}).append(groups, columns * view.strides[1]).append(view.shape[0], view.strides[0]);
  for (std::size_t axis = 2; axis < view.rank(); ++axis) result.append(view.shape[axis], view.strides[axis]);
  return result.append(columns, view.strides[1]);
}

// Cuts the output's lines, which run along the first spatial axis, by which lines of their windows lie within the
// image. Gives nothing unless leaving out the rest, which are zeros, saves more than the added steps cost.
std::vector<Band> bands_within(const Pad& pad, const Conv& op, const Shape& input, const Shape& weights,
                               const Shape& output) {
  constexpr std::int64_t least_saving = 32 << 10;  // Multiply-adds for each band.
  constexpr std::int64_t most_lines = 16;
  if (!input.is_fixed() || !pad.before.is_fixed() || !pad.after.is_fixed()) return {};
  if (pad.value != 0 || output[2] > most_lines) return {};
  std::vector<Band> bands;
  std::int64_t skipped = 0;
  for (std::int64_t line = 0; line < output[2]; ++line) {
    const auto taps_before = [&](std::int64_t end) {
      return std::clamp<std::int64_t>(linalg::divide_up(end - line * op.strides[0], op.dilations[0]), 0, weights[2]);
    };
    const std::int64_t first = taps_before(pad.before[2]);
    const std::int64_t taps = taps_before(input[2] - pad.after[2]) - first;
    if (taps < 1) return {};
    if (bands.empty() || bands.back().first_tap != first || bands.back().taps != taps)
      bands.push_back({.first_line = line, .lines = 0, .first_tap = first, .taps = taps});
    ++bands.back().lines;
    skipped += weights[2] - taps;
  }
  const std::int64_t per_tap = element_count(weights) / weights[2] * (element_count(output) / output[1] / output[2]);
  return skipped * per_tap >= least_saving * std::ssize(bands) ? bands : std::vector<Band>{};
}

// The expression sum = activation(left + right).
kernels::ExpressionParameters activated_sum(const Activation& activation) {
  enum Register : std::uint8_t { sum, left, right, first, second };
  kernels::ExpressionParameters program;
  program.constants.push_back(activation.first);
  program.constants.push_back(activation.second);
  program.instructions.push_back({.function = Function::add, .result = sum, .arguments = {left, right}});
  program.instructions.push_back({.function = activation.function, .result = sum, .arguments = {sum, first, second}});
  return program;
}

}  // namespace

bool Scheduler::is_depthwise(const Conv& op, const Node& node) const {
  const Shape& weights = graph_[node.inputs[1]].shape;
  return op.groups > 1 && !op.has_gaps && weights[0] == op.groups && weights[1] == 1 &&
         std::all_of(node.inputs.begin() + 1, node.inputs.end() - op.epilogue.residual,
                     [this](Value value) { return graph_[value].constant.has_value(); });
}

// A convolution over few channels reads any layout at full speed.
bool Scheduler::wants_channels_last(const Node& reader) const {
  const Shape& shape = graph_[reader.inputs[0]].shape;
  if (const auto* conv = std::get_if<Conv>(&reader.op))
    return is_depthwise(*conv, reader) || shape[1].most() >= panel_width;
  // Integer tiles read words. A wide window has whole ones where it lies, and then few channels are not worth a copy.
  const auto gains_words = [&](const Ints& dilations) {
    if (dilations.empty()) return false;  // A matrix product.
    const bool is_wide = dilations.back() == 1 && graph_[reader.inputs[1]].shape.back() % 8 == 0;
    return shape[1].most() >= (is_wide ? panel_width : 4);
  };
  if (const auto* bytes = std::get_if<IntegerProduct>(&reader.op)) return gains_words(bytes->dilations);
  if (const auto* scaled = std::get_if<ScaledProduct>(&reader.op)) return gains_words(scaled->dilations);
  const auto* pool = std::get_if<Pool>(&reader.op);
  return pool != nullptr && shape.size() > 2 && shape[1].most() >= 4 && pool->window[1] == 1 &&
         pool->strides.back() > 1;
}

void Scheduler::emit(const Conv& op, const Node& node) {
  View x = view(node.inputs[0]);
  const Order order = channels_last(x.rank());
  if (wants_channels_last(node)) x = contiguous(x, 1, order);
  const Shape& shape = graph_[node.outputs[0]].shape;

  const View output =
      placement_.place(node.outputs[0], order, [](const View& place) { return place.is_contiguous_along(1); });
  std::optional<View> residual;
  if (op.epilogue.residual) residual = contiguous(view(node.inputs.back()), 1, order).broadcast(shape);
  if (op.winograd != 0) return emit_winograd(op, node, x, output, residual);
  if (is_depthwise(op, node)) return emit_depthwise(op, node, x, output, residual);

  // k runs through the window in the order that the input lies in memory.
  const View weights = unpacked(node.inputs[1]);
  const View taps = taps_of(x, op, weights.shape);
  const std::int64_t columns = shape[1] / op.groups;
  View input = x.pick({}).append(op.groups, weights.shape[1] * x.strides[1]);
  append_pixels(input, x, op, shape);
  View matrix = weights.pick({}).append(op.groups, columns * weights.strides[0]);
  const Order k_order = without_units(taps.order(), taps.shape);
  for (const std::int64_t axis : k_order) {
    input.append(taps.extent(axis), taps.stride(axis));
    matrix.append(taps.extent(axis), weights.stride(axis + 1));
  }
  matrix.append(columns, weights.strides[0]);
  if (residual) residual = by_group(*residual, op.groups);
  Product product{.group_axes = 1,
                  .output = by_group(output, op.groups),
                  .input = input,
                  .weights = matrix,
                  .residual = residual,
                  .channels_by_group = true};

  const std::optional<Tensor>& constant = graph_[node.inputs[1]].constant;
  const auto pad = pads_.find(node.inputs[0]);
  if (pad != pads_.end() && !k_order.empty() && k_order[0] == 1 && constant && constant->type() == Type::f32) {
    product.bands = bands_within(*pad->second, op, x.shape, weights.shape, shape);
    if (!product.bands.empty() && !is_finite(*constant)) product.bands.clear();
  }
  emit_product(std::move(product), op.epilogue, node);
}

// The weights are few, so narrow ones are widened here.
void Scheduler::emit_depthwise(const Conv& op, const Node& node, const View& x, const View& output,
                               const std::optional<View>& residual) {
  const Tensor& stored = graph_[node.inputs[1]].constant.value();
  const std::int64_t channels = op.groups;
  const std::int64_t tap_count = stored.count() / channels;
  std::vector<double> weights = stored.to_doubles();
  if (op.epilogue.scale) {
    const std::vector<double> scales = graph_[node.inputs[2]].constant.value().to_doubles();
    for (std::size_t i = 0; i < weights.size(); ++i) weights[i] *= scales[i / static_cast<std::size_t>(tap_count)];
  }
  const View matrix = View{}.append(tap_count, 1).append(channels, tap_count);
  const Tensor packed = packed_panels(Tensor::from_doubles(stored.shape(), weights, Type::f32), matrix, 0);

  View input = x.pick({});
  append_pixels(input, x, op, output.shape);
  const View taps = taps_of(x, op, stored.shape());
  for (std::size_t axis = 1; axis < taps.rank(); ++axis) input.append(taps.shape[axis], taps.strides[axis]);
  const Order order = channels_last(x.rank());
  std::vector<View> operands{
      output.pick(order), input.append(channels, 1),
      draft_.weights(packed, BlobLayout::panels).pick({0}).append(tap_count, panel_width).append(panel_width, 1)};
  if (op.epilogue.bias) {
    const Value bias = node.inputs[2U + op.epilogue.scale];
    operands.push_back(panels(bias, unpacked(bias), 0).pick({}).append(packed.shape()[0] * panel_width, 1));
  }
  const Activation& activation = op.epilogue.activation;
  draft_.emit(kernels::DepthwiseParameters{.activation = residual ? Activation{} : activation}, 1, operands);
  if (residual) draft_.emit(activated_sum(activation), 1, {operands[0], operands[0], residual->pick(order)});
}

}  // namespace jink::graph
