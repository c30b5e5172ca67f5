// With stride s, output q * s + p is the sum over t of x[q - t] * w[t * s + p]. So each phase p is an ordinary
// convolution, and one convolution computes them all as output channels, which views then interleave.
#include "engine/cook/compose/conv_transpose.hpp"

#include "engine/cook/graph/infer.hpp"

namespace jink::graph {
namespace {

// Spreads one axis of the weights by its dilation, and pads it to `length`. What that adds are gaps, as in Conv.
Value spread(Builder& builder, Value weights, int axis, std::int64_t dilation, std::int64_t length, double gap) {
  const auto pad_after = [&](Value x, int along, std::int64_t amount) {
    Ints after(builder.shape(x).size(), 0);
    after[along] = amount;
    return builder.pad(x, Ints(after.size(), 0), after, gap);
  };
  Shape shape = builder.shape(weights);
  shape[axis] *= dilation;
  if (dilation > 1) {
    weights = builder.reshape(pad_after(builder.unsqueeze(weights, Ints{axis + 1}), axis + 1, dilation - 1), shape);
  }
  return pad_after(weights, axis, length - shape[axis]);
}

// [C, O / groups, taps * stride...] -> [groups * strides... * O / groups, C / groups, taps...], with the taps reversed.
Value phases_as_channels(Builder& builder, Value weights, const Ints& strides, std::int64_t groups) {
  const Shape& shape = builder.shape(weights);
  const auto axes = std::ssize(strides);
  Shape split{groups, shape[0] / groups, shape[1]}, joined{-1, shape[0] / groups};
  Ints order{0};
  for (std::int64_t i = 0; i < axes; ++i) {
    joined.push_back(shape[2 + i] / strides[i]);
    split.insert(split.end(), {joined.back(), strides[i]});
    order.push_back(4 + 2 * i);
  }
  order.insert(order.end(), {2, 1});
  for (std::int64_t i = 0; i < axes; ++i) order.push_back(3 + 2 * i);
  weights = builder.reshape(weights, split);
  for (std::int64_t i = 0; i < axes; ++i) {
    if (joined[2 + i] > 1) weights = builder.reverse(weights, 3 + 2 * i);
  }
  return builder.reshape(builder.transpose(weights, order), joined);
}

// [N, groups * strides... * channels, places...] -> [N, groups * channels, places * stride...]
Value interleave(Builder& builder, Value y, const Ints& strides, std::int64_t groups, std::int64_t channels) {
  const Shape& shape = builder.shape(y);
  const auto axes = std::ssize(strides);
  Shape split{shape[0], groups}, joined{shape[0], groups * channels};
  split.insert(split.end(), strides.begin(), strides.end());
  split.push_back(channels);
  Ints order{0, 1, 2 + axes};
  for (std::int64_t i = 0; i < axes; ++i) {
    split.push_back(shape[2 + i]);
    order.insert(order.end(), {3 + axes + i, 2 + i});
    joined.push_back(shape[2 + i] * strides[i]);
  }
  return builder.reshape(builder.transpose(builder.reshape(y, split), order), joined);
}

}  // namespace

Value conv_transpose(Builder& builder, Value x, Value weights, std::optional<Value> bias, const Window& window,
                     std::int64_t groups) {
  const Shape &in = builder.shape(x), &kernel = builder.shape(weights);
  check_range(groups, 1, "the number of groups");
  if (in.size() < 3 || in.size() > 5 || kernel.size() != in.size() || in[1] != kernel[0] || in[1] % groups != 0 ||
      element_count(kernel) == 0 || (bias && builder.shape(*bias) != Shape{groups * kernel[1]})) {
    fail(Fault::invalid_model, "a transposed convolution of {} in {} groups cannot take weights of {}{}", to_string(in),
         groups, to_string(kernel), bias ? " and a bias of " + to_string(builder.shape(*bias)) : "");
  }
  const int axes = builder.rank(x) - 2;
  const Window full = window.completed(axes);

  bool has_gaps = false;
  for (int i = 0; i < axes; ++i) {
    has_gaps |= full.strides[i] > 1 && (full.dilations[i] > 1 || kernel[2 + i] % full.strides[i] != 0);
  }
  has_gaps &= builder.find_constant(weights) && builder.type(weights) == Type::f32;
  if (has_gaps) weights = builder.apply(Function::add, weights, 0.0);  // No weight of its own is -0 then.

  Window plain;
  Extents starts, extents;
  for (int i = 0; i < axes; ++i) {
    const std::int64_t stride = full.strides[i], span = (kernel[2 + i] - 1) * full.dilations[i] + 1;
    check_range(span, 1, "a window's span");
    extents.push_back((in[2 + i] - 1) * stride + span - full.before[i] - full.after[i]);
    check_range(extents[i], 1, "a transposed convolution's extent");

    const std::int64_t taps = (span + stride - 1) / stride, first = divide_down(full.before[i], stride);
    if (stride > 1) weights = spread(builder, weights, 2 + i, full.dilations[i], taps * stride, has_gaps ? -0.0 : 0.0);
    plain.dilations.push_back(stride > 1 ? 1 : full.dilations[i]);
    plain.before.push_back(taps - 1 - first);
    plain.after.push_back(divide_down(full.before[i] + extents[i] - 1, stride) - (in[2 + i] - 1));
    starts.push_back(full.before[i] - first * stride);
  }

  const std::int64_t phases = element_count(full.strides);
  if (bias) {
    const Value per_phase = builder.broadcast(builder.reshape(*bias, {groups, 1, kernel[1]}), {phases, 1});
    bias = builder.reshape(per_phase, {-1});
  }
  weights = phases_as_channels(builder, weights, full.strides, groups);
  Value y = builder.conv(x, weights, bias, plain, groups, has_gaps && builder.find_constant(weights));
  if (phases > 1) y = interleave(builder, y, full.strides, groups, kernel[1]);
  for (int i = 0; i < axes; ++i) y = builder.slice(y, 2 + i, starts[i], extents[i]);
  return y;
}

}  // namespace jink::graph
