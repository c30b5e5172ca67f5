// Makes one dense layer of a sum of two, as tract writes a layer over a concat: a A + b B = [a b] [A; B]. Where joining
// the inputs would take a copy, the sum is better left to a residual.
#include "engine/cook/optimize/arithmetic.hpp"
#include "engine/cook/optimize/passes.hpp"
#include "engine/cook/optimize/product.hpp"
#include "engine/cook/optimize/rounding.hpp"
#include "engine/cook/optimize/views.hpp"

namespace jink::optimize {
namespace {

// A long sum copies its weights again for each term.
constexpr std::int64_t max_weights = 1 << 19;

bool is_written_in_place(const Rewriter& graph, Value x) {
  const Node* node = graph.producer(x);
  return node && graph.uses(x) == 1 &&
         (is_pointwise(node->op) || std::holds_alternative<MatMul>(node->op) ||
          std::holds_alternative<Concat>(node->op));
}

bool joins_for_free(const Rewriter& graph, Value first, Value second, int axis) {
  const auto a = graph.find<Slice>(first);
  const auto b = graph.find<Slice>(second);
  if (a && b) return a.input() == b.input() && a->starts[axis] + a->shape[axis] == b->starts[axis];
  return is_written_in_place(graph, first) && is_written_in_place(graph, second);
}

std::optional<Product> find_term(const Rewriter& graph, Value value, const Shape& shape) {
  const auto product = graph.find<MatMul>(value) ? find_sole_product(graph, value) : std::nullopt;
  const bool fits = product && product->is_linear() && has_own_weights(graph, *product) &&
                    graph.shape(value) == shape && graph.count(product->weights) <= max_weights;
  return fits ? product : std::nullopt;
}

Rewrite join_terms(Rewriter& graph, const Node& node) {
  if (!applies(node, Function::add)) return {};
  auto a = find_term(graph, node.inputs[0], graph.shape(node.outputs[0]));
  const auto b = find_term(graph, node.inputs[1], graph.shape(node.outputs[0]));
  if (!a || !b || a->op != b->op || !joins_for_free(graph, a->x, b->x, a->channel_axis)) return {};
  if (!is_harmless(graph)) return {};
  if (b->bias) a->bias = a->bias ? apply(graph, Function::add, {*a->bias, *b->bias}) : b->bias;
  a->x = concat(graph, {a->x, b->x}, a->channel_axis);
  a->weights = concat(graph, {a->weights, b->weights}, a->weights_input_axis);
  return add(graph, *a);
}

}  // namespace

void join_products(Rewriter& graph) { graph.sweep(join_terms); }

}  // namespace jink::optimize
