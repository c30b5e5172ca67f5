// What matrix products and convolutions take and give.
#include "engine/cook/graph/infer_rules.hpp"

namespace jink::graph::rules {
namespace {

void expect_factors(const Epilogue& epilogue, Arguments inputs, const char* what) {
  expect_count(inputs, 2 + int{epilogue.scale} + int{epilogue.bias} + int{epilogue.residual});
  const ValueInfo& weights = *inputs[1];
  expect_rank(*inputs[0], weights);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const bool narrow = i == 1 && weights.constant && (weights.type == Type::f16 || weights.type == Type::i8);
    if (!narrow) expect_f32(*inputs[i], what);
  }
  if (epilogue.scale != (weights.type == Type::i8)) fail(invalid, "a scale goes with i8 weights, and only with them");
}

Outputs product_output(const Epilogue& epilogue, Arguments inputs, const Shape& shape, std::size_t channel_axis) {
  const Extent& channels = shape[channel_axis];
  std::size_t next = 2;
  if (epilogue.scale) {
    const ValueInfo& scale = *inputs[next++];
    if (!scale.constant || element_count(scale.shape) != channels) fail(invalid, "expected {} scales", channels);
  }
  if (epilogue.bias) {
    const Shape& bias = inputs[next++]->shape;
    if (bias != Shape{channels}) fail(invalid, "expected a bias of [{}], and got {}", channels, to_string(bias));
  }
  if (epilogue.residual) {
    const Shape& residual = inputs[next]->shape;
    if (residual.size() != shape.size() || residual[channel_axis] != channels ||
        broadcast_shapes(residual, shape) != shape) {
      fail(invalid, "a residual of {} does not fit {}", to_string(residual), to_string(shape));
    }
  }
  return {{Type::f32, shape}};
}

// Whether the inputs start with these types, and all of those but the first are constants.
bool has_constants(Arguments inputs, std::initializer_list<Type> types) {
  std::size_t i = 0;
  return std::ranges::all_of(types, [&](Type type) {
    const ValueInfo& input = *inputs[i];
    return input.type == type && (i++ == 0 || input.constant);
  });
}

// The shape that weights [O, C, window...] give, where no strides make it a matrix product.
Shape layer_shape(const Shape& x, const Shape& weights, const Ints& strides, const Ints& dilations) {
  if (x.empty() || weights.size() != 2 + strides.size() || (strides.empty() && x.back() != weights[1])) {
    fail(invalid, "cannot multiply {} by weights of {}", to_string(x), to_string(weights));
  }
  if (strides.empty()) {
    Shape shape = x;
    shape.back() = weights[0];
    return shape;
  }
  const ValueInfo real_x{Type::f32, x}, real_weights{Type::f32, weights};
  const ValueInfo* const reals[] = {&real_x, &real_weights};
  return outputs_of(Conv{strides, dilations}, reals)[0].shape;
}

}  // namespace

Outputs outputs_of(const MatMul& op, Arguments inputs) {
  expect_factors(op.epilogue, inputs, "a matrix product");
  const Shape &a = inputs[0]->shape, &b = inputs[1]->shape;
  const std::size_t rank = a.size();
  if (rank < 2 || a[rank - 1] != b[rank - (op.transposed ? 1 : 2)]) {
    fail(invalid, "cannot multiply the matrices {} and {}{}", to_string(a), to_string(b),
         op.transposed ? " transposed" : "");
  }
  Shape shape = broadcast_shapes({a.begin(), a.end() - 2}, {b.begin(), b.end() - 2});
  shape.push_back(a[rank - 2]);
  shape.push_back(b[rank - (op.transposed ? 2 : 1)]);
  return product_output(op.epilogue, inputs, shape, rank - 1);
}

Outputs outputs_of(const Conv& op, Arguments inputs) {
  expect_factors(op.epilogue, inputs, "a convolution");
  const Shape &x = inputs[0]->shape, &weights = inputs[1]->shape;
  check_range(op.groups, 1, "the number of groups");
  if (x.size() < 3 || x[1] != weights[1] * op.groups || weights[0] % op.groups != 0) {
    fail(invalid, "cannot convolve {} with weights of {} in {} groups", to_string(x), to_string(weights), op.groups);
  }
  if (x.size() > 5) fail(Fault::unsupported, "a convolution has at most 3 spatial axes, not {}", x.size() - 2);
  expect_entries(op.strides, x.size() - 2, "strides");
  expect_entries(op.dilations, x.size() - 2, "dilations");
  Shape shape{x[0], weights[0]};
  for (std::size_t axis = 2; axis < x.size(); ++axis) {
    shape.push_back(window_positions(x[axis], weights[axis], op.strides[axis - 2], op.dilations[axis - 2]));
  }
  return product_output(op.epilogue, inputs, shape, 1);
}

Outputs outputs_of(const IntegerProduct& op, Arguments inputs) {
  expect_count(inputs, 5);
  const Shape shape = layer_shape(inputs[0]->shape, inputs[1]->shape, op.strides, op.dilations);
  const auto is_per_output = [&](const ValueInfo* input) { return input->shape == Shape{inputs[1]->shape[0]}; };
  if (!has_constants(inputs, {Type::u8, Type::i8, Type::i32, Type::f32, Type::f32}) || !(op.low <= op.high) ||
      !std::ranges::all_of(inputs.subspan(2), is_per_output)) {
    fail(invalid, "an integer product is malformed");
  }
  return {{op.type, shape}};
}

Outputs outputs_of(const ScaledProduct& op, Arguments inputs) {
  expect_count(inputs, 4 + int{op.residual});
  if (!has_constants(inputs, {Type::f32, op.levels > 0 ? Type::i16 : Type::i8, Type::f32, Type::f32})) {
    fail(invalid, "a scaled product is malformed");
  }
  const Shape shape = layer_shape(inputs[0]->shape, inputs[1]->shape, op.strides, op.dilations);
  return product_output({.scale = true, .bias = true, .residual = op.residual}, inputs, shape,
                        op.strides.empty() ? shape.size() - 1 : 1);
}

Outputs outputs_of(const BlockProduct& op, Arguments inputs) {
  expect_count(inputs, 5 + int{op.residual});
  const Shape& blocks = inputs[1]->shape;
  if (!has_constants(inputs, {Type::f32, Type::u8, Type::f32, Type::u8, Type::f32}) || blocks.size() != 3 ||
      inputs[2]->shape != Shape{blocks[0], blocks[1]} || inputs[3]->shape != inputs[2]->shape) {
    fail(invalid, "a product of blocks is malformed");
  }
  const Shape shape = layer_shape(inputs[0]->shape, {blocks[0], blocks[1] * blocks[2]}, {}, {});
  return product_output({.bias = true, .residual = op.residual}, inputs.subspan(2), shape, shape.size() - 1);
}

}  // namespace jink::graph::rules
