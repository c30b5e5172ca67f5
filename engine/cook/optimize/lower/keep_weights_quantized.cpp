// Gives products and gathers the 8-bit constants behind a Dequantize, so that no run has to widen them all.
#include <algorithm>

#include "engine/cook/optimize/arithmetic.hpp"
#include "engine/cook/optimize/passes.hpp"
#include "engine/cook/optimize/product.hpp"
#include "engine/cook/optimize/views.hpp"

namespace jink::optimize {
namespace {

Found<Dequantize> find_quantized_constant(const Rewriter& graph, Value value) {
  const Node* node = graph.origin(value);
  return {node, node && graph.are_constants(node->inputs) ? std::get_if<Dequantize>(&node->op) : nullptr};
}

Rewrite view_quantized(Rewriter& graph, const Node& node) {
  if (!is_reordering(node.op) && !std::holds_alternative<Slice>(node.op)) return {};
  const auto weights = find_quantized_constant(graph, node.inputs[0]);
  return weights ? apply_to_views(graph, *weights.node, node.op) : std::nullopt;
}

// An embedding table: only the rows that are looked up are widened.
Rewrite gather_quantized(Rewriter& graph, const Node& node) {
  const auto* gather = std::get_if<Gather>(&node.op);
  const auto table = gather ? find_quantized_constant(graph, node.inputs[0]) : Found<Dequantize>{};
  if (!table) return {};
  Values parts;
  for (const Value part : table.node->inputs) {
    Shape shape = graph.shape(part);
    if (part == table.input() || shape[gather->axis] > 1) {
      parts.push_back(graph.add(*gather, {part, node.inputs[1]}));
    } else {
      shape.insert(shape.erase(shape.begin() + gather->axis), graph.shape(node.inputs[1]).size(), 1);
      parts.push_back(reshape(graph, part, shape));
    }
  }
  return graph.add(Dequantize{}, parts, table.node->name);
}

// weights = (centered + excess) * scale, where the last two have an element per output channel.
struct Centered {
  Tensor weights;
  std::vector<double> excess;
};

// Subtracts the zero points if that fits i8, and otherwise the middle of the type's range.
Centered center(const Tensor& stored, const Ints& zeros, int channel_axis) {
  const std::int64_t run = dense_strides(stored.shape())[channel_axis];
  const int flip = stored.type() == Type::i8 ? 0 : 0x80;  // And the middle of the range.
  const auto data = allocate_uninitialized(stored.bytes().size());
  const auto subtract = [&](const Ints& amounts) {
    bool fits = true;
    const std::byte* from = stored.bytes().data();
    std::byte* to = data.get();
    for (std::int64_t line = 0, lines = stored.count() / run; line < lines; ++line) {
      const std::int64_t shift = flip - amounts[line % std::ssize(amounts)];
      for (std::int64_t i = 0; i < run; ++i) {
        const std::int64_t number = static_cast<std::int8_t>(std::to_integer<int>(*from++) ^ flip) + shift;
        fits &= number >= -128 && number <= 127;
        *to++ = static_cast<std::byte>(number);
      }
    }
    return fits;
  };
  Centered result{{Type::i8, stored.shape(), data}};
  if (flip == 0 && std::ranges::count(zeros, 0) == std::ssize(zeros)) return {stored};
  if (subtract(zeros)) return result;
  subtract({flip});
  for (const std::int64_t zero : zeros) result.excess.push_back(static_cast<double>(flip - zero));
  return result;
}

// What the excess adds: the sum of each output's inputs, times a factor per channel.
Value excess_term(Rewriter& graph, const Product& product, const Shape& shape, Value factors) {
  Shape line(shape.size(), 1);
  line[product.channel_axis] = shape[product.channel_axis];
  Value sums = product.x;
  if (const Conv* conv = product.conv()) {
    Shape window = graph.shape(product.weights);
    window[0] = 1;
    const std::vector<float> ones(static_cast<std::size_t>(element_count(window)), 1);
    sums = graph.add(*conv, {sums, graph.constant(Tensor::from_floats(window, ones))});
  } else {
    sums = graph.add(Reduce{Reduction::sum, {product.channel_axis}}, {sums});
  }
  return apply(graph, Function::multiply, {sums, reshape(graph, factors, line)});
}

Rewrite multiply_quantized(Rewriter& graph, const Node& node) {
  std::optional<Product> product = as_product(graph, node);
  const auto weights = product ? find_quantized_constant(graph, product->weights) : Found<Dequantize>{};
  if (!weights || size_of(graph.type(weights.input())) != 1 || !has_shared_weights(graph, *product)) return {};
  const int axis = product->weights_output_axis;
  const std::int64_t channels = graph.shape(product->weights)[axis];
  const auto is_per_channel = [&](Value part) { return graph.count(part) == graph.shape(part)[axis]; };
  if (!is_per_channel(weights.input(1)) || !is_per_channel(weights.input(2))) return {};
  const auto per_channel = [&](std::vector<double> numbers) {
    numbers.resize(static_cast<std::size_t>(channels), numbers[0]);
    return graph.constant(Tensor::from_doubles({channels}, numbers, Type::f32));
  };

  // Weights that several products read are copied for each, unless they are symmetric i8 already.
  const Tensor& stored = *graph.find_constant(weights.input());
  const Centered centered = center(stored, graph.find_constant(weights.input(2))->to_ints(), axis);
  const bool is_copy = centered.weights.bytes().data() != stored.bytes().data();
  if (is_copy && graph.uses(product->weights) > 1 && !graph.afford(stored.count())) return {};
  product->scale = per_channel(graph.find_constant(weights.input(1))->to_doubles());
  if (!centered.excess.empty()) {
    if (product->groups() > 1) return {};
    const Value factors = apply(graph, Function::multiply, {per_channel(centered.excess), *product->scale});
    const Value term = excess_term(graph, *product, graph.shape(node.outputs[0]), factors);
    product->residual = product->residual ? apply(graph, Function::add, {term, *product->residual}) : term;
  }
  product->weights = graph.constant(centered.weights);
  return add(graph, *product);
}

// What is left and small is not worth a step in every run.
Rewrite widen_few(Rewriter& graph, const Node& node) {
  constexpr std::int64_t few = 16384;
  if (!std::holds_alternative<Dequantize>(node.op) || !graph.are_constants(node.inputs)) return {};
  const std::int64_t count = graph.count(node.outputs[0]);
  if (count > few || !graph.afford(3 * count)) return {};
  const Value stored = graph.add(Cast{Type::f32}, {node.inputs[0]}),
              zero = graph.add(Cast{Type::f32}, {node.inputs[2]});
  return apply(graph, Function::multiply, {apply(graph, Function::subtract, {stored, zero}), node.inputs[1]});
}

}  // namespace

void keep_weights_quantized(Rewriter& graph) {
  graph.sweep(first_of<view_quantized, gather_quantized, multiply_quantized>);
  graph.sweep(widen_few);
}

}  // namespace jink::optimize
