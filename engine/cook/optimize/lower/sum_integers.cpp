// Multiplies quantized activations by 8-bit weights as integers, and quantizes the results in the same step.
#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "engine/cook/optimize/affine.hpp"
#include "engine/cook/optimize/arithmetic.hpp"
#include "engine/cook/optimize/narrow_layer.hpp"
#include "engine/cook/optimize/passes.hpp"
#include "engine/cook/optimize/views.hpp"

namespace jink::optimize {
namespace {

// The scale and the zero point of a Quantize or a Dequantize of bytes, where each is one known number.
struct Grid {
  double scale;
  int zero;
  Type type;

  bool operator==(const Grid&) const = default;
};

std::optional<Grid> grid_of(const Rewriter& graph, const Node& node) {
  const Tensor *scale = graph.find_constant(node.inputs[1]), *zero = graph.find_constant(node.inputs[2]);
  if (!scale || !zero || scale->count() != 1 || zero->count() != 1 || size_of(zero->type()) != 1) return {};
  if (!std::isnormal(scale->floats()[0]) || scale->floats()[0] < 0) return {};
  return Grid{scale->floats()[0], static_cast<int>(zero->to_ints()[0]), zero->type()};
}

// The same numbers as `quantized` gives in i8, but 128 higher and in u8.
Value unsigned_zero(Rewriter& graph, const Node& quantized, const Grid& grid) {
  return graph.constant(Tensor::scalar(Type::u8, grid.zero + 128).reshaped(graph.shape(quantized.inputs[2])));
}

// The tiles take u8, and between a Quantize and a Dequantize the choice is free.
void make_unsigned(Rewriter& graph) {
  std::map<Value, Value> made;
  graph.sweep([&](Rewriter&, const Node& node) -> Rewrite {
    if (!std::holds_alternative<Dequantize>(node.op) || graph.type(node.inputs[0]) != Type::i8) return {};
    const auto quantize = graph.find<Quantize>(node.inputs[0]);
    const auto from = quantize ? grid_of(graph, *quantize.node) : std::nullopt, to = grid_of(graph, node);
    if (!from || !to) return {};
    const auto [entry, is_new] = made.try_emplace(node.inputs[0]);
    if (is_new) {
      entry->second =
          graph.add(Quantize{}, {quantize.input(0), quantize.input(1), unsigned_zero(graph, *quantize.node, *from)},
                    quantize.node->name);
    }
    return graph.add(Dequantize{}, {entry->second, node.inputs[1], unsigned_zero(graph, node, *to)});
  });
}

// Bytes are cheaper to move than floats, and may come straight from a product.
Rewrite quantize_earlier(Rewriter& graph, const Node& node) {
  const auto grid = std::holds_alternative<Quantize>(node.op) ? grid_of(graph, node) : std::nullopt;
  const Node* source = grid ? graph.producer(node.inputs[0]) : nullptr;
  if (!source) return {};
  if (std::holds_alternative<Dequantize>(source->op) && grid_of(graph, *source) == grid) return source->inputs[0];
  if (!std::holds_alternative<Concat>(source->op) || graph.uses(node.inputs[0]) > 1) return {};
  Values parts;
  for (const Value part : source->inputs)
    parts.push_back(graph.add(Quantize{}, {part, node.inputs[1], node.inputs[2]}));
  return graph.add(source->op, parts, source->name);
}

// value = (bytes - zero) * scale, with u8 bytes and a single zero and scale.
struct Activations {
  Value bytes, scale, zero;
};

std::optional<Activations> find_bytes(Rewriter& graph, Value value, int reach = 4) {
  const Node* node = graph.producer(value);
  if (!node || reach == 0) return {};
  if (std::holds_alternative<Dequantize>(node->op)) {
    const Values& parts = node->inputs;
    if (graph.count(parts[1]) != 1 || graph.count(parts[2]) != 1) return {};
    if (graph.type(parts[0]) == Type::u8) return Activations{parts[0], parts[1], parts[2]};
    const auto grid = grid_of(graph, *node);
    if (!grid) return {};
    const Value zero = unsigned_zero(graph, *node, *grid);
    return Activations{graph.add(Quantize{}, {value, parts[1], zero}), parts[1], zero};
  }

  Op op = node->op;
  Pad* const pad = std::get_if<Pad>(&op);
  auto found = is_view(op) || (pad && pad->value == 0) ? find_bytes(graph, node->inputs[0], reach - 1) : std::nullopt;
  if (!found || (pad && !graph.find_constant(found->zero))) return {};
  if (pad) pad->value = graph.find_constant(found->zero)->to_doubles()[0];
  found->bytes = graph.add(op, {found->bytes}, node->name);
  return found;
}

// Whether every reduction that one number is computed from takes in just the elements of x.
bool comes_from_range_of(const Rewriter& graph, Value number, Value x, int reach = 12) {
  if (graph.find_constant(number)) return true;
  const Node* node = graph.producer(number);
  if (!node || reach == 0 || graph.count(number) != 1) return false;
  if (std::holds_alternative<Reduce>(node->op)) return behind_reorderings(graph, node->inputs[0]) == x;
  return std::ranges::all_of(node->inputs,
                             [&](Value input) { return comes_from_range_of(graph, input, x, reach - 1); });
}

// The floats that `value` is a rounding of, on the grid that spans them all. Zeros around them leave that grid as it
// is.
Rewrite find_dynamic_floats(Rewriter& graph, Value value, const Node* dequantize = nullptr, int reach = 8) {
  const Node* node = graph.producer(value);
  if (!node || reach == 0) return {};
  const auto* pad = std::get_if<Pad>(&node->op);
  if (is_reordering(node->op) || (pad && pad->value == 0 && !dequantize)) {
    const Rewrite floats = find_dynamic_floats(graph, node->inputs[0], dequantize, reach - 1);
    return floats ? Rewrite(graph.add(node->op, {*floats}, node->name)) : std::nullopt;
  }
  if (!dequantize) {
    const bool widens = std::holds_alternative<Dequantize>(node->op);
    return widens ? find_dynamic_floats(graph, node->inputs[0], node, reach - 1) : std::nullopt;
  }
  const auto* quantize = std::get_if<Quantize>(&node->op);
  if (!quantize || !quantize->is_dynamic || graph.find_constant(node->inputs[1])) return {};
  for (const int part : {1, 2}) {
    if (behind_reorderings(graph, node->inputs[part]) != behind_reorderings(graph, dequantize->inputs[part])) return {};
  }
  const bool spans = comes_from_range_of(graph, node->inputs[1], behind_reorderings(graph, node->inputs[0]));
  return spans ? Rewrite(node->inputs[0]) : std::nullopt;
}

// One step then finds the range and rounds to it, and the product applies the grid with its epilogue.
Rewrite multiply_dynamically(Rewriter& graph, const Node& node) {
  std::optional<Product> product = as_product(graph, node);
  if (!product || !product->scale || !is_plain_layer(graph, *product)) return {};
  const std::int64_t outputs = graph.count(*product->scale);
  const Rewrite floats = graph.count(product->weights) / outputs <= most_integer_terms
                             ? find_dynamic_floats(graph, product->x)
                             : Rewrite{};
  if (!floats) return {};
  product->x = *floats;
  const Value weights = graph.constant(by_output(*product, *graph.find_constant(product->weights)));
  return add_scaled_product(graph, *product, ScaledProduct::Span::tensor, weights,
                            reshape(graph, *product->scale, {outputs}));
}

std::vector<double> sums_by_output(const Tensor& weights) {
  const auto* next = reinterpret_cast<const std::int8_t*>(weights.bytes().data());
  const std::int64_t depth = weights.count() / weights.shape()[0];
  std::vector<double> sums(static_cast<std::size_t>(weights.shape()[0]));
  for (double& sum : sums) {
    sum = std::accumulate(next, next + depth, 0);
    next += depth;
  }
  return sums;
}

bool is_moderate(const Rewriter& graph, Value value) {
  const Tensor* numbers = graph.find_constant(value);
  return numbers && std::ranges::all_of(numbers->floats(), [](float number) { return std::abs(number) < 1e25F; });
}

// A quantized bias is a whole number of steps, which can join the exact sums. Changes nothing for any other.
bool add_whole_steps(std::vector<double>& offsets, const Tensor& bias, const Tensor& scale) {
  constexpr double most_steps = 1 << 22;
  std::vector<double> joined = offsets;
  for (std::size_t i = 0; i < joined.size(); ++i) {
    const double steps = static_cast<double>(bias.floats()[i]) / scale.floats()[i];
    if (!(std::abs(steps) < most_steps) || std::abs(steps - std::round(steps)) > 1e-6 * std::abs(steps)) return false;
    joined[i] += std::round(steps);
  }
  offsets = std::move(joined);
  return true;
}

// Where the activations' scale and zero point are only known in the run, they are applied to the plain sums.
Value rescale_in_run(Rewriter& graph, const Product& product, const Activations& x, Value sums, Value weight_sums) {
  Shape line(graph.shape(sums).size(), 1);
  const Value scale = reshape(graph, x.scale, line), zero = graph.add(Cast{Type::f32}, {reshape(graph, x.zero, line)});
  line[product.channel_axis] = graph.count(weight_sums);
  const Value offset = apply(graph, Function::multiply, {zero, reshape(graph, weight_sums, line)});
  const Value factor = apply(graph, Function::multiply, {scale, reshape(graph, *product.scale, line)});
  const Value y = apply(graph, Function::multiply, {apply(graph, Function::subtract, {sums, offset}), factor});
  return product.bias ? apply(graph, Function::add, {y, reshape(graph, *product.bias, line)}) : y;
}

Rewrite multiply_integers(Rewriter& graph, const Node& node) {
  std::optional<Product> product = as_product(graph, node);
  if (!product || !product->scale || product->groups() > 1 || !has_shared_weights(graph, *product)) return {};
  const std::int64_t outputs = graph.count(*product->scale), depth = graph.count(product->weights) / outputs;
  const auto x = depth <= most_integer_terms ? find_bytes(graph, product->x) : std::nullopt;
  if (!x) return {};

  IntegerProduct op;
  Value weights = product->weights;
  if (const Conv* conv = product->conv()) {
    op = {conv->strides, conv->dilations};
  } else if (product->weights_output_axis < product->weights_input_axis) {
    weights = reshape(graph, weights, {outputs, depth});
  } else {
    weights = transpose(graph, reshape(graph, weights, {depth, outputs}), {1, 0});
  }
  if (!graph.find_constant(weights)) return {};
  const auto per_output = [&](std::vector<double> numbers, Type type) {
    numbers.resize(static_cast<std::size_t>(outputs), numbers[0]);
    return graph.constant(Tensor::from_doubles({outputs}, numbers, type));
  };
  std::vector<double> weight_sums = sums_by_output(*graph.find_constant(weights));

  if (!graph.are_constants({x->scale, x->zero})) {
    const Value sums = graph.add(
        op, {x->bytes, weights, per_output({0}, Type::i32), per_output({1}, Type::f32), per_output({0}, Type::f32)});
    return finish_apart(graph, *product, rescale_in_run(graph, *product, *x, sums, per_output(weight_sums, Type::f32)));
  }
  const double zero = graph.find_constant(x->zero)->to_doubles()[0];
  for (double& sum : weight_sums) sum *= -zero;
  const Value scale =
      apply(graph, Function::multiply, {reshape(graph, *product->scale, {outputs}), reshape(graph, x->scale, {1})});
  Value bias = bias_of(graph, *product);
  if (!is_moderate(graph, scale) || !is_moderate(graph, bias)) return {};
  if (add_whole_steps(weight_sums, *graph.find_constant(bias), *graph.find_constant(scale)))
    bias = per_output({0}, Type::f32);
  if (const Activation& clamp = product->activation;
      !product->residual && clamp.function == Function::clamp && clamp.first <= clamp.second) {
    op.low = clamp.first;
    op.high = clamp.second;
    product->activation = {};
  }
  return finish_apart(graph, *product,
                      graph.add(op, {x->bytes, weights, per_output(weight_sums, Type::i32), scale, bias}));
}

Rewrite scale_in_product(Rewriter& graph, const Node& node) {
  if (!applies(node, Function::multiply) && !applies(node, Function::add)) return {};
  for (const Value operand : node.inputs) {
    const auto product = graph.find<IntegerProduct>(operand);
    if (!product || product->type != Type::f32 || graph.uses(operand) > 1) continue;
    if (*product.op != IntegerProduct{product->strides, product->dilations}) continue;  // It clamps.
    const int axis = product->strides.empty() ? graph.rank(operand) - 1 : 1;
    const std::optional<Affine> affine = as_affine(graph, node, axis, graph.shape(operand)[axis]);
    if (!affine || affine->x != operand) continue;
    const Value factors = make_bias(graph, affine->scale);
    const Value scale = apply(graph, Function::multiply, {product.input(3), factors});
    const Value bias =
        apply(graph, Function::multiply_add, {product.input(4), factors, make_bias(graph, affine->shift)});
    if (!is_moderate(graph, scale) || !is_moderate(graph, bias)) continue;
    return graph.add(*product.op, {product.input(0), product.input(1), product.input(2), scale, bias},
                     product.node->name);
  }
  return {};
}

Rewrite quantize_in_product(Rewriter& graph, const Node& node) {
  const auto grid = std::holds_alternative<Quantize>(node.op) ? grid_of(graph, node) : std::nullopt;
  const auto product = grid ? graph.find<IntegerProduct>(node.inputs[0]) : Found<IntegerProduct>{};
  if (!product || graph.uses(node.inputs[0]) > 1) return {};
  Values inputs = product.node->inputs;
  for (Value& numbers : std::span(inputs).last(2)) {
    numbers = apply(graph, Function::divide, numbers, grid->scale);
    if (!is_moderate(graph, numbers)) return {};
  }
  const auto least = static_cast<float>((grid->type == Type::i8 ? -128 : 0) - grid->zero);
  const auto bound = [&](float real) { return std::clamp(real / static_cast<float>(grid->scale), least, least + 255); };
  const IntegerProduct op{product->strides,    product->dilations,   grid->type,
                          bound(product->low), bound(product->high), grid->zero};
  return graph.add(op, inputs, product.node->name);
}

}  // namespace

void sum_integers(Rewriter& graph) {
  make_unsigned(graph);
  graph.sweep(
      first_of<quantize_earlier, multiply_dynamically, multiply_integers, scale_in_product, quantize_in_product>);
}

}  // namespace jink::optimize
