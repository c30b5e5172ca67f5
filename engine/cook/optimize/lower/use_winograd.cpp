// Winograd's method does a 3x3 convolution in up to a quarter of the multiply-adds. It pays with up to four times the
// weights, two more passes over the image and about one decimal digit.
//
// It mixes all the pixels of a patch, so each output gets a rounding error in proportion to the largest of them. This
// pass takes it only for trained weights whose result no jump reads. The run checks the data: see kernels/winograd.cpp.
#include <algorithm>
#include <vector>

#include "engine/cook/optimize/passes.hpp"
#include "engine/cook/optimize/product.hpp"
#include "engine/cook/optimize/rounding.hpp"

namespace jink::optimize {
namespace {

// Costs are in multiply-adds.
constexpr double transform_cost = 14;  // For each point of each channel, on its way in or out.
constexpr double weight_cost = 12;     // To fetch one from memory, which the multiply-adds hide if they are more.
constexpr double winograd_gain = 1.25;
constexpr std::int64_t least_pixels = 36;  // On smaller images, the added weights cost a cold run more than they save.

// Zeros in a mask or a pruned layer keep an input from an output, which the method would not.
bool has_many_zeros(const Tensor& weights) {
  constexpr std::int64_t one_in = 16;
  const std::int64_t inputs = weights.shape()[1];
  const std::span<const float> numbers = weights.floats();
  std::vector<bool> is_read(inputs), is_written(weights.shape()[0]);  // Channels that are all zeros do no harm.
  std::int64_t nonzeros = 0;
  const float* window = numbers.data();
  for (auto&& writes : is_written) {
    for (std::int64_t input = 0; input < inputs; ++input, window += 9) {
      const std::int64_t found = 9 - std::count(window, window + 9, 0.0F);
      nonzeros += found;
      if (found > 0) is_read[input] = writes = true;
    }
  }
  const std::int64_t places = 9 * std::ranges::count(is_read, true) * std::ranges::count(is_written, true);
  return (places - nonzeros) * one_in > places;
}

Rewrite choose_patches(Rewriter& graph, const Node& node) {
  const auto* conv = std::get_if<Conv>(&node.op);
  if (conv == nullptr || conv->winograd != 0 || conv->groups != 1 || conv->has_gaps) return {};
  const Shape& weights = graph.shape(node.inputs[1]);
  Ints result;
  for (const Extent& extent : graph.shape(node.outputs[0])) result.push_back(typical(extent));
  if (conv->strides != Ints{1, 1} || conv->dilations != Ints{1, 1} || weights[2] != 3 || weights[3] != 3) return {};
  if (weights[0] % panel_outputs != 0 || weights[1] % panel_outputs != 0) return {};
  const std::int64_t pixels = result[0] * result[2] * result[3];
  const Product product = *as_product(graph, node);
  if (pixels < least_pixels || !has_own_weights(graph, product)) return {};

  const auto pairs = static_cast<double>(weights[0] * weights[1]);
  const auto cost = [&](std::int64_t size) {
    const std::int64_t count = result[0] * ((result[2] + size - 1) / size) * ((result[3] + size - 1) / size);
    const auto patches = static_cast<double>(count);
    const double per_point = std::max(patches, weight_cost) * pairs +
                             transform_cost * patches * static_cast<double>(weights[0] + weights[1]);
    return static_cast<double>((size + 2) * (size + 2)) * per_point;
  };
  Conv patched = *conv;
  patched.winograd = cost(4) < cost(2) ? 4 : 2;
  if (cost(patched.winograd) * winograd_gain > 9 * static_cast<double>(pixels) * pairs) return {};
  if (!is_harmless(graph, {.source_is_exact = has_exact_sums(graph, product)})) return {};
  if (has_many_zeros(*graph.find_constant(product.weights))) return {};
  return graph.add(patched, node.inputs);
}

}  // namespace

void use_winograd(Rewriter& graph) { graph.sweep(choose_patches); }

}  // namespace jink::optimize
