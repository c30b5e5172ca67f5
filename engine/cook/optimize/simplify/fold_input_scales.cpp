// Folds the scales and shifts before a product, such as an input normalizer, into its weights and its bias.
#include <algorithm>
#include <cmath>
#include <vector>

#include "engine/cook/optimize/affine.hpp"
#include "engine/cook/optimize/passes.hpp"
#include "engine/cook/optimize/rounding.hpp"
#include "engine/cook/optimize/views.hpp"

namespace jink::optimize {
namespace {

constexpr int max_nodes = 8;

// A folded shift is cancelled only after the sum. That is safe only where the shifted values are known to be about 1,
// which a normalizer's scale says and a bare `x - origin` does not.
bool keeps_accuracy(const Rewriter& graph, const Product& product, const Affine& affine) {
  if (!affine.rounds()) return true;
  Reordering reordering{.source_is_exact = has_exact_sums(graph, product)};
  if (affine.shifts()) {
    if (std::ranges::all_of(affine.scale, [](double factor) { return std::abs(factor) == 1; })) return false;
    reordering.cancelled = size_of_response(graph, product, affine.shift);
    for (const double shift : affine.shift) reordering.cancelled = std::max(reordering.cancelled, std::abs(shift));
  }
  return is_harmless(graph, reordering);
}

// Extends `affine` back over the nodes that only it reads.
void extend(const Rewriter& graph, Affine& affine, std::optional<int> axis) {
  for (int step = 0; step < max_nodes && graph.uses(affine.x) == 1; ++step) {
    const Node* node = graph.producer(affine.x);
    const auto before = node ? as_affine(graph, *node, axis, std::ssize(affine.scale)) : std::nullopt;
    if (!before) return;
    for (std::size_t i = 0; i < affine.scale.size(); ++i) {
      affine.shift[i] += affine.scale[i] * before->shift[i];
      affine.scale[i] *= before->scale[i];
    }
    affine.x = before->x;
  }
}

Rewrite fold_input_scale(Rewriter& graph, const Node& node) {
  auto product = as_product(graph, node);
  if (!product || !has_own_weights(graph, *product)) return {};

  // Padding with zeros lets a scale through, but not a shift.
  std::vector<const Node*> passed;
  std::optional<int> axis = product->channel_axis;
  Value x = product->x;
  bool is_padded = false;
  while (std::ssize(passed) < max_nodes && graph.uses(x) == 1 && graph.producer(x)) {
    const Node& before = *graph.producer(x);
    const auto* pad = std::get_if<Pad>(&before.op);
    if (pad ? pad->value != 0 : !is_reordering(before.op)) break;
    is_padded = is_padded || pad;
    if (axis && !pad) axis = axis_before(graph, before, *axis);
    passed.push_back(&before);
    x = before.inputs[0];
  }
  if (!graph.find<Elementwise>(x)) return {};

  const auto channels = static_cast<std::size_t>(graph.shape(product->x)[product->channel_axis]);
  Affine affine{x, std::vector<double>(channels, 1), std::vector<double>(channels, 0)};
  extend(graph, affine, axis);
  auto bias = read_bias(graph, *product);
  if (affine.x == x || !bias || (is_padded && affine.shifts()) || !keeps_accuracy(graph, *product, affine)) return {};

  if (affine.shifts()) {
    const std::vector<double> response = respond_to(graph, *product, affine.shift);
    for (std::size_t i = 0; i < response.size(); ++i) (*bias)[i] += response[i];
    product->bias = make_bias(graph, *bias);
  }
  if (affine.scales()) product->weights = scale_inputs(graph, *product, affine.scale);
  product->x = affine.x;
  for (auto again = passed.rbegin(); again != passed.rend(); ++again)
    product->x = graph.add((*again)->op, {product->x});
  return add(graph, *product);
}

}  // namespace

void fold_input_scales(Rewriter& graph) { graph.sweep(fold_input_scale); }

}  // namespace jink::optimize
