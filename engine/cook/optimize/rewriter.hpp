// A graph that is being rewritten. A *rule* looks at one node, and returns a value to take the place of its result, or
// nothing. A *sweep* calls a rule on every node in order, and most passes are one sweep. This rule makes -(-x) into x:
//
//     Rewrite cancel_negations(Rewriter& graph, const Node& node) {
//       if (!applies(node, Function::negate)) return {};
//       const Node* inner = find_applied(graph, node.inputs[0], Function::negate);
//       return inner ? Rewrite(inner->inputs[0]) : std::nullopt;
//     }
//
// No rule deletes a node. The uses of each value are counted, and a node disappears when no output depends on it any
// more. So a rule may also add nodes and then give up.
//
// A rule that needs a number where an extent varies throws NeedsFixedSize, which counts as giving up.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

#include "engine/cook/graph/error.hpp"
#include "engine/cook/graph/fold.hpp"
#include "engine/cook/graph/graph.hpp"
#include "engine/cook/graph/limits.hpp"

namespace jink::optimize {

using namespace graph;  // NOLINT(google-build-using-namespace): the passes speak of little else.

// What is to take the place of a node's output, if anything. It has the same type and shape.
using Rewrite = std::optional<Value>;

// What costs are judged by: the extent with each length at the geometric mean of its bounds.
std::int64_t typical(const Extent& extent);

// A node whose op is known to be a `Kind`, or nothing.
template <class Kind>
struct Found {
  const Node* node = nullptr;
  const Kind* op = nullptr;

  explicit operator bool() const { return op != nullptr; }
  const Kind* operator->() const { return op; }
  Value input(std::size_t index = 0) const { return node->inputs[index]; }
};

// What becomes of a rounding error in a value. rounding.hpp finds it and judges by it.
struct Sensitivity {
  bool meets_jump = false;  // It may reach a floor, a comparison or the like before any trained layer.
  double gain = 1;          // About how much constant factors magnify it on its way to an output.

  void include(const Sensitivity& other) { *this = {meets_jump || other.meets_jump, std::max(gain, other.gain)}; }
};

class Rewriter {
 public:
  Rewriter(Graph graph, const Limits& limits);

  Graph graph() const;  // Holds only what the outputs need.
  Graph renumber();     // The same, and from now on values have the numbers that they have there.
  const Limits& limits() const { return limits_; }

  // Calls the rule on each node in order, including the nodes that it adds. The one that it is called on is the
  // *visited* node. Earlier nodes have been rewritten by then, so a whole chain collapses in one sweep. A node whose
  // inputs have all become constants is folded. Rewrites of rewrites stop at a fixed depth, so a sweep takes linear
  // time.
  using Rule = std::function<Rewrite(Rewriter&, const Node&)>;
  void sweep(const Rule& rule);

  // A sweep that offers each loop instead, before its first node is visited. The rule replaces the outputs of `end`.
  using LoopRule = void (*)(Rewriter&, const Node& begin, const Node& end);
  void sweep_loops(LoopRule rule);

  std::size_t changes() const { return changes_; }

  // Between sweeps, for passes that look ahead.
  std::vector<const Node*> nodes() const;
  const std::vector<Port>& outputs() const { return outputs_; }
  std::size_t value_count() const { return values_.size(); }

  // References and pointers stay valid to the end of the sweep.
  Type type(Value value) const { return at(value).info.type; }
  const Shape& shape(Value value) const { return at(value).info.shape; }
  int rank(Value value) const { return static_cast<int>(shape(value).size()); }
  Extent count(Value value) const { return element_count(shape(value)); }
  std::int64_t typical_count(Value value) const { return typical(count(value)); }
  const Tensor* find_constant(Value value) const;
  bool are_constants(const Values& values) const;
  int uses(Value value) const { return at(value).uses; }
  int uses_of_data(const Tensor& constant) const;  // In any shape.

  // The node that makes a value. Null for an input or a constant, and also if that node is not in the same repeat as
  // the visited one, so that no rule moves work into a loop by accident.
  const Node* producer(Value value) const;
  const Node* origin(Value value) const;    // The producer, whichever repeat it is in.
  std::size_t position(Value value) const;  // Of the producer in the order of running, or 0 if there is none.
  // Equal for the nodes of one repeat.
  std::size_t scope(const Node& node) const { return entries_[at(node.outputs[0]).producer].scope; }

  // Of the visited node's result.
  const Sensitivity& sensitivity() const { return entries_[visited_].sensitivity; }

  template <class Kind>
  Found<Kind> find(Value value) const {
    const Node* node = producer(value);
    return {node, node ? std::get_if<Kind>(&node->op) : nullptr};
  }

  // Adds a node with one output before the visited one, whose name it takes by default. Checks and folds as
  // Builder::add does.
  Value add(Op op, Values inputs, std::string_view name = {});
  Values add_unfolded(Op op, Values inputs, std::string_view name = {});  // It may have several outputs.
  Value constant(Tensor tensor);

  // Rewrites may enlarge the constants only by Limits::fold_bytes in all. Takes `bytes` from that, or returns false.
  bool afford(std::int64_t bytes);

  // Gives all uses of `value`, which no visited node reads, to `replacement`.
  void replace(Value value, Value replacement);

 private:
  static constexpr std::size_t none = SIZE_MAX;

  struct Slot {
    ValueInfo info;
    Value replacement;
    std::size_t producer = none;
    int uses = 0;
  };

  struct Entry {
    Node node;
    std::size_t scope = 0;
    std::size_t begin = none;  // Of a RepeatEnd, which keeps it alive.
    std::size_t position = 0;
    int generation = 0;  // How many rewrites of this sweep led to it.
    int uses = 0;
    Sensitivity sensitivity;
  };

  const Slot& at(Value value) const { return values_[index_of(value)]; }
  std::vector<const ValueInfo*> infos_of(const Values& values) const;
  Value new_value(ValueInfo info);
  Value resolve(Value value) const;
  void count_uses(Value value, int change);
  void drop_unused_sequences(Node& node);
  void update_sensitivities();
  void visit(std::size_t entry, const Rule& rule);

  Limits limits_;
  FoldBudget budget_;
  std::deque<Slot> values_;
  std::unordered_map<const std::byte*, int> data_uses_;
  std::deque<Entry> entries_;
  std::vector<std::size_t> order_;
  std::vector<Port> inputs_, outputs_;
  std::vector<StatePorts> states_;
  std::vector<Length> lengths_;
  std::vector<Condition> conditions_;
  LoopRule loop_rule_ = nullptr;
  std::size_t visited_ = 0;
  std::size_t changes_ = 0;
  std::size_t changes_tidied_ = 0;
  std::size_t changes_judged_ = none;  // When the sensitivities were last found.
};

// The rule that tries each of `rules` in turn.
template <auto... rules>
Rewrite first_of(Rewriter& graph, const Node& node) {
  Rewrite rewrite;
  const auto attempt = [&](const auto& rule) -> Rewrite {
    try {
      return rule(graph, node);
    } catch (const NeedsFixedSize&) {
      return std::nullopt;
    }
  };
  static_cast<void>(((rewrite = attempt(rules)) || ...));
  return rewrite;
}

}  // namespace jink::optimize
