#include "loaders/onnx/support.hpp"

#include <set>

#include "loaders/onnx/needs.hpp"
#include "loaders/onnx/operators/table.hpp"

namespace jink::onnx {
namespace {

constexpr std::size_t most_nodes_named = 5;

// Why an operator is refused, or nothing if Jink has never heard of it.
std::string reason_for(const OperatorId& id, const Operator* op, std::int64_t opset) {
  if (id.domain.ends_with(".training")) return "training operators are out of scope";
  if (id.domain == "com.microsoft.nchwc") return "optimize the model at ONNX Runtime's extended level or below";
  if (!op) return {};
  if (!op->import) return std::string(op->note);
  if (opset == 0) return "the model does not import its domain";
  return fmt::format("opset {} is outside {} to {}", opset, op->since, newest_opset(id.domain));
}

class Survey {
 public:
  Survey(const Model& model, const graph::Limits& limits) : model_(model), limits_(limits) {}

  struct Place {
    const LocalFunction* function = nullptr;
    bool certain = true;
    std::int64_t depth = 0;
  };

  void visit(const Graph& graph, const Names& wanted, const Place& place) {
    if (place.depth > limits_.nesting) return;  // The import reports it.
    for (const Node* node : find_needs(graph, wanted).nodes) visit(*node, place);
  }

  Refusal refusal() const {
    if (nodes_.empty()) return {};
    std::string message = nodes_.size() == 1 ? "unsupported operator: " : "unsupported operators: ";
    const char* separator = "";
    for (const auto& [key, nodes] : nodes_) {
      const auto& [name, reason] = key;
      message += fmt::format("{}{} at {}", separator, name, list(nodes));
      if (!reason.empty()) message += fmt::format(" ({})", reason);
      separator = "; ";
    }
    return {message, certain_};
  }

 private:
  static std::string list(const Names& nodes) {
    std::string text = nodes.size() == 1 ? "node" : "nodes";
    for (std::size_t i = 0; i < nodes.size() && i < most_nodes_named; ++i) {
      text += fmt::format("{} '{}'", i == 0 ? "" : ",", nodes[i]);
    }
    if (nodes.size() > most_nodes_named) text += fmt::format(" and {} more", nodes.size() - most_nodes_named);
    return text;
  }

  void visit(const Node& node, const Place& place) {
    if (const auto found = model_.functions.find(node.op); found != model_.functions.end()) {
      const LocalFunction& function = found->second;
      if (!visited_.insert(&function).second) return;
      visit(function.body, function.body.outputs, {&function, place.certain, place.depth + 1});
      return;
    }
    const Operator* op = find_operator(node.op.domain, node.op.name);
    const std::int64_t opset = opset_of(model_, place.function, node.op.domain);
    if (!supports(op, opset)) record(node, reason_for(node.op, op, opset), place);
    for (const Attribute& attribute : node.attributes) {
      if (const auto* body = std::get_if<std::shared_ptr<const Graph>>(&attribute.content)) {
        visit(**body, (*body)->outputs, {place.function, place.certain && node.op.name != "If", place.depth + 1});
      }
    }
  }

  void record(const Node& node, const std::string& reason, const Place& place) {
    const std::string name = fmt::format("{}{}{}", node.op.domain, node.op.domain.empty() ? "" : ".", node.op.name);
    nodes_[{name, reason}].push_back(node.name);
    certain_ = certain_ || place.certain;
  }

  const Model& model_;
  const graph::Limits& limits_;
  std::set<const LocalFunction*> visited_;
  std::map<std::pair<std::string, std::string>, Names> nodes_;  // By operator and reason.
  bool certain_ = false;
};

}  // namespace

std::int64_t opset_of(const Model& model, const LocalFunction* function, std::string_view domain) {
  const Opsets& opsets = function && function->opsets.contains(domain) ? function->opsets : model.opsets;
  const auto found = opsets.find(domain);
  if (found != opsets.end()) return found->second;
  return domain == microsoft ? 1 : 0;  // ONNX Runtime's tools use their domain without importing it.
}

Refusal find_unsupported_operators(const Model& model, const Names& wanted, const graph::Limits& limits) {
  Survey survey(model, limits);
  survey.visit(model.graph, wanted, {});
  return survey.refusal();
}

}  // namespace jink::onnx
