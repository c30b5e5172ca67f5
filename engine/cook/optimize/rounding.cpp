#include "engine/cook/optimize/rounding.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "engine/cook/optimize/arithmetic.hpp"

namespace jink::optimize {
namespace {

// Activations are taken to be about 1. Terms of this size that cancel leave an error of a few millionths.
constexpr double max_cancelled = 32;

// The value of the lowest bit that is set in a normal number.
double lowest_bit(float number) {
  const auto bits = std::bit_cast<std::uint32_t>(number);
  return std::ldexp(1.0, static_cast<int>(bits >> 23 & 0xFF) - 150 + std::countr_zero(bits | 1U << 23));
}

// For the weights of one output. With trained weights this returns after two or three.
bool look_written_by_hand(const float* weights, std::int64_t count, std::int64_t stride) {
  constexpr double most_steps = 1 << 10;
  double grain = INFINITY;  // Every weight is a multiple of it.
  double smallest = INFINITY;
  double largest = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    const float size = std::abs(weights[i * stride]);
    if (size == 0) continue;
    grain = std::min(grain, lowest_bit(size));
    smallest = std::min<double>(smallest, size);
    largest = std::max<double>(largest, size);
    if (grain < 1 && largest > most_steps * grain && (smallest < largest || count == 1)) return false;
  }
  return largest > 0;
}

// The root of the mean square, from a sample of the elements.
double typical_size(const Tensor* tensor) {
  constexpr std::size_t samples = 61;
  if (!tensor || tensor->type() != Type::f32) return 1;
  const std::span<const float> numbers = tensor->floats();
  double squares = 0;
  double taken = 0;
  for (std::size_t i = 0; i < numbers.size(); i += numbers.size() / samples + 1, ++taken) {
    squares += static_cast<double>(numbers[i]) * numbers[i];
  }
  return std::sqrt(squares / taken);
}

// About how much the node magnifies an error in this input. An ordinary layer counts as 1.
double gain_of(const Rewriter& graph, const Node& node, std::size_t input) {
  if (input == 0 && as_product(graph, node)) return std::max(1.0, typical_size(graph.find_constant(node.inputs[1])));
  const bool divides = applies(node, Function::divide) && input == 0;
  if (!divides && !applies(node, Function::multiply)) return 1;
  const Tensor* factors = graph.find_constant(node.inputs[1 - input]);
  if (!factors || factors->type() != Type::f32) return 1;
  double gain = 0;
  for (const float factor : factors->floats()) gain = std::max<double>(gain, std::abs(divides ? 1 / factor : factor));
  return gain;
}

Sensitivity of_results(const std::vector<Sensitivity>& known, const Node& node) {
  Sensitivity all{.gain = 0};
  for (const Value output : node.outputs) all.include(known[index_of(output)]);
  return all;
}

// Passes what is known of a node's results on to its inputs.
void pass_back(const Rewriter& graph, const Node& node, std::vector<Sensitivity>& known) {
  const Sensitivity after = of_results(known, node);
  const bool is_screened = after.meets_jump && is_trained_layer(graph, node);
  // A normalization's result is about 1 whatever the factors before it, and so it starts the count again.
  const bool is_rescaled = std::holds_alternative<Normalize>(node.op);
  for (std::size_t input = 0; input < node.inputs.size(); ++input) {
    if (graph.find_constant(node.inputs[input])) continue;
    known[index_of(node.inputs[input])].include(
        {.meets_jump = jumps_with(graph, node, input) || (after.meets_jump && !(is_screened && input == 0)),
         .gain = is_rescaled ? 1 : after.gain * gain_of(graph, node, input)});
  }
}

// What a loop carries meets the readers of the next iteration. Returns whether that is news.
bool pass_around_loops(const std::vector<const Node*>& nodes, std::vector<Sensitivity>& known) {
  bool has_changed = false;
  std::vector<const Node*> open;
  for (const Node* node : nodes) {
    if (std::holds_alternative<RepeatBegin>(node->op)) open.push_back(node);
    const auto* end = std::get_if<RepeatEnd>(&node->op);
    if (!end) continue;
    for (int i = 0; i < end->carried; ++i) {
      if (!known[index_of(open.back()->outputs[i])].meets_jump) continue;
      has_changed |= !std::exchange(known[index_of(node->inputs[i])].meets_jump, true);
    }
    open.pop_back();
  }
  return has_changed;
}

}  // namespace

bool is_harmless(const Rewriter& graph, const Reordering& reordering) {
  const Sensitivity& readers = graph.sensitivity();
  if (readers.meets_jump || reordering.source_is_exact) return false;
  return reordering.cancelled == 0 || reordering.cancelled * std::max(readers.gain, 1.0) <= max_cancelled;
}

bool has_exact_sums(const Rewriter& graph, const Product& product) {
  const Tensor* weights = graph.find_constant(product.weights);
  if (!weights || weights->type() != Type::f32) return false;
  const std::int64_t outputs = weights->shape()[product.weights_output_axis];
  const std::int64_t terms = weights->count() / outputs;
  const bool is_input_major = product.weights_input_axis < product.weights_output_axis;
  for (std::int64_t output = 0; output < outputs; ++output) {
    const float* first = weights->floats().data() + (is_input_major ? output : output * terms);
    if (look_written_by_hand(first, terms, is_input_major ? outputs : 1)) return true;
  }
  return false;
}

bool is_trained_layer(const Rewriter& graph, const Node& node) {
  const auto product = as_product(graph, node);
  if (!product) return false;
  const Node* source = graph.origin(product->weights);
  const bool is_stored =
      source ? graph.are_constants(source->inputs) : graph.find_constant(product->weights) != nullptr;
  return is_stored && !has_exact_sums(graph, *product);
}

bool jumps_with(const Rewriter& graph, const Node& node, std::size_t input) {
  if (applies(node, Function::select)) return input == 0;
  if (const auto* op = std::get_if<Elementwise>(&node.op)) return linalg::is_discontinuous(op->function);
  if (const auto* cast = std::get_if<Cast>(&node.op)) return !kernels::is_float(cast->type);
  return std::holds_alternative<Quantize>(node.op) || std::holds_alternative<Sample>(node.op) ||
         (std::holds_alternative<TopK>(node.op) && graph.uses(node.outputs[1]) > 0);
}

bool is_power_of_two(double factor) {
  int exponent = 0;
  return std::abs(std::frexp(factor, &exponent)) == 0.5;
}

std::vector<Sensitivity> find_sensitivities(const Rewriter& graph) {
  std::vector<Sensitivity> known(graph.value_count(), {.gain = 0});
  for (const Port& output : graph.outputs()) known[index_of(output.value)].gain = 1;
  const std::vector<const Node*> nodes = graph.nodes();
  do {
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) pass_back(graph, **node, known);
  } while (pass_around_loops(nodes, known));
  return known;
}

}  // namespace jink::optimize
