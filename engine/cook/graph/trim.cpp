#include "engine/cook/graph/trim.hpp"

#include <algorithm>

namespace jink::graph {

void trim(Graph& graph) {
  std::vector<bool> needed(graph.values.size());
  for (const Port& output : graph.outputs) needed[index_of(output.value)] = true;

  std::vector<bool> repeats;  // Whether each repeat around the node stays.
  auto kept = graph.nodes.rbegin();
  for (auto node = kept; node != graph.nodes.rend(); ++node) {
    bool stays = std::ranges::any_of(node->outputs, [&](Value output) { return needed[index_of(output)]; });
    if (std::holds_alternative<RepeatEnd>(node->op)) repeats.push_back(stays);
    if (std::holds_alternative<RepeatBegin>(node->op)) {
      stays = repeats.back();
      repeats.pop_back();
    }
    if (!stays) continue;
    for (const Value input : node->inputs) needed[index_of(input)] = true;
    if (kept != node) *kept = std::move(*node);
    ++kept;
  }
  graph.nodes.erase(graph.nodes.begin(), kept.base());

  for (std::size_t value = 0; value < needed.size(); ++value) {
    if (!needed[value]) graph.values[value].constant.reset();
  }
}

}  // namespace jink::graph
