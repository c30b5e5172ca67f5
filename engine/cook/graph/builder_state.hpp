// What the builder's source files share.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <unordered_map>

#include "engine/cook/graph/builder.hpp"
#include "engine/cook/graph/fold.hpp"

namespace jink::graph {

struct Builder::State {
  static constexpr std::size_t none = static_cast<std::size_t>(-1);

  struct Origin {
    std::size_t node = none;
    std::size_t scope = 0;     // Where it is visible.
    std::size_t input = none;  // One of the graph's inputs that it depends on, an integer one if possible.
  };

  // The graph itself, or the body of a repeat.
  struct Scope {
    std::vector<std::size_t> nodes;  // In order. A repeat's begin with its RepeatBegin.
    std::int64_t iterations = 1;     // Counting the repeats around it.
    bool open = true;
  };

  // One side of a branch that is being built.
  struct Side {
    Value is_taken;                       // A bool scalar, which counts the branches around this one too.
    std::optional<Extent> switch_length;  // The same as a length of 0 or 1, once that has been needed.
  };

  // The numbers that a value's elements stay within.
  struct NumberRange {
    double least, most;
  };

  Limits limits;
  FoldBudget budget;
  std::shared_ptr<FoldCache> cache;

  std::string name;
  std::deque<ValueInfo> values;
  std::vector<Origin> origins;  // One per value.
  std::deque<Node> nodes;
  std::vector<Port> inputs;
  std::vector<std::string> notes;
  std::vector<Scope> scopes{1};
  std::vector<std::size_t> open_scopes{0};  // Outermost first, which is also ascending.
  std::unordered_map<Value, Tensor> required;
  std::uint32_t draws = 0;

  LengthOptions length_options;
  std::vector<Length> lengths;
  std::vector<std::size_t> length_scopes;  // Where each is known.
  std::vector<Condition> conditions;
  std::vector<Side> sides;                              // Outermost first.
  std::unordered_map<Value, Extents> varying_elements;  // Of small values that are functions of the lengths alone.
  std::map<Values, Extents> lengths_from;               // By the value that gave them, and the side that asked.

  const ValueInfo& at(Value value) const { return values.at(index_of(value)); }
  const Node* producer(Value value) const {
    const std::size_t node = origins[index_of(value)].node;
    return node == none ? nullptr : &nodes[node];
  }

  // builder.cpp
  Value add_value(ValueInfo info, Origin origin);
  Value add_constant(Tensor tensor) { return add_value({tensor.type(), tensor.shape(), std::move(tensor)}, {}); }
  Values add_node(Op op, Values arguments, std::vector<ValueInfo> results);
  std::size_t scope_of(const Values& arguments) const;
  void open_scope(const RepeatBegin& begin);
  void close_scope(const RepeatEnd& end, const Values& results);
  const Values* quantized_parts(Value value) const;
  std::optional<std::vector<Tensor>> fold(const Op& op, Arguments arguments, std::span<const ValueInfo> results);

  // The nodes that a value depends on, in the order of their making, and the graph's inputs among what they read.
  std::pair<std::set<std::size_t>, std::vector<std::string>> ancestry(Value value) const;
  Tensor compute(Value value, std::string_view what);

  // builder_lengths.cpp
  [[noreturn]] void ask_for_bound(Value number, std::string_view what) const;

  // value_bounds.cpp
  NumberRange bounds_of(Value value, int depth = 0) const;
};

// builder_shapes.cpp: a node's result as extents, if it is a small function of lengths and constants.
std::optional<Value> fold_lengths(Builder& builder, const Op& op, const Values& inputs, const ValueInfo& result);

}  // namespace jink::graph
