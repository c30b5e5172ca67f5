// Where a value's elements lie: a buffer, an offset and a stride per axis. Changing a view moves no data.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "engine/cook/graph/tensor.hpp"

namespace jink::graph {

// Axes as they lie in memory, outermost first.
using Order = Ints;

Order natural_order(std::size_t rank);
Order with_innermost(Order order, std::int64_t axis);
Order channels_last(std::size_t rank);

struct View {
  std::size_t buffer = 0;
  Type type = Type::f32;
  Shape shape;
  Extents strides;  // This and the rest count elements. An axis whose extent is the number 1 has stride 0.
  Extent offset = 0;
  Extent iteration_stride = 0;

  bool operator==(const View&) const = default;

  static View dense(std::size_t buffer, Type type, const Shape& shape, const Order& order);

  std::size_t rank() const { return shape.size(); }
  const Extent& extent(std::int64_t axis) const { return shape[static_cast<std::size_t>(axis)]; }
  const Extent& stride(std::int64_t axis) const { return strides[static_cast<std::size_t>(axis)]; }
  bool is_contiguous_along(std::int64_t axis) const { return stride(axis) == 1 || extent(axis) == 1; }
  bool is_dense() const;

  // Axes of extent 1 and broadcast ones come first.
  Order order() const;

  // The stride of the last axis in `order` that has more than one element, or 1.
  Extent innermost_stride(const Order& order) const;

  // Keeps the named axes in the given order. The others stay at their first element.
  View pick(const Ints& axes) const;
  View slice(std::int64_t axis, const Extent& start, const Extent& count, std::int64_t step = 1) const;
  View broadcast(const Shape& wider) const;

  // Empty where the elements would have to move.
  std::optional<View> reshape(const Shape& other) const;

  View& append(const Extent& extent, const Extent& stride);
};

// How far a stride goes at most, in either direction.
std::int64_t distance_of(const Extent& stride);

// The axes of `order` that may have more than one element.
Order without_units(Order order, const Shape& shape);

}  // namespace jink::graph
