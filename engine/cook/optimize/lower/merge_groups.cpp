// Each group of a convolution takes a whole panel, however few its outputs. Neighbouring groups that fit one panel
// together become one, with gaps in the weights between them: the same arithmetic in fewer, longer runs.
#include <algorithm>

#include "engine/cook/optimize/passes.hpp"
#include "engine/cook/optimize/product.hpp"

namespace jink::optimize {
namespace {

Rewrite merge_small_groups(Rewriter& graph, const Node& node) {
  auto product = as_product(graph, node);
  if (!product || product->groups() == 1 || !has_own_weights(graph, *product)) return {};
  Shape shape = graph.shape(product->weights);
  const std::int64_t outputs = shape[0] / product->groups();
  if (outputs == 1 && shape[1] == 1) return {};  // Depthwise, which has a kernel of its own.
  std::int64_t merged = std::min(panel_outputs / outputs, product->groups());
  while (merged > 1 && product->groups() % merged != 0) --merged;

  const Tensor& weights = *graph.find_constant(product->weights);
  if (merged < 2 || !graph.afford(std::ssize(weights.bytes()) * (merged - 1))) return {};
  const std::int64_t length = weights.count() / shape[0];
  shape[1] *= merged;
  const NewWeights result(shape, gap_weight);
  for (std::int64_t output = 0; output < shape[0]; ++output) {
    const std::int64_t place = output * merged + output / outputs % merged;
    std::ranges::transform(weights.floats().subspan(output * length, length), result.elements.begin() + place * length,
                           [&](float weight) { return beside_gaps(*product, weight); });
  }
  product->weights = graph.constant(result.tensor);
  product->conv()->groups /= merged;
  product->conv()->has_gaps = true;
  return add(graph, *product);
}

}  // namespace

void merge_groups(Rewriter& graph) { graph.sweep(merge_small_groups); }

}  // namespace jink::optimize
