// A language model looks tokens up in a table, and ends with a product by the same table, transposed. The transpose has
// been folded into a second constant by now. This gives the product the table itself again, so that it is stored once.
#include <algorithm>
#include <utility>

#include "engine/cook/optimize/passes.hpp"
#include "engine/cook/optimize/views.hpp"

namespace jink::optimize {
namespace {

// Whether `matrix`, which is [width, lines], is the transpose of `table`.
bool is_transpose_of(const Tensor& matrix, const Tensor& table) {
  constexpr std::int64_t block = 16;  // Lines that are compared together, so that both are read by whole cache lines.
  const std::int64_t lines = table.shape()[0], width = table.shape()[1];
  const auto* turned = reinterpret_cast<const std::uint32_t*>(matrix.bytes().data());
  const auto* plain = reinterpret_cast<const std::uint32_t*>(table.bytes().data());
  for (std::int64_t first = 0; first < lines; first += block) {
    for (std::int64_t column = 0; column < width; ++column) {
      for (std::int64_t line = first; line < std::min(first + block, lines); ++line) {
        if (turned[column * lines + line] != plain[line * width + column]) return false;
      }
    }
  }
  return true;
}

Values find_tables(const Rewriter& graph) {
  Values tables;
  for (const Node* node : graph.nodes()) {
    const auto* gather = std::get_if<Gather>(&node->op);
    const Tensor* table = gather && gather->axis == 0 ? graph.find_constant(node->inputs[0]) : nullptr;
    if (table && table->type() == Type::f32 && table->shape().size() == 2) tables.push_back(node->inputs[0]);
  }
  return tables;
}

}  // namespace

void tie_weights(Rewriter& graph) {
  const Values tables = find_tables(graph);
  if (tables.empty()) return;
  graph.sweep([&](Rewriter&, const Node& node) -> Rewrite {
    const auto* matmul = std::get_if<MatMul>(&node.op);
    const Tensor* weights = matmul && !matmul->transposed ? graph.find_constant(node.inputs[1]) : nullptr;
    if (!weights || weights->type() != Type::f32) return {};
    Shape turned = weights->shape();
    std::swap(turned.end()[-1], turned.end()[-2]);
    for (const Value table : tables) {
      if (graph.count(table) != weights->count() || graph.shape(table) != Shape(turned.end() - 2, turned.end()))
        continue;
      if (!is_transpose_of(*weights, *graph.find_constant(table))) continue;
      Values inputs = node.inputs;
      inputs[1] = reshape(graph, table, turned);
      return graph.add(MatMul{.transposed = true, .epilogue = matmul->epilogue}, inputs);
    }
    return {};
  });
}

}  // namespace jink::optimize
