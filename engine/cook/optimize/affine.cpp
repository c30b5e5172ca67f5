#include "engine/cook/optimize/affine.hpp"

#include <algorithm>
#include <cmath>

#include "engine/cook/optimize/arithmetic.hpp"
#include "engine/cook/optimize/rounding.hpp"

namespace jink::optimize {
namespace {

// A factor further from 1 might overflow the weights or flush them to zero.
bool is_moderate(double factor) {
  constexpr double largest = 0x1p40;
  return factor == 0 || (std::abs(factor) < largest && std::abs(factor) > 1 / largest);
}

std::optional<std::vector<double>> read_channels(const Rewriter& graph, Value value, std::optional<int> axis,
                                                 std::int64_t channels) {
  const Tensor* tensor = graph.find_constant(value);
  if (!tensor) return {};
  if (tensor->count() == 1) return std::vector<double>(channels, tensor->floats()[0]);
  if (!axis || tensor->count() != channels || tensor->shape()[*axis] != channels) return {};
  return tensor->to_doubles();
}

// Calls `visit(index, output channel, input channel)` for each weight, in the order of memory.
template <class Visit>
void for_each_weight(const Rewriter& graph, const Product& product, const Visit& visit) {
  const Shape& shape = graph.shape(product.weights);
  const std::int64_t inputs = shape[product.weights_input_axis];
  const std::int64_t outputs = shape[product.weights_output_axis];
  std::int64_t index = 0;
  if (product.weights_input_axis < product.weights_output_axis) {
    for (std::int64_t input = 0; input < inputs; ++input) {
      for (std::int64_t output = 0; output < outputs; ++output) visit(index++, output, input);
    }
    return;
  }
  const std::int64_t taps = element_count(shape) / (inputs * outputs);
  for (std::int64_t output = 0; output < outputs; ++output) {
    const std::int64_t first = output / (outputs / product.groups()) * inputs;
    for (std::int64_t input = first; input < first + inputs; ++input) {
      for (std::int64_t tap = 0; tap < taps; ++tap) visit(index++, output, input);
    }
  }
}

Value scale_weights(Rewriter& graph, const Product& product, std::span<const double> factors, bool by_output) {
  const auto weights = graph.find_constant(product.weights)->floats();
  const NewWeights result(graph.shape(product.weights));
  for_each_weight(graph, product, [&](std::int64_t index, std::int64_t output, std::int64_t input) {
    const auto weight = static_cast<float>(weights[index] * factors[by_output ? output : input]);
    // A zero keeps its sign, which may mark a gap, and no new zero looks like one.
    result.elements[index] = weights[index] == 0 ? weights[index] : (weight == 0 ? 0 : weight);
  });
  return graph.constant(result.tensor);
}

}  // namespace

bool Affine::scales() const {
  return std::ranges::any_of(scale, [](double factor) { return factor != 1; });
}

bool Affine::shifts() const {
  return std::ranges::any_of(shift, [](double amount) { return amount != 0; });
}

bool Affine::rounds() const { return shifts() || !std::ranges::all_of(scale, is_power_of_two); }

std::optional<Affine> as_affine(const Rewriter& graph, const Node& node, std::optional<int> axis,
                                std::int64_t channels) {
  const auto* op = std::get_if<Elementwise>(&node.op);
  if (!op || graph.type(node.outputs[0]) != Type::f32) return {};
  const bool is_reversed = op->function == Function::subtract && graph.find_constant(node.inputs[0]);
  Affine affine{node.inputs[is_reversed ? 1 : 0], std::vector<double>(channels, 1), std::vector<double>(channels, 0)};
  if (graph.shape(affine.x) != graph.shape(node.outputs[0])) return {};
  const auto read = [&](std::size_t input, std::vector<double>& into) {
    auto values = read_channels(graph, node.inputs[input], axis, channels);
    if (values) into = std::move(*values);
    return values.has_value();
  };
  const auto negate = [](std::vector<double>& values) { std::ranges::for_each(values, [](double& x) { x = -x; }); };

  if (op->function == Function::negate) {
    negate(affine.scale);
  } else if (op->function == Function::subtract && read(is_reversed ? 0 : 1, affine.shift)) {
    negate(is_reversed ? affine.scale : affine.shift);
  } else if (op->function == Function::divide && read(1, affine.scale)) {
    for (double& factor : affine.scale) factor = 1 / factor;
  } else if (!(op->function == Function::add && read(1, affine.shift)) &&
             !(op->function == Function::multiply && read(1, affine.scale)) &&
             !(op->function == Function::multiply_add && read(1, affine.scale) && read(2, affine.shift))) {
    return {};
  }
  const bool is_finite = std::ranges::all_of(affine.shift, [](double x) { return std::isfinite(x); });
  return is_finite && std::ranges::all_of(affine.scale, is_moderate) ? std::optional(affine) : std::nullopt;
}

Value scale_outputs(Rewriter& graph, const Product& product, std::span<const double> factors) {
  return scale_weights(graph, product, factors, true);
}

Value scale_inputs(Rewriter& graph, const Product& product, std::span<const double> factors) {
  return scale_weights(graph, product, factors, false);
}

std::vector<double> respond_to(const Rewriter& graph, const Product& product, std::span<const double> values) {
  const auto weights = graph.find_constant(product.weights)->floats();
  std::vector<double> sums(graph.shape(product.weights)[product.weights_output_axis]);
  for_each_weight(graph, product, [&](std::int64_t index, std::int64_t output, std::int64_t input) {
    sums[output] += weights[index] * values[input];
  });
  return sums;
}

double size_of_response(const Rewriter& graph, const Product& product, std::span<const double> values) {
  const auto weights = graph.find_constant(product.weights)->floats();
  std::vector<double> squares(graph.shape(product.weights)[product.weights_output_axis]);
  for_each_weight(graph, product, [&](std::int64_t index, std::int64_t output, std::int64_t input) {
    const double term = weights[index] * values[input];
    squares[output] += term * term;
  });
  return std::sqrt(std::ranges::max(squares));
}

std::optional<std::vector<double>> read_bias(const Rewriter& graph, const Product& product) {
  if (!product.bias) return std::vector<double>(graph.shape(product.weights)[product.weights_output_axis]);
  const Tensor* bias = graph.find_constant(*product.bias);
  return bias ? std::optional(bias->to_doubles()) : std::nullopt;
}

Value make_bias(Rewriter& graph, std::span<const double> values) {
  return graph.constant(Tensor::from_doubles({std::ssize(values)}, values, Type::f32));
}

}  // namespace jink::optimize
