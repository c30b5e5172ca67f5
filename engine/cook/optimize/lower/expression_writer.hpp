// Writes a set of element-wise nodes as one Expression.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "engine/cook/optimize/rewriter.hpp"

namespace jink::optimize {

class ExpressionWriter {
 public:
  // Adds to the graph's values the numbers that expressions need.
  explicit ExpressionWriter(Graph& graph);

  // Whether f32 arithmetic, or else i64, gives exactly what the node does.
  bool can_hold(const Node& node) const;

  // The nodes with these ascending indices, as one of the given shape. Each value that is read elsewhere is a result.
  // Nothing if they do not fit an expression.
  std::optional<Node> write(std::span<const std::size_t> members, const Shape& shape);

 private:
  struct Draft;

  Value number(float value, std::size_t rank);
  int write_node(Draft& draft, const Node& node);

  Graph& graph_;
  std::vector<int> uses_;
  std::map<std::pair<float, std::size_t>, Value> numbers_;
};

// Joins each product that only a sum reads with that sum.
void contract(Expression& expression, int inputs);

}  // namespace jink::optimize
