#include "loaders/onnx/scope.hpp"

#include <algorithm>

#include "loaders/onnx/call.hpp"
#include "loaders/onnx/operators/table.hpp"
#include "loaders/onnx/support.hpp"

namespace jink::onnx {
namespace {

Item with_inherited_element(const Item& result, const Call& call) {
  const auto* tensor = std::get_if<Operand>(&result);
  if (!tensor || tensor->tag() != 0) return result;
  for (const std::optional<Item>& item : call.all_inputs()) {
    const Operand* input = item ? std::get_if<Operand>(&*item) : nullptr;
    if (input && input->type() == tensor->type()) return declared(*tensor, element_of(*input));
  }
  return result;
}

// An operator that only picks or rearranges the elements of its first input can do so to the indices of texts.
Items import_with_texts(const Operator& op, Call& call) {
  constexpr std::string_view movers[] = {
      "ArrayFeatureExtractor", "Flatten", "Gather", "Reshape", "Slice", "Squeeze", "Transpose", "Unsqueeze"};
  const std::optional<Item> first = call.all_inputs().empty() ? std::nullopt : call.all_inputs()[0];
  const Texts* texts = first ? std::get_if<Texts>(&*first) : nullptr;
  if (!texts || std::ranges::count(movers, op.name) == 0) return op.import(call).items;
  call.replace_input(0, texts->indices);
  return {Texts{.indices = std::get<Operand>(op.import(call).items[0]), .texts = texts->texts}};
}

}  // namespace

Scope::Scope(Import& import) : import_(import), graph_(import.model.graph) {}

Scope::Scope(Scope& outer, const Graph& graph, const Frame* frame)
    : import_(outer.import_),
      graph_(graph),
      parent_(frame ? nullptr : &outer),
      frame_(frame ? frame : outer.frame_),
      depth_(outer.depth_ + 1) {
  if (depth_ > builder().limits().nesting) {
    graph::fail(graph::Limit::nesting, "subgraphs and functions nest deeper than the limit of {}", depth_ - 1);
  }
}

Scope Scope::subgraph_scope(const Graph& body) { return {*this, body, nullptr}; }

Items Scope::import(const Items& arguments, const Names& wanted) {
  if (arguments.size() != graph_.inputs.size()) {
    invalid("a graph with {} inputs is given {}", graph_.inputs.size(), arguments.size());
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) tensors_.emplace(graph_.inputs[i], arguments[i]);
  return import_wanted(wanted);
}

std::int64_t Scope::opset(std::string_view domain) const {
  return opset_of(import_.model, frame_ ? &frame_->function : nullptr, domain);
}

std::optional<Item> Scope::look_up(std::string_view name) {
  if (name.empty()) return std::nullopt;
  if (const auto found = tensors_.find(name); found != tensors_.end()) return found->second;
  if (const auto found = graph_.initializers.find(name); found != graph_.initializers.end()) {
    return tensors_[name] = item_of(builder(), *found->second);
  }
  if (!parent_) invalid("nothing produces the tensor '{}'", name);
  return parent_->look_up(name);
}

const Attribute* Scope::resolve(const Attribute& attribute) const {
  const auto* reference = std::get_if<Attribute::Reference>(&attribute.content);
  if (!reference) return &attribute;
  if (!frame_) invalid("attribute '{}' is a reference outside a function", attribute.name);
  const std::vector<const Attribute*>& given = frame_->call.attributes();
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (given[i] && frame_->call.node().attributes[i].name == reference->name) return given[i];
  }
  for (const Attribute& fallback : frame_->function.defaults) {
    if (fallback.name == reference->name) return &fallback;
  }
  return nullptr;
}

Items Scope::import_wanted(const Names& wanted) {
  needs_ = find_needs(graph_, wanted);
  import_.nodes_imported += std::ssize(graph_.nodes) + 1;
  if (depth_ > 0 && import_.nodes_imported > builder().limits().nodes) {
    graph::fail(graph::Limit::nodes, "the model expands past the limit of {} nodes", builder().limits().nodes);
  }
  tensors_.reserve(needs_.tensors.size());
  for (const Node* node : needs_.nodes) import_node(*node);
  Items results;
  for (const std::string_view name : wanted) {
    const std::optional<Item> result = look_up(name);
    if (!result) invalid("output '{}' has no value", name);
    results.push_back(*result);
  }
  return results;
}

void Scope::import_node(const Node& node) {
  try {
    builder().set_name(std::string(node.name));
    Call call(*this, node);
    const auto function = import_.model.functions.find(node.op);
    if (function == import_.model.functions.end()) {
      import_operator(call);
    } else {
      import_function(function->second, call);
    }
  } catch (const graph::Error& error) {
    throw error.at_node(node.name).within(fmt::format("node '{}' ({})", node.name, node.op.name));
  }
}

void Scope::import_operator(Call& call) {
  const Node& node = call.node();
  const Operator* op = find_operator(node.op.domain, node.op.name);
  if (!supports(op, call.opset())) {
    unsupported("{}", import_.refusal.empty() ? "this operator is not supported" : import_.refusal);
  }
  const Items results = import_with_texts(*op, call);
  call.refuse_what_was_not_read();
  for (std::size_t i = 0; i < node.outputs.size(); ++i) {
    if (!call.wants(i)) continue;
    if (i >= results.size()) unsupported("output {} ('{}') is not supported", i, node.outputs[i]);
    tensors_.emplace(node.outputs[i], with_inherited_element(results[i], call));
  }
}

void Scope::import_function(const LocalFunction& function, const Call& call) {
  const Graph& body = function.body;
  const Names& outputs = call.node().outputs;
  if (call.input_count() > body.inputs.size() || outputs.size() > body.outputs.size()) {
    invalid("the function has only {} inputs and {} outputs", body.inputs.size(), body.outputs.size());
  }
  const Frame frame{function, call};
  Scope inner(*this, body, &frame);
  for (std::size_t i = 0; i < body.inputs.size(); ++i) {
    inner.tensors_.emplace(body.inputs[i], i < call.input_count() ? call.all_inputs()[i] : std::nullopt);
  }
  Names inner_names;
  Names outer_names;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (!call.wants(i)) continue;
    inner_names.push_back(body.outputs[i]);
    outer_names.push_back(outputs[i]);
  }
  const Items results = inner.import_wanted(inner_names);
  for (std::size_t i = 0; i < results.size(); ++i) tensors_.emplace(outer_names[i], results[i]);
}

}  // namespace jink::onnx
