#include "loaders/onnx/call.hpp"

#include <limits>

#include "loaders/onnx/scope.hpp"

namespace jink::onnx {
namespace {

Tensor single(Tensor tensor, std::string_view what) {
  if (tensor.count() != 1) invalid("{} must be one number, but has shape {}", what, graph::to_string(tensor.shape()));
  return tensor;
}

}  // namespace

std::int64_t checked_size(std::int64_t size, std::string_view what, std::int64_t least) {
  if (size < least || size > std::numeric_limits<std::int32_t>::max()) invalid("{} cannot be {}", what, size);
  return size;
}

Call::Call(Scope& scope, const Node& node)
    : scope_(scope), node_(node), inputs_read_(node.inputs.size()), attributes_read_(node.attributes.size()) {
  inputs_.reserve(node.inputs.size());
  for (const std::string_view name : node.inputs) inputs_.push_back(scope.look_up(name));
  for (const Attribute& attribute : node.attributes) attributes_.push_back(scope.resolve(attribute));
}

graph::Builder& Call::builder() const { return scope_.builder(); }
std::int64_t Call::opset() const { return scope_.opset(node_.op.domain); }

bool Call::wants(std::size_t output) const {
  return output < node_.outputs.size() && scope_.needs(node_.outputs[output]);
}

Operand Call::checked_indices(const Operand& indices, const Extent& extent) const {
  return operand(builder().checked_indices(indices, extent));
}

Operand Call::checked_gather(const Operand& data, const Operand& indices, std::int64_t axis) const {
  return data.gather(checked_indices(indices, data.extent(axis)), axis);
}

Operand Call::constant(Tensor tensor) const { return operand(builder().constant(std::move(tensor))); }
Operand Call::constant(Weight& weight) const { return as_tensor(item_of(builder(), weight), "its value"); }

Operand Call::input(std::size_t index) {
  const std::optional<Operand> found = optional_input(index);
  if (!found) invalid("input {} is missing", index);
  return *found;
}

std::optional<Operand> Call::optional_input(std::size_t index) {
  const std::optional<Item> found = optional_item(index);
  if (!found) return std::nullopt;
  return as_tensor(*found, node_.inputs[index]);
}

Item Call::item(std::size_t index) {
  std::optional<Item> found = optional_item(index);
  if (!found) invalid("input {} is missing", index);
  return std::move(*found);
}

Items Call::items(std::size_t first) {
  Items found;
  for (std::size_t i = first; i < inputs_.size(); ++i) found.push_back(item(i));
  return found;
}

std::optional<Item> Call::optional_item(std::size_t index) {
  if (index >= inputs_.size()) return std::nullopt;
  inputs_read_[index] = true;
  return inputs_[index];
}

Operands Call::inputs(std::size_t first) {
  Operands operands;
  for (std::size_t i = first; i < inputs_.size(); ++i) operands.push_back(input(i));
  return operands;
}

const Tensor& Call::known_input(std::size_t index, std::string_view what) {
  return builder().require_constant(input(index), what);
}

std::int64_t Call::integer_input(std::size_t index, std::string_view what) {
  return single(known_input(index, what), what).to_ints().front();
}

double Call::number_input(std::size_t index, std::string_view what) {
  return single(known_input(index, what), what).to_doubles().front();
}

std::optional<Ints> Call::optional_list(std::string_view name, std::size_t index) {
  if (optional_input(index)) return known_input(index, fmt::format("its '{}' input", name)).to_ints();
  if (const Ints* values = find<Ints>(name)) return *values;
  return std::nullopt;
}

Ints Call::list(std::string_view name, std::size_t index) {
  std::optional<Ints> values = optional_list(name, index);
  if (!values) invalid("'{}' is missing", name);
  return std::move(*values);
}

std::optional<Extents> Call::optional_extents(std::string_view name, std::size_t index) {
  if (optional_input(index)) return builder().require_extents(input(index), fmt::format("its '{}' input", name));
  if (const Ints* values = find<Ints>(name)) return *values;
  return std::nullopt;
}

Extents Call::extents(std::string_view name, std::size_t index) {
  std::optional<Extents> values = optional_extents(name, index);
  if (!values) invalid("'{}' is missing", name);
  return std::move(*values);
}

std::int64_t Call::integer(std::string_view name, std::optional<std::int64_t> fallback) { return get(name, fallback); }
bool Call::flag(std::string_view name, bool fallback) { return integer(name, fallback ? 1 : 0) != 0; }
float Call::number(std::string_view name, std::optional<float> fallback) { return get(name, fallback); }
Ints Call::integers(std::string_view name, const Ints& fallback) { return get<Ints>(name, fallback); }
const Graph& Call::subgraph(std::string_view name) { return *get<std::shared_ptr<const Graph>>(name); }

Element Call::element(std::string_view name, std::optional<Element> fallback) {
  const std::int64_t code = fallback ? integer(name, 0) : integer(name);
  return code == 0 && fallback ? *fallback : static_cast<Element>(checked_size(code, name));
}

Operands Call::run(const Graph& body, const Operands& arguments, const Names& wanted) {
  Operands tensors;
  for (const Item& result : run_on_items(body, {arguments.begin(), arguments.end()}, wanted)) {
    tensors.push_back(as_tensor(result, "an output of its body"));
  }
  return tensors;
}

Items Call::run_on_items(const Graph& body, const Items& arguments, const Names& wanted) {
  Items results = scope_.subgraph_scope(body).import(arguments, wanted);
  builder().set_name(std::string(node_.name));
  return results;
}

void Call::refuse_what_was_not_read() const {
  for (std::size_t i = 0; i < attributes_.size(); ++i) {
    const std::string_view name = node_.attributes[i].name;
    if (attributes_[i] && !attributes_read_[i]) unsupported("attribute '{}' is not supported", name);
  }
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    if (inputs_[i] && !inputs_read_[i]) unsupported("input {} ('{}') is not supported", i, node_.inputs[i]);
  }
}

const Attribute* Call::read_attribute(std::string_view name) {
  for (std::size_t i = 0; i < attributes_.size(); ++i) {
    if (node_.attributes[i].name != name) continue;
    attributes_read_[i] = true;
    return attributes_[i];
  }
  return nullptr;
}

}  // namespace jink::onnx
