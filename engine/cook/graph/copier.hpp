// Builds a graph again, node by node, for a transformation that changes its lengths or its ports.
#pragma once

#include <map>

#include "engine/cook/graph/builder.hpp"

namespace jink::graph {

class Copier {
 public:
  // The lengths that the source uses are declared again, except those whose indices are `replaced`.
  Copier(const Graph& source, const Limits& limits, const std::vector<std::size_t>& replaced);

  Builder& builder() { return builder_; }
  void replace(std::size_t length, const Extent& extent) { extents_[length] = extent; }

  // What something of the source's has become. A constant is copied when it is first asked for.
  Extent copy_of(const Extent& extent) const;
  Shape copy_of(Shape shape) const;
  Op copy_of(Op op) const;
  Value copy_of(Value value);
  void set(Value value, Value copy) { values_[index_of(value)] = copy; }

  void copy_input(const Port& input);
  void copy_node(const Node& node);
  void copy_condition(Condition condition);

  // Adds the op under the node's name, folded as far as its new sizes allow, and makes its results the node's.
  void add_as(const Node& node, Op op, Values inputs);

  // `outputs` are values of the new graph.
  Graph finish(std::vector<Port> outputs);

 private:
  const Graph& source_;
  Builder builder_;
  std::map<std::size_t, Length> lengths_;  // Both by the source's index.
  std::map<std::size_t, Extent> extents_;
  std::vector<std::optional<Value>> values_;
};

// The graph with some lengths, by index, fixed at these sizes. Those that it still uses are numbered afresh.
Graph fix_lengths(const Graph& graph, const std::map<std::size_t, std::int64_t>& sizes, const Limits& limits);

}  // namespace jink::graph
