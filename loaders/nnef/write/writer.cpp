// The walk over the graph, and its signature, constants and loops.
#include "loaders/nnef/write/writer.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace jink::nnef {
namespace {

using graph::fail;
using graph::Fault;
using graph::Tensor;
using graph::Type;

constexpr std::size_t most_assignments = 1'000'000;

bool all_zero(std::span<const graph::Extent> amounts) {
  return std::ranges::count(amounts, graph::Extent(0)) == std::ssize(amounts);
}

Tensor converted(const Tensor& tensor, Type type) {
  if (tensor.type() == type) return tensor;
  if (kernels::is_float(type)) return Tensor::from_doubles(tensor.shape(), tensor.to_doubles(), type);
  return Tensor::from_ints(tensor.shape(), tensor.to_ints(), type);
}

Type stored_type_of(Type type) {
  if (type == Type::boolean) return type;
  return kernels::is_float(type) ? Type::f32 : Type::i64;
}

// Empty unless the value is a single, finite constant.
std::optional<float> literal_of(const graph::ValueInfo& value) {
  if (!value.constant || value.constant->count() != 1) return std::nullopt;
  const float number = converted(*value.constant, Type::f32).floats()[0];
  return std::isfinite(number) ? std::optional(number) : std::nullopt;
}

const char* what_is_lacking(const graph::Op& op) {
  if (std::holds_alternative<graph::Random>(op)) return "random draws";
  if (std::holds_alternative<graph::Accumulate>(op)) return "running sums or products";
  if (std::holds_alternative<graph::Trees>(op)) return "decision trees";
  if (std::holds_alternative<graph::Scatter>(op)) return "scatter";
  return std::holds_alternative<graph::GatherElements>(op) ? "gather of single elements" : "fused expressions";
}

}  // namespace

Writer::Writer(const graph::Graph& graph)
    : graph_(graph), identifiers_(graph.values.size()), producers_(graph.values.size()), is_read_(graph.values.size()) {
  for (const graph::Port& output : graph.outputs) is_read_[index_of(output.value)] = true;
  for (const Node& node : graph.nodes) {
    for (const Value output : node.outputs) producers_[index_of(output)] = &node;
    const std::size_t absorbed = absorbed_pad(node) ? 1 : 0;
    for (const Value input : std::span(node.inputs).subspan(absorbed)) is_read_[index_of(input)] = true;
  }
}

std::vector<File> Writer::write_model() {
  if (graph_.inputs.empty()) fail(Fault::unsupported, "NNEF cannot express a model that has no inputs");
  std::vector<std::string> inputs, outputs;
  for (const graph::Port& input : graph_.inputs) inputs.push_back(printer_.claim(input.name));
  for (const graph::Port& output : graph_.outputs) outputs.push_back(printer_.claim(output.name));

  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const graph::ValueInfo& input = graph_[graph_.inputs[i].value];
    printer_.assign(inputs[i],
                    fmt::format("external<{}>(shape = {})", type_name_of(input.type), graph::to_string(input.shape)));
    identifiers_[index_of(graph_.inputs[i].value)] = inputs[i];
  }
  write_nodes(0, graph_.nodes.size());
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    printer_.assign(outputs[i], fmt::format("copy({})", identifier(graph_.outputs[i].value)));
  }
  return printer_.finish(inputs, outputs);
}

void Writer::write_nodes(std::size_t begin, std::size_t end) {
  for (std::size_t index = begin; index < end; ++index) {
    const Node& node = graph_.nodes[index];
    if (std::holds_alternative<graph::RepeatBegin>(node.op)) {
      index = write_loop(index);
    } else if (std::ranges::any_of(node.outputs, [&](Value output) { return is_read_[index_of(output)]; })) {
      write_node(node);
    }
  }
}

void Writer::write_node(const Node& node) {
  printer_.set_stem(node.name);
  try {
    identifiers_[index_of(node.outputs[0])] = std::visit(
        [&](const auto& op) -> std::string {
          if constexpr (requires { this->write(op, node); }) {
            return this->write(op, node);
          } else {
            fail(Fault::unsupported, "it has no {}", what_is_lacking(node.op));
          }
        },
        node.op);
  } catch (const graph::Error& error) {
    throw error.at_node(node.name).within(fmt::format("NNEF cannot express node '{}'", node.name));
  }
}

