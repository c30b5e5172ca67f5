// Makes one node of a policy's choice of a discrete action, which would otherwise be up to six tiny steps:
//
//     argmax(log(softmax(logits * mask - penalty * (1 - mask))) + Gumbel noise),  and the argmax of that softmax
//
// The mask and the softmax may be absent. A value that something else reads too is still computed for that.
#include <set>

#include "engine/cook/optimize/arithmetic.hpp"
#include "engine/cook/optimize/passes.hpp"
#include "engine/cook/optimize/readers.hpp"
#include "engine/cook/optimize/views.hpp"
#include "kernels/sample.hpp"

namespace jink::optimize {
namespace {

// Whether the node finds the place of the largest element of a tensor that is one line.
bool is_argmax(const Rewriter& graph, const Node& node) {
  const auto* op = std::get_if<TopK>(&node.op);
  return op && op->largest && op->k == 1 && graph.uses(node.outputs[0]) == 0 &&
         graph.shape(node.inputs[0])[op->axis] == graph.count(node.inputs[0]);
}

Value without_unit_axes(const Rewriter& graph, Value value) {
  for (const Node* view = graph.producer(value); view && is_reordering(view->op); view = graph.producer(value)) {
    if (!same_but_for_ones(graph.shape(value), graph.shape(view->inputs[0]))) break;
    value = view->inputs[0];
  }
  return value;
}

struct Masked {
  Value logits, mask;
  float penalty;
};

// As ML-Agents writes it: logits * mask - (mask * -1 + 1) * penalty.
std::optional<Masked> find_masked(const Rewriter& graph, Value value) {
  const Node* difference = find_applied(graph, value, Function::subtract);
  if (!difference) return {};
  const Node* kept = find_applied(graph, difference->inputs[0], Function::multiply);
  const auto penalty = find_with_number(graph, difference->inputs[1], Function::multiply);
  const auto forbidden = penalty ? find_with_number(graph, penalty->x, Function::add) : std::nullopt;
  const auto negated = forbidden ? find_with_number(graph, forbidden->x, Function::multiply) : std::nullopt;
  if (!kept || !negated || forbidden->number != 1 || negated->number != -1) return {};
  const Value mask = negated->x, logits = kept->inputs[kept->inputs[0] == mask ? 1 : 0];
  const bool fits = std::ranges::count(kept->inputs, mask) > 0 && graph.shape(mask) == graph.shape(value) &&
                    graph.shape(logits) == graph.shape(value);
  return fits ? std::optional(Masked{.logits = logits, .mask = mask, .penalty = penalty->number}) : std::nullopt;
}

// The nodes that the sweep has yet to visit.
struct Ahead {
  Readers readers;
  std::set<const Node*> passed_argmaxes;

  const Node* find_argmax(const Rewriter& graph, Value scores, std::size_t scope) const {
    for (const Node* reader : readers.of(scores)) {
      const bool is_wanted = reader && is_argmax(graph, *reader) && graph.uses(reader->outputs[1]) > 0;
      if (is_wanted && graph.scope(*reader) == scope && !passed_argmaxes.contains(reader)) return reader;
    }
    return nullptr;
  }
};

// `node` takes the argmax of `scores` plus `noise`.
bool fuse(Rewriter& graph, const Ahead& ahead, const Node& node, Value scores, Value noise) {
  const Extent actions = graph.count(node.inputs[0]);
  const auto random = graph.find<Random>(without_unit_axes(graph, noise));
  if (!random || random->distribution != Distribution::gumbel || graph.count(noise) != actions) return false;
  if (!actions.is_fixed() || actions > kernels::SampleParameters::max_actions) return false;
  if (graph.count(scores) != actions || graph.find_constant(scores)) return false;

  Sample op{.ordinal = random->ordinal};
  Value logits = scores = without_unit_axes(graph, scores);
  if (const Node* log = find_applied(graph, scores, Function::log)) {
    const auto softmax = graph.find<Softmax>(without_unit_axes(graph, log->inputs[0]));
    op.normalizes = softmax && !softmax->log && graph.shape(softmax.input())[softmax->axis] == actions;
    if (op.normalizes) {
      scores = softmax.node->outputs[0];
      logits = without_unit_axes(graph, softmax.input());
    }
  }
  Values inputs{logits};
  if (const std::optional<Masked> masked = find_masked(graph, logits)) {
    inputs = {masked->logits, masked->mask};
    op.penalty = masked->penalty;
  }
  for (Value& input : inputs) input = reshape(graph, input, {actions});

  const Node* likeliest = ahead.find_argmax(graph, scores, graph.scope(node));
  op.gives_likeliest = likeliest != nullptr;
  const Values indices = graph.add_unfolded(op, inputs);
  const auto replace = [&](const Node& argmax, Value index) {
    graph.replace(argmax.outputs[1], reshape(graph, index, graph.shape(argmax.outputs[1])));
  };
  replace(node, indices[0]);
  if (likeliest) replace(*likeliest, indices[1]);
  return true;
}

}  // namespace

void fuse_sampling(Rewriter& graph) {
  Ahead ahead{.readers = Readers(graph)};
  graph.sweep([&](Rewriter&, const Node& node) -> Rewrite {
    if (!is_argmax(graph, node)) return {};
    ahead.passed_argmaxes.insert(&node);
    const Node* sum = find_applied(graph, without_unit_axes(graph, node.inputs[0]), Function::add);
    if (sum && !fuse(graph, ahead, node, sum->inputs[0], sum->inputs[1])) {
      fuse(graph, ahead, node, sum->inputs[1], sum->inputs[0]);
    }
    return {};
  });
}

}  // namespace jink::optimize
