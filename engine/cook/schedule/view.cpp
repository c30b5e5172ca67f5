#include "engine/cook/schedule/view.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace jink::graph {

Order natural_order(std::size_t rank) {
  Order order(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

Order with_innermost(Order order, std::int64_t axis) {
  std::erase(order, axis);
  order.push_back(axis);
  return order;
}

Order channels_last(std::size_t rank) { return with_innermost(natural_order(rank), 1); }

Order without_units(Order order, const Shape& shape) {
  std::erase_if(order, [&](std::int64_t axis) { return shape[static_cast<std::size_t>(axis)] == 1; });
  return order;
}

std::int64_t distance_of(const Extent& stride) { return std::max(stride.most(), -stride.least()); }

View View::dense(std::size_t buffer, Type type, const Shape& shape, const Order& order) {
  View view{buffer, type, shape, Extents(shape.size())};
  Extent stride = 1;
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    view.strides[static_cast<std::size_t>(*axis)] = view.extent(*axis) == 1 ? Extent(0) : stride;
    stride *= view.extent(*axis);
  }
  return view;
}

bool View::is_dense() const { return strides == dense(buffer, type, shape, natural_order(rank())).strides; }

Order View::order() const {
  const auto distance = [this](std::int64_t axis) {
    return stride(axis) == 0 ? std::numeric_limits<std::int64_t>::max() : distance_of(stride(axis));
  };
  Order axes = natural_order(rank());
  std::ranges::sort(axes, [&](std::int64_t a, std::int64_t b) {
    return distance(a) != distance(b) ? distance(a) > distance(b) : a < b;
  });
  return axes;
}

Extent View::innermost_stride(const Order& order) const {
  const auto axis = std::find_if(order.rbegin(), order.rend(), [this](std::int64_t at) { return extent(at) != 1; });
  return axis == order.rend() ? Extent(1) : stride(*axis);
}

View View::pick(const Ints& axes) const {
  View view{buffer, type, {}, {}, offset, iteration_stride};
  view.shape.reserve(axes.size() + 1);
  view.strides.reserve(axes.size() + 1);
  for (const std::int64_t axis : axes) view.append(extent(axis), stride(axis));
  return view;
}

View View::slice(std::int64_t axis, const Extent& start, const Extent& count, std::int64_t step) const {
  View view = *this;
  view.offset += start * stride(axis);
  view.shape[static_cast<std::size_t>(axis)] = count;
  view.strides[static_cast<std::size_t>(axis)] = count == 1 ? Extent(0) : stride(axis) * step;
  return view;
}

// An axis of extent 1 always has stride 0, so it only needs a new extent.
View View::broadcast(const Shape& wider) const {
  View view = *this;
  view.shape = wider;
  return view;
}

std::optional<View> View::reshape(const Shape& other) const {
  View view = dense(buffer, type, other, natural_order(other.size()));
  view.offset = offset;
  view.iteration_stride = iteration_stride;
  if (is_dense()) return view;
  std::size_t source = rank();
  Extent left = 1;  // What remains of the run of source axes that is being dealt out, innermost first.
  Extent step = 0;
  for (std::size_t axis = other.size(); axis-- > 0;) {
    if (other[axis] == 1) continue;
    while (!exact_quotient(left, other[axis])) {
      if (source == 0) return std::nullopt;
      if (shape[--source] == 1) continue;
      if (left == 1) step = strides[source];
      if (strides[source] != step * left) return std::nullopt;
      left *= shape[source];
    }
    view.strides[axis] = step;
    step *= other[axis];
    left /= other[axis];
  }
  // Only a condition makes the counts equal, so the axes may not line up.
  return element_count(other) == element_count(shape) ? std::optional(view) : std::nullopt;
}

View& View::append(const Extent& extent, const Extent& stride) {
  const Extent own_stride = extent == 1 ? Extent(0) : stride;  // The arguments may be this view's own.
  shape.push_back(Extent(extent));
  strides.push_back(own_stride);
  return *this;
}

}  // namespace jink::graph
