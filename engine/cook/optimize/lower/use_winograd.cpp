// Winograd's method does a 3x3 convolution in up to a quarter of the multiply-adds. It pays with up to four times the
// weights, two more passes over the image and about one decimal digit, and a NaN or an infinity reaches its whole
// patch.
#include <algorithm>

#include "engine/cook/optimize/passes.hpp"
#include "engine/cook/optimize/product.hpp"

namespace jink::optimize {
namespace {

// Costs are in multiply-adds.
constexpr double transform_cost = 14;  // For each point of each channel, on its way in or out.
constexpr double weight_cost = 12;     // To fetch one from memory, which the multiply-adds hide if they are more.
constexpr double winograd_gain = 1.25;
constexpr std::int64_t least_pixels = 36;  // On smaller images, the added weights cost a cold run more than they save.

Rewrite choose_patches(Rewriter& graph, const Node& node) {
  const auto* conv = std::get_if<Conv>(&node.op);
  if (conv == nullptr || conv->winograd != 0 || conv->groups != 1) return {};
  const Shape& weights = graph.shape(node.inputs[1]);
  const Shape& result = graph.shape(node.outputs[0]);
  if (conv->strides != Ints{1, 1} || conv->dilations != Ints{1, 1} || weights[2] != 3 || weights[3] != 3) return {};
  if (weights[0] % panel_outputs != 0 || weights[1] % panel_outputs != 0) return {};
  const std::int64_t pixels = result[0] * result[2] * result[3];
  if (pixels < least_pixels || !has_own_weights(graph, as_product(graph, node).value())) return {};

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
  return graph.add(patched, node.inputs);
}

}  // namespace

void use_winograd(Rewriter& graph) { graph.sweep(choose_patches); }

}  // namespace jink::optimize
