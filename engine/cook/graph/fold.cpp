#include "engine/cook/graph/fold.hpp"

#include <algorithm>

#include "engine/cook/graph/op_extents.hpp"
#include "engine/cook/schedule/program.hpp"

namespace jink::graph {
namespace {

// Shapes and scalars are always folded, since the graph's structure depends on them.
constexpr std::int64_t small_bytes = 256;

std::int64_t bytes_of(const ValueInfo& value) {
  return element_count(value.shape) * static_cast<std::int64_t>(size_of(value.type));
}

// Roughly, how many elements the op visits.
double operations_of(const Op& op, Arguments inputs, const ValueInfo& output) {
  const auto count = [](const Shape& shape) { return static_cast<double>(element_count(shape)); };
  const double results = count(output.shape);
  if (std::holds_alternative<MatMul>(op)) return results * static_cast<double>(inputs[0]->shape.back());
  if (std::holds_alternative<Conv>(op)) return results * count(inputs[1]->shape) / static_cast<double>(output.shape[1]);
  if (std::holds_alternative<BlockProduct>(op)) return results * count({inputs[0]->shape.back()});
  if (std::holds_alternative<IntegerProduct>(op) || std::holds_alternative<ScaledProduct>(op)) {
    return results * count(inputs[1]->shape) / count(inputs[2]->shape);
  }
  if (const auto* forest = std::get_if<Trees>(&op)) return results * static_cast<double>(forest->trees * forest->depth);
  if (std::holds_alternative<Recurrent>(op)) return results * count(inputs[2]->shape) / count({output.shape[2]});
  if (const auto* pool = std::get_if<Pool>(&op)) return results * count(pool->window);
  if (const auto* top = std::get_if<TopK>(&op)) return count(inputs[0]->shape) * static_cast<double>(top->k);
  if (std::holds_alternative<Reduce>(op)) return count(inputs[0]->shape);
  if (std::holds_alternative<Scatter>(op)) return results + count(inputs[1]->shape);
  return results;
}

std::vector<Tensor> evaluate_node(const Op& op, Arguments inputs, std::span<const ValueInfo> outputs) {
  Graph graph;
  Node& node = graph.nodes.emplace_back(Node{op});
  const auto add = [&](const ValueInfo& info) {
    graph.values.push_back(info);
    return static_cast<Value>(graph.values.size() - 1);
  };
  for (const ValueInfo* input : inputs) node.inputs.push_back(add(*input));
  for (const ValueInfo& output : outputs) {
    node.outputs.push_back(add(output));
    graph.outputs.push_back({"", node.outputs.back()});
  }
  return evaluate(graph, {});
}

}  // namespace

std::vector<Tensor> FoldCache::fold(const Op& op, Arguments inputs, std::span<const ValueInfo> outputs) {
  constexpr std::int64_t worth_keeping = 1024;  // Bytes.
  constexpr std::size_t most_per_input = 64;    // Keeps the search short.

  const ValueInfo* largest = std::ranges::max(inputs, {}, [](const ValueInfo* input) { return bytes_of(*input); });
  if (bytes_of(*largest) < worth_keeping) return evaluate_node(op, inputs, outputs);

  std::vector<Tensor> tensors;
  for (const ValueInfo* input : inputs) tensors.push_back(*input->constant);
  std::vector<Entry>& entries = entries_[largest->constant->bytes().data()];
  for (const Entry& entry : entries) {
    if (entry.op == op && entry.inputs == tensors) return entry.outputs;
  }
  std::vector<Tensor> results = evaluate_node(op, inputs, outputs);
  if (entries.size() < most_per_input) entries.push_back({op, std::move(tensors), results});
  return results;
}

void FoldBudget::credit(const Tensor& constant) {
  const std::int64_t bytes = std::ssize(constant.bytes());
  if (bytes <= small_bytes || !credited_.insert(constant.bytes().data()).second) return;
  bytes_ += std::min(8 * bytes, std::numeric_limits<std::int64_t>::max() - bytes_);
  operations_ += 8 * bytes;
}

bool FoldBudget::spend(const Op& op, Arguments inputs, std::span<const ValueInfo> outputs) {
  if (inputs.empty() || !is_fixed(op) || defined_length(op) || std::holds_alternative<Append>(op)) return false;
  std::int64_t read = 0, written = 0;
  for (const ValueInfo* input : inputs) read += bytes_of(*input);
  for (const ValueInfo& output : outputs) written += bytes_of(output);
  if (read <= small_bytes && written <= small_bytes) return true;

  const bool widens = std::holds_alternative<Cast>(op) || std::holds_alternative<Dequantize>(op);
  const std::int64_t growth = widens ? 0 : std::max<std::int64_t>(written - read, 0);
  const double operations = outputs.empty() ? 0 : operations_of(op, inputs, outputs[0]);
  if (growth > growth_ || written > bytes_ || operations > static_cast<double>(operations_)) return false;
  growth_ -= growth;
  bytes_ -= written;
  operations_ -= static_cast<std::int64_t>(operations);
  return true;
}

}  // namespace jink::graph
