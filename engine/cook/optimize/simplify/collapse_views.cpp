// Removes views that change nothing, and puts chains of them in the order Slice, Transpose, Reshape, Broadcast, so that
// views of one kind meet and become one.
#include <algorithm>
#include <optional>

#include "engine/cook/optimize/passes.hpp"
#include "engine/cook/optimize/views.hpp"

namespace jink::optimize {
namespace {

struct Range {
  Extent first = 0;
  Extent count = 1;
};

// What a slice takes of the axes [begin, end), seen as one flat axis, if it leaves no gaps.
std::optional<Range> as_range(const Slice& box, const Shape& shape, int begin, int end) {
  Range range;
  for (int axis = begin; axis < end; ++axis) {
    if (box.shape[axis] != 1 && box.steps[axis] != 1) return {};
    if (range.count != 1 && box.shape[axis] != shape[axis]) return {};
    range = {range.first * shape[axis] + box.starts[axis], range.count * box.shape[axis]};
  }
  return range;
}

// The reverse: narrows `box`, which is whole along the axes [begin, end), to the range if it can.
bool narrow_to(Range range, Slice& box, int begin, int end) {
  for (int axis = end - 1; axis > begin; --axis) {
    const Extent extent = box.shape[axis];
    const Extent lines_before = always_less(range.first, extent) ? Extent(0) : range.first / extent;
    box.starts[axis] = range.first - lines_before * extent;
    const std::optional<Extent> lines = exact_quotient(range.count, extent);
    if (!lines) box.shape[axis] = range.count;
    if (!always_at_most(box.starts[axis] + box.shape[axis], extent)) return false;
    range = {lines_before, lines.value_or(1)};
  }
  if (begin == end) return range.count == 1;
  box.starts[begin] = range.first;
  box.shape[begin] = range.count;
  return true;
}

Rewrite slice_before_reshape(Rewriter& graph, Value x, const Shape& reshaped, const Slice& box) {
  Slice before = whole(graph.shape(x));
  for (const AxisGroup& group : match_axes(graph.shape(x), reshaped)) {
    if (group.is_one_to_one()) {
      before.starts[group.from_begin] = box.starts[group.to_begin];
      before.steps[group.from_begin] = box.steps[group.to_begin];
      before.shape[group.from_begin] = box.shape[group.to_begin];
      continue;
    }
    const auto range = as_range(box, reshaped, group.to_begin, group.to_end);
    if (!range || !narrow_to(*range, before, group.from_begin, group.from_end)) return {};
  }
  return reshape(graph, slice(graph, x, before), box.shape);
}

Rewrite collapse(Rewriter& graph, const Slice& box, Value x) {
  if (box == whole(graph.shape(x))) return x;
  if (const auto inner = graph.find<Slice>(x)) {
    Slice both = box;
    for (std::size_t axis = 0; axis < box.shape.size(); ++axis) {
      both.starts[axis] = inner->starts[axis] + box.starts[axis] * inner->steps[axis];
      both.steps[axis] = box.shape[axis] != 1 ? box.steps[axis] * inner->steps[axis] : 1;
    }
    return slice(graph, inner.input(), both);
  }
  if (const auto inner = graph.find<Transpose>(x)) {
    const Ints back = inverse(inner->order);
    const Slice before{permuted(box.starts, back), permuted(box.steps, back), permuted(box.shape, back)};
    return transpose(graph, slice(graph, inner.input(), before), inner->order);
  }
  if (const auto inner = graph.find<Reshape>(x)) return slice_before_reshape(graph, inner.input(), inner->shape, box);
  return {};
}

Rewrite collapse(Rewriter& graph, const Transpose& op, const Node& node) {
  const Value x = node.inputs[0];
  const Shape& result = graph.shape(node.outputs[0]);
  Ints moved = op.order;
  std::erase_if(moved, [&](std::int64_t axis) { return graph.shape(x)[axis] == 1; });
  if (std::ranges::is_sorted(moved)) return reshape(graph, x, result);
  if (const auto inner = graph.find<Transpose>(x)) {
    return transpose(graph, inner.input(), permuted(inner->order, op.order));
  }

  const auto inner = graph.find<Reshape>(x);
  if (!inner || !same_but_for_ones(graph.shape(inner.input()), inner->shape)) return {};
  Ints order = identity_order(graph.rank(inner.input()));
  auto next = moved.begin();
  for (std::int64_t& axis : order) {
    if (graph.shape(inner.input())[axis] != 1)
      axis = axis_before(graph, *inner.node, static_cast<int>(*next++)).value();
  }
  return reshape(graph, transpose(graph, inner.input(), order), result);
}

Rewrite collapse(Rewriter& graph, const Reshape& op, Value x) {
  if (op.shape == graph.shape(x)) return x;
  if (const auto inner = graph.find<Reshape>(x)) return reshape(graph, inner.input(), op.shape);
  return {};
}

}  // namespace

Rewrite collapse_view(Rewriter& graph, const Node& node) {
  if (!is_view(node.op)) return {};
  const Value x = node.inputs[0];
  const Shape& result = graph.shape(node.outputs[0]);
  const bool broadcasts = std::holds_alternative<Broadcast>(node.op);
  if (const auto inner = graph.find<Broadcast>(x)) {
    const Rewrite source = broadcasts ? inner.input() : view_operand(graph, inner.input(), inner->shape, node.op);
    if (source) return broadcast(graph, *source, result);
  }
  if (const auto* op = std::get_if<Slice>(&node.op)) return collapse(graph, *op, x);
  if (const auto* op = std::get_if<Transpose>(&node.op)) return collapse(graph, *op, node);
  if (const auto* op = std::get_if<Reshape>(&node.op)) return collapse(graph, *op, x);
  return result == graph.shape(x) ? Rewrite(x) : std::nullopt;
}

void collapse_views(Rewriter& graph) { graph.sweep(collapse_view); }

}  // namespace jink::optimize
