#include "engine/cook/kept_state.hpp"

#include <algorithm>

#include "engine/cook/import/inputs.hpp"
#include "engine/cook/optimize/stream/caches.hpp"
#include "engine/cook/optimize/stream/histories.hpp"
#include "engine/cook/optimize/stream/signal.hpp"

namespace jink::cook {
namespace {

using graph::fail;
using graph::Fault;
using Pairs = std::vector<std::pair<std::string, std::string>>;

// Pairs each output that fits a pattern with the input whose name has the same text in the place of its `*`.
Pairs spelled_out(const Pairs& patterns, const Signature& signature) {
  Pairs pairs;
  for (const auto& [output, input] : patterns) {
    const std::size_t star = output.find('*'), input_star = input.find('*');
    if (star == std::string::npos || input_star == std::string::npos) {
      pairs.emplace_back(output, input);
      continue;
    }
    const std::string head = output.substr(0, star), tail = output.substr(star + 1);
    const std::size_t before = pairs.size();
    for (const Slot& slot : signature.outputs) {
      if (slot.name.size() < output.size() - 1 || !slot.name.starts_with(head) || !slot.name.ends_with(tail)) continue;
      const std::string middle = slot.name.substr(star, slot.name.size() - star - tail.size());
      pairs.emplace_back(slot.name, std::string(input).replace(input_star, 1, middle));
    }
    if (pairs.size() == before) find_named(signature.outputs, output, "output", "--state");
  }
  return pairs;
}

void check_can_pair(const Slot& input, const Slot& output) {
  if (input.type == output.type && element_count(input.shape) == element_count(output.shape)) return;
  fail(Fault::bad_option, "--state: '{}' and '{}' differ in type or size", output.name, input.name);
}

// Keeps the slots whose ports are still there, with the shapes that those now have.
void follow_ports(std::vector<Slot>& slots, const std::vector<graph::Port>& ports, const graph::Graph& graph) {
  std::erase_if(slots, [&](const Slot& slot) { return std::ranges::count(ports, slot.name, &graph::Port::name) == 0; });
  for (std::size_t i = 0; i < slots.size(); ++i) slots[i].shape = graph[ports[i].value].shape;
}

void stream(graph::Graph& graph, Signature& signature, const Options& options) {
  const auto time = std::ranges::find(graph.lengths, options.stream->dimension, &graph::Length::name);
  if (time == graph.lengths.end()) fail(Fault::bad_option, "--stream: no input has '{}'", options.stream->dimension);
  optimize::Streamed streamed =
      optimize::stream_signal(graph, *time, {options.stream->block.least, options.stream->block.most}, options.limits);
  graph = std::move(streamed.graph);
  for (std::size_t i = 0; i < signature.inputs.size(); ++i) signature.inputs[i].stream_axis = streamed.inputs[i].axis;
  for (std::size_t i = 0; i < signature.outputs.size(); ++i) {
    signature.outputs[i].stream_axis = streamed.outputs[i].axis;
    signature.outputs[i].delay = streamed.outputs[i].delay;
  }
}

}  // namespace

KeptState keep_state(graph::Graph& graph, Signature& signature, const StateNames& source_states,
                     const Options& options) {
  KeptState kept{.options = options};
  kept.options.states.clear();
  std::vector<graph::StatePorts> caches, histories;
  Pairs pairs = spelled_out(options.states, signature);
  for (const auto& pair : source_states) {
    if (options.keep_state && std::ranges::count(pairs, pair) == 0) pairs.push_back(pair);
  }
  for (const auto& [output_name, input_name] : pairs) {
    const std::size_t output = find_named(signature.outputs, output_name, "output", "--state");
    const std::size_t input = find_named(signature.inputs, input_name, "input", "--state");
    if (!signature.inputs[input].shape.is_fixed() && signature.inputs[input].shape != signature.outputs[output].shape) {
      caches.push_back({.input = input, .output = output});
    } else if (options.keep_state) {
      check_can_pair(signature.inputs[input], signature.outputs[output]);
      histories.push_back({.input = input, .output = output});
    } else {
      kept.options.states.emplace_back(output_name, input_name);
    }
  }
  kept.is_cache = !caches.empty();
  if (options.keep_state && pairs.empty()) fail(Fault::bad_option, "--keep-state needs the pairs of --state");
  if (int{kept.is_cache} + int{!histories.empty()} + int{options.stream.has_value()} > 1) {
    fail(Fault::unsupported,
         "a model can have only one of --stream, a state that grows, and fixed state with --keep-state");
  }
  if (!histories.empty()) graph = optimize::keep_histories(graph, histories, options.limits);
  if (kept.is_cache) graph = optimize::keep_caches(graph, caches, options.limits);
  if (options.stream) stream(graph, signature, options);
  follow_ports(signature.inputs, graph.inputs, graph);
  follow_ports(signature.outputs, graph.outputs, graph);
  return kept;
}

void add_kept_ports(Signature& signature, const KeptState& kept, const graph::Program& program) {
  if (program.kept_bytes == 0) return;
  signature.states.push_back({.input = signature.inputs.size(),
                              .output = signature.outputs.size(),
                              .kept = true,
                              .undo_bytes = static_cast<std::uint64_t>(program.undo_bytes),
                              .is_cache = kept.is_cache});
  const graph::Shape shape{program.kept_bytes / std::int64_t{sizeof(std::int64_t)}};
  signature.inputs.push_back({.name = "kept_state", .type = graph::Type::i64, .shape = shape});
  signature.outputs.push_back({.name = "next_kept_state", .type = graph::Type::i64, .shape = shape});
}

}  // namespace jink::cook
