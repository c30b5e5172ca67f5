#include "loaders/onnx/operators/convolution.hpp"

#include <algorithm>

#include "engine/cook/compose/conv_transpose.hpp"
#include "engine/cook/graph/infer.hpp"
#include "loaders/onnx/operators/activation.hpp"
#include "loaders/onnx/operators/table.hpp"

namespace jink::onnx {
namespace {

Ints read_kernel_shape(Call& call, const Operand& weights) {
  const Ints size = weights.extents(2, weights.rank());
  if (call.integers("kernel_shape", size) != size) {
    invalid("kernel_shape does not fit weights of shape {}", graph::to_string(weights.shape()));
  }
  return size;
}

Results conv(Call& call) { return convolve(call, call.input(0), call.input(1), call.optional_input(2)); }

Results fused_conv(Call& call) {
  const Operand sum =
      biased(convolve(call, call.input(0), call.input(1), call.optional_input(2)), call.optional_input(3));
  const auto name = call.get<std::string_view>("activation", "");
  const auto parameters = call.get<Floats>("activation_params", Floats{});
  if (name.empty()) return sum;
  Activation activation = activation_named(name);
  if (parameters.size() < activation.parameter_count) invalid("activation_params has too few values for {}", name);
  std::copy_n(parameters.begin(), activation.parameter_count, activation.parameters.begin());
  return activation(sum);
}

// The extent of a transposed convolution before any of it is cropped.
Extent full_extent(const Sliding& sliding, std::size_t axis, const Extent& extent) {
  graph::check_range(extent, 1, "an extent");
  return (extent - 1) * sliding.window.strides[axis] + sliding.reach(axis);
}

Results conv_transpose(Call& call) {
  const Operand weights = call.input(1);
  const Operand x = with_rank(call.input(0), weights.rank(), "the input");
  Sliding sliding = read_sliding(call, read_kernel_shape(call, weights), /*pads_may_be_negative=*/true);
  const Shape extents = x.extents(2, x.rank());
  const Ints extra = read_sizes(call, "output_padding", sliding.axes(), 0);
  Shape wanted = call.integers("output_shape", {});
  if (wanted.size() == sliding.axes() + 2) wanted.erase(wanted.begin(), wanted.begin() + 2);
  if (!wanted.empty() && wanted.size() != sliding.axes()) invalid("output_shape has {} entries", wanted.size());
  const bool same = sliding.auto_pad == AutoPad::same_upper || sliding.auto_pad == AutoPad::same_lower;
  for (std::size_t i = 0; i < sliding.axes(); ++i) {
    const Extent full = full_extent(sliding, i, extents[i]) + extra[i];
    if (!wanted.empty()) {
      sliding.share_padding(i, full - checked_size(wanted[i], "output_shape"));
    } else if (same) {
      sliding.share_padding(i, full - extents[i] * sliding.window.strides[i]);
    }
    sliding.window.after[i] -= extra[i];
  }
  return call.operand(
      graph::conv_transpose(call.builder(), x, weights, call.optional_input(2), sliding.window, read_groups(call)));
}

// A transposed convolution whose weights send each column's element to its own place in the block.
Results col2im(Call& call) {
  const Operand columns = with_rank(call.input(0), 3, "the input");
  const Shape image = call.extents("image_shape", 1);
  Sliding sliding = read_sliding(call, call.list("block_shape", 2));
  if (image.size() != sliding.axes()) invalid("image_shape and block_shape differ in length");
  Shape blocks;
  for (std::size_t i = 0; i < image.size(); ++i) {
    graph::Window& window = sliding.window;
    graph::check_range(image[i], 1, "image_shape");
    const Extent padded = image[i] + window.before[i] + window.after[i];
    blocks.push_back((padded - sliding.reach(i)) / window.strides[i] + 1);
    window.after[i] -= padded - full_extent(sliding, i, blocks.back());
  }
  const std::int64_t block = graph::element_count(sliding.size);
  const Operand weights = tabulate(call.builder(), columns.type(), {columns.extent(1), 1, block},
                                   [&](std::int64_t i) { return i / block % block == i % block; });
  return call.operand(graph::conv_transpose(call.builder(), columns.reshape_axes(2, 3, blocks),
                                            weights.reshape_axes(2, 3, sliding.size), std::nullopt, sliding.window,
                                            columns.extent(1) / block));
}

Results causal_conv_with_state(Call& call) {
  const Operand x = with_rank(call.input(0), 3, "the input");
  const Operand weights = with_rank(call.input(1), 3, "the weight");
  const std::int64_t dilation = checked_size(call.integer("dilation", 1), "dilation");
  const std::int64_t history = (checked_size(weights.extent(2), "the kernel size") - 1) * dilation;
  const std::optional<Operand> past = call.optional_input(3);
  const Operand samples = past ? concat({*past, x}, 2) : x.pad_axis(2, history, 0);
  if (samples.extent(2) != history + x.extent(2)) invalid("past_state must hold {} samples", history);
  const Operand y = call.operand(
      call.builder().conv(samples, weights, call.optional_input(2), {.dilations = {dilation}}, x.extent(1)));
  const bool gated = call.choice<bool>("activation", {{"none", false}, {"silu", true}, {"swish", true}});
  return {gated ? apply(Function::swish, y) : y, samples.slice(2, x.extent(2), history)};
}

constexpr Operator convolution_table[] = {
    {"CausalConvWithState", 27, causal_conv_with_state},
    {"Col2Im", 18, col2im},
    {"Conv", 1, conv},
    {"ConvTranspose", 1, conv_transpose, "A negative pad, which tf2onnx writes, adds places that hold the bias alone."},
    {"FusedConv", 1, fused_conv, "", microsoft},
};

}  // namespace

Sliding read_convolution(Call& call, const Operand& x, const Operand& weights) {
  return read_sliding_over(call, read_kernel_shape(call, weights), x);
}

std::int64_t read_groups(Call& call) { return checked_size(call.integer("group", 1), "group"); }

Operand convolve(Call& call, const Operand& x, const Operand& weights, const std::optional<Operand>& bias) {
  return call.operand(
      call.builder().conv(x, weights, bias, read_convolution(call, x, weights).window, read_groups(call)));
}

Family convolution_operators() { return convolution_table; }

}  // namespace jink::onnx
