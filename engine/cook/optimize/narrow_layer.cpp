#include "engine/cook/optimize/narrow_layer.hpp"

#include <algorithm>
#include <cmath>

#include "engine/cook/optimize/arithmetic.hpp"
#include "engine/cook/optimize/views.hpp"
#include "engine/cook/schedule/constants.hpp"
#include "linalg/integer_isa.hpp"

namespace jink::optimize {
namespace {

// Ties go to even. For sizes below 2^22.
float nearest_whole(float x) { return (x + 0x1.8p23F) - 0x1.8p23F; }

float largest_size(std::span<const float> numbers) {
  float largest = 0;
  for (const float number : numbers) largest = std::max(largest, std::abs(number));
  return largest;
}

// `step_of` gives the least step that an output's weights allow.
template <class Whole, class StepOf>
RoundedWeights round_outputs(const Tensor& weights, Type type, StepOf step_of) {
  const std::int64_t outputs = weights.shape()[0];
  const auto depth = static_cast<std::size_t>(weights.count() / outputs);
  const auto data = allocate_uninitialized(static_cast<std::size_t>(weights.count()) * sizeof(Whole));
  auto* next = reinterpret_cast<Whole*>(data.get());
  std::vector<float> scales;
  for (std::span<const float> rest = weights.floats(); !rest.empty(); rest = rest.subspan(depth)) {
    const float step = scales.emplace_back(static_cast<float>(step_of(rest.first(depth))));
    for (const float weight : rest.first(depth)) {
      *next++ = static_cast<Whole>(step > 0 ? nearest_whole(weight / step) : 0);
    }
  }
  return {.values = {type, weights.shape(), data}, .scale = Tensor::from_floats({outputs}, std::move(scales))};
}

// The weight of the largest size lands near -8, the end that the other sign lacks. Of a few such scales, each then
// fitted to the values that it gives, the one with the least squared error wins.
float round_block(std::span<const float> weights, std::uint8_t* values) {
  const float extreme = *std::ranges::max_element(weights, {}, [](float weight) { return std::abs(weight); });
  const auto whole = [](float steps) { return std::clamp(nearest_whole(steps), -8.0F, 7.0F); };
  if (!std::isnormal(extreme)) return 0;
  float best_levels = 0, best_scale = 0, best_fit = -1;
  for (const float levels : {-8.0F, -7.5F, -8.5F}) {
    float along = 0, squares = 0;
    for (const float weight : weights) {
      const float share = weight / extreme, value = whole(share * levels);
      along += value * share;
      squares += value * value;
    }
    if (along * along / squares <= best_fit) continue;
    best_fit = along * along / squares;
    best_levels = levels;
    best_scale = along / squares * extreme;
  }
  for (const float weight : weights) *values++ = static_cast<std::uint8_t>(whole(weight / extreme * best_levels) + 8);
  return best_scale;
}

Values finishing_inputs(Rewriter& graph, const Product& product, Values inputs) {
  const std::int64_t outputs = graph.shape(inputs[1])[0];
  inputs.push_back(product.bias ? *product.bias : graph.constant(NewWeights({outputs}).tensor));
  if (product.residual) inputs.push_back(*product.residual);
  return inputs;
}

}  // namespace

Tensor by_output(const Product& product, const Tensor& weights) {
  if (product.conv()) return weights;
  const Shape& shape = weights.shape();
  const Tensor matrix = weights.reshaped({shape[shape.size() - 2], shape.back()});
  return product.weights_output_axis < product.weights_input_axis ? matrix : rearranged(matrix, {1, 0});
}

bool is_plain_layer(const Rewriter& graph, const Product& product) {
  return product.groups() == 1 && graph.find_constant(product.weights) && has_shared_weights(graph, product) &&
         (!product.bias || graph.find_constant(*product.bias));
}

// Bell-shaped weights average a quarter of their largest, so this is the root of 2^31 / (terms / 4).
std::int32_t short_input_levels(std::int64_t terms) {
  return static_cast<std::int32_t>(std::min<double>(std::sqrt(0x1p33 / static_cast<double>(terms)), INT16_MAX));
}

RoundedWeights round_to_shorts(const Tensor& weights) {
  const std::int64_t terms = weights.count() / static_cast<std::int64_t>(weights.shape()[0]);
  const std::int64_t most_total = INT32_MAX / short_input_levels(terms) - terms;  // Rounding adds under one to each.
  return round_outputs<std::int16_t>(weights, Type::i16, [&](std::span<const float> output) {
    double total = 0;
    for (const float weight : output) total += std::abs(weight);
    return std::max(double{largest_size(output)} / INT16_MAX, total / static_cast<double>(most_total));
  });
}

RoundedWeights round_to_bytes(const Tensor& weights, bool paired) {
  const auto taps = static_cast<std::size_t>(most_elements(std::span(weights.shape()).subspan(2)));
  return round_outputs<std::int8_t>(weights, Type::i8, [&](std::span<const float> output) {
    double largest = largest_size(output);
    static_assert(linalg::paired_weight_limit == INT8_MAX + 1, "rounding two weights may add one to their sum");
    for (std::size_t pair = 0; paired && pair + 2 * taps <= output.size(); pair += 2 * taps) {
      for (std::size_t i = pair; i < pair + taps; ++i) {
        largest = std::max(largest, std::abs(double{output[i]} + output[i + taps]));
      }
    }
    return largest / INT8_MAX;
  });
}

Blocks round_to_blocks(const Tensor& weights) {
  constexpr std::int64_t size = 32;
  constexpr std::uint8_t zero = 8;
  const std::int64_t outputs = weights.shape()[0], depth = weights.shape()[1], blocks = (depth + size - 1) / size;
  std::vector<std::uint8_t> values(static_cast<std::size_t>(outputs * blocks * size), zero);
  std::vector<float> scales;
  for (std::int64_t output = 0; output < outputs; ++output) {
    for (std::int64_t k = 0; k < depth; k += size) {
      const auto block = weights.floats().subspan(static_cast<std::size_t>(output * depth + k),
                                                  static_cast<std::size_t>(std::min(size, depth - k)));
      scales.push_back(round_block(block, values.data() + scales.size() * size));
    }
  }
  const std::vector<std::byte> zeros(scales.size(), std::byte{zero});
  return {.values = Tensor::from_bytes(Type::u8, {outputs, blocks, size}, std::as_bytes(std::span(values))),
          .scales = Tensor::from_floats({outputs, blocks}, std::move(scales)),
          .zeros = Tensor::from_bytes(Type::u8, {outputs, blocks}, zeros)};
}

Value add_scaled_product(Rewriter& graph, const Product& product, ScaledProduct::Span span, Value weights,
                         Value scale) {
  const std::int64_t terms = most_elements(std::span(graph.shape(weights)).subspan(1));
  ScaledProduct op{.span = span,
                   .levels = graph.type(weights) == Type::i16 ? short_input_levels(terms) : 0,
                   .residual = product.residual.has_value(),
                   .activation = product.activation};
  if (const Conv* conv = product.conv()) {
    op.strides = conv->strides;
    op.dilations = conv->dilations;
  }
  return graph.add(op, finishing_inputs(graph, product, {product.x, weights, scale}), product.name);
}

BlockValues add_constants(Rewriter& graph, const Blocks& blocks) {
  return {graph.constant(blocks.values), graph.constant(blocks.scales), graph.constant(blocks.zeros)};
}

Value add_block_product(Rewriter& graph, const Product& product, const BlockValues& weights, bool rounds_inputs) {
  Value x = product.x;
  Pad pad{.before = Ints(graph.shape(x).size()), .after = Ints(graph.shape(x).size())};
  pad.after.back() = most_elements(std::span(graph.shape(weights.values)).subspan(1)) - graph.shape(x).back();
  if (pad.after.back() != 0) x = graph.add(pad, {x}, product.name);
  const BlockProduct op{
      .rounds_inputs = rounds_inputs, .residual = product.residual.has_value(), .activation = product.activation};
  return graph.add(op, finishing_inputs(graph, product, {x, weights.values, weights.scales, weights.zeros}),
                   product.name);
}

// A byte holds a value from the first half of its block, plus 16 times the one half a block further on.
Value look_up_blocks(Rewriter& graph, const BlockValues& table, Value indices, std::int64_t width) {
  const Tensor& values = *graph.find_constant(table.values);
  const std::int64_t lines = values.shape()[0], blocks = values.shape()[1], half = values.shape()[2] / 2;
  const auto data = allocate_uninitialized(values.bytes().size() / 2);
  const std::byte* from = values.bytes().data();
  for (std::byte *to = data.get(), *end = to + values.bytes().size() / 2; to != end; from += half) {
    for (std::int64_t i = 0; i < half; ++i, ++from) *to++ = from[0] | from[half] << 4;
  }
  const auto look_up = [&](Value part) { return graph.add(Gather{0}, {part, indices}); };
  const auto as_floats = [&](Value part) { return graph.add(Cast{Type::f32}, {part}); };
  const Value both = as_floats(look_up(graph.constant({Type::u8, {lines, blocks, half}, data})));
  const Value high = apply(graph, Function::floor, {apply(graph, Function::multiply, both, 1.0 / 16)});
  const Value low = apply(graph, Function::subtract, {both, apply(graph, Function::multiply, high, 16)});

  const Value scales = look_up(reshape(graph, table.scales, {lines, blocks, 1}));
  const std::span<const std::byte> points = graph.find_constant(table.zeros)->bytes();
  const bool is_one_point = std::ranges::count(points, points[0]) == std::ssize(points);
  const Value zeros =
      is_one_point
          ? graph.constant(
                Tensor::scalar(Type::f32, std::to_integer<int>(points[0])).reshaped(Shape(graph.shape(both).size(), 1)))
          : as_floats(look_up(reshape(graph, table.zeros, {lines, blocks, 1})));
  const auto widened = [&](Value part) {
    return apply(graph, Function::multiply, {apply(graph, Function::subtract, {part, zeros}), scales});
  };
  Shape shape = graph.shape(indices);
  const auto last = static_cast<int>(shape.size());
  shape.push_back(2 * half * blocks);
  return slice(graph, reshape(graph, concat(graph, {widened(low), widened(high)}, last + 1), shape), last, 0, width);
}

}  // namespace jink::optimize
