#include "engine/cook/graph/substitute.hpp"

#include "engine/cook/graph/builder.hpp"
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

Graph fix_lengths(const Graph& graph, const std::map<std::size_t, std::int64_t>& sizes, const Limits& limits) {
  Builder builder(limits);
  const std::vector<bool> used = used_lengths(graph);
  std::map<std::size_t, Length> kept;
  for (const Length& length : graph.lengths) {
    if (used[length.index] && !sizes.contains(length.index)) kept[length.index] = builder.declare_length(length);
  }
  const auto update = [&](Extent& extent) {
    extent = substitute(extent, [&](const Length& length) {
      return kept.contains(length.index) ? Extent(kept.at(length.index))
                                         : Extent(sizes.contains(length.index) ? sizes.at(length.index) : length.least);
    });
  };
  const auto updated = [&](Shape shape) {
    std::ranges::for_each(shape, update);
    return shape;
  };

  std::vector<std::optional<Value>> renamed(graph.values.size());
  const auto rename = [&](Value value) {
    std::optional<Value>& name = renamed[index_of(value)];
    if (!name) name = builder.constant(graph[value].constant.value().reshaped(updated(graph[value].shape)));
    return *name;
  };
  for (const Port& input : graph.inputs) {
    renamed[index_of(input.value)] =
        builder.input(input.name, graph[input.value].type, updated(graph[input.value].shape));
  }
  for (const Node& node : graph.nodes) {
    Op op = node.op;
    for_each_extent(op, update);
    std::visit(
        [&](auto& kind) {
          if constexpr (requires { kind.length.index; }) kind.length = kept.at(kind.length.index);
          if constexpr (requires { kind.exit; }) {
            if (kind.exit) kind.exit->passes = kept.at(kind.exit->passes.index);
          }
        },
        op);
    Values inputs;
    std::ranges::transform(node.inputs, std::back_inserter(inputs), rename);
    builder.set_name(node.name);
    const Values outputs = add_again(builder, std::move(op), std::move(inputs));
    for (std::size_t i = 0; i < outputs.size(); ++i) renamed[index_of(node.outputs[i])] = outputs[i];
  }
  for (Condition condition : graph.conditions) {
    update(condition.left);
    update(condition.right);
    const bool holds = condition.relation == Condition::Relation::equal
                           ? always_equal(condition.left, condition.right)
                           : always_at_most(condition.left, condition.right);
    if (!holds) builder.add_condition(std::move(condition));
  }
  for (const std::string& note : graph.notes) builder.note(note);

  std::vector<Port> outputs = graph.outputs;
  for (Port& output : outputs) output.value = rename(output.value);
  return builder.finish(std::move(outputs));
}

}  // namespace jink::graph
