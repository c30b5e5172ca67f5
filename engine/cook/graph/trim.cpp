#include "engine/cook/graph/trim.hpp"

#include <algorithm>

#include "engine/cook/graph/op_extents.hpp"

namespace jink::graph {

void trim(Graph& graph) {
  std::vector<bool> needed(graph.values.size());
  for (const Port& output : graph.outputs) needed[index_of(output.value)] = true;

  std::vector<bool> needed_lengths(graph.lengths.size());
  const auto need = [&](const Extent& extent) {
    for (const Length& length : lengths_in(extent)) needed_lengths[length.index] = true;
  };

  for (const Condition& condition : graph.conditions) {
    for (const Length& length : lengths_in(condition.left - condition.right)) {
      if (length.is_switch) needed_lengths[length.index] = true;
    }
  }

  std::vector<bool> repeats;  // Whether each repeat around the node stays.
  auto kept = graph.nodes.rbegin();
  for (auto node = kept; node != graph.nodes.rend(); ++node) {
    bool stays = std::ranges::any_of(node->outputs, [&](Value output) { return needed[index_of(output)]; });
    if (const Length* length = defined_length(node->op)) stays |= needed_lengths[length->index];
    if (std::holds_alternative<RepeatEnd>(node->op)) repeats.push_back(stays);
    if (std::holds_alternative<RepeatBegin>(node->op)) {
      stays = repeats.back();
      repeats.pop_back();
    }
    if (!stays) continue;
    for (const Value input : node->inputs) needed[index_of(input)] = true;
    for_each_extent(node->op, need);
    if (const Length* length = defined_length(node->op)) needed_lengths[length->index] = true;
    if (kept != node) *kept = std::move(*node);
    ++kept;
  }
  graph.nodes.erase(graph.nodes.begin(), kept.base());

  std::erase_if(graph.conditions, [&](const Condition& condition) {
    return std::ranges::any_of(lengths_in(condition.left - condition.right),
                               [&](const Length& length) { return length.from_data && !needed_lengths[length.index]; });
  });

  for (std::size_t value = 0; value < needed.size(); ++value) {
    if (!needed[value]) graph.values[value].constant.reset();
  }
}

}  // namespace jink::graph
