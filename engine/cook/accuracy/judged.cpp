#include "engine/cook/accuracy/judged.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace jink::cook {
namespace {

using namespace graph;  // NOLINT(google-build-using-namespace)

struct Origin {
  const Node* node = nullptr;
  bool follows_weights = false;
  bool follows_choice = false;  // With no product since.
};

bool reads_weights(const Graph& graph, const Node& node) {
  if (std::holds_alternative<Gather>(node.op)) {
    return graph[node.inputs[0]].constant && graph[node.inputs[0]].shape.size() > 1;
  }
  return std::holds_alternative<MatMul>(node.op) || std::holds_alternative<Conv>(node.op) ||
         std::holds_alternative<IntegerProduct>(node.op) || std::holds_alternative<ScaledProduct>(node.op) ||
         std::holds_alternative<BlockProduct>(node.op);
}

// A whole number or a truth that comes from weights is a choice. No value inside a loop or a branch can be an output,
// so their results stand for themselves.
std::vector<Origin> find_origins(const Graph& graph) {
  std::vector<Origin> origins(graph.values.size());
  for (const Node& node : graph.nodes) {
    const auto any_input = [&](bool Origin::* flag) {
      return std::ranges::any_of(node.inputs, [&](Value input) { return origins[index_of(input)].*flag; });
    };
    const bool is_table = std::holds_alternative<Gather>(node.op);
    const bool is_opaque = (reads_weights(graph, node) && !is_table) || std::holds_alternative<RepeatEnd>(node.op) ||
                           std::holds_alternative<Choose>(node.op);
    for (const Value output : node.outputs) {
      const bool chooses = any_input(&Origin::follows_weights) && !kernels::is_float(graph[output].type);
      origins[index_of(output)] = {.node = &node,
                                   .follows_weights = reads_weights(graph, node) || any_input(&Origin::follows_weights),
                                   .follows_choice = !is_opaque && (chooses || any_input(&Origin::follows_choice))};
    }
  }
  return origins;
}

std::set<Value> scores_behind(const std::vector<Origin>& origins, Value chosen) {
  std::set<Value> seen{chosen}, scores;
  for (Values left{chosen}; !left.empty();) {
    const Value value = left.back();
    left.pop_back();
    const Origin& origin = origins[index_of(value)];
    if (!origin.follows_choice) {
      if (origin.follows_weights) scores.insert(value);
      continue;
    }
    for (const Value input : origin.node->inputs) {
      if (seen.insert(input).second) left.push_back(input);
    }
  }
  return scores;
}

// A draw from a softmax hides its probabilities, and its logits may share an offset that makes their errors look small.
Value as_draw_sees_them(Graph& graph, Value scores) {
  const auto normalizes_them = [&](const Node& node) {
    const auto* sample = std::get_if<Sample>(&node.op);
    return sample && sample->normalizes && node.inputs[0] == scores;
  };
  if (std::ranges::none_of(graph.nodes, normalizes_them)) return scores;
  const auto logarithms = static_cast<Value>(graph.values.size());
  graph.values.push_back({.type = Type::f32, .shape = graph[scores].shape});
  graph.nodes.push_back({.op = Softmax{.axis = 0, .log = true}, .inputs = {scores}, .outputs = {logarithms}});
  return logarithms;
}

}  // namespace

std::vector<Judged> expose_judged_values(Graph& graph, const Signature& signature) {
  std::vector<Origin> origins = find_origins(graph);
  const std::vector<Port> own(graph.outputs.begin(), graph.outputs.begin() + std::ssize(signature.outputs));
  std::vector<Port> shown = own;
  std::vector<Judged> judged;
  std::set<Value> covered;
  for (std::size_t output = 0; output < own.size(); ++output) {
    const Origin& origin = origins[index_of(own[output].value)];
    if (origin.follows_choice || !origin.follows_weights || !covered.insert(own[output].value).second) continue;
    judged.push_back({.output = output, .label = fmt::format("'{}'", own[output].name)});
  }
  for (const Port& port : own) {
    for (const Value scores : scores_behind(origins, port.value)) {
      if (!covered.insert(scores).second) continue;
      judged.push_back({.output = shown.size(), .label = fmt::format("the scores behind '{}'", port.name)});
      shown.push_back({fmt::format("{} scores {}", port.name, shown.size()), scores});
    }
  }
  for (Port& port : std::span(shown).subspan(own.size())) port.value = as_draw_sees_them(graph, port.value);
  replace_shown_outputs(graph, shown);
  return judged;
}

std::span<const Port> shown_outputs(const Graph& graph) {
  const auto kept = static_cast<std::size_t>(std::ranges::count(graph.states, true, &graph::StatePorts::is_kept));
  return std::span(graph.outputs).first(graph.outputs.size() - kept);
}

void replace_shown_outputs(Graph& graph, std::span<const Port> shown) {
  std::vector<Port> outputs(shown.begin(), shown.end());
  for (graph::StatePorts& state : graph.states) {
    if (!state.is_kept) continue;
    outputs.push_back(graph.outputs[state.output]);
    state.output = outputs.size() - 1;
  }
  graph.outputs = std::move(outputs);
}

}  // namespace jink::cook
