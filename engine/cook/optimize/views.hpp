// Making views, and following axes through them.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/cook/optimize/rewriter.hpp"

namespace jink::optimize {

// These add nothing where nothing would change.
Value reshape(Rewriter& graph, Value x, const Shape& shape);
Value transpose(Rewriter& graph, Value x, const Ints& order);
Value slice(Rewriter& graph, Value x, const Slice& box);
Value slice(Rewriter& graph, Value x, int axis, const Extent& start, const Extent& count, std::int64_t step = 1);
Value broadcast(Rewriter& graph, Value x, const Shape& shape);
Value concat(Rewriter& graph, const Values& parts, int axis);

bool is_view(const Op& op);
bool is_reordering(const Op& op);  // A Reshape or a Transpose.
Value behind_reorderings(const Rewriter& graph, Value value);
Slice whole(const Shape& shape);
Ints identity_order(int rank);
Ints inverse(const Ints& order);

template <class List>
List permuted(const List& items, const Ints& order) {
  List result;
  result.reserve(order.size());
  for (std::int64_t axis : order) result.push_back(items[axis]);
  return result;
}

// Axes [from_begin, from_end) before a reshape that hold the same elements as [to_begin, to_end) after it. From
// [2, 3, 4] to [6, 2, 2] there are two groups: (2, 3) becomes (6), and (4) becomes (2, 2).
struct AxisGroup {
  int from_begin, from_end, to_begin, to_end;

  bool is_one_to_one() const { return from_end - from_begin == 1 && to_end - to_begin == 1; }
};

// The smallest such groups of a reshape. An axis of extent 1 between groups is a group with one empty side.
std::vector<AxisGroup> match_axes(const Shape& from, const Shape& to);

// Whether a reshape joins axes, which takes a copy unless they lie in that order.
bool joins_axes(const Shape& from, const Shape& to);

// Whether the shapes differ only in their axes of extent 1.
bool same_but_for_ones(const Shape& a, const Shape& b);

// The axis of a view's input that became `axis`, if there is just one.
std::optional<int> axis_before(const Rewriter& graph, const Node& view, int axis);

// Applies `view`, which is meant for a tensor of shape `from`, to an operand that only broadcasts to that shape. The
// result broadcasts to the view's shape. Nothing if the operand would have to be expanded first.
Rewrite view_operand(Rewriter& graph, Value operand, const Shape& from, const Op& view);

// `node`, which is element-wise, applied to `view` of each of its operands.
Rewrite apply_to_views(Rewriter& graph, const Node& node, const Op& view);

}  // namespace jink::optimize
