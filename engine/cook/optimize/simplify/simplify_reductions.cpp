// A pool over whole axes is a reduction, two reductions of one kind are one, and a reduction of one element is a view.
#include <algorithm>
#include <iterator>

#include "engine/cook/optimize/arithmetic.hpp"
#include "engine/cook/optimize/passes.hpp"
#include "engine/cook/optimize/rounding.hpp"
#include "engine/cook/optimize/views.hpp"

namespace jink::optimize {
namespace {

Rewrite simplify_pool(Rewriter& graph, const Node& node) {
  const auto* pool = std::get_if<Pool>(&node.op);
  if (!pool) return {};
  Slice box{Ints(pool->window.size(), 0), pool->strides, graph.shape(node.outputs[0])};
  Ints axes;
  for (int axis = 0; axis < std::ssize(pool->window); ++axis) {
    if (pool->window[axis] == 1) continue;
    if (box.shape[axis] != 1) return {};
    box.steps[axis] = pool->dilations[axis];
    box.shape[axis] = pool->window[axis];
    axes.push_back(axis);
  }
  const Value covered = slice(graph, node.inputs[0], box);
  return axes.empty() ? covered : graph.add(Reduce{pool->reduction, axes}, {covered});
}

Rewrite simplify_reduce(Rewriter& graph, const Node& node) {
  const auto* reduce = std::get_if<Reduce>(&node.op);
  if (!reduce) return {};
  const Value x = node.inputs[0];
  if (graph.shape(x) == graph.shape(node.outputs[0])) return x;
  const auto inner = graph.find<Reduce>(x);
  if (!inner || inner->reduction != reduce->reduction || graph.uses(x) > 1) return {};
  if (reduce->reduction == Reduction::mean && !kernels::is_float(graph.type(x))) return {};  // Each mean truncates.
  const bool only_chooses = reduce->reduction == Reduction::min || reduce->reduction == Reduction::max;
  if (!only_chooses && kernels::is_float(graph.type(x)) && !is_harmless(graph)) return {};
  Ints axes;
  std::ranges::set_union(inner->axes, reduce->axes, std::back_inserter(axes));
  return graph.add(Reduce{reduce->reduction, axes}, {inner.input()});
}

// Reading both terms is cheaper than writing their sum and reading it back.
Rewrite average_terms(Rewriter& graph, const Node& node) {
  constexpr std::int64_t least_elements = 4096;
  constexpr std::int64_t least_averaged = 16;
  const auto* reduce = std::get_if<Reduce>(&node.op);
  if (!reduce || reduce->reduction != Reduction::mean) return {};
  const Value x = node.inputs[0];
  const Node* sum = graph.uses(x) == 1 && graph.type(x) == Type::f32 ? find_applied(graph, x, Function::add) : nullptr;
  if (!sum || graph.typical_count(x) < std::max(least_elements, least_averaged * graph.typical_count(node.outputs[0])))
    return {};
  const auto is_stored_anyway = [&](Value term) { return graph.uses(term) > 1 && graph.shape(term) == graph.shape(x); };
  if (!std::ranges::all_of(sum->inputs, is_stored_anyway)) return {};
  // Large terms that cancel lose accuracy this way, unless a layer's sum has lost as much already.
  const auto is_rounded_anyway = [&](Value term) {
    return graph.producer(term) && is_trained_layer(graph, *graph.producer(term));
  };
  if (std::ranges::none_of(sum->inputs, is_rounded_anyway) || !is_harmless(graph)) return {};
  return apply(graph, Function::add, {graph.add(*reduce, {sum->inputs[0]}), graph.add(*reduce, {sum->inputs[1]})});
}

}  // namespace

void simplify_reductions(Rewriter& graph) { graph.sweep(first_of<simplify_pool, simplify_reduce, average_terms>); }

}  // namespace jink::optimize
