#include "engine/cook/import/role_evidence.hpp"

#include <algorithm>

namespace jink::cook {
namespace {

using graph::Function;
using graph::index_of;

// Marks every value that is computed from one that is marked already.
void mark_dependents(const graph::Graph& graph, std::vector<bool>& marked) {
  const auto is_marked = [&](graph::Value value) { return bool{marked[index_of(value)]}; };
  const auto mark = [&](graph::Value value) { marked[index_of(value)] = true; };
  for (const graph::Node& node : graph.nodes) {
    if (std::ranges::any_of(node.inputs, is_marked)) std::ranges::for_each(node.outputs, mark);
  }
}

std::vector<bool> values_from_draws(const graph::Graph& graph) {
  std::vector<bool> drawn(graph.values.size());
  for (const graph::Node& node : graph.nodes) {
    if (std::holds_alternative<graph::Random>(node.op)) drawn[index_of(node.outputs[0])] = true;
  }
  mark_dependents(graph, drawn);
  return drawn;
}

// How far the noise has come on its way into a sample.
enum class NoiseStage : std::uint8_t { not_noise, unscaled, scaled };

// The stage of a node's result, where one of its inputs is noise at this stage. Nothing if noise is not used so.
std::optional<NoiseStage> stage_after(const graph::Op& op, NoiseStage stage, bool is_vector) {
  const bool only_moves = std::holds_alternative<graph::Reshape>(op) || std::holds_alternative<graph::Transpose>(op) ||
                          std::holds_alternative<graph::Slice>(op) || std::holds_alternative<graph::Cast>(op) ||
                          std::holds_alternative<graph::Broadcast>(op);
  if (only_moves) return stage;
  const auto* elementwise = std::get_if<graph::Elementwise>(&op);
  if (!elementwise) return std::nullopt;
  switch (elementwise->function) {
    case Function::min:
    case Function::max:
    case Function::clamp: return stage;
    case Function::multiply: return NoiseStage::scaled;
    case Function::add:  // One number that is added as it is may be a guard against a division by zero.
      return stage == NoiseStage::scaled || is_vector ? std::optional(NoiseStage::not_noise) : std::nullopt;
    default: return std::nullopt;
  }
}

// Whether the node squares a value, as the log-probability of a Gaussian sample does with its noise.
bool is_square(const graph::Node& node) {
  const auto* op = std::get_if<graph::Elementwise>(&node.op);
  return op &&
         (op->function == Function::power || (op->function == Function::multiply && node.inputs[0] == node.inputs[1]));
}

}  // namespace

bool depends_on(const graph::Graph& graph, graph::Value result, graph::Value input) {
  std::vector<bool> marked(graph.values.size());
  marked[index_of(input)] = true;
  mark_dependents(graph, marked);
  return marked[index_of(result)];
}

bool is_used_as_noise(const graph::Graph& graph, graph::Value input) {
  const std::vector<bool> drawn = values_from_draws(graph);
  std::vector<NoiseStage> stages(graph.values.size(), NoiseStage::not_noise);
  stages[index_of(input)] = NoiseStage::unscaled;
  const bool is_vector = graph::element_count(graph[input].shape) != 1;
  bool is_read = false, is_added = false;
  for (const graph::Node& node : graph.nodes) {
    for (const graph::Value read : node.inputs) {
      const NoiseStage stage = stages[index_of(read)];
      if (stage == NoiseStage::not_noise) continue;
      is_read = true;
      if (is_square(node)) continue;
      const std::optional<NoiseStage> next = stage_after(node.op, stage, is_vector);
      const graph::Value result = node.outputs[0];
      const bool spreads = !std::holds_alternative<graph::Slice>(node.op) &&
                           graph::element_count(graph[result].shape) != graph::element_count(graph[read].shape);
      if (!next || spreads || drawn[index_of(result)]) return false;
      stages[index_of(result)] = *next;
      is_added = is_added || next == NoiseStage::not_noise;
    }
  }
  return is_added || !is_read;  // `--output` may have cut the sample off, and then any values will do.
}

}  // namespace jink::cook
