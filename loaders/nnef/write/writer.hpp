// Writes a graph's nodes as standard operations, with loops unrolled.
#pragma once

#include <string>
#include <vector>

#include "engine/cook/graph/graph.hpp"
#include "loaders/nnef/write/printer.hpp"

namespace jink::nnef {

class Writer {
 public:
  explicit Writer(const graph::Graph& graph);

  std::vector<File> write_model();

 private:
  using Node = graph::Node;
  using Value = graph::Value;

  // The input of a convolution or a pool, before any padding that the operation can apply by itself.
  struct Padded {
    Value input;
    graph::Ints before, after;
  };

  void write_nodes(std::size_t begin, std::size_t end);
  void write_node(const Node& node);
  std::size_t write_loop(std::size_t begin);  // Gives the index of its RepeatEnd.

  const Node* absorbed_pad(const Node& node) const;
  Padded padded_input(const Node& node) const;

  // Constants are written on their first use.
  const std::string& identifier(Value value);
  std::string operand(Value value);    // For where it broadcasts, so that a single element can be a literal.
  std::string as_scalar(Value value);  // Likewise, and converted.
  std::string reshaped(Value value, const graph::Shape& shape);
  std::string slice(const std::string& x, std::int64_t axis, std::int64_t start, std::int64_t count);

  // Each gives the identifier of the node's first output.
  std::string write(const graph::Reshape& op, const Node& node);
  std::string write(const graph::Transpose& op, const Node& node);
  std::string write(const graph::Slice& op, const Node& node);
  std::string write(const graph::Broadcast& op, const Node& node);
  std::string write(const graph::Concat& op, const Node& node);
  std::string write(const graph::Pad& op, const Node& node);
  std::string write(const graph::Gather& op, const Node& node);
  std::string write(const graph::Elementwise& op, const Node& node);
  std::string write(const graph::Cast& op, const Node& node);
  std::string write(const graph::Quantize& op, const Node& node);
  std::string write(const graph::Dequantize& op, const Node& node);
  std::string write(const graph::MatMul& op, const Node& node);
  std::string write(const graph::Conv& op, const Node& node);
  std::string write(const graph::Pool& op, const Node& node);
  std::string write(const graph::Reduce& op, const Node& node);
  std::string write(const graph::Softmax& op, const Node& node);
  std::string write(const graph::Normalize& op, const Node& node);
  std::string write(const graph::Resample& op, const Node& node);
  std::string write(const graph::TopK& op, const Node& node);

  const graph::Graph& graph_;
  Printer printer_;

  // By value.
  std::vector<std::string> identifiers_;  // Empty until it is written.
  std::vector<const Node*> producers_;
  std::vector<bool> is_read_;
};

}  // namespace jink::nnef
