// Computes only what a slice keeps, and drops the taps of a convolution that see nothing but its padding.
#include <algorithm>

#include "engine/cook/optimize/arithmetic.hpp"
#include "engine/cook/optimize/passes.hpp"
#include "engine/cook/optimize/product.hpp"
#include "engine/cook/optimize/views.hpp"

namespace jink::optimize {
namespace {

// The part of the input that a range of a convolution's outputs reads, along one spatial axis.
Value window_input(Rewriter& graph, const Product& product, int axis, const Extent& first, const Extent& outputs) {
  const Conv& conv = *product.conv();
  const std::int64_t stride = conv.strides[axis - 2];
  const std::int64_t reach = (graph.shape(product.weights)[axis] - 1) * conv.dilations[axis - 2];
  return slice(graph, product.x, axis, first, (outputs - 1) * stride + reach + 1);
}

Rewrite narrow_product(Rewriter& graph, Product product, const Slice& box, const Shape& shape) {
  if (!product.is_linear() || product.scale || !has_shared_weights(graph, product)) return {};
  const bool may_drop_channels = product.groups() == 1 && has_own_weights(graph, product);
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    const Extent& start = box.starts[axis];
    const Extent& count = box.shape[axis];
    const std::int64_t step = count != 1 ? box.steps[axis] : 1;
    if (count == shape[axis] && step == 1) continue;
    if (axis == product.channel_axis) {
      if (!may_drop_channels) return {};
      product.weights = slice(graph, product.weights, product.weights_output_axis, start, count, step);
      if (product.bias) product.bias = slice(graph, *product.bias, 0, start, count, step);
    } else if (!product.conv() || axis == 0) {
      product.x = slice(graph, product.x, axis, start, count, step);
    } else {
      if (step < 0 || count.least() < 1) return {};
      std::int64_t& stride = product.conv()->strides[axis - 2];
      const Extent first = start * stride;
      stride *= step;
      product.x = window_input(graph, product, axis, first, count);
    }
  }
  return add(graph, product);
}

Rewrite narrow_producer(Rewriter& graph, const Node& node) {
  const auto* box = std::get_if<Slice>(&node.op);
  const Node* producer = box && graph.uses(node.inputs[0]) == 1 ? graph.producer(node.inputs[0]) : nullptr;
  if (!producer) return {};
  if (is_pointwise(producer->op)) return apply_to_views(graph, *producer, *box);
  const auto product = as_product(graph, *producer);
  return product ? narrow_product(graph, *product, *box, graph.shape(node.inputs[0])) : std::nullopt;
}

// On a very short input, the outer taps never reach the data.
Rewrite trim_window(Rewriter& graph, const Node& node) {
  const auto pad = std::holds_alternative<Conv>(node.op) ? graph.find<Pad>(node.inputs[0]) : Found<Pad>{};
  if (!pad || pad->value != 0) return {};
  Product product = *as_product(graph, node);
  if (!has_own_weights(graph, product)) return {};
  for (int axis = 2; axis < graph.rank(product.x); ++axis) {
    if (!graph.shape(node.outputs[0])[axis].is_fixed()) continue;
    const std::int64_t outputs = graph.shape(node.outputs[0])[axis];
    const std::int64_t taps = graph.shape(product.weights)[axis];
    const std::int64_t dilation = product.conv()->dilations[axis - 2];
    const std::int64_t gap = pad->before[axis] - (outputs - 1) * product.conv()->strides[axis - 2];
    const std::int64_t first = gap > 0 ? (gap - 1) / dilation + 1 : 0;
    const std::int64_t end =
        std::min<std::int64_t>(taps, (pad->before[axis] + graph.shape(pad.input())[axis] - 1) / dilation + 1);
    if (first >= end || end - first == taps) continue;
    product.weights = slice(graph, product.weights, axis, first, end - first);
    product.x = window_input(graph, product, axis, first * dilation, outputs);
  }
  return product.weights == node.inputs[1] ? std::nullopt : Rewrite(add(graph, product));
}

}  // namespace

void skip_unused_work(Rewriter& graph) {
  graph.sweep(first_of<collapse_view, simplify_join, narrow_producer, trim_window>);
}

}  // namespace jink::optimize
