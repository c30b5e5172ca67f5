// A light view of a parsed ONNX file, so that only the reader sees protobuf. All text points into the file, which
// `Model::storage` keeps alive.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <variant>
#include <vector>

#include "engine/cook/source.hpp"
#include "loaders/onnx/element.hpp"

namespace jink::onnx {

using graph::Ints;
using graph::Shape;
using graph::Tensor;
using Floats = std::vector<float>;
using Names = std::vector<std::string_view>;

// A stored tensor. It is decoded to its carrier type on first use, and only once. A tensor of strings decodes to the
// i64 indices 0, 1, 2... into its texts.
class Weight {
 public:
  Weight(Element element, std::function<Tensor()> decode, Names texts = {})
      : element_(element), decode_(std::move(decode)), texts_(std::move(texts)) {}

  Element element() const { return element_; }
  const Names& texts() const { return texts_; }
  const Tensor& tensor() {
    if (!tensor_) tensor_ = decode_();
    return *tensor_;
  }

 private:
  Element element_;
  std::function<Tensor()> decode_;
  Names texts_;
  std::optional<Tensor> tensor_;
};

struct Graph;

struct Attribute {
  // Inside a function: the value of the caller's attribute of this name.
  struct Reference {
    std::string_view name;
  };
  // The monostate stands for the kinds that no supported operator takes.
  using Content = std::variant<std::monostate, std::int64_t, float, std::string_view, Ints, Floats, Names,
                               std::shared_ptr<Weight>, std::shared_ptr<const Graph>, Reference>;

  std::string_view name;
  Content content;
};

struct OperatorId {
  std::string_view domain;  // Empty for the default domain.
  std::string_view name;
  std::string_view overload;

  bool operator<(const OperatorId& other) const {
    return std::tie(domain, name, overload) < std::tie(other.domain, other.name, other.overload);
  }
};

struct Node {
  OperatorId op;
  std::string_view name;  // The first output's, if the file gives none.
  Names inputs, outputs;  // An empty name leaves an optional one out.
  Names captures;         // What its subgraphs read from outside themselves.
  std::vector<Attribute> attributes;
};

// A model's graph, a subgraph or a function's body. The nodes are in the file's order, which may be any.
struct Graph {
  Names inputs, outputs;
  std::vector<Node> nodes;
  std::unordered_map<std::string_view, std::shared_ptr<Weight>> initializers;
  std::unordered_map<std::string_view, std::size_t> producers;  // Indices into `nodes`.
};

using Opsets = std::map<std::string_view, std::int64_t>;  // The version of each domain.

struct LocalFunction {
  Graph body;
  Opsets opsets;
  std::vector<Attribute> defaults;
};

struct Model {
  std::shared_ptr<const void> storage;
  Graph graph;
  std::vector<cook::DeclaredInput> inputs;  // One for each of `graph.inputs`.
  Opsets opsets;
  std::map<OperatorId, LocalFunction> functions;
  cook::Metadata metadata;
  std::size_t node_count = 0;  // With those of subgraphs and functions.
};

Model read_model(const cook::Bytes& file, cook::Resolver resolver, const graph::Limits& limits);

}  // namespace jink::onnx
