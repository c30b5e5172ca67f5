#include "engine/cook/graph/copier.hpp"

#include "engine/cook/graph/op_extents.hpp"

namespace jink::graph {
namespace {

std::vector<bool> used_lengths(const Graph& graph) {
  std::vector<bool> used(graph.lengths.size());
  const auto use = [&](const Extent& extent) {
    for (const Length& length : lengths_in(extent)) used[length.index] = true;
  };
  for (const Port& input : graph.inputs) std::ranges::for_each(graph[input.value].shape, use);
  for (const Node& node : graph.nodes) {
    for_each_extent(node.op, use);
    if (const Length* length = defined_length(node.op)) used[length->index] = true;
  }
  return used;
}

// Adds a node through the convenience that knows what fixed sizes make of it.
Values add_again(Builder& builder, Op op, Values inputs) {
  if (const auto* measure = std::get_if<Measure>(&op)) return {builder.measure(measure->shape, measure->values)};
  if (const auto* iota = std::get_if<Iota>(&op)) return {builder.iota(iota->count)};
  if (const auto* broadcast = std::get_if<Broadcast>(&op)) return {builder.broadcast(inputs[0], broadcast->shape)};
  if (const auto* reshape = std::get_if<Reshape>(&op); reshape && reshape->shape == builder.shape(inputs[0]))
    return inputs;
  if (const auto* check = std::get_if<ValidIndices>(&op); check && inputs.size() == 1) {
    return {builder.checked_indices(inputs[0], check->extent, check->from_front)};
  }
  if (auto* reduce = std::get_if<Reduce>(&op)) reduce->within_row = false;
  return builder.add(std::move(op), std::move(inputs));
}

}  // namespace

Copier::Copier(const Graph& source, const Limits& limits, const std::vector<std::size_t>& replaced)
    : source_(source), builder_(limits), values_(source.values.size()) {
  const std::vector<bool> used = used_lengths(source);
  for (const Length& length : source.lengths) {
    const bool stays = used[length.index] && std::ranges::count(replaced, length.index) == 0;
    if (stays) lengths_[length.index] = builder_.declare_length(length);
    extents_[length.index] = stays ? Extent(lengths_[length.index]) : Extent(length.least);
  }
  for (const std::string& note : source.notes) builder_.note(note);
}

Extent Copier::copy_of(const Extent& extent) const {
  return extent.is_fixed() ? extent
                           : substitute(extent, [&](const Length& length) { return extents_.at(length.index); });
}

Shape Copier::copy_of(Shape shape) const {
  for (Extent& extent : shape) extent = copy_of(extent);
  return shape;
}

Op Copier::copy_of(Op op) const {
  for_each_extent(op, [&](Extent& extent) { extent = copy_of(extent); });
  std::visit(
      [&](auto& kind) {
        if constexpr (requires { kind.length.index; }) kind.length = lengths_.at(kind.length.index);
        if constexpr (requires { kind.exit; }) {
          if (kind.exit) kind.exit->passes = lengths_.at(kind.exit->passes.index);
        }
      },
      op);
  return op;
}

Value Copier::copy_of(Value value) {
  std::optional<Value>& copy = values_[index_of(value)];
  if (!copy) copy = builder_.constant(source_[value].constant.value().reshaped(copy_of(source_[value].shape)));
  return *copy;
}

void Copier::copy_input(const Port& input) {
  set(input.value, builder_.input(input.name, source_[input.value].type, copy_of(source_[input.value].shape)));
}

void Copier::copy_node(const Node& node) {
  Values inputs;
  for (const Value input : node.inputs) inputs.push_back(copy_of(input));
  add_as(node, copy_of(node.op), std::move(inputs));
}

void Copier::add_as(const Node& node, Op op, Values inputs) {
  builder_.set_name(node.name);
  const Values outputs = add_again(builder_, std::move(op), std::move(inputs));
  for (std::size_t i = 0; i < outputs.size(); ++i) set(node.outputs[i], outputs[i]);
}

void Copier::copy_condition(Condition condition) {
  condition.left = copy_of(condition.left);
  condition.right = copy_of(condition.right);
  const bool holds = condition.relation == Condition::Relation::equal ? always_equal(condition.left, condition.right)
                                                                      : always_at_most(condition.left, condition.right);
  if (!holds) builder_.add_condition(std::move(condition));
}

Graph Copier::finish(std::vector<Port> outputs) { return builder_.finish(std::move(outputs)); }

Graph fix_lengths(const Graph& graph, const std::map<std::size_t, std::int64_t>& sizes, const Limits& limits) {
  std::vector<std::size_t> fixed;
  for (const auto& entry : sizes) fixed.push_back(entry.first);
  Copier copier(graph, limits, fixed);
  for (const auto& [length, size] : sizes) copier.replace(length, size);
  for (const Port& input : graph.inputs) copier.copy_input(input);
  for (const Node& node : graph.nodes) copier.copy_node(node);
  for (const Condition& condition : graph.conditions) copier.copy_condition(condition);
  std::vector<Port> outputs = graph.outputs;
  for (Port& output : outputs) output.value = copier.copy_of(output.value);
  Graph result = copier.finish(std::move(outputs));
  result.states = graph.states;
  return result;
}

}  // namespace jink::graph