std::size_t Writer::write_loop(std::size_t begin) {
  std::size_t end = begin;
  for (int depth = 1; depth > 0;) {
    const graph::Op& op = graph_.nodes[++end].op;
    depth += int{std::holds_alternative<graph::RepeatBegin>(op)} - int{std::holds_alternative<graph::RepeatEnd>(op)};
  }
  const Node &first = graph_.nodes[begin], &last = graph_.nodes[end];
  const auto& loop = std::get<graph::RepeatBegin>(first.op);
  const auto carried_count = static_cast<std::size_t>(loop.carried);

  std::vector<std::string> carried;
  for (std::size_t i = 0; i < carried_count; ++i) carried.push_back(identifier(first.inputs[i]));
  std::vector<std::vector<std::string>> emitted(last.inputs.size());
  for (std::int64_t iteration = 0; iteration < loop.count; ++iteration) {
    if (printer_.assignment_count() > most_assignments) {
      fail(Fault::limit, "NNEF has no loops, and node '{}' unrolls to over {} operations", first.name,
           most_assignments);
    }
    printer_.set_stem(first.name);
    for (std::size_t i = 0; i < carried_count; ++i) identifiers_[index_of(first.outputs[i])] = carried[i];
    for (std::size_t i = carried_count; i < first.inputs.size(); ++i) {
      identifiers_[index_of(first.outputs[i])] =
          printer_.emit("squeeze({}, axes = [0])", slice(identifier(first.inputs[i]), 0, iteration, 1));
    }
    write_nodes(begin + 1, end);
    for (std::size_t i = 0; i < carried_count; ++i) carried[i] = identifier(last.inputs[i]);
    for (std::size_t i = carried_count; i < last.inputs.size(); ++i) {
      emitted[i].push_back(printer_.emit("unsqueeze({}, axes = [0])", identifier(last.inputs[i])));
    }
  }
  for (std::size_t i = 0; i < last.outputs.size(); ++i) {
    identifiers_[index_of(last.outputs[i])] =
        i < carried_count ? carried[i] : printer_.emit("concat([{}], axis = 0)", join(emitted[i]));
  }
  return end;
}

// The Pad before a convolution or a pool, if its value is the one that the operation itself pads with.
const graph::Node* Writer::absorbed_pad(const Node& node) const {
  const auto* pool = std::get_if<graph::Pool>(&node.op);
  if (!pool && !std::holds_alternative<graph::Conv>(node.op)) return nullptr;
  const Node* producer = producers_[index_of(node.inputs[0])];
  const auto* pad = producer ? std::get_if<graph::Pad>(&producer->op) : nullptr;
  if (!pad) return nullptr;
  if (!pool) {
    const bool spatial = all_zero(std::span(pad->before).first(2)) && all_zero(std::span(pad->after).first(2));
    return spatial && pad->value == 0 ? producer : nullptr;
  }
  // Versions of tract differ on whether padding counts in a mean, so only a maximum takes it in.
  const bool never_wins = pad->value <= std::numeric_limits<float>::lowest();
  return pool->reduction == graph::Reduction::max && never_wins ? producer : nullptr;
}

Writer::Padded Writer::padded_input(const Node& node) const {
  if (const Node* pad = absorbed_pad(node)) {
    return {pad->inputs[0], std::get<graph::Pad>(pad->op).before, std::get<graph::Pad>(pad->op).after};
  }
  const graph::Ints none(graph_[node.inputs[0]].shape.size(), 0);
  return {node.inputs[0], none, none};
}

const std::string& Writer::identifier(Value value) {
  std::string& name = identifiers_[index_of(value)];
  if (const std::optional<Tensor>& constant = graph_[value].constant; constant && name.empty()) {
    name = printer_.variable(converted(*constant, stored_type_of(constant->type())));
  }
  return name;
}

std::string Writer::operand(Value value) {
  const Type type = graph_[value].type;
  const std::optional<float> number = literal_of(graph_[value]);
  if (!number || kernels::is_integer(type)) return identifier(value);
  if (type == Type::boolean) return *number != 0 ? "true" : "false";
  return scalar_literal(*number);
}

std::string Writer::as_scalar(Value value) {
  const graph::ValueInfo& info = graph_[value];
  if (const std::optional<float> number = literal_of(info)) return scalar_literal(*number);
  if (kernels::is_float(info.type)) return identifier(value);
  if (info.constant) return printer_.variable(converted(*info.constant, Type::f32));
  if (info.type == Type::boolean) return printer_.emit("select({}, 1.0, 0.0)", identifier(value));
  return printer_.emit("cast<scalar>({})", identifier(value));
}

std::string Writer::reshaped(Value value, const graph::Shape& shape) {
  const graph::ValueInfo& info = graph_[value];
  if (info.constant && info.type == Type::f32) return printer_.variable(info.constant->reshaped(shape));
  return printer_.emit("reshape({}, shape = {})", identifier(value), graph::to_string(shape));
}

std::vector<File> write(const graph::Graph& graph) { return Writer(graph).write_model(); }

}  // namespace jink::nnef
