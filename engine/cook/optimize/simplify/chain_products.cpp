// Two products with nothing between them are one, (x A) B = x (A B), which is taken where it is cheaper.
#include <algorithm>
#include <vector>

#include "engine/cook/optimize/affine.hpp"
#include "engine/cook/optimize/passes.hpp"
#include "engine/cook/optimize/product.hpp"
#include "engine/cook/optimize/rounding.hpp"

namespace jink::optimize {
namespace {

constexpr double max_cooking_products = 1 << 24;

// A product's weights, seen as [outputs, inputs of a group, taps].
struct Filters {
  Filters(const Rewriter& graph, const Product& product)
      : outputs(graph.shape(product.weights)[product.weights_output_axis]),
        inputs(graph.shape(product.weights)[product.weights_input_axis]),
        taps(graph.count(product.weights) / (outputs * inputs)),
        groups(product.groups()),
        is_input_major(product.weights_input_axis < product.weights_output_axis) {}

  std::int64_t index(std::int64_t output, std::int64_t input) const {
    return is_input_major ? input * outputs + output : (output * inputs + input) * taps;
  }
  std::int64_t first_input(std::int64_t output) const { return output / (outputs / groups) * inputs; }

  // For one position, counting one for each multiply-add of a panel.
  double cycles() const {
    const bool is_depthwise = groups == outputs && inputs == 1;
    const std::int64_t panels = is_depthwise ? 2 * panels_for(outputs) : groups * panels_for(outputs / groups);
    return static_cast<double>(panels) * static_cast<double>(inputs * taps);
  }

  std::int64_t outputs, inputs, taps, groups;
  bool is_input_major;
};

// Fills `result`, which is laid out as `both`. A sum starts from -0, and so stays a gap where groups keep an input from
// an output. Adding 0 to each term keeps any other from looking like one.
void multiply(const Filters& a, std::span<const float> first, const Filters& b, std::span<const float> second,
              const Filters& both, std::span<float> result) {
  std::vector<double> sums(both.inputs * both.taps);
  for (std::int64_t output = 0; output < b.outputs; ++output) {
    std::ranges::fill(sums, gap_weight);
    for (std::int64_t link = 0; link < b.inputs; ++link) {
      const double factor = second[b.index(output, link)];
      const std::int64_t middle = b.first_input(output) + link;
      double* sum = &sums[a.first_input(middle) * a.taps];
      for (std::int64_t input = 0; input < a.inputs; ++input) {
        for (std::int64_t tap = 0; tap < a.taps; ++tap) *sum++ += factor * first[a.index(middle, input) + tap] + 0.0;
      }
    }
    for (std::int64_t i = 0; i < std::ssize(sums); ++i) {
      result[both.index(output, i / both.taps) + i % both.taps] = static_cast<float>(sums[i]);
    }
  }
}

Rewrite chain(Rewriter& graph, const Node& node) {
  const auto second = as_product(graph, node);
  auto first = second ? find_sole_product(graph, second->x) : std::nullopt;
  if (!first || first->op.index() != second->op.index() || !first->is_linear() || !second->is_linear()) return {};
  if (!has_own_weights(graph, *first) || !has_own_weights(graph, *second) || !mixes_only_channels(graph, *second))
    return {};
  if (first->has_gaps() || second->has_gaps()) return {};
  if (!is_harmless(graph, {.source_is_exact = has_exact_sums(graph, *first)})) return {};

  const Filters a(graph, *first);
  const Filters b(graph, *second);
  Filters both = a;
  both.outputs = b.outputs;
  both.inputs = a.inputs * a.groups;
  both.groups = 1;
  const double cooking = static_cast<double>(b.outputs * b.inputs) * static_cast<double>(a.inputs * a.taps);
  const auto inner_bias = read_bias(graph, *first);
  auto bias = read_bias(graph, *second);
  if (both.cycles() > a.cycles() + b.cycles() || cooking > max_cooking_products || !inner_bias || !bias) return {};

  Shape shape = graph.shape(first->weights);
  shape[first->weights_output_axis] = both.outputs;
  shape[first->weights_input_axis] = both.inputs;
  const std::int64_t growth = element_count(shape) - graph.count(first->weights) - graph.count(second->weights);
  if (!graph.afford(std::max<std::int64_t>(growth, 0) * std::int64_t{sizeof(float)})) return {};
  const NewWeights weights(shape);
  multiply(a, graph.find_constant(first->weights)->floats(), b, graph.find_constant(second->weights)->floats(), both,
           weights.elements);
  const std::vector<double> carried = respond_to(graph, *second, *inner_bias);
  for (std::size_t i = 0; i < carried.size(); ++i) (*bias)[i] += carried[i];

  first->weights = graph.constant(weights.tensor);
  first->bias = make_bias(graph, *bias);
  if (Conv* conv = first->conv()) {
    conv->groups = 1;
    conv->has_gaps = a.groups > 1 && b.groups > 1;
  }
  return add(graph, *first);
}

}  // namespace

void chain_products(Rewriter& graph) { graph.sweep(chain); }

}  // namespace jink::optimize
