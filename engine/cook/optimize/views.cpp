#include "engine/cook/optimize/views.hpp"

#include <algorithm>
#include <numeric>
#include <span>

namespace jink::optimize {
namespace {

Extent count_between(const Shape& shape, int begin, int end) {
  return element_count(std::span(shape).subspan(begin, end - begin));
}

// In each group of axes, the operand must vary along all or along none.
Rewrite reshape_operand(Rewriter& graph, Value operand, const Shape& from, const Shape& to) {
  Shape shape = to;
  for (const AxisGroup& group : match_axes(from, to)) {
    const Extent held = count_between(graph.shape(operand), group.from_begin, group.from_end);
    if (held == count_between(from, group.from_begin, group.from_end)) continue;
    if (held != 1) return {};
    std::fill(shape.begin() + group.to_begin, shape.begin() + group.to_end, 1);
  }
  return reshape(graph, operand, shape);
}

Value slice_operand(Rewriter& graph, Value operand, Slice box) {
  for (int axis = 0; axis < graph.rank(operand); ++axis) {
    if (graph.shape(operand)[axis] != 1) continue;
    box.starts[axis] = 0;
    box.steps[axis] = 1;
    box.shape[axis] = 1;
  }
  return slice(graph, operand, box);
}

}  // namespace

Value reshape(Rewriter& graph, Value x, const Shape& shape) {
  if (graph.shape(x) == shape) return x;
  if (const Tensor* tensor = graph.find_constant(x)) return graph.constant(tensor->reshaped(shape));
  return graph.add(Reshape{shape}, {x});
}

Value transpose(Rewriter& graph, Value x, const Ints& order) {
  Ints moved = order;
  std::erase_if(moved, [&](std::int64_t axis) { return graph.shape(x)[axis] == 1; });
  if (std::ranges::is_sorted(moved)) return reshape(graph, x, permuted(graph.shape(x), order));
  return graph.add(Transpose{order}, {x});
}

Value slice(Rewriter& graph, Value x, const Slice& box) {
  Slice plain = box;
  for (std::size_t axis = 0; axis < box.shape.size(); ++axis) {
    if (box.shape[axis] == 1) plain.steps[axis] = 1;
  }
  return plain == whole(graph.shape(x)) ? x : graph.add(plain, {x});
}

Value slice(Rewriter& graph, Value x, int axis, const Extent& start, const Extent& count, std::int64_t step) {
  Slice box = whole(graph.shape(x));
  box.starts[axis] = start;
  box.steps[axis] = step;
  box.shape[axis] = count;
  return slice(graph, x, box);
}

Value broadcast(Rewriter& graph, Value x, const Shape& shape) {
  return graph.shape(x) == shape ? x : graph.add(Broadcast{shape}, {x});
}

Value concat(Rewriter& graph, const Values& parts, int axis) {
  return parts.size() == 1 ? parts[0] : graph.add(Concat{axis}, parts);
}

bool is_view(const Op& op) {
  return is_reordering(op) || std::holds_alternative<Slice>(op) || std::holds_alternative<Broadcast>(op);
}

bool is_reordering(const Op& op) {
  return std::holds_alternative<Reshape>(op) || std::holds_alternative<Transpose>(op);
}

Value behind_reorderings(const Rewriter& graph, Value value) {
  for (const Node* node = graph.producer(value); node && is_reordering(node->op); node = graph.producer(value)) {
    value = node->inputs[0];
  }
  return value;
}

Slice whole(const Shape& shape) { return {Ints(shape.size(), 0), Ints(shape.size(), 1), shape}; }

Ints identity_order(int rank) {
  Ints order(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

Ints inverse(const Ints& order) {
  Ints result(order.size());
  for (std::int64_t axis = 0; axis < std::ssize(order); ++axis) result[order[axis]] = axis;
  return result;
}

std::vector<AxisGroup> match_axes(const Shape& from, const Shape& to) {
  std::vector<AxisGroup> groups;
  for (int i = 0, j = 0; i < std::ssize(from) || j < std::ssize(to);) {
    const int from_begin = i;
    const int to_begin = j;
    if (i < std::ssize(from) && from[i] == 1) {
      ++i;
    } else if (j < std::ssize(to) && to[j] == 1) {
      ++j;
    } else {
      Extent left = 1;
      Extent right = 1;
      do {
        const bool right_is_short = left != right && exact_quotient(left, right);
        // Only a condition on the lengths makes the two sides equal.
        if (right_is_short ? j == std::ssize(to) : i == std::ssize(from)) {
          return {{0, static_cast<int>(from.size()), 0, static_cast<int>(to.size())}};
        }
        right_is_short ? right *= to[j++] : left *= from[i++];
      } while (left != right);
    }
    groups.push_back({from_begin, i, to_begin, j});
  }
  return groups;
}

bool joins_axes(const Shape& from, const Shape& to) {
  return std::ranges::any_of(match_axes(from, to),
                             [](const AxisGroup& group) { return group.from_end - group.from_begin > 1; });
}

bool same_but_for_ones(const Shape& a, const Shape& b) {
  const auto is_one = [](const Extent& extent) { return extent == 1; };
  for (auto i = a.begin(), j = b.begin();; ++i, ++j) {
    i = std::find_if_not(i, a.end(), is_one);
    j = std::find_if_not(j, b.end(), is_one);
    if (i == a.end() || j == b.end()) return i == a.end() && j == b.end();
    if (*i != *j) return false;
  }
}

std::optional<int> axis_before(const Rewriter& graph, const Node& view, int axis) {
  if (const auto* op = std::get_if<Transpose>(&view.op)) return static_cast<int>(op->order[axis]);
  if (const auto* op = std::get_if<Reshape>(&view.op)) {
    for (const AxisGroup& group : match_axes(graph.shape(view.inputs[0]), op->shape)) {
      if (group.is_one_to_one() && group.to_begin == axis) return group.from_begin;
    }
  }
  return {};
}

Rewrite view_operand(Rewriter& graph, Value operand, const Shape& from, const Op& view) {
  if (const auto* op = std::get_if<Transpose>(&view)) return transpose(graph, operand, op->order);
  if (const auto* op = std::get_if<Reshape>(&view)) return reshape_operand(graph, operand, from, op->shape);
  if (const auto* op = std::get_if<Slice>(&view)) return slice_operand(graph, operand, *op);
  return {};
}

Rewrite apply_to_views(Rewriter& graph, const Node& node, const Op& view) {
  Values operands;
  for (Value input : node.inputs) {
    const auto first = std::ranges::find(node.inputs, input) - node.inputs.begin();
    const Rewrite operand =
        first < std::ssize(operands) ? operands[first] : view_operand(graph, input, graph.shape(node.outputs[0]), view);
    if (!operand) return {};
    operands.push_back(*operand);
  }
  return graph.add(node.op, operands, node.name);
}

}  // namespace jink::optimize
