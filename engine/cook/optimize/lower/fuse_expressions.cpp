// Fuses element-wise nodes into expressions, each of which is one step and one pass over memory.
//
// A group of nodes stays open, and may grow, until a node outside it needs one of its values. Open groups therefore
// never depend on each other, and any of them may be joined. A group takes its place in the order when it closes.
#include <algorithm>
#include <iterator>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "engine/cook/graph/op_extents.hpp"
#include "engine/cook/optimize/arithmetic.hpp"
#include "engine/cook/optimize/lower/expression_writer.hpp"
#include "engine/cook/optimize/passes.hpp"
#include "engine/cook/optimize/rounding.hpp"
#include "engine/cook/optimize/sides.hpp"
#include "engine/cook/optimize/views.hpp"

namespace jink::optimize {
namespace {

constexpr std::size_t none = SIZE_MAX;

// Chains that share nothing share a step up to this size.
constexpr std::int64_t sharing_elements = 1024;

// A step costs about as much as this many simple operations on an element.
constexpr std::int64_t step_operations = 512;
constexpr std::int64_t costly_operations = 12;

struct Group {
  std::vector<std::size_t> members;  // Ascending. Empty once it has joined another.
  Shape shape;
  std::size_t time = 0;  // 0 while it is open.
};

// A view that depends on a length from the data stays behind the node that defines it, as any other node does.
bool is_free_view(const Op& op) {
  bool is_free = is_view(op);
  for_each_extent(
      op, [&](const Extent& extent) { is_free &= std::ranges::none_of(lengths_in(extent), &Length::from_data); });
  return is_free;
}

class Fuser {
 public:
  // `sensitivities` has an entry for each value.
  Fuser(Graph& graph, std::vector<Sensitivity> sensitivities)
      : graph_(graph),
        sensitivities_(std::move(sensitivities)),
        sides_(find_sides(graph)),
        earliest_(graph.values.size()),
        writer_(graph),
        behind_(graph.values.size()),
        group_of_(graph.values.size(), none) {
    for (std::size_t index = 0; index < behind_.size(); ++index) behind_[index] = static_cast<Value>(index);
  }

  void run() {
    for (std::size_t index = 0; index < graph_.nodes.size(); ++index) {
      const Node& node = graph_.nodes[index];
      if (is_free_view(node.op)) {
        behind_[index_of(node.outputs[0])] = behind_[index_of(node.inputs[0])];
        earliest_[result_of(index)] = is_fixed(node.op) ? earliest_[index_of(node.inputs[0])] : border_;
      } else if (writer_.can_hold(node)) {
        add_pointwise(index);
      } else {
        add_other(index);
      }
    }
    close_all();
    reorder();
  }

 private:
  // Every node but a view is in a group, if only by itself.
  std::size_t new_group(std::size_t node) {
    const Values& outputs = graph_.nodes[node].outputs;
    groups_.push_back({{node}, outputs.empty() ? Shape{} : graph_[outputs[0]].shape});
    for (Value output : outputs) group_of_[index_of(output)] = groups_.size() - 1;
    return groups_.size() - 1;
  }

  std::size_t result_of(std::size_t node) const { return index_of(graph_.nodes[node].outputs[0]); }
  int side_of(std::size_t group) const { return sides_[result_of(groups_[group].members[0])]; }
  std::size_t source_of(Value value) const { return group_of_[index_of(behind_[index_of(value)])]; }
  bool is_direct(Value value) const { return behind_[index_of(value)] == value; }
  std::size_t time_of(Value value) const { return source_of(value) == none ? 0 : groups_[source_of(value)].time; }
  bool is_open(std::size_t group) const { return group != none && groups_[group].time == 0; }

  void add_other(std::size_t index) {
    const Node& node = graph_.nodes[index];
    for (Value input : node.inputs) close(source_of(input));
    const bool is_border = std::holds_alternative<RepeatBegin>(node.op) || std::holds_alternative<RepeatEnd>(node.op) ||
                           defined_length(node.op);
    if (is_border) close_all();
    groups_[new_group(index)].time = ++clock_;
    if (is_border) border_ = clock_;
  }

  void add_pointwise(std::size_t index) {
    const Node& node = graph_.nodes[index];
    const std::size_t group = new_group(index);
    for (Value input : node.inputs) {
      if (!is_direct(input)) close(source_of(input));
    }
    for (Value input : node.inputs) {
      const std::size_t source = source_of(input);
      if (source == group || !is_open(source)) continue;
      if (!is_cheap_to_repeat(groups_[source], groups_[group].shape) || !join(source, group)) close(source);
    }
  }

