#include "loaders/onnx/operators/quantization.hpp"

#include "loaders/onnx/operators/table.hpp"

namespace jink::onnx {
namespace {

Operand quantize(const Operand& real, const Operand& scale, const Operand& zero) {
  return real.sibling(real.builder().quantize(real.cast(Type::f32), scale, zero));
}

// Over all axes, to a scalar. Each row of a batch gets its own, as if the model were run on that row alone.
Operand reduce_each_row(Reduction reduction, const Operand& x) {
  if (x.rank() == 0) return x;
  const graph::Reduce op{.reduction = reduction, .axes = x.axes_from(0), .within_row = true};
  return x.sibling(x.builder().add(op, {x})[0]).reshape({});
}

// Lines up the inputs of QuantizeLinear or DequantizeLinear. Blocks get an axis of their own where they are whole.
Quantized read_layout(Call& call, Type zero_type) {
  const Operand x = call.input(0);
  const Operand scale = call.input(1).cast(Type::f32);
  const Operand zero = call.optional_input(2).value_or(call.constant(Tensor::scalar(zero_type, 0)));
  const std::int64_t block = checked_size(call.integer("block_size", 0), "block_size", 0);
  const std::int64_t given_axis = call.integer("axis", 1);
  if (block == 0) return with_parameters(x, scale, zero, given_axis);

  const int axis = x.axis(given_axis);
  const std::int64_t extent = x.extent(axis);
  if (scale.rank() != x.rank() || scale.extent(axis) != (extent + block - 1) / block) {
    invalid("a scale of shape {} does not fit blocks of {}", graph::to_string(scale.shape()), block);
  }
  const auto spread = [&](const Operand& parameter) {
    if (parameter.rank() == 0) return parameter;
    if (extent % block == 0) return parameter.unsqueeze({axis + 1});
    return parameter.gather(iota(call.builder(), extent) / static_cast<double>(block), axis);
  };
  return {extent % block == 0 ? x.reshape_axes(axis, axis + 1, {extent / block, block}) : x, spread(scale),
          spread(zero)};
}

Results quantize_linear(Call& call) {
  call.ignore("saturate");  // It matters only to 8-bit floats, which are refused.
  if (call.element("precision", Element::f32) == Element::f64) unsupported("precision double is not supported");
  const std::optional<Operand> zero = call.optional_input(2);
  const Element element = call.element("output_dtype", zero ? element_of(*zero) : Element::u8);
  const Quantized layout = read_layout(call, carrier_of(element));
  if (layout.zero.type() != carrier_of(element)) invalid("output_dtype is not the type of the zero point");
  Operand result = quantize(layout.values, layout.scale, layout.zero).reshape(call.input(0).shape());
  if (const int bits = bits_of(element); bits < 8) {
    const double low = result.type() == Type::i8 ? -(1 << (bits - 1)) : 0;
    result = clamp(result, low, low + (1 << bits) - 1);
  }
  return declared(result, element);
}

Results dequantize_linear(Call& call) {
  const Element element = call.element("output_dtype", element_of(call.input(1)));
  const Operand x = call.input(0);
  const std::int64_t block = checked_size(call.integer("block_size", 0), "block_size", 0);
  const Operand real = block > 0 && x.find_constant()
                           ? dequantize_blocks({x, call.input(1), call.optional_input(2).value_or(x.scalar(0))},
                                               x.axis(call.integer("axis", 1)), block)
                           : read_layout(call, x.type()).dequantized().reshape(x.shape());
  return declared(real.cast(carrier_of(element)), element);
}

Results dynamic_quantize_linear(Call& call) {
  const Quantized result = quantize_dynamically(call.input(0));
  return {result.values, result.scale, result.zero};
}

constexpr Operator quantization_table[] = {
    {"DequantizeLinear", 10, dequantize_linear, "Blocks of 4-bit weights stay 4-bit in a matrix product or a gather."},
    {"DynamicQuantizeLinear", 11, dynamic_quantize_linear,
     "Each row of a batch is quantized with its own range, as if it were run alone."},
    {"QuantizeLinear", 10, quantize_linear},
    {"DequantizeLinear", 1, dequantize_linear, "", microsoft},
    {"QuantizeLinear", 1, quantize_linear, "", microsoft},
};

}  // namespace

Operand Quantized::dequantized() const { return values.sibling(values.builder().dequantize(values, scale, zero)); }

Operand dequantize_blocks(const Quantized& weights, int axis, std::int64_t block, bool allows_byte_inputs) {
  graph::Builder& builder = weights.values.builder();
  const std::int64_t extent = weights.values.extent(axis), size = std::min(block, std::max<std::int64_t>(extent, 1));
  const std::int64_t blocks = (extent + size - 1) / size;
  const auto rank = static_cast<std::size_t>(weights.values.rank());
  const auto by_block = [&](const Operand& parameter) -> graph::Value {
    if (parameter.count() == 1 && parameter.rank() <= 1) return builder.with_rank(parameter, rank + 1);
    if (parameter.rank() != weights.values.rank() || parameter.extent(axis) != blocks) {
      invalid("a scale or zero point of shape {} does not fit blocks of {}", graph::to_string(parameter.shape()),
              block);
    }
    return parameter.unsqueeze({axis + 1});
  };
  Ints missing(rank);
  missing[static_cast<std::size_t>(axis)] = blocks * size - extent;
  const Operand whole = weights.values.sibling(builder.pad(weights.values, Ints(rank), missing));
  const graph::Values inputs{whole.reshape_axes(axis, axis + 1, {blocks, size}),
                             by_block(weights.scale.cast(Type::f32)), by_block(weights.zero)};
  const Operand real = whole.sibling(builder.add(graph::Dequantize{allows_byte_inputs}, inputs)[0]);
  return real.reshape(whole.shape()).slice(axis, 0, extent);
}

Operand spread_along(const Operand& parameter, std::int64_t axis, int rank) {
  if (parameter.rank() != 1) return parameter;
  return parameter.count() == 1 ? parameter.reshape({}) : parameter.along(axis, rank);
}

Quantized with_parameters(const Operand& values, const Operand& scale, const std::optional<Operand>& zero,
                          std::int64_t axis) {
  const Operand spread_scale = spread_along(scale, axis, values.rank());
  return {values, spread_scale, zero ? spread_along(*zero, axis, values.rank()) : values.scalar(0)};
}

Quantized quantized_input(Call& call, std::size_t first, std::int64_t axis) {
  return with_parameters(call.input(first), call.input(first + 1), call.optional_input(first + 2), axis);
}

Operand quantized_result(Call& call, const Operand& real, std::size_t first, Type fallback) {
  const Operand zero = call.optional_input(first + 1).value_or(call.constant(Tensor::scalar(fallback, 0)));
  const Quantized layout = with_parameters(real, call.input(first), zero);
  return quantize(real, layout.scale, layout.zero);
}

Quantized quantize_dynamically(const Operand& x) {
  const Operand low = minimum(reduce_each_row(Reduction::min, x), 0);
  const Operand high = maximum(reduce_each_row(Reduction::max, x), 0);
  const Operand step = (high - low) / 255;
  const Operand scale = select(equal(step, 0), 1, step);
  const Operand zero = apply(Function::round, clamp(-low / scale, 0, 255)).cast(Type::u8);
  graph::Builder& builder = x.builder();
  const auto rank = static_cast<std::size_t>(x.rank());
  const graph::Values inputs{x, builder.with_rank(scale, rank), builder.with_rank(zero, rank)};
  return {x.sibling(builder.add(graph::Quantize{.is_dynamic = true}, inputs)[0]), scale, zero};
}

Family quantization_operators() { return quantization_table; }

}  // namespace jink::onnx
