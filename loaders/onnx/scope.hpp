// Imports one graph, subgraph or function call, and holds the tensors that it has named so far.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "loaders/onnx/item.hpp"
#include "loaders/onnx/needs.hpp"

namespace jink::onnx {

class Call;

// What the scopes of one import share.
struct Import {
  const Model& model;
  graph::Builder& builder;
  std::string refusal;  // What to say on reaching an unsupported operator.
  std::int64_t nodes_imported = 0;
};

class Scope {
 public:
  explicit Scope(Import& import);  // Of the model's own graph.
  Scope subgraph_scope(const Graph& body);

  // Takes an argument for each of the graph's inputs, and imports what the wanted tensors need.
  Items import(const Items& arguments, const Names& wanted);

  graph::Builder& builder() const { return import_.builder; }
  std::int64_t opset(std::string_view domain) const;
  bool needs(std::string_view tensor) const { return needs_.tensors.contains(tensor); }

  // Gives nothing for an optional input that was left out, and throws for a name that nothing defines.
  std::optional<Item> look_up(std::string_view name);

  // Follows a reference to an attribute of the function's caller. Null if the caller left it out.
  const Attribute* resolve(const Attribute& attribute) const;

 private:
  // The function call that a scope is part of.
  struct Frame {
    const LocalFunction& function;
    const Call& call;
  };

  Scope(Scope& outer, const Graph& graph, const Frame* frame);

  Items import_wanted(const Names& wanted);
  void import_node(const Node& node);
  void import_operator(Call& call);
  void import_function(const LocalFunction& function, const Call& call);

  Import& import_;
  const Graph& graph_;
  Scope* parent_ = nullptr;  // Whose tensors this one may read.
  const Frame* frame_ = nullptr;
  std::int64_t depth_ = 0;
  Needs needs_;
  std::unordered_map<std::string_view, std::optional<Item>> tensors_;
};

}  // namespace jink::onnx