  // Whether computing a group at a shape that it broadcasts to costs less than its step.
  bool is_cheap_to_repeat(const Group& group, const Shape& shape) const {
    std::int64_t operations = 0;
    for (std::size_t member : group.members) {
      const auto* op = std::get_if<Elementwise>(&graph_.nodes[member].op);
      const bool is_costly = op && (linalg::is_transcendental(op->function) || op->function == Function::power);
      operations += is_costly ? costly_operations : 1;
    }
    return typical(element_count(shape)) - typical(element_count(group.shape)) <= step_operations / operations;
  }

  bool join(std::size_t from, std::size_t into) {
    if (side_of(from) != side_of(into)) return false;
    std::vector<std::size_t> members;
    std::ranges::merge(groups_[from].members, groups_[into].members, std::back_inserter(members));
    if (!writer_.write(members, groups_[into].shape)) return false;
    for (std::size_t member : groups_[from].members) group_of_[result_of(member)] = into;
    groups_[from].members = {};
    groups_[into].members = std::move(members);
    return true;
  }

  // Joins an expression that is already placed, if all that the group reads is ready by then.
  bool join_earlier(std::size_t group, std::size_t earlier) {
    const Group& target = groups_[earlier];
    if (target.time <= border_ || target.shape != groups_[group].shape) return false;
    if (!writer_.can_hold(graph_.nodes[target.members[0]])) return false;
    for (std::size_t member : groups_[group].members) {
      for (Value input : graph_.nodes[member].inputs) {
        if (time_of(input) >= target.time && (source_of(input) != earlier || !is_direct(input))) return false;
      }
    }
    return join(group, earlier);
  }

  void close(std::size_t group) {
    if (!is_open(group) || groups_[group].members.empty()) return;
    std::size_t latest = none;
    for (std::size_t member : groups_[group].members) {
      for (Value input : graph_.nodes[member].inputs) {
        if (time_of(input) > (latest == none ? 0 : groups_[latest].time)) latest = source_of(input);
      }
    }
    if (latest != none && join_earlier(group, latest)) return;
    if (typical(element_count(groups_[group].shape)) <= sharing_elements) {
      const auto [last, is_first] = last_of_shape_.try_emplace(to_string(groups_[group].shape), group);
      if (!is_first && join_earlier(group, last->second)) return;
      last->second = group;
    }
    groups_[group].time = ++clock_;
  }

  void close_all() {
    for (; all_closed_below_ < groups_.size(); ++all_closed_below_) close(all_closed_below_);
  }

  Node write(const Group& group) {
    if (group.members.size() == 1) return std::move(graph_.nodes[group.members[0]]);
    Node node = writer_.write(group.members, group.shape).value();
    const auto must_round_as_written = [&](std::size_t member) {
      return applies(graph_.nodes[member], Function::add) && sensitivities_[result_of(member)].meets_jump;
    };
    if (std::ranges::any_of(group.members, must_round_as_written)) return node;
    contract(std::get<Expression>(node.op), static_cast<int>(node.inputs.size()));
    return node;
  }

  // A view goes right after whatever it is a view of.
  void reorder() {
    std::vector<std::tuple<std::size_t, bool, std::size_t>> places;
    for (std::size_t group = 0; group < groups_.size(); ++group) {
      if (!groups_[group].members.empty()) places.emplace_back(groups_[group].time, false, group);
    }
    for (std::size_t index = 0; index < graph_.nodes.size(); ++index) {
      const Node& node = graph_.nodes[index];
      if (is_free_view(node.op))
        places.emplace_back(std::max(time_of(node.inputs[0]), earliest_[result_of(index)]), true, index);
    }
    std::ranges::sort(places);
    std::vector<Node> nodes;
    for (const auto& [time, is_a_view, index] : places) {
      nodes.push_back(is_a_view ? std::move(graph_.nodes[index]) : write(groups_[index]));
    }
    graph_.nodes = std::move(nodes);
  }

  Graph& graph_;
  std::vector<Sensitivity> sensitivities_;
  std::vector<int> sides_;
  std::vector<std::size_t> earliest_;  // For each view, a time by which the lengths that it mentions are known.
  ExpressionWriter writer_;
  Values behind_;  // For each value, what it is a view of, or itself.
  std::vector<std::size_t> group_of_;
  std::vector<Group> groups_;
  std::map<std::string, std::size_t> last_of_shape_;
  std::size_t clock_ = 0;
  std::size_t border_ = 0;  // When a repeat last began or ended, or a length became known.
  std::size_t all_closed_below_ = 0;
};

}  // namespace

void fuse_expressions(Rewriter& graph) {
  Graph fused = graph.renumber();
  Fuser(fused, find_sensitivities(graph)).run();
  graph = Rewriter(std::move(fused), graph.limits());
}

}  // namespace jink::optimize
