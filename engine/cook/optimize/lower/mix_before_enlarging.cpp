// Interpolation treats all channels alike, so a 1x1 convolution after it may run before it, on fewer pixels.
#include <algorithm>
#include <numeric>

#include "engine/cook/optimize/arithmetic.hpp"
#include "engine/cook/optimize/passes.hpp"
#include "engine/cook/optimize/product.hpp"
#include "engine/cook/optimize/rounding.hpp"

namespace jink::optimize {
namespace {

// With fewer, the gain would not pay for the pass that an activation or a residual then needs.
constexpr std::int64_t min_channels = 16;

// Only then does a bias come through unchanged.
bool keeps_constants(const Resample& op) {
  for (auto first = op.weights.begin(); first != op.weights.end(); first += op.taps) {
    if (!is_near(std::accumulate(first, first + op.taps, 0.0), 1)) return false;
  }
  return true;
}

Rewrite mix_first(Rewriter& graph, const Node& node) {
  auto product = std::holds_alternative<Conv>(node.op) ? as_product(graph, node) : std::nullopt;
  if (!product || !product->is_linear() || graph.uses(product->x) > 1) return {};
  const auto enlarged = graph.find<Resample>(product->x);
  if (!enlarged || enlarged->axis < 2 || 2 * graph.typical_count(enlarged.input()) > graph.typical_count(product->x))
    return {};
  const std::int64_t channels = graph.shape(product->x)[1];
  if (channels < std::max<std::int64_t>(min_channels, graph.shape(node.outputs[0])[1])) return {};
  if (!mixes_only_channels(graph, *product) || !keeps_constants(*enlarged.op)) return {};
  if (!is_harmless(graph, {.source_is_exact = has_exact_sums(graph, *product)})) return {};
  product->x = enlarged.input();
  return graph.add(*enlarged.op, {add(graph, *product)}, enlarged.node->name);
}

}  // namespace

void mix_before_enlarging(Rewriter& graph) { graph.sweep(mix_first); }

}  // namespace jink::optimize
