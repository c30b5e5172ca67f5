// One row of a model.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/cook/graph/ops.hpp"
#include "engine/cook/graph/tensor.hpp"

namespace jink::graph {

// A tensor in a graph: an input, a constant, or one node's output.
enum class Value : std::uint32_t {};
using Values = std::vector<Value>;

constexpr std::size_t index_of(Value value) { return static_cast<std::size_t>(value); }

struct ValueInfo {
  Type type;
  Shape shape;
  std::optional<Tensor> constant;
};

struct Node {
  Op op;
  Values inputs;
  Values outputs;
  std::string name;  // Of the source's node, for messages and listings.
};

struct Port {
  std::string name;
  Value value;
};

// What the lengths must satisfy for the graph to be valid. A run checks it as soon as it knows them.
struct Condition {
  enum class Relation : std::uint8_t { equal, at_most };

  Extent left;
  Relation relation;
  Extent right;
  std::string reason;  // Such as "node 'add' joins them".
};

// An output that is an input's next value. The caller may pass one buffer for both.
struct StatePorts {
  std::size_t input, output;

  // The cook made it, and the caller sees it only as a part of one opaque state. Such ports come after all others.
  bool is_kept = false;
};

struct Graph {
  std::vector<ValueInfo> values;
  std::vector<Node> nodes;  // Each comes after the nodes that it reads.
  std::vector<Port> inputs;
  std::vector<Port> outputs;  // Any values: also inputs, constants and the same value twice.
  std::vector<StatePorts> states;
  std::vector<Length> lengths;
  std::vector<Condition> conditions;
  std::vector<std::string> notes;  // What the user should know about how the source was read.

  const ValueInfo& operator[](Value value) const { return values[index_of(value)]; }
};

}  // namespace jink::graph
