// Removes the concats and pads that join nothing or undo a split, flattens nested ones, and lets a slice of one read
// its parts.
#include <algorithm>
#include <cmath>

#include "engine/cook/optimize/passes.hpp"
#include "engine/cook/optimize/views.hpp"

namespace jink::optimize {
namespace {

// Rules that go through all the parts of another node stop here, to stay linear.
constexpr std::size_t max_parts = 64;

// One slice for two that follow each other along the axis.
Rewrite join_slices(Rewriter& graph, Value first, Value second, int axis) {
  const auto a = graph.find<Slice>(first);
  const auto b = graph.find<Slice>(second);
  if (!a || !b || a.input() != b.input() || a->steps != b->steps || a->steps[axis] != 1) return {};
  Slice both = *a.op;
  both.starts[axis] += a->shape[axis];
  if (both.starts != b->starts) return {};
  both.starts = a->starts;
  both.shape[axis] += b->shape[axis];
  return slice(graph, a.input(), both);
}

Rewrite simplify_concat(Rewriter& graph, const Node& node, int axis) {
  const Value first = node.inputs[0];
  if (node.inputs.size() == 1) return first;
  if (graph.shape(first)[axis] == 1 && std::ranges::count(node.inputs, first) == std::ssize(node.inputs)) {
    return broadcast(graph, first, graph.shape(node.outputs[0]));
  }

  Values parts;
  for (Value part : node.inputs) {
    const auto inner = graph.find<Concat>(part);
    if (inner && inner->axis == axis && graph.uses(part) == 1 && inner.node->inputs.size() < max_parts) {
      parts.insert(parts.end(), inner.node->inputs.begin(), inner.node->inputs.end());
    } else if (const Rewrite both = parts.empty() ? std::nullopt : join_slices(graph, parts.back(), part, axis)) {
      parts.back() = *both;
    } else {
      parts.push_back(part);
    }
  }
  return parts == node.inputs ? std::nullopt : Rewrite(concat(graph, parts, axis));
}

Rewrite simplify_pad(Rewriter& graph, const Node& node, const Pad& pad) {
  const Value x = node.inputs[0];
  if (graph.shape(x) == graph.shape(node.outputs[0])) return x;
  const auto inner = graph.find<Pad>(x);
  if (!inner || inner->value != pad.value || graph.uses(x) > 1) return {};
  Pad both = pad;
  for (int axis = 0; axis < graph.rank(x); ++axis) {
    both.before[axis] += inner->before[axis];
    both.after[axis] += inner->after[axis];
  }
  return graph.add(both, {inner.input()});
}

// Leaves a concat next to what reads it.
Rewrite reshape_concat(Rewriter& graph, const Node& node, Found<Concat> join) {
  const Shape& shape = graph.shape(node.outputs[0]);
  if (graph.uses(node.inputs[0]) > 1 || !same_but_for_ones(shape, graph.shape(node.inputs[0]))) return {};
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (axis_before(graph, node, axis) != join->axis) continue;
    Values parts;
    for (Value part : join.node->inputs) {
      Shape extents = shape;
      extents[axis] = graph.shape(part)[join->axis];
      parts.push_back(reshape(graph, part, extents));
    }
    return graph.add(Concat{axis}, parts, join.node->name);
  }
  return {};
}

// Narrows `box` along the axis to what it takes of [begin, end), counted from `begin`. Its step must be positive.
// Returns how many of its elements lie before `begin`.
Extent intersect(Slice& box, int axis, const Extent& begin, const Extent& end) {
  const Extent start = box.starts[axis];
  const std::int64_t step = box.steps[axis];
  // A comparison throws, and so declines the rule, where the answer depends on the lengths.
  const auto below = [&](const Extent& limit) {
    if (always_at_most(limit, start)) return Extent(0);
    const Extent count = limit >= start ? divide_up(limit - start, step) : Extent(0);
    return always_at_most(count, box.shape[axis]) || count < box.shape[axis] ? count : box.shape[axis];
  };
  const Extent skipped = below(begin);
  box.shape[axis] = below(end) - skipped;
  if (box.shape[axis] != 0) box.starts[axis] = start + skipped * step - begin;
  return skipped;
}

// A join that has other uses is made anyway, so a slice of it is cheaper than a second join.
Rewrite slice_concat(Rewriter& graph, const Slice& box, Found<Concat> join) {
  const int axis = join->axis;
  if (box.steps[axis] < 1 || join.node->inputs.size() > max_parts) return {};
  Values parts;
  Extent begin = 0;
  for (Value part : join.node->inputs) {
    Slice piece = box;
    const Extent end = begin + graph.shape(part)[axis];
    intersect(piece, axis, begin, end);
    begin = end;
    if (piece.shape[axis] == 0) continue;
    if (piece.shape != box.shape && graph.uses(join.node->outputs[0]) > 1) return {};
    parts.push_back(slice(graph, part, piece));
  }
  return parts.empty() ? std::nullopt : Rewrite(concat(graph, parts, axis));
}

Rewrite slice_pad(Rewriter& graph, const Slice& box, Found<Pad> join) {
  const Value x = join.input();
  Slice inside = box;
  Pad pad = *join.op;
  for (int axis = 0; axis < graph.rank(x); ++axis) {
    if (box.steps[axis] < 1) return {};
    pad.before[axis] = intersect(inside, axis, join->before[axis], join->before[axis] + graph.shape(x)[axis]);
    pad.after[axis] = box.shape[axis] - pad.before[axis] - inside.shape[axis];
    if (inside.shape[axis] == 0) return {};
  }
  if (inside.shape == box.shape) return slice(graph, x, inside);
  // A producer can write all of its result in place, but not a part of it.
  const bool was_in_place = graph.producer(x) && !is_view(graph.producer(x)->op);
  if (graph.uses(join.node->outputs[0]) > 1 || (was_in_place && inside.shape != graph.shape(x))) return {};
  return graph.add(pad, {slice(graph, x, inside)});
}

}  // namespace

Rewrite simplify_join(Rewriter& graph, const Node& node) {
  if (const auto* op = std::get_if<Concat>(&node.op)) return simplify_concat(graph, node, op->axis);
  if (const auto* op = std::get_if<Pad>(&node.op)) return simplify_pad(graph, node, *op);
  if (std::holds_alternative<Reshape>(node.op)) {
    if (const auto join = graph.find<Concat>(node.inputs[0])) return reshape_concat(graph, node, join);
  }
  if (const auto* box = std::get_if<Slice>(&node.op)) {
    if (const auto join = graph.find<Concat>(node.inputs[0])) return slice_concat(graph, *box, join);
    if (const auto join = graph.find<Pad>(node.inputs[0])) return slice_pad(graph, *box, join);
  }
  return {};
}

void simplify_joins(Rewriter& graph) { graph.sweep(first_of<collapse_view, simplify_join>); }

}  // namespace jink::optimize
