#include "engine/cook/import/row_axes.hpp"

#include <algorithm>

namespace jink::cook {
namespace {

using Axis = std::optional<int>;

struct Follower {
  const graph::Graph& graph;
  const graph::Node& node;
  std::size_t input;
  int axis;

  Axis unless(bool mixes) const { return mixes ? std::nullopt : Axis(axis); }
  bool among(const graph::Ints& axes) const { return std::ranges::count(axes, axis) > 0; }
  int rank_of(std::size_t index) const { return static_cast<int>(graph[node.inputs[index]].shape.size()); }

  Axis operator()(const graph::Transpose& op) const {
    return static_cast<int>(std::ranges::find(op.order, axis) - op.order.begin());
  }

  Axis operator()(const graph::MatMul& op) const {
    const int rank = rank_of(0), summed = rank - (input == 1 && !op.transposed ? 2 : 1);
    if (input > 1) return unless(!op.epilogue.residual || input + 1 < node.inputs.size());
    if (axis == summed) return std::nullopt;
    return input == 1 && axis >= rank - 2 ? rank - 1 : axis;
  }

  Axis operator()(const graph::Gather& op) const {
    if (input == 1) return op.axis + axis;
    return axis > op.axis ? axis + rank_of(1) - 1 : unless(axis == op.axis);
  }

  Axis operator()(const graph::Slice&) const { return axis; }
  Axis operator()(const graph::Concat&) const { return axis; }
  Axis operator()(const graph::Broadcast&) const { return axis; }
  Axis operator()(const graph::Elementwise&) const { return axis; }
  Axis operator()(const graph::ValidIndices&) const { return axis; }
  Axis operator()(const graph::Cast&) const { return axis; }
  Axis operator()(const graph::Reinterpret&) const { return axis; }
  Axis operator()(const graph::Quantize&) const { return axis; }
  Axis operator()(const graph::Dequantize&) const { return axis; }
  Axis operator()(const graph::Expression&) const { return axis; }
  Axis operator()(const graph::Pad& op) const { return unless(op.before[axis] != 0 || op.after[axis] != 0); }
  Axis operator()(const graph::Conv&) const { return unless(axis > 0 || input == 1 || rank_of(input) == 1); }
  Axis operator()(const graph::Pool& op) const { return unless(op.window[axis] > 1 || op.strides[axis] > 1); }
  Axis operator()(const graph::Reduce& op) const { return unless(among(op.axes)); }
  Axis operator()(const graph::Normalize& op) const { return unless(among(op.axes)); }
  Axis operator()(const graph::Softmax& op) const { return unless(axis == op.axis); }
  Axis operator()(const graph::Accumulate& op) const { return unless(axis == op.axis); }
  Axis operator()(const graph::Resample& op) const { return unless(axis == op.axis); }
  Axis operator()(const graph::Trees&) const { return unless(input > 0 || axis > 0); }
  Axis operator()(const graph::TopK& op) const { return unless(axis == op.axis); }
  Axis operator()(const graph::GatherElements& op) const { return unless(input == 0 && axis == op.axis); }
  Axis operator()(const graph::Scatter& op) const { return unless(axis == op.axis); }

  // An op that has no rule yet is never taken to keep rows apart.
  template <class Other>
  Axis operator()(const Other&) const {
    return std::nullopt;
  }
};

}  // namespace

std::optional<int> output_axis(const graph::Graph& graph, const graph::Node& node, std::size_t input, int axis) {
  return std::visit(Follower{graph, node, input, axis}, node.op);
}

std::optional<int> indexed_axis(const graph::Op& op) {
  if (const auto* gather = std::get_if<graph::Gather>(&op)) return gather->axis;
  if (const auto* gather = std::get_if<graph::GatherElements>(&op)) return gather->axis;
  if (const auto* scatter = std::get_if<graph::Scatter>(&op)) return scatter->axis;
  return std::nullopt;
}

}  // namespace jink::cook
