#include "engine/cook/schedule/view.hpp"

#include <algorithm>
#include <cstdlib>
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

View View::dense(std::size_t buffer, Type type, const Shape& shape, const Order& order) {
  View view{buffer, type, shape, Ints(shape.size())};
  std::int64_t stride = 1;
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    view.strides[static_cast<std::size_t>(*axis)] = view.extent(*axis) == 1 ? 0 : stride;
    stride *= view.extent(*axis);
  }
  return view;
}

bool View::is_dense() const { return strides == dense(buffer, type, shape, natural_order(rank())).strides; }

Order View::order() const {
  const auto distance = [this](std::int64_t axis) {
    return stride(axis) == 0 ? std::numeric_limits<std::int64_t>::max() : std::abs(stride(axis));
  };
  Order axes = natural_order(rank());
  std::ranges::sort(axes, [&](std::int64_t a, std::int64_t b) {
    return distance(a) != distance(b) ? distance(a) > distance(b) : a < b;
  });
  return axes;
}

std::int64_t View::innermost_stride(const Order& order) const {
  const auto axis = std::find_if(order.rbegin(), order.rend(), [this](std::int64_t at) { return extent(at) > 1; });
  return axis == order.rend() ? 1 : stride(*axis);
}

View View::pick(const Ints& axes) const {
  View view{buffer, type, {}, {}, offset, iteration_stride};
  view.shape.reserve(axes.size() + 1);
  view.strides.reserve(axes.size() + 1);
  for (const std::int64_t axis : axes) view.append(extent(axis), stride(axis));
  return view;
}

View View::slice(std::int64_t axis, std::int64_t start, std::int64_t count, std::int64_t step) const {
  View view = *this;
  view.offset += start * stride(axis);
  view.shape[static_cast<std::size_t>(axis)] = count;
  view.strides[static_cast<std::size_t>(axis)] = count == 1 ? 0 : stride(axis) * step;
  return view;
}

// An axis of extent 1 always has stride 0, so it only needs a new extent.
View View::broadcast(const Shape& wider) const {
  View view = *this;
  view.shape = wider;
  return view;
}

std::optional<View> View::reshape(const Shape& other) const {
  View view{buffer, type, other, Ints(other.size()), offset, iteration_stride};
  std::size_t source = rank();
  std::int64_t left = 1;  // What remains of the run of source axes that is being dealt out, innermost first.
  std::int64_t step = 0;
  for (std::size_t axis = other.size(); axis-- > 0;) {
    if (other[axis] == 1) continue;
    while (left % other[axis] != 0) {
      if (shape[--source] == 1) continue;
      if (left == 1) step = strides[source];
      if (strides[source] != step * left) return std::nullopt;
      left *= shape[source];
    }
    view.strides[axis] = step;
    step *= other[axis];
    left /= other[axis];
  }
  return view;
}

View& View::append(std::int64_t extent, std::int64_t stride) {
  shape.push_back(extent);
  strides.push_back(extent == 1 ? 0 : stride);
  return *this;
}

}  // namespace jink::graph
