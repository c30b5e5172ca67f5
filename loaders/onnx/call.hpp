// One node as its operator's function sees it. The call notes which attributes and inputs were asked for, and the
// importer refuses the node if any was not: nothing in a file is silently ignored.
#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "loaders/onnx/item.hpp"

namespace jink::onnx {

using graph::concat;
using graph::Extent;
using graph::Extents;
using graph::Function;
using graph::Reduction;
using graph::stack;

class Scope;

template <class... Arguments>
[[noreturn]] void invalid(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  graph::fail(graph::Fault::invalid_model, format, std::forward<Arguments>(arguments)...);
}

template <class... Arguments>
[[noreturn]] void unsupported(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  graph::fail(graph::Fault::unsupported, format, std::forward<Arguments>(arguments)...);
}

// Checks a size from the file, called `what`: at least `least`, and so small that the product of two cannot overflow.
std::int64_t checked_size(std::int64_t size, std::string_view what, std::int64_t least = 1);

class Call {
 public:
  Call(Scope& scope, const Node& node);

  graph::Builder& builder() const;
  const Node& node() const { return node_; }
  std::int64_t opset() const;  // Of the node's domain.
  bool wants(std::size_t output) const;

  Operand operand(graph::Value value) const { return {builder(), value}; }
  Operand checked_indices(const Operand& indices, const Extent& extent) const;  // One out of range fails the run.
  Operand checked_gather(const Operand& data, const Operand& indices, std::int64_t axis) const;
  Operand constant(Tensor tensor) const;
  Operand constant(Weight& weight) const;

  std::size_t input_count() const { return inputs_.size(); }
  Operand input(std::size_t index);
  std::optional<Operand> optional_input(std::size_t index);
  Operands inputs(std::size_t first = 0);
  void ignore_input(std::size_t index) { optional_item(index); }

  // The inputs above are tensors of numbers. These may also be sequences, optionals or texts.
  Item item(std::size_t index);
  std::optional<Item> optional_item(std::size_t index);
  Items items(std::size_t first = 0);

  // Inputs that must be known while cooking, called `what` in errors.
  const Tensor& known_input(std::size_t index, std::string_view what);
  std::int64_t integer_input(std::size_t index, std::string_view what);
  double number_input(std::size_t index, std::string_view what);

  // A list that older opsets give as the attribute `name`, and newer ones as an input.
  std::optional<Ints> optional_list(std::string_view name, std::size_t index);
  Ints list(std::string_view name, std::size_t index);

  // The same for a list of sizes, which may vary. Those that the data decide become lengths.
  std::optional<Extents> optional_extents(std::string_view name, std::size_t index);
  Extents extents(std::string_view name, std::size_t index);

  // `Content` is one of Attribute::Content's types. Null if there is no such attribute.
  template <class Content>
  const Content* find(std::string_view name) {
    const Attribute* attribute = read_attribute(name);
    if (!attribute) return nullptr;
    if (const Content* content = std::get_if<Content>(&attribute->content)) return content;
    invalid("attribute '{}' has the wrong type", name);
  }

  // An attribute without a fallback is required.
  template <class Content>
  Content get(std::string_view name, std::optional<Content> fallback = {}) {
    if (const Content* content = find<Content>(name)) return *content;
    if (!fallback) invalid("attribute '{}' is missing", name);
    return *fallback;
  }

  std::int64_t integer(std::string_view name, std::optional<std::int64_t> fallback = {});
  bool flag(std::string_view name, bool fallback = false);
  float number(std::string_view name, std::optional<float> fallback = {});
  Ints integers(std::string_view name, const Ints& fallback);
  Element element(std::string_view name, std::optional<Element> fallback = {});
  const Graph& subgraph(std::string_view name);
  void ignore(std::string_view name) { read_attribute(name); }

  // What a text attribute stands for. The first option is the default.
  template <class Meaning>
  Meaning choice(std::string_view name, std::initializer_list<std::pair<std::string_view, Meaning>> options) {
    const auto text = get<std::string_view>(name, options.begin()->first);
    for (const auto& [spelling, meaning] : options) {
      if (text == spelling) return meaning;
    }
    unsupported("{} '{}' is not supported", name, text);
  }

  // Imports a subgraph of this node, as far as the wanted tensors need it.
  Operands run(const Graph& body, const Operands& arguments, const Names& wanted);
  Operands run(const Graph& body, const Operands& arguments) { return run(body, arguments, body.outputs); }
  Items run_on_items(const Graph& body, const Items& arguments, const Names& wanted);

  // For the importer.
  const std::vector<std::optional<Item>>& all_inputs() const { return inputs_; }
  void replace_input(std::size_t index, const Operand& tensor) { inputs_[index] = tensor; }
  const std::vector<const Attribute*>& attributes() const { return attributes_; }
  void refuse_what_was_not_read() const;

 private:
  const Attribute* read_attribute(std::string_view name);

  Scope& scope_;
  const Node& node_;
  std::vector<std::optional<Item>> inputs_;
  std::vector<const Attribute*> attributes_;  // For each of the node's, with references followed. Null if left out.
  std::vector<bool> inputs_read_, attributes_read_;
};

}  // namespace jink::onnx
