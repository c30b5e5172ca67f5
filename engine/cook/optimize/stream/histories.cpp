// A model that is streamed by hand keeps the end of a signal like this:
//
//     joined = concat(history, x)      next_history = the last elements of joined
//
// Often one state tensor holds many such histories, cut out of it and scattered back in any way. So each element of the
// state and of each join gets a number, its *tag*, and the tags follow the nodes that only move elements. The state is
// all histories if each element of its output has the tag that a shift of one of the joins would give it.
#include "engine/cook/optimize/stream/histories.hpp"

#include <algorithm>
#include <numeric>

#include "engine/cook/optimize/stream/timeline.hpp"

namespace jink::optimize {
namespace {

using namespace graph;  // NOLINT(google-build-using-namespace)

class HistoryFinder {
 public:
  HistoryFinder(const Graph& graph, const StatePorts& pair, const Limits& limits)
      : graph_(graph),
        pair_(pair),
        builder_(limits),
        state_size_(element_count(graph[graph.inputs[pair.input].value].shape)),
        wanted_(state_size_, -1) {}

  // The joins, or none if the state is anything more.
  std::vector<const Node*> find() {
    tag_afresh(graph_.inputs[pair_.input].value);
    if (!std::ranges::all_of(graph_.nodes, [&](const Node& node) { return follow(node); })) return {};
    const auto reads_state = [&](const Port& output) {
      return &output != &graph_.outputs[pair_.output] && holds_state(output.value);
    };
    const auto next = tags_.find(graph_.outputs[pair_.output].value);
    if (next == tags_.end() || std::ranges::any_of(graph_.outputs, reads_state)) return {};
    return numbers_of(next->second) == wanted_ ? joins_ : std::vector<const Node*>{};
  }

 private:
  Ints numbers_of(Value tags) { return builder_.require_constant(tags, "a state's layout").to_ints(); }

  Value tag_afresh(Value value) {
    Ints numbers(element_count(graph_[value].shape));
    std::iota(numbers.begin(), numbers.end(), next_tag_);
    next_tag_ += std::ssize(numbers);
    return tags_[value] = builder_.constant(Tensor::from_ints(graph_[value].shape, numbers, Type::i32));
  }

  bool holds_state(Value value) {
    return tags_.contains(value) && std::ranges::min(numbers_of(tags_.at(value))) < state_size_;
  }

  // False if the node computes with the state itself.
  bool follow(const Node& node) {
    Values tags;
    for (const Value input : node.inputs) {
      if (tags_.contains(input)) tags.push_back(tags_.at(input));
    }
    if (tags.empty()) return true;
    const auto* concat = std::get_if<Concat>(&node.op);
    const bool moves = concat || std::holds_alternative<Reshape>(node.op) ||
                       std::holds_alternative<Transpose>(node.op) || std::holds_alternative<Slice>(node.op);
    if (!graph_[node.outputs[0]].shape.is_fixed()) return false;
    if (moves && tags.size() == node.inputs.size()) {
      tags_[node.outputs[0]] = builder_.add(node.op, tags)[0];
      return true;
    }
    if (concat && node.inputs.size() == 2 && holds_state(node.inputs[0])) return add_join(node, concat->axis);
    return std::ranges::none_of(node.inputs, [&](Value input) { return holds_state(input); });
  }

  bool add_join(const Node& node, int axis) {
    const Ints places = numbers_of(tags_.at(node.inputs[0]));
    const Extent &length = graph_[node.inputs[0]].shape[axis], &count = graph_[node.inputs[1]].shape[axis];
    const Ints shifted = numbers_of(builder_.slice(tag_afresh(node.outputs[0]), axis, count, length));
    for (std::size_t i = 0; i < places.size(); ++i) {
      if (places[i] >= state_size_ || wanted_[places[i]] >= 0) return false;
      wanted_[places[i]] = shifted[i];
    }
    joins_.push_back(&node);
    return true;
  }

  const Graph& graph_;
  StatePorts pair_;
  Builder builder_;  // Only folds the tags.
  std::int64_t state_size_;
  std::int64_t next_tag_ = 0;
  std::map<Value, Value> tags_;
  Ints wanted_;  // For each element of the state, the tag that its next value must have.
  std::vector<const Node*> joins_;
};

}  // namespace

Graph keep_histories(const Graph& source, const std::vector<StatePorts>& pairs, const Limits& limits) {
  Copier copier(source, limits, {});
  Builder& builder = copier.builder();
  for (std::size_t i = 0; i < source.inputs.size(); ++i) {
    if (std::ranges::count(pairs, i, &StatePorts::input) == 0) copier.copy_input(source.inputs[i]);
  }
  KeptValues kept(copier);
  Timeline timeline(builder, kept, 1, {});
  std::vector<const Node*> joins;
  std::vector<std::pair<Value, Value>> plain;  // A kept value, and the source's output that is its next.
  for (const StatePorts& pair : pairs) {
    const Value input = source.inputs[pair.input].value;
    const ValueInfo& info = source[input];
    const std::vector<const Node*> found = HistoryFinder(source, pair, limits).find();
    joins.insert(joins.end(), found.begin(), found.end());
    copier.set(input, found.empty() ? kept.add(info.type, info.shape)
                                    : builder.broadcast(builder.scalar(info.type, 0), info.shape));
    if (found.empty()) plain.emplace_back(copier.copy_of(input), source.outputs[pair.output].value);
  }

  for (const Node& node : source.nodes) {
    if (std::ranges::count(joins, &node) == 0) {
      copier.copy_node(node);
      continue;
    }
    builder.set_name(node.name);
    const int axis = std::get<Concat>(node.op).axis;
    const Extent& length = source[node.inputs[0]].shape[axis];
    const Stream signal =
        timeline.input(copier.copy_of(node.inputs[1]), axis).faster(source[node.inputs[1]].shape[axis]);
    copier.set(node.outputs[0], timeline.read(signal, signal.start - length, length + signal.count()));
  }
  for (const Condition& condition : source.conditions) copier.copy_condition(condition);
  for (const auto& [current, next] : plain)
    kept.set_next(current, builder.reshape(copier.copy_of(next), builder.shape(current)));
  timeline.finish();

  std::vector<Port> outputs;
  for (std::size_t i = 0; i < source.outputs.size(); ++i) {
    if (std::ranges::count(pairs, i, &StatePorts::output) == 0)
      outputs.push_back({source.outputs[i].name, copier.copy_of(source.outputs[i].value)});
  }
  return fix_lengths(kept.finish(std::move(outputs)), {}, limits);
}

}  // namespace jink::optimize
