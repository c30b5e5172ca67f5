#include "engine/cook/graph/check.hpp"

#include "engine/cook/graph/error.hpp"
#include "engine/cook/graph/graphviz.hpp"
#include "engine/cook/graph/infer.hpp"

namespace jink::graph {
namespace {

void expect(bool holds, const char* problem) {
  if (!holds) throw Error(Fault::invalid_model, problem);
}

bool same_form(const ValueInfo& a, const ValueInfo& b) { return a.type == b.type && a.shape == b.shape; }

class Checker {
 public:
  explicit Checker(const Graph& graph) : graph_(graph), states_(graph.values.size(), State::unmade) {
    for (std::size_t index = 0; index < states_.size(); ++index) {
      const ValueInfo& value = graph.values[index];
      if (!value.constant) continue;
      expect(same_form(value, {value.constant->type(), value.constant->shape()}), "a constant differs from its value");
      states_[index] = State::visible;
    }
    for (const Port& input : graph.inputs) make(input.value);
  }

  void visit(const Node& node) {
    std::vector<const ValueInfo*> inputs;
    for (const Value input : node.inputs) {
      inputs.push_back(&read(input));
      expect(element_count(inputs.back()->shape) != 0, "it reads an empty tensor");
    }
    const std::vector<ValueInfo> outputs = infer(node.op, inputs);
    expect(outputs.size() == node.outputs.size(), "it has the wrong number of outputs");
    if (std::holds_alternative<RepeatBegin>(node.op)) repeats_.push_back({&node, {}});
    if (const auto* end = std::get_if<RepeatEnd>(&node.op)) close(*end, node);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      make(node.outputs[i]);
      expect(same_form(graph_[node.outputs[i]], outputs[i]), "an output has the wrong type or shape");
      expect(element_count(outputs[i].shape) != 0, "it gives an empty tensor");
    }
  }

  void finish() const {
    expect(repeats_.empty(), "a repeat has no end");
    for (const Port& output : graph_.outputs) read(output.value);
  }

 private:
  enum class State { unmade, visible, gone };

  struct Repeat {
    const Node* begin;
    Values made;
  };

  const ValueInfo& read(Value value) const {
    expect(index_of(value) < states_.size() && states_[index_of(value)] == State::visible,
           "a value is read before it is made, or outside its repeat");
    return graph_[value];
  }

  void make(Value value) {
    expect(index_of(value) < states_.size() && states_[index_of(value)] == State::unmade, "a value is made twice");
    states_[index_of(value)] = State::visible;
    if (!repeats_.empty()) repeats_.back().made.push_back(value);
  }

  void close(const RepeatEnd& end, const Node& node) {
    expect(!repeats_.empty() && repeats_.back().begin->op == Op{RepeatBegin{end.count, end.carried, end.exit}},
           "it ends no repeat of its kind");
    for (int i = 0; i < end.carried; ++i) {
      expect(same_form(graph_[repeats_.back().begin->inputs[i]], graph_[node.inputs[i]]), "a carried value changes");
    }
    for (const Value value : repeats_.back().made) states_[index_of(value)] = State::gone;
    repeats_.pop_back();
  }

  const Graph& graph_;
  std::vector<State> states_;
  std::vector<Repeat> repeats_;
};

}  // namespace

void check(const Graph& graph) {
  Checker checker(graph);
  for (std::size_t index = 0; index < graph.nodes.size(); ++index) {
    const Node& node = graph.nodes[index];
    try {
      checker.visit(node);
    } catch (const Error& error) {
      throw error.at_node(node.name).within(fmt::format("node {} ({} '{}')", index, describe(node.op), node.name));
    }
  }
  checker.finish();
}

}  // namespace jink::graph
