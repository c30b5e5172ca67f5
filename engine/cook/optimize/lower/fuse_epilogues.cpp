// Lets a product add its residual and apply its activation while the sums are still in registers.
#include "engine/cook/optimize/arithmetic.hpp"
#include "engine/cook/optimize/passes.hpp"
#include "engine/cook/optimize/product.hpp"

namespace jink::optimize {
namespace {

// Such an expression can take the sum, and all that follows it, for less than another step.
bool is_short_expression(const Rewriter& graph, Value value) {
  constexpr std::int64_t few_elements = 128;
  const Node* node = graph.producer(value);
  return node && is_pointwise(node->op) && graph.uses(value) == 1 && graph.typical_count(value) <= few_elements;
}

Rewrite fuse_addend(Rewriter& graph, const Node& node) {
  if (!applies(node, Function::add)) return {};
  const Shape& shape = graph.shape(node.outputs[0]);
  // Of two products, the later one can read the other's result while it is warm.
  const int later = graph.position(node.inputs[1]) > graph.position(node.inputs[0]) ? 1 : 0;
  for (const int side : {later, 1 - later}) {
    auto product = find_sole_product(graph, node.inputs[side]);
    if (!product || !product->is_linear() || graph.shape(node.inputs[side]) != shape) continue;
    const Value addend = node.inputs[1 - side];
    if (graph.shape(addend)[product->channel_axis] != shape[product->channel_axis]) continue;
    if (graph.shape(addend) == shape && is_short_expression(graph, addend)) continue;
    product->residual = addend;
    return add(graph, *product);
  }
  return {};
}

Rewrite fuse_activation(Rewriter& graph, const Node& node) {
  const auto activation = as_activation(graph, node);
  const auto fuse_into = [&](Value sums) -> Rewrite {
    auto product = find_sole_product(graph, sums);
    if (!product || product->activation.function != Function::copy) return {};
    product->activation = *activation;
    return add(graph, *product);
  };
  if (!activation) return {};

  // A clamp and a maximum may change places.
  const Value x = node.inputs[0];
  const auto pool = graph.find<Pool>(x);
  if (!pool || pool->reduction != Reduction::max) return fuse_into(x);
  const bool may_pass = activation->function == Function::clamp && graph.uses(x) == 1;
  const Rewrite clamped = may_pass ? fuse_into(pool.input()) : std::nullopt;
  return clamped ? Rewrite(graph.add(*pool.op, {*clamped}, pool.node->name)) : std::nullopt;
}

}  // namespace

void fuse_epilogues(Rewriter& graph) { graph.sweep(first_of<fuse_addend, fuse_activation>); }

}  // namespace jink::optimize
